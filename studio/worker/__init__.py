"""A queue of emails, and the worker that delivers them.

Only the application's side is imported here, so that enqueueing loads no template engine.
"""

from studio.mail import Address, Attachment
from studio.worker.errors import (
    Code,
    InvalidJobError,
    JobOverdueError,
    JobStateError,
    KeyConflictError,
    NewerFormatError,
    QueueConfigError,
    QueueError,
    QueueUnavailableError,
)
from studio.worker.features.history import FoundEmail
from studio.worker.features.pausing import Scope
from studio.worker.features.suppression import Suppression
from studio.worker.idempotency import Enqueued
from studio.worker.jobs.audit import Event
from studio.worker.jobs.job import Job
from studio.worker.jobs.record import Record, State
from studio.worker.jobs.sealing import generate_key
from studio.worker.queue import MailQueue

__all__ = [
    "Address",
    "Attachment",
    "Code",
    "Enqueued",
    "Event",
    "FoundEmail",
    "InvalidJobError",
    "Job",
    "JobOverdueError",
    "JobStateError",
    "KeyConflictError",
    "MailQueue",
    "NewerFormatError",
    "QueueConfigError",
    "QueueError",
    "QueueUnavailableError",
    "Record",
    "Scope",
    "State",
    "Suppression",
    "generate_key",
]
