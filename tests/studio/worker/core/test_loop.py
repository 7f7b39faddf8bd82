"""The worker and its handler, against a real SMTP server."""

import json
import threading
import time
from dataclasses import replace
from datetime import timedelta

import pytest

from renderers import MemoryLoader, RenderedEmail, Renderer, TemplateLimitError, TemplateLoadError
from studio.worker import (
    Event,
    JobStateError,
    MailQueue,
    QueueUnavailableError,
    Record,
    State,
    generate_key,
)
from studio.worker.core import leases, render_timeout
from studio.worker.core.policy import RetryPolicy
from studio.worker.dispatcher import Dispatcher
from tests.support.rig import ADA, AT_ONCE, BO, CY, SECRET
from tests.support.servers import wait_for
from tests.support.smtp import DROP, Stall

pytestmark = pytest.mark.slow


def test_a_sent_job_loses_its_content_and_names_its_bundle(rig):
    rig.renderer.bundle_id = "b1"
    job = rig.add(bcc=BO, headers={"X-Order": "7"})
    rig.run()
    [message] = rig.server.messages
    record = rig.queue.get(job)
    assert (message.recipients, message.parsed["X-Order"]) == ([ADA, BO], "7")
    assert (record.state, record.body) == (State.SENT, None)
    assert record.message_id == message.parsed["Message-ID"].strip()
    assert [(e.kind, e.bundle) for e in record.trail[1:]] == [("submitted", "b1"), ("sent", "b1")]


def test_the_mark_is_stored_before_the_server_has_the_message(rig):
    job = rig.add()
    marks = {}
    rig.server.script = lambda step, _: marks.update({step: rig.queue.get(job).submitted})
    rig.run()
    assert (marks["DATA"], marks["DOT"]) == (False, True)


@pytest.mark.parametrize(
    ("step", "answer", "story"),
    [
        ("RCPT", f"550 5.1.1 No {ADA}", ["failed rejected"]),
        ("DOT", f"554 Spam for {ADA}", ["submitted", "failed rejected"]),
        ("RCPT", f"451 Later, {ADA}", ["deferred temporary", "submitted", "sent"]),
        ("DOT", "451 Later", ["submitted", "deferred temporary", "submitted", "sent"]),
        ("DATA", DROP, ["deferred connection", "submitted", "sent"]),
        ("MAIL", "454 Throttling failure", ["deferred throttled", "submitted", "sent"]),
        ("DOT", DROP, ["submitted", "delivery_unknown connection_lost"]),
    ],
)
def test_each_answer_of_the_server_has_its_outcome(rig, step, answer, story):
    job = rig.add()
    rig.server.next(step, answer)
    rig.run(policy=AT_ONCE)
    assert rig.story(job) == story
    assert len(rig.server.messages) == (story[-1] != "failed rejected")


def test_a_retry_waits_and_spends_an_attempt(rig):
    job = rig.add()
    rig.server.next("MAIL", "451 Later")
    rig.run()
    record = rig.queue.get(job)
    assert (record.state, record.attempts) == ("waiting", 1)
    assert record.at > record.trail[-1].at + 20


def test_an_unknown_delivery_is_repeated_only_on_request_with_its_message_id(rig):
    job = rig.add()
    rig.server.next("DOT", DROP)
    rig.run(policy=AT_ONCE)
    with pytest.raises(JobStateError, match="may have been delivered"):
        rig.queue.retry(job)
    rig.queue.retry(job, unknown=True)
    rig.run(sender="other@example.net")
    first, second = (message.parsed["Message-ID"] for message in rig.server.messages)
    assert first == second


def test_only_recipients_refused_for_now_are_retried(rig):
    job = rig.add(to=[ADA, BO, CY])
    rig.server.next("RCPT", None, "550 No", "451 Later")
    rig.run(policy=AT_ONCE)
    assert [message.recipients for message in rig.server.messages] == [[ADA], [CY]]
    assert rig.story(job) == ["submitted", "deferred temporary", "submitted", "failed rejected"]


@pytest.mark.parametrize("answers", [["550 5.1.1 No"], ["451 Later", None, "550 5.1.1 No"]])
def test_a_refusal_is_listed_and_can_be_retried_though_a_copy_went_out(rig, answers):
    job = rig.add(to=ADA, cc=BO)
    rig.server.next("RCPT", *answers)
    rig.run(policy=AT_ONCE)
    [failed] = rig.queue.failed()
    assert "550 5.1.1 No" in failed.trail[-1].detail
    rig.queue.retry(job)
    rig.run()
    assert [message.recipients for message in rig.server.messages] == [[BO], [ADA]]
    assert rig.counts() == {"sent": 1}


def test_recipients_past_the_servers_limit_follow_at_once(rig):
    everyone, taken = [f"{n}@example.com" for n in range(250)], []

    def at_most_100(step, value):
        if step == "MAIL":
            taken.clear()
        if step == "RCPT" and (taken.append(value) or len(taken) > 100):
            return "452 4.5.3 Too many recipients"
        return None

    job, rig.server.script = rig.add(to=everyone), at_most_100
    rig.run()
    assert [to for message in rig.server.messages for to in message.recipients] == everyone
    record = rig.queue.get(job)
    assert (record.state, record.attempts, record.trail[-1].provider_id) == ("sent", 1, "1, 2, 3")


def test_the_servers_words_are_kept_without_the_address(rig):
    job = rig.add()
    rig.server.next("RCPT", f"550 5.1.1 <{ADA}>: User unknown in virtual mailbox table")
    rig.run()
    assert "<[address]>: User unknown in virtual" in rig.queue.audit(job)[-1].detail


def test_a_job_gives_its_subject_and_return_path_and_needs_no_bundle(rig):
    content = RenderedEmail("", None, "As it is")
    rig.queue.enqueue(content=content, to=ADA, subject="Own", return_path="bounces@example.org")
    held, rig.renderer = rig.add(), None
    rig.run()
    [message] = rig.server.messages
    assert (message.parsed["Subject"], message.sender) == ("Own", "bounces@example.org")
    assert rig.story(held) == ["deferred template_not_found"]


def test_a_retry_on_request_leaves_out_those_who_have_the_email(rig):
    job = rig.add(to=[ADA, BO])
    rig.server.next("RCPT", None, *["451 Later"] * 3)
    rig.run(policy=AT_ONCE)
    rig.queue.retry(job)
    rig.run()
    assert [message.recipients for message in rig.server.messages] == [[ADA], [BO]]


def test_a_bad_template_fails_at_once_and_says_where(rig):
    jobs = rig.add("broken"), rig.queue.enqueue("hi", {"nmae": SECRET}, to=ADA).id
    rig.run(policy=AT_ONCE)
    assert list(map(rig.story, jobs)) == [["failed render_error"]] * 2
    assert [rig.queue.audit(job)[-1].detail for job in jobs] == [
        "TemplateRenderError at broken.txt:2",
        "MissingVariableError (name) at hi.txt:4",
    ]


def test_a_job_whose_email_is_not_in_the_bundle_yet_is_held(rig):
    job = rig.add("new")
    with rig.running(policy=RetryPolicy(hold_delay=0.05)):
        wait_for(lambda: rig.story(job))
        rig.renderer = Renderer(MemoryLoader({"new.txt": "---\nsubject: New\n---\nHi"}))
        wait_for(lambda: rig.counts() == {"sent": 1})
    assert (rig.story(job)[0], rig.queue.get(job).attempts) == ("deferred template_not_found", 1)


@pytest.fixture
def hanging(rig):
    """The helper hangs for a job called `hang`, until the test ends."""
    release = threading.Event()
    rig.hook = lambda name: name == "hang" and not release.wait()
    yield release
    release.set()


def test_jobs_whose_helper_hangs_are_given_up_and_the_rest_go_on(rig, hanging, monkeypatch, caplog):
    monkeypatch.setattr(render_timeout, "HUNG_FACTOR", 0.4)
    hung = [rig.add(name="hang") for _ in range(4)]
    rig.add(name="fine")
    with rig.running(concurrency=4):
        wait_for(lambda: rig.counts() == {"failed": 4, "sent": 1})
        hanging.set()
        rig.add(name="later")
        wait_for(lambda: rig.counts() == {"failed": 4, "sent": 2})
    assert list(map(rig.story, hung)) == [["failed hung"]] * 4
    assert rig.texts() == ["Hi fine", "Hi later"]
    assert "hung for" in caplog.text


def test_a_stop_does_not_wait_for_a_helper_that_hangs(rig, hanging, monkeypatch):
    monkeypatch.setattr(render_timeout, "STOPPING_SECONDS", 0.1)
    job, entered = rig.add(), threading.Event()
    rig.hook = lambda _: entered.set() or hanging.wait()
    with rig.running():
        entered.wait()
    assert rig.story(job) == ["deferred interrupted"]


def test_an_email_with_no_sender_fails_at_once(rig):
    job = rig.add()
    rig.run(sender=None)
    assert rig.story(job) == ["failed invalid_message"]


@pytest.mark.parametrize(
    ("kind", "limit", "first"),
    [
        (TemplateLimitError, "timeout", "deferred render_timeout"),
        (TemplateLimitError, "output", "failed render_error"),
        (TemplateLoadError, "", "deferred loader_unavailable"),
        (KeyError, "", "deferred internal"),
    ],
)
def test_a_render_that_may_work_next_time_is_retried(rig, kind, limit, first):
    def render(*_, **__):
        error = kind(SECRET)
        error.limit = limit
        raise error

    job = rig.add()
    rig.renderer.render = render
    rig.run()
    assert rig.story(job) == [first]


def test_a_job_that_expires_while_it_runs_is_not_sent(rig):
    job = rig.add(expires_at=timedelta(seconds=0.5))
    rig.hook = lambda _: time.sleep(0.5)
    rig.run()
    assert rig.story(job) == ["failed expired"]
    with pytest.raises(JobStateError, match="expired"):
        rig.queue.retry(job)


@pytest.mark.parametrize(
    ("body", "story"),
    [
        ({"version": 99}, "deferred newer_version"),
        ({"sealed": 1, "key": "elsewhere", "data": ""}, "deferred unknown_key"),
        ({"template": "hi", "to": ADA, "send_at": "2100-01-01T00:00Z"}, "deferred not_due"),
        ({"template": "hi", "to": ADA, SECRET: 1}, "failed invalid_job"),
        ([SECRET], "failed invalid_job"),
    ],
)
def test_a_job_from_another_program_is_checked_again(rig, body, story):
    rig.queue.driver.add([Record("a", json.dumps(body), trail=(Event("queued", 0),))])
    rig.run()
    assert rig.story("a") == [story]
    assert rig.queue.get("a").attempts == story.startswith("failed")


def test_with_keys_only_a_sealed_job_is_sent(rig):
    unsealed = rig.add(name="unsealed")
    rig.queue = MailQueue(rig.queue.driver, keys=[generate_key()])
    sealed = rig.queue.get(rig.add())
    rig.queue.driver.add([replace(sealed, id="copy")])
    rig.run()
    assert SECRET not in sealed.body
    assert rig.texts() == [f"Hi {SECRET}"]
    assert (rig.story(unsealed), rig.story("copy")) == (["failed unsealed"], ["failed forged"])


@pytest.mark.parametrize(
    ("left", "story"),
    [
        ({}, ["submitted", "sent"]),
        ({"redeliveries": 2}, ["submitted", "sent"]),
        ({"redeliveries": 3}, ["failed crashed"]),
        ({"submitted": True}, ["delivery_unknown worker_lost"]),
    ],
)
def test_a_dead_workers_job_is_run_again_only_if_that_is_safe(rig, left, story):
    job = rig.add()
    rig.abandon(**left)
    rig.run()
    assert rig.story(job) == story
    assert len(rig.server.messages) == ("sent" in story)


def test_a_job_suspected_of_killing_workers_runs_alone(rig):
    rig.add(name="suspect")
    rig.abandon(redeliveries=1)
    for priority in (1, -1) * 4:
        rig.add(name="other", priority=priority)
    active, company = [], []

    def hook(name):
        active.append(name)
        time.sleep(0.05)
        company.append(set(active))
        active.remove(name)

    rig.hook = hook
    rig.run(concurrency=4)
    assert {"suspect"} in company
    assert {"suspect", "other"} not in company


def test_a_lease_is_renewed_while_the_server_stalls(rig):
    job = rig.add()
    rig.server.next("RCPT", Stall(3))
    rig.run(lease=2, concurrency=2)
    assert rig.story(job) == ["submitted", "sent"]
    assert rig.queue.get(job).redeliveries == 0


def test_a_run_that_lost_its_lease_does_not_send(rig, caplog):
    job, driver = rig.add(), rig.queue.driver
    claim, lent = driver.claim, []
    driver.claim = lambda *arguments: lent.extend(found := claim(*arguments)) or found

    def take_over(_):
        taken = []
        while not taken:
            driver.renew(lent, -1)
            taken = claim("default", 1, 60)
        driver.write([taken[0].holding(replace(taken[0].record, state=State.SENT))], 60)

    rig.hook = take_over
    rig.run()
    assert (rig.server.messages, rig.story(job)) == ([], [])
    assert f"{job}: a write (submitted) was fenced off" in caplog.text


def fail_writes(driver, when):
    write = driver.write

    def unreliable(batch, seconds):
        if any(when(lease.record) for lease in batch):
            raise QueueUnavailableError("down")
        return write(batch, seconds)

    driver.write = unreliable


def test_a_run_that_cannot_store_its_mark_does_not_send(rig):
    job = rig.add()
    fail_writes(rig.queue.driver, lambda record: record.submitted and len(record.trail) == 2)
    rig.run(lease=0.5)
    assert rig.story(job) == ["deferred interrupted", "submitted", "sent"]
    assert len(rig.server.messages) == 1


def test_a_success_that_is_never_recorded_is_not_sent_twice(rig, caplog):
    job = rig.add()
    fail_writes(rig.queue.driver, lambda record: record.state is State.SENT)
    with rig.running(lease=0.3):
        wait_for(lambda: rig.server.messages)
    rig.run()
    assert rig.story(job) == ["submitted", "delivery_unknown worker_lost"]
    assert len(rig.server.messages) == 1
    assert "as 1 (not recorded)" in caplog.text


def test_a_worker_outlives_its_store_and_records_what_it_sent(rig, caplog, monkeypatch):
    monkeypatch.setattr(leases, "RECONNECT_SECONDS", 0.4)
    driver, down = rig.queue.driver, threading.Event()

    def unreliable(method):
        def call(*arguments):
            if down.is_set():
                raise QueueUnavailableError("down")
            return method(*arguments)

        return call

    for name in "claim", "write", "renew", "queues", "purge":
        setattr(driver, name, unreliable(getattr(driver, name)))
    first = rig.add()
    rig.server.script = lambda step, _: down.set() if step == "DOT" else None
    with rig.running(concurrency=2, lease=1):
        wait_for(lambda: "Waiting for it to come back" in caplog.text)
        time.sleep(1.2)
        rig.server.script = None
        down.clear()
        second = rig.add()
        wait_for(lambda: rig.story(first) == rig.story(second) == ["submitted", "sent"])
    assert len(rig.server.messages) == 2
    assert "store is back" in caplog.text


def test_a_burst_waits_for_its_store_only_once_it_has_reached_it(rig):
    job, claim = rig.add(), rig.queue.driver.claim
    reachable = iter([False, True, False])

    def unreliable(*arguments):
        if not next(reachable, True):
            raise QueueUnavailableError("down")
        return claim(*arguments)

    rig.queue.driver.claim = unreliable
    with pytest.raises(QueueUnavailableError):
        rig.run(concurrency=3)
    later = rig.add()
    rig.run()
    assert rig.story(job) == rig.story(later) == ["submitted", "sent"]


def test_a_fault_in_the_driver_stops_the_worker_loudly(rig):
    rig.queue.driver.queues = lambda: 1 / 0
    with pytest.raises(ZeroDivisionError):
        rig.run(concurrency=3)


def test_a_stop_finishes_what_was_started_and_gives_back_the_rest(rig):
    for _ in range(10):
        rig.add()
    worker = rig.worker(concurrency=3, burst=False)
    rig.hook = lambda _: worker.stop()
    worker.run()
    counts = rig.queue.stats()["default"]
    assert 1 <= counts["sent"] == len(rig.server.messages) == 10 - counts["waiting"] <= 3


@pytest.mark.parametrize(
    ("queues", "order"), [(["urgent", "bulk"], "urgent bulk"), ([], "default bulk urgent")]
)
def test_named_queues_are_served_in_order_on_one_connection(rig, queues, order):
    for name in "bulk", "default", "urgent":
        rig.add(name=name, queue=name)
    rig.run(queues=queues)
    assert rig.texts() == [f"Hi {name}" for name in order.split()]
    assert rig.server.connections == 1


def test_the_rate_is_shared_between_workers(rig):
    for _ in range(11):
        rig.add()
    started = time.time()
    with rig.running(rate=20, concurrency=4):
        rig.run(rate=20, concurrency=4)
    marks = sorted(record.trail[1].at for record in rig.queue.driver.records(State.SENT))
    assert len(marks) == 11
    assert all(mark >= started + turn / 20 - 0.005 for turn, mark in enumerate(marks))


def test_a_long_wait_for_a_turn_defers_without_an_attempt(rig):
    _, second = rig.add(), rig.add()
    rig.run(rate=0.001)
    assert (rig.story(second), rig.queue.get(second).attempts) == (["deferred rate_limited"], 0)
    rig.run(rate=50)
    assert rig.counts() == {"sent": 2}


def test_under_a_rate_urgent_mail_overtakes_all_but_a_short_line(rig):
    for _ in range(40):
        rig.add(name="bulk", queue="bulk")
    with rig.running(concurrency=12, rate=4):
        wait_for(lambda: rig.server.messages)
        rig.add(name="urgent")
        before = len(rig.server.messages)
        wait_for(lambda: "Hi urgent" in rig.texts())
    assert rig.texts().index("Hi urgent") - before <= 5


def test_leases_are_renewed_as_soon_as_the_store_is_back(rig):
    rig.add()
    held = leases.Leases(Dispatcher(rig.queue), 60)
    [lease] = held.claim(1, 1)
    held.serve(0)
    rig.queue.driver.renew([lease], -1)
    held.store_failed(QueueUnavailableError("down"))
    assert held.claim(1, 1) == []
    held.serve(0)
    assert rig.queue.driver.claim("default", 1, 60) == []
