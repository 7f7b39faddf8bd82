import pytest
from click.testing import CliRunner

from studio.cli import main
from studio.worker import MailQueue, QueueConfigError, QueueUnavailableError, State
from studio.worker.drivers.contract import HELLO
from studio.worker.drivers.sqlite import MemoryDriver
from studio.worker.features import spool
from tests.support import servers


class Unreliable(MemoryDriver):
    #: "down", or "mute" when it stores a job and its answer is lost.
    trouble = None

    def add(self, records, transaction=None):
        found = self.trouble != "down" and super().add(records)
        if self.trouble:
            raise QueueUnavailableError("down")
        return found

    def notes(self, kind, keys=None, transaction=None):
        if self.trouble == "down":
            raise QueueUnavailableError("down")
        return super().notes(kind, keys)


@pytest.fixture
def fallback(tmp_path):
    return f"sqlite:///{tmp_path}/spool.db"


@pytest.fixture
def queue(fallback):
    with MailQueue(Unreliable(), fallback=fallback) as queue:
        yield queue


@pytest.mark.parametrize("key", [None, "k"])
@pytest.mark.parametrize("trouble", ["down", "mute"])
def test_a_spooled_job_reaches_the_store_once(queue, trouble, key):
    queue.driver.trouble = trouble
    job = queue.enqueue(**HELLO, key=key)
    assert job.spooled
    queue.driver.trouble = None
    queue.flush()
    assert queue.flush() == {"forwarded": 0, "refused": 0}
    assert [record.id for record in queue.driver.records(State.WAITING)] == [job.id]


def test_the_application_forwards_by_itself(queue, monkeypatch):
    monkeypatch.setattr(spool, "RETRY_SECONDS", 0.01)
    queue.driver.trouble = "down"
    job = queue.enqueue(**HELLO)
    queue.driver.trouble = None
    servers.wait_for(lambda: queue.driver.get(job.id))


def test_a_job_in_a_transaction_is_never_spooled(queue, tmp_path):
    queue.driver.trouble = "down"
    with pytest.raises(QueueUnavailableError):
        queue.enqueue(**HELLO, transaction=object())
    assert not list(tmp_path.iterdir())


def test_a_spooled_job_whose_key_was_taken_meanwhile_is_kept_as_failed(queue, fallback):
    queue.enqueue(**HELLO, key="k")
    queue.driver.trouble = "down"
    queue.enqueue(**HELLO, key="k", subject="Another")
    queue.driver.trouble = None
    assert queue.flush() == {"forwarded": 0, "refused": 1}
    with MailQueue(fallback) as kept:
        assert len(list(kept.failed())) == 1


def test_the_fallback_is_another_sqlite_file(fallback):
    for url in fallback, "memory://":
        with pytest.raises(QueueConfigError):
            MailQueue(fallback, fallback=url)


def test_flush_forwards_what_was_enqueued_while_redis_was_down(fallback):
    with servers.redis() as redis:
        redis.stop()
        with MailQueue(redis.url, fallback=fallback) as queue:
            job = queue.enqueue(**HELLO)
        redis.start()
        flush = ["queue", "flush", "--queue", redis.url, "--fallback", fallback]
        assert CliRunner().invoke(main, flush).stdout == "1 forwarded, 0 refused.\n"
        with MailQueue(redis.url) as queue:
            assert queue.get(job.id).state is State.WAITING


def test_jobs_left_by_an_earlier_process_are_shown_and_forwarded(fallback, tmp_path, monkeypatch):
    down = Unreliable()
    down.trouble = "down"
    with MailQueue(down, fallback=fallback) as earlier:
        job = earlier.enqueue(**HELLO)
    url = f"sqlite:///{tmp_path}/mail.db"
    stats = CliRunner().invoke(main, ["queue", "stats", "--queue", url, "--fallback", fallback])
    assert "Spooled: 1 " in stats.stdout

    monkeypatch.setattr(spool, "RETRY_SECONDS", 0.01)
    with MailQueue(Unreliable(), fallback=fallback) as queue:
        servers.wait_for(lambda: queue.driver.get(job.id))
