"""Reading a dotted name in a strict render: in Django's order, by the rules of every engine."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from django.template import Variable, VariableDoesNotExist

from renderers.runtime.access import ABSENT, SETTLED, attribute, read, settled
from renderers.runtime.methods import Method, accepts, is_function, is_unsafe


class Lookup(Variable):
    """A variable that fails where Django's own would go on with a wrong value."""

    __slots__ = ()

    def resolve(self, context: Any) -> Any:
        if self.translate:
            return super().resolve(context)
        value = context
        try:
            for name in self.lookups or ():
                if value is context:
                    innermost = context.dicts[-1]
                    value = innermost[name] if name in innermost else context.get(name, ABSENT)
                elif type(value) is dict and name in value:
                    value = value[name]
                else:
                    value = _member(value, name)
                if type(value) not in SETTLED and (value := _called(value)) is ABSENT:
                    raise VariableDoesNotExist("%s is missing", (self.var,))
        except Exception as error:
            # As a related row that does not exist is marked.
            if getattr(error, "silent_variable_failure", False):
                raise VariableDoesNotExist("%s is missing", (self.var,)) from None
            raise
        return value


def _member(owner: Any, name: str) -> Any:
    """A key, or else an attribute, or else an index."""
    is_mapping = isinstance(owner, Mapping)
    if not is_mapping and hasattr(type(owner), "__getitem__"):
        with suppress(TypeError, AttributeError, LookupError, ValueError):
            return owner[name]
    value = read(owner, name)
    if value is ABSENT and is_mapping:
        value = attribute(owner, name)
    return read(owner, int(name)) if value is ABSENT and name.isdecimal() else value


def _called(value: Any) -> Any:
    function = value.function if type(value) is Method else value
    if not is_function(function) or getattr(function, "do_not_call_in_templates", False):
        return settled(function)
    if is_unsafe(value):
        return ABSENT
    try:
        return settled(value())
    except TypeError:
        if accepts(function, 0):
            raise
        return ABSENT
