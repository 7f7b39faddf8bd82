import pytest

from renderers.finishing.tokens import Pattern


@pytest.mark.parametrize("value", ["", "a" * 40, "é" * 40, "😀" * 40])
@pytest.mark.parametrize("text", ["x" * 50, "€" * 50])
def test_a_filled_pattern_is_over_a_limit_exactly_when_its_bytes_are(text, value):
    pattern = Pattern([text, "", text], [0, 0])
    filled = pattern.fill([value])
    size = len(filled.encode())
    assert pattern.is_over(size - 1, filled)
    assert not pattern.is_over(size, filled)
