"""Running an email's templates again, with marks in them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from renderers.cache import Cache
from renderers.engines.protocol import Source
from renderers.errors import TemplateError
from renderers.finishing.escaping import Escape
from renderers.finishing.finisher import Finished, Finisher, Recipe
from renderers.limits import MIB, Budget
from renderers.pipeline.prepared import PreparedEmail
from renderers.skeleton import HOLE, Captured, Skeleton, interleave
from renderers.tracing.marks import MARK, Mark, MarkedSource, Role, mark_source
from renderers.tracing.origins import Branch, Coverage, Origin

_MARKED: Cache[MarkedSource] = Cache(8 * MIB)
_BLANKS_AND_MARKS = re.compile(rf"(?:\s++|{MARK.pattern})*+")
_BACKWARDS_BLANKS_AND_MARKS = re.compile("(?:\\s++|\ufdd1[0-9]+\ufdd0[0-9]+\ufdd0)*+")


def flattened(skeleton: Skeleton) -> tuple[str, list[str]]:
    """The text and the values, with captured output put back in place."""
    text, fillings, values = "".join(skeleton.chunks), [], []
    for value in skeleton.values:
        inner, held = flattened(value.skeleton) if type(value) is Captured else (HOLE, [value])
        fillings.append(inner)
        values += held
    return interleave(text.split(HOLE), fillings), values


class Rerun(Finisher):
    """One render with marks. It stands in for the finisher, and keeps what it is given.

    As a context manager, it keeps a `TemplateError` as `error`.
    """

    def __init__(self, finisher: Finisher, cautious: bool) -> None:
        self._finisher = finisher
        self._cautious = cautious
        self.sources: dict[str, MarkedSource] = {}
        #: The HTML's text and values. After a failure to capture, those of the fragment.
        self.html: tuple[str, list[str]] = ("", [])
        self.text = ""
        self.error: TemplateError | None = None
        #: Every output so far, since a template may show only what it makes of a fragment.
        self._outputs: list[str] = []

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        if isinstance(error, TemplateError):
            self.error = error
        return self.error is not None

    def render(self, prepared: PreparedEmail, context: Mapping[str, Any], budget: Budget) -> None:
        """`prepared` has this as its finisher, and its templates have been through `mark`."""
        self.templates, self.locale = prepared.sources, prepared.choice.locale
        email = prepared.render(context, budget)
        self.text = email.text
        self._outputs += (email.subject, email.text)

    def capture(self, escape: Escape, skeleton: Skeleton, budget: Budget) -> Captured:
        """As a string it has no marks, so that filters and comparisons act as they really do."""
        text, values = self._keep(skeleton)
        real = self._finisher.capture(escape, self._unmarked(), budget)
        return Captured(str(real), Skeleton((_with_blanks_outermost(text),), values))

    def finish(
        self, skeleton: Skeleton, preheader: str | None, recipe: Recipe, budget: Budget
    ) -> Finished:
        self._keep(skeleton)
        self._settings = preheader, recipe, budget.limits
        return Finished("", "", ())

    def finished(self, skeleton: Skeleton | None = None) -> str:
        """The HTML that this email's later steps make of a skeleton: by default, of its own."""
        preheader, recipe, limits = self._settings
        skeleton = skeleton or self._unmarked()
        return self._finisher.finish(skeleton, preheader, recipe, Budget(limits)).html

    def marks_in(self, output: str) -> Iterator[tuple[str, MarkedSource, Mark]]:
        """Each mark, with the output between it and the one before."""
        pieces = MARK.split(output)
        for before, key, index in zip(pieces[::3], pieces[1::3], pieces[2::3], strict=False):
            if source := self.sources.get(key):
                yield before, source, source.marks[int(index)]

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

    def _keep(self, skeleton: Skeleton) -> tuple[str, list[str]]:
        text, values = self.html = flattened(skeleton)
        self._outputs += (text, *values)
        return self.html

    def _unmarked(self) -> Skeleton:
        text, values = self.html
        bare = [type(v)(MARK.sub("", v)) if "\ufdd0" in v else v for v in values]
        return Skeleton((MARK.sub("", text),), bare)


def _with_blanks_outermost(text: str) -> str:
    """So that trimming a fragment finds the same white space with marks as without."""
    start = _BLANKS_AND_MARKS.match(text).end()  # type: ignore[union-attr]
    end = len(text) - _BACKWARDS_BLANKS_AND_MARKS.match(text[start:][::-1]).end()  # type: ignore[union-attr]
    head, tail = text[:start], text[end:]
    marked = "".join((*head.split(), text[start:end], *tail.split()))
    return MARK.sub("", head) + marked + MARK.sub("", tail)
