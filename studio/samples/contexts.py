"""The values in a context, by path, and copies of a context with some of them changed."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from renderers.inspection import EACH

#: As in an outline: ("order", "lines", EACH, "price").
Path = tuple[str, ...]

#: An application's own context may hold itself.
_MAX_DEPTH = 12


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each value that is neither a mapping nor a list."""
    if len(path) > _MAX_DEPTH:
        return
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from leaves(item, (*path, str(key)))
    elif isinstance(value, list):
        for item in value:
            yield from leaves(item, (*path, EACH))
    else:
        yield path, value


def with_leaves(value: Any, change: Callable[[Path, Any], Any], path: Path = ()) -> Any:
    """A copy in which each value that is neither a mapping nor a list has been through `change`."""
    if len(path) > _MAX_DEPTH:
        return value
    if isinstance(value, Mapping):
        return {key: with_leaves(item, change, (*path, str(key))) for key, item in value.items()}
    if isinstance(value, list):
        return [with_leaves(item, change, (*path, EACH)) for item in value]
    return change(path, value)


def dotted(path: Path) -> str:
    """`order.lines[].price`"""
    return ".".join(path).replace(f".{EACH}", EACH)


def covers(variable: Path, leaf: Path) -> bool:
    """Whether a template's `variable` may be, or hold, the value at `leaf` of a context.

    Loosely, since a partial's names are relative and a Mustache section may be no list.
    """
    used, held = ([key for key in path if key != EACH] for path in (variable, leaf))
    return bool(used and held) and (held[: len(used)] == used or used[-1] == held[-1])
