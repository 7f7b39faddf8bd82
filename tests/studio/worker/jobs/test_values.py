import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup

from studio.worker import InvalidJobError
from studio.worker.jobs.values import decode, encode

KEYS = st.sampled_from(["$date", "$pairs", "$decimal"]) | st.text() | st.integers() | st.dates()
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text()
    | st.dates()
    | st.times().map(lambda time: time.replace(fold=0))
    | st.datetimes(timezones=st.none() | st.just(UTC)).map(lambda time: time.replace(fold=0))
    | st.decimals(allow_nan=False)
    | st.timedeltas()
    | st.uuids(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)


def round_trip(value):
    return decode(json.loads(json.dumps(encode(value))))


@given(VALUES)
def test_values_survive_with_their_types(value):
    assert repr(round_trip(value)) == repr(value)


def test_a_time_zone_keeps_its_name_in_the_repeated_hour():
    moment = datetime(2030, 10, 27, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Berlin"))
    assert repr(round_trip(moment)) == repr(moment)


@pytest.mark.parametrize(
    "value", [object(), b"x", {1}, float("nan"), Markup("<b>"), {(1, 2): 3}, [9**9999]]
)
def test_a_value_that_would_not_survive_is_named(value):
    with pytest.raises(InvalidJobError, match=r"context\.items\[1\]"):
        encode({"items": [0, value]})


@pytest.mark.parametrize("tag", ["$date", "$datetime", "$decimal", "$uuid", "$pairs", "$duration"])
@pytest.mark.parametrize("value", ["soon", None, [1], {"a": 1}])
def test_a_malformed_tag_is_refused(tag, value):
    with pytest.raises(InvalidJobError):
        decode({tag: value})
