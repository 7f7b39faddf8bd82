"""What providers report after the send: delivered, bounced and complained.

An event is kept as a note under each id that it names, and joins a job's trail when that is read.
So it makes no difference whether it comes twice, late, or before the worker has stored `sent`.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from studio.mail.delivery import reference
from studio.mail.transports.providers.events import ProviderEvent
from studio.worker.core.attempt import Attempt
from studio.worker.errors import Code, InvalidJobError, NewerFormatError, QueueError
from studio.worker.jobs.audit import Event
from studio.worker.jobs.record import KEEP_TRAIL, Record, State

if TYPE_CHECKING:
    from studio.worker.store import QueueStore

#: A note's kind is this and a reference.
KIND = "events-"
#: Likewise for the notes whose keys are the ids of jobs of unknown delivery.
UNKNOWN = "unknown-"
VERSION = 1


class ProviderEvents:
    """A queue's record of its providers' events."""

    def __init__(self, queue: "QueueStore") -> None:
        self._queue = queue

    def add(self, events: Iterable[ProviderEvent]) -> None:
        for event in events:
            self._add(event)
            for each in event.references:
                for job_id in self._queue.notes.all(UNKNOWN + each):
                    self._settle(job_id)

    def of(self, record: Record) -> list[Event]:
        """The job's events in the order of their times, and only the first of any that repeat."""
        notes = (self._queue.notes.all(KIND + each).values() for each in _references(record))
        events = [_event(text, record) for texts in notes for text in texts]
        first: dict[object, Event] = {}
        for event in sorted(events, key=lambda e: (e.at, e.kind != "delivered", repr(e))):
            first.setdefault((event.kind, event.code, event.recipients), event)
        return list(first.values())

    def settle_unknown(self) -> None:
        """For the jobs that `observe` has missed."""
        for record in list(self._queue.driver.records(State.DELIVERY_UNKNOWN)):
            self._await_events(record)

    def observe(self, attempt: Attempt) -> None:
        """An event may have come before the worker gave up on the provider's answer."""
        if attempt.record.state is State.DELIVERY_UNKNOWN:
            # The hourly sweep tries again.
            with suppress(QueueError):
                self._await_events(attempt.record)

    def _await_events(self, record: Record) -> None:
        notes = self._queue.notes
        # The note first, so that an event which comes just now is found by one side or the other.
        for kind in (UNKNOWN + each for each in _references(record)):
            if notes.get(kind, record.id) is None:
                notes.put(kind, record.id, "", KEEP_TRAIL)
        self._settle(record.id)

    def _add(self, event: ProviderEvent) -> None:
        hashes = self._hashes_of_recipient(event)
        code = Code.REJECTED if event.is_hard else ""
        text = json.dumps([VERSION, event.kind, event.at, code, event.words, hashes])
        kinds, key = [KIND + each for each in event.references], reference(text)
        notes = self._queue.notes
        # A repeat must not suppress an address that has been let in again since.
        is_grave = hashes and (event.is_hard or event.kind == "complained")
        if is_grave and not any(notes.get(kind, key) for kind in kinds):
            reason = "bounce" if event.is_hard else "complaint"
            self._queue.suppressions.add(hashes[:1], None, None, reason)
        for kind in kinds:
            notes.put(kind, key, text, KEEP_TRAIL)

    def _hashes_of_recipient(self, event: ProviderEvent) -> list[str]:
        """Empty if it is not known whom the event is about."""
        if not event.recipient:
            return []
        try:
            hashes = self._queue.suppressions.hashes(event.recipient)
        except InvalidJobError:
            return []
        if event.names_first_recipient and event.kind != "delivered":
            for record in self._queue.driver.find(hashes):
                is_first_of_several = record.recipients[1:] and record.recipients[0] in hashes
                if is_first_of_several and _references(record) & {*event.references}:
                    return []
        # The job may be stored under an earlier secret. The last hash is under none, and would
        # let anybody test a guess.
        return hashes[:-1] or hashes

    def _settle(self, job_id: str) -> None:
        """Any event proves that the provider took the message for that recipient."""
        while (record := self._queue.driver.get(job_id)) and record.state is State.DELIVERY_UNKNOWN:
            done = {*record.delivered, *record.refused, *record.suppressed}
            proven = {place for event in self.of(record) for place in event.recipients} - done
            if not proven:
                return
            settled = replace(record, delivered=(*record.delivered, *sorted(proven)))
            if len(done | proven) >= len(record.recipients):
                sent = replace(settled, state=State.SENT, body=None, digest=None)
                settled = replace(settled, state=State.FAILED) if record.refused else sent
            if self._queue.driver.swap(record, settled):
                return


def _references(record: Record) -> set[str]:
    """Its Message-ID, and the ids that providers gave it."""
    # A trail may begin with the events of an earlier job that had the same key.
    events = (e for e in (*record.trail, *record.replies) if e.at >= record.created)
    ids = [each for event in events for each in (event.provider_id or "").split(", ")]
    return {reference(each) for each in (record.message_id, *ids) if each}


def _event(text: str, record: Record) -> Event:
    version, kind, at, code, words, hashes = json.loads(text)
    if version > VERSION:
        raise NewerFormatError("A provider's event", version, VERSION)
    places = tuple(place for place, each in enumerate(record.recipients) if each in hashes)
    return Event(kind, at or record.trail[-1].at, code, words, recipients=places)
