"""Liquid: python-liquid parses it, and its tree is compiled to closures that emit a skeleton."""

from collections.abc import Mapping

from renderers.engines.liquid.blocks import BlockCompiler
from renderers.engines.liquid.failures import Locator
from renderers.engines.liquid.filters import filter_table
from renderers.engines.liquid.parser import parse
from renderers.engines.liquid.template import LiquidTemplate
from renderers.engines.protocol import EngineOptions, Source
from renderers.runtime.run import compile_budget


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
