"""A template's tags and their indentation give what the same Markdown gives when written out."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from renderers import TemplateError
from tests.support import node
from tests.support.browser import chromium
from tests.support.folders import in_memory

CONTEXT = {"on": True, "off": False, "two": [1, 2]}
TRIMMING = {"mailstudio.toml": "[jinja]\ntrim_blocks = true"}
PERCENT = {
    "on": ("{% if on %}", "{% endif %}"),
    "off": ("{% if off %}", "{% endif %}"),
    "two": ("{% for x in two %}", "{% endfor %}"),
}
BRACES = {name: (f"{{{{#{name}}}}}", f"{{{{/{name}}}}}") for name in PERCENT}
HELPERS = {
    "on": ("{{#if @root.on}}", "{{/if}}"),
    "off": ("{{#if @root.off}}", "{{/if}}"),
    "two": ("{{#each @root.two}}", "{{/each}}"),
}
LANGUAGES = [
    ("j2", PERCENT, {}),
    ("j2", PERCENT, TRIMMING),
    ("liquid", PERCENT, {}),
    ("dtl", PERCENT, {}),
    ("hbs", HELPERS, {}),
    ("mustache", BRACES, {}),
]
NOTHING = st.just([])
TIMES = {"on": 1, "off": 0, "two": 2}


def content(source, suffix="j2", files=None):
    renderer = in_memory({f"t.md.{suffix}": f"---\nsubject: s\n---\n{source}", **(files or {})})
    html = LexborHTMLParser(renderer.render("t", CONTEXT).html).css_first(".content").html
    return html.replace("\n<", "<")


def wrapped(inner, tags=tuple(TIMES)):
    """A block of the template: its tag, and what it holds."""
    return st.tuples(st.sampled_from(tags), st.lists(inner, min_size=1, max_size=2))


def some(*lines, wrap=wrapped):
    return st.lists(st.recursive(st.sampled_from(lines), wrap, max_leaves=3), max_size=3)


def optional(line):
    return some(line, wrap=lambda inner: wrapped(inner, ("on", "off")))


def block(*fixed, then=NOTHING, last=()):
    return then.map(lambda lines: [*fixed, *lines, *last, ""])


# Indentation straight under a list's item nests in it, so those items are never indented.
BLOCKS = st.one_of(
    block("## Heading"),
    block("Some words", then=optional("and more"), last=["in one paragraph"]),
    block("> Some words", then=some("> and more"), last=["> in one paragraph"]),
    block("* Fern", then=optional("  in a pot").map(lambda c: [("flush", c)]), last=["  in Kent"]),
    block("- Fern", "- Ivy", "  - Variegated", "- Moss"),
    block(
        then=wrapped(st.sampled_from(["* Fern", "* Ivy"])).map(lambda tag: [tag]), last=["* Oak"]
    ),
    block("+ Fern", then=some("  + Tall", "  + Short").map(lambda items: [("flush", items)])),
    block("1. One", then=some("1. More").map(lambda items: [("flush", items)]), last=["1. Last"]),
    block("> Note", then=some("> More", "> - Point", ">"), last=["> End"]),
    block("| A | B |", "|---|--:|", then=some("| 1 | 2 |", "| 3 | 4 |")),
    block("> | A |", "> |---|", then=some("> | 1 |"), last=["> | 2 |"]),
    block(
        "```", "code", "  indented", then=some("more").map(lambda c: [("flush", c)]), last=["```"]
    ),
    block("[Go](https://example.com){.button}"),
)
DOCUMENTS = st.lists(
    st.recursive(BLOCKS, lambda inner: wrapped(inner).map(lambda tag: [tag]), max_leaves=4),
    min_size=1,
    max_size=3,
)


def lines_of(item, tags=None, step="", margin=""):
    """The template, or without `tags` the same Markdown written out."""
    if isinstance(item, str):
        return [item and margin + item]
    if isinstance(item, list):
        return [line for each in item for line in lines_of(each, tags, step, margin)]
    name, inside = item
    if name == "flush":
        return lines_of(inside, tags, "", margin)
    if not tags:
        return lines_of(inside) * TIMES[name]
    opening, closing = tags[name]
    return [margin + opening, *lines_of(inside, tags, step, margin + step), margin + closing]


@settings(max_examples=300)
@given(
    DOCUMENTS,
    st.sampled_from(LANGUAGES),
    st.sampled_from(["", "  ", "    ", "\t"]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_tags_and_indentation_in_every_block_position(document, language, step, newline):
    suffix, tags, files = language
    template = newline.join(["Hello", "", *lines_of(document, tags, step)])
    assert content(template, suffix, files) == content(
        "\n".join(["Hello", "", *lines_of(document)])
    )


@pytest.mark.parametrize(
    ("template", "meant"),
    [
        ("{% if on %}\n    - Fern\n    - Ivy\n{% endif %}", "- Fern\n- Ivy"),
        ("Plants:\n    - Fern\n    - Ivy", "Plants:\n- Fern\n- Ivy"),
        ("- Fern\n{% for x in two %}\n    - Tall\n{% endfor %}", "- Fern\n  - Tall\n  - Tall"),
        ("> {% if on %}\n>     - Fern\n>     - Ivy\n> {% endif %}", "> - Fern\n> - Ivy"),
        ("> | A |\n> |-|\n> {% for x in two %}\n> | 1 |\n> {% endfor %}", ">|A|\n>|-|\n>|1|\n>|1|"),
        ("{% for x in two %}\n> Quote\n{% endfor %}", "> Quote\n\n> Quote"),
        ("{% for x in two %}\n  Words\n{% endfor %}", "Words\n\nWords"),
        ("> A\n{% if off %}\n> B\n{% else %}\n> C\n{% endif %}\nD", "> A\n> C\n\nD"),
        ("> A\n{% if off %}> B{% endif %}\n{% if on %}> C{% endif %}\n> D", "> A\n> C\n> D"),
        ("Ada\\\n{% if off %}\nFlat 1\\\n{% endif %}\nBristol", "Ada\\\nBristol"),
        ("{% for x in two %}\n  Fern\\\n{% endfor %}\nIvy", "Fern\\\nFern\\\nIvy"),
        ("{% for x in two %}\n- Fern\n{% endfor %}\nBye\\\nAda", "- Fern\n- Fern\n\nBye\\\nAda"),
        ("{% if on %}\n  {% for x in two %}- Fern\n  {% endfor %}\n{% endif %}", "- Fern\n- Fern"),
        ("- A\n  {% for x in two %}- B\n  {% endfor %}", "- A\n  - B\n  - B"),
        ("A\n{% if on %}\n  B\n{% else %}\n  C\n{% endif %}\nD", "A\nB\nD"),
        ("{% if on %}\nA\n{% endif %}\nB\n{# why #}\n{% set x = 1 %}\nC", "A\nB\nC"),
        ("A\n{% if off %}B{% endif %}\n{% if on %}C{% endif %}\nD", "A\nC\nD"),
        ("> A\n> {% if off %}\n> B\n> {% endif %}\n> C", "> A\n> C"),
        ("- A\n  {% if on %}\n  B\n  {% endif %}\n- C", "- A\n  B\n- C"),
        ("- A\n{% if on %}\nB\n{% endif %}", "- A\n\nB"),
        (
            "{% for x in two %}\nA\n{% if on %}\nB\n{% endif %}\n{% endfor %}\nC",
            "A\nB\n\nA\nB\n\nC",
        ),
        ("A\n{% for x in two %}\nB\n\n{% endfor %}", "A\n\nB\n\nB"),
        ("A\n{% if on %}\n[Go](/a){.button}\n{% endif %}\nB", "A\n\n[Go](/a){.button}\n\nB"),
        (
            "{% macro m() %}- B{% endmacro %}A\n{% if on %}\n{{ m() }}\n{% endif %}\nC",
            "A\n\n- B\n\nC",
        ),
        ("- A\n{% if off %}\nB\n{% endif %}\nC", "- A\n\nC"),
        ("{% if on %}\n- A\n{% else %}\nB\n{% endif %}\nC", "- A\n\nC"),
        ("| A |\n|-|\n{% if off %}\nB\n{% else %}\nC\n{% endif %}", "| A |\n|-|\n\nC"),
        ("A\n{% block b %}\nB\n{% endblock %}\nC", "A\n\nB\n\nC"),
        ("A\n{% for x in two %}\n• B\n{% endfor %}\nC", "A\n\n• B\n\n• B\n\nC"),
        ("{% if off %}\nA\n{% else %}\n{% for x in two %}\nB\n{% endfor %}\n{% endif %}", "B\n\nB"),
        ("{% if on %}\nA | B\n- | -\n1 | 2\n{% endif %}\nC", "A | B\n- | -\n1 | 2\n\nC"),
        ('A\n{% if on %}\n<a class="button">B</a>\n{% endif %}', 'A\n\n<a class="button">B</a>'),
        ("A\n{% if on %}\nB\n---\n{% endif %}", "A\n\n## B"),
        ("A\n{% if on %}\n{{ '<p>B</p>'|safe }}\n{% endif %}\nC", "A\n\n<p>B</p>\n\nC"),
        ("<hr>\nA\n{% if on %}\n**B**\n{% endif %}", "<hr>\nA\n\n**B**"),
        ("#\u3000Title\n\n-\u3000A", "# Title\n\n- A"),
        ("#\xa0Title\n\n-\xa0A\n-\u202fB\n\n>\xa01.\xa0C", "# Title\n\n- A\n- B\n\n> 1. C"),
    ],
)
def test_what_people_really_write(template, meant):
    assert content(template) == content(meant)


@pytest.mark.parametrize("suffix", ["ejs", "eta", "njk"])
def test_a_javascript_engines_tags_do_not_end_a_paragraph(suffix):
    node.require()
    source = "A\n{% if on %}\nB\n{% else %}\nC\n{% endif %}\nD"
    if suffix != "njk":
        source = "A\n<% if (true) { %>\nB\n<% } else { %>\nC\n<% } %>\nD"
    assert content(source, suffix) == content("A\nB\nD")


def test_code_keeps_its_own_spaces():
    source = "{% if on %}\n  ```\n  #\xa0a\n      b\n  ```\n  <pre>\n     c\n  </pre>\n{% endif %}"
    assert "#&nbsp;a\n    b" in content(source)
    assert "   c" in content(source)


def test_an_error_keeps_its_line():
    with pytest.raises(TemplateError, match=r"t\.md\.j2:7: "):
        content("> A\n{% if on %}\n    > B\n    > {{ absent }}\n{% endif %}")


def test_a_long_url_wraps_on_a_phone_wherever_it_stands():
    url = "https://example.com/" + "a" * 200
    link = f"[{url}]({url})"
    places = [
        "{}",
        "# {}",
        "- {}",
        "> {}",
        "> - {}",
        "| A |\n|-|\n| {} |",
        "> | A |\n> |-|\n> | {} |",
    ]
    words = [url, f"`{url}`", link, link + "{.button}"]
    body = "\n\n".join([*(p.format(w) for p in places for w in words), f"```\n{url}\n```"])
    theme = {"mailstudio.toml": f"[markdown]\nfooter = '{link}{{.button}}'\nname = '{url}'"}
    html = in_memory({"t.md": f"---\nsubject: s\n---\n{body}", **theme}).render("t").html
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 320, "height": 600})
        page.set_content(html)
        assert page.evaluate("document.documentElement.scrollWidth") == 320
