"""The settings that both frameworks take."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from renderers import MissingExtraError, TemplateError
from renderers.config import Config, read_setting
from renderers.suggestions import did_you_mean

if TYPE_CHECKING:
    from studio.worker import MailQueue

_TEXTS = ("QUEUE", "FALLBACK")
_LISTS = ("TRANSPORT", "EMAILS")
_OF_CONFIG = {"FROM", *(one.name.upper() for one in fields(Config))} - {"SENDER", "LINES"}


@dataclass(frozen=True)
class ApplicationSettings:
    """Those of delivery and of finding emails, and any key of `mailstudio.toml` in capitals."""

    queue_url: str | None = None
    fallback: str | None = None
    transports: tuple[str, ...] = ()
    emails: tuple[str, ...] = ()
    #: By the field of `Config`.
    config: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        """Raises `ValueError` for the first that is wrong."""
        values = {key: read_one(key, value) for key, value in given.items() if value is not None}
        return cls(
            values.pop("QUEUE", os.environ.get("MAILSTUDIO_QUEUE")),
            values.pop("FALLBACK", os.environ.get("MAILSTUDIO_FALLBACK")),
            values.pop("TRANSPORT", ()),
            values.pop("EMAILS", ()),
            {"sender" if key == "FROM" else key.lower(): value for key, value in values.items()},
        )

    def forward_spool(self) -> None:
        """Opening the queue starts to forward the jobs that an earlier run left in its fallback."""
        if self.fallback and self.queue_url:
            from studio.worker import QueueError

            with suppress(QueueError, MissingExtraError):  # The first enqueue reports it.
                self.queue  # noqa: B018

    @cached_property
    def queue(self) -> "MailQueue":
        from studio.worker import MailQueue
        from studio.worker.store import DEFAULT_URL

        return MailQueue(self.queue_url or DEFAULT_URL, fallback=self.fallback)


def read_one(key: str, value: Any) -> Any:
    if key in _TEXTS:
        if not isinstance(value, str) or "://" not in value:
            raise ValueError(f"{key} must be a URL, such as sqlite:///mail.db")
        return value
    if key in _LISTS:
        values = [value] if isinstance(value, str) else value
        if not isinstance(values, list | tuple) or not all(isinstance(v, str) for v in values):
            raise ValueError(f"{key} must be text, or a list of texts")
        return tuple(values)
    if key not in _OF_CONFIG:
        hint = did_you_mean(str(key).upper(), [*_TEXTS, *_LISTS, *_OF_CONFIG])
        raise ValueError(f"there is no setting {key!r}.{hint}")
    try:
        return read_setting(key.lower(), list(value) if isinstance(value, tuple) else value)
    except TemplateError as error:
        raise ValueError(error.message.replace(key.lower(), key, 1)) from None
