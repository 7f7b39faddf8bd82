from collections import defaultdict, namedtuple
from dataclasses import dataclass

import pytest

from renderers import MissingVariableError, TemplateRenderError


@dataclass
class Line:
    title: str
    price: int
    _cost: int = 1

    @property
    def double(self):
        return 2 * self.price

    def delete(self):
        raise AssertionError("a template called a method")


LINES = [Line("b", 2), Line("a", 3)]


def test_objects_have_their_fields_and_properties(text):
    assert text("{{ line.title }} {{ line['double'] }}", {"line": LINES[0]}) == "b 4"


@pytest.mark.parametrize(
    ("chain", "expected"),
    [
        ("sort: 'title' | map: 'price' | join", "3 2"),
        ("where: 'price', 3 | map: 'title'", "a"),
        ("reject: 'price', 3 | map: 'title'", "b"),
        ("sum: 'double'", "10"),
        ("where: 'on_sale' | size", "0"),
    ],
)
def test_list_filters_read_objects_as_paths_do(text, chain, expected):
    assert text(f"{{{{ lines | {chain} }}}}", {"lines": LINES}) == expected


@pytest.mark.parametrize("path", ["line._cost", "line.__class__", "rows.gi_frame", "k.mro"])
def test_private_names_methods_and_the_interpreter_are_out_of_reach(text, path):
    context = {"line": LINES[0], "rows": (n for n in ()), "k": Line}
    with pytest.raises(MissingVariableError):
        text(f"{{{{ {path} }}}}", context)


@pytest.mark.parametrize(
    "chain",
    ["sum: X", "map: X", "sort: X", "sort_natural: X", "uniq: X", "where: X, 3", "find: X, 3"],
)
@pytest.mark.parametrize("name", ["prcie", "_cost"])
def test_a_field_that_no_item_has_is_an_error(text, chain, name):
    source = f"{{% assign found = lines | {chain.replace('X', repr(name))} %}}ok"
    with pytest.raises(MissingVariableError, match=name):
        text(source, {"lines": LINES})
    assert text(source, {"lines": []}) == text(source, {"lines": [{}, {name: 3}]}) == "ok"
    assert text(source, {"lines": LINES}, strict=False) == "ok"


def test_keys_win_over_everything_else(text):
    name = namedtuple("name", "last first")("Lovelace", "Ada")
    context = {"d": {"_id": 1, "items": 2, "size": 3, "for": 4}, "name": name, "limit": 5}
    source = "{{ d._id }}{{ d.items }}{{ d.size }}{{ d.for }}{{ limit }}{{ name.first }}"
    assert text(source, context) == "12345Ada"


def test_the_context_is_left_as_it_was(text):
    counts = defaultdict(int)
    context = {"counts": counts, "rows": [counts], "a": 1}
    source = "{% assign a = 2 %}{{ counts.x }}{{ rows | map: 'y' }}{{ rows | where: 'z' }}"
    text(source, context, strict=False)
    assert context == {"counts": {}, "rows": [{}], "a": 1}


def test_any_collection_can_be_looped_over(text):
    context = {"a": (n for n in (1, 2)), "b": {3}, "c": {"k": 4}.values()}
    source = "{% for n in a %}{{ n }}/{{ forloop.length }} {% endfor %}{{ b | join }}{{ c | sum }}"
    assert text(source, context) == "1/2 2/2 34"


def test_a_function_in_the_context_stands_for_its_result(text):
    assert text("{{ user.name }}", {"user": lambda: {"name": lambda: "Ada"}}) == "Ada"
    with pytest.raises(TemplateRenderError) as raised:
        text("\n{{ broken }}", {"broken": lambda: 1 / 0})
    assert raised.value.line == 2
    assert isinstance(raised.value.__cause__, ZeroDivisionError)
