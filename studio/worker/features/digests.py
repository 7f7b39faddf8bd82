"""Digests: jobs that wait together and go out as one email.

Each stays a job of its own in the store, which lends them all in one claim. The worker sees one
lease, and whatever it writes to that is written to each of them.
"""

import json
import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from renderers.locales import normalize
from studio.mail import Message, parse_address
from studio.worker.core.attempt import Attempt
from studio.worker.core.diagnosis import diagnose
from studio.worker.core.interfaces import Compose
from studio.worker.drivers import Driver
from studio.worker.errors import AttemptError, Code, InvalidJobError, QueueError
from studio.worker.features.retrying import was_retried_with_its_digest
from studio.worker.jobs.audit import extended
from studio.worker.jobs.job import Job, moment
from studio.worker.jobs.record import Lease, Record, State
from studio.worker.jobs.sealing import Keyring, folded

#: What the jobs of one digest have in common.
SHARED = ("digest", "template", "to", "cc", "bcc", "locale", "tenant", "queue")
#: The fields of a record that an attempt sets for each of them.
OUTCOME = (
    *("state", "at", "message_id", "submitted", "attempts", "deferrals", "redeliveries"),
    *("unreadable_since", "rejected_since", "delivered", "refused", "suppressed", "replies"),
)
#: The failures that one job's context can cause.
CONTEXT_FAULTS = (Code.RENDER_ERROR, Code.RENDER_TIMEOUT, Code.INVALID_MESSAGE)


@dataclass(frozen=True, slots=True)
class DigestLease(Lease):
    """Stands for several jobs. Its own record is that of the first."""

    #: Each job as it was claimed. Copies of the lease share this list, so all see a job leave.
    members: list[Lease] = field(default_factory=list)
    #: The jobs that fail if the render hangs now. The others go back to wait.
    suspects: list[Lease] = field(default_factory=list)

    @property
    def size(self) -> int:
        return sum(each.size for each in self.members)

    def holding(self, record: Record) -> Lease:
        return replace(self, record=record)


def members(lease: Lease) -> Sequence[Lease]:
    return lease.members if isinstance(lease, DigestLease) else [lease]


def in_one_order(job: Job, data: dict[str, Any]) -> Job:
    """Sort the recipients in a job and its JSON, since a digest's records share positions."""
    lists: dict[str, Any] = {
        name: sorted(data[name], key=lambda address: folded(parse_address(address).email))
        for name in data.keys() & {"to", "cc", "bcc"}
    }
    data.update(lists)
    return replace(job, **lists)


def identity(job: Job) -> str:
    """The same text for all the jobs that may go out together."""
    shared: dict[str, Any] = {name: getattr(job, name) for name in SHARED}
    shared["locale"] = job.locale and normalize(job.locale)
    lists = {name: list(map(folded, each)) for name, each in job.recipients_by_field().items()}
    return json.dumps(shared | lists)


def gathered(leases: Sequence[Lease], keyring: Keyring) -> list[Lease]:
    """The leases of a claim, with those of each digest as one."""
    groups: dict[object, list[Lease]] = defaultdict(list)
    for lease in leases:
        groups[_group(lease.record, keyring) or lease.record.id].append(lease)
    return [_as_one(group) for group in groups.values()]


def job_of(lease: Lease, keyring: Keyring) -> Job:
    """The job to run. A digest's is its first job, with every job's context in `digest`."""
    jobs = [opened(each.record, keyring) for each in members(lease)]
    if jobs[0].digest and lease.record.digest is None:
        raise InvalidJobError("A digest's job must be added by mailstudio itself.")
    return _merged(jobs) if jobs[0].digest else jobs[0]


def check_backoff(record: Record) -> None:
    """A job that joins a deferred digest brings it out early, which must not spend its attempts."""
    if (record.attempts or record.deferrals) and (early := record.at - time.time()) > 0:
        raise AttemptError(Code.NOT_DUE, wait=early)


def with_own_message_id(record: Record) -> Record:
    """The record without a Message-ID that it has from a digest whose first job is not here.

    It goes into another email then, and inboxes hide a repeated Message-ID.
    """
    is_borrowed = record.id.partition("~")[0] not in (record.message_id or "")
    return replace(record, message_id=None) if is_borrowed else record


def keep_only(lease: Lease, places: Collection[int], driver: Driver) -> None:
    """Give a digest's other jobs back to the store, to be claimed as a digest of their own."""
    if not isinstance(lease, DigestLease) or len(places) == len(lease.members):
        return
    others = [each for place, each in enumerate(lease.members) if place not in places]
    lease.members[:] = [lease.members[place] for place in sorted(places)]
    driver.write([each.holding(_given_back(each.record)) for each in others], 0)


def compose_what_renders(
    lease: Lease, job: Job, compose: Compose, keyring: Keyring, driver: Driver
) -> Message:
    """The message for `job`. If a digest cannot be rendered, it goes on with fewer of its jobs."""
    if isinstance(lease, DigestLease) and any(_has_hung(each.record) for each in lease.members):
        # Nothing returns from a hang, so its cause is looked for in the next attempt.
        for each in lease.members:
            lease.suspects[:] = [each]
            with suppress(Exception):
                compose(_merged([opened(each.record, keyring)]))
        lease.suspects[:] = lease.members
    try:
        return compose(job)
    except Exception as cause:
        if len(members(lease)) == 1 or diagnose(cause, False).code not in CONTEXT_FAULTS:
            raise
    jobs = [opened(each.record, keyring) for each in members(lease)]
    keep_only(lease, _sharing_the_firsts_outcome(jobs, compose), driver)
    return compose(job_of(lease, keyring))


def spread(lease: Lease) -> list[Lease]:
    """A lease as the store knows it: for a digest, one for each of its jobs."""
    if not isinstance(lease, DigestLease):
        return [lease]
    record, before = lease.record, lease.members[0].record
    events = [event for event in record.trail if event not in before.trail]
    changes = {name: getattr(record, name) for name in OUTCOME}
    if record.body is None:
        changes |= {"body": None, "digest": None}
    is_hung = record.state is State.FAILED and record.trail[-1].code == Code.HUNG
    return [
        each.holding(
            _given_back(each.record).after(replace(record.trail[-1], kind="deferred"))
            if is_hung and lease.members[1:] and each not in lease.suspects
            else replace(
                each.record,
                recipients=each.record.recipients or record.recipients,
                trail=reduce(extended, events, each.record.trail),
                **changes,
            )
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
        shared = identity(job), len(job.recipients())
    except (QueueError, AttemptError, ValueError):
        return None
    if not job.digest or job.has_expired:
        return None
    # An email that has been handed over once can take no more jobs in.
    return shared, record.submitted, record.message_id, record.delivered, record.refused


def _as_one(leases: list[Lease]) -> Lease:
    first, *others = leases = sorted(leases, key=lambda lease: lease.record.created)
    return DigestLease(first.record, first.token, first.redelivered, leases) if others else first


def _merged(jobs: Sequence[Job]) -> Job:
    contexts = [job.variables for job in jobs]
    context: Mapping[str, Any] = {**contexts[0], "digest": contexts}
    if len(jobs) == 1:
        return replace(jobs[0], context=context)
    times = [moment("send_at", job.send_at) for job in jobs if job.send_at]
    send_at = min(times) if len(times) == len(jobs) else None
    return replace(jobs[0], context=context, send_at=send_at, expires_at=None)


def _sharing_the_firsts_outcome(jobs: Sequence[Job], compose: Compose) -> list[int]:
    """The places of the jobs that render with the first one or, if that fails, fail as it does."""

    def failure(*places: int) -> str | None:
        try:
            compose(_merged([jobs[place] for place in places]))
        except Exception as cause:
            return str(diagnose(cause, False))
        return None

    others = range(1, len(jobs))
    if first := failure(0):
        return [0, *(place for place in others if failure(place) == first)]
    good = [place for place in others if not failure(0, place)]
    # Together they may still pass a limit, such as the size of the output.
    fitting = bisect_left(range(len(good)), True, key=lambda n: bool(failure(0, *good[: n + 1])))
    return [0, *good[:fitting]]


def _has_hung(record: Record) -> bool:
    return any(event.code == Code.HUNG for event in record.trail)


def _given_back(record: Record) -> Record:
    at = time.time() if was_retried_with_its_digest(record) else record.at
    return replace(record, state=State.WAITING, at=min(at, record.at))
