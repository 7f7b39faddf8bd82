"""The value of a declaration on one element, with `var()` and `rem` worked out.

A media query or a state can redefine a variable, so one declaration can have several values, each
with the conditions under which it holds.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from renderers.errors import TemplateSyntaxError
from renderers.inlining.lowering import DEFAULT_REM, is_logical, lower, rem_to_px
from renderers.inlining.stylesheet import Registration
from renderers.limits import Budget
from renderers.markup.css import Declaration, replace_calls

#: At-rules such as "@media print", and selectors with a state. There is at most one for the element
#: itself, and one for an ancestor, which ends in a space.
Conditions = tuple[str, ...]

#: These are handed down as variables are, and lowering depends on them.
ROOT_SIZE, DIRECTION = "root font-size", "direction"

_VAR = re.compile(r"(?<![\w-])var\(", re.I)
_SIZE = re.compile(r"(?<![^\s])(\d*\.?\d+)(px|pt|%|r?em)(?![^\s/])", re.I)
_PIXELS = {"px": 1, "pt": 4 / 3, "%": DEFAULT_REM / 100, "em": DEFAULT_REM, "rem": DEFAULT_REM}


class Variant(NamedTuple):
    conditions: Conditions
    declarations: tuple[Declaration, ...]


class Environment(NamedTuple):
    """What is the same for all the elements of a document."""

    registered: Mapping[str, Registration]
    #: Variables that a stylesheet which is left alone defines. Their uses are left alone too.
    foreign: Collection[str]


class Scope:
    """The variables of one element."""

    def __init__(
        self,
        environment: Environment,
        parent: "Scope | None",
        declarations: Iterable[tuple[Declaration, Conditions]],
        budget: Budget,
        name: str = "",
    ) -> None:
        """`name` is a tag's or a pseudo-element's. The strongest declaration is last."""
        self.environment = environment
        self.parent: Scope | None = parent if not parent or parent.definitions else parent.parent
        self.is_root = name == "html"
        #: That of the element, if this is of its pseudo-element.
        self.host = parent if name.startswith(":") else None
        self.definitions: dict[str, list[tuple[Declaration, Conditions]]] = {}
        for declaration, conditions in declarations:
            key = declaration.key
            key = ROOT_SIZE if self.is_root and key in ("font", "font-size") else key
            if key.startswith("--") or key in (ROOT_SIZE, DIRECTION):
                self.definitions.setdefault(key, []).append((declaration, conditions))
        # A cycle is a fault even where nothing uses it.
        for key, definitions in self.definitions.items():
            for declaration, conditions in definitions:
                if _VAR.search(declaration.value):
                    _Scenario(self, conditions, budget).variable(self, key)

    def variants(
        self, declaration: Declaration, given: Conditions, budget: Budget
    ) -> list[Variant]:
        """Its value when `given` hold, and then each other value. The last that applies wins."""
        variants: list[Variant] = []
        pending, seen = [given], {frozenset(given)}
        for conditions in pending:
            budget.check_time()
            scenario = _Scenario(self, conditions, budget)
            lowered = scenario.lowered(declaration)
            applying = (each for each in variants[::-1] if {*each.conditions} <= {*conditions})
            if not variants or next(applying).declarations != lowered:
                variants.append(Variant(conditions, lowered))
            # The weakest first, so that fewer combinations need a value of their own.
            for more in reversed(scenario.unmet):
                wider = (*conditions, more)
                holders = [each.endswith(" ") for each in wider if each[0] != "@"]
                if frozenset(wider) not in seen and len(set(holders)) == len(holders):
                    seen.add(frozenset(wider))
                    pending.append(wider)
        return variants


class _UnresolvedError(Exception):
    """A variable has no value, and its use no fallback."""


@dataclass(slots=True)
class _Scenario:
    """Working out one value, supposing that just `conditions` hold."""

    #: That of the element whose value it is.
    home: Scope
    conditions: Conditions
    budget: Budget
    #: Other conditions, under which the value might differ.
    unmet: dict[str, None] = field(default_factory=dict)
    known: dict[tuple[Scope, str], str | None] = field(default_factory=dict)
    #: The definitions that are being worked out, each for the one before it.
    open: dict[tuple[Scope, str], Declaration] = field(default_factory=dict)

    def lowered(self, declaration: Declaration) -> tuple[Declaration, ...]:
        scope = self.home
        try:
            value = self.substituted(scope, declaration.value) or "unset"
        except _UnresolvedError:
            value = "unset"
        if any(name in scope.environment.foreign for _, name in self.known):
            return (declaration,)
        if "rem" in value.lower() and ROOT_SIZE not in scope.environment.foreign:
            sets_it = scope.is_root and declaration.key in ("font", "font-size")
            size = _SIZE.search((not sets_it and self.variable(scope, ROOT_SIZE)) or "100%")
            value = rem_to_px(value, float(size[1]) * _PIXELS[size[2].lower()]) if size else value
        declaration = declaration._replace(value=value)
        direction = is_logical(declaration) and self.variable(scope, DIRECTION)
        return lower(declaration, str(direction).lower() == "rtl")

    def substituted(self, scope: Scope, text: str, depth: int = 0) -> str:
        def value_of(call: str) -> str:
            name, comma, fallback = call[4:-1].partition(",")
            value = self.variable(scope, name.strip(), depth + 1)
            if value is None and not comma:
                raise _UnresolvedError
            value = self.substituted(scope, fallback, depth + 1) if value is None else value
            budget.allocate(len(value))
            return value

        budget = self.budget
        if depth > budget.limits.expression_depth:
            error = budget.limits.exceeded("expression_depth", "CSS variables nest too deeply")
            error.snippet = text
            raise error.at(phase="inline")
        return replace_calls(text, _VAR, value_of)

    def variable(self, scope: Scope, name: str, depth: int = 0) -> str | None:
        if (scope, name) not in self.known:
            self.known[scope, name] = self._looked_up(scope, name, depth)
        return self.known[scope, name]

    def _looked_up(self, scope: Scope | None, name: str, depth: int) -> str | None:
        inherits, initial = self.home.environment.registered.get(name, (True, None))
        while scope:
            declaration = self._winner(scope, name)
            keyword = declaration.value.lower() if declaration else "unset"
            if keyword == "initial" or (keyword == "unset" and not inherits):
                break
            if declaration and keyword not in ("inherit", "unset"):
                if (scope, name) in self.open:
                    raise self._cycle(scope, name)
                self.open[scope, name] = declaration
                try:
                    return self.substituted(scope, declaration.value, depth)
                except _UnresolvedError:
                    break
                finally:
                    del self.open[scope, name]
            scope = scope.parent
        return initial

    def _winner(self, scope: Scope, name: str) -> Declaration | None:
        for declaration, conditions in reversed(scope.definitions.get(name, ())):
            if scope is not self.home and scope is not self.home.host:
                conditions = tuple(each if each[0] == "@" else f"{each} " for each in conditions)
            missing = [each for each in conditions if each not in self.conditions]
            if not missing:
                return declaration
            self.unmet[missing[0]] = None
        return None

    def _cycle(self, scope: Scope, name: str) -> TemplateSyntaxError:
        names = [each for _, each in self.open]
        chain = " uses ".join([*names[list(self.open).index((scope, name)) :], name])
        return TemplateSyntaxError(
            f"CSS variables are defined in a cycle: {chain}. Give one of them a value",
            phase="inline",
            snippet=f"{name}: {self.open[scope, name].value}",
        )
