"""What compiled templates run against.

One render writes all its output to one pair of lists. A macro that is only printed therefore
costs no copy, and capturing is cutting off what was written since a mark.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from jinja2 import Undefined
from jinja2.runtime import LoopContext

from renderers.engines.jinja.costs import SLOT, OwnDict
from renderers.errors import TemplateRenderError
from renderers.runtime.kinds import in_order
from renderers.runtime.run import Run
from renderers.skeleton import Skeleton

Names = dict[str, Any]
Arguments = tuple[Any, ...]
#: Each block's definitions, the most derived first.
Blocks = dict[str, tuple[Callable[..., None], ...]]

#: A macro's argument that the call left out.
OMITTED: Any = object()


class Output:
    """The text and the values that a render has written so far."""

    __slots__ = ("budget", "chunks", "context", "html", "inherited", "modules", "run", "values")

    def __init__(self, context: Names, run: Run, html: bool) -> None:
        self.context = context
        self.run = run
        self.html = html
        self.budget = run.budget
        self.chunks: list[str] = []
        self.values: list[str] = []
        #: What each imported template defines. Macros can change it, so it lasts one render.
        self.modules: dict[object, Names] = {}
        #: Where one block is rendered alone: all the blocks, those of the parents included.
        self.inherited: Blocks = {}

    def mark(self) -> tuple[int, int]:
        return len(self.chunks), len(self.values)

    def cut(self, mark: tuple[int, int]) -> Skeleton:
        chunks, values = mark
        skeleton = Skeleton(tuple(self.chunks[chunks:]), self.values[values:])
        del self.chunks[chunks:], self.values[values:]
        return skeleton

    def capture(self, skeleton: Skeleton) -> str:
        self.budget.allocate(SLOT * len(skeleton.chunks) + len(skeleton.values))
        return self.run.capture(skeleton, self.html)

    def check(self) -> None:
        """Look at the clock and the length of the output. Loops inline the quick half of this."""
        self.budget.check_time()
        if len(self.chunks) + len(self.values) > self.budget.limits.output_size:
            raise self.budget.limits.exceeded("output_size", "the template prints too much")

    def iterate(self, items: Iterable[Any]) -> Iterable[Any]:
        if isinstance(items, list | tuple | range | dict):
            self.budget.step(len(items))
            return items
        return self.budget.each(in_order(items))


class Writer:
    """Something that a template calls for its output."""

    __slots__ = ()

    def write(self, out: Output, args: Arguments, named: Names) -> None:
        raise NotImplementedError

    def value(self, out: Output, args: Arguments, named: Names) -> str:
        mark = out.mark()
        self.write(out, args, named)
        return out.capture(out.cut(mark))


class Macro(Writer):
    __slots__ = ("_body", "_extras", "_out", "arguments", "name")

    def __init__(
        self,
        out: Output,
        body: Callable[..., None],
        name: str,
        arguments: tuple[str, ...],
        extras: tuple[str, ...],
    ) -> None:
        self._out = out
        self._body = body
        #: Those of `caller`, `kwargs` and `varargs` that the body reads, in that order.
        self._extras = extras
        self.name = name
        self.arguments = arguments

    def __call__(self, /, *args: Any, **named: Any) -> str:
        """For a helper that is handed a macro."""
        return self.value(self._out, args, named)

    def write(self, out: Output, args: Arguments, named: Names) -> None:
        if named or self._extras or len(args) != len(self.arguments):
            args = self._bind(args, named)
        with out.budget:
            self._body(*args)

    def _bind(self, args: Arguments, named: Names) -> Arguments:
        count, extras = len(self.arguments), self._extras
        bound = [*args[:count], *[named.pop(name, OMITTED) for name in self.arguments[len(args) :]]]
        if "caller" in extras:
            bound.append(named.pop("caller", OMITTED))
        if "kwargs" in extras:
            bound.append(OwnDict(named))
        elif named:
            raise TemplateRenderError(f"the macro {self.name} takes no argument {min(named)!r}")
        if "varargs" in extras:
            bound.append(args[count:])
        elif len(args) > count:
            raise TemplateRenderError(f"the macro {self.name} takes at most {count} argument(s)")
        return tuple(bound)


class Block(Writer):
    """`self.name` or `super`: one definition of a block."""

    __slots__ = ("_blocks", "_depth", "_names", "name")

    def __init__(self, name: str, names: Names, blocks: Blocks, depth: int) -> None:
        self.name = name
        self._names = names
        self._blocks = blocks
        self._depth = depth

    @classmethod
    def all(cls, names: Names, blocks: Blocks) -> dict[str, "Block"]:
        return {name: cls(name, names, blocks, 0) for name in blocks}

    @property
    def super(self) -> "Block":
        return Block(self.name, self._names, self._blocks, self._depth + 1)

    def __bool__(self) -> bool:
        return self._depth < len(self._blocks[self.name])

    def write(self, out: Output, args: Arguments, named: Names) -> None:
        if not self:
            raise TemplateRenderError(f"no parent template has a block {self.name!r} for super()")
        with out.budget:
            self._blocks[self.name][self._depth](out, self._names, self._blocks, self._depth)


class RecursiveLoop(LoopContext, Writer):
    """`loop` in a `recursive` for, which the body can call."""

    def __init__(
        self, items: Iterable[Any], undefined: type[Undefined], body: Any, depth: int
    ) -> None:
        super().__init__(items, undefined, depth0=depth)
        self._body = body

    def write(self, out: Output, args: Arguments, named: Names) -> None:
        (items,) = args
        with out.budget:
            self._body(items, self.depth)


def require_block(name: str, blocks: Mapping[str, Sequence[object]]) -> None:
    if len(blocks[name]) < 2:
        raise TemplateRenderError(f"the block {name!r} is required, but no template fills it")
