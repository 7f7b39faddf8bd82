"""A job's trail of events. It is stored with the job, so one write changes both."""

import logging
from dataclasses import dataclass
from typing import Literal

log = logging.getLogger("mailstudio.worker")

Kind = Literal[
    "queued",
    "suppressed",
    "submitted",
    "sent",
    "deferred",
    "failed",
    "delivery_unknown",
    "cancelled",
    "delivered",
    "bounced",
    "complained",
]

MAX_EVENTS = 100


@dataclass(frozen=True, slots=True)
class Event:
    """One entry in a job's audit trail."""

    kind: Kind
    #: Seconds since the epoch.
    at: float
    #: A value of `studio.worker.Code`, or empty when nothing went wrong.
    code: str = ""
    #: The server's words, class names and template lines. Never an address or a value.
    detail: str = ""
    #: The id of the bundle that the worker had.
    bundle: str | None = None
    #: The positions of the recipients whom it is about. Empty: all of them.
    recipients: tuple[int, ...] = ()

    @property
    def provider_id(self) -> str | None:
        """For `sent`: the id under which the transport's own log has the message."""
        return self.detail.partition(" as ")[2] or None if self.kind == "sent" else None


def receipt(transport: str, provider_id: str) -> str:
    """The detail of a `sent` event."""
    return f"taken by {transport} as {provider_id}" if provider_id else f"taken by {transport}"


def extended(trail: tuple[Event, ...], event: Event) -> tuple[Event, ...]:
    """The trail with one more event. A full trail loses its oldest deferral first."""
    if len(trail) < MAX_EVENTS:
        return (*trail, event)
    drop = next((index for index, old in enumerate(trail) if old.kind == "deferred"), 1)
    return (*trail[:drop], *trail[drop + 1 :], event)
