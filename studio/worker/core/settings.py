"""What the options of `mailstudio worker` set."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from studio.worker.core.policy import RetryPolicy


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkerSettings:
    """How a worker works. Times are in seconds."""

    #: Served in this order. Empty: every queue, `default` first and the rest by name.
    queues: Sequence[str] = ()
    concurrency: int = 12
    lease: float = 30.0
    #: Stop when no job is due or running.
    burst: bool = False
    #: Replaces the config's sender, but not one that a job or an email names.
    sender: str | None = None
    #: Sends a second, for each transport whose URL gives no rate. None: the provider's default.
    rate: float | None = None
    policy: RetryPolicy = field(default_factory=RetryPolicy)
