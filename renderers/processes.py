"""Child processes that render: Python for `untrusted=True`, and Node for JavaScript's engines."""

import atexit
import os
import subprocess
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from io import BufferedReader, BufferedWriter
from typing import Generic, TypeVar, cast

#: What Python, Node and their launchers need to start. The application's secrets stay behind.
_INHERITED = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "LANG")


class ChildProcess:
    """A process that takes requests on its standard input, and replies on its standard output."""

    def __init__(
        self, command: Sequence[str], inherited: Sequence[str], given: dict[str, str], stderr: int
    ) -> None:
        """Its environment is what is `given`, and the `inherited` variables of our own."""
        names = (name for name in (*_INHERITED, *inherited) if name in os.environ)
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env={name: os.environ[name] for name in names} | given,
            # Ctrl-C is for the application, which may want to finish the email in hand.
            start_new_session=True,
        )
        self.requests = cast(BufferedWriter, self.process.stdin)
        self.replies = cast(BufferedReader, self.process.stdout)

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()
        self.close()

    def close(self) -> None:
        # Beneath the buffers, which after a fork may be locked, or hold the parent's request.
        self.requests.raw.close()
        self.replies.raw.close()


C = TypeVar("C", bound=ChildProcess)


class Pool(Generic[C]):
    """Lends children to at most `size` threads at a time, and starts them as they are needed."""

    def __init__(self, start: Callable[[], C], size: int) -> None:
        self._start, self._size = start, size
        self._running: set[C] = set()
        self._disown()
        atexit.register(self._stop)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._disown)

    @contextmanager
    def child(self) -> Iterator[C]:
        """Lend a child. One that an exception interrupts is in an unknown state, and is killed."""
        # A helper that renders another email must not wait for the place that its caller holds.
        is_nested = getattr(self._thread, "has_child", False)
        with nullcontext() if is_nested else self._places:
            child = self._take()
            self._thread.has_child = True
            try:
                yield child
            except BaseException:
                child.stop()
                raise
            finally:
                self._thread.has_child = is_nested
                self._idle.append(child)

    def _take(self) -> C:
        with suppress(IndexError):
            while (child := self._idle.pop()).process.poll() is not None:
                child.close()
                self._running.discard(child)
            return child
        self._running.add(child := self._start())
        return child

    def _stop(self) -> None:
        for child in tuple(self._running):
            child.stop()

    def _disown(self) -> None:
        """After a fork, open copies of the pipes would keep the parent's children alive."""
        while self._running:
            (child := self._running.pop()).close()
            child.process.returncode = 0  # It is not this process's to wait for.
        self._idle: list[C] = []
        self._places = threading.Semaphore(self._size)
        self._thread = threading.local()
