"""A queue in this process's memory, for tests."""

import threading
import time
from bisect import bisect_left, bisect_right, insort
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from itertools import count, islice
from math import inf

from studio.worker.drivers.fair_claim import Candidate, Rotation, any_due
from studio.worker.drivers.protocol import refuse_transaction
from studio.worker.drivers.rate_limit import take_turn
from studio.worker.jobs.record import Lease, Record, State


class MemoryDriver:
    """Keeps a queue in dictionaries, behind one lock."""

    def __init__(self, url: str = "memory://") -> None:
        self._lock = threading.RLock()
        self._records: dict[str, Record] = {}
        self._queues: dict[str, _Unfinished] = defaultdict(_Unfinished)
        self._rotation = Rotation()
        self._tokens = count()
        self._last_turns: dict[str, float] = {}
        #: By kind and key: the text, and when it expires.
        self._notes: dict[str, dict[str, tuple[str, float]]] = defaultdict(dict)
        self._arrived = threading.Event()

    def add(self, records: Sequence[Record], transaction: object = None) -> list[Record | None]:
        refuse_transaction(transaction)
        found = []
        with self._lock:
            for record in records:
                found.append(self._records.get(record.id))
                if found[-1] is None:
                    self._keep(record)
        return found

    def get(self, job_id: str) -> Record | None:
        return self._records.get(job_id)

    def swap(self, old: Record, new: Record, transaction: object = None) -> bool:
        refuse_transaction(transaction)
        with self._lock:
            if old.state is State.RUNNING or self._records.get(old.id) != old:
                return False
            self._keep(new)
            return True

    def swap_many(self, pairs: Sequence[tuple[Record, Record]]) -> list[bool]:
        return [self.swap(old, new) for old, new in pairs]

    def claim(
        self, queue: str, limit: int, seconds: float, skip: Collection[str] = ()
    ) -> list[Lease]:
        leases = []
        with self._lock:
            for each in self._rotation.choose(self._queues[queue].promoted(), queue, limit, skip):
                running = replace(self._records[each.key], state=State.RUNNING)
                leases.append(Lease(running, str(next(self._tokens)), each.lapsed))
                self._hold(leases[-1], seconds)
        return leases

    def renew(self, leases: Sequence[Lease], seconds: float) -> list[bool]:
        with self._lock:
            stored = [each.holding(self.get(each.record.id) or each.record) for each in leases]
            return self.write(stored, seconds)

    def write(self, leases: Sequence[Lease], seconds: float) -> list[bool]:
        written = []
        with self._lock:
            for lease in leases:
                held, _ = self._queues[lease.record.queue].lent.get(lease.record.id, (None, 0))
                written.append(held is not None and held.token == lease.token)
                if written[-1]:
                    self._hold(lease, seconds)
        return written

    def busy(self, queue: str, skip: Collection[str] = ()) -> bool:
        with self._lock:
            jobs = self._queues[queue].promoted()
            return bool(jobs.lent) or any_due(jobs, skip)

    def queues(self) -> list[str]:
        with self._lock:
            return [name for name, jobs in self._queues.items() if jobs.lent or jobs.waiting]

    def counts(self) -> Mapping[tuple[str, State], int]:
        with self._lock:
            return Counter((record.queue, record.state) for record in self._records.values())

    def records(self, state: State) -> Iterator[Record]:
        with self._lock:
            return iter([record for record in self._records.values() if record.state is state])

    def purge(self, before: float) -> None:
        with self._lock:
            for record in list(self._records.values()):
                if record.state.finished and record.at < before:
                    del self._records[record.id]
            for kind, notes in self._notes.items():
                self._notes[kind] = {key: notes[key] for key in self.notes(kind)}

    def reserve(self, server: str, interval: float, patience: float) -> float:
        with self._lock:
            last = self._last_turns.get(server, 0.0)
            wait, self._last_turns[server] = take_turn(last, time.time(), interval, patience)
            return wait

    def notes(self, kind: str, keys: Sequence[str] | None = None) -> dict[str, str]:
        with self._lock:
            notes, now = self._notes[kind], time.time()
            wanted = notes if keys is None else (key for key in keys if key in notes)
            return {key: notes[key][0] for key in wanted if notes[key][1] > now}

    def set_notes(self, kind: str, notes: Mapping[str, str | None], keep: float | None) -> None:
        with self._lock:
            for key, text in notes.items():
                if text is None:
                    self._notes[kind].pop(key, None)
                else:
                    self._notes[kind][key] = text, inf if keep is None else time.time() + keep

    def wait(self, queues: Sequence[str], seconds: float) -> None:
        self._arrived.wait(seconds)
        self._arrived.clear()

    def close(self) -> None:
        pass

    def _keep(self, record: Record) -> None:
        if old := self._records.get(record.id):
            self._queues[old.queue].discard(old)
        self._records[record.id] = record
        if record.state is State.WAITING:
            self._queues[record.queue].add(record)
            self._arrived.set()

    def _hold(self, lease: Lease, seconds: float) -> None:
        self._keep(record := lease.record)
        if record.state is State.RUNNING:
            self._queues[record.queue].lent[record.id] = lease, time.time() + seconds


class _Unfinished:
    """The waiting and running jobs of one named queue, indexed as `DueJobs` asks."""

    def __init__(self) -> None:
        self.waiting: dict[str, Record] = {}
        #: By job id: the lease, and when it ends.
        self.lent: dict[str, tuple[Lease, float]] = {}
        #: A heap of the jobs that were not due. One that has changed is skipped when reached.
        self._later: list[tuple[float, str]] = []
        #: The due jobs of each priority and tenant, and those pairs in order.
        self._lines: dict[tuple[float, str], OrderedDict[str, Record]] = {}
        self._order: list[tuple[float, str]] = []
        self._digests: dict[str | None, dict[str, Record]] = defaultdict(dict)

    def add(self, record: Record) -> None:
        self.waiting[record.id] = self._digests[record.digest][record.id] = record
        if record.at > time.time():
            heappush(self._later, (record.at, record.id))
            return
        if (name := _line_of(record)) not in self._lines:
            self._lines[name] = OrderedDict()
            insort(self._order, name)
        line = self._lines[name]
        line[record.id] = record
        line.move_to_end(record.id, last=record.at >= next(iter(line.values())).at)

    def discard(self, record: Record) -> None:
        self.lent.pop(record.id, None)
        if self.waiting.pop(record.id, None):
            del self._digests[record.digest][record.id]
        line = self._lines.get(name := _line_of(record))
        if line and line.pop(record.id, None) and not line:
            del self._lines[name], self._order[bisect_left(self._order, name)]

    def promoted(self) -> "_Unfinished":
        while self._later and self._later[0][0] <= time.time():
            at, job_id = heappop(self._later)
            if (record := self.waiting.get(job_id)) and record.at == at:
                self.add(record)
        return self

    def lapsed(self, limit: int) -> list[Candidate]:
        now = time.time()
        return [_candidate(each.record) for each, end in self.lent.values() if end <= now][:limit]

    def priority_below(self, priority: float) -> int | None:
        place = bisect_left(self._order, (1 - priority, ""))
        return -int(self._order[place][0]) if place < len(self._order) else None

    def tenant_after(self, priority: int, tenant: str | None) -> str | None:
        seek = bisect_left if tenant is None else bisect_right
        place = seek(self._order, (-priority, tenant or ""))
        return next((t for rank, t in self._order[place : place + 1] if rank == -priority), None)

    def oldest(self, priority: int, tenant: str, limit: int) -> list[Candidate]:
        return list(map(_candidate, islice(self._lines[-priority, tenant].values(), limit)))

    def in_digest(self, digest: str, limit: int) -> list[Candidate]:
        lapsed = [each for each in self.lapsed(len(self.lent)) if each.digest == digest]
        return [*lapsed, *map(_candidate, islice(self._digests[digest].values(), limit))][:limit]


def _line_of(record: Record) -> tuple[float, str]:
    return -record.priority, record.tenant or ""


def _candidate(record: Record) -> Candidate:
    return Candidate(record.id, record.size, record.digest, record.state is State.RUNNING)
