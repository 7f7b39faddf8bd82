"""A program's own source, and the files that it has read."""

import re
from itertools import count

from renderers.engines.node.outlining import included_name
from renderers.engines.protocol import EngineOptions, Files, Source
from renderers.errors import TemplateNotFoundError

_IDS = count()


class ProgramSources:
    """The child compiles a program when it first meets its id, so a new child needs no telling."""

    def __init__(self, source: Source, options: EngineOptions, files: Files | None = None) -> None:
        self.id = next(_IDS)
        self.source = source
        self.options = options
        self._files = files
        self._read: dict[str, Source] = {}

    def read(self, name: str, file: str, is_module: bool) -> Source:
        if self._files is None:
            raise TemplateNotFoundError(f"there is no template {name!r}: this one stands alone")
        origin = Source(file, "", self.source.engine, self.source.html)
        if is_module:
            source = self._files.module(name, origin)
        else:
            source = self._files.source(included_name(name, origin.engine), origin)
        self._read[source.file] = source
        return source

    def has_code(self, pattern: str) -> bool:
        return any(re.search(pattern, one.text) for one in (self.source, *self._read.values()))
