"""Compiling a path into the function that finds its value in a scope."""

from datetime import date
from operator import attrgetter
from typing import Any

from renderers.engines.handlebars.state import PARTIAL_BLOCK, Evaluate, Scope, Site
from renderers.engines.handlebars.syntax import Path
from renderers.engines.handlebars.values import read
from renderers.runtime.access import ABSENT
from renderers.runtime.run import CURRENT_RUN

# Looking through more contexts than this is slow enough to need the clock.
_SHALLOW = 8
_THIS = attrgetter("this")


def compile_path(path: Path, site: Site) -> Evaluate:
    if not path.parts and not path.data:
        return _context_at(path.depth)
    head, depth = path.parts[0] if path.parts else "", path.depth
    rest = path.parts[1:]
    if site.mustache:
        return _descend(_nearest(head), rest)
    if path.data:
        return _descend(lambda scope: read_data(scope, head, depth), rest)
    if path.head in site.parameters:
        return _descend(lambda scope: scope.parameters.get(head, ABSENT), rest)
    return _descend(_context_at(depth) if depth else _THIS, path.parts)


def _nearest(key: str) -> Evaluate:
    """Mustache's rule: the innermost context that has the key."""

    def nearest(scope: Scope | None) -> Any:
        depth = 0
        while scope is not None:
            this = scope.this
            if type(this) is dict:
                if key in this:
                    return this[key]
            # A string has no keys, not even `length`.
            elif type(this) is not str:
                # A section over a date only tests it, and must not hide a `date` further out.
                value = read(this, key, methods=not isinstance(this, date))
                if value is not ABSENT:
                    return value
            scope, depth = scope.parent, depth + 1
            if depth == _SHALLOW:
                CURRENT_RUN.get().budget.check_time()
        return ABSENT

    return nearest


def _context_at(depth: int) -> Evaluate:
    levels = range(depth)

    def context(scope: Scope) -> Any:
        for _ in levels:
            if scope.parent is None:
                return ABSENT
            scope = scope.parent
        return scope.this

    return context


def _descend(start: Evaluate, keys: tuple[str, ...]) -> Evaluate:
    def descend(scope: Scope) -> Any:
        value = start(scope)
        for key in keys:
            value = value[key] if type(value) is dict and key in value else read(value, key)
        return value

    return descend if keys else start


def read_data(scope: Scope, name: str, depth: int = 0) -> Any:
    """The value of `@name`, from `depth` loops further out."""
    if name == "root":
        return scope.root
    if name == "partial-block":
        return PARTIAL_BLOCK in scope.definitions or ABSENT
    loop = scope.loop
    for _ in range(depth):
        loop = loop and loop.outer
    if loop is None:
        return ABSENT
    if name == "index":
        return loop.index
    if name == "first":
        return loop.index == 0
    if name == "last":
        return loop.index == loop.length - 1
    return loop.key if name == "key" else ABSENT
