"""Storing checked jobs, and settling what it means when a job's id is taken."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from studio.worker.drivers import Driver
from studio.worker.errors import KeyConflictError, QueueError, QueueUnavailableError
from studio.worker.jobs.audit import Event
from studio.worker.jobs.record import DEDUPE_WINDOW, Record, State
from studio.worker.jobs.sealing import retired_id


@dataclass(frozen=True, slots=True)
class Enqueued:
    """What became of one job that was given to `enqueue` or `enqueue_many`."""

    #: None when the job was refused.
    id: str | None
    #: The same message was there already under this key, so nothing was added.
    duplicate: bool = False
    error: QueueError | None = None
    #: The store was down, so the job waits in the fallback spool.
    spooled: bool = False


@dataclass(frozen=True, slots=True)
class CheckedJob:
    """A job that is ready to be stored."""

    record: Record
    #: Every fingerprint that an earlier copy of the same message could have.
    fingerprints: Sequence[str | None]


def store(driver: Driver, jobs: Sequence[CheckedJob], transaction: object = None) -> list[Enqueued]:
    """An outage is reported and not raised, since the caller has to learn which jobs got in."""
    found: list[Record | None] = []
    results: list[Enqueued] = []
    try:
        found = driver.add([job.record for job in jobs], transaction) if jobs else []
        for job, old in zip(jobs, found, strict=True):
            results.append(_reconcile(driver, job, old, transaction))
    except QueueUnavailableError as error:
        for place in range(len(results), len(jobs)):
            # One whose id was free is in, and would be sent twice if it were added again.
            is_in = found and found[place] is None
            results.append(
                Enqueued(jobs[place].record.id) if is_in else Enqueued(None, error=error)
            )
    return results


def _reconcile(
    driver: Driver, new: CheckedJob, old: Record | None, transaction: object
) -> Enqueued:
    record = new.record
    while old and not _holds_key(old, record):
        if _take_over_id(driver, old, record, transaction):
            return Enqueued(record.id)
        [old] = driver.add([record], transaction)
    if old and (error := conflict(new, old)):
        return Enqueued(None, error=error)
    return Enqueued(record.id, duplicate=old is not None)


def conflict(new: CheckedJob, old: Record) -> KeyConflictError | None:
    if old.fingerprint in new.fingerprints or not _holds_key(old, new.record):
        return None
    return KeyConflictError(
        f"Job {old.id} ({old.state}) has this key and a different message."
        " Give each message a key of its own."
    )


def _holds_key(old: Record, new: Record) -> bool:
    if old.state is State.CANCELLED and old.created != new.created and not _may_have_arrived(old):
        return False
    return not old.state.finished or old.at >= new.created - DEDUPE_WINDOW


def _may_have_arrived(cancelled: Record) -> bool:
    kinds = [event.kind for event in cancelled.trail if event.at >= cancelled.created]
    return bool(cancelled.delivered) or "delivery_unknown" in kinds


def _take_over_id(driver: Driver, old: Record, new: Record, transaction: object) -> bool:
    """Give `old`'s id to `new`. A job that can still be retried moves to an id of its own."""
    retired = replace(old, id=retired_id(old.id, old.at))
    if old.body is None:
        if old.recipients and (old.state is not State.CANCELLED or old.suppressed):
            # The copy keeps that email findable by its own recipients.
            own = tuple(event for event in old.trail if event.at >= old.created)
            driver.add([replace(retired, trail=own or old.trail)], transaction)
        successor = replace(new, trail=old.trail).after(new.trail[0])
        return driver.swap(old, successor, transaction)
    driver.add([retired], transaction)
    queued = replace(new.trail[0], detail=f"the last job with this key is now {retired.id}")
    if driver.swap(old, replace(new, trail=(queued,)), transaction):
        return True
    if (current := driver.get(old.id)) and current.created == old.created:
        # Someone retried or cancelled it meanwhile, so the copy must not be retried too.
        cancelled = retired.finished(State.CANCELLED, Event("cancelled", time.time()))
        driver.swap(retired, cancelled, transaction)
    return False
