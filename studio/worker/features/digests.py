"""Digests: jobs that wait together and go out as one email.

Each stays a job of its own in the store, which lends them all in one claim. The worker sees one
lease, and whatever it writes to that is written to each of them.
"""

import json
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from studio.worker.core.attempt import Attempt
from studio.worker.errors import AttemptError, InvalidJobError, QueueError
from studio.worker.jobs.audit import extended
from studio.worker.jobs.job import Job, moment
from studio.worker.jobs.record import Lease, Record
from studio.worker.jobs.sealing import Keyring

#: What the jobs of one digest have in common.
SHARED = ("digest", "template", "to", "cc", "bcc", "locale", "tenant", "queue")
#: How an attempt leaves each of them.
OUTCOME = (
    *("state", "at", "message_id", "submitted", "attempts", "deferrals", "redeliveries"),
    *("unreadable_since", "delivered", "refused", "suppressed", "replies", "recipients"),
)


@dataclass(frozen=True, slots=True)
class DigestLease(Lease):
    """Stands for several jobs. Its own record is that of the first."""

    #: Each job as it was claimed.
    members: list[Lease] = field(default_factory=list)


def members(lease: Lease) -> Sequence[Lease]:
    return lease.members if isinstance(lease, DigestLease) else [lease]


def identity(job: Job) -> str:
    """The same text for all the jobs that may go out together."""
    shared: dict[str, Any] = {name: getattr(job, name) for name in SHARED}
    return json.dumps(shared | job.recipients_by_field())


def gathered(leases: Sequence[Lease], keyring: Keyring) -> list[Lease]:
    """The leases of a claim, with those of each digest as one."""
    groups: dict[object, list[Lease]] = defaultdict(list)
    for lease in leases:
        groups[_group(lease.record, keyring) or lease.record.id].append(lease)
    in_order = (sorted(group, key=lambda lease: lease.record.created) for group in groups.values())
    return [
        DigestLease(each[0].record, each[0].token, each[0].redelivered, each)
        if each[1:]
        else each[0]
        for each in in_order
    ]


def job_of(lease: Lease, keyring: Keyring) -> Job:
    """The job to run. A digest's is its first job, with every job's context in `digest`."""
    jobs = [opened(each.record, keyring) for each in members(lease)]
    first = jobs[0]
    if first.digest is None:
        return first
    if lease.record.digest is None:
        raise InvalidJobError("A digest's job must be added by mailstudio itself.")
    contexts = [job.variables for job in jobs]
    context: Mapping[str, Any] = {**contexts[0], "digest": contexts}
    if len(jobs) == 1:
        return replace(first, context=context)
    times = [moment("send_at", job.send_at) for job in jobs if job.send_at]
    send_at = min(times) if len(times) == len(jobs) else None
    return replace(first, context=context, send_at=send_at, expires_at=None)


def spread(lease: Lease) -> list[Lease]:
    """A lease as the store knows it: for a digest, one for each of its jobs."""
    if not isinstance(lease, DigestLease):
        return [lease]
    record, before = lease.record, lease.members[0].record
    events = [event for event in record.trail if event not in before.trail]
    changes = {name: getattr(record, name) for name in OUTCOME}
    if record.body is None:
        changes |= {"body": None, "digest": None}
    return [
        each.holding(
            replace(each.record, trail=reduce(extended, events, each.record.trail), **changes)
        )
        for each in lease.members
    ]


def for_each_job(observe: Callable[[Attempt], object]) -> Callable[[Attempt], None]:
    """An observer that sees the attempt at a digest as one attempt for each of its jobs."""

    def observe_jobs(attempt: Attempt) -> None:
        if not isinstance(attempt.lease, DigestLease):
            observe(attempt)
            return
        outcomes = spread(attempt.lease.holding(attempt.record))
        for claimed, outcome in zip(attempt.lease.members, outcomes, strict=True):
            observe(replace(attempt, lease=claimed, record=outcome.record))

    return observe_jobs


def opened(record: Record, keyring: Keyring) -> Job:
    return Job.from_json(keyring.open(record.id, record.body or ""))


def _group(record: Record, keyring: Keyring) -> object:
    """What tells the job's digest from others. None: it runs alone."""
    if record.digest is None:
        return None
    try:
        # Read from the job, which is sealed, so that nothing can mix two recipients' data.
        job = opened(record, keyring)
        shared = identity(job)
    except (QueueError, AttemptError, ValueError):
        return None
    if not job.digest or (job.expires_at and moment("", job.expires_at).timestamp() <= time.time()):
        return None
    # An email that has been handed over once can take no more jobs in.
    return shared, record.submitted, record.message_id, record.delivered, record.refused
