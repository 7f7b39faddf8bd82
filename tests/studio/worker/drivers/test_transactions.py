"""Jobs that commit and roll back with an application's own SQL transaction."""

import asyncio
import sqlite3
import subprocess
import sys
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
import sqlalchemy
from psycopg.rows import dict_row
from sqlalchemy import orm
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine

from renderers import MemoryLoader, Renderer
from studio.worker import KeyConflictError, MailQueue, QueueConfigError
from studio.worker.drivers.contract import HELLO, LONG

NO_EMAILS = Renderer(MemoryLoader({}))


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, stores, tmp_path):
    is_file = request.param == "sqlite"
    return f"sqlite:///{tmp_path}/app.db" if is_file else stores.empty("postgresql")


@pytest.fixture
def queue(url):
    with MailQueue(url) as queue:
        yield queue


@pytest.fixture
def engine(url):
    engine = sqlalchemy.create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
    yield engine
    engine.dispose()


@pytest.fixture(params=["native", "session", "scoped_session", "connection"])
def transaction(request, url, engine):
    def native():
        if url.startswith("sqlite"):
            return sqlite3.connect(url.removeprefix("sqlite:///"))
        return psycopg.connect(url, row_factory=dict_row)

    opened = {
        "native": native,
        "session": lambda: orm.Session(engine),
        "scoped_session": lambda: orm.scoped_session(orm.sessionmaker(engine)),
        "connection": engine.connect,
    }
    with closing(opened[request.param]()) as transaction:
        yield transaction


def test_a_job_commits_and_rolls_back_with_the_application(queue, transaction):
    assert queue.shares_database(transaction)
    for end, expected in (transaction.rollback, 0), (transaction.commit, 1):
        assert not queue.enqueue(**HELLO, key="k %s :x", transaction=transaction).duplicate
        assert queue.enqueue(**HELLO, key="k %s :x", transaction=transaction).duplicate
        with pytest.raises(KeyConflictError):
            queue.enqueue(**HELLO, key="k %s :x", subject="de", transaction=transaction)
        end()
        assert len(queue.drain(NO_EMAILS, sender="shop@example.org")) == expected


def test_a_rollback_leaves_a_cancelled_job_cancelled(queue, transaction):
    queue.cancel(queue.enqueue(**HELLO, key="k").id)
    job = queue.enqueue(**HELLO, key="k", transaction=transaction)
    transaction.rollback()
    assert queue.get(job.id).state == "cancelled"


def test_djangos_connection_is_joined_from_the_first_use(url):
    program = textwrap.dedent(
        """
        import sys
        from contextlib import suppress
        from urllib.parse import urlsplit

        from django.conf import settings

        from studio.worker import MailQueue

        url = urlsplit(sys.argv[1])
        engine = {"sqlite": "sqlite3"}.get(url.scheme, url.scheme)
        database = {"ENGINE": f"django.db.backends.{engine}", "NAME": url.path[1:]}
        database |= {"HOST": url.hostname, "PORT": url.port, "USER": "postgres"}
        settings.configure(DATABASES={"default": database})

        from django.db import connection, connections, transaction

        queue = MailQueue(sys.argv[1])
        with suppress(KeyError), transaction.atomic():
            connection.cursor().execute("CREATE TABLE users (name text)")
            assert queue.shares_database(connection)
            queue.enqueue("hi", to="ada@example.com", transaction=connection)
            raise KeyError
        assert queue.stats() == {}
        with transaction.atomic():
            queue.enqueue("hi", to="ada@example.com", transaction=connections["default"])
        assert queue.stats()["default"]["waiting"] == 1
        """
    )
    subprocess.run([sys.executable, "-c", program, url], check=True)


def test_a_connection_to_another_kind_of_database_is_refused(queue, url, stores):
    is_file = url.startswith("sqlite")
    other = psycopg.connect(stores.empty("postgresql")) if is_file else sqlite3.connect(":memory:")
    with closing(other), pytest.raises(QueueConfigError, match="SQLAlchemy session"):
        assert not queue.shares_database(other)
        queue.enqueue(**HELLO, transaction=other)


@pytest.mark.parametrize("url", ["postgresql"], indirect=True)
class TestPostgresql:
    def test_another_database_is_refused_and_its_transaction_lives_on(self, queue, url):
        with psycopg.connect(url, dbname="template1") as other:
            with pytest.raises(QueueConfigError, match="no worker would see"):
                queue.enqueue(**HELLO, transaction=other)
            assert other.execute("SELECT 1").fetchone() == (1,)

    def test_an_open_transaction_holds_nobody_else_up(self, queue, url):
        queue.cancel(queue.enqueue(**HELLO, key="k").id)
        with psycopg.connect(url) as app, MailQueue(url.replace("=60", "=10")) as hasty:
            queue.enqueue_many([HELLO, HELLO | {"key": "k"}], transaction=app)
            other = hasty.enqueue(**HELLO)
            assert [each.record.id for each in hasty.driver.claim("default", 8, LONG)] == [other.id]
            hasty.sweep()

    def test_two_transactions_that_race_for_a_key_make_one_job(self, queue, url):
        with psycopg.connect(url) as one, psycopg.connect(url) as two, ThreadPoolExecutor() as pool:
            queue.enqueue(**HELLO, key="k", transaction=one)
            second = pool.submit(queue.enqueue, **HELLO, key="k", queue="bulk", transaction=two)
            one.commit()
            assert second.result().duplicate

    def test_an_asynchronous_session_is_joined(self, queue, url):
        pytest.importorskip("greenlet")

        async def sign_up():
            engine = create_async_engine(url.replace("postgresql:", "postgresql+psycopg:"))
            async with AsyncSession(engine) as session:
                await queue.enqueue_async(**HELLO, transaction=session)
                await session.rollback()
                await queue.enqueue_async(**HELLO, transaction=session)
                await session.commit()
            await engine.dispose()

        asyncio.run(sign_up())
        assert queue.stats()["default"]["waiting"] == 1


def test_enqueue_async_leaves_the_event_loop_free(monkeypatch):
    queue, loop_ran = MailQueue("memory://"), threading.Event()
    add = queue.driver.add
    monkeypatch.setattr(queue.driver, "add", lambda *given: loop_ran.wait(30) and add(*given))

    async def handle_request():
        asyncio.get_running_loop().call_later(0.01, loop_ran.set)
        return await queue.enqueue_async(**HELLO)

    assert queue.get(asyncio.run(handle_request()).id).state == "waiting"


def test_enqueue_async_refuses_a_transaction_that_is_bound_to_its_thread(queue, engine):
    session = orm.scoped_session(orm.sessionmaker(engine))
    with pytest.raises(QueueConfigError, match="one thread"):
        asyncio.run(queue.enqueue_async(**HELLO, transaction=session))
