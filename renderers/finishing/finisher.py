"""The skeleton cache: each costly step is looked up by all that it depends on.

    skeleton -> template text -> (MJML) -> document -> plan -> HTML and text

The template text is what the author wrote, with its assets. A document adds raw markup to that. A
plan adds the values that must stay literal, and is inlined. The other values are filled in last.
"""

import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from sys import getsizeof
from typing import Any

from renderers.cache import RepeatCache
from renderers.email import Image
from renderers.errors import TemplateError
from renderers.finishing.assets import Assets
from renderers.finishing.campaign import LinkParameters, structural_holes, tag_links
from renderers.finishing.document import Document, fingerprint
from renderers.finishing.fragments import Spliced, fragments_in
from renderers.finishing.markup_stage import Compiled, MarkupSource, MarkupStage
from renderers.finishing.places import Landing
from renderers.finishing.plan import Plan, Steps, make_plan
from renderers.finishing.tokens import pay_for
from renderers.finishing.values import (
    Shape,
    any_special,
    check_count,
    find_markup,
    find_odd,
    flatten,
    set_blanks_apart,
    text_of_shape,
)
from renderers.limits import MIB, Budget
from renderers.markup.entities import Escape
from renderers.markup.gmail import GMAIL_WARN_BYTES
from renderers.markup.patterns import COMMENT
from renderers.skeleton import HOLE, Captured, Raw, Skeleton, interleave, splice, well_formed

CACHE_BYTES = 72 * MIB
#: What an entry takes besides its texts: the key, the objects and their place in a dict.
_ENTRY_BYTES = 600
_MJML_ROOT = re.compile(rf"(?:\s++|{COMMENT}|<[?!][^>]*+>)*+<mjml[\s>]", re.S | re.I)

#: Texts that take the place of holes, by index.
Inserts = Collection[tuple[int, str]]
#: A document with its markup values in, its values, the holes of the odd ones, and each value as
#: the HTML has it. A named tuple would add a fiftieth to a small render.
Escaped = tuple[Document, list[str], list[int], list[str]]


@dataclass(frozen=True, slots=True)
class Recipe:
    """How one email in one locale is finished. It is replaced when any of its files changes."""

    #: Unique to this recipe: keys hold it, and not the recipe, so that they keep nothing alive.
    key: object
    assets: Assets
    escape: Escape
    #: A file's suffix says so. A document that starts with `<mjml>` needs none.
    is_mjml: bool
    steps: Steps
    #: Values in URLs are encoded, and must not leave one empty.
    strict: bool = False


@dataclass(frozen=True, slots=True)
class TemplateText:
    """A template's own text, scanned, with its stylesheets in and its images named."""

    document: Document
    images: tuple[Image, ...]
    mjml: MarkupSource | None


#: The HTML, the text, the images, and the template text that they were made from.
Finished = tuple[str, str, tuple[Image, ...], TemplateText | None]


class Finisher:
    """Turns skeletons into HTML and text, and remembers the costly steps."""

    def __init__(self) -> None:
        self._cache: RepeatCache[Any] = RepeatCache(CACHE_BYTES)

    def finish(
        self, skeleton: Skeleton, preheader: str | None, recipe: Recipe, budget: Budget
    ) -> Finished:
        shape, values, has_special = flatten(skeleton, budget)
        own = self._template_text(shape, recipe, budget)
        document, origins = own.document, None
        if own.mjml:
            document, values, origins = self._compile_mjml(own, values, has_special, recipe, budget)
        if recipe.steps.link_parameters:
            document, values = self._tag_links(document, values, has_special, recipe, budget)
        escaped = self._escape(document, values, has_special, recipe, budget, origins)
        plan, html, values = self._inline_and_fill(escaped, preheader, recipe, budget)
        images = own.images and tuple(i for i in own.images if i.content_id in plan.content_ids)
        return html, plan.fill_text(values), images, own

    def finish_text(self, skeleton: Skeleton, recipe: Recipe, budget: Budget) -> str:
        """A written text part. Nothing is escaped, but its links are treated as the HTML's."""
        return self.plain_text(skeleton, recipe, budget, recipe.steps.link_parameters)

    def plain_text(
        self, skeleton: Skeleton, recipe: Recipe, budget: Budget, parameters: LinkParameters = ()
    ) -> str:
        if not parameters and not (recipe.strict and skeleton.values):
            return well_formed(skeleton.plain())
        shape, values, has_special = flatten(skeleton, budget)
        document = self._cache.get((str, shape)) or self._scan_text(
            (str, shape), text_of_shape(shape), budget
        )
        if recipe.strict and (document.urls or has_special):
            values = document.guard_urls(values, has_special or "" in values, budget)
        if parameters:
            key = (str, shape, parameters, structural_holes(values))
            document = self._cache.get(key) or self._scan_text(
                key, tag_links(document.text, parameters, key[3], html=False), budget
            )
            if recipe.strict:
                values = document.guard_urls(values, False, budget)
        return well_formed(interleave(document.texts, values))

    def convert(self, skeleton: Skeleton, stage: MarkupStage, budget: Budget) -> Skeleton:
        """Take one file's output through a stage by itself, as Markdown is before its layout."""
        shape, values, _ = flatten(skeleton, budget)
        known: tuple[bytes, MarkupSource] | None = self._cache.get((stage, shape))
        if known is None:
            text = text_of_shape(shape)
            check_count(len(values), budget)
            known = fingerprint(text), stage.language(text, budget, *stage.options)
            self._cache.offer((stage, shape), known, 3 * getsizeof(text) + _ENTRY_BYTES)
        compiled, values = self._staged((stage, known[0]), known[1], values, budget)
        return Skeleton((compiled.text,), values)

    def capture(self, recipe: Recipe, skeleton: Skeleton, budget: Budget, html: bool) -> str:
        """Escape a fragment by itself, as if it started between tags."""
        if not html:
            return self.plain_text(skeleton, recipe, budget)
        shape, values, has_special = flatten(skeleton, budget)
        if shape[1]:
            skeleton = Skeleton((text_of_shape(shape),), values)
            budget.allocate(skeleton.size)
        chunks = skeleton.chunks
        if not values:
            return Captured("".join(chunks), skeleton)
        document = self._cache.get(chunks) or self._scan(chunks, "".join(chunks), budget)
        return Captured(self._filled(document, values, has_special, recipe, budget), skeleton)

    def explain(
        self, skeleton: Skeleton, own: TemplateText, recipe: Recipe, budget: Budget
    ) -> tuple[str, tuple[Landing, ...]]:
        """The markup as authored, and where each value lands."""
        _, values, has_special = flatten(skeleton, budget)
        document = own.document
        landings = tuple(
            Landing(str(value), place, isinstance(value, Raw))
            for value, place in zip(values, document.places, strict=True)
        )
        return self._filled(document, values, has_special, recipe, budget), landings

    def _filled(
        self,
        document: Document,
        values: list[str],
        has_special: bool,
        recipe: Recipe,
        budget: Budget,
    ) -> str:
        document, _, _, written = self._escape(document, values, has_special, recipe, budget)
        return interleave(document.texts, written)

    def _compile_mjml(
        self,
        own: TemplateText,
        values: list[str],
        has_special: bool,
        recipe: Recipe,
        budget: Budget,
    ) -> tuple[Document, list[str], Sequence[int]]:
        """The HTML, its values, and the hole of the template that each of them comes from."""
        assert own.mjml
        if recipe.strict:
            # The stage sees some values as literals, after which they are no longer holes.
            values = own.document.guard_urls(values, has_special or "" in values, budget)
        compiled, values = self._staged(own.document.id, own.mjml, values, budget)
        document = self._cache.get(compiled.id) or self._scan(compiled.id, compiled.text, budget)
        return document, values, compiled.order

    def _tag_links(
        self,
        document: Document,
        values: list[str],
        has_special: bool,
        recipe: Recipe,
        budget: Budget,
    ) -> tuple[Document, list[str]]:
        if recipe.strict:
            # A `?` that is encoded starts no query.
            values = document.guard_urls(values, has_special or "" in values, budget)
        parameters = recipe.steps.link_parameters
        key = (document.id, parameters, structural_holes(values))
        tagged = self._cache.get(key) or self._scan(
            key, tag_links(document.text, parameters, key[2], html=True), budget
        )
        return tagged, values

    def _escape(
        self,
        document: Document,
        values: list[str],
        has_special: bool,
        recipe: Recipe,
        budget: Budget,
        origins: Sequence[int] | None = None,
    ) -> Escaped:
        marked = find_markup(values, recipe.escape) if has_special else []
        spliced = self._with_markup(document, values, budget) if marked else None
        if spliced:
            document, values = spliced.document, spliced.values
            has_special = any_special(values)
            marked = find_markup(values, recipe.escape) if has_special else []
        values, odd = find_odd(values, marked)
        try:
            if recipe.strict:
                values = document.guard_urls(values, has_special or bool(odd), budget)
            written = document.escape(values, marked, recipe.escape, budget)
        except TemplateError as error:
            if spliced and error.occurrence is not None:
                error.occurrence = spliced.origin(error.occurrence)
            if origins and error.occurrence is not None:
                error.occurrence = origins[error.occurrence]
            raise
        if spliced:
            spliced.restore(written)
        return document, values, odd, written

    def _inline_and_fill(
        self, escaped: Escaped, preheader: str | None, recipe: Recipe, budget: Budget
    ) -> tuple[Plan, str, list[str]]:
        """The plan that suits these values, the HTML, and the values as the text shows them."""
        document, values, odd, written = escaped
        literals = {hole: written[hole] for hole in document.literal} if document.literal else {}
        if odd:
            values = set_blanks_apart(
                document, odd, values, written, literals, recipe.escape, budget
            )
        steps = recipe.steps
        if steps.preheader and not preheader:
            steps = steps._replace(preheader=False)
        plan = self._plan(document, literals, steps, budget)
        if (odd or plan.bare_links) and (unfit := plan.unfit_holes(values, odd)):
            for hole in unfit:
                literals[hole] = literals.get(hole, HOLE).replace(HOLE, written[hole])
            plan = self._plan(document, literals, steps, budget)
        if plan.copies:
            pay_for(plan.copies, written, budget)
        if preheader:
            written.append(recipe.escape(preheader))
        html = plan.html.fill(written)
        if plan.has_unused_rules and plan.html.is_over(GMAIL_WARN_BYTES, html):
            plan = self._plan(document, literals, steps._replace(lean=True), budget)
            html = plan.html.fill(written)
        return plan, html, values

    def _template_text(self, shape: Shape, recipe: Recipe, budget: Budget) -> TemplateText:
        key = (recipe.key, shape)
        own: TemplateText | None = self._cache.get(key)
        if own is None:
            text, images = recipe.assets.resolve(text_of_shape(shape), budget)
            check_count(text.count(HOLE), budget)
            mjml = None
            if recipe.is_mjml or _MJML_ROOT.match(text):
                from renderers.finishing.mjml_stage import MjmlSource

                mjml = MjmlSource(text, budget)
            own = TemplateText(Document.of(text, budget), images, mjml)
            # The key's chunks can be another copy of the text, and MJML's source a third.
            size = own.document.size + getsizeof(text) * (2 if mjml else 1)
            self._cache.offer(key, own, size + 100 * len(shape[1]) + _ENTRY_BYTES)
        return own

    def _staged(
        self, source_id: Hashable, source: MarkupSource, values: list[str], budget: Budget
    ) -> tuple[Compiled, list[str]]:
        literals, values = source.split(values, budget)
        key = (type(source), source_id, literals)
        compiled: Compiled | None = self._cache.get(key)
        if compiled is None:
            compiled = source.compile(literals, budget)
            self._cache.offer(key, compiled, getsizeof(compiled.text) + _size_of(literals))
        if compiled.copies:
            pay_for(compiled.copies, values, budget)
        return compiled, list(compiled.rearrange(values))

    def _with_markup(self, document: Document, values: list[str], budget: Budget) -> Spliced | None:
        """Make the markup values that have tags part of the document, if there are any."""
        fragments = fragments_in(values, document.places, self._cache)
        if not fragments:
            return None
        inserts = [(hole, fragment.text) for hole, fragment in fragments.items()]
        key = (document.id, *inserts)
        document = self._cache.get(key) or self._scan(key, document.text, budget, inserts)
        return Spliced(document, values, fragments)

    def _scan(self, key: object, text: str, budget: Budget, inserts: Inserts = ()) -> Document:
        document = Document.of(splice(text, inserts) if inserts else text, budget)
        if self._cache.is_repeat(key):
            self._cache.put(key, document, document.size + _size_of(inserts))
        return document

    def _scan_text(self, key: object, text: str, budget: Budget) -> Document:
        check_count(text.count(HOLE), budget)
        document = Document.of_text_part(text)
        self._cache.offer(key, document, 2 * document.size + _ENTRY_BYTES)
        return document

    def _plan(
        self, document: Document, literals: dict[int, str], steps: Steps, budget: Budget
    ) -> Plan:
        key = (document.id, steps, *literals.items())
        plan: Plan | None = self._cache.get(key)
        if plan is None:
            plan = make_plan(document, literals, steps, budget, self._cache)
            if self._cache.is_repeat(key):
                self._cache.put(key, plan, plan.size + _size_of(literals.items()))
        return plan


def _size_of(inserts: Inserts) -> int:
    return _ENTRY_BYTES + sum(getsizeof(text) + 100 for _, text in inserts)
