import io
from collections import namedtuple
from itertools import count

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
