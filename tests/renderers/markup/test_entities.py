import pytest

from renderers.markup.entities import unescape


@pytest.mark.parametrize(
    ("digits", "character"),
    [("65", "A"), ("0" * 5000 + "65", "A"), ("9" * 5000, "\ufffd"), ("0" * 5000, "\ufffd")],
    ids=["short", "padded", "huge", "zero"],
)
def test_a_number_of_any_length_is_read_as_browsers_read_it(digits, character):
    assert unescape(f"&#{digits};&amp;") == character + "&"
