"""Compiling `order.lines[0].price`."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import Any

from renderers.engines.liquid.access import SPECIAL_KEYS, read
from renderers.engines.liquid.frame import Evaluator, Frame
from renderers.engines.liquid.markup import AUTHORS
from renderers.engines.liquid.values import Missing, lenient
from renderers.runtime.access import ABSENT, SETTLED, settled
from renderers.runtime.methods import is_function, permitted

_READY = SETTLED | AUTHORS


def compile_path(name: str, segments: Sequence[str | int | Evaluator]) -> Evaluator:
    """`name` is the path as it is written. A segment in brackets may itself be compiled."""
    missing = Missing(name)
    root, *keys = segments

    if any(map(callable, segments)):

        def computed(frame: Frame) -> Any:
            frame.budget.check_time()
            first, *rest = (lenient(key(frame)) if callable(key) else key for key in segments)
            return _follow(_variable(frame, first), rest, missing)

        return computed

    # Nearly every path is one or two keys of plain dicts, so those are tried first.
    def variable(frame: Frame) -> Any:
        value = frame.variables.get(root, ABSENT)  # type: ignore[arg-type]
        return value if type(value) in _READY else _follow(_variable(frame, root), keys, missing)

    def field(frame: Frame) -> Any:
        parent = frame.variables.get(root)  # type: ignore[arg-type]
        if type(parent) is not dict:
            return _follow(_variable(frame, root), keys, missing)
        value = parent.get(key, ABSENT)
        return value if type(value) in _READY else _follow(parent, keys, missing)

    if len(keys) == 1:
        key = keys[0]
        return field
    return (lambda frame: _follow(_variable(frame, root), keys, missing)) if keys else variable


def _variable(frame: Frame, name: Any) -> Any:
    if not isinstance(name, str):
        return ABSENT
    if name in frame.variables:
        return frame.variables[name]
    if name in ("now", "today"):
        return datetime.now() if name == "now" else date.today()
    return frame.registers.get(("counter", name), ABSENT)


def _follow(value: Any, keys: Sequence[Any], missing: Missing) -> Any:
    for key in keys:
        if type(value) is dict and type(key) is str and (key in value or key not in SPECIAL_KEYS):
            value = value.get(key, ABSENT)
        elif value is ABSENT or value is None:
            return missing
        elif type(value) is Missing:
            found = read(value.lenient, key)
            value = Missing(value.name, None if found is ABSENT else found)
        elif (value := read(_called(value), key)) is ABSENT:
            break
    if type(value) in _READY:
        return value
    return missing if value is ABSENT else settled(_called(value))


def _called(value: Any) -> Any:
    """Liquid has no calls, so a function in the context stands for its result."""
    return permitted(value)() if callable(value) and is_function(value) else value
