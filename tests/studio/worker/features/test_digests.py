"""Digests, alone and where they meet retries, cancelling and broken jobs."""

import threading
import time
from datetime import timedelta

import pytest

from renderers import MemoryLoader, Renderer
from studio.worker import MailQueue, State
from studio.worker.core import render_timeout
from tests.support.rig import ADA, BO
from tests.support.servers import wait_for
from tests.support.smtp import DROP, Stall, smtp_server
from tests.support.stores import SERVERS

pytestmark = pytest.mark.slow

COMMENTS = (
    "---\nsubject: Comments\n---\n{% for each in digest %}{{ each.name | check }} {% endfor %}"
)


@pytest.fixture
def rig(rig):
    def check(name):
        rig.hook(name)
        return int(name) if name in rig.broken else name

    rig.broken = set()
    files = {"hi.txt": COMMENTS, "mailstudio.toml": "[limits]\noutput_size = 5000"}
    rig.renderer = Renderer(MemoryLoader(files), helpers={"check": check})
    return rig


def add(rig, names):
    return [rig.add(name=name, digest="post") for name in names]


def message_ids(rig):
    return [message.parsed["Message-ID"] for message in rig.server.messages]


def test_a_digest_is_one_email_for_each_recipient(rig):
    rig.add(name="a1", digest="post")
    rig.add(name="b1", digest="post", to=BO)
    rig.add(name="a2", digest="post", send_at=timedelta(minutes=10))
    rig.add(name="a3", digest="other")
    rig.add(name="a4", digest="post", tenant="acme")
    rig.run(concurrency=4)
    got = {(m.recipients[0], t) for m, t in zip(rig.server.messages, rig.texts(), strict=True)}
    assert got == {(ADA, "a1 a2"), (BO, "b1"), (ADA, "a3"), (ADA, "a4")}
    assert rig.counts() == {"sent": 5}
    assert not any(record.body for record in rig.queue.driver.records(State.SENT))


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"to": "Ada@Example.com"}, {"to": f"Ada <{ADA}>"}),
        ({"to": [ADA, BO]}, {"to": [BO, ADA]}),
        ({"locale": "pt-BR"}, {"locale": "pt_br"}),
    ],
)
def test_another_spelling_is_the_same_digest(rig, first, second):
    rig.add(name="one", digest="post", **first)
    rig.add(name="two", digest="post", **second)
    rig.run()
    assert rig.texts() == ["one two"]


def test_a_job_that_arrives_while_its_digest_is_sent_goes_out_once_afterwards(rig):
    add(rig, ["one", "two"])
    rig.server.next("DOT", Stall(0.3))
    with rig.running(concurrency=2):
        wait_for(lambda: rig.server.messages)
        add(rig, ["late"])
        wait_for(lambda: rig.counts() == {"sent": 3})
    assert rig.texts() == ["one two", "late"]


@pytest.mark.parametrize("broken", ["a", "c", "af", "bcdef"])
def test_only_the_jobs_that_cannot_be_rendered_fail(rig, broken):
    ids = dict(zip("abcdef", add(rig, "abcdef"), strict=True))
    rig.broken = set(broken)
    rig.run()
    assert rig.texts() == [" ".join(name for name in ids if name not in broken)]
    for name, job in ids.items():
        assert rig.story(job) == (
            ["failed render_error"] if name in broken else ["submitted", "sent"]
        )

    rig.broken = set()
    for name in broken:
        rig.queue.retry(ids[name])
    rig.run()
    assert rig.texts()[1:] == [" ".join(broken)]
    assert len(set(message_ids(rig))) == 2


@pytest.mark.parametrize("hanging", ["a", "c", "bd"])
def test_only_the_jobs_whose_render_hangs_fail(rig, monkeypatch, caplog, hanging):
    monkeypatch.setattr(render_timeout, "HUNG_FACTOR", 0.2)
    ids, released = dict(zip("abcd", add(rig, "abcd"), strict=True)), threading.Event()
    rig.hook = lambda name: name in hanging and released.wait() and None
    try:
        rig.run()
    finally:
        released.set()
    assert rig.texts() == [" ".join(name for name in ids if name not in hanging)]
    for name, job in ids.items():
        assert rig.story(job)[-1] == ("failed hung" if name in hanging else "sent")
        assert (f"{job} hi failed" in caplog.text) == (name in hanging)


def test_a_digest_that_is_too_large_is_sent_in_parts(rig):
    names = [letter * 2000 for letter in "abcde"]
    add(rig, names)
    rig.run()
    assert [text.split() for text in rig.texts()] == [names[:2], names[2:4], names[4:]]


@pytest.mark.parametrize("kind", ["memory", *SERVERS])
@pytest.mark.parametrize("answer", ["554 5.6.0 Bad content", DROP])
def test_retrying_each_job_of_a_digest_beside_a_worker_sends_one_email(rig, stores, kind, answer):
    with MailQueue("memory://" if kind == "memory" else stores.empty(kind)) as queue:
        own, rig.queue = rig.queue, queue
        names = [f"n{number}" for number in range(50)]
        ids = add(rig, names)
        rig.server.next("DOT", answer)
        rig.run()
        rig.server.messages.clear()
        with rig.running(concurrency=4):
            for job in ids:
                queue.retry(job, unknown=True)
            wait_for(lambda: rig.counts() == {"sent": 50})
        rig.queue = own
    assert rig.texts() == [" ".join(names)]


def test_a_job_that_joins_a_cancelled_digest_afterwards_is_sent(rig):
    old = add(rig, ["one", "two"])
    entered, go_on = threading.Event(), threading.Event()
    rig.hook = lambda _: entered.set() or go_on.wait()
    with rig.running():
        entered.wait()
        rig.queue.cancel_all(queue="default")
        add(rig, ["late"])
        go_on.set()
        wait_for(lambda: rig.counts() == {"sent": 1, "cancelled": 2})
    assert rig.texts() == ["late"]
    assert [rig.queue.get(job).state for job in old] == [State.CANCELLED] * 2


def test_a_retried_digest_that_is_split_gets_a_message_id_for_each_part(rig):
    first, *_ = add(rig, "abc")
    rig.server.next("DOT", "554 5.6.0 Bad content")
    rig.run()
    for broken in {"c"}, set():
        rig.broken = broken
        rig.queue.retry(next(rig.queue.failed()).id)
        rig.run()
    assert rig.texts() == ["a b", "c"]
    assert [first in each for each in message_ids(rig)] == [True, False]


def test_jobs_that_join_a_deferred_digest_do_not_spend_its_attempts(rig):
    rig.server.next("RCPT", "450 4.2.0 Greylisted")
    for name in "abc":
        [job] = add(rig, name)
        rig.run()
    assert (rig.texts(), rig.queue.get(job).attempts) == ([], 1)
    assert [each.at > time.time() + 10 for each in rig.queue.driver.records(State.WAITING)] == [
        True
    ] * 3


@pytest.mark.parametrize("step", ["RCPT", "DOT"])
def test_a_digest_that_the_circuit_breaker_brings_back_is_one_email(rig, step, monkeypatch):
    names = [f"n{number}" for number in range(10)]
    add(rig, names)
    rig.server.script = lambda at, _: "550 Mailbox unavailable" if at == step else None
    swap = rig.queue.driver.swap
    monkeypatch.setattr(rig.queue.driver, "swap", lambda *pair: time.sleep(0.06) or swap(*pair))
    with smtp_server() as spare:
        rig.urls.append(spare.url)
        with rig.running(concurrency=2):
            wait_for(lambda: rig.counts() == {"failed": 10})
            for number in range(4):
                rig.add(digest="post", to=f"{number}@example.com")
            wait_for(lambda: rig.counts() == {"sent": 14})
    [email] = [each for each in spare.messages if ADA in each.recipients]
    assert email.parsed.get_content().split() == names
