"""One email to send, and the JSON in which it waits."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, fields, replace
from datetime import UTC, datetime, timedelta
from typing import Any, ClassVar, Protocol, Self, TypedDict
from urllib.parse import urlsplit

from renderers import RenderedEmail, TemplateError, check_name, plain_data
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
from studio.mail.message import check_message_id, full_message_id
from studio.worker.errors import InvalidJobError, NewerFormatError
from studio.worker.jobs import parts as job_parts
from studio.worker.jobs import values
from studio.worker.jobs.parts import typed

JOB_VERSION = 3
MAX_RECIPIENTS = 1000
_ADDRESS_LISTS = ("to", "cc", "bcc", "reply_to")
PRIORITIES = range(-100, 101)
QUEUE_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")

#: Two jobs that differ only in these fields are the same message.
_SCHEDULING = frozenset({"version", "queue", "priority", "send_at", "expires_at", "trace"})


class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Any]]


class _PydanticModel(Protocol):
    def model_dump(self) -> object: ...


Context = Mapping[str, Any] | _Dataclass | _PydanticModel


class JobFields(TypedDict, total=False):
    """The keyword arguments of `Job`, for the signature of `enqueue`."""

    content: RenderedEmail | None
    to: Addresses | None
    cc: Addresses | None
    bcc: Addresses | None
    sender: str | Address | None
    reply_to: Addresses | None
    return_path: str | Address | None
    subject: str | None
    locale: str | None
    attachments: Sequence[Attachment]
    alternatives: Sequence[Attachment]
    headers: Mapping[str, str] | None
    shown: Mapping[str, str] | None
    tags: Sequence[str]
    metadata: Mapping[str, Any] | None
    track_opens: bool | None
    track_clicks: bool | None
    unsubscribe: str | bool | None
    view_in_browser: timedelta | None
    tenant: str | None
    key: str | None
    digest: str | None
    queue: str
    priority: int
    send_at: datetime | timedelta | None
    expires_at: datetime | timedelta | None
    trace: Mapping[str, str] | None


@dataclass(frozen=True, slots=True, repr=False)
class Job:
    """An email to queue. It is checked when it is enqueued, and not when it is made."""

    template: str | None = None
    context: Context | None = None
    _: KW_ONLY
    #: In place of a template: an email that is rendered already.
    content: RenderedEmail | None = None
    to: Addresses | None = None
    cc: Addresses | None = None
    bcc: Addresses | None = None
    sender: str | Address | None = None
    reply_to: Addresses | None = None
    #: Where bounces go.
    return_path: str | Address | None = None
    #: Wins over the email's own. Only this can make a subject empty.
    subject: str | None = None
    locale: str | None = None
    attachments: Sequence[Attachment] = ()
    #: Further forms of the body, such as `text/calendar`.
    alternatives: Sequence[Attachment] = ()
    headers: Mapping[str, str] | None = None
    #: What the To or Cc header says, where that is not who gets the email.
    shown: Mapping[str, str] | None = None
    #: For a provider's reports and webhooks.
    tags: Sequence[str] = ()
    metadata: Mapping[str, Any] | None = None
    #: None leaves it to the provider's own settings.
    track_opens: bool | None = None
    track_clicks: bool | None = None
    #: A URL for one-click unsubscribe, or True for the recipient pages' own.
    unsubscribe: str | bool | None = None
    #: How long the web version is kept.
    view_in_browser: timedelta | None = None
    #: In content, this and a variable's name stand for a link that only the worker can make.
    link_placeholder: str | None = None
    tenant: str | None = None
    key: str | None = None
    #: Waiting jobs that share this, their template and their recipients go out as one email.
    digest: str | None = None
    queue: str = "default"
    priority: int = 0
    send_at: datetime | timedelta | None = None
    expires_at: datetime | timedelta | None = None
    #: The trace that enqueued the job, as W3C headers such as `traceparent`.
    trace: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        # The addresses are read more than once, which would find a generator empty.
        for name in _ADDRESS_LISTS:
            if isinstance(given := getattr(self, name), Iterator):
                object.__setattr__(self, name, tuple(given))

    def __repr__(self) -> str:
        return f"<Job {self.template or 'with content'}>"

    @property
    def variables(self) -> Mapping[str, Any]:
        """The context of a job that was read from a queue."""
        return self.context if isinstance(self.context, Mapping) else {}

    @property
    def name(self) -> str | None:
        """Which email this is, where that is known."""
        return self.content.name if self.content else self.template

    @property
    def has_expired(self) -> bool:
        return bool(self.expires_at and moment("expires_at", self.expires_at) <= datetime.now(UTC))

    def with_links(self, links: Mapping[str, str]) -> Self:
        """The job with these links, by their variables' names, in its context or its content."""
        if not self.content:
            return replace(self, context={**self.variables, **links})
        if not self.link_placeholder:
            return self
        urls = {f"{self.link_placeholder}{name}": url for name, url in links.items()}
        return replace(self, content=job_parts.with_urls(self.content, urls))

    def recipients_by_field(self) -> dict[str, list[str]]:
        lists = {"to": self.to, "cc": self.cc, "bcc": self.bcc}
        return {name: [a.email for a in parse_addresses(each)] for name, each in lists.items()}

    def recipients(self) -> list[str]:
        """The bare addresses, each once, in the order by which a record numbers them."""
        everyone = parse_addresses(self.to) + parse_addresses(self.cc) + parse_addresses(self.bcc)
        return list({each.email: None for each in everyone})

    @classmethod
    def from_fields(cls, given: Mapping[str, Any]) -> Self:
        job_parts.only_known("A job", typed("A job", given, Mapping), _FIELDS)
        return cls(**given)

    def to_json(self) -> dict[str, Any]:
        """The job as plain data, or `InvalidJobError` if it could never be sent."""
        self._check()
        if self.content and self.subject is None and not str(self.content.subject).strip():
            raise InvalidJobError("The content has no subject. Give it one, or give the job one.")
        try:
            if self.template:
                check_name(self.template)
            if self.locale:
                normalize(self.locale)
            data = {
                **self._addressing(),
                **self._timing(),
                "template": self.template,
                "context": self._plain_context(),
                "content": self.content and job_parts.content_to_json(self.content),
                "locale": self.locale,
                "attachments": job_parts.attachments_to_json(self.attachments or ()),
                "alternatives": job_parts.attachments_to_json(self.alternatives or ()),
                "view_in_browser": self.view_in_browser and self.view_in_browser.total_seconds(),
                "link_placeholder": self.link_placeholder,
                "tags": [typed("A tag", tag, str) for tag in self.tags or ()],
                "metadata": self.metadata and values.encode(plain_data(self.metadata), "metadata"),
                "digest": self.digest,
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
        data = {name: value for name, value in data.items() if value}
        if self.subject is not None:
            data["subject"] = typed("subject", plain_data(self.subject), str)
        tracking = {"track_opens": self.track_opens, "track_clicks": self.track_clicks}
        data |= {name: value for name, value in tracking.items() if value is not None}
        return {"version": JOB_VERSION} | data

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
        typed("context", job.context or {}, Mapping)
        typed("subject", given.get("subject", ""), str)
        return job

    def _plain_context(self) -> Any:
        context = {} if self.context is None else plain_data(self.context)
        if not isinstance(context, Mapping):
            raise InvalidJobError(
                "context must be a dict, a dataclass or a pydantic model,"
                f" not {type(self.context).__name__}."
            )
        if self.digest and "digest" in context:
            raise InvalidJobError("A digest's context gets the variable `digest`, so it has none.")
        return values.encode(context)

    def _check(self) -> None:
        for name, kind in _KINDS.items():
            if (value := getattr(self, name)) is not None:
                check_text(name, value) if kind is str else typed(name, value, kind)
        if not isinstance(self.unsubscribe, bool | None):
            check_text("unsubscribe", self.unsubscribe)
        if (self.template is None) == (self.content is None):
            raise InvalidJobError("A job needs either a template or content, and not both.")
        if self.content and self.context:
            raise InvalidJobError("Content is sent as it is, so it takes no context.")
        is_bare = self.subject is None and not (self.attachments or self.alternatives)
        if self.content and is_bare and not (self.content.html or self.content.text):
            raise InvalidJobError("content needs html, text or both.")
        if self.digest and (self.content or self.attachments or self.alternatives):
            raise InvalidJobError("A digest's job takes a template, and no attachments or content.")
        if self.view_in_browser is not None and self.view_in_browser <= timedelta(0):
            raise InvalidJobError("view_in_browser is how long the page is kept, such as 30 days.")
        if isinstance(self.tags, str):
            raise InvalidJobError("tags must be a list, not str.")
        if self.view_in_browser and self.content and not self.link_placeholder:
            raise InvalidJobError("view_in_browser needs a template, to put its link into.")
        check_queue_name(self.queue)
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
        for name in _ADDRESS_LISTS:
            if isinstance(given := getattr(self, name), Mapping):
                raise InvalidJobError(f"{name} must be an address or a list of them, not a dict.")
            lists[name] = list(map(str, parse_addresses(given)))
        count = len(lists["to"]) + len(lists["cc"]) + len(lists["bcc"])
        if not 0 < count <= MAX_RECIPIENTS:
            raise InvalidJobError(
                f"A job needs 1 to {MAX_RECIPIENTS} recipients in to, cc and bcc, and has {count}."
            )
        check_headers(self.headers or {})
        for name, value in (self.headers or {}).items():
            if name.lower() == "message-id":
                check_message_id(full_message_id(value, "example.com"))
        if isinstance(self.unsubscribe, str):
            unsubscribe_headers(self.unsubscribe)
        elif self.unsubscribe and count > 1:
            raise InvalidJobError("An unsubscribe link is one person's, so it needs one recipient.")
        elif self.unsubscribe and self.queue == "default":
            raise InvalidJobError(
                "An unsubscribe link stops all mail of its job's named queue, and `default` has"
                ' the password resets too. Give the list a queue of its own: queue="newsletter".'
            )
        for name, text in (self.shown or {}).items():
            job_parts.only_known("shown", [name], ["To", "Cc"])
            typed(f"shown's {name}", text, str)
        return lists | {
            "sender": self.sender and str(parse_address(self.sender)),
            "return_path": self.return_path and parse_address(self.return_path).email,
            "shown": dict(self.shown or {}),
            "headers": dict(self.headers or {}),
            "unsubscribe": self.unsubscribe,
        }


def message_text(data: Mapping[str, Any]) -> str:
    """A job's JSON as text that is the same for every copy of one message."""
    message = {name: value for name, value in data.items() if name not in _SCHEDULING}
    if "content" in message:
        message.pop("locale", None)
        message["content"] = {k: v for k, v in message["content"].items() if k != "name"}
    placeholder = message.pop("link_placeholder", None)
    text = json.dumps(message, sort_keys=True)
    return text.replace(urlsplit(placeholder).netloc, "") if placeholder else text


def check_text(name: str, text: Any) -> None:
    if not (typed(name, text, str).strip() and text.isprintable() and len(text) < 999):
        raise InvalidJobError(f"{name} must be one line of 1 to 998 characters.")


def check_queue_name(name: str) -> str:
    if not QUEUE_NAME.fullmatch(typed("queue", name, str)):
        raise InvalidJobError("A queue's name is up to 64 letters, digits, `_`, `-` and `.`.")
    return name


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


def _duration_from_json(name: str, seconds: Any) -> timedelta:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(seconds, bool):
            return timedelta(seconds=seconds)
    raise InvalidJobError(f"{name} must be a number of seconds.")


def _attachments_from_json(name: str, data: Any) -> tuple[Attachment, ...]:
    return tuple(map(job_parts.attachment_from_json, typed(name, data, list)))


_FIELDS = dict.fromkeys(each.name for each in fields(Job))
_KINDS = {
    **dict.fromkeys(("template", "locale", "tenant", "key", "digest", "link_placeholder"), str),
    **dict.fromkeys(("headers", "shown", "metadata", "trace"), Mapping),
    **dict.fromkeys(("track_opens", "track_clicks"), bool),
    "content": RenderedEmail,
    **dict.fromkeys(("attachments", "alternatives", "tags"), Sequence),
    "view_in_browser": timedelta,
}
_READERS: dict[str, Any] = {
    "context": lambda name, data: values.decode(data),
    "metadata": lambda name, data: values.decode(data),
    "tags": lambda name, data: tuple(typed(name, data, list)),
    "content": job_parts.content_from_json,
    "attachments": _attachments_from_json,
    "alternatives": _attachments_from_json,
    "view_in_browser": _duration_from_json,
    "send_at": _moment_from_json,
    "expires_at": _moment_from_json,
}
