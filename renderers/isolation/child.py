"""The child process: it runs pipelines, and asks its parent for files and helpers."""

import faulthandler
import mmap
import os
import signal
import sys
from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from renderers.cache import Cache
from renderers.errors import MissingExtraError, TemplateError, TemplateRenderError
from renderers.isolation import wire
from renderers.limits import MIB, Limits
from renderers.tracing.pipeline import TracingPipeline

#: A child whose caches have grown past this asks to be replaced.
RETIRING_SIZE = 512 * MIB
#: What the parent sent with the current request.
_VERSIONS: dict[str, int] = {}


def ask(what: str, *arguments: Any, **keywords: Any) -> Any:
    wire.send(sys.stdout.buffer, ("ask", (what, arguments, keywords)))
    succeeded, answer = wire.receive(sys.stdin.buffer)
    if succeeded:
        return answer
    if isinstance(answer, TemplateError):
        raise answer
    # The application's own classes are not here, and errors speak of them by name alone.
    kind, message = answer
    raise type(kind, (Exception,), {})(message)


class ParentLoader:
    """The renderer's loader, which is in the parent."""

    def files(self, folder: str) -> Iterable[str]:
        return list(ask("files", folder))

    def read(self, file: str) -> str | bytes:
        content: str | bytes = ask("read", file)
        return content

    def version(self, path: str) -> Hashable:
        return _VERSIONS[path] if path in _VERSIONS else int(ask("version", path))


class _Confinement:
    """Has the system end this process if a render takes too much, even in native code."""

    def __init__(self) -> None:
        self._statm = os.open("/proc/self/statm", os.O_RDONLY) if sys.platform == "linux" else None
        self._cap = 0
        self.size = 0
        self.measure()

    def measure(self) -> int:
        if self._statm is not None:
            self.size = int(os.pread(self._statm, 64, 0).split()[0]) * mmap.PAGESIZE
        return self.size

    def apply(self, limits: Limits) -> None:
        seconds = limits.timeout + wire.GRACE
        if hasattr(signal, "setitimer"):
            signal.setitimer(signal.ITIMER_PROF, seconds)
        else:
            faulthandler.dump_traceback_later(seconds, exit=True)
        # Only Linux enforces a cap on memory.
        if sys.platform == "linux" and self._cap != (cap := self.size + limits.memory):
            import resource

            hard = resource.getrlimit(resource.RLIMIT_AS)[1]
            resource.setrlimit(resource.RLIMIT_AS, (cap if hard < 0 else min(cap, hard), hard))
            self._cap = cap

    def release(self) -> None:
        # A timer of processor time stands still while the child waits.
        if not hasattr(signal, "setitimer"):
            faulthandler.cancel_dump_traceback_later()


def serve() -> None:
    pipelines: Cache[tuple[TracingPipeline, Limits]] = Cache(8192)
    confinement = _Confinement()
    wire.send(sys.stdout.buffer, ("done", None))
    while True:
        renderer, method, arguments, versions = wire.receive(sys.stdin.buffer)
        _VERSIONS.clear()
        _VERSIONS.update(versions)
        pipeline, limits = pipelines.get(renderer) or pipelines.put(renderer, _new_pipeline())
        confinement.apply(limits)
        try:
            reply: tuple[str, object] = "done", getattr(pipeline, method)(*wire.decode(arguments))
        except (TemplateError, MissingExtraError) as error:
            reply = "failed", error.with_traceback(None)
        except MemoryError:
            reply = "failed", limits.out_of_memory()
        except Exception as error:
            reply = "failed", TemplateRenderError(f"the render failed: {type(error).__name__}")
        is_spent = confinement.measure() > RETIRING_SIZE
        wire.send(sys.stdout.buffer, ("spent", reply) if is_spent else reply)
        confinement.release()


def _new_pipeline() -> tuple[TracingPipeline, Limits]:
    config, helpers, options = ask("settings")
    proxies = {name: partial(ask, "helper", name) for name in helpers}
    return TracingPipeline(ParentLoader(), config, proxies, options), config.limits


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        serve()
