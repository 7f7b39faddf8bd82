"""Fixtures made of what the templates read in a real render."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import islice
from pathlib import Path as FilePath
from typing import Any
from uuid import UUID

import yaml

from renderers import Renderer, TemplateError
from renderers.inspection import EACH, TEXT_KEY
from studio.compare.differences import differences
from studio.compare.reads import Path, Reads, is_iterator
from studio.samples.drafts import is_draft

_SCALARS = (type(None), bool, int, float, str, Decimal, date, datetime)
_MOST_ITEMS = 1000
_HEADING = "# Saved by `mailstudio compare`, with the data of a real run.\n"
_REMOVED = object()


@dataclass(frozen=True, slots=True)
class PartRender:
    kind: str
    output: str
    reads: Reads


def path_of(renderer: Renderer, file: str) -> FilePath:
    """Where a file is, or where it would be written."""
    loader: Any = renderer.loader
    return (
        loader.path(file)
        if hasattr(loader, "path")
        else FilePath(getattr(loader, "root", ""), file)
    )


class FixtureMaker:
    """Offers a fixture for each render that shows a branch which no other has."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer = renderer
        #: By email, the parts that have been rendered since it was last whole.
        self._parts: defaultdict[str, dict[str, PartRender]] = defaultdict(dict)
        self._shown: dict[str, set[str]] = {}
        self._drafts: dict[str, list[str]] = {}

    def after(self, email: str, part: PartRender, locale: str | None) -> dict[str, Any] | None:
        renderer, parts = self._renderer, self._parts[email]
        parts[part.kind] = part
        if len(parts) < len({*renderer.describe(email, locale).parts.values()}):
            return None
        del self._parts[email]
        snapshot = _Snapshot([each.reads for each in parts.values()])
        if email not in self._shown:
            self._read_existing(email)
        context = snapshot.context()
        shown, conditions = self._branches(email, context, locale)
        if shown <= self._shown[email]:
            return {"email": email, "is_covered": True}

        def is_faithful(context: dict[str, Any]) -> bool:
            with suppress(TemplateError):
                trace = renderer.trace(email, context, locale)
                html = trace.authored if trace.mjml else trace.email.html
                outputs = {"subject": trace.email.subject, "text": trace.email.text, "html": html}
                return not any(differences(k, p.output, outputs[k] or "") for k, p in parts.items())
            return False

        if not is_faithful(context):
            return None
        context = _pruned(context, is_faithful, set(re.findall(r"\w+", conditions)))
        offer = {
            "email": email,
            "text": _HEADING
            + yaml.dump(context, None, _Dumper, allow_unicode=True, sort_keys=False),
            "branches": sorted(shown - self._shown[email]),
            "stem": str(path_of(renderer, f"{email}.yaml").absolute().with_suffix("")),
            "drafts": self._drafts[email],
            "taken": [
                f.name
                for f in renderer.fixtures(email)
                if self._file(f.file) not in self._drafts[email]
            ],
        }
        self._shown[email] |= shown
        return offer

    def _file(self, file: str) -> str:
        return str(path_of(self._renderer, file).absolute())

    def _read_existing(self, email: str) -> None:
        self._shown[email], self._drafts[email] = set(), []
        for fixture in self._renderer.fixtures(email):
            if not is_draft(self._renderer, email, fixture):
                with suppress(TemplateError):
                    context = self._renderer.read_fixture(fixture)
                    self._shown[email] |= self._branches(email, context, None)[0]
            elif not fixture.is_embedded:
                self._drafts[email].append(self._file(fixture.file))

    def _branches(self, email: str, context: Any, locale: str | None) -> tuple[set[str], str]:
        """How each condition came out, and the text of them all."""
        coverage = self._renderer.source_map(email, context, locale).coverage
        reached, shown = (coverage.reached, coverage.shown) if coverage else ((), ())
        outcomes = {f"{one.file}:{one.line}:{one.column}:{one in shown}" for one in reached}
        return {"rendered", *outcomes}, " ".join(one.condition for one in reached)


class _Snapshot:
    """The application's values as plain data. An object has the members that were read."""

    def __init__(self, parts: list[Reads]) -> None:
        self._parts = parts

    def context(self) -> dict[str, Any]:
        values, members = {}, defaultdict[str, dict[Path, list[Any]]](dict)
        for part in self._parts:
            for name, value in part.variables.items():
                # Each part may have been given an object of its own.
                values[name] = value
                members[name] |= part.members.get(id(value), {})
        return {name: self._plain(values[name], members[name], frozenset()) for name in values}

    def _plain(self, value: Any, known: Mapping[Path, list[Any]], within: frozenset[int]) -> Any:
        if type(value) in _SCALARS or id(value) in within:
            return value if type(value) in _SCALARS else None
        within |= {id(value)}
        members = {**known}
        for part in self._parts:
            members |= part.members.get(id(value), {})
        if () in members:  # Django has called it.
            return self._plain(members.pop(())[0], members, within)
        if is_iterator(value):
            value = max((part.taken_from(value) for part in self._parts), key=len)
        if isinstance(value, Mapping):
            read = self._fields(
                {p: v for p, v in members.items() if not hasattr(dict, str(p[0]))}, within
            )
            rest = {key: item for key, item in value.items() if key not in read}
            return read | {
                self._plain(k, {}, within): self._plain(v, {}, within) for k, v in rest.items()
            }
        is_text = isinstance(value, UUID) or hasattr(value, "splitlines")
        if is_text and all(hasattr(str, str(path[0])) for path in members):
            return str.__str__(str(value))[:]
        if isinstance(value, Iterable) and (not members or type(value) in (list, tuple)):
            return [self._plain(item, {}, within) for item in islice(value, _MOST_ITEMS)]
        fields = self._fields(members, within)
        with suppress(Exception):  # No template may have asked for it.
            fields[TEXT_KEY] = str.__str__(str(value))
        return fields

    def _fields(self, members: Mapping[Path, list[Any]], within: frozenset[int]) -> dict[Any, Any]:
        """Django reads `order.user.name` in one step, so `order.user` has only paths."""
        below: defaultdict[Hashable, dict[Path, list[Any]]] = defaultdict(dict)
        for path, values in members.items():
            if not isinstance(path[0], tuple):  # No file can hold a call.
                below[path[0]][path[1:]] = values
        return {
            key: self._plain(paths.pop(())[0], paths, within)
            if () in paths
            else self._fields(paths, within)
            for key, paths in below.items()
        }


def _pruned(context: dict[str, Any], is_faithful: Callable[[Any], bool], tested: set[str]) -> Any:
    """Without what makes no difference to the email, apart from the values of conditions."""
    paths: list[Path] = [(key,) for key in context]
    for path in paths:
        values = list(_values_at(context, path))
        is_scalar = all(type(value) in _SCALARS for value in values)
        if is_scalar and path[-1] in tested:
            continue
        # True stands for what is only tested or counted.
        tries = [True] if path[-1] == EACH else [_REMOVED] if is_scalar else [_REMOVED, True]
        shorter = next(filter(is_faithful, (_with(context, path, new) for new in tries)), None)
        if shorter is not None:
            context = shorter
            continue
        keys = (
            key for v in values for key in (v if type(v) is dict else [EACH] * (type(v) is list))
        )
        paths += ((*path, key) for key in dict.fromkeys(keys))
    return context


def _values_at(value: Any, path: Path) -> Iterator[Any]:
    if not path:
        yield value
    elif type(value) is list and path[0] == EACH:
        yield from (found for item in value for found in _values_at(item, path[1:]))
    elif type(value) is dict and path[0] in value:
        yield from _values_at(value[path[0]], path[1:])


def _with(value: Any, path: Path, new: object) -> Any:
    if not path:
        return new
    if type(value) is list and path[0] == EACH:
        return [_with(item, path[1:], new) for item in value]
    if type(value) is not dict or path[0] not in value:
        return value
    changed = {**value, path[0]: _with(value[path[0]], path[1:], new)}
    return {key: item for key, item in changed.items() if item is not _REMOVED}


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(Decimal, lambda dumper, n: dumper.represent_scalar("!decimal", str(n)))
