"""Translated messages with values in them: `{% trans %}`, `_()` and the `t` helper."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from renderers.errors import MissingVariableError, TemplateRenderError
from renderers.runtime.printing import printable
from renderers.runtime.run import CURRENT_RUN
from renderers.skeleton import HOLE, Skeleton

_PLACEHOLDER = re.compile(r"%(?:\((\w+)\)[sdi]|%)")


@lru_cache(maxsize=2048)
def _with_holes(message: str) -> tuple[str, tuple[str, ...]]:
    names = tuple(name for name in _PLACEHOLDER.findall(message) if name)
    text = _PLACEHOLDER.sub(lambda m: HOLE if m[1] else "%", message.replace(HOLE, "\ufffd"))
    return text, names


class Message:
    """A message in the render's language. Its `text` has a hole for each of its `values`.

    `authored` says that the message and its plural are written in the template. They and their
    translations are then markup. A message that comes from a variable stays a value unless a
    catalogue translates it.
    """

    __slots__ = ("_counts", "_from_data", "_id", "_names", "_pattern", "text")

    def __init__(
        self, message: str, authored: bool, plural: str | None, count: Any, context: str | None
    ) -> None:
        self._id = message
        self._counts = None if plural is None else {"count": count, "num": count}
        try:
            number = 1 if plural is None else float(count)
        except (TypeError, ValueError):
            raise TemplateRenderError("the count of a plural message must be a number") from None
        found = CURRENT_RUN.get().language.translate(message, plural, number, context)
        self._from_data = found if not authored and (found is message or found is plural) else None
        split = _with_holes if self._from_data is None else _with_holes.__wrapped__
        self._pattern, self._names = split(found)
        self.text = self._pattern if self._from_data is None else HOLE

    def values(self, given: Mapping[str, Any]) -> list[str]:
        if self._counts:
            given = {**self._counts, **given}
        if self._from_data is not None and not given:
            return [self._from_data]
        values = []
        for name in self._names:
            if name not in given:
                raise self._lacking(name)
            values.append(value if type(value := given[name]) is str else printable(value))
        if self._from_data is None:
            return values
        skeleton = Skeleton((self._pattern,), values)
        CURRENT_RUN.get().budget.allocate(skeleton.size)
        return [skeleton.plain()]

    def _lacking(self, name: str) -> MissingVariableError:
        if self._from_data is not None:  # Its text is a recipient's, and so is not quoted.
            return MissingVariableError(
                "a message that comes from a variable has a %(name)s for which the template "
                "gives no value"
            )
        return MissingVariableError(
            f"the message {self._id!r}, in {CURRENT_RUN.get().language.locale}, has %({name})s, "
            "but the template gives no such value",
            name=name,
        )


def translate(
    message: str,
    values: Mapping[str, Any],
    *,
    authored: bool,
    plural: str | None = None,
    count: Any = 1,
    context: str | None = None,
) -> Skeleton:
    found = Message(message, authored, plural, count, context)
    return Skeleton((found.text,), found.values(values))
