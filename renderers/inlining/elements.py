"""Works out the styling of each element of a document. Elements that are alike share the work."""

import re
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any

from renderers.cache import RepeatCache
from renderers.inlining.cascade import Declared, Styling, in_order, spread, styling_of
from renderers.inlining.cost import check_length
from renderers.inlining.matching import Matcher, ranked
from renderers.inlining.selectors import attribute_tests
from renderers.inlining.stylesheet import Sheet, Stylesheets
from renderers.inlining.tags import Tags
from renderers.inlining.variables import DIRECTION, ROOT_SIZE, Environment, Scope
from renderers.limits import Budget
from renderers.markup.attributes import read_attributes
from renderers.markup.css import Declaration, read_declarations

_DEFINITION = re.compile(r"(?<![\w-])(--[\w-]++)\s*+:")
_USE = re.compile(r"var\(\s*+(--[\w-]++)", re.I)
_SETS_ROOT_SIZE = re.compile(r"(?:\bhtml|:root)[^{}]{0,200}+\{[^{}]{0,2000}?\bfont(?:-size)?\s*+:")
_PLAIN_NAME = re.compile(r"[\w:-]++")


@dataclass(frozen=True, slots=True, eq=False)
class Element:
    """What inlining does to the elements that have the same name, rules, `style` and variables."""

    #: A digest of all that it depends on.
    id: bytes
    #: Its new `style`, or None if that stays as it is.
    style: str | None
    #: Those to add for Outlook.
    attributes: Mapping[str, str]
    #: Its own styling, under "", and that of each of its pseudo-elements.
    boxes: tuple[tuple[str, Styling], ...]
    #: The numbers of the rules that match it.
    rules: frozenset[int]
    scope: Scope | None

    @property
    def size(self) -> int:
        entries = sum(400 * len(each.entries) + 100 * len(each.rivals) for _, each in self.boxes)
        variables = 400 * len(self.scope.definitions) if self.scope else 0
        return 1500 + entries + variables + 3 * len(self.style or "")


class Styler:
    """Some stylesheets, made ready to style the elements of any document."""

    def __init__(
        self, sheets: Sequence[Sheet], left_alone: str, has_modern_style: bool, budget: Budget
    ) -> None:
        """`has_modern_style` says whether a `style` attribute of the document needs lowering."""
        css = "".join(sheet.css for sheet in sheets)
        check_length(css, budget.limits)
        self.id = _digest(sheets, left_alone, has_modern_style)
        self.styles = styles = Stylesheets(sheets, budget)
        self.matcher = Matcher(styles)
        self.size = 2000 + 16 * len(css) + 4 * len(left_alone) + 1500 * len(styles.rules)
        #: The CSS that is passed on as it is.
        self.unread = styles.unread + left_alone
        foreign = frozenset(_DEFINITION.findall(self.unread) if "--" in self.unread else ())
        foreign |= {ROOT_SIZE} if _SETS_ROOT_SIZE.search(left_alone) else set()
        #: Attributes that it tests, and that would change its effect if they were added.
        self._tested = {name for name, _ in attribute_tests(self.unread)}
        resolves = has_modern_style or styles.uses_variables or bool(styles.registered)
        # A use of a foreign variable is left as it is, and may hold any other variable too.
        keeps_all = not resolves or foreign
        self._needed = None if keeps_all else _variables_needed_by(self.unread, styles)
        #: None if there is nothing to lower. An element then does not depend on its ancestors.
        self.environment = (
            Environment(styles.registered, foreign) if resolves or styles.is_modern else None
        )

    def is_spent(self, declaration: Declaration) -> bool:
        """Whether it defines a variable that nothing uses any more, once values are put in."""
        name = declaration.name
        return name.startswith("--") and self._needed is not None and name not in self._needed

    def element(
        self,
        name: str,
        rules: str,
        own: str,
        direction: str,
        parent: Element | None,
        budget: Budget,
    ) -> Element:
        """`own` is its `style`, and `parent` its nearest ancestor that defines variables."""
        matched = [(self.styles.rules[number], important) for number, important in ranked(rules)]
        written = read_declarations(own) if own else []
        boxes = []
        scope = None
        for pseudo in dict.fromkeys(["", *(rule.pseudo_element for rule, _ in matched)]):
            applying = (each for each in matched if each[0].pseudo_element == pseudo)
            declared = in_order(applying, () if pseudo else written)
            if pseudo:
                inner = self._scope(declared, scope, "", pseudo, budget)
            else:
                outer = parent.scope if parent else None
                inner = scope = self._scope(declared, outer, direction, name, budget)
            declared = [each for each in declared if not self.is_spent(each.declaration)]
            boxes.append((pseudo, styling_of(declared, inner, budget)))
        styling = boxes[0][1]
        inlined = [each for each in styling.entries if each.is_inlined]
        changes = any(each.origin for each in inlined) or (
            scope is not None and {each.declaration for each in inlined} != set(written)
        )
        return Element(
            _digest(name, rules, own, direction, parent and parent.id),
            styling.style if changes and _PLAIN_NAME.fullmatch(name) else None,
            {n: value for n, value in styling.attributes(name).items() if n not in self._tested},
            tuple(boxes),
            frozenset(rule.number for rule, _ in matched),
            scope,
        )

    def _scope(
        self,
        declared: list[Declared],
        parent: Scope | None,
        direction: str,
        name: str,
        budget: Budget,
    ) -> Scope | None:
        if not self.environment:
            return None
        hint = [(Declaration(DIRECTION, direction), ())] if direction else []
        applying = ((each.declaration, each.conditions) for each in declared)
        return Scope(self.environment, parent, [*hint, *applying], budget, name)


class Elements:
    """All those of one document."""

    def __init__(self, tags: Tags, styler: Styler, cache: RepeatCache[Any], budget: Budget) -> None:
        self._styler, self._cache, self._budget = styler, cache, budget
        self._known: dict[Hashable, Element] = {}
        #: The numbers of the rules that match an element which has no tag to inline them in.
        self.without_tag: set[int] = set()
        self.body: Element | None = None

        has_tree = styler.environment is not None
        tokens = tags.tokens
        alike: dict[Hashable, tuple[Element, list[int]]] = {}
        #: For each match, the nearest element from there up that defines variables.
        defining: list[Element | None] = []
        styled: dict[int, Element] = {}
        for tag, name, rules, above in budget.timed(styler.matcher.match(tags, has_tree, budget)):
            parent = None if above is None else defining[above]
            key = (name if tag is None else tokens[tag].text, rules, parent)
            if (group := alike.get(key)) is None:
                attributes = "" if tag is None else tokens[tag].attributes
                group = alike[key] = self._element(name, rules, attributes, parent), []
            element, indexes = group
            if has_tree:
                defining.append(element if element.scope and element.scope.definitions else parent)
                if name == "body":
                    self.body = self.body or element
            # A parser copies a tag that is left open, and other rules may match the copy.
            if tag is not None and tag not in styled:
                styled[tag] = element
                indexes.append(tag)
            elif name and (tag is None or styled[tag] is not element):
                self.without_tag |= element.rules

        #: With the indexes of its tags, which are all spelt the same.
        self.with_tags = [group for group in alike.values() if group[1]]
        self.distinct = list(self._known.values())
        #: Equal for documents that leave the same CSS in the head.
        self.id = (
            frozenset([each.id for each in self.distinct]),
            frozenset(self.without_tag),
            self.body and self.body.id,
        )

    def _element(self, name: str, rules: str, attributes: str, parent: Element | None) -> Element:
        own = direction = ""
        lowered = attributes.lower()
        if "style" in lowered or (self._styler.environment and "dir" in lowered):
            present = read_attributes(attributes)
            own, direction = present.get("style", ""), present.get("dir", "")
        key = (self._styler.id, name, rules, own, direction, parent and parent.id)
        element = self._known.get(key) or self._cache.get(key)
        if element is None:
            element = self._styler.element(name, rules, own, direction, parent, self._budget)
            self._budget.allocate(len(element.style or ""))
            self._cache.offer(key, element, element.size + 3 * len(own))
        self._known[key] = element
        return element


def _variables_needed_by(css: str, styles: Stylesheets) -> set[str]:
    needed = set(_USE.findall(css))
    if needed:
        uses: defaultdict[str, set[str]] = defaultdict(set)
        for each in styles.declarations:
            uses[each.name].update(_USE.findall(each.value))
        spread(needed, uses)
    return needed


def _digest(*parts: object) -> bytes:
    return blake2b(repr(parts).encode(), digest_size=16).digest()
