"""Node's bullmq enqueues, and our worker delivers."""

import json
import subprocess
import time
from pathlib import Path

import pytest

from renderers import MemoryLoader, MissingVariableError, Renderer
from studio.worker import KeyConflictError, MailQueue, State, generate_key
from tests.support import needs
from tests.support.stores import BULLMQ

PRODUCER = Path(__file__).parents[1] / "node_producer"
EMAILS = Renderer(MemoryLoader({"hi.txt": "---\nsubject: Hi\n---\nHi {{ name }}"}))


@pytest.fixture(params=BULLMQ)
def url(request, stores):
    return stores.empty(request.param)


@pytest.fixture
def queue(url):
    with MailQueue(url) as queue:
        queue.ping()
        yield queue


@pytest.fixture
def node(url, queue):
    program = needs.program("node")
    if not (PRODUCER / "node_modules").is_dir():
        needs.missing(f"needs `npm ci` in {PRODUCER}")

    def add(*jobs):
        command = [program, PRODUCER / "enqueue.js", url]
        return subprocess.check_output(command, input=json.dumps(jobs), text=True).splitlines()

    return add


def hi(name):
    return {"template": "hi", "context": {"name": name}, "to": "ada@example.com"}


def drain(queue):
    return queue.drain(EMAILS, sender="shop@example.org")


def test_jobs_from_node_are_delivered_and_audited(node, queue):
    started = time.time()
    node(
        {"job": hi({"$decimal": "9.90"})},
        {"job": hi("Zoë 🎉"), "queue": "bulk"},
        {"job": hi("Cy"), "queue": "bulk", "options": {"jobId": "a <b>", "removeOnComplete": True}},
    )
    assert {name: states["waiting"] for name, states in queue.stats().items()} == {
        "bulk": 2,
        "default": 1,
    }
    messages = drain(queue)
    assert [message.text for message in messages] == ["Hi 9.90", "Hi Zoë 🎉", "Hi Cy"]
    assert len({message.message_id for message in messages}) == 3
    for job_id in "default:1", "bulk:1", "bulk:a <b>":
        record = queue.get(job_id)
        assert [event.kind for event in record.trail] == ["queued", "submitted", "sent"]
        assert (record.template, record.body) == ("hi", None)
        assert started - 1 < record.created == record.trail[0].at < time.time()


@pytest.mark.parametrize("url", ["postgresql"], indirect=True)
def test_a_job_as_a_string_keeps_the_order_of_its_keys(node, queue):
    text = json.dumps(hi({"zebra": 1, "ant": 2}))
    node({"job": text})
    assert queue.get("default:1").body == text


def test_a_job_id_from_node_is_one_job_even_after_it_is_sent(node, queue):
    job = {"job": hi("Ada"), "options": {"jobId": "signup-41"}}
    node(job, job)
    assert len(drain(queue)) == 1
    node(job)
    assert drain(queue) == []


def test_a_key_is_one_job_whether_from_node_or_python(node, queue):
    queue.enqueue(**hi("Ada"), key="a")
    keyed = [("Ada", "a"), ("Bo", "b"), ("Bo", "b"), ("Cy", "b")]
    ids = node(*({"job": hi(name) | {"key": key}} for name, key in keyed))
    with pytest.raises(KeyConflictError):
        drain(queue)
    assert [queue.audit(f"default:{number}")[-1].detail for number in ids] == [
        f"a duplicate of {queue.job_id('a')}",
        f"continues as {queue.job_id('b')}",
        f"a duplicate of {queue.job_id('b')}",
        "its key is in use for a different message",
    ]
    assert queue.stats()["default"]["sent"] == 2


def test_priorities_from_node_and_python_share_one_order(node, queue):
    for priority in -1, 1:
        queue.enqueue(**hi(priority), priority=priority)
    node({"job": hi(0), "options": {"priority": 101}}, {"job": hi("none")})
    assert [message.text for message in drain(queue)] == ["Hi none", "Hi 1", "Hi 0", "Hi -1"]


def test_a_job_from_node_can_be_cancelled_or_fail_and_be_retried(node, queue):
    node({"job": hi("Ada"), "options": {"delay": 3600_000}}, {"job": hi("Bo")}, {"job": ["?"]})
    assert queue.get("default:1").at == pytest.approx(time.time() + 3600, abs=300)
    queue.cancel("default:1")
    with pytest.raises(MissingVariableError):
        queue.drain(Renderer(MemoryLoader({"hi.txt": "{{ other }}"})))
    assert {record.id: record.trail[-1].code for record in queue.failed()} == {
        "default:2": "render_error",
        "default:3": "invalid_job",
    }
    queue.retry("default:2")
    assert [message.text for message in drain(queue)] == ["Hi Bo"]
    assert queue.get("default:1").state is State.CANCELLED


def test_a_worker_with_keys_sends_only_what_node_sealed(node, url):
    key = generate_key()
    node({"job": hi("Ada"), "options": {"jobId": "a"}, "sealWith": key}, {"job": hi("Bo")})
    with MailQueue(url, keys=[key]) as queue:
        assert [message.text for message in drain(queue)] == ["Hi Ada"]
        assert [record.trail[-1].code for record in queue.failed()] == ["unsealed"]
