"""What happened to one person's emails. A record is found by the hash of each of its recipients."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from studio.mail import Address, MailError
from studio.worker.drivers import Driver
from studio.worker.errors import AttemptError, Code, NoQueueError, QueueError
from studio.worker.features import identity
from studio.worker.features.digests import opened
from studio.worker.features.suppression import Suppressions
from studio.worker.jobs.audit import Event
from studio.worker.jobs.job import Job
from studio.worker.jobs.record import RETRYABLE, Record, State, pages
from studio.worker.jobs.sealing import Keyring, folded

PROVIDER_EVENTS = ("delivered", "bounced", "complained")


@dataclass(frozen=True, slots=True)
class FoundEmail:
    """One job, as it went for one of its recipients. Times are seconds since the epoch."""

    id: str
    queued_at: float
    template: str | None
    queue: str
    tenant: str | None
    #: A job's state, or `suppressed`, `delivered`, `bounced` or `complained`.
    status: str
    #: The time, the error code and the words of the event that led to that status.
    at: float
    code: str
    detail: str
    provider_id: str | None
    message_id: str | None


class History:
    """Looks records up by address."""

    def __init__(self, driver: Driver, keyring: Keyring, suppressions: Suppressions) -> None:
        self._driver = driver
        self._keyring = keyring
        self._suppressions = suppressions

    def records(self, address: str | Address) -> list[tuple[Record, int]]:
        """Each job to this address with its position among the recipients, newest first."""
        hashes = self._suppressions.hashes(address)
        try:
            records = sorted(self._driver.find(hashes), key=lambda record: -record.created)
        except NoQueueError:
            return []
        # An older worker drops a record's hashes, and leaves them in the index.
        places = ([i for i, each in enumerate(r.recipients) if each in hashes] for r in records)
        return [(record, own[0]) for record, own in zip(records, places, strict=True) if own]

    def index_old_data(self) -> None:
        """Once for a store from before the index: add the jobs that still have their content."""
        # Without the key to a sealed job, this is left to the next process.
        with suppress(NoQueueError, AttemptError):
            if self._driver.notes(identity.KIND, [identity.INDEXED]):
                return
            self._suppressions.index_old_entries()
            for state in State.WAITING, *RETRYABLE:
                for page in pages(r for r in self._driver.records(state) if not r.recipients):
                    swaps = [(record, self.indexed(record, needs_key=True)) for record in page]
                    self._driver.swap_many([(old, new) for old, new in swaps if new.recipients])
            self._driver.set_notes(identity.KIND, {identity.INDEXED: ""}, None)

    def indexed(self, record: Record, *, needs_key: bool = False) -> Record:
        """The record with its recipients' hashes, if its job can be read."""
        try:
            return with_recipients(record, opened(record, self._keyring), self._keyring)
        except (AttemptError, QueueError, MailError) as error:
            if needs_key and isinstance(error, AttemptError) and error.code is Code.UNKNOWN_KEY:
                raise
            return record


def recipient_hashes(job: Job, keyring: Keyring) -> tuple[str, ...]:
    return tuple(keyring.hash("address", folded(email)) for email in job.recipients())


def with_recipients(record: Record, job: Job, keyring: Keyring) -> Record:
    """For a job from an older release or another program, which came without the hashes."""
    return (
        record if record.recipients else replace(record, recipients=recipient_hashes(job, keyring))
    )


def found(record: Record, trail: Sequence[Event], place: int) -> FoundEmail:
    # A trail may begin with the events of an earlier job that had the same key.
    start = next((i for i, event in enumerate(trail) if event.at == record.created), 0)
    events = [e for e in (*trail[start:], *record.replies) if place in (e.recipients or [place])]

    def last(*kinds: str) -> Event | None:
        return next((event for event in reversed(events) if event.kind in kinds), None)

    status: str = record.state
    event = sent = None
    if place in record.delivered:
        status, event, sent = "sent", last("sent"), last("sent")
    elif place in record.refused:
        status, event = "failed", last("failed")
    elif place in record.suppressed:
        status, event = "suppressed", last("suppressed")
    # An event that names no recipient may be about any of the others.
    events = [event for event in events if event.recipients]
    if reported := last(*PROVIDER_EVENTS):
        status, event = reported.kind, reported
    event = event or record.trail[-1]
    return FoundEmail(
        id=record.id,
        queued_at=record.created,
        template=record.template,
        queue=record.queue,
        tenant=record.tenant,
        status=str(status),
        at=event.at,
        code=event.code,
        detail=event.detail,
        provider_id=sent.provider_id if sent else None,
        message_id=record.message_id,
    )
