"""A job's trail of events. It is stored with the job, so one write changes both."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "queued",
    "suppressed",
    "submitted",
    "sent",
    "deferred",
    "failed",
    "delivery_unknown",
    "cancelled",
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
    #: Reply codes, class names and template lines. Never an address or a value.
    detail: str = ""
    #: The id of the bundle that the worker had.
    bundle: str | None = None


def extended(trail: tuple[Event, ...], event: Event) -> tuple[Event, ...]:
    """The trail with one more event. A full trail loses its oldest deferral first."""
    if len(trail) < MAX_EVENTS:
        return (*trail, event)
    drop = next((index for index, old in enumerate(trail) if old.kind == "deferred"), 1)
    return (*trail[:drop], *trail[drop + 1 :], event)
