"""The driver, in terms of procedures that take and return JSON."""

import json
import os
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from studio.worker.drivers.bullmq import jobs
from studio.worker.drivers.protocol import (
    CLAIM_BYTES,
    CONTROLS,
    CONTROLS_LAYOUT,
    MAX_DIGEST_JOBS,
    PROMOTE_PAGE,
    refuse_transaction,
)
from studio.worker.jobs.job import QUEUE_NAME
from studio.worker.jobs.record import Lease, Record, State

#: Redis's key prefix and PostgreSQL's schema. An application's own BullMQ queues stay apart.
NAMESPACE = "mailstudio"
#: On Redis, BullMQ lends a job again at the second look after its lease ran out.
STALL_CHECK_SECONDS = 1.0
#: The handler gives up on a job itself, and knows whether the message was handed over.
MAX_STALLS = 2**31 - 1
LIST_PAGE = 20_000
READ_PAGE = 200
PURGE_PAGE = 1000


class BullDriver(ABC):
    """What the Redis and PostgreSQL drivers share."""

    @abstractmethod
    def _call(self, procedure: str, arguments: str) -> str:
        """Run a procedure atomically."""

    def _call_within(self, transaction: object, procedure: str, arguments: str) -> str:
        """Run a procedure in the application's transaction."""
        refuse_transaction(transaction)
        return self._call(procedure, arguments)

    @abstractmethod
    def close(self) -> None: ...

    def add(self, records: Sequence[Record], transaction: object = None) -> list[Record | None]:
        entries = [jobs.entry(record, with_body=True) for record in records]
        found = self._ask("add", transaction, jobs=entries)
        return [jobs.read(job) if job else None for job in found]

    def get(self, job_id: str) -> Record | None:
        job = self._ask("find", id=jobs.ID_PREFIX + job_id)
        queue, _, foreign = job_id.partition(":")
        if not job and foreign:
            [job] = self._read([{"queue": queue, "id": foreign}])
        return jobs.read(job) if job else None

    def find(self, recipients: Sequence[str]) -> list[Record]:
        addresses = self._ask("jobs_of", recipients=list(recipients))
        found = {(each["queue"], each["id"]): each for each in addresses}
        records = [jobs.read(job) for job in self._read(list(found.values())) if job]
        # The id of a job that BullMQ's own tools have removed may be another's by now.
        return [each for each in records if not set(recipients).isdisjoint(each.recipients)]

    def swap(self, old: Record, new: Record, transaction: object = None) -> bool:
        return self.swap_many([(old, new)], transaction)[0]

    def swap_many(
        self, pairs: Sequence[tuple[Record, Record]], transaction: object = None
    ) -> list[bool]:
        stored = self._read([jobs.address(old.id, old.queue) for old, _ in pairs], transaction)
        swaps = {
            place: {"old": job, "new": jobs.entry(new, with_body=True)}
            for place, (job, (old, new)) in enumerate(zip(stored, pairs, strict=True))
            if job and old.state is not State.RUNNING and jobs.read(job) == old
        }
        answers = self._ask("swap_many", transaction, swaps=list(swaps.values()))
        swapped = dict(zip(swaps, answers, strict=True))
        return [swapped.get(place, False) for place in range(len(pairs))]

    def claim(
        self, queue: str, limit: int, seconds: float, skip: Collection[str] = ()
    ) -> list[Lease]:
        token = os.urandom(8).hex()
        lent = None
        # No answer: the procedure did a page of rearranging, and has more to do.
        while lent is None:
            lent = self._ask(
                "claim",
                queue=queue,
                limit=limit,
                skip=list(skip),
                token=token,
                lease=_milliseconds(seconds),
                bytes=CLAIM_BYTES,
                digest_jobs=MAX_DIGEST_JOBS,
                page=PROMOTE_PAGE,
                max_stalls=MAX_STALLS,
                stall_check=_milliseconds(STALL_CHECK_SECONDS),
            )
        return [Lease(jobs.read(job | {"lent": True}), token, job["lent"]) for job in lent]

    def renew(self, leases: Sequence[Lease], seconds: float) -> list[bool]:
        held = [
            jobs.address(each.record.id, each.record.queue) | {"token": each.token}
            for each in leases
        ]
        return list(self._ask("renew", jobs=held, lease=_milliseconds(seconds)))

    def write(self, leases: Sequence[Lease], seconds: float) -> list[bool]:
        held = [jobs.entry(each.record, with_body=False) | {"token": each.token} for each in leases]
        return list(self._ask("write", jobs=held, lease=_milliseconds(seconds)))

    def busy(self, queue: str, skip: Collection[str] = ()) -> bool:
        return bool(self._ask("busy", queue=queue, skip=list(skip)))

    def oldest_due(self, queue: str, skip: Collection[str] = ()) -> float | None:
        since = self._ask("oldest_due", queue=queue, skip=list(skip), page=PROMOTE_PAGE)
        return None if since is None else float(since) / 1000

    def queues(self) -> list[str]:
        return self._names("unfinished")

    def counts(self) -> Mapping[tuple[str, State], int]:
        return {
            (queue, State(state)): number
            for queue in self._names("queues")
            for state, number in self._ask("counts", queue=queue).items()
            if number > 0
        }

    def records(self, state: State) -> Iterator[Record]:
        for queue in sorted(self._names("queues")):
            listed = (each for name in jobs.sets(state) for each in self._ids(queue, name))
            ids = list(dict.fromkeys(listed))
            for job in self._read([{"queue": queue, "id": each} for each in ids]):
                if job and (record := jobs.read(job)).state is state:
                    yield record

    def purge(self, before: float) -> None:
        for queue in self._names("queues"):
            while self._ask("purge", queue=queue, before=int(before * 1000), limit=PURGE_PAGE):
                pass
        while self._ask("purge_notes", limit=PURGE_PAGE):
            pass

    def reserve(self, server: str, interval: float, patience: float) -> float:
        return float(self._ask("reserve", server=server, interval=interval, patience=patience))

    def notes(
        self, kind: str, keys: Sequence[str] | None = None, transaction: object = None
    ) -> dict[str, str]:
        named = {} if keys is None else {"keys": list(keys)}
        return dict(self._ask("notes", transaction, kind=kind, **named))

    def set_notes(self, kind: str, notes: Mapping[str, str | None], keep: float | None) -> None:
        expiry = {} if keep is None else {"keep": _milliseconds(keep)}
        version = CONTROLS_LAYOUT if kind == CONTROLS else 1
        self._ask("set_notes", kind=kind, notes=dict(notes), version=version, **expiry)

    def _names(self, procedure: str) -> list[str]:
        return [name for name in self._ask(procedure) if QUEUE_NAME.fullmatch(name)]

    def _read(
        self, addresses: Sequence[Mapping[str, str]], transaction: object = None
    ) -> Iterator[jobs.Stored | None]:
        start = 0
        while wanted := addresses[start : start + READ_PAGE]:
            page = self._ask("read_many", transaction, jobs=wanted, bytes=CLAIM_BYTES)
            yield from page
            start += len(page)

    def _ids(self, queue: str, name: str) -> Iterator[str]:
        for first in count(0, LIST_PAGE):
            page = self._ask("list", queue=queue, set=name, first=first, last=first + LIST_PAGE - 1)
            yield from page
            if len(page) < LIST_PAGE:
                return

    def _ask(self, procedure: str, transaction: object = None, /, **arguments: object) -> Any:
        text = json.dumps(arguments)
        if transaction is None:
            return json.loads(self._call(procedure, text))
        return json.loads(self._call_within(transaction, procedure, text))


def _milliseconds(seconds: float) -> int:
    return max(round(seconds * 1000), 1)
