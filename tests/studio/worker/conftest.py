import logging

import pytest

from studio.worker import MailQueue, State
from studio.worker.core import leases
from tests.support.rig import SECRET, Rig
from tests.support.smtp import smtp_server
from tests.support.stores import Stores

pytest.register_assert_rewrite("studio.worker.drivers.contract")


@pytest.fixture(autouse=True)
def no_secrets_from_outside(monkeypatch):
    monkeypatch.delenv("MAILSTUDIO_KEYS", raising=False)
    monkeypatch.delenv("MAILSTUDIO_ID_SECRET", raising=False)
    monkeypatch.delenv("MAILSTUDIO_PAGES_URL", raising=False)


@pytest.fixture
def queue():
    return MailQueue("memory://")


@pytest.fixture(scope="session")
def stores():
    with Stores() as stores:
        yield stores


@pytest.fixture(autouse=True)
def quick_stall_checks(monkeypatch):
    monkeypatch.setattr("studio.worker.drivers.bullmq.driver.STALL_CHECK_SECONDS", 0.05)


@pytest.fixture
def rig(queue, caplog, monkeypatch):
    """Every test also proves that no address, value or password is logged or audited."""
    caplog.set_level(logging.INFO, "mailstudio.worker")
    monkeypatch.setattr(leases, "RECONNECT_SECONDS", 0.01)
    with smtp_server() as server:
        yield Rig(queue, server)
    logged = [r.getMessage() for r in caplog.get_records("call") if r.name == "mailstudio.worker"]
    stored = [record.to_json() for state in State for record in queue.driver.records(state)]
    assert not [text for text in logged + stored if SECRET in text or "@example.com" in text]
