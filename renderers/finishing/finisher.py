"""The skeleton cache: each costly step is looked up by all that it depends on.

    skeleton -> draft -> (markup stage) -> document -> plan -> HTML and text

A draft is the template's own text with its assets. A document adds raw markup, and is scanned. A
plan adds the values that must stay literal, and is inlined. The other values are filled in last.
"""

from collections.abc import Collection
from dataclasses import dataclass
from sys import getsizeof
from typing import Any, NamedTuple

from renderers.cache import RepeatCache
from renderers.email import Image
from renderers.finishing.assets import Assets
from renderers.finishing.document import Document, fingerprint
from renderers.finishing.escaping import Escape, keeps_tags
from renderers.finishing.markup_stage import Compiled, Literals, MarkupSource, stage_of_document
from renderers.finishing.places import Landing
from renderers.finishing.plan import Plan, Steps, make_plan
from renderers.finishing.tokens import pay_for
from renderers.finishing.values import (
    Shape,
    check_count,
    flatten,
    mended,
    set_blanks_apart,
    survey,
    text_of_shape,
)
from renderers.limits import MIB, Budget
from renderers.skeleton import HOLE, Captured, Raw, Skeleton, interleave, splice, well_formed

CACHE_BYTES = 72 * MIB
#: What an entry takes besides its texts: the key, the objects and their place in a dict.
_ENTRY_BYTES = 600

#: Texts that take the place of holes, by index.
Inserts = Collection[tuple[int, str]]


@dataclass(frozen=True, slots=True)
class Recipe:
    """How one email in one locale is finished. It is replaced when any of its files changes."""

    #: Unique to this recipe: keys hold it, and not the recipe, so that they keep nothing alive.
    key: object
    assets: Assets
    escape: Escape
    #: Those of its files, which can name a markup stage.
    suffixes: frozenset[str]
    inline: bool
    derive_text: bool


@dataclass(frozen=True, slots=True)
class Draft:
    """A template's own text, with its stylesheets in and its images named."""

    text: str
    id: bytes
    images: tuple[Image, ...]
    #: The name of its markup stage, and the text as that stage has read it.
    stage: str | None
    source: MarkupSource | None


class Finished(NamedTuple):
    html: str
    text: str
    images: tuple[Image, ...]


class Finisher:
    """Turns skeletons into HTML and text, and remembers the costly steps."""

    def __init__(self) -> None:
        self._cache: RepeatCache[Any] = RepeatCache(CACHE_BYTES)

    def finish(
        self, skeleton: Skeleton, preheader: str | None, recipe: Recipe, budget: Budget
    ) -> Finished:
        shape, values, has_markup = flatten(skeleton, budget)
        draft = self._draft(shape, recipe, budget)
        source: Draft | Compiled = draft
        if draft.source:
            computed, values = draft.source.split(values, budget)
            source = self._compiled(draft.id, draft.source, computed, budget)
            if source.copies:
                pay_for(source.copies, values, budget)
            values = list(source.rearrange(values))

        document = self._cache.get(source.id) or self._scan(source.id, source.text, budget)
        marked: list[int] = []
        if has_markup:
            document, values, marked = self._with_markup(document, values, budget)
        values, odd = survey(values, marked)
        written = document.escape(values, marked, recipe.escape, budget)

        literals = {hole: written[hole] for hole in document.literal}
        if odd:
            values = set_blanks_apart(
                document, odd, values, written, literals, recipe.escape, budget
            )
        steps = (recipe.inline, recipe.derive_text, bool(preheader))
        plan = self._plan(document, literals, steps, budget)
        if (odd or plan.bare_links) and (unfit := plan.unfit_holes(values, odd)):
            for hole in unfit:
                literals[hole] = literals.get(hole, HOLE).replace(HOLE, written[hole])
            plan = self._plan(document, literals, steps, budget)

        if plan.copies:
            pay_for(plan.copies, written, budget)
        if preheader:
            written.append(recipe.escape(preheader))
        images = draft.images and tuple(i for i in draft.images if i.content_id in plan.content_ids)
        return Finished(plan.html.fill(written), plan.fill_text(values), images)

    def capture(self, escape: Escape, skeleton: Skeleton, budget: Budget) -> Captured:
        """Escape a fragment by itself, as if it started between tags."""
        shape, values, has_markup = flatten(skeleton, budget)
        if shape[1]:
            skeleton = Skeleton((text_of_shape(shape),), values)
            budget.allocate(skeleton.size)
        chunks = skeleton.chunks
        if not values:
            return Captured("".join(chunks), skeleton)
        document = self._cache.get(chunks) or self._scan(chunks, "".join(chunks), budget)
        return Captured(self._filled(document, values, has_markup, escape, budget), skeleton)

    def explain(
        self, skeleton: Skeleton, recipe: Recipe, budget: Budget
    ) -> tuple[str, str | None, tuple[Landing, ...]]:
        """The markup as authored, the name of its stage, and where each value lands."""
        shape, values, has_markup = flatten(skeleton, budget)
        draft = self._draft(shape, recipe, budget)
        document = self._cache.get(draft.id) or self._scan(draft.id, draft.text, budget)
        landings = tuple(
            Landing(str(value), place, isinstance(value, Raw))
            for value, place in zip(values, document.places, strict=True)
        )
        authored = self._filled(document, values, has_markup, recipe.escape, budget)
        return authored, draft.stage, landings

    def _filled(
        self, document: Document, values: list[str], markup: bool, escape: Escape, budget: Budget
    ) -> str:
        marked: list[int] = []
        if markup:
            document, values, marked = self._with_markup(document, values, budget)
        return interleave(document.texts, document.escape(mended(values), marked, escape, budget))

    def _draft(self, shape: Shape, recipe: Recipe, budget: Budget) -> Draft:
        key = (recipe.key, shape)
        draft: Draft | None = self._cache.get(key)
        if draft is None:
            text, images = recipe.assets.resolve(text_of_shape(shape), budget)
            check_count(text.count(HOLE), budget)
            stage = stage_of_document(recipe.suffixes, text)
            source = stage.read(text, budget) if stage else None
            draft = Draft(text, fingerprint(text), images, stage.name if stage else None, source)
            # The key's chunks can be another copy of the text, and a stage's source a third.
            size = getsizeof(text) * (3 if source else 2) + 100 * len(shape[1])
            self._cache.offer(key, draft, size + _ENTRY_BYTES)
        return draft

    def _compiled(
        self, draft_id: bytes, source: MarkupSource, literals: Literals, budget: Budget
    ) -> Compiled:
        key = (type(source), draft_id, literals)
        compiled: Compiled | None = self._cache.get(key)
        if compiled is None:
            compiled = source.compile(literals, budget)
            self._cache.offer(key, compiled, getsizeof(compiled.text) + _size_of(literals))
        return compiled

    def _with_markup(
        self, document: Document, values: list[str], budget: Budget
    ) -> tuple[Document, list[str], list[int]]:
        """Make markup with tags part of the document. Also tells which other values are markup."""
        marked = [hole for hole, value in enumerate(values) if type(value) is not str]
        tagged = {
            hole: well_formed(str(values[hole]))
            for hole in marked
            if "<" in values[hole] and keeps_tags(document.places[hole], values[hole])
        }
        if not tagged:
            return document, values, marked
        key = (document.id, *tagged.items())
        document = self._cache.get(key) or self._scan(key, document.text, budget, tagged.items())
        values = [value for hole, value in enumerate(values) if hole not in tagged]
        return document, values, [i for i, value in enumerate(values) if type(value) is not str]

    def _scan(self, key: object, text: str, budget: Budget, inserts: Inserts = ()) -> Document:
        document = Document.of(splice(text, inserts) if inserts else text, budget)
        self._cache.offer(key, document, document.size + _size_of(inserts))
        return document

    def _plan(
        self,
        document: Document,
        literals: dict[int, str],
        steps: tuple[bool, bool, bool],
        budget: Budget,
    ) -> Plan:
        key = (document.id, steps, *literals.items())
        plan: Plan | None = self._cache.get(key)
        if plan is None:
            plan = make_plan(document, literals, Steps(*steps), budget, self._cache)
            self._cache.offer(key, plan, plan.size + _size_of(literals.items()))
        return plan


def _size_of(inserts: Inserts) -> int:
    return _ENTRY_BYTES + sum(getsizeof(text) + 100 for _, text in inserts)
