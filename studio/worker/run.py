"""One run of one job, from its claim until its outcome is stored."""

import time
from dataclasses import dataclass, field

from studio.worker.errors import RunError
from studio.worker.job import Job
from studio.worker.record import Lease, Record


@dataclass(slots=True, eq=False)
class Run:
    """How far a run has got, which decides what a failure means."""

    #: The job as it was lent.
    lease: Lease
    #: The job as it stands now.
    record: Record
    started: float = field(default_factory=time.time)
    #: None until the job has been read.
    job: Job | None = None
    bundle: str | None = None
    #: None when nothing went wrong. Its `__cause__` may quote personal data.
    error: RunError | None = None

    @property
    def must_be_alone(self) -> bool:
        """It was there when two workers died, and must neither take others down nor be blamed."""
        return self.lease.redelivered and self.lease.record.redeliveries > 0
