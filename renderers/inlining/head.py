"""Writes the CSS that stays in `<style>` elements. What has not changed is left as written."""

import re
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from renderers.inlining.cascade import Entry, Strengths
from renderers.inlining.elements import Element, Elements, Styler
from renderers.inlining.lowering import is_modern, join_media
from renderers.inlining.properties import longhands
from renderers.inlining.selectors import (
    attribute_tests,
    digest,
    is_for_a_client,
    is_unused,
    renamed,
)
from renderers.inlining.stylesheet import Block, Rule, Statement
from renderers.inlining.variables import Conditions, Scope
from renderers.limits import Budget
from renderers.markup.css import MARK, Declaration

#: CSS, and the at-rules to put around it.
Wrapped = tuple[Conditions, str]


class Head(NamedTuple):
    """The CSS that a document keeps."""

    #: What is left of each stylesheet.
    sheets: list[str]
    #: By an element's id, the class that is made up to restate its cascade, and those classes' CSS.
    classes: dict[bytes, str]
    added: str
    has_unused_rules: bool

    @property
    def size(self) -> int:
        """In bytes."""
        return len("".join([self.added, *self.sheets]).encode())


def write_head(
    styler: Styler,
    elements: Elements,
    safe_names: Mapping[str, str],
    used: Collection[str] | None,
    budget: Budget,
) -> Head:
    """Given the classes that are `used`, it drops the rules for other classes."""
    styles = styler.styles
    matched = {number for each in elements.distinct for number in each.rules}
    unmatched = [rule for rule in styles.rules if rule.number not in matched]
    inlined = {number for number in matched if not styles.rules[number].stays}
    remaining = matched - (inlined - elements.without_tag)
    for rule in unmatched:
        selector = rule.selector.text
        # Out of its layer, a framework's rule that is of no use here could only do harm.
        is_wanted = not rule.layer or is_for_a_client(selector)
        if is_wanted and (used is None or not is_unused(selector, used)):
            remaining.add(rule.number)
    stylings = [styling for each in elements.distinct for _, styling in each.boxes]
    staying = [styles.rules[number] for number in remaining - inlined]
    written = {"class": list(safe_names.values())} if safe_names else {}
    for each in elements.distinct:
        for name, value in (*each.attributes.items(), ("style", each.style)):
            if value is not None:
                written.setdefault(name, []).append(value)
    strengths = Strengths(stylings, styles.rules, _disturbed(staying, matched, written))
    classes, added = _restated(elements.distinct, strengths, safe_names)
    if classes:
        written.setdefault("class", []).extend(classes.values())
        strengths = Strengths(stylings, styles.rules, _disturbed(staying, matched, written))
        classes, added = _restated(elements.distinct, strengths, safe_names)
    scope = elements.body.scope if elements.body else None
    writer = _SheetWriter(remaining, inlined, strengths, safe_names, scope, styler.is_spent, budget)
    sheets = [
        writer.sheet(s.css, each) for s, each in zip(styles.sheets, styles.statements, strict=True)
    ]
    has_unused_rules = used is None and any("." in rule.selector.text for rule in unmatched)
    return Head(sheets, classes, added, has_unused_rules)


def _disturbed(
    rules: Iterable[Rule], matched: Container[int], written: Mapping[str, list[str]]
) -> Iterator[Rule]:
    """Those, such as `td[width]`, that may match other elements once attributes are `written`."""
    values = {name: "\n".join(texts).lower() for name, texts in written.items()}
    for rule in rules:
        tests = [test for test in attribute_tests(rule.selector.text) if test[0] in values]
        if any(rule.number in matched or value.strip() in values[name] for name, value in tests):
            yield rule


class _SheetWriter(NamedTuple):
    """Rewrites stylesheets for one document."""

    #: The numbers of the rules that stay, and of those that were inlined somewhere.
    remaining: Container[int]
    inlined: Container[int]
    strengths: Strengths
    safe_names: Mapping[str, str]
    #: That of the body, for rules that match nothing here but may in a client.
    scope: Scope | None
    is_spent: Callable[[Declaration], bool]
    budget: Budget

    def sheet(self, css: str, statements: Sequence[Statement]) -> str:
        texts = list(map(self._statement, statements))
        if all(text and text == each.text for text, each in zip(texts, statements, strict=True)):
            return css
        return "\n".join(filter(None, texts))

    def _statement(self, statement: Statement) -> str:
        written = [self._block(block) for block in statement.blocks]
        if statement.text and written == [[(b.wrappers, b.text)] for b in statement.blocks]:
            return statement.text
        return _wrap(each for block in written for each in block)

    def _block(self, block: Block) -> list[Wrapped]:
        remaining = [rule for rule in block.rules if rule.number in self.remaining]
        if not remaining:
            return [] if block.rules else [(block.wrappers, block.text)]
        selectors: dict[tuple[Conditions, tuple[Declaration, ...]], list[str]] = {}
        for rule in remaining:
            for conditions, run in groupby(self._declarations(rule), itemgetter(0)):
                body = tuple(declaration for _, declaration in run)
                selector = renamed(rule.selector.text, self.safe_names)
                selectors.setdefault((conditions, body), []).append(selector)
        as_written = (block.wrappers, block.rules[0].declarations)
        if block.text and selectors == {as_written: [each.selector.text for each in block.rules]}:
            return [(block.wrappers, block.text)]
        return [(at, _rule(", ".join(names), body)) for (at, body), names in selectors.items()]

    def _declarations(self, rule: Rule) -> Iterator[tuple[Conditions, Declaration]]:
        scope = None
        for position, declaration in enumerate(rule.declarations):
            if self.is_spent(declaration):
                continue
            origin = (rule.number, position)
            # An inlined rule stays only for elements with no tag, and must not beat any `style`.
            important = self.strengths.is_important(origin) and rule.number not in self.inlined
            variants = [(rule.wrappers, self.strengths.values.get(origin, (declaration,)) or ())]
            if self.scope and origin not in self.strengths.values and is_modern(declaration):
                own = ((each, ()) for each in rule.declarations)
                scope = scope or Scope(self.scope.environment, self.scope, own, self.budget)
                variants = [*scope.variants(declaration, rule.wrappers, self.budget)]
            for conditions, lowered in variants:
                if all(condition[0] == "@" for condition in conditions):
                    for each in lowered:
                        yield conditions, each.made_important(important)


def _restated(
    elements: Iterable[Element], strengths: Strengths, safe_names: Mapping[str, str]
) -> tuple[dict[bytes, str], str]:
    """A class for each element whose cascade must be restated, and the CSS of those classes."""
    classes = {}
    rules: dict[str, list[Wrapped]] = {}
    for element in elements:
        boxes = [(pseudo, strengths.restated(styling)) for pseudo, styling in element.boxes]
        unnamed = [rule for box in boxes for rule in _restatement(*box)]
        if unnamed:
            name = classes[element.id] = "ms-" + digest(repr(unnamed).replace(MARK, ""))
            rules[name] = [
                (at, renamed(css, safe_names).replace(MARK, name)) for at, css in unnamed
            ]
    # An element has one such class, so only the order within each class matters.
    ordered = sorted(each for own in rules.values() for each in enumerate(own))
    return classes, _wrap(rule for _, rule in ordered)


def _restatement(pseudo_element: str, entries: Iterable[Entry]) -> Iterator[Wrapped]:
    """Rules for the class `MARK` that apply `entries`, each over those before it."""
    # A state adds to a selector's specificity. Repeating the class lets later rules catch up.
    weights: dict[str, int] = {}
    for conditions, run in groupby(entries, lambda entry: entry.conditions):
        body = [entry.declaration.made_important() for entry in run]
        sets = {each for declaration in body for each in longhands(declaration.key)}
        weight = max(weights.get(each, 1) for each in sets)
        states = [each for each in conditions if each[0] != "@"]
        state = "".join(sorted(states, key=lambda each: not each.endswith(" ")))
        ahead = len(re.findall(r"[.:\[]", state)) + len(states)
        weights |= dict.fromkeys(sets, weight + ahead)
        at_rules = tuple(each for each in conditions if each[0] == "@")
        yield at_rules, _rule(state + f".{MARK}" * weight + pseudo_element, body)


def _wrap(rules: Iterable[Wrapped]) -> str:
    texts = []
    for conditions, run in groupby(rules, itemgetter(0)):
        text = "\n".join(css for _, css in run)
        for condition in reversed(join_media(conditions)):
            text = f"{condition} {{\n{text}\n}}"
        texts.append(text)
    return "\n".join(texts)


def _rule(selector: str, declarations: Iterable[Declaration]) -> str:
    # A value can come from a `style` attribute, where `</style>` is just text.
    body = " ".join(f"{each};" for each in declarations).replace("</", "<\\/")
    return f"{selector} {{ {body} }}"
