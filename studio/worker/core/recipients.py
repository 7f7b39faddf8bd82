"""Who among a job's recipients has the email, who never will, and who is still to be tried."""

import time
from collections.abc import Iterable, Sequence

from studio.mail import Delivery, Failure, Refusal
from studio.worker.errors import AttemptError, Code
from studio.worker.jobs.audit import Event, receipt
from studio.worker.jobs.record import Record, State


def pending(record: Record, everyone: Sequence[str]) -> list[str] | None:
    """The recipients who are left, or None if that is everyone."""
    done = {*record.delivered, *record.refused, *record.suppressed}
    return [each for place, each in enumerate(everyone) if place not in done] if done else None


def after_refusal(record: Record, everyone: Sequence[str], refused: Iterable[Refusal]) -> Record:
    """The record after a transport has answered, when the handover is no longer in doubt."""
    for_good = [each for each in refused if each.failure is Failure.PERMANENT]
    places = tuple(everyone.index(each.recipient) for each in for_good)
    replies = (
        Event("failed", time.time(), Code.REJECTED, each.summary, recipients=(place,))
        for each, place in zip(for_good, places, strict=True)
        if len(everyone) > 1
    )
    return record.changed(
        submitted=False,
        refused=(*record.refused, *places),
        replies=(*record.replies, *replies),
    )


def after_delivery(record: Record, everyone: Sequence[str], delivery: Delivery) -> Record:
    places = tuple(map(everyone.index, delivery.accepted))
    record = record.changed(submitted=False, delivered=(*record.delivered, *places))
    if len(places) == len(everyone):
        return record
    taken = receipt(delivery.transport or "", delivery.provider_id or "")
    reply = Event("sent", time.time(), detail=taken, recipients=places)
    record = record.changed(replies=(*record.replies, reply))
    return after_refusal(record, everyone, delivery.refused)


def as_sent(
    record: Record, everyone: Sequence[str], deliveries: Sequence[Delivery], bundle: str | None
) -> Record:
    """The finished record, or `AttemptError` if anyone was refused, for now or for good."""
    ids = ", ".join(filter(None, (each.provider_id for each in deliveries)))
    taken = receipt(deliveries[-1].transport or "", ids)
    left = pending(record, everyone)
    if not (left or record.refused):
        event = Event("sent", time.time(), detail=taken, bundle=bundle)
        return record.finished(State.SENT, event, attempts=record.attempts + 1)
    refusals = [refusal for each in reversed(deliveries) for refusal in each.refused]
    for_good = [each for each in refusals if each.failure is Failure.PERMANENT]
    for_now = [each for each in deliveries[-1].refused if each.failure is not Failure.PERMANENT]
    reasons = dict.fromkeys(each.summary for each in (*for_now[:1], *for_good[:1]))
    words = f" ({'; '.join(reasons)})" if reasons else ""
    count = len(left or ()) + len(record.refused)
    detail = f"{count} of {len(everyone)} recipients were refused{words}; the rest were {taken}"
    if not left:
        raise AttemptError(Code.REJECTED, detail)
    is_temporary = any(each.failure is Failure.TEMPORARY for each in for_now)
    raise AttemptError(Code.TEMPORARY if is_temporary else Code.THROTTLED, detail)
