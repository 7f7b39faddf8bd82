"""Cancelling every unsent job of a queue or a tenant, while workers are running."""

import json
import os
import time
from collections.abc import Mapping

from studio.worker.drivers.protocol import CONTROLS, CONTROLS_SECONDS, Driver
from studio.worker.features import pausing
from studio.worker.features.notes import Notes
from studio.worker.features.pausing import Scope
from studio.worker.jobs.audit import Event
from studio.worker.jobs.record import KEEP_TRAIL, Record, State, pages

#: The pause ends by itself if whoever is cancelling dies.
PAUSE_SECONDS = 120.0
#: The kind of the notes that say whose jobs were cancelled, and when.
KIND = "cancelled"


def cancel_all(driver: Driver, notes: Notes, scope: Scope) -> int:
    """Cancel the waiting jobs and count them. Workers cancel those that they hold unsent."""
    name, count = os.urandom(8).hex(), 0
    pausing.pause(notes, scope, name=name, keep=PAUSE_SECONDS)
    try:
        notes.put(KIND, name, json.dumps([scope.queue, scope.tenant, time.time()]), KEEP_TRAIL)
        time.sleep(CONTROLS_SECONDS)
        held = [_name(r) for r in driver.records(State.RUNNING) if scope.covers(r.queue, r.tenant)]
        if held:
            notes.put(CONTROLS, f"cancel {name}", json.dumps(held), KEEP_TRAIL)
        for page in pages(driver.records(State.WAITING)):
            pausing.pause(notes, scope, name=name, keep=PAUSE_SECONDS)
            swaps = [(r, cancelled(r)) for r in page if scope.covers(r.queue, r.tenant)]
            count += sum(driver.swap_many(swaps))
    finally:
        pausing.resume(notes, scope, name=name)
    return count


def cancelled(record: Record) -> Record:
    return record.finished(State.CANCELLED, Event("cancelled", time.time()))


def was_cancelled(controls: Mapping[str, str], record: Record) -> bool:
    lists = (text for key, text in controls.items() if key.startswith("cancel "))
    return any(json.dumps(_name(record)) in text for text in lists)


def predates_cancel_all(notes: Notes, record: Record) -> bool:
    """`cancel_all` passes over a job that has failed, so only a person may bring that one back."""
    return any(
        Scope(queue, tenant).covers(record.queue, record.tenant) and record.queued_at <= at
        for queue, tenant, at in map(json.loads, notes.all(KIND).values())
    )


def _name(record: Record) -> str:
    """With the time, so that the job can be enqueued again under the same id."""
    return f"{record.id} {record.queued_at!r}"
