"""Where a worker gets its jobs, and the one place where the queue's features meet its core."""

import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from math import inf

from studio.mail import Message
from studio.worker.core.attempt import Attempt
from studio.worker.core.interfaces import Compose
from studio.worker.drivers.protocol import CONTROLS, CONTROLS_SECONDS
from studio.worker.errors import AttemptError, Code
from studio.worker.features import cancelling, digests, history, pausing
from studio.worker.features.identity import RECHECK_SECONDS
from studio.worker.jobs.audit import Event
from studio.worker.jobs.job import Job, moment
from studio.worker.jobs.record import Lease, Record, State
from studio.worker.store import QueueStore

#: While there is work, how long the list of the queues that have any is trusted.
LIST_SECONDS = 0.25


class Dispatcher:
    """Lends the jobs of `names` in that order or, with none, of `default` and then the rest."""

    def __init__(self, queue: QueueStore, names: Sequence[str] = ()) -> None:
        self._queue = queue
        self._driver = queue.driver
        self._names = names
        self._listed: Sequence[str] = ()
        self._listed_at = self._claimed_at = self._controls_at = self._registered_at = -inf
        self._controls: Mapping[str, str] = {}
        self._reading = threading.Lock()

    def claim(self, limit: int, seconds: float) -> list[Lease]:
        if time.monotonic() - self._registered_at >= RECHECK_SECONDS:
            # Raises if the SQLite file is missing, which only the application may create.
            self._driver.queues()
            self._queue.identity.register()
            self._registered_at = time.monotonic()
        is_fresh = time.monotonic() - self._listed_at >= LIST_SECONDS
        for name, skip in self._unpaused(self._list() if is_fresh else self._listed):
            if lent := self._driver.claim(name, limit, seconds, skip):
                self._claimed_at = time.monotonic()
                return digests.gathered(lent, self._queue.keyring)
        self._listed_at = -inf
        return [] if is_fresh else self.claim(limit, seconds)

    def busy(self) -> bool:
        queues = self._unpaused(self._names or self._driver.queues())
        return any(self._driver.busy(name, skip) for name, skip in queues)

    def wait(self, seconds: float) -> None:
        self._driver.wait(self._names, seconds)

    def renew(self, leases: Sequence[Lease], seconds: float) -> list[bool]:
        # The first job answers for a digest, since the others may be given back meanwhile.
        others = [each for lease in leases for each in digests.members(lease)[1:]]
        return self._driver.renew([*leases, *others], seconds)[: len(leases)]

    def write(self, leases: Sequence[Lease], seconds: float) -> list[bool]:
        parts = [digests.spread(lease) for lease in leases]
        answers = iter(self._driver.write([each for part in parts for each in part], seconds))
        return [all(list(islice(answers, len(part)))) for part in parts]

    def sweep(self) -> None:
        self._queue.sweep()

    def prepare(self, attempt: Attempt, compose: Compose) -> Message | None:
        lease, keyring, links = attempt.lease, self._queue.keyring, self._queue.links
        controls = self._read_controls(since=self._claimed_at)
        if lease.record.digest:
            digests.keep_only(lease, _cancelled_like_the_first(controls, lease), self._driver)
            digests.check_backoff(lease.record)
            attempt.record = digests.with_own_message_id(attempt.record)
        job = attempt.job = digests.job_of(lease, keyring)
        has_unchecked_key = job.key is not None and attempt.record.fingerprint is None
        if not has_unchecked_key:
            attempt.record = history.with_recipients(attempt.record, job, keyring)
        _check_time(job)
        if has_unchecked_key:
            attempt.record = self._hand_on(attempt.record, job)
        else:
            attempt.record = self._screened(controls, attempt.record, job)
        if attempt.record.state.finished:
            return None
        with_links = partial(links.compose, record=attempt.record, compose=compose)
        message = digests.compose_what_renders(lease, job, with_links, keyring, self._driver)
        links.keep_page(job, attempt.record, message)
        return message

    def check(self, attempt: Attempt) -> None:
        assert attempt.job is not None
        _check_time(attempt.job)
        if time.time() - attempt.started <= CONTROLS_SECONDS:
            return
        controls, jobs = self._read_controls(), digests.members(attempt.lease)
        is_cancelled = any(cancelling.was_cancelled(controls, each.record) for each in jobs)
        if is_cancelled or self._screened(controls, attempt.record, attempt.job) != attempt.record:
            raise AttemptError(Code.INTERRUPTED, "it was cancelled or suppressed while it ran")

    def _screened(self, controls: Mapping[str, str], record: Record, job: Job) -> Record:
        if cancelling.was_cancelled(controls, record):
            return cancelling.cancelled(record)
        if any(scope.covers(record.queue, job.tenant) for scope in pausing.paused(controls)):
            raise AttemptError(Code.PAUSED, wait=CONTROLS_SECONDS)
        return self._queue.suppressions.applied(controls, record, job)

    def _hand_on(self, record: Record, job: Job) -> Record:
        """Another program put this job in the store, so its key has not been looked at yet."""
        again = replace(job, queue=record.queue, priority=record.priority)
        [result] = self._queue.enqueue_many([again])
        if result.error:
            raise result.error
        detail = f"{'a duplicate of' if result.duplicate else 'continues as'} {result.id}"
        return record.finished(State.CANCELLED, Event("cancelled", time.time(), detail=detail))

    def _list(self) -> Sequence[str]:
        if len(self._names) == 1:
            return self._names
        if self._claimed_at == -inf and self._names:
            # Redis lists a queue that only Node has used once it has been asked about it.
            for name in self._names:
                self._driver.busy(name)
            self._claimed_at = time.monotonic()
        unfinished = set(self._driver.queues())
        order = self._names or sorted(unfinished, key=lambda name: (name != "default", name))
        self._listed = [name for name in order if name in unfinished]
        self._listed_at = time.monotonic()
        return self._listed

    def _unpaused(self, names: Sequence[str]) -> Iterator[tuple[str, set[str]]]:
        """Each queue that is not paused as a whole, with its paused tenants."""
        pauses = pausing.paused(self._read_controls()) if names else []
        for name in names:
            if (skip := pausing.tenants_to_skip(pauses, name)) is not None:
                yield name, skip

    def _read_controls(self, since: float = -inf) -> Mapping[str, str]:
        with self._reading:
            now = time.monotonic()
            if self._controls_at <= max(since, now - CONTROLS_SECONDS):
                self._controls, self._controls_at = self._queue.notes.all(CONTROLS), now
            return self._controls


def _cancelled_like_the_first(controls: Mapping[str, str], lease: Lease) -> set[int]:
    """A digest may hold jobs from before a `cancel_all`, and from after it."""
    verdicts = [cancelling.was_cancelled(controls, each.record) for each in digests.members(lease)]
    return {place for place, verdict in enumerate(verdicts) if verdict == verdicts[0]}


def _check_time(job: Job) -> None:
    if job.has_expired:
        raise AttemptError(Code.EXPIRED)
    if job.send_at and (early := moment("send_at", job.send_at).timestamp() - time.time()) > 0:
        raise AttemptError(Code.NOT_DUE, wait=early)
