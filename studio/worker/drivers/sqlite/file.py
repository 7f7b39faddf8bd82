"""The SQLite file behind a queue: its connection and its transactions."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import cast
from weakref import WeakSet

from studio.worker.drivers import transactions
from studio.worker.drivers.protocol import LAYOUT
from studio.worker.drivers.sqlite import schema
from studio.worker.drivers.sqlite.busy import TRY_SECONDS, TRY_SECONDS_WITHOUT_LOG, RetryingCursor
from studio.worker.errors import NoQueueError, QueueConfigError, QueueUnavailableError

#: For `UPDATE ... FROM`.
OLDEST_SQLITE = (3, 33)
#: Log files can be told from a replacing file's own only just after the replacement.
JUST_NOW_SECONDS = 2.0

_CHECKPOINT = "PRAGMA wal_checkpoint(TRUNCATE)"


class SqliteFile:
    """One connection to whatever file is at a path now, for all of a process's threads."""

    def __init__(self, url: str) -> None:
        host, _, path = url.partition("://")[2].partition("/")
        if host or not path or path == ":memory:" or "?" in path:
            raise QueueConfigError(
                "Write a SQLite queue as sqlite:///relative/mail.db or"
                " sqlite:////absolute/mail.db, with no options. For no file, use memory://"
            )
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise QueueConfigError(
                f"The queue needs SQLite 3.33 or later, and Python has {sqlite3.sqlite_version}."
            )
        self.path = Path(path).expanduser().absolute()
        self._name = f"The queue in {self.path}"
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        #: Which file and log the connection has open, and when that was last seen to be so.
        self._file: object = None
        self._log: object = None
        self._checked = 0.0
        with _forking:
            _files.add(self)

    @contextmanager
    def cursor(self, *, create: bool = False) -> Iterator[sqlite3.Cursor]:
        """A cursor on which each statement commits by itself."""
        new_cursor = partial(self._new_cursor, create)
        with self._lock:
            try:
                yield cast(sqlite3.Cursor, RetryingCursor(self._lock, new_cursor))
            except (sqlite3.DatabaseError, OSError) as error:
                raise self._explained(error) from error

    @contextmanager
    def writing(
        self, transaction: object = None, *, create: bool = False
    ) -> Iterator[sqlite3.Cursor]:
        """A cursor in a transaction of its own, or in the application's."""
        if transaction is None:
            # Without a write-ahead log, IMMEDIATE would leave the commit to wait for readers.
            with self.cursor(create=create) as retrying:
                db = retrying.execute("BEGIN EXCLUSIVE")
                with db.connection:
                    yield db
            return
        try:
            db = self._join(transaction)
            db.execute("SAVEPOINT mailstudio")
            try:
                # A write comes first, since SQLite will not wait for its lock after a read.
                with suppress(sqlite3.OperationalError):
                    db.execute("DELETE FROM mailstudio_turns WHERE 0")
                schema.migrate(db, self._name)
                yield db
            except BaseException:
                db.execute("ROLLBACK TO mailstudio")
                raise
            finally:
                db.execute("RELEASE mailstudio")
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from error

    def is_open_in(self, transaction: object) -> bool:
        connection = _unwrapped(transaction)
        return isinstance(connection, sqlite3.Connection) and self._is(_file_of(connection))

    def empty_log(self) -> None:
        """Clear dropped content out of the write-ahead log, unless that means waiting."""
        with self.cursor() as db:
            db.execute(_CHECKPOINT).fetchall()

    def close(self) -> None:
        with self.closed():
            pass

    @contextmanager
    def closed(self) -> Iterator[None]:
        """Close the connection, and let no thread open another meanwhile."""
        with self._lock:
            if self._connection:
                self._connection.close()
                self._connection = None
            yield

    def _new_cursor(self, create: bool) -> sqlite3.Cursor:
        if self._connection and _identity(self.path) != self._file:
            self._let_go(self._connection)
        self._connection = self._connection or self._connect(create)
        self._checked = time.monotonic()
        return self._connection.cursor()

    def _connect(self, create: bool) -> sqlite3.Connection:
        # A folder that was there before may be coming back, as a volume does.
        if self._file is None and not self.path.parent.is_dir():
            raise QueueConfigError(f"The queue's folder {self.path.parent} does not exist.")
        if create:
            self._create()
        if (file := _identity(self.path)) is None:
            raise NoQueueError(
                f"There is no queue at {self.path}. The first enqueue creates it; if it should be"
                " there already, check the queue's URL and the working directory."
            )
        connection = sqlite3.connect(
            f"{self.path.as_uri()}?mode=rw",
            uri=True,
            timeout=TRY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            db = connection.cursor()
            # Without a write-ahead log, only EXTRA syncs a commit. macOS needs fullfsync too.
            for setting in ("synchronous = EXTRA", "fullfsync = ON", "secure_delete = ON"):
                db.execute(f"PRAGMA {setting}")
            if not db.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                self._make_ours(db)
            if db.execute("PRAGMA journal_mode").fetchone()[0] != "wal":
                db.execute(f"PRAGMA busy_timeout = {TRY_SECONDS_WITHOUT_LOG * 1000:.0f}")
            if schema.stored_layout(db, self._name) < LAYOUT:
                with connection:
                    db.execute("BEGIN EXCLUSIVE")
                    schema.migrate(db, self._name)
        except BaseException:
            connection.close()
            raise
        self._file, self._log = file, _identity(self._logs()[0])
        return connection

    def _create(self) -> None:
        orphans = [log for log in self._logs() if log.exists()]
        with suppress(FileExistsError):
            # SQLite gives its log files the permissions of this one.
            self.path.touch(0o600, exist_ok=False)
            for log in orphans:
                log.unlink(missing_ok=True)

    def _let_go(self, connection: sqlite3.Connection) -> None:
        """Leave a file that was replaced or moved. Its log would corrupt the next one."""
        self._connection = None
        try:
            just_now = time.monotonic() - self._checked < JUST_NOW_SECONDS
            if just_now and self._log and self._log == _identity(self._logs()[0]):
                connection.execute(_CHECKPOINT).fetchall()
                for log in self._logs():
                    log.unlink(missing_ok=True)
        finally:
            connection.close()

    def _logs(self) -> list[Path]:
        return [Path(f"{self.path.resolve()}{suffix}") for suffix in ("-wal", "-shm")]

    def _make_ours(self, db: sqlite3.Cursor) -> None:
        """Set up an empty file. An application's database keeps its own mode and journal."""
        with suppress(PermissionError):
            self.path.chmod(0o600)
        db.execute("PRAGMA journal_mode = WAL").fetchall()

    def _is(self, file: str) -> bool:
        return bool(file) and self.path.exists() and self.path.samefile(file)

    def _join(self, given: object) -> sqlite3.Cursor:
        transaction = _unwrapped(given)
        if not isinstance(transaction, sqlite3.Connection):
            raise transactions.wrong_kind("SQLite", "sqlite3.Connection", given)
        if not self._is(file := _file_of(transaction)):
            raise QueueConfigError(
                f"The transaction is on {file or 'a temporary database'}, but the queue is in"
                f" {self.path}, so no worker would see the job. Use one file for both."
            )
        db = _plain_cursor(transaction)
        # sqlite3 opens a transaction before an INSERT, but not before a SAVEPOINT.
        autocommit = getattr(transaction, "autocommit", None) is True
        if not (transaction.in_transaction or autocommit or transaction.isolation_level is None):
            db.execute("BEGIN IMMEDIATE")
        return db

    def _explained(self, error: Exception) -> Exception:
        if isinstance(error, sqlite3.OperationalError | OSError):
            return QueueUnavailableError(f"{self._name} is unavailable: {error}")
        return QueueConfigError(f"{self._name} cannot be used: {error}")


def _identity(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except FileNotFoundError:
        return None
    return status.st_dev, status.st_ino


def _unwrapped(transaction: object) -> object:
    if django := transactions.django_connection(transaction):
        return django.connection
    if sqlalchemy := transactions.sqlalchemy_connection(transaction):
        return sqlalchemy.connection.driver_connection
    return transaction


def _plain_cursor(connection: sqlite3.Connection) -> sqlite3.Cursor:
    db = connection.cursor()
    db.row_factory = None
    return db


def _file_of(connection: sqlite3.Connection) -> str:
    return str(_plain_cursor(connection).execute("PRAGMA database_list").fetchall()[0][2])


_files: WeakSet[SqliteFile] = WeakSet()
_forking = threading.Lock()
_until_forked = ExitStack()


def _close_for_fork() -> None:
    """A child that inherits a connection believes that it holds locks, and loses its writes."""
    _forking.acquire()
    for file in _files:
        _until_forked.enter_context(file.closed())


def _after_fork() -> None:
    _until_forked.close()
    _forking.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_close_for_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
