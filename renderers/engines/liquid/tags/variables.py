"""The tags that print or keep a value: `echo`, `assign`, `capture`, the counters and `cycle`."""

from typing import Any

from renderers.engines.liquid import library
from renderers.engines.liquid.expressions import TagCompiler
from renderers.engines.liquid.frame import Evaluator, Frame, Interrupt, Statement
from renderers.engines.liquid.markup import from_skeleton
from renderers.engines.liquid.values import to_text


def output_tag(compiler: TagCompiler, node: library.OutputNode) -> Evaluator:
    return compiler.value(node.expression)


def assign_tag(compiler: TagCompiler, node: library.AssignNode) -> Statement:
    name, value = str(node.name), compiler.value(node.expression)
    return lambda frame: frame.assign(name, value(frame))


def capture_tag(compiler: TagCompiler, node: library.CaptureNode) -> Statement:
    name, body, html = str(node.name), compiler.block(node.block.nodes), compiler.html

    def capture(frame: Frame) -> Interrupt | None:
        skeleton, interrupt = frame.divert(body)
        text = from_skeleton(skeleton) if html else frame.run.capture(skeleton, html=False)
        frame.assign(name, text)
        return interrupt

    return capture


def counter_tag(_: TagCompiler, node: library.IncrementNode | library.DecrementNode) -> Evaluator:
    key = ("counter", str(node.name))
    change = 1 if isinstance(node, library.IncrementNode) else -1

    def count(frame: Frame) -> int:
        before: int = frame.registers.get(key, 0)
        frame.registers[key] = before + change
        return min(before, before + change)

    return count


def cycle_tag(compiler: TagCompiler, node: library.CycleNode) -> Evaluator:
    options = [compiler.value(option) for option in node.args]
    group = compiler.value(node.group) if node.group else None
    unnamed = ("cycle", ",".join(map(str, node.args)))

    def cycle(frame: Frame) -> Any:
        key = unnamed
        if group:
            key = ("named cycle", to_text(group(frame)))
            frame.budget.allocate(len(key[1]))
        index = frame.registers.get(key, 0)
        frame.registers[key] = (index + 1) % len(options)
        return options[index](frame) if index < len(options) else None

    return cycle
