"""The addresses that must get no mail, or none from one named queue or tenant.

An entry is a note. Its key is the address's hash and a suffix that says which mail it stops.
"""

import hashlib
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from studio.mail import Address, InvalidMessageError, parse_address
from studio.worker.drivers.protocol import CONTROLS
from studio.worker.errors import AttemptError, Code, InvalidJobError, NewerFormatError
from studio.worker.features.identity import RECHECK_SECONDS, SUPPRESSING, StoreIdentity
from studio.worker.features.notes import Notes
from studio.worker.jobs.audit import Event
from studio.worker.jobs.job import Job, check_queue_name, check_text
from studio.worker.jobs.record import Record, State, pages
from studio.worker.jobs.sealing import Keyring, folded

KIND = "suppressed"
#: Every suffix in use, so that all of an address's entries can be looked up by key.
SUFFIXES = "suffixes"
#: An entry's text is this, its time and its reason, on three lines. Version 1 was the reason alone.
VERSION = 2
#: The reason that an unsubscribe link gives, and the only one that the recipient can undo.
UNSUBSCRIBED = "unsubscribed"
#: As a tenant, this stands for the jobs that have none.
NO_TENANT = ""
MAX_TENANT_BYTES = 64


@dataclass(frozen=True, slots=True)
class Suppression:
    """One entry of the list. None stands for every named queue, or every tenant."""

    queue: str | None
    tenant: str | None
    reason: str
    #: Seconds since the epoch. None for an entry from before times were kept.
    since: float | None


class Suppressions:
    """A queue's suppression list."""

    def __init__(self, notes: Notes, keyring: Keyring, identity: StoreIdentity) -> None:
        self._notes = notes
        self._keyring = keyring
        self._identity = identity

    def hash(self, address: str | Address) -> str:
        return self._keyring.hash("address", _folded(address))

    def hashes(self, address: str | Address) -> list[str]:
        """Every hash under which the store may know this address."""
        self._identity.verify(RECHECK_SECONDS)
        return self._keyring.hashes("address", _folded(address))

    def add(
        self, hashes: Iterable[str], queue: str | None, tenant: str | None, reason: str = ""
    ) -> None:
        suffix = _suffix(queue, tenant)
        if reason:
            check_text("reason", reason)
        self._identity.register_for_suppression()
        # First, so that no worker can find an entry missing that it should have looked for.
        self._notes.put(CONTROLS, SUPPRESSING + self._keyring.fingerprint, "")
        self._notes.put(SUFFIXES, f"-{suffix}", "")
        text = f"{VERSION}\n{time.time()}\n{reason}"
        # In order, so that each write touches few pages of the store's index.
        for keys in pages((each + suffix for each in sorted(hashes)), len):
            # A repeat keeps its first time, and an unsubscribe must not make a bounce undoable.
            stored = self._notes.all(KIND, keys).items()
            kept = {k for k, old in stored if reason in (UNSUBSCRIBED, _entry(k, old).reason)}
            self._notes.update(KIND, {key: text for key in keys if key not in kept})

    def remove(
        self,
        hashes: Sequence[str],
        queue: str | None,
        tenant: str | None,
        reason: str | None = None,
    ) -> bool:
        """Remove the entry for exactly this mail or, with `reason`, only if that is its reason."""
        suffixes = {_suffix(queue, tenant), _suffix(queue, tenant or NO_TENANT)}
        found = self._of(hashes, suffixes)
        if keys := [key for key, entry in found.items() if reason in (None, entry.reason)]:
            self._notes.update(KIND, dict.fromkeys(keys))
        return bool(keys)

    def clear(self) -> int:
        keys = list(self._notes.all(KIND))
        for page in pages(keys, len):
            self._notes.update(KIND, dict.fromkeys(page))
        self._notes.update(CONTROLS, dict.fromkeys(_in_use(self._notes.all(CONTROLS))))
        return len(keys)

    def covering(
        self, hashes: Sequence[str], queue: str | None, tenant: str | None
    ) -> list[Suppression]:
        """An address's entries that stop a job of this named queue and tenant."""
        return list(self._of(hashes, _covering_suffixes(queue, tenant)).values())

    def of(self, hashes: Sequence[str]) -> list[Suppression]:
        """All of an address's entries, oldest first."""
        suffixes = [key[1:] for key in self._notes.all(SUFFIXES)]
        return sorted(self._of(hashes, suffixes).values(), key=lambda entry: entry.since or 0)

    def index_old_entries(self) -> None:
        suffixes = {"".join(key.partition(" ")[1:]) for key in self._notes.all(KIND)}
        self._notes.update(SUFFIXES, {f"-{suffix}": "" for suffix in suffixes})

    def applied(self, controls: Mapping[str, str], record: Record, job: Job) -> Record:
        """The record with its suppressed recipients noted, and finished if nobody is left."""
        reasons = self._reasons(controls, record, job)
        places = tuple(sorted(reasons.keys() - {*record.delivered, *record.refused}))
        if not places:
            return replace(record, suppressed=()) if record.suppressed else record
        count = len(job.recipients())
        why = ", ".join(sorted({reasons[place] for place in places} - {""}))
        detail = f"{len(places)} of {count} recipients" + (why and f" ({why})")
        event = Event("suppressed", time.time(), Code.SUPPRESSED, detail, recipients=places)
        if len({*places, *record.delivered, *record.refused}) < count:
            is_new = places != record.suppressed
            return record.after(event, suppressed=places) if is_new else record
        rest = State.SENT if record.delivered else State.CANCELLED
        return record.finished(State.FAILED if record.refused else rest, event, suppressed=places)

    def _reasons(self, controls: Mapping[str, str], record: Record, job: Job) -> dict[int, str]:
        """Why each suppressed recipient is so, by position."""
        if not (in_use := _in_use(controls)):
            return {}
        others = in_use - {SUPPRESSING + self._keyring.fingerprint}
        if others and others - {SUPPRESSING + each for each in self._keyring.hashes("secret", "")}:
            problem = "the suppression list was hashed with another MAILSTUDIO_ID_SECRET"
            raise AttemptError(Code.UNKNOWN_KEY, problem)
        suffixes = _covering_suffixes(record.queue, job.tenant)
        places = [
            (place, each + suffix)
            for place, email in enumerate(job.recipients())
            for each in self._keyring.hashes("address", folded(email))
            for suffix in suffixes
        ]
        found = self._entries(key for _, key in places)
        return {place: found[key].reason for place, key in places if key in found}

    def _of(self, hashes: Sequence[str], suffixes: Collection[str]) -> dict[str, Suppression]:
        return self._entries(each + suffix for each in hashes for suffix in suffixes)

    def _entries(self, keys: Iterable[str]) -> dict[str, Suppression]:
        found = (each for page in pages(keys, len) for each in self._notes.all(KIND, page).items())
        return {key: _entry(key, text) for key, text in found}


def tenant_label(tenant: str) -> str:
    """The tenant's name, or a hash of one that is too long for a key or a link."""
    name = tenant.encode()
    return tenant if len(name) <= MAX_TENANT_BYTES else hashlib.sha256(name).hexdigest()


def _folded(address: str | Address) -> str:
    try:
        return folded(parse_address(address).email)
    except InvalidMessageError as error:
        raise InvalidJobError(str(error)) from error


def _suffix(queue: str | None, tenant: str | None) -> str:
    named = "" if queue is None else f" {check_queue_name(queue)}"
    if tenant:
        check_text("tenant", tenant)
    return named if tenant is None else f"{named or ' '} {tenant_label(tenant)}"


@lru_cache(maxsize=1024)
def _covering_suffixes(queue: str | None, tenant: str | None) -> frozenset[str]:
    return frozenset(_suffix(q, t) for q in (None, queue) for t in (None, tenant or NO_TENANT))


def _entry(key: str, text: str) -> Suppression:
    queue, tenant, *_ = *key.split(" ", 2)[1:], None, None
    if "\n" not in text:
        return Suppression(queue or None, tenant, text, None)
    version, since, reason = text.split("\n", 2)
    if int(version) > VERSION:
        raise NewerFormatError("The suppression list", int(version), VERSION)
    return Suppression(queue or None, tenant, reason, float(since))


def _in_use(controls: Mapping[str, str]) -> set[str]:
    return {key for key in controls if key.startswith(SUPPRESSING)}
