import pytest

from studio.worker.drivers import open_driver
from studio.worker.drivers.contract import DriverContract


class TestMemoryDriver(DriverContract):
    @pytest.fixture
    def driver(self):
        return open_driver("memory://")
