"""What can go wrong with a queue, and the codes under which an attempt's failure is stored."""

from enum import StrEnum


class QueueError(Exception):
    """The base of every error that a queue raises."""


class QueueConfigError(QueueError, ValueError):
    """A queue URL, key or transaction cannot be used."""


class QueueUnavailableError(QueueError):
    """The store cannot be reached or written to. Trying again may work."""


class NoQueueError(QueueUnavailableError):
    """The queue's SQLite file does not exist yet."""


class NewerFormatError(QueueError):
    """A newer release of mailstudio wrote this."""

    def __init__(self, what: str, found: int, known: int) -> None:
        super().__init__(what, found, known)

    def __str__(self) -> str:
        what, found, known = self.args
        return (
            f"{what} has format version {found}, and this mailstudio reads up to {known}."
            " Upgrade mailstudio."
        )


class InvalidJobError(QueueError, ValueError):
    """The job could never be sent, so it was not queued."""


class KeyConflictError(InvalidJobError):
    """The job's key is in use for a different message."""


class JobStateError(QueueError):
    """There is no such job, or it is not in a state that allows this."""


class JobOverdueError(QueueError):
    """A due job has waited for longer than `ping` was told to allow."""


class Code(StrEnum):
    """Why an attempt did not send. `studio.worker.core.policy` says what follows from each."""

    INVALID_JOB = "invalid_job"
    FORGED = "forged"
    UNSEALED = "unsealed"
    EXPIRED = "expired"
    RENDER_ERROR = "render_error"
    INVALID_MESSAGE = "invalid_message"
    REJECTED = "rejected"
    CRASHED = "crashed"
    HUNG = "hung"

    RENDER_TIMEOUT = "render_timeout"
    LOADER_UNAVAILABLE = "loader_unavailable"
    TEMPORARY = "temporary"
    CONNECTION = "connection"
    INTERNAL = "internal"

    RATE_LIMITED = "rate_limited"
    THROTTLED = "throttled"

    NEWER_VERSION = "newer_version"
    UNKNOWN_KEY = "unknown_key"
    TEMPLATE_NOT_FOUND = "template_not_found"
    NO_PAGES = "no_pages"

    SMTP_SETUP = "smtp_setup"
    INTERRUPTED = "interrupted"
    NOT_DUE = "not_due"
    PAUSED = "paused"
    SUPPRESSED = "suppressed"

    CONNECTION_LOST = "connection_lost"
    WORKER_LOST = "worker_lost"


class AttemptError(Exception):
    """Ends an attempt. `detail` is stored and logged, so it must quote nothing from the job."""

    def __init__(
        self, code: Code, detail: str = "", wait: float = 0.0, *, is_circuit_open: bool = False
    ) -> None:
        super().__init__(f"{code}: {detail}" if detail else code)
        self.code = code
        self.detail = detail
        #: Seconds before which another attempt is pointless.
        self.wait = wait
        #: The circuit breaker is open, so whatever the code, the job is not to blame.
        self.is_circuit_open = is_circuit_open
