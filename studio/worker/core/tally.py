"""Who among a job's recipients has the email, who never will, and who is still to be tried."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

from studio.mail import Delivery, Failure, Refusal
from studio.mail.delivery import masked
from studio.worker.errors import Code, RunError
from studio.worker.jobs.audit import Event, receipt
from studio.worker.jobs.record import Record, State


def pending(record: Record, everyone: Sequence[str]) -> list[str] | None:
    """The recipients who are left, or None if that is everyone."""
    done = {*record.delivered, *record.refused, *record.suppressed}
    return [each for place, each in enumerate(everyone) if place not in done] if done else None


def counted(
    record: Record, everyone: Sequence[str], accepted: Iterable[str], refused: Iterable[Refusal]
) -> Record:
    """The record after a transport has answered, which also ends the doubt that its mark means."""
    for_good = (each.recipient for each in refused if each.failure is Failure.PERMANENT)
    return replace(
        record,
        submitted=False,
        delivered=(*record.delivered, *map(everyone.index, accepted)),
        refused=(*record.refused, *map(everyone.index, for_good)),
    )


def as_sent(
    record: Record, everyone: Sequence[str], deliveries: Sequence[Delivery], bundle: str | None
) -> Record:
    """The finished record, or `RunError` if anyone was refused, for now or for good."""
    ids = ", ".join(filter(None, (each.provider_id for each in deliveries)))
    taken = receipt(deliveries[-1].transport or "", ids)
    left = pending(record, everyone)
    if not (left or record.refused):
        event = Event("sent", time.time(), detail=taken, bundle=bundle)
        return record.finished(State.SENT, event, attempts=record.attempts + 1)
    refusals = [refusal for each in reversed(deliveries) for refusal in each.refused]
    for_good = [each for each in refusals if each.failure is Failure.PERMANENT]
    for_now = [each for each in deliveries[-1].refused if each.failure is not Failure.PERMANENT]
    reasons = dict.fromkeys(masked(each.reason) for each in (*for_now[:1], *for_good[:1]))
    words = f" ({'; '.join(reasons)})" if reasons else ""
    count = len(left or ()) + len(record.refused)
    detail = f"{count} of {len(everyone)} recipients were refused{words}; the rest were {taken}"
    if not left:
        raise RunError(Code.REJECTED, detail)
    is_temporary = any(each.failure is Failure.TEMPORARY for each in for_now)
    raise RunError(Code.TEMPORARY if is_temporary else Code.THROTTLED, detail)
