"""A SQLite database in memory, in the place of a file."""

import sqlite3
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from studio.worker.drivers.protocol import refuse_transaction
from studio.worker.drivers.sqlite import schema


class SqliteMemory:
    """It lasts as long as this object does, so a queue can be read after it is closed."""

    path = Path(":memory:")

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._connection = sqlite3.connect(
            ":memory:", isolation_level=None, check_same_thread=False
        )
        weakref.finalize(self, self._connection.close).atexit = False
        schema.migrate(self._connection.cursor(), "The queue in memory")

    @contextmanager
    def cursor(self) -> Iterator[sqlite3.Cursor]:
        with self._lock:
            yield self._connection.cursor()

    @contextmanager
    def writing(
        self, transaction: object = None, *, create: bool = False
    ) -> Iterator[sqlite3.Cursor]:
        refuse_transaction(transaction)
        with self.cursor() as db, db.connection:
            yield db.execute("BEGIN")

    def is_open_in(self, transaction: object) -> bool:
        return False

    def empty_log(self) -> None:
        pass

    def close(self) -> None:
        pass
