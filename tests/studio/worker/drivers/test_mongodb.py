import json
import time
from datetime import UTC, datetime

import pymongo
import pytest

from studio.worker import KeyConflictError, MailQueue, NewerFormatError, QueueConfigError, State
from studio.worker.drivers import mongodb
from studio.worker.drivers.contract import HELLO, LONG, DriverContract, waiting
from studio.worker.policy import DEDUPE_WINDOW, KEEP_TRAIL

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
            queue.enqueue(**HELLO, key="k", locale="de", transaction=session)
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


@pytest.mark.parametrize(
    ("lookup", "index"), [("ready", "ready"), ("due", "due_or_leased"), ("lapsed", "due_or_leased")]
)
def test_each_lookup_of_a_claim_reads_only_the_job_that_it_finds(queue, app, lookup, index):
    driver = queue.driver
    driver.add([waiting(f"ready-{n}", priority=n % 3) for n in range(60)])
    driver.claim("default", 20, LONG)
    driver.add([waiting(f"later-{n}", at=time.time() + LONG, priority=9) for n in range(40)])
    for phase in "running", "delayed":
        over = {"$set": {"until": datetime(2001, 1, 1, tzinfo=UTC)}}
        app.mailstudio_jobs.update_one({"phase": phase}, over)
    query = mongodb.lookups("default")[lookup]
    lend = {"findAndModify": "mailstudio_jobs", "query": query, "update": [{"$set": {"x": 1}}]}
    command = {
        "ready": lend | {"sort": dict(mongodb.IN_ORDER)},
        "lapsed": lend,
        "due": {"find": "mailstudio_jobs", "filter": query},
    }[lookup]
    explained = app.command("explain", command, verbosity="executionStats")
    plan = json.dumps(explained["queryPlanner"]["winningPlan"], default=str)
    assert f'"indexName": "{index}"' in plan
    assert '"SORT"' not in plan
    assert '"until": ["[MinKey, MaxKey]"]' not in plan
    assert explained["executionStats"]["totalDocsExamined"] == 1
    assert explained["executionStats"]["totalKeysExamined"] <= 2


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
    app.mailstudio_meta.insert_one({"_id": "schema", "version": 3})
    with pytest.raises(NewerFormatError, match="version 3"):
        queue.enqueue(**HELLO)


def test_the_url_must_name_a_database():
    with pytest.raises(QueueConfigError, match="names its database"):
        MailQueue("mongodb://127.0.0.1/?replicaSet=rs0")
