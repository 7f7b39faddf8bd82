"""A fault in what a macro or a partial was given is reported at the call."""

import pytest

from renderers import TemplateError
from tests.support.folders import in_memory

MACROS = """

{% macro button(label, url, kind="a, b") %}
<a href="{{ url }}">{{ label }}</a>{% endmacro %}
{% macro card(link) %}{{ button("Go", link) }}{% endmacro %}
{% macro broken(label) %}{{ button(label, "") }}{% endmacro %}
{% macro home(label) %}<a href="{{ site }}">{{ label }}</a>{% endmacro %}
"""


def place(files):
    with pytest.raises(TemplateError) as raised:
        in_memory(files).render("t", {"order": {}, "empty": "", "site": ""})
    return raised.value.file, raised.value.line


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ('button("Go", "")', ("t.html", 2)),
        ('button(url=empty, label="a")', ("t.html", 2)),
        ('button("Go", "javascript:x")', ("t.html", 2)),
        ('button("Go")', ("t.html", 2)),
        ('button("Go", order.link)', ("t.html", 2)),
        ("card(empty)", ("t.html", 2)),
        ("card(nope)", ("t.html", 2)),
        ('broken("Go")', ("_m.html", 6)),
        ('home("Go")', ("_m.html", 7)),
    ],
)
def test_a_macro(call, expected):
    source = f'{{% import "_m.html" as m with context %}}\n{{{{ m.{call} }}}}'
    assert place({"t.html": source, "_m.html": MACROS}) == expected


@pytest.mark.parametrize("argument", ["empty", "nope"])
@pytest.mark.parametrize(
    ("suffix", "call"),
    [
        ("liquid", '{% render "_b", url: $ %}'),
        ("liquid", '{% include "_b", url: $ %}'),
        ("hbs", "{{> _b url=$}}"),
        ("dtl", '{% include "_b.dtl" with url=$ %}'),
    ],
)
def test_a_partial(suffix, call, argument):
    files = {f"t.{suffix}": "\n" + call.replace("$", argument)}
    assert place(files | {f"_b.{suffix}": '<a href="{{ url }}">Go</a>'}) == (f"t.{suffix}", 2)
    assert place(files | {f"_b.{suffix}": '<a href="{{ site }}">Go</a>'}) == (f"_b.{suffix}", 1)
