"""Inlines a document's CSS. Only start tags and `<style>` elements change."""

import re
from typing import Any, NamedTuple

from renderers.cache import RepeatCache
from renderers.errors import TemplateError
from renderers.inlining.elements import Element, Elements, Styler
from renderers.inlining.head import Head, write_head
from renderers.inlining.lowering import is_modern, may_be_modern
from renderers.inlining.selectors import safe_names
from renderers.inlining.style_elements import StyleElement, style_elements, with_style
from renderers.inlining.tags import Tags, with_body
from renderers.limits import Budget
from renderers.markup.attributes import read_attributes, with_attributes
from renderers.markup.css import read_declarations
from renderers.markup.gmail import GMAIL_STYLE_BYTES
from renderers.markup.tokens import Token

_AMP = re.compile(r"(?:^|\s)(?:amp|⚡)(?:4email)?(?![^\s=/])", re.I)


class Inlined(NamedTuple):
    html: str
    #: It may have rules for classes that it does not use, which `lean` would drop.
    has_unused_rules: bool = False


def inline(html: str, budget: Budget, cache: RepeatCache[Any], lean: bool = False) -> Inlined:
    """Inline what can be, and leave the other rules in their `<style>`. Nothing is read or fetched.

    `cache` keeps styles that come again. They may hold a recipient's values, so nothing else does.
    """
    tags = Tags(html)
    if _is_amp(tags):
        return Inlined(html)
    found = style_elements(tags)
    has_modern_style = _has_modern_style(tags)
    if not has_modern_style and all(each.is_left_alone for each in found.values()):
        return Inlined(tags.joined({n: each.holding(each.sheet.css) for n, each in found.items()}))
    if not any(tag.name == "body" for tag in tags.tokens):
        tags = Tags(with_body(html))
        found = style_elements(tags)
    try:
        return _inline(tags, found, has_modern_style, lean, cache, budget)
    except TemplateError as error:
        error.snippet = error.snippet and _as_written(error.snippet, html)
        raise


def _inline(
    tags: Tags,
    found: dict[int, StyleElement],
    has_modern_style: bool,
    lean: bool,
    cache: RepeatCache[Any],
    budget: Budget,
) -> Inlined:
    sheets = tuple(each.sheet for each in found.values() if not each.is_left_alone)
    left_alone = "".join(each.sheet.css for each in found.values() if each.is_left_alone)
    key = (Styler, sheets, left_alone, has_modern_style)
    styler: Styler | None = cache.get(key)
    if styler is None:
        styler = Styler(sheets, left_alone, has_modern_style, budget)
        cache.offer(key, styler, styler.size)
    elements = Elements(tags, styler, cache, budget)
    escaped = styler.styles.escaped_classes
    names = safe_names(escaped, tags.classes()) if escaped else {}

    def head_for(used: frozenset[str] | None) -> Head:
        key = (styler.id, elements.id, used, *names.values())
        head: Head | None = cache.get(key)
        if head is None:
            head = write_head(styler, elements, names, used, budget)
            size = 2 * head.size + 200 * (len(elements.distinct) + len(names) + len(used or ()))
            cache.offer(key, head, 1000 + size)
        return head

    head = head_for(tags.classes() if lean else None)
    if not lean and head.size + len(left_alone.encode()) > GMAIL_STYLE_BYTES:
        head = head_for(tags.classes())

    changed = _start_tags(tags, elements, head, names, "\\" in styler.unread, budget)
    written = iter(head.sheets)
    for index, each in found.items():
        css = each.sheet.css if each.is_left_alone else next(written)
        changed[index] = each.holding(css) if css.strip() or each.is_left_alone else ""
    html = tags.joined(changed)
    return Inlined(with_style(html, head.added) if head.added else html, head.has_unused_rules)


def _is_amp(tags: Tags) -> bool:
    """AMP allows no `!important`, and its own stylesheet hides the body."""
    return any(_AMP.search(tag.attributes) for tag in tags.tokens[:20] if tag.name == "html")


def _has_modern_style(tags: Tags) -> bool:
    texts = {tag.attributes for tag in tags.tokens if ":" in tag.attributes}
    styles = {read_attributes(text).get("style", "") for text in texts if may_be_modern(text)}
    # Reading every declaration would take longer than all the rest of inlining.
    pieces = {piece for style in styles for piece in style.split(";") if may_be_modern(piece)}
    return any(is_modern(each) for piece in pieces for each in read_declarations(piece))


def _start_tags(
    tags: Tags,
    elements: Elements,
    head: Head,
    safe: dict[str, str],
    keep_unsafe: bool,
    budget: Budget,
) -> dict[int, str]:
    """The tags that change, by index. `keep_unsafe` is for CSS that still has the old classes."""

    def rewritten(tag: Token, element: Element) -> str:
        changes: dict[str, str | None] = {}
        added = head.classes.get(element.id)
        if element.attributes or added or safe:
            present = read_attributes(tag.attributes)
            classes = present.get("class", "").split()
            new = [safe.get(each, each) for each in classes] + ([added] if added else [])
            if new != classes:
                changes["class"] = " ".join(dict.fromkeys(classes + new if keep_unsafe else new))
            changes |= {n: value for n, value in element.attributes.items() if n not in present}
        if element.style is not None:
            changes["style"] = element.style or None
        return tag.rewritten(with_attributes(tag.attributes, changes))

    changed: dict[int, str] = {}
    size = 0
    for element, indexes in budget.timed(elements.with_tags):
        tag = rewritten(tags.tokens[indexes[0]], element)
        for index in indexes:
            changed[index] = tag
        size += len(tag) * len(indexes)
        # Tokens are longer than most values, so the caller holds it to the limit itself.
        if size > 2 * budget.limits.output_size:
            what = "the HTML is too long once its CSS is inlined"
            raise budget.limits.exceeded("output_size", what).at(phase="inline")
    return changed


def _as_written(snippet: str, html: str) -> str:
    """A declaration with the spaces that it has in `html`, so that its line can be found."""
    name, colon, value = snippet.partition(": ")
    pattern = rf"(?<![\w-]){re.escape(name)}\s*:\s*{re.escape(value)}"
    return found[0] if colon and (found := re.search(pattern, html)) else snippet
