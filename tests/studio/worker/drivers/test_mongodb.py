import time
from dataclasses import replace
from datetime import UTC, datetime

import dns.resolver
import pymongo
import pytest
from bson import ObjectId
from pymongo import monitoring

from studio.worker import (
    KeyConflictError,
    MailQueue,
    NewerFormatError,
    QueueConfigError,
    QueueUnavailableError,
    State,
)
from studio.worker.drivers.contract import HELLO, LONG, DriverContract, waiting
from studio.worker.jobs.record import DEDUPE_WINDOW, KEEP_TRAIL
from tests.support import servers

steps = DriverContract()


@pytest.fixture
def url(stores):
    return stores.empty("mongodb")


@pytest.fixture
def queue(url):
    with MailQueue(url) as queue:
        yield queue


@pytest.fixture
def app(url):
    with pymongo.MongoClient(url, tz_aware=True) as client:
        yield client.get_database()


@pytest.fixture(scope="module")
def standalone():
    with servers.mongodb(replicated=False) as server:
        yield server.url


@pytest.fixture
def session(app):
    app.create_collection("users")
    with app.client.start_session() as session:
        yield session


def test_a_job_commits_and_aborts_with_the_application(queue, app, session):
    for end, expected in (session.abort_transaction, 0), (session.commit_transaction, 1):
        session.start_transaction()
        app.users.insert_one({"name": "Ada"}, session=session)
        assert not queue.enqueue(**HELLO, key="k", transaction=session).duplicate
        assert queue.stats() == {}
        end()
        assert app.users.count_documents({}) == sum(queue.driver.counts().values()) == expected


def test_a_duplicate_key_does_not_abort_the_transaction(queue, app, session):
    queue.enqueue(**HELLO, key="k")
    with session.start_transaction():
        app.users.insert_one({"name": "Ada"}, session=session)
        # A worker writes to the job after the transaction has begun.
        steps.finish(queue.driver, State.SENT)
        assert queue.enqueue(**HELLO, key="k", transaction=session).duplicate
        with pytest.raises(KeyConflictError):
            queue.enqueue(**HELLO, key="k", subject="de", transaction=session)
        twice = queue.enqueue_many([HELLO | {"key": "new"}] * 2, transaction=session)
        assert [result.duplicate for result in twice] == [False, True]
    assert app.users.count_documents({}) == 1
    assert queue.driver.counts() == {("default", State.SENT): 1, ("default", State.WAITING): 1}


def test_a_race_for_a_key_starts_the_transaction_again(queue, app, session):
    def sign_up(session):
        app.users.insert_one({"name": "Ada"}, session=session)
        queue.enqueue(**HELLO, key="k")
        return queue.enqueue(**HELLO, key="k", transaction=session)

    assert session.with_transaction(sign_up).duplicate
    assert app.users.count_documents({}) == sum(queue.driver.counts().values()) == 1


def test_an_abort_leaves_an_old_key_with_its_failed_job(queue, session):
    queue.enqueue(**HELLO, key="k")
    failed = steps.finish(queue.driver, State.FAILED, age=DEDUPE_WINDOW + 60)
    session.start_transaction()
    assert not queue.enqueue(**HELLO, key="k", transaction=session).duplicate
    session.abort_transaction()
    assert list(queue.failed()) == [failed]


def test_a_transaction_on_another_deployment_is_refused(queue, app, session):
    queue.ping()
    app.mailstudio_meta.update_one({"_id": "schema"}, {"$set": {"identity": "another"}})
    with session.start_transaction(), pytest.raises(QueueConfigError, match="no worker would see"):
        queue.enqueue(**HELLO, transaction=session)


def test_a_claim_reads_no_more_in_a_long_queue(queue, app):
    def examined_with(count):
        driver, later = queue.driver, time.time() + LONG
        driver.add([waiting(f"due-{count}-{n}", tenant="ab"[n % 2]) for n in range(count)])
        driver.add([waiting(f"later-{count}-{n}", at=later, priority=5) for n in range(count)])
        before = app.command("serverStatus")["metrics"]["queryExecutor"]
        assert driver.queues() == ["default"]
        assert len(driver.claim("default", 4, LONG, {"a"})) == 4
        after = app.command("serverStatus")["metrics"]["queryExecutor"]
        return sum(after[name] - before[name] for name in ("scanned", "scannedObjects"))

    assert examined_with(20) * 1.5 > examined_with(300)


def test_a_server_with_no_replica_set_is_polled_and_lends_digests(standalone):
    with MailQueue(standalone) as queue:
        queue.driver.wait([], LONG)
        queue.driver.add([waiting(name, digest="d") for name in "ab"])
        assert len(queue.driver.claim("default", 1, LONG)) == 2


def test_a_server_with_no_replica_set_journals_a_job_before_it_answers(standalone):
    class Updates(monitoring.CommandListener):
        def started(self, event):
            if event.command_name == "update":
                concerns.append(event.command.get("writeConcern"))

        succeeded = failed = lambda self, event: None

    concerns = []
    with MailQueue(standalone) as queue:
        # A session that is in no transaction would write as carelessly as its client does.
        app = pymongo.MongoClient(standalone, event_listeners=[Updates()])
        with app, app.start_session() as session:
            queue.driver.add([waiting("later", at=time.time() + LONG)], session)
        assert concerns == [{"w": 1, "j": True}]


@pytest.mark.parametrize("failure", [dns.resolver.NXDOMAIN, dns.exception.Timeout])
def test_a_failed_dns_lookup_is_an_outage(monkeypatch, failure):
    def fail(*_, **__):
        raise failure

    monkeypatch.setattr(dns.resolver, "resolve", fail)
    with pytest.raises(QueueUnavailableError, match=r"db\.example\.invalid") as raised:
        MailQueue("mongodb+srv://ada:hunter2@db.example.invalid/app").ping()
    assert "hunter2" not in str(raised.value)


def test_the_server_expires_finished_jobs_with_no_worker(queue, app):
    queue.driver.add([waiting(name, at=1.0) for name in ("old", "new", "waiting")])
    steps.finish(queue.driver, State.SENT, age=KEEP_TRAIL + 60)
    steps.finish(queue.driver, State.SENT)
    app.client.admin.command("setParameter", 1, ttlMonitorSleepSecs=1)
    try:
        patient = DriverContract()
        patient.notice_seconds = 120
        patient.eventually(lambda: queue.driver.get("old") is None)
    finally:
        app.client.admin.command("setParameter", 1, ttlMonitorSleepSecs=60)
    assert sum(queue.driver.counts().values()) == 2


def test_a_newer_schema_is_refused(queue, app):
    app.mailstudio_meta.insert_one({"_id": "schema", "version": 99})
    with pytest.raises(NewerFormatError, match="version 99"):
        queue.enqueue(**HELLO)


def test_the_url_must_name_a_database():
    with pytest.raises(QueueConfigError, match="names its database"):
        MailQueue("mongodb://127.0.0.1/?replicaSet=rs0")


def test_notes_are_read_in_a_transaction(queue, session):
    queue.driver.set_notes("kind", {"key": "text"}, None)
    with session.start_transaction():
        assert queue.driver.notes("kind", ["key"], session) == {"key": "text"}


def test_a_long_body_leaves_no_piece_behind(queue, app, session, monkeypatch):
    for module in "driver", "overflow":
        monkeypatch.setattr(f"studio.worker.drivers.mongodb.{module}.PIECE", 3)
    driver, pieces, record = queue.driver, app.mailstudio_overflow, waiting("a", "$1é456789")
    with session.start_transaction():
        assert driver.add([record, record], session) == [None, record]
    assert pieces.count_documents({}) == 2
    failed = steps.finish(driver, State.FAILED)
    assert driver.swap(failed, replace(record, body="abcd"))
    assert (driver.get("a").body, pieces.count_documents({})) == ("abcd", 1)

    orphan = ObjectId.from_datetime(datetime(2020, 1, 1, tzinfo=UTC))
    pieces.insert_one({"_id": orphan, "job": "a"})
    driver.purge(0)
    assert (driver.get("a").body, pieces.count_documents({})) == ("abcd", 1)
    steps.finish(driver, State.SENT)
    assert (driver.get("a").body, pieces.count_documents({})) == (None, 0)
