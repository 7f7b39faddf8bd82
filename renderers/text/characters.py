"""White space and invisible characters in ordinary text."""

from renderers.text.joints import WRAP, settle

#: All that `str.split` splits on, which includes the no-break spaces.
_SPACES = (
    " \t\n\v\f\r\x1c\x1d\x1e\x1f\x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006"
    "\u2007\u2008\u2009\u200a\u2028\u2029\u202f\u205f\u3000"
)
#: Soft hyphen, zero-width space, word joiner and byte order mark: hints for line breaking.
_INVISIBLE = "\xad\u200b\u2060\ufeff"
#: Fillers that `str.isprintable` accepts: the grapheme joiner, Hangul's fillers and a blank cell.
_PRINTABLE_FILLERS = "\u034f\u115f\u1160\u3164\uffa0\u2800"
#: Joiners and direction marks belong in Persian words and emoji, but alone they are filler.
_FILLERS = f"\u200c\u200d\u200e\u200f\u061c\u180e\u2061\u2062\u2063\u2064{_PRINTABLE_FILLERS}"

#: Every character that is treated as white space, or may be dropped.
BLANKS = _SPACES + _INVISIBLE + _FILLERS


def visible(text: str) -> str:
    """`text` without the characters that never show."""
    for character in _INVISIBLE:
        text = text.replace(character, "")
    return text


def is_plain(text: str) -> bool:
    """Whether each character shows as it is, or is an ordinary space."""
    if not text.isascii():
        for filler in _PRINTABLE_FILLERS:
            if filler in text:
                return False
    return text.isprintable()


def tidy(text: str) -> str:
    """`text` with one space between words, none at its ends, and no invisible filler."""
    return settle(words_of(text))


def words_of(text: str) -> str:
    """As `tidy`, with a `WRAP` for each line break between words."""
    if "\n" in text:
        return WRAP.join(filter(None, map(words_of, text.split("\n"))))
    if text.isascii() and text.isprintable() and "  " not in text:
        return text.strip()
    text = " ".join(text.split())
    if text.isascii() or is_plain(text):
        return text
    return " ".join(word for word in visible(text).split() if word.strip(_FILLERS))
