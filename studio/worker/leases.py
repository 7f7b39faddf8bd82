"""The leases that one worker holds: kept alive, written under, and given back."""

import threading
import time
from dataclasses import dataclass, replace

from studio.worker.audit import log
from studio.worker.dispatcher import Dispatcher
from studio.worker.errors import QueueUnavailableError
from studio.worker.record import Lease, State

RECONNECT_SECONDS = 0.5


@dataclass(slots=True, eq=False)
class _Write:
    lease: Lease
    #: None until the store has answered.
    stored: bool | None = None


class Leases:
    """Rides out the store's outages, and lets threads that write together share one commit."""

    def __init__(self, dispatcher: Dispatcher, seconds: float) -> None:
        self.seconds = seconds
        self.has_reached_store = False
        self._dispatcher = dispatcher
        self._held: dict[tuple[str, str], Lease] = {}
        self._unwritten: list[_Write] = []
        self._writing = threading.Lock()
        self._down = False
        self._grace_until = self._renewed = 0.0

    def claim(self, limit: int) -> list[Lease]:
        if self._down:
            self._dispatcher.renew([], self.seconds)
            self._store_answered()
        if time.monotonic() < self._grace_until:
            return []
        leases = self._dispatcher.claim(limit, self.seconds)
        self._held.update({_name(lease): lease for lease in leases})
        self.has_reached_store = True
        return leases

    def holds(self, lease: Lease) -> bool:
        return _name(lease) in self._held

    def renew_if_due(self) -> None:
        if time.monotonic() - self._renewed < self.seconds / 4:
            return
        # Under the lock, so that a lease that has just ended is not taken for a lost one.
        with self._writing:
            leases, self._renewed = list(self._held.copy().values()), time.monotonic()
            try:
                kept = self._dispatcher.renew(leases, self.seconds) if leases else []
            except QueueUnavailableError as error:
                self.store_failed(error)
                return
            for lease, is_kept in zip(leases, kept, strict=True):
                if not is_kept:
                    log.warning("%s: its lease ran out, and it was lent again.", lease.record.id)
                    self.let_go(lease)

    def write(self, lease: Lease, patience: float) -> bool | None:
        """False: it was fenced off. None: the store stayed down for `patience` seconds."""
        deadline = time.monotonic() + patience
        while True:
            self._unwritten.append(write := _Write(lease))
            with self._writing:
                if write in self._unwritten:
                    self._commit()
            if write.stored is not None or time.monotonic() >= deadline:
                return write.stored
            time.sleep(RECONNECT_SECONDS)

    def give_back(self, lease: Lease) -> None:
        self.write(lease.holding(replace(lease.record, state=State.WAITING)), patience=0)
        self.let_go(lease)

    def let_go(self, lease: Lease) -> None:
        """Stop renewing. Unless the job is finished or put back, it will be lent again."""
        self._held.pop(_name(lease), None)

    def store_failed(self, error: QueueUnavailableError) -> None:
        if not self._down:
            log.error("%s Waiting for it to come back.", str(error).removesuffix(".") + ".")
        self._down = True

    def _store_answered(self) -> None:
        if self._down:
            # Leases ran out meanwhile. Let their holders record what they sent before any is taken.
            self._grace_until = time.monotonic() + 3 * RECONNECT_SECONDS
            log.warning("The queue's store is back.")
        self._down = False

    def _commit(self) -> None:
        writes = self._unwritten[:]
        del self._unwritten[: len(writes)]
        try:
            stored = self._dispatcher.write([write.lease for write in writes], self.seconds)
        except QueueUnavailableError as error:
            self.store_failed(error)
            return
        self._store_answered()
        for write, is_stored in zip(writes, stored, strict=True):
            write.stored, record = is_stored, write.lease.record
            if not is_stored:
                what = record.trail[-1].kind if record.trail else record.state
                log.warning("%s: a write (%s) was fenced off: the lease is lost.", record.id, what)
            if not is_stored or record.state is not State.RUNNING:
                self.let_go(write.lease)


def _name(lease: Lease) -> tuple[str, str]:
    # After a stall, a worker can be lent a job that one of its own threads is still running.
    return lease.record.id, lease.token
