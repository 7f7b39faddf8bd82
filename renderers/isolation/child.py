"""The child process: it runs pipelines, and asks its parent for files and helpers."""

import faulthandler
import os
import sys
from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from renderers.cache import Cache
from renderers.errors import MissingExtraError, TemplateError, TemplateRenderError
from renderers.isolation import wire
from renderers.limits import MIB, Limits
from renderers.pipeline.core import Pipeline

#: A child whose caches have grown past this asks to be replaced.
RETIRING_SIZE = 512 * MIB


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
    def files(self, folder: str) -> Iterable[str]:
        return list(ask("files", folder))

    def read(self, file: str) -> str | bytes:
        content: str | bytes = ask("read", file)
        return content

    def version(self, path: str) -> Hashable:
        return int(ask("version", path))


def serve() -> None:
    pipelines: Cache[Pipeline] = Cache(128)
    wire.send(sys.stdout.buffer, ("done", None))
    while True:
        renderer, limits, method, arguments = wire.receive(sys.stdin.buffer)
        # The parent kills a child that is late. This ends one whose parent has died.
        faulthandler.dump_traceback_later(limits.timeout + 5, exit=True)
        _cap_memory(limits)
        try:
            pipeline = pipelines.get(renderer) or pipelines.put(renderer, _new_pipeline())
            reply: tuple[str, object] = "done", getattr(pipeline, method)(*wire.decode(arguments))
        except (TemplateError, MissingExtraError) as error:
            reply = "failed", error.with_traceback(None)
        except MemoryError:
            reply = "failed", limits.out_of_memory()
        except Exception as error:
            reply = "failed", TemplateRenderError(f"the render failed: {type(error).__name__}")
        wire.send(sys.stdout.buffer, ("spent", reply) if _size() > RETIRING_SIZE else reply)
        faulthandler.cancel_dump_traceback_later()


def _new_pipeline() -> Pipeline:
    config, helpers, options = ask("settings")
    proxies = {name: partial(ask, "helper", name) for name in helpers}
    return Pipeline(ParentLoader(), config, proxies, options)


def _size() -> int:
    if sys.platform != "linux":
        return 0
    return int(Path("/proc/self/statm").read_text().split()[0]) * os.sysconf("SC_PAGESIZE")


def _cap_memory(limits: Limits) -> None:
    """Let this render add `limits.memory` to the process. Only Linux enforces such a cap."""
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_AS)[1]
        cap = _size() + int(limits.memory)
        resource.setrlimit(resource.RLIMIT_AS, (cap if hard < 0 else min(cap, hard), hard))


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        serve()
