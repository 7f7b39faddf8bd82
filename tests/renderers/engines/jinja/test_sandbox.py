from collections import defaultdict, namedtuple
from dataclasses import dataclass
from pathlib import Path
from types import MappingProxyType, SimpleNamespace

import pytest

from renderers import MemoryLoader, Renderer, TemplateError, TemplateRenderError
from tests.support.runaways.jinja import ESCAPES


@dataclass
class Account:
    name: str
    deleted: bool = False
    _secret: str = "hidden"

    @property
    def initial(self):
        return self.name[0]

    def delete(self):
        self.deleted = True

    def greeting(self):
        return f"Hi {self.name}"


@pytest.mark.parametrize("mapping", [dict, MappingProxyType])
def test_a_key_wins_over_a_method_unless_it_is_called(render, mapping):
    source = "{{ order.items }} {% for k, v in order.items() %}{{ k }}{% endfor %}"
    assert render(source, {"order": mapping({"items": 2})}) == "2 items"


def test_an_absent_key_is_not_the_method_of_that_name(render):
    assert render("{{ 'some' if order.items else 'none' }}", {"order": {}}) == "none"


def test_fields_and_properties_of_objects_are_read(render):
    context = {"a": Account("Ada"), "p": namedtuple("Point", "x")(1)}
    assert render("{{ a.name }} {{ a['initial'] }} {{ p.x }}", context) == "Ada A 1"


@pytest.mark.parametrize(
    "source", ["{{ a.delete() }}", "{% set f = a.delete %}{{ f() }}", "{{ (a|attr('delete'))() }}"]
)
@pytest.mark.parametrize("mark", ["alters_data", "unsafe_callable"])
def test_a_method_that_is_marked_as_unsafe_is_refused(render, source, mark, monkeypatch):
    monkeypatch.setattr(Account.delete, mark, True, raising=False)
    account = Account("Ada")
    with pytest.raises(TemplateRenderError, match=r"Account\.delete\(\)"):
        render(source, {"a": account})
    assert not account.deleted


def test_a_path_in_the_context_reads_no_file(render):
    with pytest.raises(TemplateRenderError, match="read_text"):
        render("{{ path.read_text() }}", {"path": Path(__file__)})


def test_functions_that_the_application_stored_are_called(render):
    greeting = Account("Ada").greeting
    context = {"f": greeting, "d": {"f": greeting}, "o": SimpleNamespace(f=greeting)}
    assert render("{{ f() }},{{ d.f() }},{{ o.f() }}", context) == "Hi Ada,Hi Ada,Hi Ada"


@pytest.mark.parametrize("source", ["{{ a._secret }}", "{{ g.gi_frame }}"])
def test_internals_are_not_printed(render, source):
    with pytest.raises(TemplateRenderError, match="a template cannot"):
        render(source, {"a": Account("Ada"), "g": (x for x in "a")})


def test_reading_a_defaultdict_does_not_add_to_it(render):
    counts = defaultdict(int)
    assert render("{{ counts.a }}{{ counts['b'] }}", {"counts": counts}, strict=False) == "00"
    assert not counts


@pytest.mark.parametrize("copy", ["l|list", "l[:]", "l + []", "l.copy()", "l|sort", "l|select"])
def test_a_copy_of_the_contexts_list_can_be_changed(render, copy):
    context = {"l": [1]}
    assert render(f"{{% set c = {copy} %}}{{% do c.append(2) %}}{{{{ c }}}}", context) == "[1, 2]"
    assert context == {"l": [1]}


@pytest.mark.parametrize("source", ESCAPES.values(), ids=ESCAPES)
def test_an_escape_is_refused_and_leaves_the_context_alone(render, source):
    context = {"items": [1, 2], "text": "x", "user": {"name": "Ada"}}
    with pytest.raises(TemplateError):
        render(source, context)
    assert context == {"items": [1, 2], "text": "x", "user": {"name": "Ada"}}


def test_an_imported_list_keeps_nothing_for_the_next_render():
    files = {
        "_m.txt": "{% set seen = [] %}",
        "t.txt": "{% import '_m.txt' as m %}{% do m.seen.append(to) %}{{ m.seen|join }}",
    }
    renderer = Renderer(MemoryLoader(files))
    assert [renderer.render("t", {"to": to}).text for to in "ab"] == ["a", "b"]
