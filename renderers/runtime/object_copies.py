"""Data that takes an object's place, so that a template reads it as it would read the object."""

from dataclasses import dataclass, field
from typing import Any, Self

from renderers.errors import TemplateRenderError
from renderers.runtime.failures import no_text
from renderers.runtime.run import is_strict


class Unreadable:
    """In place of a property that failed, or of a method: using it is an error, and never false."""

    __slots__ = ("_reason",)

    def __init__(self, reason: str) -> None:
        self._reason = reason

    def __repr__(self) -> str:
        return self._reason

    def _refuse(self) -> None:
        if is_strict():
            raise TemplateRenderError(self._reason)

    def __bool__(self) -> bool:
        self._refuse()
        return False

    def __str__(self) -> str:
        self._refuse()
        return ""

    def __getattr__(self, name: str) -> Any:
        if name[0] != "_":
            self._refuse()
        raise AttributeError(name)


@dataclass(frozen=True, slots=True)
class Traits:
    """What a template can see of an object besides its data."""

    attributes: dict[str, Any] = field(default_factory=dict)
    #: The names of a named tuple's items.
    fields: list[str] = field(default_factory=list)
    #: The result of its own `__str__`.
    text: str | None = None
    is_true: bool = True


class ObjectCopy:
    """Text, a whole number, a tuple or a dict that has the `Traits` of the object it came from.

    As in a named tuple, its own names start with an underscore to leave the others to the object.
    """

    _data: Any
    _traits: Traits

    @classmethod
    def _make(cls, data: Any, traits: Traits) -> Self:
        made = _BY_TYPE[type(data)](data)
        vars(made).update(zip(traits.fields, data if traits.fields else (), strict=True))
        if traits.fields:
            made._fields = tuple(traits.fields)
        made._data, made._traits = data, traits
        return made  # type: ignore[no-any-return]

    def __getattr__(self, name: str) -> Any:
        if name[0] != "_":
            if name in self._traits.attributes:
                return self._traits.attributes[name]
            if isinstance(self, dict) and name in self:
                return self[name]
        raise AttributeError(name, name=name)

    def __bool__(self) -> bool:
        return self._traits.is_true

    def __str__(self) -> str:
        if self._traits.text is not None:
            return self._traits.text
        if isinstance(self, dict | tuple) and is_strict():
            raise no_text("record")
        return str(self._data)


class _Text(ObjectCopy, str):
    pass


class _Number(ObjectCopy, int):
    pass


class _Row(ObjectCopy, tuple[Any, ...]):
    pass


class _Record(ObjectCopy, dict[str, Any]):
    pass


_BY_TYPE: dict[type, Any] = {str: _Text, int: _Number, list: _Row, dict: _Record}
