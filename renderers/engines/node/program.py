"""A template that runs in the child."""

import re
from collections.abc import Sequence
from typing import Any

from renderers.engines.node.conversation import Conversation
from renderers.engines.node.outlining import outline
from renderers.engines.node.sources import ProgramSources
from renderers.engines.outline import Outline
from renderers.engines.protocol import Files, Template
from renderers.limits import Budget
from renderers.runtime.failures import raise_located
from renderers.runtime.run import Run
from renderers.skeleton import Skeleton

#: A subject or a preheader with none of these has no code in it, in any of the engines.
_CODE = re.compile(r"<%|%>|[{\\`]|#\[")


class NodeProgram(ProgramSources):
    """A template in one of the JavaScript engines."""

    packed: str | None = None
    _exports: Sequence[str] = ()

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
        except Exception as error:
            raise_located(error, self.source, None, self.options.limits)

    def outline(self) -> Outline:
        # What the engine takes in while compiling is no template of its own, and is outlined here.
        absorbed = self._read.values() if self.source.engine in ("pug", "react") else ()
        return outline(self.source, tuple(absorbed), self.options.helpers)

    def exported(self, key: str) -> Template | None:
        return _Export(self, key) if key in self._exports else None

    def sample(self) -> dict[str, Any]:
        conversation = Conversation(self, Budget(self.options.limits))
        return dict(conversation.values.decode(conversation.request("sample")))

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
