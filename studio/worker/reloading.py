"""Something read from a file, and read again when the file is replaced."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

from studio.worker.jobs.audit import log

T = TypeVar("T")


class Reloading(Generic[T]):
    """The first read may raise. After it, a file that is missing or broken changes nothing."""

    def __init__(self, path: str | os.PathLike[str], read: Callable[[Path], T]) -> None:
        self._path = Path(path).absolute()
        self._read = read
        self._lock = threading.Lock()
        self._seen = self._signature()
        self._value = read(self._path)

    def __call__(self) -> T:
        if self._signature() != self._seen:
            with self._lock:
                self._reload()
        return self._value

    def _reload(self) -> None:
        if (signature := self._signature()) == self._seen:
            return
        try:
            self._value = self._read(self._path)
            log.info("Read the new %s.", self._path.name)
        except Exception as error:
            log.error("Keeping the previous %s: %s", self._path.name, error)
        self._seen = signature

    def _signature(self) -> tuple[int, ...] | None:
        try:
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
