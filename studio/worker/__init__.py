"""A queue of emails, and the worker that delivers them.

Only the application's side is imported here, so that enqueueing loads no template engine.
"""

from studio.mail import Address, Attachment
from studio.worker.audit import Event
from studio.worker.errors import (
    Code,
    InvalidJobError,
    JobStateError,
    KeyConflictError,
    NewerFormatError,
    QueueConfigError,
    QueueError,
    QueueUnavailableError,
)
from studio.worker.job import Job
from studio.worker.keys import Enqueued
from studio.worker.pausing import Scope
from studio.worker.queue import MailQueue
from studio.worker.record import Record, State
from studio.worker.sealing import generate_key

__all__ = [
    "Address",
    "Attachment",
    "Code",
    "Enqueued",
    "Event",
    "InvalidJobError",
    "Job",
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
    "generate_key",
]
