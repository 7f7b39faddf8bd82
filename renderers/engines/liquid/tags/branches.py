"""`if`, `unless`, `case` and `ifchanged`."""

from renderers.engines.liquid.expressions import TagCompiler
from renderers.engines.liquid.frame import Frame, Interrupt, Statement
from renderers.engines.liquid.library import BlockNode, CaseNode, IfChangedNode, IfNode, UnlessNode
from renderers.engines.liquid.values import Missing, equals, is_true


def if_tag(compiler: TagCompiler, node: IfNode | UnlessNode) -> Statement:
    condition = compiler.value(node.condition)
    taken: Statement | None = compiler.block(node.consequence.nodes, node.blank)
    otherwise = compiler.block(node.default.nodes, node.blank) if node.default else None
    if node.alternatives:
        otherwise = _elsif(compiler, node, otherwise)
    if isinstance(node, UnlessNode):
        taken, otherwise = otherwise, taken

    def branch(frame: Frame) -> Interrupt | None:
        value = condition(frame)
        if value is None or value is False or type(value) is Missing:
            return otherwise(frame) if otherwise else None
        return taken(frame) if taken else None

    return branch


def _elsif(
    compiler: TagCompiler, node: IfNode | UnlessNode, default: Statement | None
) -> Statement:
    locator = compiler.locator
    alternatives = [
        (
            compiler.value(branch.expression),
            compiler.block(branch.block.nodes, node.blank),
            branch.expression.token.start_index,
        )
        for branch in node.alternatives
    ]

    def first_true(frame: Frame) -> Interrupt | None:
        for condition, body, offset in alternatives:
            try:
                if is_true(condition(frame)):
                    return body(frame)
            except Exception as error:
                locator.fail(error, offset)
        return default(frame) if default else None

    return first_true


def case_tag(compiler: TagCompiler, node: CaseNode) -> Statement:
    subject = compiler.value(node.expression)
    clauses = [
        (None, compiler.block(clause.nodes, node.blank))
        if isinstance(clause, BlockNode)
        else (
            [compiler.value(option) for option in clause.expression.expressions],
            compiler.block(clause.block.nodes, node.blank),
        )
        for clause in node.blocks
    ]

    def case(frame: Frame) -> Interrupt | None:
        """Every `when` that matches runs, once for each of its options that does."""
        matched = False
        for options, body in clauses:
            if options is None and not matched and (interrupt := body(frame)):
                return interrupt
            for option in options or ():
                frame.budget.check_time()
                if equals(subject(frame), option(frame)):
                    matched = True
                    frame.step()
                    if interrupt := body(frame):
                        return interrupt
        return None

    return case


def ifchanged_tag(compiler: TagCompiler, node: IfChangedNode) -> Statement:
    body = compiler.block(node.block.nodes, node.blank)

    def ifchanged(frame: Frame) -> Interrupt | None:
        skeleton, interrupt = frame.divert(body)
        text = frame.run.capture(skeleton, html=False)
        if text != frame.registers.get(("ifchanged", "")):
            frame.registers["ifchanged", ""] = text
            frame.chunks += skeleton.chunks
            frame.values += skeleton.values
        return interrupt

    return ifchanged
