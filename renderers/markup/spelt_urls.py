"""Finding the URLs that are spelt out in a sentence, which may have holes in it."""

import re
from collections.abc import Iterator

#: Thai, Chinese, Japanese and Korean put no space after a URL.
_UNSPACED = r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uff00-\uffef"
#: Letters and their accents. So punctuation of any script but ASCII ends a URL.
_ACCENTS = r"\u0300-\u036f\u05b0-\u05bd\u05c1\u05c2\u064b-\u065f\u0900-\u0963\u0981-\u0df3\u200c"
_LETTER = rf"[^\W{_UNSPACED}]|[{_ACCENTS}]"
_CHARACTER = (
    rf"(?:[\0!#$%'*+,./:;=?@^`{{}}~-]|{_LETTER}|&(?!(?!amp;|#38;)#?\w++;)"
    # As in Wikipedia's links. Hiragana would be the sentence going on.
    r"|(?<=[/=])[\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af]++)"
)
_PER_UNIT = r"(?:mo|month|yr|year|week|day|night|h|hr|hour|min|kg|user|seat)\b(?![/?-])"
_START = (
    r"(?<![a-z\0])[a-z\0]{1,20}+://|\b(?=www\.)|\bmailto:"
    r"""|(?=\0[^\s<>"]{0,200}?[?&](?:amp;)?[\w-]++=)"""
    rf"""|(?:(?<![^\s(\[<>"':«»“‘„\u3001-\u9fff（：])|(?<=&lt;)|(?<=&quot;))"""
    rf"""(?=\0++/(?:\0++/|#!?/)*+(?!{_PER_UNIT})[a-z])"""
)
_URL = rf"(?:{_START})(?:{_CHARACTER}|\({_CHARACTER}*+\)|\[{_CHARACTER}*+\])++"
_ENDS_A_SENTENCE = ".,;:!?'*_`"
#: Quick looks, which spare nearly all text the search. Each starts with plain text, for speed.
_SIGNS = (
    *(re.compile(rf'{start}[^\s<>"\0]{{0,2000}}+\0') for start in ("://", r"www\.", "mailto:")),
    re.compile(r'\0[^\s<>"=/\0]*+[=/]'),
)


def find_urls(text: str) -> Iterator[tuple[int, int]]:
    """Where each starts and ends."""
    for found in re.finditer(_URL, text, re.I):
        yield found.start(), found.start() + len(found[0].rstrip(_ENDS_A_SENTENCE))


def may_have_url_with_hole(text: str) -> bool:
    return "\0" in text and any(sign.search(text) for sign in _SIGNS)
