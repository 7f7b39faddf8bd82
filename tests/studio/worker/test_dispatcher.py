"""Tenants, pauses and suppression, as a worker obeys them."""

import re
import threading
import time

import pytest

from studio.worker.drivers.protocol import CONTROLS
from tests.support.rig import ADA, BO, CY
from tests.support.servers import wait_for

pytestmark = pytest.mark.slow


def test_a_tenant_does_not_wait_behind_anothers_backlog(rig):
    for _ in range(30):
        rig.add(name="news", tenant="big")
    rig.add(name="reset", tenant="small")
    rig.run(concurrency=1)
    assert "Hi reset" in rig.texts()[:2]


@pytest.mark.parametrize("scope", [{"queue": "bulk"}, {"tenant": "acme"}])
def test_a_pause_holds_only_its_jobs_until_it_is_ended(rig, scope):
    rig.add(name="held", queue="bulk", tenant="acme")
    rig.add(name="other")
    rig.queue.pause(**scope)
    rig.run()
    assert rig.texts() == ["Hi other"]
    with rig.running():
        rig.queue.resume(**scope)
        wait_for(lambda: rig.texts() == ["Hi other", "Hi held"])


@pytest.mark.parametrize(
    ("action", "state"),
    [
        (lambda queue: queue.pause(queue="bulk"), "waiting"),
        (lambda queue: queue.cancel_all(queue="bulk"), "cancelled"),
        (lambda queue: queue.suppress(ADA), "cancelled"),
    ],
)
def test_a_job_that_a_worker_holds_already_is_stopped_too(rig, action, state):
    rig.add(queue="bulk")
    entered, go_on = threading.Event(), threading.Event()
    rig.hook = lambda _: entered.set() or not go_on.wait()
    with rig.running():
        entered.wait()
        action(rig.queue)
        time.sleep(0.3)
        go_on.set()
        wait_for(lambda: rig.counts("bulk") == {state: 1})
    assert not rig.server.messages


def test_leaving_a_newsletter_does_not_block_a_password_reset(rig):
    news, _ = rig.add(name="news", queue="bulk"), rig.add(name="reset")
    rig.queue.suppress("Ada <ADA@Example.COM>", queue="bulk", reason="asked")
    rig.run()
    assert (rig.texts(), rig.story(news)) == (["Hi reset"], ["suppressed suppressed"])
    assert rig.queue.audit(news)[-1].detail == "1 of 1 recipients (asked)"
    [stored] = rig.queue.notes.all("suppressed")
    assert re.fullmatch("[0-9a-f]{32} bulk", stored)


def test_only_the_suppressed_recipient_is_left_out(rig):
    job = rig.add(to=ADA, cc=BO, bcc=CY)
    rig.queue.suppress(BO)
    rig.run()
    assert [message.recipients for message in rig.server.messages] == [[ADA, CY]]
    assert rig.story(job) == ["suppressed suppressed", "submitted", "sent"]
    assert rig.queue.unsuppress(BO) and not rig.queue.is_suppressed(BO)


def test_a_worker_that_could_not_read_the_suppression_list_sends_nothing(rig):
    job = rig.add()
    rig.queue.notes.put(CONTROLS, "suppressing under-another-secret", "")
    rig.run()
    assert rig.story(job) == ["deferred unknown_key"]


def test_a_worker_claims_no_more_while_it_holds_large_jobs(rig, monkeypatch):
    monkeypatch.setattr("studio.worker.core.leases.MAX_HELD_BYTES", 1000)
    entered, go_on = threading.Event(), threading.Event()
    rig.hook = lambda _: entered.set() or not go_on.wait()
    rig.add(name="large" * 200)
    with rig.running(concurrency=2):
        entered.wait()
        rig.add(name="next")
        time.sleep(0.2)
        counts = rig.counts()
        go_on.set()
        wait_for(lambda: rig.counts() == {"sent": 2})
    assert counts == {"running": 1, "waiting": 1}
