"""One render, and where each part of it came from."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from renderers.errors import TemplateError
from renderers.markup.tokens import tokenise
from renderers.pipeline.records import Trace
from renderers.skeleton import HOLE, Skeleton
from renderers.tracing.cascade import OWN, css_cascade, mjml_cascade, mjml_defaults, own_rule
from renderers.tracing.elements import (
    NUMBER_ATTRIBUTE,
    label_of,
    labelled,
    number_elements,
    own_stretches,
)
from renderers.tracing.origins import Coverage, Element, Origin, StyleRule
from renderers.tracing.output import Output, agrees
from renderers.tracing.rerun import Rerun, flattened
from renderers.tracing.styles import finished_selectors, style_rules
from renderers.tracing.theme import origin_in_config

#: Runs the email with marks: first everywhere, and then more cautiously.
Reruns = Callable[[], Iterable[Rerun]]

#: Inlining moves or drops these, depending on classes that labels can change.
_UNPAIRED = frozenset({"style", "link", "meta"})
#: By file and line, and then by the offset of a start tag, the number of its element.
_ByLine = dict[tuple[str, int], dict[int, int]]


class SourceMap:
    """What `Renderer.source_map()` returns. Nothing is worked out until it is asked for.

    Where marks cannot be put in a template, or change what it prints, origins are None.
    """

    def __init__(self, trace: Trace, skeleton: Skeleton | None, reruns: Reruns) -> None:
        self.trace = trace
        self.email = trace.email
        self._skeleton = skeleton or Skeleton((), [])
        self._reruns = reruns

    @cached_property
    def html(self) -> Output:
        """The HTML part as the engine wrote it, before assets, Markdown, MJML and inlining."""
        rerun = self._rerun
        return Output(self._real, rerun.html.chunks[0] if rerun else "", rerun)

    @cached_property
    def text(self) -> Output:
        """The text part. Its origins are known if a template wrote it."""
        rerun = self._rerun
        if rerun and not self.trace.derived_text and self._text_agrees(rerun):
            return Output.of(rerun.text, rerun)
        return Output(Skeleton((self.email.text,), []))

    @cached_property
    def coverage(self) -> Coverage | None:
        return self._rerun.coverage() if self._rerun else None

    @cached_property
    def rules(self) -> list[StyleRule]:
        """Every rule of the stylesheets that are inlined."""
        return self._rules(inlined=True)

    @cached_property
    def all_rules(self) -> list[StyleRule]:
        """Those that stay in `<style>` too. An at-rule has its prelude for a selector."""
        return self._rules(inlined=False)

    def _rules(self, inlined: bool) -> list[StyleRule]:
        return list(style_rules(self.html, self._rerun.templates, inlined)) if self._rerun else []

    def element(self, number: int) -> Element:
        """The element that has this number in `number_elements(self.email.html)`."""
        node = self._nodes.get(number)
        if node is None:
            return Element("")
        html, tag, written, stretches, origin = self.html, None, "", [], None
        if (offset := self._offsets.get(number)) is not None:
            tag, stretches = tokenise.at(html.text, offset), self._stretches.get(offset, [])
            written = tag.text if tag else ""
            origin = html.origin(offset, html.until_value(offset, offset + len(written)))
        elif node.tag == "meta":
            origin = html.find(f'name="{node.attributes.get("name")}"', 0)
        if not origin and self._rerun and self._rerun.has_markdown:
            origin = origin_in_config(node, self._rerun.templates.reader)
        rules = (*self._rules_by_element.get(number, ()), *(own_rule(tag, origin) if tag else ()))
        ranked = css_cascade(rules, node.attributes.get("style") or "")
        components: list[StyleRule] = []
        if tag and self.trace.mjml:
            components = mjml_cascade(tag, origin, self._mjml_defaults)
        return Element(
            node.tag or "",
            origin,
            written,
            tuple(value for stretch in stretches for value in html.values_in(stretch)),
            tuple(dict.fromkeys(at for each in stretches[1:] for at in html.translations_in(each))),
            tuple(rule for rule in ranked if rule.selector != OWN),
            (*components, *(rule for rule in ranked if rule.selector == OWN)),
        )

    def origin_of_word(self, number: int, word: str, occurrence: int = 0) -> Origin | None:
        """What wrote a word of an element's own text. The number -1 is for text in no element."""
        html, pattern = self.html, re.compile(re.escape(word))
        stretches = self._stretches.get(self._offsets.get(number, -1), [])[1:]
        found = (
            at for each in stretches for at in pattern.finditer(html.text, each.start, each.stop)
        )
        at = next(islice(found, occurrence, None), None)
        return html.origin(at.start()) if at else None

    @cached_property
    def _mjml_defaults(self) -> list[StyleRule]:
        return mjml_defaults(self.html)

    def elements_at(self, file: str, line: int) -> list[int]:
        """The elements that a line wrote, filled or styled. Failing those, the ones it called."""
        direct, called = self._elements_by_line
        return list((direct.get((file, line)) or called.get((file, line), {})).values())

    @cached_property
    def _elements_by_line(self) -> tuple[_ByLine, _ByLine]:
        direct: _ByLine = {}
        called: _ByLine = {}
        for number in self._nodes:
            element = self.element(number)
            origins = [element.origin, *(value.origin for value in element.values)]
            callers = [call for origin in origins if origin for call in origin.calls]
            origins += element.translations
            origins += (style.origin for rule in element.rules for style in rule.styles)
            for found, places in ((direct, origins), (called, callers)):
                for at in filter(None, places):
                    # Of the elements that one MJML component makes, the outermost.
                    written_at = self._offsets.get(number, -1 - number)
                    found.setdefault((at.file, at.line), {}).setdefault(written_at, number)
        return direct, called

    @cached_property
    def _real(self) -> Skeleton:
        return flattened(self._skeleton)

    @cached_property
    def _rerun(self) -> Rerun | None:
        """The first that printed what the real render did. Values may differ, as times do."""
        known = None
        for rerun in self._reruns():
            if not rerun.error and agrees(self._real.chunks[0], rerun.html.chunks[0]):
                if self.trace.derived_text or self._text_agrees(rerun):
                    return rerun
                known = known or rerun
        return known

    def _text_agrees(self, rerun: Rerun) -> bool:
        with suppress(TemplateError):
            return agrees(self.email.text, rerun.finished_text())
        return False

    @cached_property
    def _document(self) -> LexborHTMLParser:
        return LexborHTMLParser(number_elements(self.email.html or ""))

    @cached_property
    def _nodes(self) -> dict[int, LexborNode]:
        return {_number(node): node for node in self._document.css(f"[{NUMBER_ATTRIBUTE}]")}

    @cached_property
    def _offsets(self) -> dict[int, int]:
        """By an element's number, where in `self.html` it is written."""
        if not self._rerun or self.email.html is None:
            return {}
        try:
            twin = LexborHTMLParser(self._rerun.finished(labelled(self.html)))
        except TemplateError:  # Labels can take it past a limit.
            return {}
        ours, theirs = (
            [node for node in document.css("*") if node.tag not in _UNPAIRED]
            for document in (self._document, twin)
        )
        if [node.tag for node in ours] != [node.tag for node in theirs]:
            return {}
        labels = (label_of(node, inherit=self.trace.mjml) for node in theirs)
        return {
            _number(node): label
            for node, label in zip(ours, labels, strict=True)
            if label is not None and NUMBER_ATTRIBUTE in node.attributes
        }

    @cached_property
    def _stretches(self) -> dict[int, list[range]]:
        return own_stretches(self.html.text)

    @cached_property
    def _rules_by_element(self) -> dict[int, list[StyleRule]]:
        rules: dict[int, list[StyleRule]] = {}
        for rule in self.rules:
            nodes = []
            for selector in finished_selectors(rule):
                with suppress(SelectolaxError):
                    nodes += self._document.css(selector)
            for number in {_number(node) for node in nodes if "style" in node.attributes}:
                rules.setdefault(number, []).append(rule)
        return rules


def locate(error: TemplateError, reruns: Reruns) -> Origin | None:
    """Where the markup is written at which one of the steps after the engine failed."""
    for rerun in reruns():
        if not rerun.error:
            with rerun:
                rerun.finished()
                rerun.finished_text()
        if (again := rerun.error) and again.snippet and again.message == error.message:
            snippet = HOLE if again.phase == "escape" else again.snippet
            return Output.of(rerun.latest, rerun).find(snippet, again.occurrence)
    return None


def _number(node: LexborNode) -> int:
    return int(node.attributes.get(NUMBER_ATTRIBUTE) or -1)
