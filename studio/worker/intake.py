"""Enqueueing: a job is checked, sealed, and stored unless its key is taken."""

import json
import os
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from renderers.suggestions import did_you_mean
from studio.worker.audit import Event
from studio.worker.drivers import Driver
from studio.worker.errors import (
    InvalidJobError,
    KeyConflictError,
    QueueError,
    QueueUnavailableError,
)
from studio.worker.job import SCHEDULING, Job, moment
from studio.worker.job_parts import check_size
from studio.worker.policy import DEDUPE_WINDOW
from studio.worker.record import Record, State
from studio.worker.sealing import Keyring, retired_id

#: `enqueue_many` writes when it has gathered this many jobs or characters.
BATCH_JOBS = 500
BATCH_SIZE = 16 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class Enqueued:
    #: None when the job was refused.
    id: str | None
    #: The same message was there already under this key, so nothing was added.
    duplicate: bool = False
    error: QueueError | None = None


@dataclass(frozen=True, slots=True)
class _CheckedJob:
    record: Record
    fingerprints: Sequence[str]


class Intake:
    def __init__(self, driver: Driver, keyring: Keyring, bundle: str | os.PathLike[str] | None):
        self._driver = driver
        self._keyring = keyring
        self._manifest = None
        if bundle is not None:
            from renderers.bundle import read_manifest
            from studio.worker.reloading import Reloading

            self._manifest = Reloading(bundle, read_manifest)

    def add(self, jobs: Iterable[Job | Mapping[str, Any]], transaction: object) -> list[Enqueued]:
        results: list[Enqueued] = []
        outage = None
        for batch in self._batches(jobs):
            checked = [each for each in batch if isinstance(each, _CheckedJob)]
            found: list[Record | None] = []
            stored: list[Enqueued] = []
            try:
                if checked and not outage:
                    found = self._driver.add([each.record for each in checked], transaction)
                    for each, old in zip(checked, found, strict=True):
                        stored.append(self._reconcile(each, old, transaction))
            except QueueUnavailableError as error:
                # The caller has to learn which jobs got in, so this is reported, not raised.
                outage = Enqueued(None, error=error)
                # Those whose id was free are in, and would be sent twice if added again.
                for each, old in list(zip(checked, found, strict=False))[len(stored) :]:
                    stored.append(outage if old else Enqueued(each.record.id))
            rest = iter(stored)
            for item in batch:
                result = next(rest, outage) if isinstance(item, _CheckedJob) else item
                assert result is not None
                results.append(result)
        return results

    def _batches(
        self, jobs: Iterable[Job | Mapping[str, Any]]
    ) -> Iterator[list[_CheckedJob | Enqueued]]:
        batch: list[_CheckedJob | Enqueued] = []
        size = 0
        for job in jobs:
            try:
                checked = self._checked(job if isinstance(job, Job) else Job.from_fields(job))
                batch.append(checked)
                size += len(checked.record.body or "")
            except InvalidJobError as error:
                batch.append(Enqueued(None, error=error))
            if len(batch) >= BATCH_JOBS or size >= BATCH_SIZE:
                yield batch
                batch, size = [], 0
        yield batch

    def _checked(self, job: Job) -> _CheckedJob:
        data = job.to_json()
        if job.trace is None and (trace := _current_trace()):
            data["trace"] = trace
        if self._manifest and job.template:
            _check_against(self._manifest().emails, job.template, job.context or {})
        try:
            text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
            check_size(len(text.encode()))
        except UnicodeEncodeError:
            raise InvalidJobError("The job holds half of a surrogate pair, not text.") from None
        fingerprints = []
        if job.key is not None:
            message = {name: value for name, value in data.items() if name not in SCHEDULING}
            fingerprints = self._keyring.fingerprints(json.dumps(message, sort_keys=True).encode())
        job_id = self._keyring.job_id(job.tenant, job.key)
        now = time.time()
        record = Record(
            job_id,
            self._keyring.seal(job_id, text),
            job.queue,
            priority=job.priority,
            at=max(now, moment("send_at", job.send_at).timestamp()) if job.send_at else now,
            created=now,
            template=job.template,
            tenant=job.tenant,
            fingerprint=fingerprints[0] if fingerprints else None,
            trail=(Event("queued", now),),
        )
        return _CheckedJob(record, fingerprints)

    def _reconcile(self, new: _CheckedJob, old: Record | None, transaction: object) -> Enqueued:
        """Settle what it means that `old` already has the new job's id."""
        record = new.record
        while old and old.state.finished and old.at < record.created - DEDUPE_WINDOW:
            if self._take_over_id(old, record, transaction):
                return Enqueued(record.id)
            [old] = self._driver.add([record], transaction)
        if old is None or old.fingerprint in new.fingerprints:
            return Enqueued(record.id, duplicate=old is not None)
        conflict = KeyConflictError(
            f"Job {old.id} ({old.state}) has this key and a different message."
            " Give each message a key of its own."
        )
        return Enqueued(None, error=conflict)

    def _take_over_id(self, old: Record, new: Record, transaction: object) -> bool:
        """Give `old`'s id to `new`. A job that can still be retried moves to an id of its own."""
        if old.body is None:
            successor = replace(new, trail=old.trail).after(new.trail[0])
            return self._driver.swap(old, successor, transaction)
        retired = replace(old, id=retired_id(old.id, old.at))
        self._driver.add([retired], transaction)
        queued = replace(new.trail[0], detail=f"the last job with this key is now {retired.id}")
        if self._driver.swap(old, replace(new, trail=(queued,)), transaction):
            return True
        if (current := self._driver.get(old.id)) and current.created == old.created:
            # Someone retried or cancelled it meanwhile, so the copy must not be retried too.
            cancelled = retired.finished(State.CANCELLED, Event("cancelled", time.time()))
            self._driver.swap(retired, cancelled, transaction)
        return False


def _current_trace() -> dict[str, str]:
    """The caller's OpenTelemetry span as W3C headers. Baggage can be personal, and is left out."""
    headers: dict[str, str] = {}
    if "opentelemetry.trace" in sys.modules:
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        TraceContextTextMapPropagator().inject(headers)
    return headers


def _check_against(
    emails: Mapping[str, frozenset[str]], template: str, context: Mapping[str, Any]
) -> None:
    if template not in emails:
        hint = did_you_mean(template, emails)
        raise InvalidJobError(f"The bundle has no email {template!r}.{hint}")
    if missing := sorted(emails[template] - context.keys()):
        raise InvalidJobError(f"The context lacks what {template!r} needs: {', '.join(missing)}.")
