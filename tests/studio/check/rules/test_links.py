import pytest

from tests.support.checking import check, email, mjml_email, only, page, rules_of


@pytest.mark.parametrize(
    ("url", "rule"),
    [
        ("", "empty-url"),
        (" ", "empty-url"),
        ("#", "empty-url"),
        ("mailto:", "empty-url"),
        ("https://", "empty-url"),
        ("https:///reset", "empty-url"),
        ("example.com/reset", "relative-url"),
        ("//example.com", "relative-url"),
        ("?page=2", "relative-url"),
        ("HTTP://LOCALHOST", "localhost-url"),
        ("localhost:3000/reset", "localhost-url"),
        ("https://app.localhost/", "localhost-url"),
        ("http://user@127.0.0.1:8000", "localhost-url"),
        ("http://[::1]/", "localhost-url"),
        ("file:///tmp/a.pdf", "localhost-url"),
        ("HTTP://example.com", "insecure-url"),
        ("https://example.com/?next=http://localhost", None),
        ("https://127.0.0.1.example.com", None),
        ("mailto:a@example.com", None),
        ("tel:+123", None),
        ("myapp://open", None),
    ],
)
def test_a_link_is_judged_by_its_url(url, rule):
    assert rules_of(email(f'<a href="{url}">x</a>')) == ([rule] if rule else [])


@pytest.mark.parametrize(
    "markup",
    [
        '<td background="http://localhost/a.png">x</td>',
        "<p style=\"background: #fff url('http://localhost/a.png')\">x</p>",
        '<img alt="" srcset="https://example.com/b.png 1x, http://localhost/a.png 2x">',
        '<!--[if mso]><v:roundrect href="http://localhost/"></v:roundrect><![endif]-->',
        "<A HREF=http://localhost/>x</A>",
    ],
)
def test_urls_are_found_wherever_clients_read_them(markup):
    assert rules_of(email(markup)) == ["localhost-url"]


@pytest.mark.parametrize(
    "markup",
    ['<!-- <a href="">x</a> -->', '<a name="top"></a>', '<img alt="" src="cid:attached">'],
)
def test_what_is_no_link_is_left_alone(markup):
    assert check(email(markup)) == []


def test_a_button_of_mjml_is_a_link():
    finding = only(mjml_email('<mj-text>x</mj-text>\n<mj-button href="/go">x</mj-button>'))
    assert (finding.rule, finding.line) == ("relative-url", 6)


def test_a_missing_image_in_a_stylesheet_is_put_down_to_that_file():
    files = email("x", head='<link rel="stylesheet" href="s.css">')
    finding = only({**files, "s.css": "\nbody { background: #fff url(gone.png) }"})
    assert (finding.rule, finding.file, finding.line) == ("missing-image", "s.css", 2)


def test_an_image_named_by_a_value_is_relative_even_if_the_file_exists():
    finding = only({**email('<img alt="" src="{{ logo }}">', {"logo": "b.png"}), "b.png": b"x"})
    assert finding.rule == "relative-url"
    assert "comes from logo" in finding.message


def test_localhost_in_a_text_part_is_an_error():
    finding = only(
        {"a.txt": "---\nsubject: Hi\n---\nGo to http://localhost:8000/a", "a.json": "{}"}
    )
    assert (finding.rule, finding.line) == ("localhost-url", 4)


def test_provider_tags_are_neither_relative_links_nor_leftovers():
    files = email('<a href="%unsubscribe_url%">x</a> <a href="<%asm_url%>">y</a>')
    assert rules_of(files) == ["leftover-tag", "leftover-tag"]
    config = '[check]\nprovider_tags = ["%unsubscribe_url%", "<%asm_url%>"]'
    assert check({**files, "mailstudio.toml": config}) == []


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ('<a href="https://example.com"><img alt="Home" src="https://example.com/a.png"></a>', "x"),
        ('<p class="footer"><a href="https://example.com/blog">Blog</a></p>', "x"),
        ('<a href="https://example.com/a/?utm_source=html">Go</a>', "https://example.com/a"),
        ('<a href="https://example.com/?a=1&amp;b=2">Go</a>', "https://example.com/?a=1&b=2"),
    ],
)
def test_the_text_part_need_not_have_logos_footers_or_tracking(body, text):
    assert check({**email(body), "a.txt": text}) == []


def test_the_text_part_needs_a_personal_link_even_from_the_footer():
    files = email(
        '<p class="footer"><a href="{{ stop }}">Stop</a></p>', {"stop": "https://a.example/1"}
    )
    assert rules_of({**files, "a.txt": "x"}) == ["text-lacks-link"]


def test_made_up_values_raise_no_alarm_about_links():
    body = '<a href="{{ target }}">x</a>\n<a href="/help">y</a>'
    findings = check({"a.html": page(body)})
    assert [(f.rule, f.line) for f in findings] == [("relative-url", 6), ("no-fixture", None)]


def test_an_entity_with_thousands_of_digits_is_read_like_any_other():
    entity = f"&#{'9' * 5000};"
    assert check({**email(f'<p title="{entity}">x</p>'), "a.txt": entity}) == []


def test_two_wrong_links_on_one_line_are_two_findings():
    assert rules_of(email('<a href="/a">a</a> <a href="/b">b</a>')) == ["relative-url"] * 2


def test_a_value_that_only_looks_like_part_of_a_url_is_not_called_its_source():
    assert (
        "comes from" not in only(email('{{ home }} <a href="/help">x</a>', {"home": "/"})).message
    )


def test_a_value_that_is_passed_to_a_macro_is_blamed_where_it_is_passed():
    body = '{% macro go(to) %}<a href="{{ to }}">x</a>{% endmacro %}\n{{ go(order.url) }}'
    finding = only(email(body, {"order": {"url": "/a"}, "other": {"url": "/a"}}))
    assert (finding.line, finding.message) == (
        6,
        "the link /a is relative (it comes from order.url)",
    )


def test_a_tag_with_a_providers_code_in_it_is_checked():
    rules = rules_of(email('<img src="a.png" <% track %> alt="A">'))
    assert rules == ["leftover-tag", "missing-image"]


@pytest.mark.parametrize(("url", "rule"), [("", "empty-url"), ("/go", "relative-url")])
def test_a_url_that_is_written_in_a_call_is_one_finding_there(url, rule):
    macro = {"_m.html": '{% macro go(url) %}<a href="{{ url }}">Go on</a>{% endmacro %}'}
    finding = only(email(f'{{% from "_m.html" import go %}}\n{{{{ go("{url}") }}}}') | macro)
    assert (finding.rule, finding.file, finding.line) == (rule, "a.html", 6)
