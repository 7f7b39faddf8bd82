"""Finding the holes again in what a block helper or a lambda returns.

A helper gets its block as real, escaped HTML, so that it can measure or change it. What it returns
is markup. Where the block, or a value that came from the context, appears in that unchanged, it
becomes holes again, and is escaped for the place where the helper put it.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from renderers.engines.handlebars.state import Output
from renderers.errors import TemplateRenderError
from renderers.limits import Budget
from renderers.runtime.printing import printable, weigh
from renderers.runtime.run import Run
from renderers.skeleton import HOLE, Captured, Skeleton, well_formed

# Safe in any position, and likely to be part of the helper's own tags: "b", "/", " ". Not a file's
# name, though: in the template's text it would be read.
_HARMLESS = re.compile(r"(?:[\w/-]|\.(?![a-zA-Z]))*+|\s*+")
_LIKE_MARKUP = re.compile(r"""[<>]|=["']|\A["'=&;/\s]++\Z""")
# Searching the whole result for each of very many blocks would take quadratic time.
_MOST_SEARCHED = 10_000_000

#: A text to look for, and what stands for it.
_Needle = tuple[str, Skeleton]


class _Find(NamedTuple):
    start: int
    end: int
    skeleton: Skeleton


def stitch(result: Any, blocks: list[str], data: list[Any], run: Run, html: bool) -> Skeleton:
    """`blocks` are what the helper had rendered, and `data` what it got from the context."""
    # Most block helpers only choose a block, and return it as it is.
    if isinstance(result, list) and len(result) == 1 and isinstance(result[0], Captured):
        return result[0].skeleton
    budget = run.budget
    budget.allocate(weigh(result, budget))
    pieces = list(_flatten(result))
    text = "".join(pieces)
    if not html:
        return _hole(text)

    finds = list(_whole_pieces(pieces, data, budget))
    intact = {id(piece) for piece in pieces}
    finds += _search(text, [_needle(block) for block in blocks if id(block) not in intact], budget)
    spell = escape if isinstance(result, Markup) else str
    needles = [(str(spell(value)), _hole(value)) for value in data if _risky(value)]
    certain = {find.start for find in finds}
    finds = list(_without_overlaps([*finds, *_search(text, needles, budget)]))
    if not finds:
        # With nothing of the template's in it, it is one value, and guarded as a whole.
        return _hole(Markup(text))
    _refuse_ambiguous(text, finds, certain)

    out, position = Output(run), 0
    for find in finds:
        out.chunks.append(well_formed(text[position : find.start]))
        out.add(find.skeleton)
        position = find.end
    out.chunks.append(well_formed(text[position:]))
    return out.skeleton()


def _without_overlaps(finds: list[_Find]) -> Iterator[_Find]:
    position = 0
    for find in sorted(finds, key=lambda find: (find.start, -find.end)):
        if find.start >= position:
            position = find.end
            yield find


def _refuse_ambiguous(text: str, finds: list[_Find], certain: set[int]) -> None:
    """Of two `<b>` in a result, one may be the helper's own, and nothing tells which."""
    guessed = {text[start:end] for start, end, _ in finds if start not in certain}
    if suspects := set(filter(_LIKE_MARKUP.search, guessed)):
        counts = Counter(text[start:end] for start, end, _ in finds)
        if any(counts[value] > 1 for value in suspects):
            raise TemplateRenderError(
                "a value cannot be told from the HTML that the helper wrote around it. Have the "
                'helper escape its data and return Markup, as in Markup("<b>{}</b>").format(value)'
            )


def _hole(value: str) -> Skeleton:
    return Skeleton((HOLE,), [value])


def _risky(value: Any) -> bool:
    return type(value) is str and not _HARMLESS.fullmatch(value)


def _flatten(result: Any) -> Iterator[str]:
    if isinstance(result, list | tuple):
        for item in result:
            yield from _flatten(item)
    elif result is not None:
        yield printable(result)


def _whole_pieces(pieces: list[str], data: list[Any], budget: Budget) -> Iterator[_Find]:
    """The items of a returned list that are themselves a block, or a string from the data."""
    given = set(map(id, _inside(data, 3, budget))) if data and len(pieces) > 1 else set()
    start = 0
    for piece in pieces:
        end = start + len(piece)
        if isinstance(piece, Captured):
            yield _Find(start, end, piece.skeleton)
        # Python shares one-character strings, so those may as well be the helper's own.
        elif id(piece) in given and len(piece) > 1 and _risky(piece):
            yield _Find(start, end, _hole(piece))
        start = end


def _inside(values: Iterable[Any], levels: int, budget: Budget) -> Iterator[Any]:
    budget.check_time()
    for value in values:
        if not isinstance(value, dict | list | tuple):
            yield value
        elif levels > 1:
            items = value.values() if isinstance(value, dict) else value
            yield from _inside(items, levels - 1, budget)


def _needle(block: str) -> _Needle:
    assert isinstance(block, Captured)
    trimmed = block.strip()
    kept = trimmed if isinstance(trimmed, Captured) else block
    return str(kept), kept.skeleton


def _search(text: str, needles: list[_Needle], budget: Budget) -> Iterator[_Find]:
    distinct = dict(needles)
    if len(distinct) * len(text) > _MOST_SEARCHED:
        yield from _search_in_order(text, needles)
        return
    for needle, skeleton in distinct.items():
        if not needle or (_HARMLESS.fullmatch(needle) and text.count(needle) > 1):
            continue
        start = text.find(needle)
        while start >= 0:
            budget.step()
            yield _Find(start, start + len(needle), skeleton)
            start = text.find(needle, start + len(needle))


def _search_in_order(text: str, needles: list[_Needle]) -> Iterator[_Find]:
    position = wasted = 0
    for needle, skeleton in needles:
        if wasted > _MOST_SEARCHED:
            return
        if _HARMLESS.fullmatch(needle):
            continue
        start = text.find(needle, position)
        if start < 0:
            wasted += len(text)
        else:
            position = start + len(needle)
            yield _Find(start, position, skeleton)
