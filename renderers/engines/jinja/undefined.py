"""What stands in for a variable that the context lacks."""

from typing import Any, NoReturn

from jinja2 import Undefined

from renderers.errors import MissingVariableError, TemplateRenderError


class ComputedKey(str):
    """A key that a filter looked up. It may be a recipient's data, which errors do not quote."""

    __slots__ = ()


class MissingKeyError(Exception):
    """Carries a `ComputedKey` to where it can be compared with the template's source."""


class Missing(Undefined):
    """Jinja's own behaviour: it is false, empty, and prints as nothing."""

    __slots__ = ()

    def fail(self, *_: object) -> NoReturn:
        if isinstance(self._undefined_name, ComputedKey):
            raise MissingKeyError(self._undefined_name)
        raise MissingVariableError(
            self._undefined_hint
            or f"{self._undefined_name!r} is not in the context. Pass it, test it with "
            "{% if %}, or give it a |default",
            name=self._undefined_name,
        )

    _fail_with_undefined_error = __abs__ = __round__ = __index__ = __int__ = __float__ = fail
    __lt__ = __le__ = __gt__ = __ge__ = __neg__ = __pos__ = fail
    __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = fail
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = __rpow__ = fail


class StrictMissing(Missing):
    """It can be tested and defaulted, but not printed or looped over."""

    __slots__ = ()
    __str__ = __repr__ = __iter__ = __len__ = Missing.fail

    def __contains__(self, _: object) -> bool:
        return False


class MissingDefault(StrictMissing):
    """A key that a `Counter` or a `defaultdict` lacks. `== 0` on it must not be quietly false."""

    __slots__ = ()
    __eq__ = __ne__ = Missing.fail
    __hash__ = Missing.__hash__


#: The value of `x if false`, which may be printed even in a strict render.
NOTHING = Missing("an inline if has no else")


def lenient(value: Any) -> Any:
    """Let a filter or function in a condition take a missing value as an empty one."""
    if isinstance(value, StrictMissing):
        return Missing(value._undefined_hint, name=value._undefined_name)
    return value


def refuse(what: str) -> NoReturn:
    raise TemplateRenderError(f"a template cannot {what}")
