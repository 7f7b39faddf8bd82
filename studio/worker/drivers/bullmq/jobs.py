"""A record as a BullMQ job, and back. Times in BullMQ are milliseconds."""

import hashlib
import json
import math
import time
from dataclasses import replace
from typing import Any, NotRequired, TypedDict

from studio.worker.errors import Code
from studio.worker.jobs.audit import Event
from studio.worker.jobs.job import PRIORITIES
from studio.worker.jobs.record import RETRYABLE, Record, State

#: BullMQ checks no id, and on Redis a job called `wait` would be the waiting list.
ID_PREFIX = "ms-"
#: Priority 0 in BullMQ, where lower runs first and a job with none goes ahead of all.
NORMAL_PRIORITY = PRIORITIES[-1] + 1
#: The data of a job whose content was dropped.
DROPPED = "null"


class Stored(TypedDict):
    """A job as a procedure returns it."""

    queue: str
    id: str
    data: str
    #: Absent until a worker writes to a job that another program added.
    record: NotRequired[str]
    #: Lent, and not given back. A stalled job stays so until it is lent again.
    lent: bool
    finished: NotRequired[int]
    added: int
    delay: int
    priority: int


def address(job_id: str, queue: str) -> dict[str, str]:
    """BullMQ's ids are unique only within a queue, so another program's job is `QUEUE:ID`."""
    foreign = job_id.removeprefix(f"{queue}:")
    return {"queue": queue, "id": ID_PREFIX + job_id if foreign == job_id else foreign}


def entry(record: Record, *, with_body: bool) -> dict[str, Any]:
    """What a procedure needs in order to store a record."""
    fields: dict[str, Any] = address(record.id, record.queue)
    fields |= {"record": record.to_json(), "state": record.state}
    if record.body is None or with_body:
        fields["data"] = DROPPED if record.body is None else record.body
    if record.digest and not record.state.finished:
        fields["digest"] = record.digest
    if record.state.finished:
        fields |= {"finished": round(record.at * 1000), "set": sets(record.state)[0]}
    elif record.state is State.WAITING:
        # Relative, since the store's clock says when a job is due.
        fields["delay"] = max(math.ceil((record.at - time.time()) * 1000), 0)
        fields |= {"priority": NORMAL_PRIORITY - record.priority, "tenant": record.tenant or ""}
    return fields


def sets(state: State) -> list[str]:
    """Where BullMQ lists the jobs in a state."""
    if state is State.WAITING:
        return ["wait", "prioritized", "delayed"]
    if state is State.RUNNING:
        return ["active"]
    return ["failed" if state in RETRYABLE else "completed"]


def read(job: Stored) -> Record:
    body = None if job["data"] == DROPPED else job["data"]
    unfinished = None if "finished" in job else State.RUNNING if job["lent"] else State.WAITING
    if "record" in job:
        record = Record.from_json(job["record"], body, unfinished)
    else:
        record = _adopted(job, body, unfinished or State.WAITING)
    if "finished" in job and not record.state.finished:
        return _given_up(record, job["finished"] / 1000)
    return record


def _adopted(job: Stored, body: str | None, state: State) -> Record:
    job_id, created = f"{job['queue']}:{job['id']}", job["added"] / 1000
    return Record(
        job_id,
        body,
        job["queue"],
        state,
        priority=max(NORMAL_PRIORITY - (job["priority"] or NORMAL_PRIORITY), PRIORITIES[0]),
        at=created + job["delay"] / 1000,
        created=created,
        **_labels(body),
        # The id itself may hold anything.
        message_id=hashlib.sha256(f"{job_id} {job['added']}".encode()).hexdigest()[:32],
        trail=(Event("queued", created),),
    )


def _labels(body: str | None) -> dict[str, Any]:
    """Names for the log. Whether the body is a job at all is for the handler to say."""
    try:
        data = json.loads(body or "")
        labels = {name: data.get(name) for name in ("template", "tenant")}
    except (ValueError, RecursionError, AttributeError):
        return {}
    return {k: v[:998] for k, v in labels.items() if isinstance(v, str) and v.isprintable()}


def _given_up(record: Record, at: float) -> Record:
    """Some other BullMQ worker ended the job, as one does after too many stalls."""
    event = Event("failed", at, Code.CRASHED, "BullMQ gave it up")
    if record.submitted:
        unknown = replace(event, kind="delivery_unknown", code=Code.WORKER_LOST)
        return record.finished(State.DELIVERY_UNKNOWN, unknown)
    return record.finished(State.FAILED, event)
