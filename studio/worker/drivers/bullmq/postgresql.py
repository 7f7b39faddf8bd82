"""BullMQ on PostgreSQL."""

import asyncio
import selectors
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib.resources import files
from math import inf
from typing import Any

from renderers.plugins import import_extra
from studio.worker.drivers import transactions
from studio.worker.drivers.bullmq.driver import NAMESPACE, BullDriver
from studio.worker.drivers.protocol import LAYOUT
from studio.worker.drivers.remote import (
    POLL_SECONDS,
    SCAN_SECONDS,
    TIMEOUT_SECONDS,
    PerProcess,
    StoreAddress,
)
from studio.worker.errors import NewerFormatError, QueueConfigError

import_extra("bullmq", "postgresql")
import_extra("psycopg", "postgresql")

import psycopg  # noqa: E402
from bullmq.backends import postgres_connection  # noqa: E402
from bullmq.postgres.sql_loader import migration_files  # noqa: E402
from psycopg import errors  # noqa: E402
from psycopg.conninfo import conninfo_to_dict, make_conninfo  # noqa: E402
from psycopg.rows import tuple_row  # noqa: E402

MAX_IDLE_CONNECTIONS = 4
SCANS = ("counts", "oldest_due", "list", "purge", "purge_notes")
# Nothing is prepared or set for the session, which behind PgBouncer is another's the next time.
# The procedures read what others have just committed.
ISOLATION = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;"
#: Tells a database from one of the same name on another server.
IDENTITY = "SELECT current_database() || extract(epoch FROM pg_postmaster_start_time())"

# It needs no descriptor of its own, as epoll does. Windows has only `select`.
_Selector = getattr(selectors, "PollSelector", selectors.SelectSelector)

#: Runs a query that has a `%s` for each argument, and returns its one value.
Ask = Callable[..., str]


class PostgresqlDriver(BullDriver):
    """Runs the procedures of postgresql.sql."""

    def __init__(self, url: str) -> None:
        self._address = StoreAddress("PostgreSQL", url)
        try:
            given = conninfo_to_dict(self._address.url)
            self._timeout = int(given.get("connect_timeout") or TIMEOUT_SECONDS)
            self._conninfo = make_conninfo(self._address.url, connect_timeout=self._timeout)
        except (psycopg.Error, ValueError):
            raise self._address.bad_url() from None
        self._pool = PerProcess(lambda: _Pool(self._connect))
        self._listener = PerProcess(lambda: _Listener(self._connect()))
        self._identity = ""

    def wait(self, queues: Sequence[str], seconds: float) -> None:
        with self._explaining():
            try:
                self._listener().wait(queues, seconds)
            except psycopg.Error:
                self._listener.close()
                raise

    def shares_database(self, connection: object) -> bool:
        ask = _asker(connection)
        return ask is not None and self._is_ours(ask)

    def close(self) -> None:
        self._listener.close()
        self._pool.close()

    def _call(self, procedure: str, arguments: str) -> str:
        patience = SCAN_SECONDS if procedure in SCANS else self._timeout
        # One message and no open transaction, so a worker that freezes holds no lock.
        with self._explaining():
            return self._pool().ask(ISOLATION + _query(procedure), [arguments], patience)

    def _call_within(self, transaction: object, procedure: str, arguments: str) -> str:
        # Errors are left as the application's library raises them: its transaction has ended.
        if (ask := _asker(transaction)) is None:
            raise transactions.wrong_kind("PostgreSQL", "psycopg.Connection", transaction)
        if not self._is_ours(ask):
            raise QueueConfigError(
                f"The transaction is not on the queue's database in {self._address}, so no worker"
                " would see the job. Use one database for both."
            )
        return ask(_query(procedure), arguments)

    def _is_ours(self, ask: Ask) -> bool:
        if (theirs := ask(IDENTITY)) != self._identity:
            with self._explaining():
                self._identity = self._pool().ask(IDENTITY, [], self._timeout)
        return theirs == self._identity

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except (psycopg.OperationalError, errors.ReadOnlySqlTransaction) as error:
            raise self._address.unavailable(error) from error
        except (psycopg.Error, postgres_connection.UnsupportedPostgresVersionError) as error:
            raise self._address.unusable(error) from error

    def _connect(self) -> "_Connection":
        connection = _Connection.connect(
            self._conninfo,
            autocommit=True,
            client_encoding="UTF8",
            prepare_threshold=None,
            cursor_factory=psycopg.ClientCursor,
        )
        connection.patience = self._timeout
        try:
            if not self._is_up_to_date(connection):
                _migrate(self._conninfo)
        except BaseException:
            connection.close()
            raise
        return connection

    def _is_up_to_date(self, connection: "_Connection") -> bool:
        try:
            [(schema, migrations)] = connection.execute(
                f"SELECT to_jsonb(ours), (SELECT count(*) FROM {NAMESPACE}.migration)"
                f" FROM {NAMESPACE}.mail_schema AS ours"
            )
        except errors.UndefinedTable:
            return False
        if schema["version"] > LAYOUT:
            raise NewerFormatError(f"The queue in {self._address}", schema["version"], LAYOUT)
        return bool(schema.get("layout", 1) >= LAYOUT and migrations >= len(migration_files()))


def _query(procedure: str) -> str:
    return f"SELECT coalesce(CAST({NAMESPACE}.mail_{procedure}(CAST(%s AS jsonb)) AS text), 'null')"


def _asker(transaction: object) -> Ask | None:
    """How to ask within the application's transaction, or None if it is not on PostgreSQL."""
    if connection := transactions.sqlalchemy_connection(transaction):
        from sqlalchemy import text

        def through_sqlalchemy(query: str, argument: str | None = None) -> str:
            statement = text(query.replace("%s", "CAST(:given AS text)"))
            return str(connection.scalar(statement, {"given": argument}))

        return through_sqlalchemy if connection.dialect.name == "postgresql" else None
    django = transactions.django_connection(transaction)

    def through_cursor(query: str, *arguments: str) -> str:
        own = transaction if isinstance(transaction, psycopg.Connection) else None
        with psycopg.ClientCursor(own, row_factory=tuple_row) if own else django.cursor() as cursor:
            cursor.execute(query, arguments)
            [(answer,)] = cursor.fetchall()
            return str(answer)

    known = django.vendor == "postgresql" if django else isinstance(transaction, psycopg.Connection)
    return through_cursor if known else None


class _Connection(psycopg.Connection[tuple[Any, ...]]):
    patience = TIMEOUT_SECONDS

    def wait(self, gen: Any, *args: Any, **options: Any) -> Any:
        return super().wait(self._with_deadline(gen), *args, **options)

    def _with_deadline(self, operation: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """psycopg would wait for ever on a frozen server. It resumes this ten times a second."""
        deadline = time.monotonic() + (self.patience or inf)
        try:
            awaited = next(operation)
            while time.monotonic() < deadline:
                awaited = operation.send((yield awaited))
        except StopIteration as end:
            return end.value
        raise psycopg.OperationalError("the server did not answer in time")

    def was_dropped(self) -> bool:
        """An idle connection has something to read only when the server has said goodbye."""
        with _Selector() as selector:
            selector.register(self, selectors.EVENT_READ)
            return bool(selector.select(0))


class _Listener:
    """A connection that hears of new jobs, while a worker is idle."""

    def __init__(self, connection: _Connection) -> None:
        self._connection = connection
        self.close = connection.close
        self._listening = False
        # A pooler makes up its own process id, and would pass the news to whoever came next.
        [(server_pid,)] = connection.execute("SELECT pg_backend_pid()")
        self._pooled = server_pid != connection.info.backend_pid

    def wait(self, queues: Sequence[str], seconds: float) -> None:
        if self._pooled or seconds <= POLL_SECONDS:
            time.sleep(min(seconds, POLL_SECONDS))
        elif not self._listening:
            # It has missed what came before, so the caller looks once more.
            self._listen(True)
        elif self._heard(queues, seconds):
            # Or news would pile up in the server while the worker is busy.
            self._listen(False)

    def _listen(self, listening: bool) -> None:
        self._connection.execute("LISTEN bullmq_jobs" if listening else "UNLISTEN *")
        self._listening = listening

    def _heard(self, queues: Sequence[str], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            news = list(self._connection.notifies(timeout=left, stop_after=1))
            if any(not queues or each.payload in queues for each in news):
                return True
        return False


class _Pool:
    """Lends a connection for each query, and keeps a few that are idle."""

    def __init__(self, connect: Callable[[], _Connection]) -> None:
        self._connect = connect
        self._idle: deque[_Connection] = deque()

    def ask(self, query: str, arguments: Sequence[str], patience: float) -> str:
        connection = self._take()
        connection.patience = patience
        try:
            cursor = connection.execute(query, arguments)
            while cursor.nextset():
                pass
            [(answer,)] = cursor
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


def _migrate(conninfo: str) -> None:
    """BullMQ's tables and functions, then ours. Many processes may try this at once."""

    async def migrate() -> None:
        async with await psycopg.AsyncConnection.connect(conninfo, prepare_threshold=None) as db:
            await db.set_isolation_level(psycopg.IsolationLevel.READ_COMMITTED)
            await postgres_connection.run_migrations(db, NAMESPACE)
            await db.execute(f"SET LOCAL search_path TO {NAMESPACE}")
            await db.execute("LOCK TABLE migration")
            await db.execute("CREATE TABLE IF NOT EXISTS mail_schema (version integer NOT NULL)")
            current = "SELECT FROM mail_schema AS ours WHERE to_jsonb(ours) -> 'layout' >= %s"
            if not (await db.execute(current, [str(LAYOUT)])).rowcount:
                await db.execute(files(__package__).joinpath("postgresql.sql").read_bytes())

    def run() -> None:
        # psycopg cannot use the loop that Windows has by default.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(migrate())

    # In a thread, since the caller's may be running a loop already.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(run).result()
