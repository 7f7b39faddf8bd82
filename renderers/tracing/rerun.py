"""Running an email's templates again, with marks in them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from renderers.cache import Cache
from renderers.engines.protocol import Source
from renderers.errors import TemplateError
from renderers.finishing.finisher import Finished, Finisher, Recipe
from renderers.finishing.markup_stage import MarkupStage
from renderers.limits import MIB, Budget
from renderers.pipeline.prepared import PreparedEmail
from renderers.skeleton import HOLE, Captured, Skeleton, interleave
from renderers.tracing.marks import MARK, Mark, MarkedSource, Role, mark_source, spelt_mark
from renderers.tracing.origins import Branch, Coverage, Origin
from renderers.tracing.translations import Translations

_NOTHING = Skeleton(("",), [])
_MARKED: Cache[MarkedSource] = Cache(8 * MIB)
_BLANKS_AND_MARKS = re.compile(rf"(?:\s++|{MARK.pattern})*+")
_BACKWARDS_BLANKS_AND_MARKS = re.compile("(?:\\s++|\ufdd1[0-9]+\ufdd0[0-9]+\ufdd0)*+")


#: The key of the marks that stand for a `Converted`.
_CONVERTED = "0"


class Converted(NamedTuple):
    """Where a piece of HTML comes from in the Markdown that an engine wrote."""

    marked: Skeleton
    #: In the text without its marks. None if that is not known.
    offset: int | None


def flattened(skeleton: Skeleton) -> Skeleton:
    """In one chunk, with captured output put back in place."""
    text = "".join(skeleton.chunks)
    if Captured not in map(type, skeleton.values):
        return Skeleton((text,), skeleton.values)
    fillings: list[str] = []
    values: list[str] = []
    for value in skeleton.values:
        inner = flattened(value.skeleton) if type(value) is Captured else Skeleton((HOLE,), [value])
        fillings += inner.chunks
        values += inner.values
    return Skeleton((interleave(text.split(HOLE), fillings),), values)


def unmarked(flat: Skeleton) -> Skeleton:
    values = [type(v)(MARK.sub("", v)) if "\ufdd0" in v else v for v in flat.values]
    return Skeleton((MARK.sub("", flat.chunks[0]),), values)


class Rerun(Finisher):
    """One render with marks. It stands in for the finisher, and keeps what it is given.

    As a context manager, it keeps a `TemplateError` as `error`.
    """

    def __init__(self, finisher: Finisher, cautious: bool) -> None:
        self._finisher = finisher
        self._cautious = cautious
        self.sources: dict[str, MarkedSource] = {}
        #: The two parts, and the output that a later step was last given, each in one chunk.
        self.html = self.text = self.latest = _NOTHING
        self._preheader: str | None = None
        self._converted: list[Converted] = []
        self.error: TemplateError | None = None
        #: Every output so far, since a template may show only what it makes of a fragment.
        self._outputs: list[str] = []

    @property
    def has_markdown(self) -> bool:
        return bool(self._converted)

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        if isinstance(error, TemplateError):
            self.error = error
        return self.error is not None

    def render(self, prepared: PreparedEmail, context: Mapping[str, Any], budget: Budget) -> None:
        """`prepared` has this as its finisher, and its templates have been through `mark`."""
        self.templates = prepared.templates
        self.translations = Translations(prepared.templates.reader, prepared.variant.locale)
        self._recipe, self._limits = prepared.recipe, budget.limits
        self._outputs.append(prepared.run(context, budget)[0].subject)

    def capture(self, recipe: Recipe, skeleton: Skeleton, budget: Budget, html: bool) -> str:
        """As a string it has no marks, so that filters and comparisons act as they really do."""
        if not html:
            return skeleton.plain()
        marked = self._keep(skeleton)
        real = self._finisher.capture(recipe, unmarked(marked), budget, html)
        return Captured(
            str(real), Skeleton((_with_blanks_outermost(*marked.chunks),), marked.values)
        )

    def convert(self, skeleton: Skeleton, stage: MarkupStage, budget: Budget) -> Skeleton:
        """Marks would change what Markdown means, so its HTML is given new ones."""
        from renderers.tracing.conversion import MarkdownWithLines, counterparts, without_lines

        marked = self._keep(skeleton)
        markdown = unmarked(marked)
        stage = replace(stage, language=MarkdownWithLines)
        converted = self._finisher.convert(markdown, stage, budget)
        numbered = markdown._replace(values=list(map(str, range(len(marked.values)))))
        order = list(map(int, self._finisher.convert(numbered, stage, budget).values))
        places = dict(counterparts(markdown.chunks[0], "".join(converted.chunks), order))
        html, position = without_lines("".join(converted.chunks)), 0
        pieces: list[str] = []
        for at, offset in sorted(places.items()):
            pieces += (html[position:at], spelt_mark(_CONVERTED, len(self._converted)))
            self._converted.append(Converted(marked, offset))
            position = at
        return Skeleton(tuple(pieces), converted.values)

    def finish(
        self, skeleton: Skeleton, preheader: str | None, recipe: Recipe, budget: Budget
    ) -> Finished:
        self.html, self._preheader = self._keep(skeleton), preheader
        return "", "", (), None

    def finish_text(self, skeleton: Skeleton, recipe: Recipe, budget: Budget) -> str:
        self.text = self._keep(skeleton)
        return ""

    def finished(self, skeleton: Skeleton | None = None) -> str:
        """The HTML that this email's later steps make of a skeleton: by default, of its own."""
        self.latest, budget = self.html, Budget(self._limits)
        skeleton = skeleton or unmarked(self.html)
        return self._finisher.finish(skeleton, self._preheader, self._recipe, budget)[0]

    def finished_text(self) -> str:
        self.latest, budget = self.text, Budget(self._limits)
        return self._finisher.finish_text(unmarked(self.text), self._recipe, budget)

    def marks_in(self, output: str) -> Iterator[tuple[str, tuple[MarkedSource, Mark] | Converted]]:
        """Each mark, with the output between it and the one before."""
        pieces = MARK.split(output)
        for before, key, index in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
            if source := self.sources.get(key):
                yield before, (source, source.marks[int(index)])
            elif key == _CONVERTED:
                yield before, self._converted[int(index)]

    def origin(self, source: MarkedSource, offset: int, code: str = "") -> Origin:
        line, column = source.position(offset)
        return Origin(*self.templates.origin(source.original.file, line), column, code)

    def coverage(self) -> Coverage:
        branches: dict[Role, set[Branch]] = {Role.REACH: set(), Role.TAKE: set()}
        for key, index in set(MARK.findall("".join(self._outputs))):
            source = self.sources.get(key)
            if source and (mark := source.marks[int(index)]).role in branches:
                branch = source.branch(mark)
                file, line = self.templates.origin(branch.file, branch.line)
                end = self.templates.origin(branch.file, branch.end_line)[1]
                branches[mark.role].add(replace(branch, file=file, line=line, end_line=end))
        return Coverage(frozenset(branches[Role.REACH]), frozenset(branches[Role.TAKE]))

    def mark(self, source: Source) -> Source:
        key = (source, self._cautious)
        marked = _MARKED.get(key) or _MARKED.put(key, mark_source(*key), 4 * len(source.text))
        self.sources[marked.key] = marked
        return marked.marked

    def _keep(self, skeleton: Skeleton) -> Skeleton:
        self.latest = flattened(skeleton)
        self._outputs += (*self.latest.chunks, *self.latest.values)
        return self.latest


def _with_blanks_outermost(text: str) -> str:
    """So that trimming a fragment finds the same white space with marks as without."""
    start = _BLANKS_AND_MARKS.match(text).end()  # type: ignore[union-attr]
    end = len(text) - _BACKWARDS_BLANKS_AND_MARKS.match(text[start:][::-1]).end()  # type: ignore[union-attr]
    head, tail = text[:start], text[end:]
    marked = "".join((*head.split(), text[start:end], *tail.split()))
    return MARK.sub("", head) + marked + MARK.sub("", tail)
