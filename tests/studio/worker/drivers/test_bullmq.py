"""Where BullMQ, used plainly, would lose, repeat or hold up an email."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

import bullmq
import psycopg
import pytest
import redis
from bullmq.postgres import sql_loader

from renderers import MemoryLoader, Renderer
from studio.worker import (
    Event,
    JobStateError,
    KeyConflictError,
    MailQueue,
    NewerFormatError,
    QueueConfigError,
    QueueUnavailableError,
    State,
)
from studio.worker.drivers.contract import HELLO, LONG, SHORT, DriverContract, waiting
from studio.worker.jobs.record import KEEP_TRAIL
from studio.worker.outbox import Outbox
from tests.support import servers, workers
from tests.support.stores import BULLMQ

NO_EMAILS = Renderer(MemoryLoader({}))
SENDER = "shop@example.org"
steps = DriverContract()


@pytest.fixture(params=BULLMQ)
def url(request, stores):
    return stores.empty(request.param)


@pytest.fixture
def queue(url):
    with MailQueue(url) as queue:
        yield queue


def in_bullmq(url, action, name="default", ours=True):
    """Do something to a queue through the bullmq package's own classes."""
    options = {"connection": url}
    if url.startswith("postgresql"):
        options |= {"backend": "postgres", "schema": "mailstudio" if ours else "bullmq"}
    elif ours:
        options["prefix"] = "mailstudio"

    async def run():
        queue = bullmq.Queue(name, options)
        try:
            return await action(queue)
        finally:
            await queue.close()

    return asyncio.run(run())


def bullmq_job(url, job_id):
    return in_bullmq(url, lambda queue: bullmq.Job.fromId(queue, f"ms-{job_id}"))


@contextmanager
def working(queue, outbox, **settings):
    worker = workers.worker(queue, outbox, NO_EMAILS, sender=SENDER, **settings)
    with ThreadPoolExecutor(1) as pool:
        done = pool.submit(worker.run)
        try:
            yield
        finally:
            worker.stop()
            done.result()


def test_a_delay_longer_than_the_socket_timeout_ends_on_an_idle_worker(stores):
    outbox = Outbox()
    with MailQueue(stores.empty("redis").partition("?")[0]) as queue, working(queue, outbox):
        job = queue.enqueue(**HELLO, send_at=timedelta(seconds=8.5))
        steps.eventually(lambda: queue.get(job.id).state is State.SENT)
        assert [event.kind for event in queue.audit(job.id)] == ["queued", "submitted", "sent"]


def test_a_delay_is_not_rounded_up_to_seconds(queue):
    queue.ping()
    job = queue.enqueue(**HELLO, send_at=timedelta(seconds=0.2))
    time.sleep(0.21)
    assert [lease.record.id for lease in queue.driver.claim("default", 1, LONG)] == [job.id]


def test_workers_on_their_own_connections_share_one_rate(url, queue):
    ids = [queue.enqueue(**HELLO).id for _ in range(8)]
    started = time.time()
    with (
        MailQueue(url) as other,
        working(queue, Outbox(), rate=10, concurrency=2),
        working(other, Outbox(), rate=10, concurrency=2),
    ):
        steps.eventually(lambda: queue.stats()["default"]["sent"] == 8)
    times = sorted(queue.get(job_id).at for job_id in ids)
    assert all(at >= started + place / 10 - 0.01 for place, at in enumerate(times))


def test_a_used_id_answers_with_the_stored_job_and_not_the_new_one(queue):
    job = queue.enqueue(**HELLO, key="k")
    with pytest.raises(KeyConflictError):
        queue.enqueue(**HELLO, key="k", subject="de")
    assert queue.job(job.id).subject is None


@pytest.mark.parametrize("name", ["wait", "meta", "id", "events", "prioritized"])
def test_bullmqs_own_keys_are_not_jobs(queue, name):
    queue.driver.add([waiting(name), waiting("other")])
    with pytest.raises(JobStateError):
        queue.cancel(f"default:{name}")
    assert len(queue.driver.claim("default", 5, LONG)) == 2


def test_a_job_of_normal_priority_does_not_overtake_a_higher_one(queue):
    ids = [queue.enqueue(**HELLO, priority=priority).id for priority in (0, 100)]
    assert [lease.record.id for lease in queue.driver.claim("default", 2, LONG)] == ids[::-1]


def test_a_job_that_is_put_back_spends_no_attempt(url, queue):
    queue.driver.add([waiting("a")])
    lease = steps.lend(queue.driver)
    back = replace(lease.record, state=State.WAITING, at=time.time() + LONG)
    queue.driver.write([lease.holding(back)], LONG)
    assert in_bullmq(url, lambda bull: bull.getJobState("ms-a")) == "delayed"
    assert bullmq_job(url, "a").attemptsMade == queue.get("a").attempts == 0


def test_a_job_that_stalls_too_often_is_given_up_and_audited(url, queue):
    job = queue.enqueue(**HELLO)
    for redeliveries in range(4):
        lease = steps.lend(queue.driver)
        counted = replace(lease.record, redeliveries=redeliveries)
        queue.driver.write([lease.holding(counted)], SHORT)
    assert queue.drain(NO_EMAILS, sender=SENDER) == []
    assert bullmq_job(url, job.id).stalledCounter == 4
    assert [(e.kind, e.code) for e in queue.audit(job.id)] == [
        ("queued", ""),
        ("failed", "crashed"),
    ]


@pytest.mark.parametrize(
    ("marked", "ending"),
    [(False, ("failed", "crashed")), (True, ("delivery_unknown", "worker_lost"))],
)
def test_a_job_that_bullmq_itself_gives_up_is_audited(url, queue, marked, ending):
    job = queue.enqueue(**HELLO)
    lease = steps.lend(queue.driver)
    queue.driver.write([lease.holding(replace(lease.record, submitted=marked))], SHORT)

    async def run_a_stock_worker(bull):
        async def never_called(job, token):
            raise AssertionError

        failed = asyncio.Event()
        options = bull.opts | {"maxStalledCount": 0, "stalledInterval": 100}
        worker = bullmq.Worker("default", never_called, options)
        worker.on("failed", lambda *_: failed.set())
        await asyncio.wait_for(failed.wait(), 60)
        await worker.close()

    in_bullmq(url, run_a_stock_worker)
    assert "stalled" in bullmq_job(url, job.id).failedReason
    [record] = queue.failed()
    assert (record.trail[-1].kind, record.trail[-1].code) == ending
    queue.retry(job.id, unknown=True)
    assert len(queue.drain(NO_EMAILS, sender=SENDER)) == 1


def test_a_run_that_lost_its_lock_neither_writes_nor_sends(queue):
    job = queue.enqueue(**HELLO)
    stale = steps.lend(queue.driver, SHORT)
    current = steps.lend(queue.driver)

    class Stale:
        def __getattr__(self, name):
            return getattr(queue.driver, name)

        def claim(self, *_, leases=[stale]):  # noqa: B006
            return [leases.pop()] if leases else []

        def renew(self, leases, seconds):
            return [True] * len(leases)

        def busy(self, _, skip):
            return False

    assert MailQueue(Stale()).drain(NO_EMAILS, sender=SENDER) == []
    assert queue.get(job.id) == current.record


def test_completed_jobs_are_emptied_and_then_removed(url, queue):
    job = queue.enqueue(**HELLO)
    steps.finish(queue.driver, State.SENT, age=KEEP_TRAIL + 60)
    assert "ada@" not in str(vars(bullmq_job(url, job.id)))
    queue.sweep()
    assert bullmq_job(url, job.id) is None


def test_an_applications_own_bullmq_queue_is_left_alone(url, queue):
    in_bullmq(url, lambda bull: bull.add("resize", {}), ours=False)
    queue.drain(NO_EMAILS)
    assert in_bullmq(url, lambda bull: bull.getJobState("1"), ours=False) == "waiting"


def test_a_queue_that_is_paused_in_bullmq_lends_nothing(url, queue):
    queue.enqueue(**HELLO)
    in_bullmq(url, lambda bull: bull.pause())
    assert queue.drain(NO_EMAILS, sender=SENDER) == []
    in_bullmq(url, lambda bull: bull.resume())
    assert len(queue.drain(NO_EMAILS, sender=SENDER)) == 1


def test_a_stalled_job_does_not_wait_behind_the_rest(queue):
    queue.driver.add([waiting(f"job-{n}") for n in range(2000)])
    steps.lend(queue.driver, SHORT)
    steps.eventually(lambda: steps.lend(queue.driver).redelivered)
    assert queue.stats()["default"]["waiting"]


def test_long_lists_are_read_and_purged_page_by_page(queue, monkeypatch):
    monkeypatch.setattr("studio.worker.drivers.bullmq.driver.LIST_PAGE", 2)
    monkeypatch.setattr("studio.worker.drivers.bullmq.driver.PURGE_PAGE", 2)
    failed = [waiting(f"job-{n}").finished(State.FAILED, Event("failed", n + 1)) for n in range(5)]
    queue.driver.add(failed)
    assert list(queue.failed()) == failed
    queue.sweep()
    assert queue.stats() == {}


def test_a_newer_layout_is_refused(url, queue):
    queue.ping()
    queue.close()
    if url.startswith("redis"):
        with redis.Redis.from_url(url) as client:
            client.set("mailstudio:version", 99)
    else:
        with psycopg.connect(url) as connection:
            connection.execute("UPDATE mailstudio.mail_schema SET version = 99")
    with pytest.raises(NewerFormatError, match="version 99"):
        queue.enqueue(**HELLO)


def test_a_redis_that_would_evict_jobs_is_refused():
    with (
        servers.redis("--maxmemory", "100mb", "--maxmemory-policy", "allkeys-lru") as server,
        pytest.raises(QueueConfigError, match="noeviction"),
    ):
        MailQueue(server.url).enqueue(**HELLO)


def test_a_full_redis_fails_a_ping_and_stores_no_part_of_a_job():
    with servers.redis("--maxmemory", "1") as server, MailQueue(server.url) as queue:
        for action in queue.ping, lambda: queue.enqueue(**HELLO):
            with pytest.raises(QueueUnavailableError, match="maxmemory"):
                action()
        assert queue.stats() == {}


def test_a_wrong_redis_password_is_not_an_outage():
    with servers.redis("--requirepass", "right") as server:
        with pytest.raises(QueueConfigError, match="password") as raised:
            MailQueue(server.url.replace("://", "://:hunter2@")).ping()
        assert "hunter2" not in str(raised.value)
        with MailQueue(server.url.replace("://", "://:right@")) as queue:
            queue.ping()


def test_a_read_only_postgresql_fails_a_ping(stores):
    url = stores.empty("postgresql")
    with MailQueue(url) as queue:
        queue.ping()
    with (
        MailQueue(f"{url}&options=-c%20default_transaction_read_only%3Don") as queue,
        pytest.raises(QueueUnavailableError, match="read-only"),
    ):
        queue.ping()


def test_a_redis_that_would_forget_is_refused_unless_that_is_accepted():
    with servers.redis("--appendonly", "no") as server:
        with pytest.raises(QueueConfigError, match=r"appendonly yes.*durability=none"):
            MailQueue(server.url).ping()
        with MailQueue(f"{server.url}?durability=none&client_name=app@host") as queue:
            assert queue.get(queue.enqueue(**HELLO).id)


@pytest.mark.parametrize("ending", ["/0?durability=none", "/1"])
def test_a_redis_cluster_is_refused(ending):
    (bus,) = servers.free_ports(1)
    with (
        servers.redis("--cluster-enabled", "yes", "--cluster-port", bus) as server,
        pytest.raises(QueueConfigError, match="Redis Cluster"),
    ):
        MailQueue(server.url + ending).ping()


@pytest.mark.parametrize(
    "hiding", ["--user default on nopass ~* +@all -info", "--rename-command INFO SECRET"]
)
def test_a_redis_that_hides_its_settings_is_said_to(hiding):
    with servers.redis(*hiding.split()) as server:
        with pytest.raises(QueueConfigError, match=r"hidden.*ACL.*\+info"):
            MailQueue(server.url).ping()
        MailQueue(f"{server.url}?durability=none").ping()


def test_postgresql_works_behind_pgbouncer(stores):
    stores.empty("postgresql")
    outbox = Outbox()
    with (
        servers.pgbouncer(stores.server("postgresql")) as pooler,
        MailQueue(f"{pooler.url}?connect_timeout=60") as queue,
        psycopg.connect(pooler.url) as app,
        working(queue, outbox),
    ):
        for _ in range(10):
            queue.enqueue(**HELLO)
            queue.enqueue(**HELLO, transaction=app)
            app.commit()
        steps.eventually(lambda: queue.stats()["default"]["sent"] == 20)
        assert app.execute("SELECT pg_listening_channels()").fetchall() == []
    assert len(outbox.messages) == 20


def test_a_schema_from_an_older_bullmq_is_migrated(stores, monkeypatch):
    url, files = stores.empty("postgresql"), sql_loader.migration_files()
    with monkeypatch.context() as older, MailQueue(url) as queue:
        older.setattr(sql_loader, "migration_files", lambda: files[:2])
        queue.enqueue(**HELLO)
    with MailQueue(url) as queue, psycopg.connect(url) as db:
        assert len(queue.drain(NO_EMAILS, sender=SENDER)) == 1
        assert db.execute("SELECT count(*) FROM mailstudio.migration").fetchone() == (len(files),)


def test_a_paused_tenants_backlog_is_set_aside_and_brought_back_page_by_page(queue, monkeypatch):
    monkeypatch.setattr("studio.worker.drivers.bullmq.driver.PROMOTE_PAGE", 2)
    queue.driver.add([waiting(f"a-{n}", tenant="a", priority=1) for n in range(7)])
    queue.driver.add([waiting("b")])
    assert [each.record.id for each in queue.driver.claim("default", 8, LONG, {"a"})] == ["b"]
    lent = [steps.lend(queue.driver).record.id for _ in range(7)]
    assert lent == [f"a-{n}" for n in range(7)]
