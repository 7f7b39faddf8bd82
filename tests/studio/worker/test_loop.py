"""The worker and its handler, against a real SMTP server."""

import json
import logging
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

import pytest

from renderers import MemoryLoader, Renderer, TemplateLimitError, TemplateLoadError
from studio.mail import SmtpConnection
from studio.worker import (
    Event,
    JobStateError,
    MailQueue,
    QueueUnavailableError,
    Record,
    State,
    generate_key,
    leases,
)
from studio.worker.loop import Worker, WorkerSettings
from studio.worker.policy import RetryPolicy
from tests.support.servers import closed_port, wait_for
from tests.support.smtp import DROP, Stall, smtp_server

ADA, BO, CY = "ada@example.com", "bo@example.com", "cy@example.com"
SECRET = "s3cret"
FILES = {
    "hi.txt": "---\nsubject: Hi\n---\nHi {{ name | hook }}",
    "broken.txt": "\n{{ name | explode }}",
}
AT_ONCE = RetryPolicy(first_delay=0, max_attempts=3)


class Rig:
    def __init__(self, queue, server):
        self.queue = queue
        self.server = server
        self.url = server.url
        #: Called in the middle of each render.
        self.hook = lambda name: None
        helpers = {"hook": lambda name: self.hook(name) or name, "explode": int}
        self.renderer = Renderer(MemoryLoader(FILES), helpers=helpers)

    def add(self, template="hi", name=SECRET, to=ADA, **fields):
        return self.queue.enqueue(template, {"name": name}, to=to, **fields).id

    def worker(self, **settings):
        defaults = {"burst": True, "concurrency": 1, "sender": "shop@example.org"}
        return Worker(
            self.queue,
            lambda: self.renderer,
            lambda: SmtpConnection(self.url),
            WorkerSettings(**defaults | settings),
        )

    def run(self, **settings):
        self.worker(**settings).run()

    @contextmanager
    def running(self, **settings):
        worker = self.worker(burst=False, **settings)
        with ThreadPoolExecutor(1) as pool:
            done = pool.submit(worker.run)
            try:
                yield worker
            finally:
                worker.stop()
                done.result()

    def story(self, job_id):
        return [f"{event.kind} {event.code}".strip() for event in self.queue.audit(job_id)[1:]]

    def abandon(self, **changes):
        """Leave the next job as a worker that died would."""
        [lease] = self.queue.driver.claim("default", 1, 60)
        self.queue.driver.write([lease.holding(replace(lease.record, **changes))], -1)

    def texts(self):
        return [message.parsed.get_content().strip() for message in self.server.messages]


@pytest.fixture
def rig(queue, caplog, monkeypatch):
    """Every test also proves that no address, value or password is logged or audited."""
    caplog.set_level(logging.INFO, "mailstudio.worker")
    monkeypatch.setattr(leases, "RECONNECT_SECONDS", 0.01)
    with smtp_server() as server:
        yield Rig(queue, server)
    logged = [r.getMessage() for r in caplog.get_records("call") if r.name == "mailstudio.worker"]
    stored = [record.to_json() for state in State for record in queue.driver.records(state)]
    assert not [text for text in logged + stored if SECRET in text or "@example.com" in text]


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


def test_a_retry_waits_and_throttling_spends_no_attempt(rig):
    jobs = rig.add(), rig.add()
    rig.server.next("MAIL", "451 Later", "450 4.7.0 Slow down")
    rig.run()
    records = list(map(rig.queue.get, jobs))
    assert [(record.state, record.attempts) for record in records] == [
        ("waiting", 1),
        ("waiting", 0),
    ]
    assert all(record.at > record.trail[-1].at + 20 for record in records)


def test_an_unreachable_server_is_retried_until_attempts_run_out(rig):
    job = rig.add()
    with closed_port() as port:
        rig.url = f"smtp://127.0.0.1:{port}"
        rig.run(policy=AT_ONCE)
    assert rig.story(job) == ["deferred connection"] * 2 + ["failed connection"]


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
    assert rig.story(job) == ["submitted", "deferred temporary", "submitted", "sent rejected"]


def test_a_job_is_sent_when_the_rest_of_its_recipients_never_will_have_it(rig):
    job = rig.add(to=[ADA, BO])
    rig.server.next("RCPT", None, "451 Later", "550 No")
    rig.run(policy=AT_ONCE)
    assert rig.story(job)[-1] == "sent rejected"


def test_a_retry_on_request_leaves_out_those_who_have_the_email(rig):
    job = rig.add(to=[ADA, BO])
    rig.server.next("RCPT", None, *["451 Later"] * 3)
    rig.run(policy=AT_ONCE)
    rig.queue.retry(job)
    rig.run()
    assert [message.recipients for message in rig.server.messages] == [[ADA], [BO]]


@pytest.mark.parametrize("burst", [True, False])
def test_a_wrong_password_waits_for_the_operator(rig, burst):
    jobs = [rig.add() for _ in range(20)]
    with smtp_server(login=("user", "right")) as server:
        rig.url = server.url.replace("//", f"//user:{SECRET}@")
        if burst:
            rig.run(concurrency=2)
        else:
            with rig.running(concurrency=2):
                wait_for(lambda: sum(map(bool, map(rig.story, jobs))) == 2)
                wait_for(lambda: rig.queue.stats()["default"]["waiting"] == 20)
        assert 1 <= len(server.logins) <= 2
        assert {(r.state, r.attempts) for r in map(rig.queue.get, jobs)} == {("waiting", 0)}
        rig.url = server.url.replace("//", "//user:right@")
        rig.run()
        assert len(server.messages) == 20


def test_a_bad_template_fails_at_once_and_says_where(rig):
    jobs = rig.add("missing"), rig.add("broken")
    rig.run(policy=AT_ONCE)
    assert list(map(rig.story, jobs)) == [["failed template_not_found"], ["failed render_error"]]
    assert rig.queue.audit(jobs[1])[-1].detail == "TemplateRenderError at broken.txt:2"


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
        if when(batch[0].record):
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
    assert "sent (not recorded)" in caplog.text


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
    record = rig.queue.get(second)
    assert (rig.story(second), record.attempts) == (["deferred rate_limited"], 0)
    assert record.at > time.time() + 800
