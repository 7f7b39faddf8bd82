import io
from collections import OrderedDict, UserDict, deque, namedtuple
from itertools import count
from operator import attrgetter, itemgetter
from types import MappingProxyType

import pytest

from tests.support.folders import in_memory


def handed_over(value):
    seen = []
    in_memory({"t.txt": "{{ see(v) }}"}, helpers={"see": seen.append}).render("t", {"v": value})
    return seen[0]


def test_a_value_without_iterators_reaches_a_helper_as_itself():
    order = {"rows": [{"a": 1}], "file": io.StringIO("a\nb"), "numbers": count()}
    order["itself"] = order
    assert handed_over(order) is order
    assert order["file"].read() == "a\nb"


def test_the_applications_own_value_is_not_changed():
    rows = iter([{"tags": iter("xy")}])
    order = {"pairs": [namedtuple("Pair", "name rows")("a", rows)]}
    assert handed_over(order)["pairs"][0].rows == [{"tags": ["x", "y"]}]
    assert order["pairs"][0].rows is rows


class Slotted:
    __slots__ = ("rows", "unset")

    def __init__(self, rows):
        self.rows = rows


class Fussy(Slotted):
    def __getattr__(self, name):
        raise LookupError(name)


class Lazy:
    def __init__(self, rows):
        self._rows = rows

    @property
    def rows(self):
        self._rows = list(self._rows)
        return self._rows


@pytest.mark.parametrize(
    ("wrap", "unwrap"),
    [
        (lambda rows: MappingProxyType({"rows": rows}), itemgetter("rows")),
        (lambda rows: UserDict(rows=rows), itemgetter("rows")),
        (Slotted, attrgetter("rows")),
        (lambda rows: OrderedDict(rows=rows).values(), lambda values: next(iter(values))),
        (lambda rows: deque([rows]), itemgetter(0)),
        (lambda rows: {"rows": rows}.values(), lambda values: next(iter(values))),
    ],
)
def test_a_helper_and_a_loop_see_every_item_by_whatever_route(wrap, unwrap):
    source = "{{ total(box) }} {% for row in rows %}{{ row }}{% endfor %} {{ total(box) }}"
    renderer = in_memory({"t.txt": source}, helpers={"total": lambda box: sum(unwrap(box))})
    rows = (n for n in (1, 2, 3))
    assert renderer.render("t", {"rows": rows, "box": wrap(rows)}).text == "6 123 6"


def test_looking_for_iterators_runs_none_of_an_objects_code():
    box = Fussy([1])
    assert handed_over(box) is box


def test_a_private_generator_is_left_to_its_object():
    source = "{{ ignore(box) }}{% for row in box.rows %}{{ row }}{% endfor %}"
    renderer = in_memory({"t.txt": source}, helpers={"ignore": lambda box: ""})
    assert renderer.render("t", {"box": Lazy(n for n in (1, 2, 3))}).text == "123"
