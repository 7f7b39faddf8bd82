"""The notes that a template's comments leave for translators."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence

#: How a note starts, for `makemessages` and as `pybabel` is usually set up.
_START = r"(?i:translators?)\b|NOTE:"
_NOTE = re.compile(
    r"(?:\{#-?|\{%-?\s*+(?:comment\s*+-?%\}|#)|\{\{~?!(?:--)?|<%#|\{?/\*)"
    rf"\s*+(?P<note>(?:{_START}).{{0,2000}}?)"
    r"(?:\{%-?\s*+endcomment\s*+-?%\}|-?[#%]\}|(?:--)?~?\}\}|-?%>|\*/\}?)"
    r"(?=(?P<tag_follows>[^\n{<]*+(?:<[^%\n{][^\n{<]*+)*+(?:\{|<%))?)",
    re.S,
)


def translator_notes(text: str, lines: Sequence[int]) -> Iterator[tuple[int, str]]:
    """Each note, with the line of the message that follows it. The messages' `lines` are sorted."""
    line, position = 1, 0
    for found in _NOTE.finditer(text):
        line += text.count("\n", position, found.end())
        position = found.end()
        index = bisect_left(lines, line if found["tag_follows"] else line + 1)
        if index < len(lines):
            yield lines[index], " ".join(found["note"].split())
