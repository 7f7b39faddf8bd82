"""Compiling a sequence of text, outputs and tags."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from renderers.engines.liquid import library
from renderers.engines.liquid.expressions import TagCompiler
from renderers.engines.liquid.frame import Evaluator, Frame, Interrupt, Statement
from renderers.engines.liquid.markup import AUTHORS, Authored, Spliced, emit
from renderers.engines.liquid.tags import branches, loops, partials, variables
from renderers.engines.liquid.values import Missing, to_text
from renderers.skeleton import HOLE

_TAGS: dict[type, Callable[[TagCompiler, Any], Statement]] = {
    library.AssignNode: variables.assign_tag,
    library.BreakNode: loops.interrupt_tag,
    library.CaptureNode: variables.capture_tag,
    library.CaseNode: branches.case_tag,
    library.ContinueNode: loops.interrupt_tag,
    library.ForNode: loops.for_tag,
    library.IfChangedNode: branches.ifchanged_tag,
    library.IfNode: branches.if_tag,
    library.IncludeNode: partials.include_tag,
    library.RenderNode: partials.render_tag,
    library.TablerowNode: loops.tablerow_tag,
    library.UnlessNode: branches.if_tag,
}
#: The nodes that print one value.
_OUTPUTS: dict[type, Callable[[TagCompiler, Any], Evaluator]] = {
    library.CycleNode: variables.cycle_tag,
    library.DecrementNode: variables.counter_tag,
    library.EchoNode: variables.output_tag,
    library.IncrementNode: variables.counter_tag,
    library.OutputNode: variables.output_tag,
}


@dataclass(slots=True)
class _Stretch:
    """Text and outputs, which become one chunk of the skeleton, and the tag that ends them."""

    #: What stands before, between and after the outputs.
    texts: list[list[str]] = field(default_factory=lambda: [[]])
    outputs: list[Evaluator] = field(default_factory=list)
    tag: Statement | None = None


class BlockCompiler(TagCompiler):
    def block(self, nodes: Iterable[library.Node], blank: bool = False) -> Statement:
        """`blank` drops the text: a tag that holds only white space and logic prints nothing."""
        stretches = [_Stretch()]
        offsets: dict[Callable[[Frame], Any], int] = {}
        for node in _inline(nodes):
            stretch = stretches[-1]
            offset = self.offset = node.token.start_index
            if isinstance(node, library.ContentNode):
                stretch.texts[-1].append("" if blank else node.text)
            elif type(node) in _OUTPUTS:
                output = _OUTPUTS[type(node)](self, node)
                offsets[output] = offset
                stretch.outputs.append(output)
                stretch.texts.append([])
            else:
                stretch.tag = _TAGS[type(node)](self, node)
                offsets[stretch.tag] = offset
                stretches.append(_Stretch())
        return self._runner(stretches, offsets)

    def _runner(
        self, stretches: list[_Stretch], offsets: dict[Callable[[Frame], Any], int]
    ) -> Statement:
        locator, strict = self.locator, self.strict
        steps = []
        for stretch in stretches:
            texts = list(map("".join, stretch.texts))
            if (chunk := HOLE.join(texts)) or stretch.tag:
                between = tuple(map(Authored, texts)) if stretch.outputs else ()
                steps.append((chunk, tuple(stretch.outputs), between, stretch.tag))

        def block(frame: Frame) -> Interrupt | None:
            values = frame.values
            current: Callable[[Frame], Any]
            try:
                for chunk, outputs, between, tag in steps:
                    has_markup = False
                    for current in outputs:
                        value = current(frame)
                        if type(value) is not str:
                            if strict and type(value) is Missing:
                                raise value.error()
                            value = to_text(value)
                            if type(value) in AUTHORS:
                                has_markup = True
                        values.append(value)
                    if has_markup:
                        _reprint(frame, between)
                    elif chunk:
                        frame.chunks.append(chunk)
                    if tag:
                        current = tag
                        if interrupt := tag(frame):
                            return interrupt
            except Exception as error:
                locator.fail(error, offsets[current])
            return None

        return block


def _inline(nodes: Iterable[library.Node]) -> Iterator[library.Node]:
    """Leave comments out, and put the tags of `{% liquid %}` in its place."""
    for node in nodes:
        if isinstance(node, library.BlockNode):
            yield from _inline(node.nodes)
        elif not isinstance(node, library.CommentNode):
            yield node


def _reprint(frame: Frame, between: tuple[Authored, ...]) -> None:
    """Print the latest stretch piece by piece, since a value brought text of the author's."""
    count = len(between) - 1
    pieces: list[str] = [""] * (2 * count + 1)
    pieces[::2] = between
    pieces[1::2] = frame.values[-count:]
    del frame.values[-count:]
    for piece in pieces:
        emit((piece,), frame.chunks, frame.values)
        if type(piece) is Spliced:
            frame.measure()
