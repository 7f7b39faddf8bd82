"""The rules of an email's stylesheets, each with the place where it is written."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from renderers.errors import TemplateError
from renderers.inlining.lowering import supported
from renderers.inlining.selectors import (
    Selector,
    escaped_classes,
    read_selectors,
    renamed,
    safe_names,
)
from renderers.inlining.style_elements import read_style_element
from renderers.markup.css import Node, parse_blocks, read_declaration, split_list
from renderers.markup.tokens import Audience, Token, tokenise
from renderers.pipeline.templates import EmailTemplates
from renderers.tracing.origins import Origin, Style, StyleRule, origin_at
from renderers.tracing.output import Output

_LOCAL_SHEET = re.compile(r"""(?:\A|["'(=])/?([\w.][^\s"'():=]*\.css)\b""", re.I)


@dataclass(frozen=True, slots=True)
class _Sheet:
    """A stylesheet that is being read."""

    templates: EmailTemplates
    #: What `@media` and its like hold is passed over.
    only_inlined: bool
    #: From an offset in its text to where that is written.
    locate: Callable[[int], Origin | None]
    #: The files that led to it by `@import`, and then its own.
    files: tuple[str, ...] = ()


def style_rules(output: Output, templates: EmailTemplates, inlined: bool) -> Iterator[StyleRule]:
    """In the order of the document: those that are `inlined`, or else all, with the at-rules."""
    for tag in tokenise.named(output.text, "style", "mj-style", "link"):
        if inlined and not _is_inlined(tag):
            continue
        sheet = _Sheet(templates, inlined, partial(_origin_in, output, tag.content_start))
        if tag.name == "link":
            yield from _of_file(tag.attributes, sheet)
        else:
            yield from _rules(parse_blocks(tag.content), sheet)


def finished_selectors(rule: StyleRule) -> Iterator[str]:
    """Each of its selectors. The inliner gives a class such as `w-1/2` a plainer name."""
    for selector in split_list(rule.selector):
        yield selector
        if classes := escaped_classes(selector):
            yield renamed(selector, safe_names(classes, ()))


def _is_inlined(tag: Token) -> bool:
    element = read_style_element(tag)
    stays = element.is_left_alone or element.sheet.condition or tag.audience is Audience.OUTLOOK
    return not stays and (tag.name != "mj-style" or "inline" in tag.attributes)


def _origin_in(output: Output, start: int, offset: int) -> Origin | None:
    return output.origin(start + offset)


def _of_file(reference: str, importer: _Sheet) -> Iterator[StyleRule]:
    templates, importers = importer.templates, importer.files
    with suppress(TemplateError):
        if name := _LOCAL_SHEET.search(reference):
            file = templates.find_asset(name[1], importers[-1] if importers else None)
            if file not in importers:
                css = templates.reader.text(file)
                locate = partial(origin_at, file, css)
                sheet = replace(importer, locate=locate, files=(*importers, file))
                yield from _rules(parse_blocks(css), sheet)


def _rules(
    nodes: Sequence[Node], sheet: _Sheet, parents: Sequence[Selector] = ()
) -> Iterator[StyleRule]:
    for node in nodes:
        head = node.head.lower()
        if head.startswith("@") and not sheet.only_inlined:
            yield StyleRule(node.head, (), sheet.locate(node.start))
        if head.startswith("@import"):
            yield from _of_file(node.head, sheet)
        elif node.children and not head.startswith("@"):
            selectors = list(read_selectors(node.head, parents))
            if styles := tuple(_styles(node.children, sheet)):
                selector = " ".join(", ".join(each.text for each in selectors).split())
                yield StyleRule(selector, styles, sheet.locate(node.start))
            yield from _rules(node.children, sheet, selectors)
        elif node.children and (not sheet.only_inlined or _always_applies(node.head)):
            yield from _rules(node.children, sheet, parents)


def _always_applies(at_rule: str) -> bool:
    return at_rule.lower().startswith("@layer") or bool(supported(at_rule))


def _styles(nodes: Sequence[Node], sheet: _Sheet) -> Iterator[Style]:
    for node in nodes:
        if node.children is None and (found := read_declaration(node.head)) and found.name:
            value = " ".join(found.value.split()) + " !important" * found.important
            yield Style(found.key, value, sheet.locate(node.start))
