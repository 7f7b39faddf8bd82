# ruff: noqa: E501 (a template reads best on one line)
import pytest

from renderers.engines.jinja import JinjaEngine
from renderers.engines.outline import Include, Mention, Variable
from renderers.engines.protocol import EngineOptions, Source
from renderers.errors import MissingVariableError
from renderers.limits import Limits


def outline(text, first_line=1):
    engine = JinjaEngine(EngineOptions({"money": str}, Limits()))
    return engine.compile(Source("t.html", text, "jinja", first_line=first_line)).outline()


@pytest.mark.parametrize(
    ("source", "printed"),
    [
        ("{% for l in order.lines|sort %}{{ l.price|money }}{{ loop.index }}{% endfor %}", {"order.lines.[].price"}),
        ("{% with u = order.user %}{{ u['name'] }}{% endwith %}{{ u }}", {"order.user.name", "u"}),
        ("{% set a = b.c %}{{ a.d }}{{ e[0].f }}{{ (g|first).h }}", {"b.c.d", "e.[].f", "g.[].h"}),
        ("{% macro m(a) %}{{ a }}{{ b }}{{ caller() }}{% endmacro %}{{ m(c) }}", {"b", "c"}),
        ("{% block a %}{{ late }}{{ super() }}{% endblock %}{% set late = 1 %}", set()),
        ("{% trans who=user.name %}{{ who }} {{ n }}{% endtrans %}", {"user.name", "n"}),
        ("{{ a if b else c|length }}", {"a"}),
    ],
)  # fmt: skip
def test_printed_names_are_traced_back_to_the_context(source, printed):
    assert {".".join(v.path) for v in outline(source).variables if v.printed} == printed


@pytest.mark.parametrize(
    "source",
    ["{{ a.b }}", "{{ a|upper }}", "{{ a ~ 1 }}", "{% for i in a %}{% endfor %}", "{{ a.b() }}",
     "{% trans %}{{ a }}{% endtrans %}", "{{ money(a) }}", "{% set x %}{{ a }}{% endset %}"],
)  # fmt: skip
def test_a_required_variable_is_one_that_the_render_fails_without(render, source):
    assert {v.path[0] for v in outline(source).variables if v.required} == {"a"}
    with pytest.raises(MissingVariableError):
        render(source, helpers={"money": str})


@pytest.mark.parametrize(
    "source",
    ["{% if a %}{{ a }}{% endif %}", "{{ a|default(b) }}", "{{ a or 1 }}", "{{ a if a }}",
     "{% set x = a %}", "{% macro m() %}{{ a }}{% endmacro %}", "{% extends 'b' %}{{ a }}",
     "{% if b %}{% set a = 1 %}{% endif %}{{ a }}", "{% for k, v in a|items %}{% endfor %}"],
)  # fmt: skip
def test_a_variable_that_may_be_left_out_is_not_required(source):
    assert not [v for v in outline(source).variables if v.required]


def test_lines_count_front_matter_and_raw_values_are_marked():
    assert outline("\n{{ a|safe }}", first_line=4).variables == (
        Variable(("a",), 5, printed=True, required=True, raw=True, helper="safe"),
    )


def test_includes_say_whether_they_always_run():
    source = (
        "{% include 'a' %}{% include b %}{% include 'c' ignore missing %}"
        "{% if x %}{% include 'd' %}{% endif %}{% import 'e' as e %}"
    )
    assert outline(source).includes == (
        Include("a", 1, always=True),
        Include(None, 1, always=True),
        Include("c", 1, optional=True),
        Include("d", 1),
        Include("e", 1),
    )


def test_helpers_messages_and_assignments_are_listed():
    found = outline("{% set t = 1|upper|shout %}{{ money(1) }}\n{{ pgettext('c', 'May') }}")
    assert found.helpers == (Mention("shout", 1), Mention("money", 1))
    assert found.messages == (Mention("May", 2, context="c"),)
    assert found.assigned == {"t"}
