import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support import needs

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    help = "leave out slow tests, and those that need a server, a browser or Node"
    parser.addoption("--quick", action="store_true", help=help)


def pytest_configure(config):
    if config.getoption("--quick"):
        # With no other program in sight, the tests that need one skip by themselves.
        needs.QUICK = True
        os.environ["PATH"] = str(Path(sys.executable).parent)
        os.environ.pop("CI", None)


def pytest_runtest_setup(item):
    if needs.QUICK and item.get_closest_marker("slow"):
        pytest.skip("too slow for --quick")
