import pytest
from hypothesis import given
from hypothesis import strategies as st

from renderers.text import BLANKS, derive_text, is_plain, tidy


@pytest.mark.parametrize(
    ("text", "tidied"),
    [
        (" a \n\t b\xa0c ", "a b c"),
        ("hy\xadphen\u200b \ufeff a", "hyphen a"),
        ("a \u200c\xa0\u200c b", "a b"),
        ("a \u034f\u200c \u034f\u2007\ufeff \u2800 \u200e b", "a b"),
        ("今日は\n  晴れ、\r\nです OK\nです", "今日は晴れ、です OK です"),
        ("안녕\n하세요 中 文", "안녕 하세요 中 文"),
        ("می\u200cخواهم 👩\u200d💻", "می\u200cخواهم 👩\u200d💻"),
    ],
)
def test_filler_goes_and_joiners_inside_words_stay(text, tidied):
    assert tidy(text) == derive_text(text) == tidied


@given(st.lists(st.text(min_size=1).filter(lambda word: is_plain(word) and " " not in word)))
def test_printable_words_with_single_spaces_are_unchanged(words):
    assert tidy(" ".join(words)) == " ".join(words)


def test_blanks_lists_exactly_the_characters_that_vanish():
    assert {each for each in map(chr, range(0x10000)) if not tidy(each)} == set(BLANKS)


def test_a_struck_price_is_kept_apart_from_the_new_one():
    assert derive_text("<s>$20</s><b>$12</b> <sup>$</sup>5") == "$20 $12 $5"
