"""The contract, on real servers."""

from contextlib import closing

import pytest

from studio.worker.drivers import open_driver
from studio.worker.drivers.contract import DriverContract
from tests.support.stores import SERVERS


class TestServer(DriverContract):
    @pytest.fixture(params=SERVERS)
    def driver(self, request, stores):
        with closing(open_driver(stores.empty(request.param))) as driver:
            yield driver
