"""Every nesting of `atomic`, savepoints and two databases, with the queue inside and outside."""

from pathlib import Path

import psycopg
import pytest

from tests.studio.contrib.applications import Application
from tests.support import servers

pytestmark = pytest.mark.slow

SCENARIO = Path(__file__).with_name("transactions_scenario.py")


@pytest.fixture(scope="module")
def postgresql():
    with servers.postgresql() as server:
        yield server.url


@pytest.mark.parametrize("is_shared", [True, False], ids=["shared", "separate"])
@pytest.mark.parametrize("kind", ["sqlite", "postgresql"])
def test_an_email_is_queued_only_if_all_around_it_commits(kind, is_shared, tmp_path, request):
    names = [f"{alias}_{is_shared}".lower() for alias in ("default", "other")]
    if kind == "sqlite":
        urls = [f"sqlite:///{tmp_path}/{name}.db" for name in names]
    else:
        server = request.getfixturevalue("postgresql")
        with psycopg.connect(server, autocommit=True) as connection:
            for name in names:
                connection.execute(f"CREATE DATABASE {name}")
        urls = [f"{server.rpartition('/')[0]}/{name}" for name in names]
    Application(tmp_path, ()).python(SCENARIO, urls[0] if is_shared else "memory://", *urls)
