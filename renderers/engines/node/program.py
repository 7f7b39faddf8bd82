"""A template that runs in the child."""

import re
from itertools import count
from typing import Any

from renderers.engines.node.conversation import Conversation
from renderers.engines.node.outlining import included_name, outline
from renderers.engines.outline import Outline
from renderers.engines.protocol import EngineOptions, Files, Source, Template
from renderers.engines.runtime.run import Run
from renderers.errors import TemplateError, TemplateNotFoundError
from renderers.limits import Budget
from renderers.skeleton import Skeleton

_IDS = count()
#: A subject or a preheader with none of these has no code in it, in any of the engines.
_CODE = re.compile(r"<%|%>|[{\\`]|#\[")


class NodeProgram:
    """The child compiles it when it first meets its id, so a new child needs no telling."""

    def __init__(self, source: Source, options: EngineOptions, files: Files | None = None) -> None:
        self.id = next(_IDS)
        self.source = source
        self.options = options
        self.packed: str | None = None
        self._files = files
        self._read: dict[str, Source] = {}
        self._exports: list[str] = []

    def link(self, files: Files) -> "NodeProgram":
        program = NodeProgram(self.source, self.options, files)
        if not self._is_plain_line:
            described = Conversation(program, Budget(self.options.limits)).request("describe")
            program.packed, program._exports = described["packed"], described["exports"]
        return program

    def render(self, context: dict[str, Any], run: Run, export: str | None = None) -> Skeleton:
        if self._is_plain_line:
            return Skeleton((self.source.text,), [])
        conversation = Conversation(self, run.budget)
        try:
            output = conversation.request("render", conversation.values.encode(context), export)
            return conversation.skeleton(*output)
        except TemplateError as error:
            error.at(self.source.file, engine=self.source.engine, phase="render")
            raise

    def outline(self) -> Outline:
        # What the engine takes in while compiling is no template of its own, and is outlined here.
        absorbed = self._read.values() if self.source.engine in ("pug", "react") else ()
        return outline(self.source, tuple(absorbed), self.options.helpers)

    def exported(self, key: str) -> Template | None:
        return _Export(self, key) if key in self._exports else None

    def sample(self) -> dict[str, Any]:
        conversation = Conversation(self, Budget(self.options.limits))
        return dict(conversation.values.decode(conversation.request("sample")))

    def read(self, name: str, origin: Source, is_module: bool) -> Source:
        if self._files is None:
            raise TemplateNotFoundError(f"there is no template {name!r}: this one stands alone")
        if is_module:
            source = self._files.module(name, origin)
        else:
            source = self._files.source(included_name(name, origin.engine), origin)
        self._read[source.file] = source
        return source

    def has_code(self, pattern: str) -> bool:
        return any(re.search(pattern, one.text) for one in (self.source, *self._read.values()))

    @property
    def _is_plain_line(self) -> bool:
        return self.source.is_line and not _CODE.search(self.source.text)


class _Export:
    def __init__(self, program: NodeProgram, key: str) -> None:
        self._program = program
        self._key = key

    def render(self, context: dict[str, Any], run: Run) -> Skeleton:
        return self._program.render(context, run, self._key)

    def outline(self) -> Outline:
        return Outline()
