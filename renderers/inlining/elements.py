"""Works out the styling of each element of a document. Elements that are alike share the work."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any

from renderers.cache import RepeatCache
from renderers.inlining.cascade import Declared, Styling, in_order, styling_of
from renderers.inlining.matching import Matcher, ranked
from renderers.inlining.stylesheet import Stylesheets
from renderers.inlining.syntax import Declaration, read_declarations
from renderers.inlining.tags import Tags, read_attributes
from renderers.inlining.variables import DIRECTION, Environment, Scope
from renderers.limits import Budget

_DEFINITION = re.compile(r"(?<![\w-])(--[\w-]++)\s*+:")
_PLAIN_NAME = re.compile(r"[\w:-]++")


@dataclass(frozen=True, slots=True, eq=False)
class Element:
    """What inlining does to the elements that have the same name, rules and `style`."""

    #: Its new `style`, or None if that stays as it is.
    style: str | None
    #: Those to add for Outlook.
    attributes: Mapping[str, str]
    #: Its own styling, under "", and that of each of its pseudo-elements.
    boxes: tuple[tuple[str, Styling], ...]
    #: The numbers of the rules that match it, and their selectors that have a state.
    rules: frozenset[int]
    states: frozenset[str]
    scope: Scope | None


class Elements:
    """All those of one document."""

    def __init__(
        self,
        tags: Tags,
        styles: Stylesheets,
        matcher: Matcher,
        unread: str,
        has_variables: bool,
        cache: tuple[RepeatCache[Any], Hashable],
        budget: Budget,
    ) -> None:
        """`unread` is the CSS that is left alone. `cache` comes with a key for `styles`."""
        self._styles = styles
        self._budget = budget
        self._cache, self._key = cache
        foreign = frozenset(_DEFINITION.findall(unread))
        resolves = has_variables or styles.uses_variables or bool(styles.registered)
        #: Definitions are dropped once nothing can use them.
        self.keep_variables = not resolves or bool(foreign) or "var(" in unread
        is_modern = resolves or styles.is_modern
        self._environment = Environment(styles.registered, foreign, budget) if is_modern else None

        self.by_tag: dict[int, Element] = {}
        #: The numbers of the rules that match an element which has no tag to inline them in.
        self.without_tag: set[int] = set()
        #: That of the body.
        self.scope: Scope | None = None
        alike: dict[Hashable, Element] = {}
        scopes: list[Scope | None] = []
        attributes = tags.attributes
        for tag, name, rules, parent in budget.timed(matcher.match(tags, is_modern, budget)):
            text = "" if tag is None else attributes[tag] or ""
            own = direction = ""
            if "style" in (lowered := text.lower()) or (is_modern and "dir" in lowered):
                present = read_attributes(text)
                own, direction = present.get("style", ""), present.get("dir", "")
            key = (name, rules, own, direction, None if parent is None else scopes[parent])
            element = alike.get(key) or alike.setdefault(key, self._element(*key))
            if is_modern:
                scopes.append(_handed_down(element.scope))
                self.scope = self.scope or (element.scope if name == "body" else None)
            if tag is not None and self.by_tag.setdefault(tag, element) is element:
                continue
            if name:
                self.without_tag |= element.rules
        self.stylings = [styling for each in alike.values() for _, styling in each.boxes]
        self.matched = {number for each in alike.values() for number in each.rules}
        self.inlined = {number for number in self.matched if not styles.rules[number].stays}

    def _element(
        self, name: str, rules: str, own: str, direction: str, parent: Scope | None
    ) -> Element:
        if self._environment:
            return self._worked_out(name, rules, own, direction, parent)
        key = (self._key, name, rules, own)
        element: Element | None = self._cache.get(key)
        if element is None:
            element = self._worked_out(name, rules, own, direction, parent)
            size = sum(400 * len(s.entries) + 100 * len(s.rivals) for _, s in element.boxes)
            self._cache.offer(key, element, 1500 + size + 3 * len(own + (element.style or "")))
        return element

    def _worked_out(
        self, name: str, rules: str, own: str, direction: str, parent: Scope | None
    ) -> Element:
        matched = [(self._styles.rules[number], important) for number, important in ranked(rules)]
        has_variables = "var(" in own.lower() or ("--" in own and not self.keep_variables)
        boxes = []
        scope = None
        for pseudo in dict.fromkeys(["", *(rule.pseudo_element for rule, _ in matched)]):
            style = read_declarations(own) if not pseudo and (matched or self._environment) else []
            declared = in_order(
                (each for each in matched if each[0].pseudo_element == pseudo), style
            )
            if pseudo:
                inner = self._scope(declared, scope, "", is_root=False)
            else:
                inner = scope = self._scope(declared, parent, direction, is_root=name == "html")
            boxes.append((pseudo, styling_of(declared, inner, self.keep_variables, self._budget)))
        styling = boxes[0][1]
        changes = has_variables or any(each.is_inlined and each.origin for each in styling.entries)
        changes = changes and bool(_PLAIN_NAME.fullmatch(name)) and bool(matched or scope)
        return Element(
            styling.style if changes else None,
            styling.attributes(name),
            tuple(boxes),
            frozenset(rule.number for rule, _ in matched),
            frozenset(rule.state for rule, _ in matched),
            scope,
        )

    def _scope(
        self, declared: list[Declared], parent: Scope | None, direction: str, is_root: bool
    ) -> Scope | None:
        if not self._environment:
            return None
        hint = [(Declaration(DIRECTION, direction), ())] if direction else []
        applying = ((each.declaration, each.conditions) for each in declared)
        return Scope(self._environment, parent, [*hint, *applying], is_root)


def _handed_down(scope: Scope | None) -> Scope | None:
    """The nearest scope that defines anything, so that more elements are alike."""
    return scope if not scope or scope.definitions else scope.parent
