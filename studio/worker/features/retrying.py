"""Queueing a failed job again, on request. The jobs of a failed digest come back together."""

import time
from collections.abc import Iterable

from studio.worker.drivers import Driver
from studio.worker.errors import Code
from studio.worker.jobs.audit import Event
from studio.worker.jobs.record import RETRYABLE, Record, State, pages

WITH_ITS_DIGEST = "retried with its digest"
#: When the rest of a digest is due, should whoever retries it die halfway.
DIGEST_DELAY = 60.0


def why_not_retry(record: Record, unknown: bool) -> str | None:
    if record.state not in RETRYABLE:
        return f"is {record.state}, and only a failed job can be retried"
    if record.body is None:
        return "is too old: its content was dropped. Enqueue it again"
    if record.trail[-1].code == Code.EXPIRED:
        return "has expired. Enqueue it again, with a new key"
    if record.state is State.DELIVERY_UNKNOWN and not unknown:
        return "may have been delivered. To risk a second copy, retry it with --unknown"
    return None


def retry(driver: Driver, record: Record, candidates: Iterable[Record]) -> list[str]:
    """Queue a job, with the `candidates` that failed in one email with it, and give their ids.

    The list is empty if the job has changed since it was read.
    """
    email = record.digest, record.state, record.at
    others = [r for r in candidates if r.id != record.id and (r.digest, r.state, r.at) == email]
    # The others are not due yet, so no worker can take a part. The claim of the last brings them.
    for page in pages(others):
        driver.swap_many([(each, _queued(each, WITH_ITS_DIGEST, DIGEST_DELAY)) for each in page])
    is_queued = driver.swap(record, _queued(record, "retried on request", 0))
    return [record.id, *(each.id for each in others)] if is_queued else []


def was_retried_with_its_digest(record: Record) -> bool:
    details = [event.detail for event in record.trail if event.kind == "queued"]
    return details[-1:] == [WITH_ITS_DIGEST] and record.state not in RETRYABLE


def _queued(record: Record, detail: str, delay: float) -> Record:
    event = Event("queued", time.time(), detail=detail)
    return record.after(
        event,
        state=State.WAITING,
        at=event.at + delay,
        attempts=0,
        deferrals=0,
        redeliveries=0,
        unreadable_since=None,
        rejected_since=None,
        refused=(),
        replies=tuple(reply for reply in record.replies if reply.kind == "sent"),
    )
