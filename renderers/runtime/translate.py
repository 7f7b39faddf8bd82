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
def _with_holes(message: str) -> tuple[tuple[str], tuple[str, ...]]:
    names = tuple(name for name in _PLACEHOLDER.findall(message) if name)
    text = _PLACEHOLDER.sub(lambda m: HOLE if m[1] else "%", message.replace(HOLE, "\ufffd"))
    return (text,), names


def translate(
    message: str,
    values: Mapping[str, Any],
    *,
    authored: bool,
    plural: str | None = None,
    count: Any = 1,
    context: str | None = None,
) -> Skeleton:
    """Look `message` up, and put a hole with its value at each `%(name)s`.

    `authored` says that the message and its plural are written in the template. They and their
    translations are then markup. A message that comes from a variable stays a value unless a
    catalogue translates it.
    """
    run = CURRENT_RUN.get()
    if plural is not None:
        values = {"count": count, "num": count, **values}
        try:
            count = float(count)
        except (TypeError, ValueError):
            raise TemplateRenderError("the count of a plural message must be a number") from None
    translation = run.language.translate(message, plural, count, context)
    from_data = not authored and (translation is message or translation is plural)
    if from_data and not values:
        return Skeleton((HOLE,), [translation])
    chunks, names = (_with_holes.__wrapped__ if from_data else _with_holes)(translation)
    try:
        skeleton = Skeleton(chunks, [printable(values[name]) for name in names])
    except KeyError as error:
        if from_data:  # Its text is a recipient's, and so is not quoted.
            raise MissingVariableError(
                "a message that comes from a variable has a %(name)s for which the template "
                "gives no value"
            ) from None
        raise MissingVariableError(
            f"the message {message!r}, in {run.language.locale}, has %({error.args[0]})s, "
            "but the template gives no such value",
            name=error.args[0],
        ) from None
    if from_data:
        run.budget.allocate(skeleton.size)
        return Skeleton((HOLE,), [skeleton.plain()])
    return skeleton
