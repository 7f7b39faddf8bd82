"""What becomes of a job after an attempt that did not send it. No I/O happens here."""

import random
from dataclasses import dataclass
from enum import Enum, auto

from studio.worker.errors import AttemptError, Code
from studio.worker.jobs.audit import Event
from studio.worker.jobs.record import Record, State

HOUR = 3600.0
DAY = 24 * HOUR


class Remedy(Enum):
    FAIL = auto()
    #: Spends an attempt.
    RETRY = auto()
    #: Spends one of the job's deferrals, and attempts once those are gone.
    DEFER = auto()
    #: Waits for a worker that has what the job needs.
    HOLD = auto()
    #: Nothing is wrong with the job, so it spends nothing.
    PUT_BACK = auto()
    #: It may have been delivered. Only a person can tell.
    ASK_OPERATOR = auto()


REMEDIES = {
    Code.INVALID_JOB: Remedy.FAIL,
    Code.FORGED: Remedy.FAIL,
    Code.UNSEALED: Remedy.FAIL,
    Code.EXPIRED: Remedy.FAIL,
    Code.RENDER_ERROR: Remedy.FAIL,
    Code.INVALID_MESSAGE: Remedy.FAIL,
    Code.REJECTED: Remedy.FAIL,
    Code.CRASHED: Remedy.FAIL,
    Code.HUNG: Remedy.FAIL,
    Code.RENDER_TIMEOUT: Remedy.RETRY,
    Code.LOADER_UNAVAILABLE: Remedy.RETRY,
    Code.TEMPORARY: Remedy.RETRY,
    Code.CONNECTION: Remedy.RETRY,
    Code.INTERNAL: Remedy.RETRY,
    Code.SMTP_SETUP: Remedy.DEFER,
    Code.THROTTLED: Remedy.DEFER,
    Code.NEWER_VERSION: Remedy.HOLD,
    Code.UNKNOWN_KEY: Remedy.HOLD,
    Code.TEMPLATE_NOT_FOUND: Remedy.HOLD,
    Code.NO_PAGES: Remedy.HOLD,
    Code.RATE_LIMITED: Remedy.PUT_BACK,
    Code.INTERRUPTED: Remedy.PUT_BACK,
    Code.NOT_DUE: Remedy.PUT_BACK,
    Code.PAUSED: Remedy.PUT_BACK,
    Code.SUPPRESSED: Remedy.FAIL,
    Code.CONNECTION_LOST: Remedy.ASK_OPERATOR,
    Code.WORKER_LOST: Remedy.ASK_OPERATOR,
}


@dataclass(frozen=True, slots=True)
class RetryPolicy:
    """Times are in seconds."""

    max_attempts: int = 12
    first_delay: float = 30.0
    max_delay: float = 4 * HOUR
    max_deferrals: int = 30
    max_redeliveries: int = 3
    #: The longest that an attempt waits for the rate limit.
    patience: float = 30.0
    hold_delay: float = 60.0
    max_hold: float = DAY
    #: How long a job waits on a refusal that may be the account's. Mail servers give up as late.
    max_doubt: float = 5 * DAY

    def backoff(self, tries: int) -> float:
        """Doubles with each try. The jitter keeps jobs that failed together from returning so."""
        delay = min(self.first_delay * 2.0 ** min(tries - 1, 64), self.max_delay)
        return delay * random.uniform(0.75, 1.25)

    @property
    def first_pause(self) -> float:
        """The first pause after a transport's circuit opens."""
        return min(max(self.first_delay, 0.05), 1.0)

    def settle(self, record: Record, error: AttemptError, now: float, bundle: str | None) -> Record:
        """The record to store after an attempt that ended in `error`."""
        failed = Event("failed", now, error.code, error.detail, bundle)

        def wait_until(at: float, **spent: float) -> Record:
            deferred = Event("deferred", now, error.code, error.detail, bundle)
            return record.after(deferred, state=State.WAITING, at=at, submitted=False, **spent)

        attempts = record.attempts + 1
        match Remedy.PUT_BACK if error.is_circuit_open else REMEDIES[error.code]:
            case Remedy.ASK_OPERATOR:
                unknown = Event("delivery_unknown", now, error.code, error.detail, bundle)
                return record.finished(State.DELIVERY_UNKNOWN, unknown, attempts=attempts)
            case Remedy.PUT_BACK if error.code is Code.REJECTED:
                since = now if record.rejected_since is None else record.rejected_since
                if now - since < self.max_doubt:
                    return wait_until(now + error.wait, rejected_since=since)
            case Remedy.PUT_BACK:
                return wait_until(now + error.wait)
            case Remedy.HOLD:
                since = now if record.unreadable_since is None else record.unreadable_since
                if now - since < self.max_hold:
                    return wait_until(now + self.hold_delay, unreadable_since=since)
                return record.finished(State.FAILED, failed)
            case Remedy.DEFER if record.deferrals < self.max_deferrals:
                # The delay grows at half the pace of retries, since the job is not at fault.
                delay = max(error.wait, self.backoff(record.deferrals // 2 + 1))
                return wait_until(now + delay, deferrals=record.deferrals + 1)
            case Remedy.RETRY | Remedy.DEFER if attempts < self.max_attempts:
                return wait_until(now + max(error.wait, self.backoff(attempts)), attempts=attempts)
        return record.finished(State.FAILED, failed, attempts=attempts)
