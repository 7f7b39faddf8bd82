"""A context as JSON. Values that JSON lacks become one-key objects: `{"$decimal": "9.90"}`."""

import math
from collections.abc import Callable, Mapping
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

from renderers import ObjectCopy, Traits, Unreadable
from studio.worker.errors import InvalidJobError


def encode(value: object, where: str = "context") -> Any:
    match value:
        # The commonest case, which would otherwise be found only after six others.
        case _ if type(value) is dict:
            return _encode_mapping(value, where)
        case str() if hasattr(value, "__html__"):
            # Were there a tag for it, any JSON that reaches a job could smuggle in markup.
            raise InvalidJobError(
                f"{where} is Markup, which a queue does not carry. Pass a plain string, and print"
                " it unescaped in the template."
            )
        case ObjectCopy():
            return {"$object": _encode_object_copy(value, where)}
        case Unreadable():
            return {"$unreadable": repr(value)}
        case int() if value.bit_length() > 10_000:
            raise InvalidJobError(f"{where} has more digits than JSON readers accept.")
        case None | str() | int():
            return value
        case float():
            if not math.isfinite(value):
                raise InvalidJobError(f"{where} is {value}, which JSON cannot hold.")
            return value
        case list() | tuple():
            return [encode(item, f"{where}[{index}]") for index, item in enumerate(value)]
        case Mapping():
            return _encode_mapping(value, where)
        case datetime():
            return _encode_datetime(value)
        case date():
            return {"$date": value.isoformat()}
        case time():
            return {"$time": value.isoformat()}
        case timedelta():
            return {"$duration": [value.days, value.seconds, value.microseconds]}
        case Decimal():
            return {"$decimal": str(value)}
        case UUID():
            return {"$uuid": str(value)}
    raise InvalidJobError(
        f"{where} is of type {type(value).__name__}, which a queue cannot store. Pass dicts, lists,"
        " text, numbers, dates, times, decimals, UUIDs, enums, dataclasses or pydantic models."
    )


def decode(value: Any) -> Any:
    if isinstance(value, list):
        return [decode(item) for item in value]
    if not isinstance(value, dict):
        return value
    if len(value) == 1 and (tag := next(iter(value))) in _READERS:
        try:
            return _READERS[tag](value[tag])
        except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError):
            raise InvalidJobError(f"The context has a {tag} that cannot be read.") from None
    return {key: item if type(item) is str else decode(item) for key, item in value.items()}


def _encode_mapping(value: Mapping[Any, Any], where: str) -> dict[str, Any]:
    items = {
        key: item if type(item) is str else encode(item, f"{where}.{key}")
        for key, item in value.items()
    }
    looks_tagged = len(items) == 1 and next(iter(items)) in _READERS
    if not looks_tagged and all(
        issubclass(kind, str) and not issubclass(kind, ObjectCopy) for kind in set(map(type, items))
    ):
        return items
    if any(isinstance(key, tuple) for key in items):
        raise InvalidJobError(f"{where} has a tuple as a key, which a queue cannot store.")
    return {"$pairs": [[encode(key, f"A key of {where}"), item] for key, item in items.items()]}


def _encode_object_copy(value: ObjectCopy, where: str) -> dict[str, Any]:
    traits = {name: getattr(value._traits, name) for name in Traits.__slots__}
    unusual = {name: trait for name, trait in traits.items() if trait != getattr(Traits(), name)}
    return {"data": encode(value._data, where), **encode(unusual, where)}


def _encode_datetime(value: datetime) -> dict[str, Any]:
    # zoneinfo has a zone's name in `key`, and pytz in `zone`. Others know only "CEST".
    zone = getattr(value.tzinfo, "key", None) or getattr(value.tzinfo, "zone", None)
    offset, name = value.utcoffset(), value.tzname()
    if not zone and offset is not None and name and name != timezone(offset).tzname(None):
        return {"$zoned": [value.isoformat(), name]}
    return {"$datetime": value.isoformat() + (f"[{zone}]" if zone else "")}


def _read_object_copy(parts: dict[str, Any]) -> ObjectCopy:
    given = {name: decode(part) for name, part in parts.items()}
    return ObjectCopy._make(given.pop("data"), Traits(**given))


def _read_zoned(parts: list[str]) -> datetime:
    moment, name = datetime.fromisoformat(parts[0]), parts[1]
    return moment.replace(tzinfo=timezone(moment.utcoffset(), name))  # type: ignore[arg-type]


def _read_datetime(text: str) -> datetime:
    moment, _, zone = text.removesuffix("]").partition("[")
    parsed = datetime.fromisoformat(moment)
    if not zone:
        return parsed
    if parsed.tzinfo is None:
        return parsed.replace(tzinfo=ZoneInfo(zone))
    return parsed.astimezone(ZoneInfo(zone))


def _read_duration(parts: list[int]) -> timedelta:
    days, seconds, microseconds = parts
    return timedelta(days, seconds, microseconds)


_READERS: dict[str, Callable[[Any], object]] = {
    "$datetime": _read_datetime,
    "$date": date.fromisoformat,
    "$time": time.fromisoformat,
    "$duration": _read_duration,
    "$decimal": lambda number: Decimal(str(number)),
    "$uuid": UUID,
    "$object": _read_object_copy,
    "$unreadable": lambda reason: Unreadable(str(reason)),
    "$zoned": _read_zoned,
    "$pairs": lambda pairs: {decode(key): decode(item) for key, item in pairs},
}
