"""Putting marks in a template's text, so that its output tells which part of it ran."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from renderers.engines import ENGINES
from renderers.engines.blocks import Blocks
from renderers.engines.protocol import Source
from renderers.engines.tags import Tag, paired_tags
from renderers.tracing.origins import Branch
from renderers.tracing.visible import VisibleText

#: Unicode keeps these two characters for a program's own use. No change of case alters a mark.
MARK = re.compile("\ufdd0([0-9]+)\ufdd0([0-9]+)\ufdd1")

_TRIMS_BEFORE = re.compile(r"..\{?[-~_]")
_TRIMS_AFTER = re.compile(r"[-~_]\}?[%#}][}>]\Z")


class Role(Enum):
    """What a mark in the output says."""

    #: The template's own text follows.
    TEXT = auto()
    #: What follows, up to the matching `LEAVE`, is printed by a tag.
    ENTER = auto()
    LEAVE = auto()
    #: The condition of a branch is about to be tested, and the branch is taken.
    REACH = auto()
    TAKE = auto()


class Mark(NamedTuple):
    """A role, and the stretch of the template that it is about."""

    role: Role
    start: int
    end: int
    condition: str = ""


_ByTag = dict[Tag, list[Mark]]


@dataclass(frozen=True)
class MarkedSource:
    """A template with marks in it. A mark's text gives its `key` and an index of `marks`."""

    key: str
    original: Source
    marked: Source
    marks: list[Mark]
    _visible: dict[Mark, VisibleText] = field(default_factory=dict)

    def visible_text(self, mark: Mark) -> VisibleText:
        if mark not in self._visible:
            self._visible[mark] = VisibleText(self.original.text[mark.start : mark.end])
        return self._visible[mark]

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of an offset of the original."""
        index = bisect(self._line_starts, offset) - 1
        return index + self.original.first_line, offset - self._line_starts[index] + 1

    def branch(self, mark: Mark) -> Branch:
        start, end = self.position(mark.start), self.position(mark.end)
        return Branch(self.original.file, *start, *end, mark.condition)

    def is_text(self, offset: int) -> bool:
        """Whether an offset of the original is outside every template tag."""
        return any(m.role is Role.TEXT and m.start <= offset < m.end for m in self.marks)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.original.text))]


def spelt_mark(key: str, index: int) -> str:
    return f"\ufdd0{key}\ufdd0{index}\ufdd1"


def mark_source(source: Source, cautious: bool) -> MarkedSource:
    """`cautious` leaves alone the blocks whose output the template can read, marks and all."""
    key, text = str(abs(hash((source, cautious)))), source.text
    syntax = ENGINES[source.engine].syntax
    if syntax.blocks is None:
        return MarkedSource(key, source, source, [])
    tags = paired_tags(text, syntax)
    if cautious:
        tags = list(_with_captures_sealed(tags, text, syntax.blocks))
    before, after = _marks_beside(tags, text, syntax.blocks)

    marks: list[Mark] = []

    def spelt(*added: Mark) -> str:
        marks.extend(added)
        indexes = range(len(marks) - len(added), len(marks))
        return "".join(spelt_mark(key, index) for index in indexes)

    # Marks stay clear of the white space next to a tag, which the engine may trim.
    pieces: list[str] = []
    last = Tag(0, 0, "")
    for tag in (*tags, Tag(len(text), len(text), "")):
        between = text[last.end : tag.start]
        if core := between.strip():
            start = last.end + len(between) - len(between.lstrip())
            end = start + len(core)
            opening = spelt(*after[last], Mark(Role.TEXT, start, end))
            pieces += (text[last.end : start], opening, core, spelt(*before[tag]))
            pieces.append(text[end : tag.start])
        else:
            both = spelt(*after[last], *before[tag])
            # A tag that prints nothing may take the rest of its line with it.
            trims = _TRIMS_AFTER.search(last.text[-4:]) or (
                re.match(syntax.control, last.text) and not _TRIMS_BEFORE.match(tag.text)
            )
            pieces += (between, both) if trims else (both, between)
        pieces.append(text[tag.start : tag.end])
        last = tag
    return MarkedSource(key, source, replace(source, text="".join(pieces)), marks)


def branches_in(file: str, text: str, engine: str) -> list[Branch]:
    """The branches of a template that have something to show."""
    source = mark_source(Source(file, text, engine), cautious=False)
    return [source.branch(mark) for mark in source.marks if mark.role is Role.TAKE]


def _with_captures_sealed(tags: list[Tag], text: str, blocks: Blocks) -> Iterator[Tag]:
    end = 0
    for tag in tags:
        if tag.start >= end:
            if tag.closer and re.match(blocks.captures, tag.text):
                tag = Tag(tag.start, tag.closer.end, text[tag.start : tag.closer.end])
            end = tag.end
            yield tag


def _marks_beside(tags: list[Tag], text: str, blocks: Blocks) -> tuple[_ByTag, _ByTag]:
    """The marks that go before each tag, and those that go after it."""
    before: _ByTag = defaultdict(list)
    after: _ByTag = defaultdict(list)
    quiet, divides, conditional = map(
        re.compile, (blocks.quiet, blocks.divides, blocks.conditional)
    )
    #: Of each open block: its opener, its latest divider, and `printed` as it was there.
    nest: list[tuple[Tag, Tag, int]] = []
    printed = position = 0
    for tag in tags:
        printed += bool(text[position : tag.start].strip())
        position = tag.end
        if tag.is_comment:
            continue
        if nest and (nest[-1][0].closer is tag or divides.match(tag.text)):
            opener, head, printed_before = nest.pop()
            if printed > printed_before and conditional.match(opener.text):
                condition = opener.text if head is opener else f"{head.text} of {opener.text}"
                branch = Mark(Role.TAKE, head.start, tag.start, " ".join(condition.split()))
                after[head].append(branch)
                before[opener].append(branch._replace(role=Role.REACH))
            if opener.closer is not tag:
                nest.append((opener, tag, printed))
            continue
        if not quiet.match(tag.text):
            printed += 1
            before[tag].append(Mark(Role.ENTER, tag.start, tag.end))
            after[tag.closer or tag].append(Mark(Role.LEAVE, tag.start, tag.end))
        if tag.closer:
            nest.append((tag, tag, printed))
    return before, after
