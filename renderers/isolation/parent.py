"""Has a child process do a pipeline's work, and answers what the child asks."""

import os
import select
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping
from time import monotonic
from typing import Any, cast

from renderers.cache import Cache
from renderers.config import Config
from renderers.email import RenderedEmail
from renderers.engines.outline import Outline
from renderers.engines.protocol import Helper
from renderers.errors import TemplateError, TemplateLoadError, TemplateRenderError
from renderers.files.loaders import Loader
from renderers.isolation import wire
from renderers.pipeline.core import PipelineOptions
from renderers.pipeline.records import Description, Trace
from renderers.processes import ChildProcess, Pool
from renderers.tracing.source_map import SourceMap

#: A child ends itself by the processor time that it has used. One that is silent for this many
#: times its timeout is not just waiting for a processor.
_BUSY_HOST = 4


class Child(ChildProcess):
    """A Python process that runs `child.py`."""

    def __init__(self) -> None:
        command = [sys.executable, "-P", "-m", "renderers.isolation.child"]
        # With more arenas, glibc would reserve 64 MiB of the memory cap for each thread.
        given = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "MALLOC_ARENA_MAX": "1"}
        try:
            super().__init__(command, ("PYTHONHOME", "TZ"), given, subprocess.DEVNULL)
            wire.receive(self.replies)
        except (OSError, EOFError) as error:
            raise TemplateLoadError(f"cannot start a process to render in: {error!r}") from error

    def reply(self, seconds: float) -> Any:
        """Its next message. Raises `TimeoutError`, except on Windows, which cannot poll a pipe."""
        if hasattr(select, "poll"):
            (poll := select.poll()).register(self.replies, select.POLLIN)
            if not poll.poll(seconds * 1000):
                raise TimeoutError
        return wire.receive(self.replies)


#: All the untrusted renderers of a process share these.
_POOL = Pool(Child, max(4, os.cpu_count() or 1))


class IsolatedPipeline:
    """The pipeline of `untrusted=True`, which runs in a child process."""

    def __init__(
        self,
        loader: Loader,
        config: Config,
        helpers: Mapping[str, Helper],
        options: PipelineOptions,
    ) -> None:
        self._id = os.urandom(16)
        self._limits = config.limits
        #: By email, the paths whose versions a child has asked for.
        self._watched: Cache[list[str]] = Cache(4096)
        wire.encode(config.globals, wire.PLAIN_DATA)
        self._services: dict[str, Callable[..., Any]] = {
            "settings": lambda: (config, list(helpers), options),
            "files": lambda folder: list(loader.files(folder)),
            "read": loader.read,
            "version": lambda path: hash(loader.version(path)),
            "helper": lambda name, /, *arguments, **keywords: helpers[name](*arguments, **keywords),
        }

    def render(self, name: str, context: Mapping[str, Any], locale: str | None) -> RenderedEmail:
        return cast(RenderedEmail, self._call("render", name, context, locale))

    def trace(self, name: str, context: Mapping[str, Any], locale: str | None) -> Trace:
        return cast(Trace, self._call("trace", name, context, locale))

    def source_map(self, name: str, context: Mapping[str, Any], locale: str | None) -> SourceMap:
        """Every origin is unknown: marking runs the templates, which only the child may do."""
        return SourceMap(self.trace(name, context, locale), None, tuple)

    def describe(self, name: str, locale: str | None) -> Description:
        return cast(Description, self._call("describe", name, locale))

    def outline(self, file: str, engine: str) -> Outline:
        return cast(Outline, self._call("outline", file, engine))

    def sample(self, file: str) -> dict[str, Any]:
        return cast(dict[str, Any], self._call("sample", file))

    def _call(self, method: str, name: str, *arguments: Any) -> Any:
        data = wire.encode((name, *arguments), wire.PLAIN_DATA)
        watched = self._watched.get(key := repr(name)) or self._watched.put(key, [])
        request = (self._id, method, data, self._versions(watched))
        with _POOL.child() as child:
            outcome, result = self._converse(child, request, watched)
            if outcome == "spent":
                child.stop()
                outcome, result = result
        if outcome == "failed":
            raise result
        return result

    def _versions(self, paths: list[str]) -> dict[str, int]:
        """Sent with the request, to spare the child a question for each."""
        version = self._services["version"]
        try:
            return {path: version(path) for path in paths}
        except Exception:  # The child then asks, and words the loader's failure.
            return {}

    def _converse(self, child: Child, request: object, watched: list[str]) -> tuple[str, Any]:
        started, in_helpers, cause = monotonic(), 0.0, None
        patience = _BUSY_HOST * self._limits.timeout + wire.GRACE
        try:
            wire.send(child.requests, request)
            while (reply := child.reply(patience))[0] == "ask":
                what, arguments, keywords = reply[1]
                if what == "version" and arguments[0] not in watched and len(watched) < 256:
                    watched.append(arguments[0])
                asked = monotonic()
                cause = self._answer(child, what, arguments, keywords)
                # Or a loop could have the application work without end.
                in_helpers += monotonic() - asked if what == "helper" else 0
                if in_helpers > self._limits.timeout:
                    raise TimeoutError
        except TimeoutError:
            raise self._limits.out_of_time() from None
        except (EOFError, OSError):
            raise self._death(child, monotonic() - started) from None
        if reply[0] == "failed":
            reply[1].__cause__ = cause
        return cast(tuple[str, Any], reply)

    def _answer(self, child: Child, what: str, arguments: Any, keywords: Any) -> Exception | None:
        """Returns what the helper or the loader raised, if that was no `TemplateError`."""
        try:
            wire.send(child.requests, (True, self._services[what](*arguments, **keywords)))
        except TemplateError as error:
            wire.send(child.requests, (False, error))
        except Exception as error:
            wire.send(child.requests, (False, (type(error).__name__, str(error))))
            return error
        return None

    def _death(self, child: Child, seconds: float) -> TemplateError:
        status = child.process.wait()
        # Native code aborts when it is refused memory.
        if status == -signal.SIGABRT:
            return self._limits.out_of_memory()
        if seconds > self._limits.timeout:
            return self._limits.out_of_time()
        return TemplateRenderError(f"the process that was rendering died, with status {status}")
