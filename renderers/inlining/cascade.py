"""Keeps the cascade's result when some of an element's declarations move into its `style`.

An inlined declaration beats every rule that stays in the head, such as one in a media query, unless
that rule is `!important`. So a rule that should win is made important where it stands. If that
would also make it win somewhere that it should lose, it is left weak, and the elements that need
it get a class whose rules restate it, and whatever must beat it, in the right order.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple, TypeVar

from renderers.inlining.lowering import is_modern
from renderers.inlining.properties import HAVE_ATTRIBUTES, is_safe, longhands, outlook_attributes
from renderers.inlining.stylesheet import Rule
from renderers.inlining.variables import Conditions, Scope
from renderers.limits import Budget
from renderers.markup.css import Declaration

T = TypeVar("T")

#: A declaration in a stylesheet: its rule's number, and its index in that rule.
Origin = tuple[int, int]


class Declared(NamedTuple):
    """A declaration that applies to an element, as written. Its own has no rule."""

    declaration: Declaration
    rule: Rule | None = None
    position: int = 0

    @property
    def conditions(self) -> Conditions:
        rule = self.rule
        if not rule:
            return ()
        return (*rule.conditions, rule.state) if rule.state else rule.conditions


class Entry(NamedTuple):
    """A declaration that applies to an element, as mail clients will read it."""

    declaration: Declaration
    conditions: Conditions
    is_inlined: bool
    #: None for the element's own, and for another value that a variable can give.
    origin: Origin | None
    #: Rules of one tier keep their order when all are made important, or none is.
    tier: object


@dataclass(frozen=True, slots=True)
class Styling:
    """The cascade of one element or pseudo-element."""

    #: Weakest first. Inlined ones that can never apply are left out.
    entries: tuple[Entry, ...]
    #: Pairs of entries that set the same thing, weaker first. Empty if all are inlined.
    rivals: tuple[tuple[int, int], ...]
    #: Entries that a stronger inlined one wholly overrides.
    beaten: frozenset[int]
    #: What each declaration of a rule comes to here, where it had to be lowered.
    lowered: tuple[tuple[Origin, tuple[Declaration, ...]], ...]

    @property
    def style(self) -> str:
        """For the `style` attribute."""
        inlined = [entry for entry in self.entries if entry.is_inlined]
        # Outlook ignores an inline declaration that is important.
        written = (
            e.declaration.made_important(False) if e.origin else e.declaration for e in inlined
        )
        text = ";".join([_single_quoted(str(each)) for each in written])
        return text + ";" if inlined and all(entry.origin for entry in inlined) else text

    def attributes(self, element: str) -> dict[str, str]:
        """Those for Outlook, from the declarations that were inlined and that win."""
        if element not in HAVE_ATTRIBUTES:
            return {}
        style: dict[str, str] = {}
        for entry in sorted(self.entries, key=lambda e: not e.origin and e.declaration.important):
            if entry.is_inlined:
                style.pop(entry.declaration.key, None)
                style[entry.declaration.key] = entry.declaration.value if entry.origin else ""
        return dict(outlook_attributes(element, style))


def in_order(ranked: Iterable[tuple[Rule, bool]], own: Sequence[Declaration]) -> list[Declared]:
    """An element's declarations, weakest first."""
    normal: list[Declared] = []
    strong: list[Declared] = []
    for rule, important in ranked:
        (strong if important else normal).extend(
            Declared(each, rule, position)
            for position, each in enumerate(rule.declarations)
            if each.important == important and each.name
        )
    normal += (Declared(each) for each in own if not each.important)
    return normal + strong + [Declared(each) for each in own if each.important]


def styling_of(declared: Iterable[Declared], scope: Scope | None, budget: Budget) -> Styling:
    entries: list[Entry] = []
    lowered = []
    for each in declared:
        budget.check_time()
        declaration, rule, position = each
        origin = (rule.number, position) if rule else None
        conditions = each.conditions
        variants: Sequence[tuple[Conditions, tuple[Declaration, ...]]] = [((), (declaration,))]
        if scope and is_modern(declaration):
            variants = scope.variants(declaration, conditions, budget)
            lowered += [(origin, variants[0][1])] if origin else []
        inlined = not (rule and rule.stays)
        tier = rule and (declaration.important, rule.layer, _widened(rule))
        entries += [Entry(d, conditions, inlined, origin, tier) for d in variants[0][1]]
        for conditions, others in variants[1:]:
            entries += (Entry(other, conditions, False, None, None) for other in others)
    entries = _without_overridden(entries)
    if any(not e.origin and not e.is_inlined and e.declaration.important for e in entries):
        # No rule could give a variable's other value to an important inline declaration.
        entries = [e._replace(declaration=e.declaration.made_important(False)) for e in entries]
    rivals = list(_rivals(entries, budget))
    inlined_over = ((a, b) for a, b in rivals if entries[b].is_inlined and _is_safe(entries[b]))
    beaten = (a for a, b in inlined_over if _sets(entries[a]) <= _sets(entries[b]))
    return Styling(tuple(entries), tuple(rivals), frozenset(beaten), tuple(lowered))


class Strengths:
    """Which declarations in the head are important, given all of a document's elements."""

    def __init__(
        self, stylings: Collection[Styling], rules: Sequence[Rule], moved: Iterable[Rule]
    ) -> None:
        """The `moved` rules leave their sheet, and are restated for each element."""
        self._rules = rules
        origins = [(rule.number, at) for rule in moved for at in range(len(rule.declarations))]
        #: The one value of each declaration that was lowered. None if it differs between elements.
        self.values: dict[Origin, tuple[Declaration, ...] | None] = dict.fromkeys(origins)
        self._promoted: set[Origin] = set()
        self._weak = set(origins)
        must_beat: defaultdict[Origin, set[Origin]] = defaultdict(set)
        must_lose_to: defaultdict[Origin, set[Origin]] = defaultdict(set)
        for styling in stylings:
            for origin, value in styling.lowered:
                if self.values.setdefault(origin, value) != value:
                    self.values[origin] = None
                    self._weak.add(origin)
            for a, b in styling.rivals:
                weaker, stronger = styling.entries[a], styling.entries[b]
                if weaker.is_inlined:
                    if stronger.origin and not stronger.is_inlined and b not in styling.beaten:
                        self._promoted.add(stronger.origin)
                elif not weaker.origin:
                    continue
                elif stronger.is_inlined or not stronger.origin or stronger.tier != weaker.tier:
                    self._weak.add(weaker.origin)
                else:
                    must_beat[stronger.origin].add(weaker.origin)
                    must_lose_to[weaker.origin].add(stronger.origin)
        spread(self._promoted, must_lose_to)
        spread(self._weak, must_beat)

    def is_important(self, origin: Origin | None) -> bool:
        if not origin or origin in self._weak:
            return False
        return origin in self._promoted or self._rules[origin[0]].declarations[origin[1]].important

    def restated(self, styling: Styling) -> list[Entry]:
        """The entries that would now lose to weaker ones, and all that must beat those."""
        entries = styling.entries
        chosen = {
            index
            for index, entry in enumerate(entries)
            if not entry.is_inlined
            and (not entry.origin or not self.values.get(entry.origin, True))
        } - styling.beaten
        for a, b in styling.rivals:
            weaker, stronger = entries[a], entries[b]
            is_weak = not stronger.is_inlined and not self.is_important(stronger.origin)
            loses = is_weak and (weaker.is_inlined or weaker.tier != stronger.tier)
            if (loses or a in chosen) and b not in styling.beaten:
                chosen.add(b)
        return [entries[index] for index in sorted(chosen)]


def _without_overridden(entries: list[Entry]) -> list[Entry]:
    """Of a property's inlined declarations, keep the strongest and its fallbacks.

    Those are the others in its rule, and weaker ones down to the first that every client reads.
    """
    kept = []
    #: By property, the rule of the strongest declaration that needs no fallback.
    settled: dict[str, object] = {}
    #: The same for each value, which is no fallback for itself.
    tried: dict[tuple[str, str], object] = {}
    for entry in reversed(entries):
        if entry.is_inlined:
            name, value = entry.declaration.key, entry.declaration.value
            source = entry.origin and entry.origin[0], entry.declaration.important
            is_repeated = source != tried.setdefault((name, value), source)
            if is_repeated or source != settled.get(name, source):
                continue
            if is_safe(name, value):
                settled[name] = source
        kept.append(entry)
    kept.reverse()
    return [next(same) for _, same in groupby(kept, lambda e: e[:3] if e.is_inlined else e)]


def _rivals(entries: list[Entry], budget: Budget) -> Iterator[tuple[int, int]]:
    """In the order of the stronger one."""
    if all(entry.is_inlined for entry in entries):
        return
    setters: defaultdict[str, list[int]] = defaultdict(list)
    for b, entry in enumerate(entries):
        budget.check_time()
        # Nothing beats an element's own important declaration.
        if entry.is_inlined and not entry.origin and entry.declaration.important:
            continue
        earlier = {a for name in _sets(entry) for a in setters[name]}
        budget.allocate(64 * len(earlier))
        yield from ((a, b) for a in earlier)
        for name in _sets(entry):
            setters[name].append(b)


def _is_safe(entry: Entry) -> bool:
    return is_safe(entry.declaration.key, entry.declaration.value)


def _sets(entry: Entry) -> frozenset[str]:
    return longhands(entry.declaration.key)


def _widened(rule: Rule) -> str:
    """A nested rule can have another specificity than the selector that is written for it."""
    return rule.selector.exact if rule.selector.exact != rule.selector.text else ""


def spread(found: set[T], edges: Mapping[T, set[T]]) -> None:
    """Add to `found` all that the edges lead to from there."""
    pending = list(found)
    while pending:
        more = edges.get(pending.pop(), set()) - found
        found |= more
        pending += more


def _single_quoted(text: str) -> str:
    """Some clients end a declaration at the semicolon of `&quot;`."""
    if '"' not in text:
        return text
    parts = text.split('"')
    inside = "".join(parts[1::2])
    outside_is_plain = all(part.count("'") % 2 == 0 for part in parts[::2])
    return "'".join(parts) if "'" not in inside and '\\"' not in text and outside_is_plain else text
