"""How much one template may cost, and the running account of one render."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from time import monotonic, thread_time
from typing import TypeVar

from renderers.errors import TemplateLimitError

T = TypeVar("T")
MIB = 1024 * 1024
#: Python prints no longer integer, and arithmetic on longer ones is quadratic.
MOST_DIGITS = 4300
#: strftime takes widths, as in `%9999Y`, and gives up only at this many times its pattern's length.
STRFTIME_GROWTH = 256
#: In seconds. Timers overflow not far above it.
_LONGEST_TIMEOUT = 86_400
#: Seconds that one render may wait, for a database or a busy host, beyond its timeout.
LONGEST_WAIT = 60
_MANY = 200
#: In characters that a template has printed.
LARGE = MIB // 2


@dataclass(frozen=True, slots=True)
class Limits:
    """The most that one render may use. The defaults are far above what real emails need."""

    #: Characters in one template or stylesheet.
    source_size: int = MIB
    #: Seconds of processor time for one render, compiling included. Waiting does not count.
    timeout: float = 2.0
    #: Characters in one part of the email, and in any one value that a template builds.
    output_size: int = 5 * MIB
    #: Bytes in all the values that one render builds; under `untrusted`, a hard cap too.
    memory: int = 256 * MIB
    #: Includes, layouts and macro calls inside one another.
    include_depth: int = 32
    #: Loop iterations, includes and macro calls in one render.
    loop_steps: int = 1_000_000
    #: Elements inside one another, in HTML or MJML.
    markup_depth: int = 256
    #: Blocks or expressions inside one another, in one template.
    expression_depth: int = 50

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if field.name == "timeout":
                valid = type(value) in (int, float) and 0 < value <= _LONGEST_TIMEOUT
                expected = f"a positive number of seconds, at most {_LONGEST_TIMEOUT:,}"
            else:
                valid, expected = type(value) is int and value > 0, "a positive whole number"
            if not valid:
                raise ValueError(f"the limit {field.name} must be {expected}, not {value!r}")

    def exceeded(self, limit: str, what: str) -> TemplateLimitError:
        """The error for passing `limit`, a field's name. `what` says what passed it."""
        error = TemplateLimitError(
            f"{what}: over the {limit} limit of {getattr(self, limit):,}. To allow more, pass "
            f"Limits({limit}=...) or set {limit} under [limits] in mailstudio.toml"
        )
        error.limit = limit
        return error

    def out_of_time(self) -> TemplateLimitError:
        return self.exceeded("timeout", "the template took too many seconds")

    def out_of_memory(self) -> TemplateLimitError:
        """For when the system refuses memory, as opposed to a `Budget`."""
        return self.exceeded("memory", "the template takes too much memory")


def too_many_digits() -> TemplateLimitError:
    error = TemplateLimitError(
        f"the template builds too long a number: over the fixed digits limit of {MOST_DIGITS:,}"
    )
    error.limit = "digits"
    return error


class Budget:
    """What is left of the limits in one render. Engines report to it as they work."""

    __slots__ = (
        "_last_moment",
        "_work_deadline",
        "deadline",
        "depth",
        "is_large",
        "limits",
        "memory",
        "steps",
    )

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.steps = limits.loop_steps
        self.memory = limits.memory
        self.depth = 0
        self.is_large = False
        self.restart()

    def restart(self) -> None:
        """Give the render its whole time again."""
        timeout = self.limits.timeout
        #: The earliest that the time can be up, by the wall clock, which is the cheaper to read.
        self.deadline = monotonic() + timeout
        self._last_moment = self.deadline + LONGEST_WAIT
        self._work_deadline = thread_time() + timeout

    def seconds_left(self) -> float:
        return min(self._work_deadline - thread_time(), self._last_moment - monotonic())

    def charge(self, seconds: float) -> None:
        """Pay for work that another process did."""
        self._work_deadline -= seconds
        self.deadline -= seconds

    def make_room(self) -> None:
        """For a `LARGE` email, which inlining and MJML make several times longer."""
        if not self.is_large:
            self.is_large = True
            self.limits = replace(self.limits, output_size=4 * self.limits.output_size)
            self.charge(-2 * self.limits.timeout)

    def check_time(self) -> None:
        if monotonic() > self.deadline:
            if (left := self.seconds_left()) <= 0:
                raise self.limits.out_of_time()
            self.deadline = monotonic() + left

    def step(self, count: int = 1) -> None:
        """Pay for loop iterations, and look at the clock."""
        self.steps -= count
        if self.steps < 0:
            raise self.limits.exceeded("loop_steps", "the template loops too much")
        if monotonic() > self.deadline:
            self.check_time()

    def each(self, items: Iterable[T]) -> Iterator[T]:
        """Iterate, paying a step for each item."""
        for item in items:
            self.step()
            yield item

    def timed(self, items: Collection[T]) -> Iterable[T]:
        """Iterate, looking at the clock if there are enough items for that to matter."""
        return items if len(items) < _MANY else self.clocked(items)

    def clocked(self, items: Iterable[T]) -> Iterator[T]:
        """Iterate, looking at the clock before each item."""
        for item in items:
            self.check_time()
            yield item

    def allocate(self, size: int) -> None:
        """Pay for a value of about `size` characters, before it is built where that is possible."""
        if size > self.limits.output_size:
            raise self.limits.exceeded("output_size", "the template builds too long a text")
        self.memory -= size
        if self.memory < 0:
            raise self.limits.exceeded("memory", "the template builds too much data")
        if monotonic() > self.deadline:
            self.check_time()

    def __enter__(self) -> None:
        """Go into an include, a layout or a macro: `with budget: ...`."""
        self.step()
        if self.depth >= self.limits.include_depth:
            raise self.limits.exceeded(
                "include_depth", "includes or macros nest too deeply (is one endless?)"
            )
        self.depth += 1

    def __exit__(self, *_: object) -> None:
        self.depth -= 1
