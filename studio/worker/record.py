"""What a store keeps for each job: where it stands, its trail, and its content."""

import json
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any, Self

from studio.worker.audit import Event, extended
from studio.worker.errors import NewerFormatError

RECORD_VERSION = 1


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


@dataclass(frozen=True, slots=True)
class Record:
    """A stored job. A driver acts on the first six fields, and only carries the rest."""

    id: str
    #: The job's JSON, sealed or not, and the only field with personal data. None once dropped.
    body: str | None = field(repr=False)
    queue: str = "default"
    state: State = State.WAITING
    #: Higher runs first.
    priority: int = 0
    #: When the job may run or, once finished, when it finished. Seconds since the epoch.
    at: float = 0.0

    created: float = 0.0
    template: str | None = None
    tenant: str | None = None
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
    #: Positions among the recipients: those who have the email, and those refused for good.
    delivered: tuple[int, ...] = ()
    refused: tuple[int, ...] = ()
    trail: tuple[Event, ...] = ()

    def after(self, event: Event, **changes: Any) -> Self:
        return replace(self, trail=extended(self.trail, event), **changes)

    def finished(self, state: State, event: Event, **changes: Any) -> Self:
        body = self.body if state in RETRYABLE else None
        return self.after(event, state=state, at=event.at, body=body, submitted=False, **changes)

    def to_json(self) -> str:
        """All but the body, which a store keeps apart because it is large and never edited."""
        data = {
            name: value
            for name, default in _DEFAULTS.items()
            if (value := getattr(self, name)) != default
        }
        data["trail"] = [[e.kind, e.at, e.code, e.detail, e.bundle] for e in self.trail]
        data["version"] = RECORD_VERSION
        return json.dumps(data)

    @classmethod
    def from_json(cls, text: str, body: str | None, state: str | None = None) -> Self:
        """The inverse of `to_json`. Pass `state` if the store tracks it by itself."""
        data = json.loads(text)
        if (version := data.pop("version")) > RECORD_VERSION:
            raise NewerFormatError("A record in the queue", version, RECORD_VERSION)
        data["state"] = State(state or data.get("state", State.WAITING))
        data["delivered"] = tuple(data.get("delivered", ()))
        data["refused"] = tuple(data.get("refused", ()))
        data["trail"] = tuple(Event(*event) for event in data["trail"])
        return cls(body=body, **data)


_DEFAULTS = {each.name: each.default for each in fields(Record) if each.name != "body"}


@dataclass(frozen=True, slots=True)
class Lease:
    """The right to write one record, until the store lends the job to someone else."""

    record: Record
    token: str
    #: The lease before this one ran out: its worker died or stalled.
    redelivered: bool = False

    def holding(self, record: Record) -> "Lease":
        return Lease(record, self.token, self.redelivered)
