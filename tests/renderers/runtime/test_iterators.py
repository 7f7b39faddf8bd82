import io
from collections import deque, namedtuple
from collections.abc import Mapping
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


class WithProperty:
    rows = property(attrgetter("_rows"))

    def __init__(self, rows):
        self._rows = rows
        self._endless = (n for n in count())


class Frozen(Mapping):
    def __init__(self, rows):
        self._data = {"rows": rows}

    def __getitem__(self, key):
        return self._data[key]

    def __iter__(self):
        return iter(self._data)

    def __len__(self):
        return len(self._data)


@pytest.mark.parametrize(
    ("wrap", "unwrap"),
    [
        (lambda rows: MappingProxyType({"rows": rows}), itemgetter("rows")),
        (Frozen, itemgetter("rows")),
        (Slotted, attrgetter("rows")),
        (WithProperty, attrgetter("rows")),
        (lambda rows: deque([rows]), itemgetter(0)),
        (lambda rows: {"rows": rows}.values(), lambda values: next(iter(values))),
    ],
)
def test_a_helper_and_a_loop_see_every_item_by_whatever_route(wrap, unwrap):
    source = "{{ total(box) }} {% for row in rows %}{{ row }}{% endfor %} {{ total(box) }}"
    renderer = in_memory({"t.txt": source}, helpers={"total": lambda box: sum(unwrap(box))})
    rows = (n for n in (1, 2, 3))
    assert renderer.render("t", {"rows": rows, "box": wrap(rows)}).text == "6 123 6"
