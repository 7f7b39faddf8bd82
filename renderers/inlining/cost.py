"""Refuses CSS that would take too long to match: css-inline cannot be interrupted.

Each estimate is an upper bound. A rough one clears ordinary emails at once, and only a document
that fails it is measured.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from renderers.errors import TemplateLimitError
from renderers.limits import Budget, Limits
from renderers.markup.css import mask

_SECONDS_PER_PART = 2e-5
_SECONDS_PER_TEST = 1e-8
#: css-inline compares each rule that matches an element with the others that do.
_SECONDS_PER_COMPARISON = 3e-9
_BYTES_PER_MATCH = 100

_ATTRIBUTE_TEST = re.compile(r"\[[^\]]*+\]?")
_COMBINATOR = re.compile(r" ?([>+~,]) ?|(\() | (\))")
_PARENTHESIS = re.compile(r"([()])")
_CLASS_OR_ID = re.compile(r"[.#][\w-]++(?!\\)", re.A)
_TAG = re.compile(r"[a-z][a-z0-9]*+(?![\\|-])")
#: In `tr ~ tr`, each search ends where the last one started.
_AFTER_ITS_LIKE = re.compile(r"(?<![^ >])([^ >+~]++)~\1\Z")


class _Search(NamedTuple):
    """One selector's work, for each element that it is tried on."""

    #: A tag, `.class` or `#id` of every element that it can match, if there is one.
    clue: str
    #: How many searches through ancestors, and through siblings, run inside one another.
    climbs: int
    scans: int
    tests: int
    selectors: int = 1


class Work(NamedTuple):
    """What matching some selectors takes, whatever the document."""

    searches: tuple[_Search, ...]
    #: The same, added up as if each could match any element.
    totals: tuple[_Search, ...]


def check_length(css: str, limits: Limits) -> None:
    """Refuse CSS that would take too long even to read."""
    if len(css) > limits.source_size:
        raise limits.exceeded("source_size", "the CSS to inline is too long").at(phase="inline")
    if sum(map(css.count, "{,;")) * _SECONDS_PER_PART > limits.timeout:
        error = limits.exceeded("timeout", "the CSS has too many rules to inline in time")
        raise error.at(phase="inline")


def check_cost(work: Work, html: str, budget: Budget) -> None:
    limits = budget.limits
    tags = html.count("<") + 3
    depth = min(tags, limits.markup_depth)
    if _excess(work.totals, lambda clue: tags, depth, tags, limits) is None:
        return
    counts, depth, siblings = _measure(html, budget)
    if error := _excess(work.searches, counts.__getitem__, depth, siblings, limits):
        raise error.at(phase="inline")


def _excess(
    searches: Iterable[_Search],
    count: Callable[[str], int],
    depth: int,
    siblings: int,
    limits: Limits,
) -> TemplateLimitError | None:
    tests = matches = selectors = 0
    for search in searches:
        tried = count(search.clue)
        # A scan at each step of a climb passes the siblings of each ancestor once.
        reach = depth ** max(search.climbs - search.scans, 0) * siblings**search.scans
        tests += tried * search.tests * reach
        matches += tried * search.selectors
        selectors += search.selectors if tried else 0
    if matches * _BYTES_PER_MATCH > limits.memory:
        return limits.exceeded("memory", "too many CSS rules apply to too many elements")
    if tests * _SECONDS_PER_TEST + matches * selectors * _SECONDS_PER_COMPARISON > limits.timeout:
        return limits.exceeded(
            "timeout", "this CSS is too complex to inline into so many elements in time"
        )
    return None


def work_of(selectors: Iterable[str]) -> Work:
    searches = tuple(map(_search, selectors))
    tests: Counter[tuple[int, int]] = Counter()
    for each in searches:
        tests[each.climbs, each.scans] += each.tests
    counts = Counter((each.climbs, each.scans) for each in searches)
    return Work(
        searches, tuple(_Search("", *reach, tests[reach], n) for reach, n in counts.items())
    )


def _search(selector: str) -> _Search:
    is_linear = "~" in selector and _AFTER_ITS_LIKE.search(_tight(selector))
    # The selector's text at each level of parentheses.
    levels, level = [""], 0
    for piece in _PARENTHESIS.split(_tight(_ATTRIBUTE_TEST.sub(":a", mask(selector).lower()))):
        if piece in ("(", ")"):
            level = max(level + (1 if piece == "(" else -1), 0)
            levels += [""] * (level == len(levels))
        else:
            levels[level] += piece
    subject = re.split("[ >+~]", levels[0])[-1]
    clue = _CLASS_OR_ID.search(subject) or _TAG.match(subject)
    whole = "".join(levels)
    climbs = sum(" " in level for level in levels) + (":has" in whole)
    scans = sum("~" in level for level in levels) - bool(is_linear and levels[0].count("~") == 1)
    # A scan repeats only the tests on its left, and on average goes half the way.
    tests = 1 + sum(map(whole.count, ":," if scans else " >+~:,"))
    # Powers above these are over any limit already.
    return _Search(clue[0] if clue else "", min(climbs, 16), min(scans, 16), tests)


def _tight(selector: str) -> str:
    return _COMBINATOR.sub(r"\1\2\3", " ".join(selector.split()))


def _measure(html: str, budget: Budget) -> tuple[Counter[str], int, int]:
    """The elements by clue, their depth, and the most siblings that one and its ancestors have."""
    root = LexborHTMLParser(html).root
    level = [(root, 1)] if root else []
    counts: Counter[str] = Counter()
    depth = most = 0
    while level:
        depth += 1
        below = []
        for node, siblings in budget.clocked(level):
            most = max(most, siblings)
            attributes = node.attributes
            classes = (attributes.get("class") or "").lower().split()
            names = ["", (node.tag or "").lower(), f"#{attributes.get('id')}".lower()]
            counts.update([*names, *(f".{name}" for name in classes)])
            children = list(node.iter())
            below += [(child, siblings + len(children)) for child in children]
        level = below
    return counts, depth, most
