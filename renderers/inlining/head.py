"""Writes the CSS that stays in `<style>` elements. What has not changed is left as written."""

import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter

from renderers.inlining.cascade import Entry, Strengths
from renderers.inlining.lowering import is_modern, join_media
from renderers.inlining.properties import longhands
from renderers.inlining.selectors import renamed
from renderers.inlining.stylesheet import Block, Rule, Statement
from renderers.inlining.syntax import Declaration
from renderers.inlining.variables import Conditions, Scope

#: CSS, and the at-rules to put around it.
Wrapped = tuple[Conditions, str]


@dataclass(frozen=True, slots=True)
class HeadWriter:
    """Rewrites stylesheets for one document."""

    remains: Callable[[Rule], bool]
    #: The numbers of the rules that were inlined somewhere.
    inlined: Container[int]
    strengths: Strengths
    safe_names: Mapping[str, str]
    #: That of the body, for rules that match nothing here but may in a client.
    scope: Scope | None
    keep_variables: bool

    def sheet(self, css: str, statements: Sequence[Statement]) -> str:
        texts = list(map(self._statement, statements))
        if all(text and text == each.text for text, each in zip(texts, statements, strict=True)):
            return css
        return "\n".join(filter(None, texts))

    def _statement(self, statement: Statement) -> str:
        written = [self._block(block) for block in statement.blocks]
        if statement.text and written == [[(b.wrappers, b.text)] for b in statement.blocks]:
            return statement.text
        return wrap(each for block in written for each in block)

    def _block(self, block: Block) -> list[Wrapped]:
        remaining = [rule for rule in block.rules if self.remains(rule)]
        if block.rules and not remaining:
            return []
        selectors: dict[tuple[Conditions, tuple[Declaration, ...]], list[str]] = {}
        for rule in remaining:
            for conditions, run in groupby(self._declarations(rule), itemgetter(0)):
                body = tuple(declaration for _, declaration in run)
                selector = renamed(rule.selector.text, self.safe_names)
                selectors.setdefault((conditions, body), []).append(selector)
        if not block.rules or (
            block.text
            and selectors
            == {
                (block.wrappers, block.rules[0].declarations): [
                    r.selector.text for r in block.rules
                ]
            }
        ):
            return [(block.wrappers, block.text)]
        return [(at, _rule(", ".join(names), body)) for (at, body), names in selectors.items()]

    def _declarations(self, rule: Rule) -> Iterator[tuple[Conditions, Declaration]]:
        scope = None
        for position, declaration in enumerate(rule.declarations):
            if declaration.name.startswith("--") and not self.keep_variables:
                continue
            origin = (rule.number, position)
            # An inlined rule stays only for elements with no tag, and must not beat any `style`.
            important = self.strengths.is_important(origin) and rule.number not in self.inlined
            variants = [(rule.wrappers, self.strengths.values.get(origin, (declaration,)) or ())]
            if self.scope and origin not in self.strengths.values and is_modern(declaration):
                own = ((each, ()) for each in rule.declarations)
                scope = scope or Scope(self.scope.environment, self.scope, own)
                variants = [*scope.variants(declaration, rule.wrappers)]
            for conditions, lowered in variants:
                if all(condition[0] == "@" for condition in conditions):
                    yield from (
                        (conditions, each._replace(important=important)) for each in lowered
                    )


def restatement(
    name: str, pseudo_element: str, entries: Iterable[Entry], own_states: Container[str]
) -> Iterator[Wrapped]:
    """Rules for the class `name` that apply `entries`, each over those before it."""
    # A state adds to a selector's specificity. Repeating the class lets later rules catch up.
    weights: dict[str, int] = {}
    for conditions, run in groupby(entries, lambda entry: entry.conditions):
        body = [entry.declaration._replace(important=True) for entry in run]
        sets = {each for declaration in body for each in longhands(declaration.key)}
        weight = max(weights.get(each, 1) for each in sets)
        state = next((each for each in conditions if each[0] != "@"), "")
        ahead = len(re.findall(r"[.:\[]", state)) + bool(state)
        weights |= dict.fromkeys(sets, weight + ahead)
        state += " " * bool(state and state not in own_states)
        at_rules = tuple(each for each in conditions if each[0] == "@")
        yield at_rules, _rule(state + f".{name}" * weight + pseudo_element, body)


def wrap(rules: Iterable[Wrapped]) -> str:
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
