import re
import threading

import pytest
from selectolax.lexbor import LexborHTMLParser

from renderers import Limits, TemplateError, TemplateLimitError, TemplateSyntaxError
from renderers.inlining import MARK
from renderers.limits import Budget
from renderers.mjml import COPIED_ATTRIBUTES, compile_mjml
from renderers.mjml.components import BLOCKS, COMPONENTS
from renderers.mjml.validation import structure_problems
from tests.support.inlining import inline_css
from tests.support.runaways.mjml import email

TEXT = "<mj-text>words</mj-text>"


def column(content, head=""):
    return email(f"<mj-section><mj-column>{content}</mj-column></mj-section>", head)


def build(source):
    html = inline_css(compile_mjml(source, Budget(Limits())), Budget(Limits()))
    assert MARK not in html
    return html


def find(source, selector):
    return LexborHTMLParser(build(source)).css_first(selector).attributes


@pytest.mark.parametrize("name", ["mj-text", "mj-raw", "mj-table", "mj-button"])
@pytest.mark.parametrize(
    "content",
    [
        "1 < 2 & <p>open<br> <a href=a?b=c&d>x</a>",
        "<!--[if mso]><table><tr><td><![endif]-->",
        "<!--[if mso]><div>",
        "a<!-- <mj-text>old</mj-text> <mj-include path='a' /> -->",
    ],
)
def test_loose_html_in_an_ending_tag_is_copied(name, content):
    assert content in build(column(f"<{name}>{content}</{name}><mj-raw><![endif]--></mj-raw>"))


@pytest.mark.parametrize(
    ("written", "read"),
    [
        ("alt=plain", "plain"),
        ("alt = 'say \"hi\"'", 'say "hi"'),
        ('alt="1 < 2 > 0 &amp; a\\b"', "1 < 2 > 0 & a\\b"),
        ('alt="می\u200cخواهم\nx"', "می\u200cخواهم\nx"),
    ],
)
def test_attributes_are_read_as_in_html(written, read):
    assert find(column(f"<mj-image src=a.png {written} />"), "img")["alt"] == read


def test_a_file_as_editors_save_it_gives_the_same_html():
    source = column(TEXT)
    saved = '\ufeff<?xml version="1.0"?>\r\n<!-- a -->' + source.replace("><", ">\r\n<") + "\r\n"
    assert build(saved) == build(source)


def test_only_inline_styles_are_inlined():
    head = '<mj-style inline="inline">p{top:0}</mj-style><mj-style>p{left:0}</mj-style>'
    html = build(column("<mj-text><style>p{right:0}</style><p>a</p></mj-text>", head))
    assert '<p style="top: 0;">' in html
    assert all(css in html for css in ("p{left:0}", "p{right:0}", "#outlook a"))
    assert "data-embed" not in html


def test_defaults_apply_from_the_most_general_to_the_most_particular():
    head = """<mj-attributes>
      <mj-all color="red" font-size="1px" font-style="italic" />
      <mj-text font-size="2px" font-weight="100" />
      <mj-text line-height="3px" />
      <mj-class name="a" font-weight="200" css-class="x" />
      <mj-class name="b" font-weight="300" css-class="y" color="blue" />
      <mj-class name="outer"><mj-text letter-spacing="4px" /></mj-class>
    </mj-attributes>"""
    text = '<mj-text mj-class="a b" color="green">a</mj-text>'
    source = email(f'<mj-section mj-class="outer"><mj-column>{text}</mj-column></mj-section>', head)
    assert set(find(source, "td.x.y > div")["style"].split(";")) >= {
        "font-style:italic",
        "font-size:2px",
        "line-height:3px",
        "font-weight:300",
        "letter-spacing:4px",
        "color:green",
    }


def test_every_head_counts_wherever_it_is():
    late = '<mj-head><mj-title>A "b"</mj-title><mj-style>i{top:0}</mj-style></mj-head>'
    source = email(late * 2, "<mj-title>old</mj-title><mj-preview>soon</mj-preview>")
    assert find(source, "[role=article]")["aria-label"] == 'A "b"'
    assert build(source).count("i{top:0}") == 1
    assert "soon" in build(source)


def test_html_attributes_are_set_on_what_their_selector_finds():
    selector = (
        '<mj-selector path="{}"><mj-html-attribute name="id">4"2</mj-html-attribute></mj-selector>'
    )
    head = "<mj-html-attributes>" + selector.format(".a i") + selector.format(".unused")
    head += '</mj-html-attributes><mj-style inline="inline">b{top:0}</mj-style>'
    html = build(column('<mj-text css-class="a"><i id="old">x</i><i>y</i><b>z</b></mj-text>', head))
    assert '<i id="4&quot;2">x</i><i id="4&quot;2">y</i><b style="top: 0;">' in html
    assert "#outlook a" in html


def test_a_font_is_linked_only_when_the_author_names_it():
    text = '<mj-text font-family="Roboto">a</mj-text>'
    assert "<link" not in build(column(text))
    font = '<mj-font name="Roboto" href="https://example.com/r.css" />'
    assert find(column(text, font), "link")["href"] == "https://example.com/r.css"


@pytest.mark.parametrize(
    "content",
    [
        '<mj-image src="a" padding="0 auto" width="wide" />',
        '<mj-hero mode="fluid-height" background-height="9px" background-width="0" />',
        '<mj-group width="0"><mj-column width="9px" /></mj-group>',
        f'<mj-image src="a" width="{"9" * 5000}" />',
    ],
)
def test_a_length_that_makes_no_sense_still_gives_numbers(content):
    assert not re.search(r"\b(nan|inf|None)", build(column(content)))


def test_an_empty_background_is_no_background():
    assert build(email('<mj-section background-url="" />')) == build(email("<mj-section />"))


def test_markup_hidden_from_outlook_does_not_swallow_the_next_section():
    hidden = "<!--[if !mso]><!--><p>a</p><!--<![endif]-->"
    assert hidden + "<!--[if mso | IE]>" in build(email(f"<mj-raw>{hidden}</mj-raw><mj-section/>"))


def test_raw_text_can_start_the_file():
    source = '<mjml><mj-raw position="file-start"><!-- a --></mj-raw><mj-body /></mjml>'
    assert build(source).startswith("<!-- a -->\n<!doctype")


@pytest.mark.parametrize(
    ("source", "snippet", "advice"),
    [
        (column("<mj-txt a=b>x</mj-txt>"), "<mj-txt a=b>", "Did you mean 'mj-text'"),
        (column("<div>x</div>"), "<div>", "Put it in <mj-text>"),
        (column("\n hello \n"), "hello", "Put it in <mj-text>"),
        (column("<mj-title>x</mj-title>"), "<mj-title>", "belongs in <mj-head>"),
        (email("", TEXT), "<mj-text>", "belongs in <mj-column>"),
        (column(f"<mj-image src=a>{TEXT}</mj-image>"), "<mj-text>", "inside <mj-image>"),
        (column(f"<mj-image src=a>{TEXT}"), "<mj-image src=a>", "never closed"),
        (column(f"<mj-text id=a>x{TEXT}"), "<mj-text id=a>", "never closed"),
        (column("<!-- x"), "<!-- x", "never closed"),
        (column("<mj-include path='a'/>"), "<mj-include path='a'/>", "fixed path"),
        (column("<mj-raw><mj-include path='a'/></mj-raw>"), "<mj-include path='a'/>", "fixed path"),
        (column(TEXT) + "after", "after", "outside <mjml>"),
        ("<mj-section />", "<mj-section />", "outside <mjml>"),
        ("<mjml></mjml>", "<mjml>", "no <mj-body>"),
        ("<mjml><mj-body/><mj-body id=b /></mjml>", "<mj-body id=b />", "second"),
        ("<mjml><mj-raw>a</mj-raw><mj-body/></mjml>", "<mj-raw>", "file-start"),
    ],
)
def test_what_would_be_dropped_is_an_error_that_points_at_it(source, snippet, advice):
    with pytest.raises(TemplateSyntaxError, match=re.escape(advice)) as raised:
        compile_mjml(source, Budget(Limits()))
    assert (raised.value.snippet, raised.value.phase) == (snippet, "mjml")


def test_deep_nesting_is_refused_even_if_the_limit_is_raised():
    source = email("<mj-wrapper>" * 5000)
    with pytest.raises(TemplateLimitError, match="markup_depth"):
        compile_mjml(source, Budget(Limits()))
    with pytest.raises(TemplateError, match="nest too deeply"):
        compile_mjml(source, Budget(Limits(markup_depth=10_000)))


def test_the_deepest_nesting_allowed_fits_a_small_stack():
    results = []
    source = email("<mj-section><mj-column>" * 14 + TEXT)
    usual = threading.stack_size(512 * 1024)
    try:
        thread = threading.Thread(target=lambda: results.append(build(source)))
        thread.start()
    finally:
        threading.stack_size(usual)
    thread.join()
    assert "words" in results[0]


@pytest.mark.parametrize(
    ("source", "snippet", "message"),
    [
        (column("<mj-text colour=a>words</mj-text>"), "<mj-text colour=a>", "mean 'color'"),
        (column("<mj-text padding=10>words</mj-text>"), "<mj-text padding=10>", "such as 10px"),
        (column("<mj-text align=middle>words</mj-text>"), "<mj-text align=middle>", "left or"),
        (email(TEXT), "<mj-text>", "belongs in <mj-column>"),
        (column(TEXT + "</mj-group>"), "</mj-group>", "ends nothing"),
        (column("<mj-text>words<mj-spacer/></mj-text>"), "<mj-spacer/>", "Move it out"),
    ],
)
def test_what_renders_but_is_not_valid_is_a_problem(source, snippet, message):
    assert "words" in build(source)
    [problem] = structure_problems(source)
    assert problem.snippet == snippet
    assert message in problem.message


def test_an_unclosed_section_is_reported_where_it_opens_and_only_there():
    whole = "<mj-section></mj-section>"
    [problem] = structure_problems(email(whole + "<mj-section>" + whole * 2))
    assert (problem.snippet, problem.occurrence) == ("<mj-section>", 1)
    assert "never closed" in problem.message


def test_an_error_says_which_copy_of_its_text_is_at_fault():
    with pytest.raises(TemplateSyntaxError) as raised:
        build(column("<mj-text>oops, oops</mj-text>oops"))
    assert (raised.value.snippet, raised.value.occurrence) == ("oops", 2)


def test_valid_mjml_has_no_problems():
    head = '<mj-attributes><mj-all x="1" /><mj-class name="a" color="red" /></mj-attributes>'
    assert structure_problems(column('<mj-text mj-class="a" css-class="b" />', head)) == []


SURROUNDINGS = {
    "mj-accordion-element": "<mj-accordion>{}</mj-accordion>",
    "mj-accordion-text": "<mj-accordion><mj-accordion-element>{}</mj-accordion>",
    "mj-accordion-title": "<mj-accordion><mj-accordion-element>{}</mj-accordion>",
    "mj-carousel-image": "<mj-carousel>{}</mj-carousel>",
    "mj-navbar-link": "<mj-navbar base-url=https://example.com>{}</mj-navbar>",
    "mj-social-element": "<mj-social>{}</mj-social>",
}
INSIDES = {
    "mj-accordion": "<mj-accordion-element><mj-accordion-title /></mj-accordion-element>",
    "mj-accordion-element": "<mj-accordion-title />",
    "mj-carousel": "<mj-carousel-image src=a /><mj-carousel-image src=b />",
    "mj-navbar": "<mj-navbar-link href=a />",
    "mj-social": "<mj-social-element name=x href=a>b</mj-social-element>",
}
OTHERS = {"name": "facebook", "href": "h", "src": "s", "hamburger": "hamburger"}


@pytest.mark.parametrize("attribute", sorted(COPIED_ATTRIBUTES))
def test_a_copied_attribute_changes_nothing_but_its_own_text(attribute):
    def html(name, value):
        others = {key: OTHERS[key] for key in OTHERS if key in COMPONENTS[name].attributes}
        attributes = " ".join(f'{k}="{v}"' for k, v in {**others, attribute: value}.items())
        element = f"<{name} {attributes}>{INSIDES.get(name, '')}</{name}>"
        return compile_mjml(column(SURROUNDINGS.get(name, "{}").format(element)), Budget(Limits()))

    copies = 0
    for name in sorted(BLOCKS | SURROUNDINGS.keys()):
        if attribute in COMPONENTS[name].attributes:
            with_token = html(name, "q7token")
            copies += with_token.count("q7token")
            for value in ("none", "#abc", "0", "50%", "https://example.com/é?a=1&amp;b=(2) 3"):
                assert html(name, value) == with_token.replace("q7token", value)
    assert copies


def test_a_column_whose_width_is_no_number_gets_its_share():
    columns = '<mj-column width="auto" /><mj-column />'
    source = f"<mjml><mj-body><mj-section>{columns}</mj-section></mj-body></mjml>"
    assert compile_mjml(source, Budget(Limits())).count('class="mj-column-per-50 ') == 2
