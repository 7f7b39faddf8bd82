import multiprocessing
import os
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from studio.worker import (
    MailQueue,
    NewerFormatError,
    QueueConfigError,
    QueueUnavailableError,
    State,
)
from studio.worker.drivers import open_driver
from studio.worker.drivers.contract import HELLO, DriverContract, waiting
from studio.worker.drivers.sqlite import busy

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "mail.db"


@pytest.fixture
def queue(path):
    with MailQueue(f"sqlite:///{path}") as queue:
        yield queue


@pytest.fixture
def app(path):
    with closing(sqlite3.connect(path)) as connection:
        connection.row_factory = lambda cursor, row: {"row": row}
        connection.executescript("CREATE TABLE users (name); PRAGMA user_version = 41")
        yield connection


class TestSqliteDriver(DriverContract):
    @pytest.fixture
    def driver(self, queue):
        queue.ping()
        return queue.driver

    def test_dropped_content_is_gone_from_the_disk(self, queue, tmp_path):
        queue.enqueue("reset", {"code": "s3cret" * 5000}, to="ada@example.com")
        self.finish(queue.driver, State.SENT)
        queue.sweep()
        stored = b"".join(file.read_bytes() for file in tmp_path.iterdir())
        assert b"s3cret" not in stored
        assert b"ada@" not in stored


@pytest.mark.parametrize("write_first", [True, False])
def test_a_job_commits_and_rolls_back_with_the_application(queue, app, write_first):
    for end, expected in (app.rollback, 0), (app.commit, 1):
        if write_first:
            app.execute("INSERT INTO users VALUES ('Ada')")
        assert not queue.enqueue(**HELLO, key="k", transaction=app).duplicate
        assert queue.enqueue(**HELLO, key="k", transaction=app).duplicate
        end()
        assert sum(queue.driver.counts().values()) == expected


def test_a_connection_in_autocommit_mode_commits_the_job(queue, app):
    app.isolation_level = None
    job = queue.enqueue(**HELLO, transaction=app)
    assert not app.in_transaction
    assert queue.get(job.id).state is State.WAITING


def test_an_applications_database_keeps_its_settings(queue, app):
    queue.enqueue(**HELLO)
    assert app.execute("PRAGMA user_version").fetchone() == {"row": (41,)}
    assert app.execute("PRAGMA journal_mode").fetchone() == {"row": ("delete",)}


def test_a_transaction_on_another_file_is_refused(queue, tmp_path):
    with (
        closing(sqlite3.connect(tmp_path / "other.db")) as other,
        pytest.raises(QueueConfigError, match="no worker would see"),
    ):
        queue.enqueue(**HELLO, transaction=other)


def test_a_newer_schema_is_refused(queue, app):
    queue.ping()
    queue.close()
    app.executescript("UPDATE mailstudio_schema SET version = 99")
    for transaction in None, app:
        with pytest.raises(NewerFormatError, match=r"version 99.*Upgrade"):
            queue.enqueue(**HELLO, transaction=transaction)


def test_a_newer_record_is_refused(queue, app):
    job = queue.enqueue(**HELLO)
    app.executescript("UPDATE mailstudio_jobs SET record = json_set(record, '$.version', 99)")
    with pytest.raises(NewerFormatError):
        queue.get(job.id)


@posix_only
def test_the_files_are_private(queue, tmp_path):
    queue.enqueue(**HELLO)
    modes = {file.name: file.stat().st_mode & 0o777 for file in tmp_path.iterdir()}
    assert modes == {"mail.db": 0o600, "mail.db-wal": 0o600, "mail.db-shm": 0o600}


def test_a_locked_file_is_an_outage_that_ends(queue, app, monkeypatch):
    monkeypatch.setattr(busy, "BUSY_SECONDS", 0.01)
    app.execute("BEGIN EXCLUSIVE")
    with pytest.raises(QueueUnavailableError, match="locked"):
        queue.enqueue(**HELLO)
    app.rollback()
    assert queue.enqueue(**HELLO).id


def test_a_file_that_is_not_a_database_is_named_and_left_alone(queue, path):
    path.write_text("notes " * 100)
    with pytest.raises(QueueConfigError, match=r"mail\.db.*not a database"):
        queue.ping()
    assert path.read_text() == "notes " * 100


@pytest.mark.parametrize(
    "url", ["mail.db", "sqlite://mail.db", "sqlite:///", "sqlite:///:memory:", "x://u:hunter2@h"]
)
def test_a_wrong_url_shows_a_right_one_and_no_password(url):
    with pytest.raises(QueueConfigError, match="sqlite:///") as raised:
        open_driver(url)
    assert "hunter2" not in str(raised.value)


def test_many_can_create_the_file_at_once(queue, path):
    def enqueue(_):
        with MailQueue(f"sqlite:///{path}") as own:
            own.enqueue(**HELLO)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(enqueue, range(8)))
    assert queue.stats()["default"]["waiting"] == 8


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_of_a_fork_loses_nothing_when_its_parent_closes_the_file(queue):
    processes = multiprocessing.get_context("fork")
    in_step = processes.Barrier(2, timeout=60)

    def work():
        for _ in range(2):
            queue.enqueue(**HELLO)
            in_step.wait()
            in_step.wait()

    queue.enqueue(**HELLO)
    child = processes.Process(target=work)
    child.start()
    for _ in range(2):
        in_step.wait()
        queue.enqueue(**HELLO)
        queue.close()
        in_step.wait()
    child.join()
    assert queue.stats()["default"]["waiting"] == 5


@posix_only
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_a_fork_does_not_wait_for_threads_that_wait_for_another_process(queue, path, journal):
    hold = f"""if True:
        import sqlite3
        db = sqlite3.connect({str(path)!r})
        db.executescript("BEGIN EXCLUSIVE")
        input("locked\\n")"""
    with closing(sqlite3.connect(path)) as db:
        db.executescript(f"PRAGMA journal_mode = {journal}; CREATE TABLE users (name)")
    queue.enqueue_many([HELLO] * 2)
    driver, pipes = queue.driver, {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    leases = driver.claim("default", 1, 60)
    with subprocess.Popen([sys.executable, "-c", hold], **pipes) as other:
        other.stdout.readline()
        with ThreadPoolExecutor() as pool:
            waiting_calls = [
                pool.submit(queue.enqueue, **HELLO),
                pool.submit(driver.claim, "default", 1, 60),
                pool.submit(driver.write, leases, 60),
                pool.submit(driver.busy, "default"),
            ]
            time.sleep(0.2)
            child = multiprocessing.get_context("fork").Process(target=queue.enqueue, kwargs=HELLO)
            started = time.monotonic()
            child.start()
            took = time.monotonic() - started
            other.communicate(b"\n")
            assert took < busy.BUSY_SECONDS / 2
            assert all(each.result() for each in waiting_calls)
    child.join()
    assert driver.counts() == {("default", State.WAITING): 2, ("default", State.RUNNING): 2}


def test_readers_that_overlap_do_not_keep_a_writer_out_of_a_file_with_no_log(queue, path):
    read = f"""if True:
        import sqlite3, time
        db = sqlite3.connect({str(path)!r})
        while True:
            db.executescript("BEGIN; SELECT * FROM users")
            print(flush=True), time.sleep(0.05), db.commit()"""
    with closing(sqlite3.connect(path)) as db:
        db.executescript("CREATE TABLE users (name)")
    with ExitStack() as stack:
        for _ in range(4):
            reader = subprocess.Popen([sys.executable, "-c", read], stdout=subprocess.PIPE)
            stack.enter_context(reader).stdout.readline()
            stack.callback(reader.kill)
        queue.enqueue(**HELLO)
    assert queue.stats()["default"]["waiting"] == 1


def test_a_claim_takes_no_more_steps_in_a_long_queue(queue):
    def steps_with(count):
        driver = queue.driver
        driver.add([waiting(f"due-{count}-{n}", tenant="abc"[n % 3]) for n in range(count)])
        later = time.time() + 3600
        driver.add([waiting(f"later-{count}-{n}", at=later, tenant=str(n)) for n in range(count)])
        steps = []
        with driver._database.cursor() as db:
            db.execute("SELECT 1").connection.set_progress_handler(lambda: steps.append(1), 1)
        assert driver.queues() == ["default"]
        assert len(driver.claim("default", 8, 60, {"a"})) == 8
        db.connection.set_progress_handler(None, 1)
        return len(steps)

    assert steps_with(20) * 1.5 > steps_with(2000)


def test_a_commit_is_synced_in_an_applications_file_too(queue, app):
    queue.enqueue(**HELLO)
    with queue.driver._database.cursor() as db:
        settings = [
            db.execute(f"PRAGMA {name}").fetchone() for name in ("synchronous", "fullfsync")
        ]
    assert settings == [(3,), (1,)]


def test_looking_into_a_queue_creates_no_file(queue, path):
    assert (queue.stats(), list(queue.failed()), queue.paused()) == ({}, [], [])
    assert queue.drain(path.parent) == []
    with pytest.raises(QueueUnavailableError, match=f"no queue at .*{path.name}"):
        queue.driver.claim("default", 1, 60)
    assert list(path.parent.iterdir()) == []


@posix_only
@pytest.mark.parametrize("way", ["deleted", "deleted with its log", "overwritten"])
def test_a_file_that_is_replaced_is_followed(queue, path, way):
    def enqueue_elsewhere(file):
        program = (
            "import sys, studio.worker as w; w.MailQueue(sys.argv[1]).enqueue('new', to='a@b.co')"
        )
        subprocess.run([sys.executable, "-c", program, f"sqlite:///{file}"], check=True)

    if way == "overwritten":
        enqueue_elsewhere(other := path.with_name("other.db"))
        with closing(sqlite3.connect(other)) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    queue.enqueue_many([HELLO] * 50)
    if way == "overwritten":
        other.replace(path)
    else:
        for file in path.parent.glob("mail.db*" if "log" in way else "mail.db"):
            file.unlink()
        enqueue_elsewhere(path)
    assert [lease.record.template for lease in queue.driver.claim("default", 8, 60)] == ["new"]
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert db.execute("SELECT state FROM mailstudio_jobs").fetchall() == [("running",)]


@pytest.mark.parametrize("change", [3600, -3600])
def test_a_changed_clock_holds_up_neither_a_job_nor_a_turn(queue, monkeypatch, change):
    queue.enqueue(**HELLO)
    queue.driver.reserve("smtp", 0.1, 30)
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + change)
    assert len(queue.driver.claim("default", 1, 60)) == 1
    assert queue.driver.reserve("smtp", 0.1, 30) == 0
