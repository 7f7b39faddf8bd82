"""Which branches the fixtures show, and a context that would show one that they do not."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache
from itertools import cycle, islice, product
from operator import is_not
from typing import Any

from renderers import Renderer, TemplateError
from renderers.inspection import EACH, Branch, Description, branches_in
from studio.check.reading.source_files import SourceFile
from studio.check.scopes import Variant
from studio.samples.contexts import Path

_LITERAL = re.compile(r"""(["'])(.*?)\1|(?<![\w.])(-?\d+(?:\.\d+)?)\b""")
_ORDERING = re.compile(r"\s[<>]=?\s|\w[<>]=?\w|\b(?:gte?|lte?)\b")
#: What Liquid, Handlebars and JavaScript call the length of a list.
_LENGTHS = ("size", "length")
_LONGEST_LIST = 200
#: A condition is simple if it names at most this many variables.
_MOST_VARIABLES = 3
_MOST_TRIES = 120


def branches_of(variant: Variant) -> Iterator[Branch]:
    """Every branch that is written in the files of a variant."""
    for file in variant.description.outlines:
        engine = variant.name_of(file).engine or variant.description.engine
        yield from _branches(variant.source(file), engine)


@lru_cache(maxsize=256)
def _branches(source: SourceFile, engine: str) -> list[Branch]:
    return branches_in(source.name, source.text, engine)


def context_showing(
    renderer: Renderer,
    description: Description,
    branch: Branch,
    context: Mapping[str, Any],
    drafted: Mapping[str, Any],
) -> dict[str, Any] | None:
    """`context` with other values for the variables of the condition, if any show the branch.

    No condition is parsed. Likely values are tried, and a render tells which of them work. What
    else the branch needs is taken from `drafted`.
    """
    outline = description.outlines.get(branch.file)
    words = re.findall(r"\w+", _LITERAL.sub("", branch.condition))
    variables = outline.variables if outline else ()
    above = [v for v in variables if v.line <= branch.line]
    nearest = {v.path[-1]: v.path for v in sorted(above, key=lambda v: v.line)}
    named = (nearest[word] for word in words if word in nearest)
    paths = list(dict.fromkeys(_without_length(path, context) for path in named))
    # `order.paid` is one variable, even if `order` is used by itself too.
    paths = [p for p in paths if not any(other[: len(p)] == p != other for other in paths)]
    if not 0 < len(paths) <= _MOST_VARIABLES:
        return None
    inside = (v for v in variables if branch.line <= v.line <= branch.end_line)
    for path in (v.path for v in inside if v.printed and v.path not in paths):
        if _value_at(context, path) is None and (value := _value_at(drafted, path)) is not None:
            context = _with_value(context, path, value)
    # What is printed or looked into needs more than `true`.
    used = {v.path[:end] for v in variables for end in range(len(v.path) + v.printed)}
    present = [_value_at(context, path) for path in paths]
    choices = [
        [
            own,
            *_likely_values(
                branch.condition, own, present, path in used and _value_at(drafted, path)
            ),
        ]
        for path, own in zip(paths, present, strict=True)
    ]

    def changes(values: tuple[Any, ...]) -> tuple[int, bool]:
        """The fewest first. What is compared usually stands before the limit, so that changes."""
        return sum(map(is_not, values, present)), values[0] is present[0]

    fewest_changes = sorted(product(*choices), key=changes)
    for values in fewest_changes[:_MOST_TRIES]:
        changed = context
        for path, value in zip(paths, values, strict=True):
            changed = _with_value(changed, path, value)
        if is_shown(renderer, description.name, changed, description.locale, branch):
            return dict(changed)
    return None


def is_shown(
    renderer: Renderer, name: str, context: Mapping[str, Any], locale: str, branch: Branch
) -> bool:
    with suppress(TemplateError):
        coverage = renderer.source_map(name, context, locale).coverage
        return bool(coverage and branch in coverage.shown)
    return False


def _without_length(path: Path, context: Mapping[str, Any]) -> Path:
    is_length = path[-1] in _LENGTHS and isinstance(_value_at(context, path[:-1]), list | str)
    return path[:-1] if is_length else path


def _likely_values(condition: str, own: Any, present: list[Any], drafted: Any) -> list[Any]:
    """Values of the type that a variable has, near those that the condition compares it with."""
    literals = _LITERAL.findall(condition)
    texts = [text for _, text, number in literals if not number]
    bounds = [float(number) if "." in number else int(number) for *_, number in literals if number]
    bounds += [
        len(each) if isinstance(each, list) else each
        for each in present
        if type(each) in (list, int, float)
    ]
    numbers = list(dict.fromkeys(bound + step for bound in bounds for step in (0, 1, -1)))
    numbers.sort(key=lambda number: number < 0)
    if isinstance(own, list):
        items = own or (drafted if isinstance(drafted, list) else ["Item"])
        sizes = (int(size) for size in (*numbers, 0, 1) if 0 <= size <= _LONGEST_LIST)
        return [*([*own, text] for text in texts), *(list(islice(cycle(items), n)) for n in sizes)]
    if isinstance(own, date):
        return [
            each + timedelta(days) for each in present if isinstance(each, date) for days in (1, -1)
        ]
    if type(own) in (int, float) or (own is None and _ORDERING.search(condition)):
        return [*numbers, 0, 2, 1]
    if isinstance(own, str):
        others = [each for each in present if isinstance(each, str)]
        longer = [
            "".join(islice(cycle(own or "a"), int(n))) for n in numbers if 0 < n <= _LONGEST_LIST
        ]
        return [*texts, *others, *([drafted] if drafted else []), "", "other", *longer]
    return [*([drafted] if drafted else []), *texts, *numbers, True, False, None]


def _value_at(value: Any, path: Path) -> Any:
    for key in path:
        if key == EACH and isinstance(value, list):
            value = next(iter(value), None)
        else:
            value = value.get(key) if isinstance(value, Mapping) else None
    return value


def _with_value(holder: Any, path: Path, value: Any) -> Any:
    """A copy, in which only the first item of a list is changed."""
    if not path:
        return value
    if path[0] == EACH:
        first, *rest = holder if isinstance(holder, list) and holder else [{}]
        return [_with_value(first, path[1:], value), *rest]
    held = holder if isinstance(holder, Mapping) else {}
    return {**held, path[0]: _with_value(held.get(path[0]), path[1:], value)}
