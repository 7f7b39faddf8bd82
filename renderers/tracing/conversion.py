"""Following a template's output through Markdown, which writes the tags around its words."""

import re
from collections.abc import Iterator, Sequence

from renderers.skeleton import HOLE

_PIECE = re.compile(r"(?P<tag><[^<>]*+>)|&#?\w++;|(?P<words>[^\W_](?: ?[^\W_])*+)|[\0\n]")
_URL = re.compile(r"""\s(?:href|src)="([^"&%\0]++)""")
#: From the end of what has been followed to the next tag, if no line with words is in between.
_NEXT_TAG = re.compile(r"[^<\n]*+[^<a-zA-Z\0]*+(?=<)")
_BREAK = re.compile(r"""["'\0\n]""")


def counterparts(
    markdown: str, html: str, order: Sequence[int]
) -> Iterator[tuple[int, int | None]]:
    """Offsets in `html`, each with the offset in `markdown` that gave what follows, if one did.

    Both have holes, and `order` tells which of `markdown`'s each of `html`'s is. Words keep their
    order, and a tag that Markdown made belongs to the first words or value in it.
    """
    holes = [found.start() for found in re.finditer(HOLE, markdown)]
    places = (holes[index] for index in order)
    waiting: list[int] = []
    cursor = 0
    for piece in _PIECE.finditer(html):
        text, start = piece[0], piece.start()
        inside = [(start + hole.start(), next(places)) for hole in re.finditer(HOLE, text)]
        written = piece["tag"] and _NEXT_TAG.match(markdown, cursor)
        at: int | None = None
        if written and markdown.startswith(text, written.end()):
            at, cursor = written.end(), written.end() + len(text)
            ends = (each.end() for each in _BREAK.finditer(text))
            inside += ((start + end, written.end() + end) for end in ends)
        elif text.startswith(("</", "<hr")):
            # A link's URL follows its label, and its words are not the next paragraph's.
            if text == "</a>" and (url_end := markdown.find(")", cursor)) >= 0:
                cursor = url_end if "](" in markdown[cursor : cursor + 8] else cursor
        elif piece["tag"] or text == "\n":
            url = _URL.search(text)
            if url and (found := markdown.find(url[1], cursor)) >= 0:
                inside.insert(0, (start + url.start(1), found))
            if not (text.startswith("<img") and inside):
                waiting.append(start)
                yield from inside
                continue
            at = cursor = inside[0][1]
        elif text == HOLE:
            cursor = (at := inside[0][1]) + 1
        elif piece["words"] and (found := markdown.find(text, cursor)) >= 0:
            at, cursor = found, found + len(text)
        else:
            continue
        yield from (*((offset, at) for offset in (*waiting, start)), *inside)
        waiting = [piece.end()] if piece["tag"] else []
    yield len(html), None
