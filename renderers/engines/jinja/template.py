"""A compiled template, and how it includes, imports and extends others."""

from dataclasses import replace
from functools import cached_property
from time import monotonic
from typing import Any

from jinja2 import Undefined
from jinja2.runtime import LoopContext

from renderers.engines.jinja import runtime
from renderers.engines.jinja.code import Code
from renderers.engines.jinja.environment import Environment, choose
from renderers.engines.jinja.failures import fail_compiling, fail_rendering
from renderers.engines.jinja.parsing import parse
from renderers.engines.jinja.runtime import Blocks, Names, Output
from renderers.engines.jinja.statements import StatementCompiler
from renderers.engines.jinja.undefined import Missing, StrictMissing
from renderers.engines.outline import Outline
from renderers.engines.protocol import Source
from renderers.errors import TemplateNotFoundError, TemplateRenderError
from renderers.runtime.access import SETTLED, settled
from renderers.runtime.printing import printable
from renderers.runtime.run import Run, compile_budget
from renderers.skeleton import Skeleton

_SETTLED = SETTLED | {Missing, StrictMissing}


class JinjaTemplate:
    """A template compiled to Python functions."""

    def __init__(self, source: Source, environment: Environment) -> None:
        self.source = source
        self._environment = environment
        limits = environment.options.limits
        code = Code(compile_budget(limits))
        compiler = StatementCompiler(environment, code, silent=source.block is not None)
        namespace = self._namespace()
        try:
            compiler.template(parse(source, environment, code.budget))
            code.run(namespace)
        except Exception as error:
            fail_compiling(error, source, code.line, limits)
        #: The template's line for each line of its Python code.
        self.origins = code.origins
        self._root = namespace["root"]
        self._blocks: Blocks = namespace["BLOCKS"]
        self._assigns = compiler.assigns
        self._exported = compiler.exported
        #: A template nearly always extends the same parent, so the merged blocks are kept.
        self._last_extension: tuple[object, object, Blocks] = None, None, {}

    def _namespace(self) -> Names:
        """The names that compiled code uses."""
        environment = self._environment
        return {
            "TEMPLATE": self,
            "MOST_OUTPUT": environment.options.limits.output_size,
            "OMITTED": runtime.OMITTED,
            "SETTLED": _SETTLED,
            "Block": runtime.Block,
            "LoopContext": LoopContext,
            "Macro": runtime.Macro,
            "RecursiveLoop": runtime.RecursiveLoop,
            "attribute": environment.attribute,
            "choose": choose,
            "invoke": environment.invoke,
            "item": environment.item,
            "leading_argument": environment.leading_argument,
            "method": environment.method,
            "monotonic": monotonic,
            "print_call": environment.print_call,
            "printable": printable,
            "require_block": runtime.require_block,
            "settled": settled,
            "undefined": environment.undefined,
        }

    def render(self, context: dict[str, Any], run: Run) -> Skeleton:
        out = Output(context, run, self.source.html)
        names = dict(context) if self._assigns else context
        try:
            if self.source.block is None:
                self._root(out, names, self._blocks)
            else:
                self._write_block(out, dict(context), self.source.block)
        except Exception as error:
            fail_rendering(error, self.source, run.budget.limits)
        return Skeleton(tuple(out.chunks), out.values)

    def _write_block(self, out: Output, names: Names, block: str) -> None:
        start, out.inherited = out.mark(), self._blocks
        self._root(out, names, self._blocks)
        out.cut(start)
        if block in out.inherited:
            out.inherited[block][0](out, names, out.inherited, 0)
        elif isinstance(macro := names.get(block), runtime.Macro):
            macro.write(out, (), {})
        else:
            raise TemplateRenderError(f"there is no block {block!r}")

    @cached_property
    def _silent(self) -> "JinjaTemplate":
        """This template as the parent of one that renders a single block."""
        return JinjaTemplate(replace(self.source, block=""), self._environment)

    def outline(self) -> Outline:
        from renderers.engines.jinja.outlining import outline

        return outline(self.source, self._environment)

    def include(self, out: Output, name: Any, names: Names, optional: bool) -> None:
        try:
            template = self._find(out, name)
        except TemplateNotFoundError:
            if optional:
                return
            raise
        template.write(out, dict(names) if template._assigns else names)

    def module(self, out: Output, name: Any, names: Names | None) -> Names:
        """What a template defines. `names` is given for an import `with context`."""
        template = self._find(out, name)
        if names is None and template in out.modules:
            return out.modules[template]
        defined = dict(out.context if names is None else names)
        mark = out.mark()
        template.write(out, defined)
        out.cut(mark)
        module = {name: defined[name] for name in template._exported if name in defined}
        if names is None:
            out.modules[template] = module
        return module

    def extend(
        self, out: Output, name: Any, earlier: object, blocks: Blocks
    ) -> tuple["JinjaTemplate", Blocks]:
        """The parent, and `blocks` with the parent's behind them."""
        if earlier:
            raise TemplateRenderError("a template can extend only one other")
        parent = self._find(out, name)
        last_parent, last_blocks, merged = self._last_extension
        if parent is not last_parent or blocks is not last_blocks:
            merged = blocks | {
                key: blocks.get(key, ()) + own for key, own in parent._blocks.items()
            }
            self._last_extension = parent, blocks, merged
        if self.source.block is None:
            return parent, merged
        out.inherited = merged
        return parent._silent, merged

    def write(self, out: Output, names: Names, blocks: Blocks | None = None) -> None:
        """As an include, or as a parent with its child's `blocks`."""
        if len(out.chunks) + len(out.values) > out.budget.limits.output_size:
            out.check()
        with out.budget:
            self._root(out, names, blocks or self._blocks)

    def _find(self, out: Output, name: Any) -> "JinjaTemplate":
        if isinstance(name, str):
            template: JinjaTemplate = out.run.include(str(name), self.source)
            return template
        if isinstance(name, Undefined):
            name._fail_with_undefined_error()
        if not isinstance(name, list | tuple):
            raise TemplateRenderError(f"a template's name must be text, not {type(name).__name__}")
        tried: list[str] = []
        for choice in out.budget.each(name):
            try:
                if not isinstance(choice, Undefined):
                    return self._find(out, printable(choice))
            except TemplateNotFoundError as error:
                tried += error.tried
        failure = TemplateNotFoundError(
            f"none of the templates in the list exists. Tried: {', '.join(tried[:50])}"
        )
        failure.tried = tried
        raise failure
