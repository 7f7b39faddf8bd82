"""Following a template's output through Markdown, which writes the tags around its words.

The parser tells the line of each block. Within a line, words keep their order.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from markdown_it.token import Token

from renderers.markdown.stage import MarkdownSource
from renderers.skeleton import HOLE

_LINE_MARK = re.compile("\ufde2([0-9]+)\ufde3")
#: The compiler drops some lines that have nothing to show, so only the others are counted.
_FILLED_LINE = re.compile(r"^[^\S\n]*+(?:>[^\S\n]*+)*+(?=\S)", re.M)
#: A line's end, or something within which a line's end is no break.
_LINE_END = re.compile(r"\n|(`++).+?\1|\]\([^()]*+\)|<[a-zA-Z/!][^<>]*+>", re.S)
_PIECE = re.compile(r"(?P<tag><[^<>]*+>)|&#?\w++;|[^\W_]++|[\0\n]")
_URL = re.compile(r"""\s(?:href|src)="([^"&%\0]++)""")
_BREAK = re.compile(r"""["'\0\n]""")


class MarkdownWithLines(MarkdownSource):
    """Its HTML has a mark with the number of the line at each block and after each break."""

    def annotate(self, source: str, tokens: list[Token]) -> Iterator[Token]:
        filled = [0]
        for line in source.split("\n"):
            filled.append(filled[-1] + bool(_FILLED_LINE.match(line)))

        def mark(line: int) -> Token:
            return Token("html_inline", "", 0, content=f"\ufde2{filled[line]}\ufde3")

        for token in tokens:
            if token.map:
                yield mark(token.map[0])
            if token.map and token.children:
                ends = (end.end() for end in _LINE_END.finditer(token.content) if end[0] == "\n")
                children, token.children = token.children, []
                for child in children:
                    token.children.append(child)
                    if child.type.endswith("break") and (end := next(ends, None)):
                        token.children.append(
                            mark(token.map[0] + token.content.count("\n", 0, end))
                        )
            yield token


def without_lines(html: str) -> str:
    return _LINE_MARK.sub("", html)


def counterparts(
    markdown: str, html: str, order: Sequence[int]
) -> Iterator[tuple[int, int | None]]:
    """Offsets in `without_lines(html)`, each with the offset in `markdown` that gave what follows.

    Both have holes, and `order` tells which of `markdown`'s each of `html`'s is. A tag that
    Markdown made belongs to the first words or value in it.
    """
    holes = [found.start() for found in re.finditer(HOLE, markdown)]
    places = (holes[index] for index in order)
    lines = [*(found.end() for found in _FILLED_LINE.finditer(markdown)), len(markdown)]
    before, *parts = _LINE_MARK.split(html)
    by_line: list[tuple[int, str]] = []
    for number, part in zip(map(int, parts[::2]), parts[1::2], strict=True):
        is_same = by_line and by_line[-1][0] == number
        by_line.append((number, by_line.pop()[1] + part if is_same else part))
    done = len(before)
    for (number, part), (following, _) in pairwise([*by_line, (len(lines) - 1, "")]):
        start, end = (lines[min(each, len(lines) - 1)] for each in (number, following))
        yield from ((done + at, to) for at, to in _in_line(markdown, start, end, part, places))
        done += len(part)
    yield done, None


def _in_line(
    markdown: str, cursor: int, end: int, html: str, places: Iterator[int]
) -> Iterator[tuple[int, int]]:
    """As `counterparts`, for the HTML that came from `markdown[cursor:end]`."""
    first, waiting = cursor, [0]
    for piece in _PIECE.finditer(html):
        text, start = piece[0], piece.start()
        inside = [(start + hole.start(), next(places)) for hole in re.finditer(HOLE, text)]
        if text == HOLE:
            cursor = (at := inside[0][1]) + 1
        elif text == "\n":
            waiting.append(start)
            continue
        elif not text.startswith("&") and (at := markdown.find(text, cursor, end)) >= 0:
            cursor = at + len(text)
            inside += ((start + each.end(), at + each.end()) for each in _BREAK.finditer(text))
        elif piece["tag"] and not text.startswith("</"):
            # A reference's URL is written anywhere.
            if url := _URL.search(text):
                found = [at for since in (0, cursor) if (at := markdown.find(url[1], since)) >= 0]
                inside[:0] = [(start + url.start(1), at) for at in found[-1:]]
            waiting.append(start)
            yield from inside
            continue
        else:
            continue
        yield from (*((offset, at) for offset in (*waiting, start)), *inside)
        first, waiting = at, [piece.end()] if piece["tag"] else []
    # What has no words, such as a rule or an image, belongs to what came before it in its line.
    yield from ((offset, first) for offset in waiting)
