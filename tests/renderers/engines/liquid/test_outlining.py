import pytest

from renderers.engines.liquid import LiquidEngine
from renderers.engines.outline import EACH, Include, Mention, Variable
from renderers.engines.protocol import EngineOptions, Source
from renderers.limits import Limits


def outline(source):
    engine = LiquidEngine(EngineOptions({}, Limits()))
    return engine.compile(Source("t.html", source, "liquid", first_line=3)).outline()


def test_loop_variables_and_assignments_are_traced_to_the_context():
    source = (
        "{% assign lines = order.lines | sort: 'price' %}"
        "{% for line in lines %}\n{{ forloop.index }}{{ line.title | raw }}{% endfor %}"
    )
    assert outline(source).variables == (
        Variable(("order", "lines"), 3, helper="sort"),
        Variable(("order", "lines"), 3),
        Variable(("order", "lines", EACH, "title"), 4, printed=True, raw=True, helper="raw"),
    )


@pytest.mark.parametrize(
    ("source", "required"),
    [
        ("{{ a.b }}{{ 1 | plus: c }}{% for x in d %}{{ e }}{% endfor %}", {"a", "c", "d"}),
        ("{% capture x %}{{ a }}{% endcapture %}{{ x }}{% liquid echo b %}", {"a", "b"}),
        ("{{ a | upcase | default: b | append: c }}", {"c"}),
        ("{% if a %}{{ b }}{% elsif c %}{{ d }}{% endif %}", set()),
        ("{% case a %}{% when b %}{{ c }}{% else %}{{ d }}{% endcase %}", set()),
        ("{% for x in a %}{% else %}-{% endfor %}", set()),
        ("{% if a %}{% assign b = 1 %}{% endif %}{{ b }}", set()),
        ("{{ a }}{% include 'settings' %}{{ b }}", {"a"}),
    ],
)
def test_a_variable_is_required_only_when_every_render_needs_it(source, required):
    assert {use.path[0] for use in outline(source).variables if use.required} == required


def test_includes_helpers_messages_and_assigned_names_are_listed():
    found = outline(
        "{% render 'top' %}{% include name %}{% render 'row' for rows, wide: true %}\n"
        "{% assign total = 1 | money | upcase %}{{ 'Hi' | t }}"
    )
    assert found.includes == (
        Include("top", 3, always=True),
        Include(None, 3, always=True),
        Include("row", 3),
    )
    assert found.helpers == (Mention("money", 4),)
    assert found.messages == (Mention("Hi", 4),)
    assert found.assigned == {"row", "wide", "total"}
