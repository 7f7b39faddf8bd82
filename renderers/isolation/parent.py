"""A stand-in for `Pipeline` that has a child do the work, and answers what the child asks."""

import os
import signal
import threading
from collections.abc import Callable, Mapping
from typing import Any, cast

from renderers.config import Config
from renderers.email import RenderedEmail
from renderers.engines.outline import Outline
from renderers.engines.protocol import Helper
from renderers.errors import TemplateError, TemplateRenderError
from renderers.files.loaders import Loader
from renderers.isolation import wire
from renderers.isolation.pool import POOL, Child
from renderers.pipeline.core import PipelineOptions
from renderers.pipeline.records import Description, Trace
from renderers.tracing.source_map import SourceMap

#: Seconds for the child to report a timeout itself, with a file and a line, before it is killed.
GRACE = 0.5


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

    def _call(self, method: str, *arguments: Any) -> Any:
        request = (self._id, self._limits, method, wire.encode(arguments, wire.PLAIN_DATA))
        with POOL.child() as child:
            outcome, result = self._converse(child, request)
            if outcome == "spent":
                child.stop()
                outcome, result = result
        if outcome == "failed":
            raise result
        return result

    def _converse(self, child: Child, request: object) -> tuple[str, Any]:
        late = threading.Event()

        def kill() -> None:
            late.set()
            child.process.kill()

        deadline = threading.Timer(self._limits.timeout + GRACE, kill)
        deadline.start()
        cause = None
        try:
            wire.send(child.requests, request)
            while (reply := wire.receive(child.replies))[0] == "ask":
                cause = self._answer(child, *reply[1])
        except (EOFError, OSError):
            raise self._death(child, late.is_set()) from None
        finally:
            deadline.cancel()
            deadline.join()
        if late.is_set():
            raise self._death(child, late=True)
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

    def _death(self, child: Child, late: bool) -> TemplateError:
        if late:
            return self._limits.out_of_time()
        status = child.process.wait()
        # Native code aborts when it is refused memory.
        if status == -signal.SIGABRT:
            return self._limits.out_of_memory()
        return TemplateRenderError(f"the process that was rendering died, with status {status}")
