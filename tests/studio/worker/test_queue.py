import subprocess
import sys
import time
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from renderers import MemoryLoader, MissingVariableError, RenderedEmail, Renderer
from studio.worker import (
    Event,
    InvalidJobError,
    Job,
    JobStateError,
    KeyConflictError,
    MailQueue,
    QueueConfigError,
    QueueUnavailableError,
    State,
    idempotency,
)
from studio.worker.drivers.contract import HELLO, DriverContract
from studio.worker.jobs import record

TO = "ada@example.com"
FROM = "shop@example.com"


@pytest.fixture
def emails(tmp_path):
    (tmp_path / "hi.txt").write_text("---\nsubject: Hi\n---\nHi {{ name }}")
    (tmp_path / "bill.txt").write_text(
        "---\nsubject: Bill\n---\n{{ total * 3 }} by {{ day.year | shout }}"
    )
    return tmp_path


def test_a_drain_renders_what_is_due(queue, emails):
    queue.enqueue("bill", {"total": Decimal("0.10"), "day": date(2030, 1, 2)}, to=TO)
    queue.enqueue(content=RenderedEmail("As is", None, "{{ x }}"), to=TO)
    queue.enqueue("hi", {"name": "later"}, to=TO, send_at=timedelta(hours=1))
    sent = queue.drain(emails, sender=FROM, helpers={"shout": "{}!".format})
    assert [message.text.strip() for message in sent] == ["0.30 by 2030!", "{{ x }}"]
    assert queue.drain(emails) == []


def test_a_drain_raises_what_a_worker_would_only_record(queue, emails):
    broken = queue.enqueue("hi", to=TO)
    with pytest.raises(MissingVariableError, match="name"):
        queue.drain(emails, sender=FROM)
    assert queue.get(broken.id).state is State.FAILED


def test_the_most_particular_sender_wins(queue):
    files = {
        "mailstudio.toml": 'from = "config@example.com"',
        "plain.txt": "---\nsubject: Hi\n---\nHi",
        "own.txt": "---\nsubject: Hi\nfrom: email@example.com\n---\nHi",
    }
    renderer = Renderer(MemoryLoader(files))
    queue.enqueue("plain", to=TO)
    assert queue.drain(renderer)[0].sender.email == "config@example.com"
    queue.enqueue_many([Job("plain", to=TO), Job("own", to=TO), Job("own", to=TO, sender=FROM)])
    senders = [message.sender.email for message in queue.drain(renderer, sender="w@example.com")]
    assert senders == ["w@example.com", "email@example.com", FROM]


def test_a_key_is_one_job_for_each_tenant(queue):
    first = queue.enqueue("hi", {"a": 1, "b": 2}, to=TO, key="k")
    again = queue.enqueue("hi", {"b": 2, "a": 1}, to=[TO], key="k", send_at=timedelta(1))
    other = queue.enqueue("hi", {"a": 1, "b": 2}, to=TO, key="k", tenant="acme")
    assert (again.id, again.duplicate) == (first.id, True)
    assert (other.id, other.duplicate) == (queue.job_id("k", tenant="acme"), False)
    assert queue.job_id("b:c", tenant="a") != queue.job_id("c", tenant="a:b")


def test_jobs_without_a_key_are_never_merged(queue):
    assert queue.enqueue("hi", to=TO).id != queue.enqueue("hi", to=TO).id


def test_a_key_used_again_after_the_window_gets_a_new_message_id(queue, emails, monkeypatch):
    monkeypatch.setattr(idempotency, "DEDUPE_WINDOW", -1)
    sent = []
    for _ in range(2):
        job = queue.enqueue("hi", {"name": "Ada"}, to=TO, key="k")
        sent += queue.drain(emails, sender=FROM)
    assert sent[0].message_id != sent[1].message_id
    assert [event.kind for event in queue.audit(job.id)] == ["queued", "submitted", "sent"] * 2


def test_a_job_that_is_retried_as_its_key_is_used_again_is_not_copied(queue, monkeypatch):
    job = queue.enqueue(**HELLO, key="k")
    DriverContract().finish(queue.driver, State.FAILED, age=idempotency.DEDUPE_WINDOW + 60)
    swap = queue.driver.swap

    def retry_first(*arguments):
        monkeypatch.setattr(queue.driver, "swap", swap)
        queue.retry(job.id)
        return swap(*arguments)

    monkeypatch.setattr(queue.driver, "swap", retry_first)
    assert queue.enqueue(**HELLO, key="k").duplicate
    assert list(queue.failed()) == []
    assert queue.stats()["default"]["waiting"] == 1


def test_a_job_that_waits_longer_than_the_window_keeps_its_key(queue, monkeypatch):
    monkeypatch.setattr(idempotency, "DEDUPE_WINDOW", -1)
    queue.enqueue(**HELLO, key="k")
    assert queue.enqueue(**HELLO, key="k").duplicate


def test_enqueue_many_reports_on_every_job(queue):
    results = queue.enqueue_many(
        [
            Job("hi", to=TO, key="k"),
            Job("hi", to="nobody"),
            {"template": "hi", "to": TO, "key": "k"},
            Job("hi", to="bo@example.com", key="k"),
            "not a job",
            Job("hi", {"half": "\ud83c"}, to=TO),
            Job("hi", {"big": "x" * (40 << 20)}, to=TO),
            Job("hi", to=TO),
        ]
    )
    assert [type(each.error) if each.error else each.duplicate for each in results] == [
        *(False, InvalidJobError, True, KeyConflictError),
        *(InvalidJobError, InvalidJobError, InvalidJobError, False),
    ]
    assert queue.stats()["default"]["waiting"] == 2


def test_enqueue_many_tells_which_jobs_got_in_before_an_outage(queue, monkeypatch):
    def down(*_):
        raise QueueUnavailableError("down")

    def jobs():
        yield from [Job("hi", to=TO)] * 2
        monkeypatch.setattr(queue.driver, "add", down)
        yield from [Job("hi", to=TO)] * 3

    monkeypatch.setattr(record, "PAGE_JOBS", 2)
    assert [bool(each.id) for each in queue.enqueue_many(jobs())] == [True] * 2 + [False] * 3


def test_a_cancelled_job_is_not_sent_until_it_is_enqueued_again(queue, emails):
    job = queue.enqueue("hi", {"name": "Ada"}, to=TO, key="k")
    queue.cancel(job.id)
    assert queue.drain(emails) == []
    assert not queue.enqueue("hi", {"name": "Ada"}, to=TO, key="k").duplicate
    assert len(queue.drain(emails, sender=FROM)) == 1
    assert [event.kind for event in queue.audit(job.id)][:3] == ["queued", "cancelled", "queued"]


def test_a_cancelled_job_that_may_have_arrived_keeps_its_key(queue):
    job = queue.enqueue(**HELLO, key="k")
    lease = DriverContract().lend(queue.driver)
    unknown = lease.record.finished(State.DELIVERY_UNKNOWN, Event("delivery_unknown", time.time()))
    queue.driver.write([lease.holding(unknown)], 60)
    queue.cancel(job.id)
    assert queue.enqueue(**HELLO, key="k").duplicate


def test_a_running_job_can_be_neither_cancelled_nor_retried(queue):
    job = queue.enqueue("hi", to=TO)
    queue.driver.claim("default", 1, 60)
    for action in queue.cancel, queue.retry:
        with pytest.raises(JobStateError, match="is running"):
            action(job.id)
        with pytest.raises(JobStateError, match="no job nope"):
            action("nope")


def test_enqueueing_loads_no_engine_or_cipher():
    program = (
        "import sys; from studio.worker import MailQueue;"
        "MailQueue('memory://').enqueue('hi', to='ada@example.com'); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert "studio.worker" in loaded
    assert not {"jinja2", "liquid", "css_inline", "cryptography", "click", "babel"} & set(loaded)


def test_a_job_that_got_in_just_before_an_outage_is_not_reported_as_refused(queue, monkeypatch):
    def down(*_):
        raise QueueUnavailableError("down")

    queue.cancel(queue.enqueue("hi", to=TO, key="k").id)
    monkeypatch.setattr(idempotency, "DEDUPE_WINDOW", -1)
    queue.driver.swap = down
    keyed, plain = queue.enqueue_many([Job("hi", to=TO, key="k"), Job("hi", to=TO)])
    assert isinstance(keyed.error, QueueUnavailableError)
    assert queue.get(plain.id).state is State.WAITING


@pytest.mark.parametrize("url", [None, Path("mail.db")])
def test_what_is_neither_a_url_nor_a_driver_is_refused_at_once(url):
    with pytest.raises(QueueConfigError, match=r"sqlite:///mail\.db"):
        MailQueue(url)
