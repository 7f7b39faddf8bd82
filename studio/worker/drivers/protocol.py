"""What a store must do to be a queue. `studio.worker.drivers.contract` tests it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Protocol

from studio.worker.errors import QueueConfigError
from studio.worker.jobs.record import Lease, Record, State

#: The layout of the built-in stores. Each also stores a `version`: the oldest layout whose
#: release may still use it. A migration leaves that alone, so an application can go on enqueueing
#: while its workers are upgraded first.
LAYOUT = 3
#: The kind of the notes that every worker must obey, such as pauses.
CONTROLS = "control"
#: The first layout whose workers do. Writing such a note raises the store's `version` to this.
CONTROLS_LAYOUT = 2
#: How old a worker's copy of those notes may be.
CONTROLS_SECONDS = 0.25
#: A claim takes no further job once it holds this much. So does a digest.
CLAIM_BYTES = 4 * 1024 * 1024
MAX_DIGEST_JOBS = 1000
#: How many delayed jobs that have become due one claim puts in line.
PROMOTE_PAGE = 1000


class Driver(Protocol):
    """Keeps records and lends them out. Every decision about a job is made elsewhere.

    A driver is made from its URL, and connects on first use. It is shared between threads.
    A write is durable when the call returns. While the store is out of reach, every call raises
    `QueueUnavailableError` within seconds, and calls work again once it is back.

    `transaction` is the application's own. A driver that cannot join one calls
    `refuse_transaction`.
    """

    def add(self, records: Sequence[Record], transaction: object = None) -> list[Record | None]:
        """Store each record, waiting or finished, whose id is free in every queue.

        Return None for a record that was stored, or else the record that has its id.
        """

    def get(self, job_id: str) -> Record | None: ...

    def find(self, recipients: Sequence[str]) -> Iterable[Record]:
        """The records, in any state and order, whose `recipients` include one of these hashes.

        It is a lookup in an index, from which a record goes when it is purged or swapped out.
        """

    def swap(self, old: Record, new: Record, transaction: object = None) -> bool:
        """Replace a record that is not running, body and all, if it still equals `old`."""

    def swap_many(self, pairs: Sequence[tuple[Record, Record]]) -> list[bool]:
        """`swap` for each pair of an old and a new record, in as few writes as the store allows."""

    def claim(
        self, queue: str, limit: int, seconds: float, skip: Collection[str] = ()
    ) -> list[Lease]:
        """Lend up to `limit` jobs, each now running, without waiting for any.

        Jobs whose lease ran out are lent again. Due jobs go by priority. Within a priority, tenants
        take turns, each with its oldest job, and those in `skip` are passed over. A job with a
        `digest` brings the others that wait with it, due or not and beyond `limit`. Nothing more
        is taken once the bodies reach `CLAIM_BYTES`.
        """

    def renew(self, leases: Sequence[Lease], seconds: float) -> list[bool]:
        """Extend each lease. False: the job is no longer lent under that token.

        With no leases, it still asks the store, which tells a worker that an outage is over.
        """

    def write(self, leases: Sequence[Lease], seconds: float) -> list[bool]:
        """Store each lease's record. False: the token was fenced off, and nothing changed.

        A record that is still running has its lease extended; any other ends the lease.
        The body is either unchanged or None, which drops it. A record that had no `recipients`
        may have gained them.
        """

    def busy(self, queue: str, skip: Collection[str] = ()) -> bool:
        """Whether any job is running, or due and of a tenant that is not in `skip`."""

    def oldest_due(self, queue: str, skip: Collection[str] = ()) -> float | None:
        """Since when the longest-waiting job has been due, among tenants that are not in `skip`.

        A running job counts once its lease has run out.
        """

    def queues(self) -> list[str]:
        """The name of every queue with unfinished jobs, and perhaps others. Called often."""

    def counts(self) -> Mapping[tuple[str, State], int]:
        """The number of jobs by queue and state, leaving out zeros."""

    def records(self, state: State) -> Iterator[Record]:
        """Every record in a state. The caller may use the driver between two of them."""

    def purge(self, before: float) -> None:
        """Forget the jobs that finished before this time."""

    def reserve(self, server: str, interval: float, patience: float) -> float:
        """Seconds until the next turn to send to `server`, among all users of the store.

        It comes `interval` after the last turn, and is taken unless the wait is over `patience`.
        So a last turn that lies further ahead was stored before the clock changed, and is ignored.
        """

    def notes(
        self, kind: str, keys: Sequence[str] | None = None, transaction: object = None
    ) -> dict[str, str]:
        """The texts of one kind that have not expired: all of them, or those under `keys`."""

    def set_notes(self, kind: str, notes: Mapping[str, str | None], keep: float | None) -> None:
        """Store texts for `keep` seconds, or for good. None deletes one, as does a late `purge`."""

    def wait(self, queues: Sequence[str], seconds: float) -> None:
        """Block until a job may have come to one of `queues`, or to any queue if none is named.

        It may return early, but must not sleep through a job that came since it last returned.
        """

    def close(self) -> None: ...


def refuse_transaction(transaction: object) -> None:
    if transaction is not None:
        raise QueueConfigError(
            "This queue cannot join a transaction: sqlite://, postgresql:// and mongodb:// can."
            " Enqueue after the commit, with a key."
        )
