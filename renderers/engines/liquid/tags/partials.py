"""`include`, which shares its caller's variables, and `render`, which does not."""

from typing import Any

from renderers.engines.liquid.expressions import TagCompiler
from renderers.engines.liquid.frame import Evaluator, Frame, Interrupt, Statement
from renderers.engines.liquid.library import IncludeNode, RenderNode
from renderers.engines.liquid.outlining import subject_name
from renderers.engines.liquid.tags.loops import ForLoop, items_of
from renderers.engines.liquid.values import Missing, to_text
from renderers.errors import MissingVariableError, TemplateRenderError, TemplateSyntaxError
from renderers.runtime.access import is_list


def include_tag(compiler: TagCompiler, node: IncludeNode) -> Statement:
    target, arguments = compiler.value(node.name), _arguments(compiler, node)
    subject = compiler.value(node.var) if node.var else None
    origin = compiler.locator.source

    def include(frame: Frame) -> Interrupt | None:
        if frame.isolated:
            raise TemplateRenderError("a file that is used with render cannot include: use render")
        if type(value := target(frame)) is Missing:
            raise value.error()
        name = str(to_text(value))
        body = frame.run.include(name, origin).body
        bound = {keyword: evaluate(frame) for keyword, evaluate in arguments.items()}
        rounds = [bound]
        if subject:
            value, alias = subject(frame), subject_name(node, name)
            items = items_of(value, frame) if is_list(value) else [value]
            rounds = ({**bound, alias: item} for item in items)  # type: ignore[assignment]
        for names in rounds:
            frame.measure()
            for keyword, value in names.items():
                frame.bind(keyword, value)
            interrupt = _call(body, frame, names)
            for keyword in names:
                frame.unbind(keyword)
            if interrupt:
                return interrupt
        return None

    return include


def render_tag(compiler: TagCompiler, node: RenderNode) -> Statement:
    if isinstance(node.name, str):
        raise TemplateSyntaxError("render takes a name in quotes. For a computed name, use include")
    name, arguments = node.name.value, _arguments(compiler, node)
    subject = compiler.value(node.var) if node.var else None
    alias, loops, strict = subject_name(node, name), node.loop, compiler.strict
    origin = compiler.locator.source

    def run(body: Statement, frame: Frame, names: dict[str, Any]) -> None:
        frame.measure()
        inner = Frame(frame.context, frame.run, frame.chunks, frame.values)
        inner.isolated = True
        inner.variables.update(names)
        if interrupt := _call(body, inner, names):
            interrupt.fail_outside_a_loop()

    def render(frame: Frame) -> None:
        body = frame.run.include(name, origin).body
        names = {keyword: evaluate(frame) for keyword, evaluate in arguments.items()}
        if subject is None:
            return run(body, frame, names)
        value = subject(frame)
        if loops and strict and type(value) is Missing:
            raise value.error()
        if not (loops and is_list(value)):
            return run(body, frame, {**names, alias: value})
        items = items_of(value, frame)
        for index, item in enumerate(items):
            run(body, frame, {**names, "forloop": ForLoop(len(items), index, alias), alias: item})
        return None

    return render


def _call(body: Statement, frame: Frame, arguments: dict[str, Any]) -> Interrupt | None:
    try:
        with frame.budget:
            return body(frame)
    except MissingVariableError as error:
        for value in arguments.values():
            if type(value) is Missing and value.name == error.name:
                raise value.error() from None  # Anew, so that it gets the line of the call.
        raise


def _arguments(compiler: TagCompiler, node: IncludeNode | RenderNode) -> dict[str, Evaluator]:
    return {argument.name: compiler.value(argument.value) for argument in node.args}
