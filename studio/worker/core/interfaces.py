"""What the core needs from outside: somewhere to get jobs, and a way to send."""

from collections.abc import Callable, Sequence
from typing import Protocol

from studio.mail import Delivery, Message
from studio.worker.core.attempt import Attempt
from studio.worker.jobs.job import Job
from studio.worker.jobs.record import Lease

#: Renders a job and addresses the result.
Compose = Callable[[Job], Message]


class JobSource(Protocol):
    """Lends jobs and stores their records, as a driver does, and decides what each is to send."""

    def claim(self, limit: int, seconds: float) -> list[Lease]: ...

    def renew(self, leases: Sequence[Lease], seconds: float) -> list[bool]: ...

    def write(self, leases: Sequence[Lease], seconds: float) -> list[bool]: ...

    def busy(self) -> bool:
        """Whether any job is running or could be claimed."""

    def wait(self, seconds: float) -> None:
        """Block for up to `seconds`, or until there may be a job to claim."""

    def sweep(self) -> None:
        """Drop what has been kept long enough."""

    def prepare(self, attempt: Attempt, compose: Compose) -> Message | None:
        """The message to send. None: there is none, and the attempt's record says why."""

    def check(self, attempt: Attempt) -> None:
        """Raise `AttemptError` if the message must not go after all. Called just before it does."""


class Sender(Protocol):
    """Sends for all of a worker's threads."""

    #: How many attempts may be waiting for the rate limit.
    max_waiting: float

    def send(
        self,
        message: Message,
        recipients: Sequence[str] | None,
        check: Callable[[], object],
        before_handover: Callable[[], object],
    ) -> Delivery:
        """`check` is called once the rate limit allows the send."""

    def threads(self) -> int:
        """How many attempts it can use at once. The number may grow."""

    def pause(self) -> float:
        """Seconds for which no job should be started."""

    def is_stuck(self) -> bool:
        """Whether a burst should end, and not wait for the pause."""

    def awaits_retries(self) -> bool:
        """Whether a burst should stay for refused jobs that one more try will settle."""

    def close(self) -> None: ...
