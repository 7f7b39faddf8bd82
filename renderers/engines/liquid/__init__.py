"""Liquid: python-liquid parses it, and its tree is compiled to closures that emit a skeleton."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from renderers.engines.liquid.blocks import BlockCompiler
from renderers.engines.liquid.failures import Locator
from renderers.engines.liquid.filters import filter_table
from renderers.engines.liquid.frame import Frame, Statement
from renderers.engines.liquid.library import Node
from renderers.engines.liquid.outlining import outline
from renderers.engines.liquid.parser import parse
from renderers.engines.outline import Outline
from renderers.engines.protocol import EngineOptions, Source
from renderers.runtime.run import Run, compile_budget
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


class LiquidEngine:
    entities: Mapping[str, str] = {}

    def __init__(self, options: EngineOptions) -> None:
        self._options = options

    def compile(self, source: Source) -> LiquidTemplate:
        budget = compile_budget(self._options.limits)
        locator = Locator(source, self._options.limits)
        filters = filter_table(self._options.helpers, source.html)
        compiler = BlockCompiler(locator, filters, self._options.strict, budget)
        try:
            nodes = parse(locator, budget)
            return LiquidTemplate(locator, nodes, compiler.block(nodes))
        except Exception as error:
            locator.fail(error, compiler.offset, "compile")
