"""`for`, `tablerow`, `break` and `continue`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from renderers.engines.liquid import library
from renderers.engines.liquid.expressions import TagCompiler
from renderers.engines.liquid.frame import Frame, Interrupt, Statement
from renderers.engines.liquid.values import Missing, lenient
from renderers.errors import TemplateRenderError
from renderers.runtime.access import is_list, no_items
from renderers.runtime.kinds import in_order


@dataclass(slots=True)
class Position:
    length: int
    index0: int

    index = property(lambda self: self.index0 + 1)
    rindex = property(lambda self: self.length - self.index0)
    rindex0 = property(lambda self: self.length - self.index0 - 1)
    first = property(lambda self: self.index0 == 0)
    last = property(lambda self: self.index0 == self.length - 1)


@dataclass(slots=True)
class ForLoop(Position):
    name: str
    parentloop: "ForLoop | None" = None


@dataclass(slots=True)
class TableRowLoop(Position):
    cols: int

    col0 = property(lambda self: self.index0 % self.cols)
    col = property(lambda self: self.col0 + 1)
    col_first = property(lambda self: self.col0 == 0)
    col_last = property(lambda self: self.col == self.cols)
    row = property(lambda self: self.index0 // self.cols + 1)


def for_tag(compiler: TagCompiler, node: library.ForNode) -> Statement:
    name, label = str(node.expression.identifier), _label(node.expression)
    select = _selection(compiler, node.expression, has_else=node.default is not None)
    body = compiler.block(node.block.nodes, node.blank)
    otherwise = compiler.block(node.default.nodes, node.blank) if node.default else None

    def loop(frame: Frame) -> Interrupt | None:
        items = select(frame)
        if not items:
            return otherwise(frame) if otherwise else None
        variables, registers = frame.variables, frame.registers
        parent = registers.get(("for", ""))
        forloop = registers["for", ""] = ForLoop(_length(items, frame), 0, label, parent)
        frame.bind("forloop", forloop)
        frame.bind(name, None)
        for forloop.index0, variables[name] in enumerate(items):
            frame.step()
            if (interrupt := body(frame)) and interrupt.tag == "break":
                break
        frame.unbind(name)
        frame.unbind("forloop")
        registers["for", ""] = parent
        return None

    return loop


def tablerow_tag(compiler: TagCompiler, node: library.TablerowNode) -> Statement:
    name = str(node.expression.identifier)
    select = _selection(compiler, node.expression)
    cols = compiler.value(node.expression.cols) if node.expression.cols else None
    body = compiler.block(node.block.nodes)

    def tablerow(frame: Frame) -> None:
        if not (items := select(frame)):
            return
        length = _length(items, frame)
        width = _whole(cols(frame), "cols") if cols else length
        position = TableRowLoop(length, 0, width if width > 0 else length + 1)
        frame.bind("tablerowloop", position)
        frame.bind(name, None)
        frame.chunks.append('<tr class="row1">\n')
        for position.index0, frame.variables[name] in enumerate(items):
            frame.step()
            frame.chunks.append(f'<td class="col{position.col}">')
            interrupt = body(frame)
            frame.chunks.append("</td>")
            if position.col_last and not position.last:
                frame.chunks.append(f'</tr>\n<tr class="row{position.row + 1}">')
            if interrupt and interrupt.tag == "break":
                break
        frame.chunks.append("</tr>\n")
        frame.unbind(name)
        frame.unbind("tablerowloop")

    return tablerow


def interrupt_tag(compiler: TagCompiler, node: library.Node) -> Statement:
    interrupt = Interrupt(node.token.value, compiler.locator, node.token.start_index)
    return lambda _: interrupt


def _selection(
    compiler: TagCompiler, loop: library.LoopExpression, has_else: bool = False
) -> Callable[[Frame], Sequence[Any]]:
    """The items that a loop takes, after `offset`, `limit` and `reversed`."""
    iterable = compiler.value(loop.iterable)
    limit = compiler.value(loop.limit) if loop.limit else None
    offset = compiler.value(loop.offset) if loop.offset else None
    resumes = getattr(loop.offset, "value", None) == "continue"
    key = ("offset", _label(loop))
    backwards, required = loop.reversed, compiler.strict and not has_else

    def select(frame: Frame) -> Sequence[Any]:
        value = iterable(frame)
        if required and type(value) is Missing:
            raise value.error()
        items = value if type(value) is list else items_of(value, frame)
        start = 0
        if limit or offset:
            if resumes:
                start = frame.registers.get(key, 0)
            elif offset:
                start = max(_whole(offset(frame), "offset"), 0)
            count = lenient(limit(frame)) if limit else None
            frame.budget.check_time()
            items = items[start : None if count is None else start + max(_whole(count, "limit"), 0)]
        frame.registers[key] = start + _length(items, frame)
        return items[::-1] if backwards else items

    return select


def items_of(value: Any, frame: Frame) -> Sequence[Any]:
    if isinstance(value, list | tuple | range):
        return value
    if isinstance(value, str):
        return [value] if value else []
    if isinstance(value, Mapping):
        frame.budget.check_time()
        return list(value.items())
    return list(frame.budget.each(in_order(value))) if is_list(value) else no_items(value)


def _label(loop: library.LoopExpression) -> str:
    return f"{loop.identifier}-{loop.iterable}"


def _length(items: Sequence[Any], frame: Frame) -> int:
    try:
        return len(items)
    except OverflowError:
        raise frame.budget.limits.exceeded("loop_steps", "the range is too long") from None


def _whole(value: Any, option: str) -> int:
    try:
        return int(lenient(value) or 0)
    except (TypeError, ValueError):
        raise TemplateRenderError(f"{option} must be a whole number") from None
