"""The state of one template while it renders."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

from renderers.engines.liquid.failures import Locator
from renderers.errors import TemplateRenderError
from renderers.runtime.access import ABSENT
from renderers.runtime.run import Run
from renderers.skeleton import Skeleton


@dataclass(frozen=True, slots=True)
class Interrupt:
    """A `break` or a `continue`, returned from block to block until a loop takes it."""

    tag: str
    locator: Locator
    offset: int

    def fail_outside_a_loop(self) -> NoReturn:
        error = TemplateRenderError(f"{{% {self.tag} %}} is outside any loop")
        self.locator.fail(error, self.offset)


Statement = Callable[["Frame"], Interrupt | None]
Evaluator = Callable[["Frame"], Any]


class Frame:
    """`include` shares its caller's frame, and `render` gets a new one with the same output."""

    __slots__ = (
        "_hidden",
        "_measure_at",
        "budget",
        "chunks",
        "context",
        "isolated",
        "registers",
        "run",
        "values",
        "variables",
    )

    def __init__(
        self, context: dict[str, Any], run: Run, chunks: list[str], values: list[str]
    ) -> None:
        self.context = context
        #: Every name in sight, in one dict, so that a lookup is one step.
        self.variables = context.copy()
        self.run = run
        self.budget = run.budget
        self.chunks = chunks
        self.values = values
        #: Inside `render`.
        self.isolated = False
        #: What counters, `cycle`, `ifchanged` and `offset: continue` remember, by (tag, name).
        self.registers: dict[tuple[str, str], Any] = {}
        self._hidden: dict[str, list[Any]] = {}
        self._measure_at = 2 * (len(chunks) + len(values)) + 1024

    def assign(self, name: str, value: Any) -> None:
        """A loop's variable or an include's argument of that name goes on hiding it."""
        if hidden := self._hidden.get(name):
            hidden[0] = value
        else:
            self.variables[name] = value

    def bind(self, name: str, value: Any) -> None:
        """Give `name` a value until `unbind`."""
        self._hidden.setdefault(name, []).append(self.variables.get(name, ABSENT))
        self.variables[name] = value

    def unbind(self, name: str) -> None:
        previous = self._hidden[name].pop()
        if previous is ABSENT:
            del self.variables[name]
        else:
            self.variables[name] = previous

    def step(self) -> None:
        """Pay for an iteration."""
        self.budget.step()
        if len(self.chunks) + len(self.values) > self._measure_at:
            self.measure()

    def measure(self) -> None:
        """Stop a runaway output early. Adding it up only when it has doubled keeps this linear."""
        count = len(self.chunks) + len(self.values)
        if count > self._measure_at:
            self._measure_at = 2 * count
            limits = self.budget.limits
            if Skeleton(tuple(self.chunks), self.values).size > limits.output_size + count:
                raise limits.exceeded("output_size", "the template prints too much")

    def divert(self, body: Statement) -> tuple[Skeleton, Interrupt | None]:
        """Run `body`, and return what it prints instead of printing it."""
        outer = self.chunks, self.values, self._measure_at
        self.chunks, self.values, self._measure_at = [], [], 1024
        interrupt = body(self)
        skeleton = Skeleton(tuple(self.chunks), self.values)
        self.chunks, self.values, self._measure_at = outer
        return skeleton, interrupt
