"""The child processes, which all the untrusted renderers of a process share."""

import atexit
import os
import select
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any, cast

from renderers.errors import TemplateLoadError
from renderers.isolation import wire

MOST_CHILDREN = max(4, os.cpu_count() or 1)
#: What Python needs to start. The application's secrets stay behind.
_INHERITED = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "PYTHONHOME", "TZ", "LANG")


class Child:
    """One process that renders, and the pipes to it."""

    def __init__(self) -> None:
        environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        environment["PYTHONPATH"] = os.pathsep.join(map(str, sys.path))
        # Or glibc would reserve 64 MiB of the memory cap for each thread.
        environment["MALLOC_ARENA_MAX"] = "1"
        try:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "renderers.isolation.child"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=environment,
            )
            self.requests = cast(IO[bytes], self.process.stdin)
            self.replies = cast(IO[bytes], self.process.stdout)
            self._poll = select.poll() if hasattr(select, "poll") else None
            if self._poll:
                self._poll.register(self.replies, select.POLLIN)
            wire.receive(self.replies)
        except (OSError, EOFError) as error:
            raise TemplateLoadError(f"cannot start a process to render in: {error!r}") from error

    def reply(self, seconds: float) -> Any:
        """Its next message. Raises `TimeoutError`, except on Windows, which cannot poll a pipe."""
        if self._poll and not self._poll.poll(seconds * 1000):
            raise TimeoutError
        return wire.receive(self.replies)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.replies.close()
        with suppress(OSError):
            self.requests.close()


class Pool:
    """Lends children, starting them as they are needed."""

    def __init__(self) -> None:
        self._reset()
        atexit.register(self._stop)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._idle: list[Child] = []
        self._places = threading.Semaphore(MOST_CHILDREN)

    def _stop(self) -> None:
        while self._idle:
            self._idle.pop().stop()

    @contextmanager
    def child(self) -> Iterator[Child]:
        """Lend a child. One that an exception interrupts is in an unknown state, and is killed."""
        with self._places:
            child = self._take()
            try:
                yield child
            except BaseException:
                child.stop()
                raise
            if child.process.returncode is None:
                self._idle.append(child)

    def _take(self) -> Child:
        with suppress(IndexError):
            while (child := self._idle.pop()).process.poll() is not None:
                child.stop()
            return child
        return Child()


POOL = Pool()
