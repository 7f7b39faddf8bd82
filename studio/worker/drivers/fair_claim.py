"""Which jobs a claim takes: by priority, tenants in turn, whole digests, and not too many bytes.

The SQLite and MongoDB drivers share this. Each question that it asks is one seek in an
index, so a claim costs the same however many jobs wait.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import chain, islice, zip_longest
from math import inf
from typing import Any, NamedTuple, Protocol

from studio.worker.drivers.protocol import CLAIM_BYTES, MAX_DIGEST_JOBS


class Candidate(NamedTuple):
    """A job that could be lent."""

    #: However the store names it.
    key: Any
    size: int
    digest: str | None
    #: It is running, and its lease has run out.
    lapsed: bool


class DueJobs(Protocol):
    """The jobs of one named queue that are due. Those with no tenant have the tenant ""."""

    def lapsed(self, limit: int) -> Sequence[Candidate]: ...

    def priority_below(self, priority: float) -> int | None: ...

    def tenant_after(self, priority: int, tenant: str | None) -> str | None:
        """The next tenant by name or, after None, the first."""

    def oldest(self, priority: int, tenant: str, limit: int) -> Sequence[Candidate]: ...

    def in_digest(self, digest: str, limit: int) -> Sequence[Candidate]:
        """Its jobs that are waiting, due or not, and those whose lease ran out."""


class FairClaim:
    """Remembers whom this process served last, at each priority of each queue."""

    def __init__(self) -> None:
        self._served: dict[tuple[str, int], str] = {}

    def choose(
        self, jobs: DueJobs, queue: str, limit: int, skip: Collection[str]
    ) -> list[Candidate]:
        chosen: dict[Any, Candidate] = {}
        size = 0
        candidates = chain(jobs.lapsed(limit), self._in_turn(jobs, queue, limit, skip))
        for first in islice(candidates, limit):
            if first.key in chosen:
                continue
            others = jobs.in_digest(first.digest, MAX_DIGEST_JOBS) if first.digest else ()
            full = size + CLAIM_BYTES
            for each in (first, *others):
                if size < full and each.key not in chosen:
                    chosen[each.key] = each
                    size += each.size
            if size >= CLAIM_BYTES:
                break
        return list(chosen.values())

    def _in_turn(
        self, jobs: DueJobs, queue: str, limit: int, skip: Collection[str]
    ) -> Iterator[Candidate]:
        for priority in _priorities(jobs):
            circle = _tenants(jobs, priority, self._served.get((queue, priority)))
            tenants = list(islice((each for each in circle if each not in skip), limit))
            lines = [jobs.oldest(priority, each, limit + 1 - len(tenants)) for each in tenants]
            for row in zip_longest(*lines):
                for tenant, candidate in zip(tenants, row, strict=True):
                    if candidate:
                        self._served[queue, priority] = tenant
                        yield candidate


def any_due(jobs: DueJobs, skip: Collection[str]) -> bool:
    tenants = (each for priority in _priorities(jobs) for each in _tenants(jobs, priority, None))
    return any(each not in skip for each in tenants)


def _priorities(jobs: DueJobs) -> Iterator[int]:
    priority = jobs.priority_below(inf)
    while priority is not None:
        yield priority
        priority = jobs.priority_below(priority)


def _tenants(jobs: DueJobs, priority: int, last: str | None) -> Iterator[str]:
    """Each tenant once, starting after `last`."""
    tenant = last
    while (tenant := jobs.tenant_after(priority, tenant)) is not None:
        yield tenant
    while last is not None and tenant != last:
        tenant = jobs.tenant_after(priority, tenant)
        if tenant is None or tenant > last:
            return
        yield tenant
