"""Which branches the fixtures show, and a context that would show one that they do not."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import islice, product
from typing import Any

from renderers import Renderer, TemplateError
from renderers.inspection import EACH, Branch, Description, branches_in
from studio.check.reading.source_files import SourceFile
from studio.check.scopes import Variant
from studio.samples.contexts import Path

_LITERAL = re.compile(r"""(["'])(.*?)\1|(?<![\w.])(-?\d+)\b""")
#: A condition is simple if it names at most this many variables.
_MOST_VARIABLES = 2
_MOST_TRIES = 60


def branches_of(variant: Variant) -> Iterator[Branch]:
    """Every branch that is written in the files of a variant."""
    for file in variant.description.outlines:
        engine = variant.name_of(file).engine or variant.description.engine
        yield from _branches(variant.files.get(file), engine)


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
    words = set(re.findall(r"\w+", _LITERAL.sub("", branch.condition)))
    variables = outline.variables if outline else ()
    above = [v for v in variables if v.line <= branch.line]
    nearest = {v.path[-1]: v.path for v in sorted(above, key=lambda v: v.line)}
    paths = [path for name, path in nearest.items() if name in words]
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
    choices = [
        [
            _value_at(context, path),
            *([_value_at(drafted, path)] if path in used else []),
            *_likely_values(branch.condition, _value_at(context, path)),
        ]
        for path in paths
    ]
    for values in islice(product(*choices), _MOST_TRIES):
        changed = context
        for path, value in zip(paths, values, strict=True):
            changed = _with_value(changed, path, value)
        with suppress(TemplateError):
            coverage = renderer.source_map(description.name, changed, description.locale).coverage
            if coverage and branch in coverage.shown:
                return dict(changed)
    return None


def _likely_values(condition: str, present: Any) -> list[Any]:
    values: list[Any] = []
    for _, text, number in _LITERAL.findall(condition):
        values += [int(number) + step for step in (0, 1, -1)] if number else [text]
    if isinstance(present, list):
        return [*values, [], present[:1], present * 2]
    return [*values, True, False, None, *(["other"] if isinstance(present, str) else [])]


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
