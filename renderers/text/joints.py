"""The few choices that depend on a text's letters, and so must wait until its values are in.

The writer leaves a control character at each. To `str.split` they are white space, so no tidied
text holds one.
"""

import re
from collections.abc import Callable
from itertools import pairwise
from unicodedata import category

_Test = Callable[[str], bool]

#: The edge of raised or lowered text. It is a space between two numbers, and else nothing.
SHIFT = "\x1f"
#: A line break in the source. It is a space, except in scripts that are written without any.
WRAP = "\x1e"
#: On each side of the URL of a link with no label, which goes if the text has it already.
BARE = "\x1c"

#: Chinese and Japanese, with their punctuation. Korean has spaces.
_UNSPACED = (
    "\u2e80\u312f", "\u31c0\u31ff", "\u3400\u9fff", "\uf900\ufaff", "\ufe30\ufe4f", "\uff01\uff9f",
    "\U00020000\U0003ffff",
)  # fmt: skip
_URL = re.compile(r"https?://\S++")
_AFTER_A_URL = ").,:;!?"
_EMPTIED_LINES = re.compile(rf"(?:\n{{1,2}}+[ >]*+(?:- |[0-9]++\. )?(?:{BARE} *+)++(?=\n))++\n++")
_EMPTIED_WORD = re.compile(rf"{BARE} ++| {{0,2}}{BARE}")


def settle(text: str, token: str = "") -> str:
    """Make each choice, but for those that depend on what stands between two of `token`."""
    if WRAP in text:
        text = _join(text, WRAP, (_is_unspaced, _is_unspaced), token, both="", otherwise=" ")
    if SHIFT in text:
        text = _join(text, SHIFT, (str.isdigit, _starts_amount), token, both=" ", otherwise="")
    if BARE in text and not (token and token in text):
        text = _without_repeats(text.split(BARE))
    return text


def without_joints(text: str) -> str:
    """For text that is not tidied."""
    return text.replace(SHIFT, " ").replace(WRAP, " ").replace(BARE, " ")


def _is_unspaced(letter: str) -> bool:
    return letter >= "\u2e80" and any(span[0] <= letter <= span[1] for span in _UNSPACED)


def _starts_amount(letter: str) -> bool:
    return letter.isdigit() or (letter != "" and category(letter) == "Sc")


def _join(
    text: str, joint: str, matters: tuple[_Test, _Test], token: str, both: str, otherwise: str
) -> str:
    """Each joint becomes `both` if the letters on both its sides matter."""
    pieces = text.split(joint)
    parts = pieces[:1]
    for before, after in pairwise(pieces):
        left, right = matters[0](before[-1:]), matters[1](after[:1])
        if left and right:
            parts.append(both)
        elif token and (left or before.endswith(token)) and (right or after.startswith(token)):
            parts.append(joint)
        else:
            parts.append(otherwise)
        parts.append(after)
    return "".join(parts)


def _without_repeats(pieces: list[str]) -> str:
    """Every second piece is a bare URL."""
    known = {url.rstrip(_AFTER_A_URL) for url in _URL.findall(" ".join(pieces[::2]))}
    for index in range(1, len(pieces), 2):
        url = pieces[index].rstrip(_AFTER_A_URL)
        if url in known:
            pieces[index] = BARE
        known.add(url)
    text = "".join(pieces)
    if BARE not in text:
        return text
    text = _EMPTIED_LINES.sub(lambda lines: "\n\n" if "\n\n" in lines[0] else "\n", f"\n{text}\n")
    return _EMPTIED_WORD.sub("", text).strip("\n")
