"""What a store keeps for each job: where it stands, its trail, and its content."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any, Self, TypeVar

from studio.worker.errors import NewerFormatError
from studio.worker.jobs.audit import Event, extended

#: A bulk write takes this many jobs, or characters.
PAGE_JOBS = 500
PAGE_SIZE = 4 * 1024 * 1024

_DAY = 86_400.0
#: How long after it finished a job still holds its key, its content, and its trail.
DEDUPE_WINDOW = _DAY
KEEP_FAILED_CONTENT = 7 * _DAY
KEEP_TRAIL = 30 * _DAY

RECORD_VERSION = 3
#: How a record starts that is written in two versions.
_TWO_VERSIONS = '{"version": {'


class State(StrEnum):
    WAITING = "waiting"
    RUNNING = "running"
    SENT = "sent"
    FAILED = "failed"
    DELIVERY_UNKNOWN = "delivery_unknown"
    CANCELLED = "cancelled"

    @property
    def finished(self) -> bool:
        return self not in (State.WAITING, State.RUNNING)


#: A job in one of these states keeps its content, for `retry`.
RETRYABLE = (State.FAILED, State.DELIVERY_UNKNOWN)


@dataclass(frozen=True)
class Record:
    """A stored job. A driver acts on the first group of fields, and only carries the rest."""

    id: str
    #: The job's JSON, sealed or not, and the only field with personal data. None once dropped.
    body: str | None = field(repr=False)
    queue: str = "default"
    state: State = State.WAITING
    #: Higher runs first.
    priority: int = 0
    #: When the job may run or, once finished, when it finished. Seconds since the epoch.
    at: float = 0.0
    tenant: str | None = None
    #: A hash that the jobs which go out as one email share.
    digest: str | None = None
    #: The hash of each recipient's address. A worker adds them to a job that came without.
    recipients: tuple[str, ...] = ()

    created: float = 0.0
    template: str | None = None
    #: Tells a repeat of a keyed job from another message under the same key.
    fingerprint: str | None = None
    message_id: str | None = None
    #: The transport may have the message, and its answer is not recorded yet.
    submitted: bool = False
    attempts: int = 0
    deferrals: int = 0
    redeliveries: int = 0
    #: When a worker first found that it could not read the job.
    unreadable_since: float | None = None
    #: When it was first put back after a refusal for good, which may have been the account's.
    rejected_since: float | None = None
    #: Positions among the recipients: those who have the email, were refused, or are suppressed.
    delivered: tuple[int, ...] = ()
    refused: tuple[int, ...] = ()
    suppressed: tuple[int, ...] = ()
    #: What the server answered for each recipient, where that was not one answer for all.
    replies: tuple[Event, ...] = ()
    trail: tuple[Event, ...] = ()
    #: An older application queued it under a key, and reads it again whenever it repeats that key.
    has_older_reader: bool = field(default=False, compare=False)

    @property
    def size(self) -> int:
        return len(self.body or "")

    @property
    def queued_at(self) -> float:
        """When it was last enqueued or retried."""
        return next((e.at for e in reversed(self.trail) if e.kind == "queued"), self.created)

    def changed(self, **changes: Any) -> Self:
        """As `dataclasses.replace`, which is slow enough to show in a worker's rate."""
        record = object.__new__(type(self))
        vars(record).update(vars(self), **changes)
        return record

    def after(self, event: Event, **changes: Any) -> Self:
        return self.changed(trail=extended(self.trail, event), **changes)

    def finished(self, state: State, event: Event, **changes: Any) -> Self:
        if state not in RETRYABLE:
            changes |= {"body": None, "digest": None}
        return self.after(event, state=state, at=event.at, submitted=False, **changes)

    def to_json(self) -> str:
        """All but the body, which a store keeps apart because it is large and never edited."""
        values = vars(self)
        data = {name: values[name] for name, usual in _DEFAULTS.items() if values[name] != usual}
        for name in data.keys() & {"trail", "replies"}:
            data[name] = [
                [e.kind, e.at, e.code, e.detail, e.bundle, *e.recipients] for e in data[name]
            ]
        text = json.dumps(data | {"version": RECORD_VERSION})
        return _with_version_2(text, data) if self.has_older_reader else text

    @classmethod
    def from_json(cls, text: str, body: str | None, state: str | None = None) -> Self:
        """The inverse of `to_json`. Pass `state` if the store tracks it by itself."""
        start = len(_TWO_VERSIONS) - 1 if text.startswith(_TWO_VERSIONS) else 0
        data, _ = _DECODER.raw_decode(text, start)
        if (version := data.pop("version")) > RECORD_VERSION:
            raise NewerFormatError("A record in the queue", version, RECORD_VERSION)
        data["has_older_reader"] = bool(start) or (version < 3 and "fingerprint" in data)
        data["state"] = State(state or data.get("state", State.WAITING))
        for name in ("recipients", "delivered", "refused", "suppressed"):
            data[name] = tuple(data.get(name, ()))
        for name in data.keys() & {"trail", "replies"}:
            data[name] = tuple(
                Event(kind, at, code, detail, bundle, tuple(places))
                for kind, at, code, detail, bundle, *places in data[name]
            )
        return cls(body=body, **data)


_DEFAULTS = {
    each.name: each.default
    for each in fields(Record)
    if each.name not in ("body", "has_older_reader")
}
_DECODER = json.JSONDecoder()


def _with_version_2(text: str, data: dict[str, Any]) -> str:
    """The record in version 2, with its whole `text` tucked under a first `version` key.

    Version 2's reader refuses any key that it does not know, but keeps only the last of two.
    """
    newer = "recipients", "replies", "rejected_since"
    older = {name: value for name, value in data.items() if name not in newer}
    older |= {"trail": [event[:5] for event in data.get("trail", ())], "version": 2}
    return f'{{"version": {text}, {json.dumps(older)[1:]}'


@dataclass(frozen=True, slots=True)
class Lease:
    """The right to write one record, until the store lends the job to someone else."""

    record: Record
    token: str
    #: The lease before this one ran out: its worker died or stalled.
    redelivered: bool = False

    @property
    def size(self) -> int:
        return self.record.size

    def holding(self, record: Record) -> "Lease":
        return Lease(record, self.token, self.redelivered)


T = TypeVar("T")


def pages(items: Iterable[T], size: Callable[[Any], int] = lambda r: r.size) -> Iterator[list[T]]:
    """Records, or other items that have a `size`, in lists that suit one write."""
    page: list[T] = []
    total = 0
    for item in items:
        page.append(item)
        total += size(item)
        if len(page) >= PAGE_JOBS or total >= PAGE_SIZE:
            yield page
            page, total = [], 0
    if page:
        yield page
