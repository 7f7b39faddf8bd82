"""The leases that one worker holds: kept alive, written under, and given back."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from math import inf
from queue import Empty, SimpleQueue
from typing import NamedTuple

from studio.worker.core.interfaces import JobSource
from studio.worker.errors import QueueUnavailableError
from studio.worker.jobs.audit import log
from studio.worker.jobs.record import Lease, State

RECONNECT_SECONDS = 0.5
#: A fast worker claims as many jobs as it gets through in this time, up to `MAX_PREFETCH`.
PREFETCH_SECONDS = 0.05
MAX_PREFETCH = 64
#: It claims nothing more while the jobs that it holds add up to this.
MAX_HELD_BYTES = 16 * 1024 * 1024


class _Write(NamedTuple):
    lease: Lease
    #: Called with whether it was stored. It is not if the lease was lost or the store stayed down.
    then: Callable[[bool], object]
    deadline: float


class Leases:
    """Any thread may ask for a write. The one that calls `serve` makes them, many to a commit."""

    def __init__(self, jobs: JobSource, seconds: float) -> None:
        self.has_reached_store = False
        #: How many outcomes were never stored, because the store stayed down.
        self.unrecorded = 0
        #: When a worker that is stopping gives up on a store that is down.
        self.give_up_at = inf
        self._seconds = seconds
        self._jobs = jobs
        self._held: dict[tuple[str, str], Lease] = {}
        self._asked: SimpleQueue[_Write] = SimpleQueue()
        self._down = False
        self._grace_until = self._renewed = self._claimed_at = 0.0
        self._last_claim = 0

    def claim(self, least: int, most: float) -> list[Lease]:
        if self._down:
            self._jobs.renew([], self._seconds)
            self._store_answered()
        if (now := time.monotonic()) < self._grace_until:
            return []
        ahead = int(self._last_claim * PREFETCH_SECONDS / max(now - self._claimed_at, 1e-3))
        # At most double the last claim, which idle threads empty at once even if sending is slow.
        limit = max(least, min(ahead, 2 * self._last_claim, MAX_PREFETCH))
        leases = self._jobs.claim(int(min(limit, most)), self._seconds)
        self._claimed_at, self._last_claim = now, len(leases)
        self._held.update({_key(lease): lease for lease in leases})
        self.has_reached_store = True
        return leases

    def is_full(self) -> bool:
        return sum(lease.size for lease in self._held.copy().values()) >= MAX_HELD_BYTES

    def holds(self, lease: Lease) -> bool:
        return _key(lease) in self._held

    def write(self, lease: Lease) -> bool:
        """Store the lease's record durably, and wait for that for as long as a lease lasts."""
        answer: SimpleQueue[bool] = SimpleQueue()
        self._asked.put(_Write(lease, answer.put, time.monotonic() + self._seconds))
        return answer.get()

    def end(self, lease: Lease, then: Callable[[bool], object]) -> None:
        """Have the lease's last record stored, however long the store is away."""
        self._asked.put(_Write(lease, then, inf))

    def give_back(self, lease: Lease) -> None:
        waiting = lease.holding(replace(lease.record, state=State.WAITING))
        self._asked.put(_Write(waiting, lambda stored: None, 0))

    def serve(self, seconds: float) -> None:
        """Make the writes that are asked for within `seconds`, and renew the leases when due."""
        with suppress(Empty):
            first = self._asked.get(timeout=min(seconds, self._seconds / 8))
            self._commit([first, *(self._asked.get() for _ in range(self._asked.qsize()))])
        if time.monotonic() - self._renewed >= self._seconds / 4:
            self._renewed = time.monotonic()
            self._renew(list(self._held.copy().values()))

    def store_failed(self, error: QueueUnavailableError) -> None:
        if not self._down:
            log.error("%s Waiting for it to come back.", str(error).removesuffix(".") + ".")
        self._down = True

    def _store_answered(self) -> None:
        if self._down:
            # Leases ran out meanwhile. Let their holders record what they sent before any is taken.
            self._grace_until = time.monotonic() + 3 * RECONNECT_SECONDS
            self._renewed = -inf
            log.warning("The queue's store is back.")
        self._down = False

    def _renew(self, leases: list[Lease]) -> None:
        try:
            kept = self._jobs.renew(leases, self._seconds) if leases else []
        except QueueUnavailableError as error:
            self.store_failed(error)
            return
        for lease, is_kept in zip(leases, kept, strict=True):
            if not is_kept:
                self._held.pop(_key(lease), None)
                log.warning("%s: its lease ran out, and another worker has it.", lease.record.id)

    def _commit(self, writes: list[_Write]) -> None:
        try:
            answers = self._jobs.write([write.lease for write in writes], self._seconds)
        except QueueUnavailableError as error:
            self.store_failed(error)
            self._ask_again(writes)
            return
        except BaseException:
            # Release the threads that wait for these writes, so that the worker can exit.
            for write in writes:
                self._answer(write, False)
            raise
        self._store_answered()
        for write, is_stored in zip(writes, answers, strict=True):
            if not is_stored:
                record = write.lease.record
                what = record.trail[-1].kind if record.trail else record.state
                log.warning("%s: a write (%s) was fenced off: the lease is lost.", record.id, what)
            self._answer(write, is_stored)

    def _ask_again(self, writes: list[_Write]) -> None:
        time.sleep(RECONNECT_SECONDS)
        for write in writes:
            if time.monotonic() < min(write.deadline, self.give_up_at):
                self._asked.put(write)
            else:
                self.unrecorded += write.deadline == inf
                self._answer(write, False)

    def _answer(self, write: _Write, is_stored: bool) -> None:
        if write.lease.record.state is not State.RUNNING:
            self._held.pop(_key(write.lease), None)
        write.then(is_stored)


def _key(lease: Lease) -> tuple[str, str]:
    # After a stall, a worker can be lent a job that one of its own threads is still running.
    return lease.record.id, lease.token
