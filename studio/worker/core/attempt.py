"""One attempt at one job, from its claim until its outcome is stored."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from studio.worker.errors import AttemptError
from studio.worker.jobs.audit import log
from studio.worker.jobs.job import Job
from studio.worker.jobs.record import Lease, Record

if TYPE_CHECKING:
    from renderers import Renderer

#: Gives the current renderer, or None for a worker that has no bundle.
Templates = Callable[[], "Renderer | None"]


@dataclass(slots=True, eq=False)
class Attempt:
    """How far an attempt has got, which decides what a failure means."""

    #: The job as it was claimed.
    lease: Lease
    #: The job as it stands now.
    record: Record
    renderer: "Renderer | None"
    started: float = field(default_factory=time.time)
    #: None until the job has been read.
    job: Job | None = None
    passed_rate_limit: bool = False
    #: None when nothing went wrong. Its `__cause__` may quote personal data.
    error: AttemptError | None = None
    #: The store has its outcome.
    is_stored: bool = False

    @property
    def bundle(self) -> str | None:
        return self.renderer.bundle_id if self.renderer else None

    @property
    def must_run_alone(self) -> bool:
        """Two workers died while running it. If it runs alone, a third crash hurts no other job."""
        return self.lease.redelivered and self.lease.record.redeliveries > 0

    def log_outcome(self) -> None:
        record, event = self.record, self.record.trail[-1]
        level = logging.WARNING if event.code or not self.is_stored else logging.INFO
        words = [record.id, record.template, *dict.fromkeys([event.kind, event.code]), event.detail]
        note = "" if self.is_stored else " (not recorded)"
        log.log(level, "%s%s", " ".join(filter(None, words)), note)
