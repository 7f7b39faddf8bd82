"""Building text from parts. Where a part is markup, the others keep their holes."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from string import Formatter
from typing import Any

from markupsafe import Markup

from renderers.engines.jinja.costs import SLOT, afford, allocate, bounded, own_list, paid
from renderers.limits import STRFTIME_GROWTH
from renderers.runtime.joining import joined, kept_in_url
from renderers.runtime.kinds import by_value
from renderers.runtime.printing import printable
from renderers.runtime.run import CURRENT_RUN, is_strict
from renderers.skeleton import HOLE, NONE, TEXT_TYPES, Captured, Raw, Skeleton, Written

_PERCENT = re.compile(r"%(?:\(([^()]*)\))?([-#0 +]*+(?:\*|\d*+)(?:\.(?:\*|\d*+))?[hlL]?.?)", re.S)
_LARGE_WIDTH = re.compile(r"\d{3}|\*")
_URL_SYNTAX = re.compile("=|/|mailto:")
_SCALARS = frozenset({str, int, float})
_NUMBER = re.compile(r"\d+")


def join_plain(parts: Sequence[str]) -> str:
    allocate(sum(map(len, parts)))
    return joined(parts)


def join_markup(parts: Sequence[str], own: type[str] = Written) -> str:
    if set(map(type, parts)) <= TEXT_TYPES:
        return join_plain(parts)
    allocate(sum(map(len, parts)))
    afford(len(parts) * 5e-6)
    chunks: list[str] = []
    values: list[str] = []
    for part in kept_in_url(parts, own) if is_strict() else parts:
        if isinstance(part, Captured):
            allocate(SLOT * (len(part.skeleton.chunks) + len(part.skeleton.values)))
            chunks += part.skeleton.chunks
            values += part.skeleton.values
        elif part or part is NONE:
            chunks.append(HOLE)
            values.append(part)
    return CURRENT_RUN.get().capture(Skeleton(tuple(chunks), values), True)


def separated(separator: str, items: Iterable[Any]) -> list[str]:
    texts = [printable(item) for item in own_list(items)]
    if type(separator) in (str, Written) and not separator:
        return texts
    parts = [separator] * (2 * len(texts) - 1)
    parts[::2] = texts
    return parts


def join_like(text: str, parts: Sequence[str]) -> str:
    """Join what was made of `text`, which decides whether the result is markup."""
    return join_markup(parts, Markup) if isinstance(text, Markup) else join_plain(parts)


def join_with(separator: str, items: Iterable[Any]) -> str:
    return join_like(separator, separated(literal(separator, separator), items))


def replace(text: str, old: str, new: str, count: int = -1) -> str:
    found = text.count(old) if count < 0 else min(text.count(old), count)
    allocate(len(text) + found * (len(new) - len(old)))
    if not found:
        return text
    if isinstance(text, Markup) and old and new:
        afford(found * 1e-5)
        return join_markup(separated(new, text.split(old, count)))
    return paid((not_raw(text) if new else text).replace(old, new, count))


def not_raw(text: str) -> str:
    """For text that is about to take in a value, which must not be trusted as CSS with it."""
    return Markup(text) if isinstance(text, Raw) else text


def strip(text: str, chars: str | None = None) -> str:
    if chars:
        afford_search(text, chars)
    return paid(text.strip(chars))


def afford_search(text: str, sought: str) -> None:
    """Stripping, and searching from the right, may try each character against each."""
    afford(len(text) * len(sought) * 1e-9)


def _afford_widths(specification: str) -> None:
    for number in _NUMBER.findall(specification):
        allocate(int(number[:20]))


def literal(pattern: str, text: str) -> str:
    return type(pattern)(text) if isinstance(pattern, Markup) else Written(text)


def _is_modest(pattern: str, values: tuple[Any, ...]) -> bool:
    """Whether Python can be left to do it in one step, as with `"%.2f" % price`."""
    if type(pattern) is not str or len(pattern) > 40 or _LARGE_WIDTH.search(pattern):
        return False
    return not _URL_SYNTAX.search(pattern) and _SCALARS.issuperset(map(type, values))


def percent_format(pattern: str, given: Any) -> str:
    """`pattern % given`, a field at a time, so that each is paid for and escaped apart."""
    values = given if isinstance(given, tuple) else (given,)
    if _is_modest(pattern, values):
        return paid(pattern % values)
    positional = list(reversed(values))
    parts: list[str] = []
    end = 0
    for field in _PERCENT.finditer(pattern):
        parts.append(literal(pattern, pattern[end : field.start()]))
        end = field.end()
        key, specification = field.groups()
        if specification == "%":
            parts.append(paid("%"))
            continue
        if key is None:
            taken = [positional.pop() for _ in range(specification.count("*") + 1) if positional]
        else:
            taken = [given[key]]
        _afford_widths(f"{specification} {bounded(taken[:-1])}" if taken[1:] else specification)
        taken = [bounded(by_value(value)) for value in taken]
        if specification[-1:] == "s" and taken:
            taken[-1] = printable(taken[-1])
        is_plain = specification == "s" and taken
        parts.append(paid(taken[0] if is_plain else f"%{specification}" % tuple(taken)))
    if positional and not isinstance(given, Mapping):
        raise TypeError("not all arguments converted during string formatting")
    parts.append(literal(pattern, pattern[end:]))
    return join_like(pattern, parts)


class BraceFormatter(Formatter):
    """`pattern.format()`, with each field read through the sandbox and paid for."""

    _STEP = re.compile(r"\.([^.[]+)|\[([^\]]+)\]")

    def __init__(self, read: Callable[[Any, Any], Any]) -> None:
        self._read = read

    def fill(self, pattern: str, args: Sequence[Any], named: Mapping[str, Any]) -> str:
        return join_like(pattern, self._parts(pattern, args, named, itertools.count()))

    def _parts(
        self, pattern: str, args: Sequence[Any], named: Mapping[str, Any], positions: Iterator[int]
    ) -> list[str]:
        parts = []
        for text, field, specification, conversion in self.parse(pattern):
            parts.append(paid(literal(pattern, text)))
            if field is None:
                continue
            first = re.split(r"[.[]", field, maxsplit=1)[0] or str(next(positions))
            value = args[int(first)] if first.isdigit() else named[first]
            for step in self._STEP.finditer(field):
                key = step[1] or step[2]
                value = self._read(value, int(key) if key.isdigit() else key)
            value = bounded(by_value(value))
            value = printable(value) if conversion == "s" else self.convert_field(value, conversion)
            if specification:
                allocate(STRFTIME_GROWTH * len(specification))
                specification = join_plain(self._parts(specification, args, named, positions))
                _afford_widths(specification)
                allocate(STRFTIME_GROWTH * len(specification))
                value = format(value, specification)
            parts.append(paid(printable(value)))
        return parts


def strip_tags(text: str) -> str:
    afford(len(text) * 1e-7 + text.count("<") * 1e-6)
    return paid(Markup(text).striptags())
