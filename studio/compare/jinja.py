"""Watching Jinja: its renders, and the lookups and calls within them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from datetime import date, time, timedelta
from enum import Enum, EnumType
from functools import cache, partial
from numbers import Number
from types import ModuleType
from typing import Any

from jinja2 import Environment, Template, Undefined
from jinja2.filters import FILTERS
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.tests import TESTS
from jinja2.utils import missing

from studio.compare.comparer import Comparer, wrap
from studio.compare.reads import RECORDING, Proxy, Reads, can_run_once, run_once

_ATTRIBUTE = "mailstudio_comparer"
#: Reading from these runs none of the application's code, or our engine has rules for them.
_PLAIN = (str, Number, date, time, timedelta, Enum, EnumType, Mapping, set, ModuleType)


def attach(owner: object, comparer: Comparer) -> None:
    """`owner` is an environment, or a Flask application that may not have made its own yet."""
    _wrap_jinja()
    setattr(owner, _ATTRIBUTE, comparer)


@cache
def _wrap_jinja() -> None:
    wrap(Template, "render", _watched_render)
    wrap(Template, "render_async", _watched_render_async)
    wrap(Context, "resolve_or_missing", _noted_resolve)
    wrap(Context, "call", _noted_call)
    for kind in (Environment, SandboxedEnvironment):
        wrap(kind, "getattr", _noted_lookup)
        wrap(kind, "getitem", _noted_lookup)


def _watched_render(render: Any, template: Template, /, *args: Any, **named: Any) -> str:
    with _watching(template, dict(*args, **named)) as output:
        output.append(render(template, *args, **named))
    return output[0]


async def _watched_render_async(
    render: Any, template: Template, /, *args: Any, **named: Any
) -> str:
    with _watching(template, dict(*args, **named)) as output:
        output.append(await render(template, *args, **named))
    return output[0]


def _watching(template: Template, variables: dict[str, Any]) -> AbstractContextManager[list[str]]:
    owners = (template.environment, getattr(template.environment, "app", None))
    comparer: Comparer | None = next(
        (getattr(one, _ATTRIBUTE) for one in owners if hasattr(one, _ATTRIBUTE)), None
    )
    if not comparer:
        return nullcontext([])
    environment = template.environment
    for table, stock in (environment.filters, FILTERS), (environment.tests, TESTS):
        for name, function in [*table.items()]:
            if (function is not stock.get(name) or name == "random") and can_run_once(function):
                table[name] = run_once(function)
    return comparer.watching(template.name, template.filename, variables, Reads(_stand_in))


def _noted_resolve(resolve: Any, context: Context, key: str) -> Any:
    value = resolve(context, key)
    if (reads := RECORDING.get()) and value is not missing:
        reads.variables.setdefault(key, value := reads.tapped(value))
    return value


def _noted_lookup(lookup: Any, environment: Environment, *args: Any, **named: Any) -> Any:
    value, reads = lookup(environment, *args, **named), RECORDING.get()
    if reads and args[1:] and isinstance(args[1], str | int) and not isinstance(value, Undefined):
        return reads.note(args[0], args[1:], value)
    return value


def _noted_call(call: Any, context: Context, function: Any, /, *args: Any, **named: Any) -> Any:
    run, reads = partial(call, context, function, *args, **named), RECORDING.get()
    return reads.note_call(function, args, named, run) if reads else run()


def _stand_in(reads: Reads, value: Any) -> Any:
    """An object that answers as `value` did, and passes on to it what was not asked before."""
    members = reads.members.get(id(value), {})
    if not (members or reads.was_called(value)) or isinstance(value, _PLAIN):
        return value
    if isinstance(value, type):  # Only a method, such as `datetime.now`, may answer differently.
        has_run = any(reads.was_called(found[0]) for found in members.values())
        return _Object(value, reads) if has_run and not reads.was_called(value) else value
    if reads.was_called(value):
        return run_once(value)
    return (_Collection if isinstance(value, Iterable) else _Object).around(value, reads)


class _Object(Proxy):
    def __getattr__(self, name: str) -> Any:
        value, reads = self._value, self._reads
        return reads.recall(value, (name,), lambda: reads.replayed(getattr(value, name)))


class _Collection(_Object):
    def __iter__(self) -> Iterator[Any]:
        return map(self._reads.replayed, self._value)
