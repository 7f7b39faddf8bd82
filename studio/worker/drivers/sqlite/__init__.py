"""The default queue, in a SQLite file, and the same in memory for tests."""

from studio.worker.drivers.sqlite.driver import MemoryDriver, SqliteDriver

__all__ = ["MemoryDriver", "SqliteDriver"]
