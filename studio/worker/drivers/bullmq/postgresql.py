"""BullMQ on PostgreSQL."""

import asyncio
import selectors
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.resources import files
from typing import Any

from renderers.plugins import import_extra
from studio.worker.drivers.bullmq.driver import NAMESPACE, SCHEMA_VERSION, BullDriver
from studio.worker.drivers.remote import SURVEY_SECONDS, TIMEOUT_SECONDS, PerProcess, StoreAddress
from studio.worker.errors import NewerFormatError

import_extra("bullmq", "postgresql")
import_extra("psycopg", "postgresql")

import psycopg  # noqa: E402
from bullmq.backends import postgres_connection  # noqa: E402
from psycopg import errors  # noqa: E402
from psycopg.conninfo import conninfo_to_dict, make_conninfo  # noqa: E402

MAX_IDLE_CONNECTIONS = 4
SURVEYS = ("counts", "list", "purge")


class PostgresqlDriver(BullDriver):
    def __init__(self, url: str) -> None:
        self._address = StoreAddress("PostgreSQL", url)
        try:
            self._timeout = int(conninfo_to_dict(url).get("connect_timeout") or TIMEOUT_SECONDS)
            self._conninfo = make_conninfo(url, connect_timeout=self._timeout)
        except (psycopg.Error, ValueError):
            raise self._address.bad_url() from None
        self._pool = PerProcess(lambda: _Pool(self._connect))

    def close(self) -> None:
        self._pool.close()

    def _call(self, procedure: str, arguments: str) -> str:
        # One statement and no open transaction, so a worker that freezes holds no lock.
        query = f"SELECT coalesce({NAMESPACE}.mail_{procedure}(%s::jsonb)::text, 'null')"
        patience = SURVEY_SECONDS if procedure in SURVEYS else self._timeout
        try:
            return self._pool().ask(query, arguments, patience)
        except (psycopg.OperationalError, errors.ReadOnlySqlTransaction) as error:
            raise self._address.unavailable(error) from error
        except (psycopg.Error, postgres_connection.UnsupportedPostgresVersionError) as error:
            raise self._address.unusable(error) from error

    def _connect(self) -> "_Connection":
        connection = _Connection.connect(self._conninfo, autocommit=True, client_encoding="UTF8")
        connection.patience = self._timeout
        try:
            # The procedures wait for a lock and then read what its last holder wrote.
            connection.execute("SET default_transaction_isolation = 'read committed'")
            try:
                [(version,)] = connection.execute(f"SELECT version FROM {NAMESPACE}.mail_schema")
            except errors.UndefinedTable:
                version = SCHEMA_VERSION
                _install(self._conninfo)
            if version > SCHEMA_VERSION:
                raise NewerFormatError(f"The queue in {self._address}", version, SCHEMA_VERSION)
        except BaseException:
            connection.close()
            raise
        return connection


class _Connection(psycopg.Connection[tuple[Any, ...]]):
    patience = TIMEOUT_SECONDS

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        """Without a limit, psycopg waits for ever on a server that has frozen."""
        return super().wait(gen, interval, timeout or self.patience or None)

    def was_dropped(self) -> bool:
        """An idle connection has something to read only when the server has said goodbye."""
        with selectors.DefaultSelector() as selector:
            selector.register(self, selectors.EVENT_READ)
            return bool(selector.select(0))


class _Pool:
    def __init__(self, connect: Callable[[], _Connection]) -> None:
        self._connect = connect
        self._idle: deque[_Connection] = deque()

    def ask(self, query: str, argument: str, patience: float) -> str:
        connection = self._take()
        connection.patience = patience
        try:
            [(answer,)] = connection.execute(query, [argument])
        except BaseException:
            connection.close()
            raise
        if len(self._idle) < MAX_IDLE_CONNECTIONS:
            self._idle.append(connection)
        else:
            connection.close()
        return str(answer)

    def close(self) -> None:
        with suppress(IndexError):
            while True:
                self._idle.pop().close()

    def _take(self) -> _Connection:
        with suppress(IndexError):
            while (connection := self._idle.pop()).was_dropped():
                connection.close()
            return connection
        return self._connect()


def _install(conninfo: str) -> None:
    """BullMQ's tables and functions, then ours. Many processes may try this at once."""

    async def migrate() -> None:
        async with await psycopg.AsyncConnection.connect(conninfo) as db:
            await postgres_connection.run_migrations(db, NAMESPACE)
            await db.execute(f"SET LOCAL search_path TO {NAMESPACE}")
            await db.execute("LOCK TABLE migration")
            found = await db.execute(
                "SELECT FROM pg_tables WHERE schemaname = %s AND tablename = 'mail_schema'",
                [NAMESPACE],
            )
            if not found.rowcount:
                await db.execute(files(__package__).joinpath("postgresql.sql").read_bytes())
                await db.execute("INSERT INTO mail_schema VALUES (%s)", [SCHEMA_VERSION])

    def run() -> None:
        # psycopg cannot use the loop that Windows has by default.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(migrate())

    # In a thread, since the caller's may be running a loop already.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(run).result()
