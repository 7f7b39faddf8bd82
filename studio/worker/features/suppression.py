"""The addresses that must get no mail, or none from one named queue. Only hashes are stored."""

import time
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from studio.mail import Address, InvalidMessageError, parse_address
from studio.worker.drivers.protocol import CONTROLS
from studio.worker.errors import AttemptError, Code, InvalidJobError
from studio.worker.features.notes import Notes
from studio.worker.jobs.audit import Event
from studio.worker.jobs.job import Job, check_queue_name, check_text
from studio.worker.jobs.record import Record, State
from studio.worker.jobs.sealing import Keyring

KIND = "suppressed"
#: Starts the key of a control for each id secret that has hashed an address.
IN_USE = "suppressing "
WRITE_PAGE = 5000


class Suppressions:
    """A queue's suppression list."""

    def __init__(self, notes: Notes, keyring: Keyring) -> None:
        self._notes = notes
        self._keyring = keyring

    def hash(self, address: str | Address) -> str:
        return self._hashes(address)[0]

    def add_hashes(self, hashes: Iterable[str], queue: str | None = None, reason: str = "") -> None:
        suffix = _suffix(queue)
        if reason:
            check_text("reason", reason)
        # First, so that no worker can find an entry missing that it should have looked for.
        self._notes.put(CONTROLS, self._controls()[0], "")
        hashes = iter(hashes)
        while page := list(islice(hashes, WRITE_PAGE)):
            self._notes.update(KIND, {each + suffix: reason for each in page})

    def remove(self, address: str | Address, queue: str | None = None) -> bool:
        keys = [each + _suffix(queue) for each in self._hashes(address)]
        found = self._notes.all(KIND, keys)
        self._notes.update(KIND, dict.fromkeys(keys))
        return bool(found)

    def clear(self) -> int:
        keys = list(self._notes.all(KIND))
        for start in range(0, len(keys), WRITE_PAGE):
            self._notes.update(KIND, dict.fromkeys(keys[start : start + WRITE_PAGE]))
        in_use = [key for key in self._notes.all(CONTROLS) if key.startswith(IN_USE)]
        self._notes.update(CONTROLS, dict.fromkeys(in_use))
        return len(keys)

    def reasons(self, addresses: Sequence[str | Address], queue: str | None) -> dict[int, str]:
        """Why each suppressed address is so, by its position."""
        places = [
            (place, each + suffix)
            for place, address in enumerate(addresses)
            for each in self._hashes(address)
            for suffix in {"", _suffix(queue)}
        ]
        found = self._notes.all(KIND, [key for _, key in places])
        return {place: found[key] for place, key in places if key in found}

    def applied(self, controls: Mapping[str, str], record: Record, job: Job) -> Record:
        """The record with its suppressed recipients noted, and finished if nobody is left."""
        in_use = {key for key in controls if key.startswith(IN_USE)}
        if in_use and in_use.difference(self._controls()):
            problem = "the suppression list was hashed with another MAILSTUDIO_ID_SECRET"
            raise AttemptError(Code.UNKNOWN_KEY, problem)
        recipients = job.recipients() if in_use else []
        reasons = self.reasons(recipients, record.queue) if recipients else {}
        places = tuple(sorted(reasons.keys() - {*record.delivered, *record.refused}))
        if not places:
            return replace(record, suppressed=()) if record.suppressed else record
        why = ", ".join(sorted({reasons[place] for place in places} - {""}))
        detail = f"{len(places)} of {len(recipients)} recipients" + (why and f" ({why})")
        event = Event("suppressed", time.time(), Code.SUPPRESSED, detail)
        if len({*places, *record.delivered, *record.refused}) < len(recipients):
            is_new = places != record.suppressed
            return record.after(event, suppressed=places) if is_new else record
        rest = State.SENT if record.delivered else State.CANCELLED
        return record.finished(State.FAILED if record.refused else rest, event, suppressed=places)

    def _hashes(self, address: str | Address) -> list[str]:
        try:
            email = parse_address(address).email
        except InvalidMessageError as error:
            raise InvalidJobError(str(error)) from error
        return self._keyring.hashes("address", unicodedata.normalize("NFC", email).lower())

    def _controls(self) -> list[str]:
        return [IN_USE + name for name in self._keyring.hashes("secret", "")]


def _suffix(queue: str | None) -> str:
    return "" if queue is None else f" {check_queue_name(queue)}"
