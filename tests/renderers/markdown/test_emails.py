import re
import string

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from renderers import (
    MemoryLoader,
    Renderer,
    TemplateLimitError,
    TemplateRenderError,
    TemplateSyntaxError,
)
from renderers.bundle import write_bundle
from renderers.packing import pack

U = "https://example.com/a"


def render(source, context=None, files=None, name="t.md", **options):
    renderer = Renderer(MemoryLoader({name: source, **(files or {})}))
    return renderer.render("t", context or {}, **options)


def page(*arguments, **options):
    return LexborHTMLParser(render(*arguments, **options).html)


def config(**theme):
    return {"mailstudio.toml": "[markdown]\n" + "".join(f"{k} = {v!r}\n" for k, v in theme.items())}


@pytest.mark.parametrize("suffix", ["", ".j2", ".liquid", ".hbs", ".mustache"])
def test_one_file_is_a_whole_email_in_any_engine(suffix):
    source = "---\nsubject: Hi {{ name }}\n---\n# Hi {{ name }}\n\n[Go]({{ url }}){.button}\n"
    email = render(source, {"name": "A & B", "url": U}, name=f"t.md{suffix}")
    document = LexborHTMLParser(email.html)
    assert document.css_first("title").text() == document.css_first("h1").text() == "Hi A & B"
    assert document.css_first("a.button").attributes["href"] == U
    assert email.text == f"Hi A & B\n\nGo ({U})"


def test_a_file_as_editors_save_it_gives_the_same_email():
    source = "---\nsubject: a\n---\n# b\n\n| c |\n|---|\n\n| d |\n\ne  \nf\n"
    assert render("\ufeff" + source.replace("\n", "\r\n")) == render(source)


def test_a_loop_makes_one_table_and_one_tight_list():
    source = """
| Item | Price |
|---|--:|
{% for item in items %}
| {{ item }} | 5 |
{% endfor %}

| Other |
|---|
| table |

{% for item in items %}
    - {{ item }}
{% endfor %}
"""
    email = render(source, {"items": ["a|b", "c"]})
    assert email.text == "Item  Price\na|b  5\nc  5\n\nOther\n\ntable\n\n- a|b\n- c"
    prices = LexborHTMLParser(email.html).css("td + td")
    assert all(
        "text-align: right" in cell.attributes["style"].replace(":r", ": r") for cell in prices
    )
    assert len(prices) == 2


def test_fenced_code_keeps_its_empty_lines_and_its_button_marks():
    code = "| a |\n\n| b |\n[c](d){.button}\n"
    assert page(f"```\n{code}```").css_first("pre").text() == code


def test_a_quotation_is_a_panel():
    assert page("> a").css_first("td.panel blockquote p").text() == "a"


@pytest.mark.parametrize(
    "value",
    ["*a*", "[x](https://evil.example)", "a\n\n# b", "- a", "<b>a</b>", "`a`", "a](b) [c", "&amp;"],
)
@pytest.mark.parametrize(
    "place", ["X", "# X", "**X**", "- X", "> X", f"[X]({U})", "`X`", "<X>", "| a |\n|---|\n| X |"]
)
def test_a_value_is_never_markdown(place, value):
    def content(text):
        return page(place.replace("X", "{{ v }}"), {"v": text}).css_first(".content")

    plain, odd = content("word"), content(value)
    assert [node.tag for node in odd.traverse()] == [node.tag for node in plain.traverse()]
    assert odd.text() == plain.text().replace("word", value)


@pytest.mark.parametrize("link", ["[a]({{ v }})", "![a]({{ v }})", "[a][b]\n\n[b]: {{ v }}"])
def test_a_value_in_a_link_is_guarded_as_any_url_is(link):
    with pytest.raises(TemplateRenderError, match="javascript:"):
        render(link, {"v": "javascript:alert(1)"})
    element = page(link, {"v": f'{U} b)"'}).css_first(".content a, .content img")
    assert f'{U} b)"' in element.attributes.values()


def test_a_value_in_a_query_stays_one_parameter():
    link = page(f"[a]({U}?e={{{{ v }}}})", {"v": "a+b&c=1"}).css_first(".content a")
    assert link.attributes["href"] == f"{U}?e=a%2Bb%26c%3D1"


PLACES = [
    "X", "a X b", "# X", "*aXb* c", "- X\n- X", "1. X", "> X\n> X", f"[X]({U})", "aX\nXb",
    f"[X]({U}){{.button}}", f"![X]({U})", f'[a]({U} "X")', "| X | b |\n|---|---|\n| X | X |",
    "1<sup>X</sup>", "<div title=\"X\">\n\nX\n\n</div>",
]  # fmt: skip
VALUES = st.text(string.punctuation + " ab1中", min_size=1, max_size=8).map(str.strip).filter(bool)


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PLACES), min_size=1, max_size=4).map("\n\n".join), VALUES)
def test_a_skeleton_gives_what_the_values_give_when_written_out(source, value):
    renderer = Renderer(MemoryLoader({"t.md": source.replace("X", "{{ v }}")}))
    entities = "".join(f"&#{ord(character)};" for character in value)
    literal = render("{% raw %}" + source.replace("X", entities) + "{% endraw %}")
    for _ in range(3):
        email = renderer.render("t", {"v": value})
        assert LexborHTMLParser(email.html).html == LexborHTMLParser(literal.html).html
        assert email.text == literal.text


def test_html_with_blocks_is_not_put_inside_a_paragraph():
    html = render("> {{ v|markdown }}", {"v": "a\n\n- b"}).html
    assert not [each for each in LexborHTMLParser(html).css("p") if not each.text()]


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("base.html", "<div>\n\n    <i>*top*</i>{{ content }}</div>"),
        (
            "base.mjml",
            "<mjml><mj-body><mj-text><i>*top*</i>{{ content }}</mj-text></mj-body></mjml>",
        ),
    ],
)
def test_a_layout_of_your_own_is_not_markdown_and_still_has_buttons(name, layout):
    source = f"---\nlayout: base\n---\n# {{{{ v }}}}\n[Go](<{U}/{{{{ v }}}}>){{.button}}"
    document = page(source, {"v": "a"}, {name: layout, **config(color="#036")})
    assert (document.css_first("i").text(), document.css_first("h1").text()) == ("*top*", "a")
    assert "#036" in document.css_first("a").attributes["style"]
    assert not document.css(".content")


def test_a_markdown_layout_goes_inside_the_built_in_one():
    files = {"base.md": "{{ content }}\n\n*Bye*"}
    document = page("---\nlayout: base\n---\n# {{ v }}", {"v": "*a*"}, files)
    assert [each.text() for each in document.css(".content h1, .content em")] == ["*a*", "Bye"]


def test_extending_an_html_page_is_an_error_that_says_what_to_do():
    files = {"base.html": "<!doctype html>{% block a %}{% endblock %}"}
    with pytest.raises(TemplateSyntaxError, match="layout: base"):
        render('{% extends "base.html" %}{% block a %}# a{% endblock %}', files=files)


def test_the_logo_the_footer_and_pictures_come_with_the_email():
    files = {"logo.png": b"1", "a b.png": b"2"}
    files |= config(name="A & B", logo="logo.png", footer=f"[Help]({U})")
    email = render("![Fern](<a b.png>)", files=files)
    assert {image.file for image in email.images} == {"logo.png", "a b.png"}
    assert email.text == f"A & B\n\nFern\n\nHelp ({U})"


def test_a_bundle_gives_the_same_email(tmp_path):
    source = "---\nsubject: a\n---\n{% if v %}![A](a.png) ![B][b]{% endif %} {{ v|markdown }}"
    source += "\n\n[b]: b.png"
    files = {"t.md": source, "a.png": b"1", "b.png": b"2", "logo.png": b"3"}
    renderer = Renderer(MemoryLoader(files | config(logo="logo.png", color="#036", footer="*c*")))
    write_bundle(pack(renderer), tmp_path / "bundle")
    email = Renderer(tmp_path / "bundle").render("t", {"v": "*d*"})
    assert email == renderer.render("t", {"v": "*d*"})
    assert len(email.images) == 3


def test_a_pale_colour_still_gives_readable_links_and_buttons():
    link, button = page(f"[a]({U}) [b]({U}){{.button}}", files=config(color="#ff0")).css("a")
    assert re.search("color: ?#([0-7].){2}00", link.attributes["style"])
    assert re.search("[; ]color: ?#000000", button.attributes["style"])


def test_a_colour_that_is_none_is_refused():
    with pytest.raises(TemplateSyntaxError, match="hexadecimal"):
        render("a", files=config(color="red;x:y"))


def test_a_right_to_left_language_is_laid_out_so():
    document = page("| a |\n|---|", name="t.ar.md", locale="ar")
    assert document.css_first("html").attributes["dir"] == "rtl"
    assert "right" in document.css_first("th").attributes["style"]


@pytest.mark.parametrize(
    "deep", [">" * 5000 + " a", "- " * 5000 + "a", "*a **b " * 200 + "c" + " b** a*" * 200]
)
def test_nesting_past_the_limit_is_an_error_with_its_line(deep):
    with pytest.raises(TemplateLimitError, match="markup_depth") as raised:
        render(f"---\nsubject: a\n---\nfine\n\n{deep}\n")
    assert (raised.value.file, raised.value.line) == ("t.md", 6)


def test_the_deepest_nesting_allowed_loses_nothing():
    assert render(">" * 41 + " words").text.endswith("words")


@pytest.mark.parametrize("mark", ["{.button}", "{ .button }", "{: .button}"])
def test_a_button_may_be_marked_as_other_dialects_do(mark):
    assert page(f"[Go]({U}){mark}!").css_first("p:has(a.button)").text() == "Go!"


def test_a_tables_alignment_is_mirrored_from_right_to_left():
    table = page("|a|b|c|d|\n|-|:-|:-:|-:|", name="t.ar.md", locale="ar")
    sides = [re.search(r"text-align: ?(\w+)", th.attributes["style"])[1] for th in table.css("th")]
    assert sides == ["right", "right", "center", "left"]
