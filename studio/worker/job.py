"""One email to send, and the JSON in which it waits."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from datetime import UTC, datetime, timedelta
from typing import Any, Self

from renderers import RenderedEmail, TemplateError, check_name
from renderers.locales import normalize
from studio.mail import (
    Address,
    Addresses,
    Attachment,
    InvalidMessageError,
    check_headers,
    parse_address,
    parse_addresses,
    unsubscribe_headers,
)
from studio.worker import job_parts, values
from studio.worker.errors import InvalidJobError, NewerFormatError
from studio.worker.job_parts import typed

JOB_VERSION = 1
MAX_RECIPIENTS = 1000
PRIORITIES = range(-100, 101)
QUEUE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")

#: Fields that say when and how to send. Two jobs that differ only in these are the same message.
SCHEDULING = frozenset({"version", "queue", "priority", "send_at", "expires_at", "trace"})


@dataclass(frozen=True, slots=True, repr=False)
class Job:
    """An email to queue. It is checked when it is enqueued, and not when it is made."""

    template: str | None = None
    context: Mapping[str, Any] | None = None
    _: KW_ONLY
    #: In place of a template: an email that is rendered already.
    content: RenderedEmail | None = None
    to: Addresses | None = None
    cc: Addresses | None = None
    bcc: Addresses | None = None
    sender: str | Address | None = None
    reply_to: Addresses | None = None
    locale: str | None = None
    attachments: Sequence[Attachment] = ()
    headers: Mapping[str, str] | None = None
    unsubscribe: str | None = None
    tenant: str | None = None
    key: str | None = None
    queue: str = "default"
    priority: int = 0
    send_at: datetime | timedelta | None = None
    expires_at: datetime | timedelta | None = None
    #: The trace that enqueued the job, as W3C headers such as `traceparent`.
    trace: Mapping[str, str] | None = None

    def __repr__(self) -> str:
        return f"<Job {self.template or 'with content'}>"

    @classmethod
    def from_fields(cls, given: Mapping[str, Any]) -> Self:
        job_parts.only_known("A job", typed("A job", given, Mapping), _FIELDS)
        return cls(**given)

    def to_json(self) -> dict[str, Any]:
        """The job as plain data, or `InvalidJobError` if it could never be sent."""
        self._check()
        try:
            if self.template:
                check_name(self.template)
            if self.locale:
                normalize(self.locale)
            data = {
                **self._addressing(),
                **self._timing(),
                "template": self.template,
                "context": values.encode(self.context or {}),
                "content": self.content and job_parts.content_to_json(self.content),
                "locale": self.locale,
                "attachments": job_parts.attachments_to_json(self.attachments or ()),
                "tenant": self.tenant,
                "key": self.key,
                "queue": self.queue,
                "priority": self.priority,
                "trace": {k: typed(f"trace.{k}", v, str) for k, v in (self.trace or {}).items()},
            }
        except (InvalidMessageError, TemplateError) as error:
            raise InvalidJobError(str(error)) from error
        except RecursionError:
            raise InvalidJobError("The context holds itself, or is nested too deeply.") from None
        return {"version": JOB_VERSION} | {name: value for name, value in data.items() if value}

    @classmethod
    def from_json(cls, data: Any) -> Self:
        """Read parsed JSON, or raise `InvalidJobError` or `NewerFormatError`."""
        given = {k: v for k, v in typed("A job", data, dict).items() if v is not None}
        version = typed("version", given.pop("version", 1), int)
        if version > JOB_VERSION:
            raise NewerFormatError("The job", version, JOB_VERSION)
        try:
            for name in given.keys() & _READERS.keys():
                given[name] = _READERS[name](name, given[name])
        except InvalidMessageError as error:
            raise InvalidJobError(str(error)) from error
        except RecursionError:
            raise InvalidJobError("The context is nested too deeply.") from None
        job = cls.from_fields(given)
        job._check()
        return job

    def _check(self) -> None:
        for name, kind in _KINDS.items():
            if (value := getattr(self, name)) is not None:
                typed(name, value, kind)
                if kind is str and not (value.strip() and value.isprintable() and len(value) < 999):
                    raise InvalidJobError(f"{name} must be one line of 1 to 998 characters.")
        if (self.template is None) == (self.content is None):
            raise InvalidJobError("A job needs either a template or content, and not both.")
        if self.content and self.context:
            raise InvalidJobError("Content is sent as it is, so it takes no context.")
        if not QUEUE_NAME.fullmatch(typed("queue", self.queue, str)):
            raise InvalidJobError("A queue's name is up to 64 letters, digits, `_`, `-` and `.`.")
        if typed("priority", self.priority, int) not in PRIORITIES:
            raise InvalidJobError(f"priority must be from {PRIORITIES[0]} to {PRIORITIES[-1]}.")

    def _timing(self) -> dict[str, str]:
        given = {"send_at": self.send_at, "expires_at": self.expires_at}
        times = {name: moment(name, when) for name, when in given.items() if when is not None}
        now = datetime.now(UTC)
        if "expires_at" in times and times["expires_at"] <= max(now, times.get("send_at", now)):
            raise InvalidJobError("expires_at is in the past, or not after send_at.")
        return {name: when.isoformat() for name, when in times.items()}

    def _addressing(self) -> dict[str, Any]:
        lists = {}
        for name in ("to", "cc", "bcc", "reply_to"):
            if isinstance(given := getattr(self, name), Mapping):
                raise InvalidJobError(f"{name} must be an address or a list of them, not a dict.")
            lists[name] = [str(address) for address in parse_addresses(given)]
        count = len(lists["to"]) + len(lists["cc"]) + len(lists["bcc"])
        if not 0 < count <= MAX_RECIPIENTS:
            raise InvalidJobError(
                f"A job needs 1 to {MAX_RECIPIENTS} recipients in to, cc and bcc, and has {count}."
            )
        check_headers(self.headers or {})
        if self.unsubscribe is not None:
            unsubscribe_headers(self.unsubscribe)
        return lists | {
            "sender": self.sender and str(parse_address(self.sender)),
            "headers": dict(self.headers or {}),
            "unsubscribe": self.unsubscribe,
        }


def moment(name: str, when: datetime | timedelta) -> datetime:
    if isinstance(when, timedelta):
        try:
            return datetime.now(UTC) + when
        except OverflowError:
            raise InvalidJobError(f"{name} is too far away.") from None
    if typed(name, when, datetime).utcoffset() is None:
        raise InvalidJobError(f"{name} has no time zone. Give one, such as UTC.")
    return when


def _moment_from_json(name: str, text: Any) -> datetime:
    try:
        when = datetime.fromisoformat(text)
    except (TypeError, ValueError):
        raise InvalidJobError(f"{name} must look like 2030-01-31T09:00:00Z.") from None
    return moment(name, when)


_FIELDS = [each.name for each in fields(Job)]
_KINDS = {
    **dict.fromkeys(("template", "locale", "unsubscribe", "tenant", "key"), str),
    **dict.fromkeys(("context", "headers", "trace"), Mapping),
    "content": RenderedEmail,
    "attachments": Sequence,
}
_READERS: dict[str, Any] = {
    "context": lambda name, data: values.decode(data),
    "content": job_parts.content_from_json,
    "attachments": lambda name, data: tuple(
        map(job_parts.attachment_from_json, typed(name, data, list))
    ),
    "send_at": _moment_from_json,
    "expires_at": _moment_from_json,
}
