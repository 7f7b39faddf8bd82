"""What a store knows about itself: an id, which its links carry, and its secret's fingerprint.

Under another MAILSTUDIO_ID_SECRET, job ids, suppressions and links would match nobody else's, so
a process that has one is refused.
"""

import json
import os
import time
from collections.abc import Container
from contextlib import suppress
from itertools import islice
from math import inf

from studio.mail import MailError
from studio.worker.drivers.protocol import CONTROLS, Driver
from studio.worker.errors import (
    AttemptError,
    NewerFormatError,
    NoQueueError,
    QueueConfigError,
    QueueError,
)
from studio.worker.features.notes import Notes
from studio.worker.jobs.job import Job
from studio.worker.jobs.record import RETRYABLE, Record, State
from studio.worker.jobs.sealing import Keyring, folded

KIND = "identity"
VERSION = 1
#: How soon a running process notices that the secret was changed.
RECHECK_SECONDS = 1.0
#: How many jobs in each state are searched for a sign of an older store's secret.
SAMPLE = 100

#: The keys of the notes. Processes that start together may each add an id, and all are valid.
STORE_ID, SECRET, NO_SECRET = "store ", "secret", "no secret"
#: Is there unless the store may hold jobs from before recipients were indexed.
INDEXED = "indexed"
#: Starts the key of a control for each secret that has hashed a suppressed address.
SUPPRESSING = "suppressing "

_HOW_TO_CHANGE = "To change the queue's secret, run: mailstudio queue change-secret"


class StoreIdentity:
    """Compares a process's secret with its store's."""

    def __init__(self, driver: Driver, keyring: Keyring) -> None:
        self._driver = driver
        self._keyring = keyring
        self._notes: dict[str, str] = {}
        self._verified_at = -inf

    @property
    def store_ids(self) -> list[str]:
        """As last read from the store."""
        return sorted(key.removeprefix(STORE_ID) for key in self._notes if key.startswith(STORE_ID))

    def verify(self, max_age: float = 0.0, transaction: object = None) -> None:
        """Raise `QueueConfigError` if the store has another secret. It writes nothing."""
        if time.monotonic() - self._verified_at < max_age:
            return
        self._verified_at = -inf
        notes = Notes(self._driver).all(KIND, None, transaction)
        if SECRET in notes:
            stored = json.loads(notes[SECRET])
            if stored["version"] > VERSION:
                raise NewerFormatError("The queue's secret", stored["version"], VERSION)
            self._compare({stored["fingerprint"]})
            self._keyring.load_earlier_secrets(stored["earlier"])
        elif NO_SECRET not in notes:
            # In a store from before fingerprints, only what was hashed shows the secret.
            suppressing = self._suppressing(transaction) - {Keyring([], "").fingerprint}
            self._compare(suppressing)
            if not suppressing and transaction is None and self._jobs_disagree(notes):
                raise self._wrong_secret()
        self._notes, self._verified_at = notes, time.monotonic()

    def register(self) -> None:
        """Verify, and give the store an id and this secret if it has none yet."""
        self.verify(RECHECK_SECONDS)
        missing = {}
        if not self.store_ids:
            missing[STORE_ID + os.urandom(6).hex()] = ""
            if self._is_empty():
                missing[INDEXED] = ""
        if self._keyring.has_id_secret and SECRET not in self._notes:
            missing[SECRET] = self._secret_note([])
        elif not self._notes.keys() & {SECRET, NO_SECRET}:
            missing[NO_SECRET] = ""
        if missing:
            self._driver.set_notes(KIND, missing, None)
            self._notes = self._notes | missing

    def register_if_first(self) -> None:
        """As `register`, but only in a store that exists and that no process has registered in."""
        self.verify()
        if self._keyring.has_id_secret and not self.store_ids:
            self._driver.queues()
            self.register()

    def register_for_suppression(self) -> None:
        """As `register`, but one stray command must not give a secret to a queue that has none."""
        self.verify()
        if self._keyring.has_id_secret and NO_SECRET in self._notes and SECRET not in self._notes:
            raise QueueConfigError(
                f"MAILSTUDIO_ID_SECRET is set, and this queue is used without one. {_HOW_TO_CHANGE}"
            )
        self.register()

    def change_secret(self, old: str | None) -> None:
        if not self._keyring.has_id_secret:
            raise QueueConfigError("Set MAILSTUDIO_ID_SECRET to the new secret.")
        earlier = []
        if old is not None:
            keyring = Keyring([], old)
            try:
                StoreIdentity(self._driver, keyring).verify()
            except QueueConfigError:
                raise QueueConfigError("The old secret is not this queue's.") from None
            earlier = [old, *keyring.earlier_secrets]
        self._driver.set_notes(KIND, {SECRET: self._secret_note(earlier)}, None)
        self.verify()
        lost = self._suppressing() - set(self._keyring.hashes("secret", ""))
        if lost:
            self._driver.set_notes(CONTROLS, {SUPPRESSING + each: None for each in lost}, None)

    def _compare(self, fingerprints: set[str]) -> None:
        if fingerprints and self._keyring.fingerprint not in fingerprints:
            raise self._wrong_secret()

    def _wrong_secret(self) -> QueueConfigError:
        problem = "is not this queue's" if self._keyring.has_id_secret else "is not set"
        return QueueConfigError(
            f"MAILSTUDIO_ID_SECRET {problem}. Give every process the secret that the queue is"
            f" used with. {_HOW_TO_CHANGE}"
        )

    def _jobs_disagree(self, notes: Container[str]) -> bool:
        """Whether some jobs have hashes that a secret made, and ours made none of them."""
        if not self._keyring.has_id_secret or self._is_empty():
            return False
        states = State.WAITING, *RETRYABLE
        records = (r for state in states for r in islice(self._driver.records(state), SAMPLE))
        ours = []
        for record in records:
            with suppress(AttemptError, QueueError, MailError):
                job = Job.from_json(self._keyring.open(record.id, record.body or ""))
                # Recipients that `find` has indexed show only the secret of that command.
                is_usable = record.fingerprint or (record.recipients and INDEXED not in notes)
                if is_usable and not _has_hashed(Keyring([], ""), record, job):
                    ours.append(_has_hashed(self._keyring, record, job))
        return bool(ours) and not any(ours)

    def _secret_note(self, earlier: list[str]) -> str:
        sealed = self._keyring.seal_earlier_secrets(earlier)
        return json.dumps(
            {"version": VERSION, "fingerprint": self._keyring.fingerprint, "earlier": sealed}
        )

    def _suppressing(self, transaction: object = None) -> set[str]:
        keys = Notes(self._driver).all(CONTROLS, None, transaction)
        return {key.removeprefix(SUPPRESSING) for key in keys if key.startswith(SUPPRESSING)}

    def _is_empty(self) -> bool:
        try:
            return not self._driver.counts()
        except NoQueueError:
            return True


def _has_hashed(keyring: Keyring, record: Record, job: Job) -> bool:
    if record.fingerprint:
        return record.id.partition("~")[0] == keyring.job_id(job.tenant, job.key)
    return keyring.hash("address", folded(job.recipients()[0])) in record.recipients
