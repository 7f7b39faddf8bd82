import pytest

from studio.worker.drivers import open_driver
from studio.worker.drivers.contract import ExtendedDriverContract


class TestMemoryDriver(ExtendedDriverContract):
    @pytest.fixture
    def driver(self):
        return open_driver("memory://")
