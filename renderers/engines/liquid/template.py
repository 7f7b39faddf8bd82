"""A compiled Liquid template."""

from dataclasses import dataclass
from typing import Any

from renderers.engines.liquid.failures import Locator
from renderers.engines.liquid.frame import Frame, Statement
from renderers.engines.liquid.library import Node
from renderers.engines.liquid.outlining import outline
from renderers.engines.outline import Outline
from renderers.runtime.run import Run
from renderers.skeleton import Skeleton


@dataclass(frozen=True, slots=True)
class LiquidTemplate:
    locator: Locator
    nodes: list[Node]
    body: Statement

    def render(self, context: dict[str, Any], run: Run) -> Skeleton:
        frame = Frame(context, run, [], [])
        if interrupt := self.body(frame):
            interrupt.fail_outside_a_loop()
        return Skeleton(tuple(frame.chunks), frame.values)

    def outline(self) -> Outline:
        return outline(self.nodes, self.locator)
