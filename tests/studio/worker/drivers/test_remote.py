"""What holds for every store across a network."""

import asyncio
import logging
import multiprocessing
import os
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from click.testing import CliRunner

from renderers import MemoryLoader, Renderer
from studio.cli import main
from studio.worker import MailQueue, QueueConfigError, QueueUnavailableError, State
from studio.worker.drivers.contract import HELLO, LONG, DriverContract, waiting
from studio.worker.outbox import Outbox
from tests.support import workers
from tests.support.servers import closed_port
from tests.support.smtp import smtp_server
from tests.support.stores import SERVERS

pytestmark = pytest.mark.slow

NO_EMAILS = Renderer(MemoryLoader({}))
steps = DriverContract()
steps.notice_seconds = 180


@pytest.fixture(params=SERVERS)
def kind(request):
    return request.param


@pytest.fixture
def url(kind, stores):
    return stores.empty(kind)


@pytest.fixture
def queue(url):
    with MailQueue(url) as queue:
        yield queue


def test_a_worker_outlives_a_crash_of_its_store(kind, stores, url, queue, caplog):
    store = stores.server(kind)
    arrived, crashed = threading.Event(), threading.Event()

    def hold_the_first_answer(step, value):
        if step == "DOT":
            arrived.set()
            crashed.wait(60)

    ids = [queue.enqueue(**HELLO).id for _ in range(3)]
    with (
        smtp_server(hold_the_first_answer) as server,
        MailQueue(url.replace("timeoutMS=60000", "timeoutMS=5000")) as workers_queue,
        ThreadPoolExecutor(1) as pool,
    ):
        worker = workers.worker(
            workers_queue, server.url, NO_EMAILS, sender="shop@example.org", concurrency=1, lease=1
        )
        done = pool.submit(worker.run)
        try:
            assert arrived.wait(120)
            store.kill()
            try:
                crashed.set()
                steps.eventually(lambda: "Waiting for it to come back" in caplog.text)
                time.sleep(1)
            finally:
                store.start()
            # This queue's connection is from before the crash.
            ids.append(queue.enqueue(**HELLO).id)
            steps.eventually(lambda: all(queue.get(each).state.finished for each in ids))
        finally:
            worker.stop()
            done.result()
    assert [queue.get(each).state for each in ids] == [State.SENT] * 4
    assert len(server.messages) == 4
    assert ("mailstudio.worker", logging.WARNING, "The queue's store is back.") in (
        caplog.record_tuples
    )


def test_a_store_that_refuses_or_never_answers_is_named_without_its_password():
    def fail(url):
        with MailQueue(url) as queue, pytest.raises(QueueUnavailableError) as raised:
            queue.enqueue(**HELLO)
        return str(raised.value)

    with closed_port() as refusing, socket.create_server(("127.0.0.1", 0)) as silent:
        hosts = [f"127.0.0.1:{port}" for port in (refusing, silent.getsockname()[1])]
        cases = [(kind, host) for kind in SERVERS for host in hosts]
        with ThreadPoolExecutor(len(cases)) as pool:
            urls = [f"{kind}://ada:hunter2@{host}/0" for kind, host in cases]
            errors = list(pool.map(fail, urls, timeout=60))
    for (kind, host), error in zip(cases, errors, strict=True):
        assert error.lower().startswith(f"the queue in {kind} at {host} is unavailable: ")
        assert "hunter2" not in error
        assert len(error) < 300


def test_a_postgresql_that_stops_answering_is_an_outage(stores):
    url = stores.empty("postgresql")
    with MailQueue(url) as queue, MailQueue(url.replace("timeout=60", "timeout=2")) as hasty:
        queue.ping()
        with psycopg.connect(url) as other:
            other.execute("LOCK TABLE mailstudio.job")
            with pytest.raises(QueueUnavailableError, match="time"):
                hasty.enqueue(**HELLO, key="k")
        queue.enqueue(**HELLO, key="k")
        assert queue.stats()["default"]["waiting"] == 1


@pytest.mark.parametrize(
    "rest",
    [
        "ada:hunter2/x@127.0.0.1/0",
        "ada:x@hunter2@127.0.0.1/0",
        "ada:hunter2@[::1/0",
        "ada:hunter2?a=b@127.0.0.1/0",
        "ada:hunter2#x@127.0.0.1/0",
    ],
)
def test_a_url_that_cannot_be_read_is_not_quoted(kind, rest):
    with pytest.raises(QueueConfigError, match="percent-encoded") as raised:
        MailQueue(f"{kind}://{rest}").ping()
    assert "hunter2" not in str(raised.value)


def test_an_option_may_hold_an_at_sign(kind, url):
    option = {"redis": "client_name", "postgresql": "application_name", "mongodb": "appName"}[kind]
    with MailQueue(f"{url}&{option}=app@host") as queue:
        assert queue.get(queue.enqueue(**HELLO).id)


def test_an_idle_worker_is_woken_and_does_not_poll(queue, monkeypatch):
    queue.ping()
    waits, wait = [], queue.driver.wait

    def wait_for_long(names, seconds):
        waits.append(seconds)
        if not outbox.messages:
            wait(names, 25)

    outbox = Outbox()
    monkeypatch.setattr(queue.driver, "wait", wait_for_long)
    worker = workers.worker(queue, outbox, NO_EMAILS, sender="shop@example.org", concurrency=1)
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(worker.run)
        try:
            steps.eventually(lambda: waits)
            time.sleep(0.5)
            assert len(waits) <= 3
            started = time.monotonic()
            queue.enqueue(**HELLO, queue="never-seen")
            steps.eventually(lambda: outbox.messages)
            assert time.monotonic() - started < 20
        finally:
            worker.stop()
            done.result()


def test_ping_is_a_health_check(url):
    healthy = CliRunner().invoke(main, ["queue", "ping", "--queue", url])
    assert (healthy.exit_code, healthy.output) == (0, "ok\n")


def test_ping_fails_when_the_store_is_down():
    with closed_port() as port:
        result = CliRunner().invoke(main, ["queue", "ping", "--queue", f"redis://127.0.0.1:{port}"])
    assert result.exit_code == 1
    assert "is unavailable" in result.output


def test_a_queue_works_inside_a_running_event_loop(queue):
    async def handle_request():
        return queue.enqueue(**HELLO), await asyncio.to_thread(queue.enqueue, **HELLO)

    assert [queue.get(job.id).state for job in asyncio.run(handle_request())] == ["waiting"] * 2


def test_many_can_set_up_the_store_at_once(url, queue):
    def enqueue(_):
        with MailQueue(url) as own:
            own.enqueue(**HELLO)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(enqueue, range(4)))
    assert queue.stats()["default"]["waiting"] == 4


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_of_a_fork_has_its_own_connection(queue):
    def work(name):
        for number in range(20):
            key = f"{name}-{number}"
            assert queue.get(queue.enqueue(**HELLO, key=key).id).id == queue.job_id(key)
        queue.close()

    queue.enqueue(**HELLO)
    child = multiprocessing.get_context("fork").Process(target=work, args=["child"])
    child.start()
    work("parent")
    child.join()
    assert (child.exitcode, queue.stats()["default"]["waiting"]) == (0, 41)


def test_leases_and_delays_go_by_the_stores_clock(queue, monkeypatch):
    driver, now = queue.driver, time.time
    driver.add([waiting("lent"), waiting("later", at=now() + LONG)])
    steps.lend(driver)
    monkeypatch.setattr(time, "time", lambda: now() + 10 * LONG)
    for _ in range(3):
        time.sleep(0.06)
        assert driver.claim("default", 1, LONG) == []


@pytest.mark.parametrize(
    ("kind", "module"), [("redis", "bullmq"), ("postgresql", "psycopg"), ("mongodb", "pymongo")]
)
def test_a_missing_extra_gives_the_command_that_installs_it(kind, module):
    program = f"import sys; sys.modules[{module!r}] = None; from studio.cli import main; main()"
    command = [sys.executable, "-c", program, "queue", "ping", "--queue", f"{kind}://127.0.0.1:1/0"]
    result = subprocess.run(command, capture_output=True, text=True)
    package = "pymongo" if kind == "mongodb" else "bullmq"
    assert f'Run: {sys.executable} -m pip install "{package}' in result.stderr
    assert "Traceback" not in result.stderr
