import pytest

from studio.mail.transports.providers import adapter
from tests.support.providers import AWS


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    monkeypatch.setattr(adapter, "REPEAT_AFTER_SECONDS", (0, 0))
    for name, value in AWS.items():
        monkeypatch.setenv(name, value)
