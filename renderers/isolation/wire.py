"""Messages between a renderer and its child. Both ends take only the types listed here."""

import io
import pickle
import struct
from collections.abc import ItemsView, Iterator, KeysView, Mapping, ValuesView
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from enum import Enum
from typing import IO, Any
from uuid import UUID
from zoneinfo import ZoneInfo

from markupsafe import Markup

from renderers import errors
from renderers.config import Config
from renderers.email import Image, RenderedEmail
from renderers.engines.outline import Include, Mention, Outline, Variable
from renderers.files.front_matter import FrontMatter
from renderers.files.names import SearchPath
from renderers.finishing.places import Kind, Landing, Place
from renderers.limits import Limits
from renderers.pipeline.core import PipelineOptions
from renderers.pipeline.records import Description, Trace
from renderers.runtime.kinds import lazy_text, read_once
from renderers.runtime.object_copies import ObjectCopy, Unreadable

#: Besides None, booleans, numbers, text, bytes, lists, tuples, sets and dicts.
PLAIN_DATA: frozenset[type] = frozenset(
    {date, datetime, time, timedelta, timezone, ZoneInfo, Decimal, UUID, dict}
)
_ERRORS: set[type] = {errors.TemplateError, *errors.TemplateError.__subclasses__()}
_ERRORS |= {errors.MissingVariableError, errors.UnknownHelperError, errors.MissingExtraError}
_RESULTS: set[type] = {RenderedEmail, Image, Trace, Landing, Place, Kind, Description, FrontMatter}
_MESSAGES = PLAIN_DATA | _ERRORS | _RESULTS | {Markup, Config, SearchPath, Limits, PipelineOptions}
_MESSAGES |= {Outline, Variable, Include, Mention, str, list, tuple}


def _itself(value: Any) -> Any:
    return value


_KNOWN: tuple[Any, ...] = (*_MESSAGES, _itself)
_BY_NAME = {(kind.__module__, kind.__name__): kind for kind in _KNOWN}

#: Seconds for a child to report a timeout itself, with a file and a line, before it is ended.
GRACE = 0.5

_LENGTH = struct.Struct("!Q")


class _Pickler(pickle.Pickler):
    allowed: frozenset[type]

    def reducer_override(self, value: Any) -> Any:
        if value is _itself or value is str or value is list:
            return NotImplemented
        if isinstance(value, ZoneInfo):
            return ZoneInfo, (value.key,)
        if isinstance(value, Markup) and Markup in self.allowed:
            return Markup, (str(value),)
        if (value if isinstance(value, type) else type(value)) in self.allowed:
            return NotImplemented
        if isinstance(value, ObjectCopy):
            return _itself, (value._data,)
        if isinstance(value, Unreadable):
            raise errors.TemplateRenderError(repr(value))
        if isinstance(value, Enum):
            return _itself, (value.value,)
        if isinstance(value, Iterator):
            return list, ([*map(read_once, value)],)
        if type(text := lazy_text(value)) is str and not isinstance(value, Markup):
            return str, (text,)
        if isinstance(value, Mapping):
            return dict, (list(value.items()),)
        # What engines hand to helpers: their own kinds of text and list, ranges and views.
        if self.allowed is _MESSAGES:
            if isinstance(value, str):
                return str, (str(value),)
            if isinstance(value, list | tuple | range | ItemsView | KeysView | ValuesView):
                return tuple if isinstance(value, tuple) else list, (list(value),)
        raise errors.TemplateRenderError(
            "untrusted templates take and give only plain data (text, numbers, dates, lists and "
            f"dicts), not a {type(value).__name__}"
        )


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return _BY_NAME[module, name]


def encode(message: object, allowed: frozenset[type] = _MESSAGES) -> bytes:
    stream = io.BytesIO()
    pickler = _Pickler(stream, pickle.HIGHEST_PROTOCOL)
    pickler.allowed = allowed
    try:
        pickler.dump(message)
    except RecursionError:
        raise errors.TemplateRenderError("the data nests too deeply") from None
    return stream.getvalue()


def decode(data: bytes) -> Any:
    return _Unpickler(io.BytesIO(data)).load()


def send(stream: IO[bytes], message: object) -> None:
    data = encode(message)
    stream.write(_LENGTH.pack(len(data)) + data)
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    """Raises `EOFError` once the other end is gone."""
    header = stream.read(_LENGTH.size)
    if len(header) == _LENGTH.size:
        (size,) = _LENGTH.unpack(header)
        if len(data := stream.read(size)) == size:
            return decode(data)
    raise EOFError
