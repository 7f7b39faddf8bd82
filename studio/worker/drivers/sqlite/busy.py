"""Waiting for a database that another process has locked, without holding up this one."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from math import inf
from typing import Any

BUSY_SECONDS = 5.0
#: How long SQLite itself waits in each try. A fork may have to wait as long.
TRY_SECONDS = 0.01
#: Without a write-ahead log, a writer keeps new readers out only while a try lasts.
TRY_SECONDS_WITHOUT_LOG = 0.2


class RetryingCursor:
    """A cursor for the holder of `lock`, who gives that up between tries at a statement.

    The connection may be closed meanwhile, so each further try is made on a new cursor.
    """

    def __init__(self, lock: threading.Lock, new_cursor: Callable[[], sqlite3.Cursor]) -> None:
        self._lock = lock
        self._new_cursor = new_cursor
        self._cursor: sqlite3.Cursor | None = None

    def execute(self, *statement: Any) -> sqlite3.Cursor:
        return self._run(sqlite3.Cursor.execute, statement)

    def executescript(self, script: str) -> sqlite3.Cursor:
        return self._run(sqlite3.Cursor.executescript, (script,))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cursor, name)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._cursor or ())

    def _run(self, method: Callable[..., sqlite3.Cursor], arguments: Any) -> sqlite3.Cursor:
        if self._cursor and self._cursor.connection.in_transaction:
            # A transaction takes its locks when it begins.
            return method(self._cursor, *arguments)
        deadline = inf
        while True:
            try:
                self._cursor = self._cursor or self._new_cursor()
                return method(self._cursor, *arguments)
            except sqlite3.OperationalError as error:
                deadline = min(deadline, time.monotonic() + BUSY_SECONDS)
                if self._cursor:
                    self._cursor.connection.rollback()
                # The low byte is the code without its detail.
                is_busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
                if not is_busy or time.monotonic() > deadline:
                    raise
            self._cursor = None
            self._lock.release()
            try:
                time.sleep(TRY_SECONDS)
            finally:
                self._lock.acquire()
