import pytest

from tests.support.checking import check, email, mjml_email, only, rules_of

FLEX = email('<div style="display:flex">x</div>')


def with_css(css, body='<p class="a">x</p>'):
    return {**email(body, head='<link rel="stylesheet" href="s.css">'), "s.css": css}


@pytest.mark.parametrize(
    "css",
    [
        ".a { position: absolute }",
        ".a { DISPLAY: VAR(--how, grid) }",
        "@layer utilities { .a { display: flex } }",
        "p { &.a { display: flex } } p.a { color: red } * { display: flex }",
        ".a { background: linear-gradient(red, blue) }",
        ".a { width: calc(100% - 2px) !important }",
        ".a::before { content: 'Note' }",
    ],
)
def test_css_that_an_email_relies_on_is_reported_at_its_line(css):
    finding = only(with_css(f"p {{ margin: 0 }}\n{css}"))
    assert (finding.rule, finding.file, finding.line) == ("unsupported-css", "s.css", 2)


@pytest.mark.parametrize(
    "css",
    [
        ".a { border-radius: 1rem; box-shadow: 0 0 calc(1px) rgba(0,0,0,.2); position: relative }",
        ".a { width: 500px; width: calc(100% - 2px) }",
        ".a { background: #123 linear-gradient(red, blue) }",
        ".a { background-image: url(https://example.com/a.png); background-color: teal }",
        ".a { display: none; visibility: hidden }",
        ".a:hover { transform: scale(2) }",
        ".a::after { content: ''; display: grid }",
        "@media (max-width: 600px) { .a { display: flex } }",
        ":root { --ink: #123 } .a { color: var(--ink); font-size: 1.5rem }",
        ".a { color: oklch(50% 0.1 200); padding-inline: 4px; width: calc(2px * 3) }",
        ".a { display: flex } p.a { display: block }",
        "p { width: 500px } .a { width: calc(100% - 2px) }",
        ".unused { display: grid }",
        "/* .a { display: grid } */",
    ],
)
def test_enhancements_fallbacks_and_unused_rules_do_not_count(css):
    assert check(with_css(css)) == []


def test_an_elements_own_style_is_blamed_before_a_rule():
    finding = only(with_css("[style] { display: grid }", "<p>x</p>\n<p STYLE='display:grid'>x</p>"))
    assert (finding.file, finding.line) == ("a.html", 6)


def test_css_that_stays_in_the_head_is_judged_as_it_is_written():
    head = "<style data-embed>p { color: var(--ink) }</style>"
    assert "var()" in only(email("<p>x</p>", head=head)).message


def test_an_authors_style_inside_mjml_counts():
    assert only(mjml_email('<mj-text>\n<p style="display:grid">x</p></mj-text>')).line == 6


def test_the_boilerplate_of_mjml_does_not_count():
    content = (
        '<mj-image src="https://example.com/a.png" alt="" />'
        '<mj-navbar hamburger="hamburger"><mj-navbar-link href="https://example.com">x'
        "</mj-navbar-link></mj-navbar><mj-table><tr><td>x</td></tr></mj-table>"
    )
    assert check(mjml_email(content)) == []


def test_the_finding_names_the_clients():
    assert only(FLEX).message == "display: flex does not work in Outlook (Windows)"


@pytest.mark.parametrize("clients", ['["Apple-Mail"]', '["gmail", "outlook.ios"]', "[]"])
def test_only_the_chosen_clients_count(clients):
    assert check({**FLEX, "mailstudio.toml": f"[check]\nclients = {clients}"}) == []


def test_what_outlook_is_not_shown_need_not_work_there():
    assert (
        check(email('<!--[if !mso]><!--><div style="display:flex">x</div><!--<![endif]-->')) == []
    )


def test_a_local_image_is_judged_by_its_format():
    assert rules_of({**email('<img alt="" src="b.svg">'), "b.svg": b"x"}) == ["unsupported-html"]


def test_a_web_font_is_an_enhancement_and_a_remote_stylesheet_is_not():
    link = '<link rel="stylesheet" href="https://{}.example.com/a.css">'.format
    assert check(email("x", head=link("fonts"))) == []
    assert rules_of(email("x", head=link("cdn"))) == ["unsupported-html"]


def test_css_that_is_inlined_does_not_count_towards_gmails_limit():
    assert check(with_css(".a { color: red }\n" + f"/* {'x' * 20_000} */")) == []
