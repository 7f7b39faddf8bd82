"""The source map: elements, values, calls, rules and branches."""

import re

import pytest
from selectolax.lexbor import LexborHTMLParser

from renderers import Renderer, TemplateError
from renderers.inspection import NUMBER_ATTRIBUTE, number_elements
from studio.resources import EXAMPLES
from tests.support.checking import catalogue
from tests.support.folders import in_memory


def mapped(files, context=None, locale=None, **options):
    return in_memory(files, **options).source_map("a", context, locale)


def number(source_map, selector):
    document = LexborHTMLParser(number_elements(source_map.email.html))
    return int(document.css_first(selector).attributes[NUMBER_ATTRIBUTE])


def element(source_map, selector):
    return source_map.element(number(source_map, selector))


def chain(origin):
    return [f"{each.file}:{each.line}" for each in (origin, *origin.calls)]


INHERITING = {
    "a.j2": '---\nsubject: Hi\n---\n{% extends "_base" %}{% from "_ui" import button %}\n'
    "{% block body -%}\n  <p>Hi <b>{{ user.name }}</b>, {{ n }}</p>\n"
    "{{ button(url)|trim }}\n{%- endblock %}",
    "_base.j2": '<html><head><link rel="stylesheet" href="s.css">\n<style>\n'
    "p {\n  margin: 0 }\n</style></head><body>\n{% block body %}{% endblock %}</body></html>",
    "_ui.j2": '{% macro button(to) %}\n{% if to %}\n  <a class="b"\n href="{{ to }}">Go</a>\n'
    "{% endif %}\n{% endmacro %}",
    "s.css": '@import "t.css";\n.b:hover { color: red }\n.b { color: blue }',
    "t.css": "\na { padding: 1px }\n@media (min-width: 1px) { a { margin: 0 } }",
}
CONTEXT = {"user": {"name": "<i>Ada"}, "n": 2, "url": "https://example.com/"}


def test_an_element_has_its_line_and_the_calls_that_led_to_it():
    source_map = mapped(INHERITING, CONTEXT)
    assert chain(element(source_map, "a").origin) == ["_ui.j2:3", "a.j2:7", "_base.j2:6"]
    assert chain(element(source_map, "b").origin) == ["a.j2:6", "_base.j2:6"]
    assert element(source_map, "b").origin.column == 9


def test_an_element_has_the_values_of_its_attributes_and_its_own_text():
    source_map = mapped(INHERITING, CONTEXT)
    found = {
        tag: [(v.text, v.origin.code, v.origin.line) for v in element(source_map, tag).values]
        for tag in ("p", "b", "a")
    }
    assert found == {
        "p": [("2", "{{ n }}", 6)],
        "b": [("<i>Ada", "{{ user.name }}", 6)],
        "a": [("https://example.com/", "{{ to }}", 4)],
    }


def test_an_element_has_the_rules_that_are_inlined_on_it():
    source_map = mapped(INHERITING, CONTEXT)
    rules = [(r.selector, *chain(r.origin)) for r in element(source_map, "a").rules]
    assert rules == [("a", "t.css:2"), (".b", "s.css:3")]
    [rule] = element(source_map, "p").rules
    [style] = rule.styles
    assert (rule.origin.line, style.name, style.value, style.origin.line) == (3, "margin", "0", 4)


@pytest.mark.parametrize("config", ["", "minify = true"])
def test_nested_layered_and_escaped_rules_are_known_as_the_inliner_reads_them(config):
    css = """.k { padding: 4px; &:hover { color: red }
  b { top: 0 } }
@layer utilities { .w-1\\/2 { width: 50% } }
@supports (color: red) { b::before, b { left: 0 } }
@supports (display: grid) { b { right: 0 } }"""
    html = '<link rel="stylesheet" href="s.css"><p class="k w-1/2"><b>x</b></p>'
    source_map = mapped({"a.html": html, "s.css": css, "mailstudio.toml": config})
    found = {
        tag: [(s.name, s.origin.line) for r in element(source_map, tag).rules for s in r.styles]
        for tag in ("p", "b")
    }
    assert found == {"p": [("padding", 1), ("width", 3)], "b": [("top", 2), ("left", 4)]}


def test_an_elements_words_lead_to_their_translation():
    files = {
        "a.j2": '<p>{{ _("%(n)s, hello", n=n) }} <b>{{ _("Bye") }}</b> <i>Hallo</i></p>',
        "_locales/de.po": catalogue(
            'msgid "Bye"\nmsgstr "Hallo"', 'msgid "%(n)s, hello"\nmsgstr "%(n)s, Hallo"'
        ),
    }
    source_map = mapped(files, {"n": "Ada"}, "de")
    lines = {tag: [at.line for at in element(source_map, tag).translations] for tag in "pbi"}
    assert lines == {"p": [8], "b": [5], "i": []}


@pytest.mark.parametrize(("file", "line"), [("_ui.j2", 4), ("a.j2", 7), ("s.css", 3)])
def test_a_line_leads_back_to_its_elements(file, line):
    source_map = mapped(INHERITING, CONTEXT)
    assert source_map.elements_at(file, line) == [number(source_map, "a")]


def test_what_mjml_makes_belongs_to_its_component():
    source_map = mapped({
        "a.mjml": '<mjml><mj-body>\n<mj-section><mj-column>\n<mj-include path="_b.mjml"/>\n'
        "<mj-text>\n<h1>Hi</h1></mj-text></mj-column></mj-section></mj-body></mjml>",
        "_b.mjml": '\n<mj-button css-class="x" href="{{ url }}">Go</mj-button>',
    }, CONTEXT)  # fmt: skip
    link = element(source_map, "a")
    assert (chain(link.origin), link.values[0].origin.code) == (["_b.mjml:2"], "{{ url }}")
    assert chain(element(source_map, "h1").origin) == ["a.mjml:5"]


def test_an_element_in_a_translation_is_in_the_catalogue():
    files = {
        "a.j2": '<p>\n{% trans %}Hi\n<a href="{{ url }}">there</a>{% endtrans %}</p>',
        "_locales/de.po": catalogue(
            'msgid "Hi\\n<a href=\\"%(url)s\\">there</a>"\nmsgstr ""\n"Hallo "\n'
            '"<a href=\\"%(url)s\\">du</a>"'
        ),
    }
    assert chain(element(mapped(files, CONTEXT, "de"), "a").origin) == [
        "_locales/de.po:7", "a.j2:2"
    ]  # fmt: skip
    assert chain(element(mapped(files, CONTEXT), "a").origin) == ["a.j2:3"]


def test_an_element_in_a_raw_value_belongs_to_the_tag_that_printed_it():
    source_map = mapped({"a.hbs": "<div>\n{{{bio}}}</div>"}, {"bio": "<p>x\n<em>y</em></p>"})
    origin = element(source_map, "em").origin
    assert (origin.line, origin.code) == (2, "{{{bio}}}")


@pytest.mark.parametrize(
    ("file", "test"),
    [
        ("a.liquid", '{% capture x %}y{% endcapture %}{% if x == "y" %}'),
        ("a.j2", '{% set x %}y{% endset %}{% if x == "y" and x|length == 1 %}'),
    ],
)
def test_a_template_that_reads_its_own_output_is_mapped_as_it_really_runs(file, test):
    source_map = mapped({file: test + "\n<p>a</p>{% else %}\n<p>a </p>b{% endif %}"})
    assert element(source_map, "p").origin.line == 2


def test_where_marks_cannot_tell_the_origin_is_unknown():
    source_map = mapped({"a.mustache": "{{=[ ]=}}[#a]\n[/a]\n<p>x</p>"})
    assert element(source_map, "p").origin is None


def test_values_that_differ_each_time_do_not_spoil_the_map():
    source_map = mapped(
        {"a.j2": "\n<p>{{ next() }}</p>"}, helpers={"next": iter(range(9)).__next__}
    )
    assert [(v.text, v.origin.line) for v in element(source_map, "p").values] == [("0", 2)]


def test_the_text_part_is_mapped_too():
    text = mapped({"a.txt": "One\n{% include '_b' %}", "_b.txt": "\n\nTwo {{ n }}"}, CONTEXT).text
    assert chain(text.origin(text.text.index("Two"))) == ["_b.txt:3", "a.txt:2"]


@pytest.mark.parametrize(
    ("file", "source", "unshown"),
    [
        ("a.j2", "{% if a %}1{% elif b %}2{% else %}{% if c %}3{% endif %}{% endif %}",
         ["{% elif b %} of {% if a %}", "{% else %} of {% if a %}"]),
        ("a.j2", "{% if b %}{% set x = 1 %}{% endif %}{% macro m() %}{% if b %}1{% endif %}"
         "{% endmacro %}{# {% if b %}1{% endif %} #}", []),
        ("a.liquid", "{% case a %} {% when true %}1{% when 2 %}2{% endcase %}",
         ["{% when 2 %} of {% case a %}"]),
        ("a.hbs", "{{#if b}}1{{else}}2{{/if}}{{#unless a}}3{{/unless}}",
         ["{{#if b}}", "{{#unless a}}"]),
        ("a.mustache", "{{#a}}1{{/a}}{{^a}}2{{/a}}", ["{{^a}}"]),
        ("a.txt", "{% for x in [] %}1{% else %}2{% endfor %}", ["{% for x in [] %}"]),
    ],
)  # fmt: skip
def test_coverage_has_the_branches_that_were_passed_over(file, source, unshown):
    coverage = mapped({file: source}, {"a": True}).coverage
    assert [branch.condition for branch in sorted(coverage.reached - coverage.shown)] == unshown


@pytest.mark.parametrize("capture", ["", "{% filter upper %}"])
def test_a_refused_value_is_blamed_on_its_own_line_among_lines_that_look_alike(capture):
    links = '<a href="{{ a }}">x</a>\n<a href="{{ b }}">x</a>\n<a href="{{ a }}">x</a>'
    source = capture + links + (capture and "{% endfilter %}")
    with pytest.raises(TemplateError) as raised:
        in_memory({"a.j2": source}).render("a", {"a": "https://a.example", "b": "javascript:x"})
    assert raised.value.line == 2


@pytest.mark.slow
def test_each_element_of_the_examples_is_written_where_the_map_says():
    renderer = Renderer(EXAMPLES)
    for entry in renderer.emails():
        context = renderer.read_fixture(renderer.fixtures(entry.name)[0])
        source_map = renderer.source_map(entry.name, context, "de")
        html = number_elements(source_map.email.html or "")
        label = rf' {NUMBER_ATTRIBUTE}="(\d+)"'
        assert re.sub(label, "", html) == (renderer.render(entry.name, context, "de").html or "")
        elements = [source_map.element(int(n)) for n in re.findall(label, html)]
        known = ("h1",) if entry.markup == "markdown" else ("a", "img", "h1")
        assert all(each.origin for each in elements if each.tag in known), entry.name
        for each in elements:
            if (at := each.origin) and not at.code and not at.file.endswith((".md", ".toml")):
                line = renderer.reader().text(at.file).split("\n")[at.line - 1]
                assert f"<{each.tag}" in line or "<mj-" in line, (entry.name, each)


def declared(found):
    """Each declaration for an element, the weakest first, with a minus before a loser."""
    rules = (*found.rules, *found.own_rules)
    return [f"{'-' * s.overridden}{r.selector} {s.name}" for r in rules for s in r.styles]


@pytest.mark.parametrize(
    ("css", "own", "expected"),
    [
        (".a { color: red } p { color: blue }", "", ["-p color", ".a color"]),
        (".a { color: red } p { color: red }", "", ["-p color", ".a color"]),
        (".a { color: red } p { color: blue !important }", "", ["p color", "-.a color"]),
        ("p { color: red }", "color: blue", ["-p color", "element color"]),
        ("p { color: red !important }", "color: blue", ["p color", "-element color"]),
        ("p { margin-top: 1px } .a { margin: 0 }", "", ["-p margin-top", ".a margin"]),
        ("p { margin: 0 } .a { margin-top: 1px }", "", ["p margin", ".a margin-top"]),
        ("@layer x { .a { color: red } } p { color: blue }", "", ["p color", "-.a color"]),
        ("p { width: 1rem } .a { width: 2rem }", "", ["-p width", ".a width"]),
    ],
)
def test_a_declaration_that_lost_is_marked(css, own, expected):
    source_map = mapped({"a.html": f'<style>{css}</style><p class="a" style="{own}">Hi</p>'})
    assert declared(element(source_map, "p")) == expected


def test_a_component_has_what_mj_attributes_give_it():
    source = """<mjml><mj-head><mj-attributes>
    <mj-class name="big" font-size="20px" />
    <mj-text color="red" font-size="9px" />
    <mj-all font-family="Arial" border-radius="0" />
    </mj-attributes></mj-head><mj-body><mj-section><mj-column>
    <mj-text mj-class="big" color="blue">Hi</mj-text></mj-column></mj-section></mj-body></mjml>"""
    found = element(mapped({"a.mjml": source}), "td > div[style*=blue]")
    assert declared(found) == [
        *("mj-all font-family", "-mj-text color", "-mj-text font-size"),
        *("mj-class big font-size", "element color"),
    ]
    assert [rule.origin.line for rule in found.own_rules] == [4, 3, 2, 6]


def test_a_loose_word_has_its_own_line_and_not_its_containers():
    files = {
        "a.html": "---\nlayout: _l\n---\nHi\n<b>x</b>\nHi",
        "_l.html": "Top<div>{{ content }}</div>",
    }
    source_map = mapped(files)
    words = [(number(source_map, "div"), "Hi", n) for n in (0, 1)] + [(-1, "Top", 0)]
    places = [chain(source_map.origin_of_word(*word))[0] for word in words]
    assert places == ["a.html:4", "a.html:6", "_l.html:1"]
