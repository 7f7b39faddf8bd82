"""Checking and sealing jobs on their way into a queue."""

import json
import os
import sys
import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from renderers.suggestions import did_you_mean
from studio.worker.errors import InvalidJobError, QueueConfigError
from studio.worker.features import digests, history
from studio.worker.idempotency import CheckedJob, Enqueued
from studio.worker.jobs import values
from studio.worker.jobs.audit import Event
from studio.worker.jobs.job import Job, message_text, moment
from studio.worker.jobs.parts import check_size
from studio.worker.jobs.record import Record, pages
from studio.worker.jobs.sealing import Keyring

#: The variables that the worker adds to a context, by the field that asks for each.
SUPPLIED = {
    "digest": "digest",
    "view_in_browser": "view_in_browser_url",
    "unsubscribe": "unsubscribe_url",
}
_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"))


class Intake:
    """Turns jobs into records, or into the reasons why they are refused."""

    def __init__(self, keyring: Keyring, bundle: str | os.PathLike[str] | None):
        self._keyring = keyring
        self._manifest = None
        if bundle is not None:
            from renderers.bundle import read_manifest
            from studio.worker.reloading import Reloading

            self._manifest = Reloading(bundle, read_manifest)

    def batches(
        self, jobs: Iterable[Job | Mapping[str, Any]]
    ) -> Iterator[list[CheckedJob | Enqueued]]:
        checked = map(self._checked_or_refused, jobs)
        return pages(checked, lambda each: each.record.size if isinstance(each, CheckedJob) else 0)

    def _checked_or_refused(self, job: Job | Mapping[str, Any]) -> CheckedJob | Enqueued:
        try:
            return self.checked(job if isinstance(job, Job) else Job.from_fields(job))
        except (InvalidJobError, QueueConfigError) as error:
            return Enqueued(None, error=error)

    def checked(self, job: Job) -> CheckedJob:
        data = job.to_json()
        if job.trace is None and (trace := _current_trace()):
            data["trace"] = trace
        if self._manifest and job.template:
            supplied = [name for field, name in SUPPLIED.items() if field in data]
            given = {*values.decode(data.get("context", {})), *supplied}
            _check_against(self._manifest().emails, job.template, given)
        fingerprints = []
        if job.key is not None:
            fingerprints = self._keyring.fingerprints(message_text(data).encode())
        if job.digest:
            job = digests.in_one_order(job, data)
        try:
            text = _ENCODER.encode(data)
            check_size(len(text.encode()))
        except UnicodeEncodeError:
            raise InvalidJobError("The job holds half of a surrogate pair, not text.") from None
        job_id = self._keyring.job_id(job.tenant, job.key)
        now = time.time()
        record = Record(
            job_id,
            self._keyring.seal(job_id, text),
            job.queue,
            priority=job.priority,
            at=max(now, moment("send_at", job.send_at).timestamp()) if job.send_at else now,
            created=now,
            template=job.name,
            tenant=job.tenant,
            digest=job.digest and self._keyring.hash("digest", digests.identity(job)),
            recipients=history.recipient_hashes(job, self._keyring),
            fingerprint=fingerprints[0] if fingerprints else None,
            trail=(Event("queued", now),),
        )
        return CheckedJob(record, fingerprints)


def _current_trace() -> dict[str, str]:
    """The caller's OpenTelemetry span as W3C headers. Baggage can be personal, and is left out."""
    headers: dict[str, str] = {}
    if "opentelemetry.trace" in sys.modules:
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        TraceContextTextMapPropagator().inject(headers)
    return headers


def _check_against(emails: Mapping[str, frozenset[str]], template: str, given: set[str]) -> None:
    if template not in emails:
        hint = did_you_mean(template, emails)
        raise InvalidJobError(f"The bundle has no email {template!r}.{hint}")
    if missing := sorted(emails[template] - given):
        raise InvalidJobError(f"The context lacks what {template!r} needs: {', '.join(missing)}.")
