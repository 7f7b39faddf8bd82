"""Run by a release's own code, to fill a queue: `released_program.py URL STEP`."""

import sys
import time
from datetime import timedelta
from decimal import Decimal

from studio.worker import Attachment, Event, MailQueue, State

queue = MailQueue(sys.argv[1])


def enqueue(key, **fields):
    context = {"key": key, "total": Decimal("9.90")}
    return queue.enqueue("receipt", context, to=f"{key}@example.com", key=key, **fields)


def run(key, change):
    enqueue(key)
    [lease] = queue.driver.claim("default", 1, 600)
    return lease.holding(change(lease.record))


if sys.argv[2] == "fill":
    leases = [
        run("sent", lambda job: job.finished(State.SENT, Event("sent", time.time()))),
        run(
            "failed",
            lambda job: job.finished(State.FAILED, Event("failed", time.time(), "rejected")),
        ),
        run("running", lambda job: job),
        run("submitted", lambda job: job.after(Event("submitted", time.time()), submitted=True)),
    ]
    assert all(queue.driver.write(leases, 0.01))
    enqueue("waiting", attachments=[Attachment("care.txt", b"Water weekly.")])
    enqueue("tenant", tenant="acme", queue="bulk", priority=5)
    enqueue("later", send_at=timedelta(days=1))
elif sys.argv[2] == "repeat":
    for key in "meanwhile", "meanwhile-later", "failed", "submitted":
        assert enqueue(key).duplicate
    assert queue.audit(queue.job_id("meanwhile"))[-1].kind == "sent"
    queue.cancel(queue.job_id("later"))
    assert not enqueue("later").duplicate
elif sys.argv[2] == "enqueue-new":
    enqueue("new")
else:
    assert enqueue("waiting", attachments=[Attachment("care.txt", b"Water weekly.")]).duplicate
    enqueue("meanwhile")
    enqueue("meanwhile-later", send_at=timedelta(days=1))
