"""A part of an email as its engine wrote it, with the origin of each of its characters."""

import re
from bisect import bisect, bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, chain
from typing import NamedTuple

from markupsafe import Markup

from renderers.skeleton import HOLE, Skeleton, interleave
from renderers.tracing.marks import MARK, Mark, MarkedSource, Role
from renderers.tracing.origins import Origin, PrintedValue
from renderers.tracing.rerun import Converted, Rerun, unmarked
from renderers.tracing.visible import VisibleText, squeezed

_NO_MARKUP = str.maketrans({"<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;"})
_WORDS = re.compile(r"[^\W\d_]++(?: [^\W\d_]++)*+")

_Marked = tuple[MarkedSource, Mark]


class _Stretch(NamedTuple):
    """The output from one mark to the next."""

    #: The mark of the template's own text that it starts with, if it does.
    text: _Marked | None
    #: The tags that are printing it, the innermost first.
    calls: tuple[_Marked, ...]
    converted: Converted | None = None


def agrees(real: str, marked: str) -> bool:
    """Whether the marks changed nothing, but for white space that an engine would have trimmed."""
    return squeezed(real) == squeezed(MARK.sub("", marked))


class Output:
    """Lays the marks of a rerun over the real output. Only visible characters are counted."""

    def __init__(self, real: Skeleton, marked: str = "", rerun: Rerun | None = None) -> None:
        """`real` is in one chunk. Without a `rerun`, every origin is unknown."""
        (text,), values = real
        self.skeleton = text
        self.texts, self.values = text.split(HOLE), values
        self._shown = [str(v) if isinstance(v, Markup) else v.translate(_NO_MARKUP) for v in values]
        #: With the values in it. Those that are not markup cannot pass for any.
        self.text = interleave(self.texts, self._shown)
        pieces = chain.from_iterable(zip(self.texts, self._shown, strict=False))
        starts = list(accumulate(map(len, pieces), initial=0))
        self.text_starts, self.value_starts = starts[::2], starts[1::2]
        self._marked, self._rerun = marked, rerun
        self._markdown: dict[tuple[str, ...], Output] = {}

    @classmethod
    def of(cls, marked: Skeleton, rerun: Rerun) -> "Output":
        """Of the rerun's own output."""
        return cls(unmarked(marked), marked.chunks[0], rerun)

    def origin(self, offset: int, length: int = 0) -> Origin | None:
        """What wrote the character at `offset`.

        A tag may print text that is spelt out elsewhere: in its own arguments, in those of a call
        that led to it, or in a translation. The `length` characters are looked for there.
        """
        if not self._rerun:
            return None
        starts, stretches = self._stretches
        visible = self._visible_before(offset)
        index = bisect(starts, visible) - 1
        text, callers, converted = stretches[index]
        calls = self._origins(callers)
        if converted:
            return self._before_markdown(converted, calls, length)
        if text:
            source, mark = text
            written = source.visible_text(mark)
            printed = self._visible.text[starts[index] : visible + 1]
            if written.text.startswith(printed):
                at = mark.start + written.offset_of(max(len(printed) - 1, 0))
                return replace(self._rerun.origin(source, at), calls=calls)
            if not printed.startswith(written.text):
                return None
        if not calls:
            return None
        if piece := self.text[offset : offset + length].strip():
            end = starts[index + 1] if index + 1 < len(starts) else None
            printed = self._visible.text[starts[index] : end]
            if spelt := self._spelt(piece, printed, callers, self._hole_at(offset) is not None):
                return spelt
        return replace(calls[0], calls=calls[1:])

    def values_between(self, start: int, end: int) -> list[PrintedValue]:
        """The values that are printed in a stretch of `text`, empty ones at its ends included."""
        first = self._hole_at(start)
        first = bisect_left(self.value_starts, start) if first is None else first
        return list(map(self.value, range(first, bisect(self.value_starts, end))))

    def values_in(self, stretch: range) -> list[PrintedValue]:
        """The values that start in a stretch of `text`."""
        ends = (bisect_left(self.value_starts, at) for at in (stretch.start, stretch.stop))
        return list(map(self.value, range(*ends)))

    def translations_in(self, stretch: range) -> Iterator[Origin]:
        """The lines of catalogues that wrote the words in a stretch of `text`."""
        first, last = (bisect(self.text_starts, at) for at in (stretch.start, stretch.stop))
        for index in range(first - 1, last):
            start = self.text_starts[index]
            end = min(start + len(self.texts[index]), stretch.stop)
            for words in _WORDS.finditer(self.text, max(start, stretch.start), end):
                origin = self.origin(words.start(), len(words[0]))
                if origin and origin.file.lower().endswith(".po"):
                    yield replace(origin, calls=())

    def value(self, hole: int) -> PrintedValue:
        origin = None
        if self._rerun:
            starts, stretches = self._stretches
            stretch = stretches[bisect(starts, self._visible_holes[hole]) - 1]
            calls = self._origins(stretch.calls)
            if stretch.converted:
                origin = self._before_markdown(stretch.converted, calls)
            elif calls:
                origin = replace(calls[0], calls=calls[1:])
        return PrintedValue(str(self.values[hole]), origin)

    def find(self, snippet: str, occurrence: int | None) -> Origin | None:
        """The origin of a piece of the template's text, in which a hole stands for any value."""
        found = [each.start() for each in re.finditer(re.escape(snippet), self.skeleton)]
        if occurrence is not None:
            found = found[occurrence : occurrence + 1]
        indent = len(snippet) - len(snippet.lstrip())
        origins = [self._at(at + indent, len(snippet.partition(HOLE)[0])) for at in found[:100]]
        places = {origin and (origin.file, origin.line) for origin in origins}
        return origins[0] if len(places) == 1 else None

    def until_value(self, start: int, end: int) -> int:
        """How much of `self.text[start:end]` comes before the first value that starts in it."""
        later = bisect(self.value_starts, start)
        return min([end, *self.value_starts[later : later + 1]]) - start

    def offset_of(self, at: int) -> int:
        """Where an offset of `skeleton` is in `text`."""
        before = bisect_left(self._holes, at)
        return self.text_starts[before] + at - (self._holes[before - 1] + 1 if before else 0)

    def _at(self, offset: int, length: int) -> Origin | None:
        """As `origin`, for an offset of the text with holes."""
        hole = bisect_left(self._holes, offset)
        if self.skeleton[offset : offset + 1] == HOLE and not (length and self.values[hole]):
            return self.value(hole).origin
        return self.origin(self.offset_of(offset), length)

    def _before_markdown(
        self, converted: Converted, calls: tuple[Origin, ...], length: int = 0
    ) -> Origin | None:
        marked, offset = converted
        if offset is None:
            return None
        if marked.chunks not in self._markdown and self._rerun:
            self._markdown[marked.chunks] = Output.of(marked, self._rerun)
        origin = self._markdown[marked.chunks]._at(offset, length)
        return origin and replace(origin, calls=origin.calls + calls)

    def _hole_at(self, offset: int) -> int | None:
        hole = bisect(self.value_starts, offset) - 1
        inside = hole >= 0 and offset < self.value_starts[hole] + len(self._shown[hole])
        return hole if inside else None

    def _visible_before(self, offset: int) -> int:
        """How many visible characters come before `offset`. Each value counts as one."""
        if (hole := self._hole_at(offset)) is not None:
            return self._visible_holes[hole]
        index = bisect(self.text_starts, offset) - 1
        text_start = self._holes[index - 1] + 1 if index else 0
        return self._visible.count_before(text_start + offset - self.text_starts[index])

    @cached_property
    def _visible(self) -> VisibleText:
        return VisibleText(self.skeleton)

    @cached_property
    def _holes(self) -> list[int]:
        return [found.start() for found in re.finditer(HOLE, self.skeleton)]

    @cached_property
    def _visible_holes(self) -> list[int]:
        return list(map(self._visible.count_before, self._holes))

    @cached_property
    def _stretches(self) -> tuple[list[int], list[_Stretch]]:
        """Each with the number of visible characters before it."""
        assert self._rerun
        starts, stretches = [0], [_Stretch(None, ())]
        for before, found in self._rerun.marks_in(self._marked):
            calls = stretches[-1].calls
            starts.append(starts[-1] + len(squeezed(before)))
            if isinstance(found, Converted):
                stretches.append(_Stretch(None, calls, found))
                continue
            source, mark = found
            if mark.role is Role.ENTER:
                calls = ((source, mark), *calls)
            elif mark.role is Role.LEAVE:
                # A `break` can leave a tag without passing its end.
                left = (i for i, (s, m) in enumerate(calls) if s is source and m[1] == mark.start)
                calls = calls[next(left, -1) + 1 :]
            stretches.append(_Stretch((source, mark) if mark.role is Role.TEXT else None, calls))
        return starts, stretches

    def _origins(self, calls: Sequence[_Marked]) -> tuple[Origin, ...]:
        assert self._rerun
        return tuple(
            self._rerun.origin(source, mark.start, source.original.text[mark.start : mark.end])
            for source, mark in calls
        )

    def _spelt(
        self, piece: str, printed: str, callers: Sequence[_Marked], is_value: bool
    ) -> Origin | None:
        """Where `piece` is spelt out, which the innermost of `callers` printed within `printed`."""
        assert self._rerun
        calls = self._origins(callers)
        if not is_value and (at := self._rerun.translations.find(calls[0].code, printed, piece)):
            return replace(at, calls=calls)
        pattern = rf"""(?<=["']){re.escape(piece)}(?=["'])""" if is_value else re.escape(piece)
        for depth, (source, mark) in enumerate(callers):
            if len(found := list(re.finditer(pattern, calls[depth].code))) == 1:
                origin = self._rerun.origin(source, mark.start + found[0].start())
                return replace(origin, code=calls[depth].code, calls=calls[depth + 1 :])
        # It may have been given a name first, which one of the calls then uses.
        names = set(re.findall(r"\w+", " ".join(call.code for call in calls)))
        assignment = re.compile(rf"""(?<![\w.<-])(\w++)\s*+=\s*+["']({re.escape(piece)})["']""")
        assigned = {
            self._rerun.origin(source, found.start(2), found[0])
            for source in self._rerun.sources.values()
            for found in assignment.finditer(source.original.text)
            if found[1] in names and not source.is_text(found.start())
        }
        return replace(assigned.pop(), calls=calls) if len(assigned) == 1 else None
