"""What a rule is."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from renderers.location import Location
from studio.check.finding import Severity

S = TypeVar("S")


@dataclass(frozen=True, slots=True)
class Fault:
    """What a rule has found. The checker adds the email, the locale and the fixture."""

    message: str
    #: Without a file, it is put down to the email's own.
    spot: Location = field(default_factory=Location)
    #: Tells it from other faults at its spot. By default the message does, so give one whenever
    #: the message holds something that differs between fixtures or locales.
    key: Hashable = None
    #: In place of the rule's.
    advice: str | None = None
    #: One cause has it in many files, so it is reported once for its key, wherever it is seen.
    once: bool = False
    #: Faults with the same habit are reported as one if they are many. For a warning, its message.
    habit: Hashable = None


@dataclass(frozen=True, slots=True)
class Rule:
    """A named test of one kind of scope. Make one with the decorator `rule`."""

    name: str
    severity: Severity
    #: The class of what it looks at, such as `View`.
    scope: type
    find: Callable[[Any], Iterable[Fault]]
    advice: str
    #: One finding lists all the lines of a file that have the same fault.
    per_file: bool


def rule(
    name: str, severity: Severity, scope: type[S], advice: str, per_file: bool = False
) -> Callable[[Callable[[S], Iterable[Fault]]], Rule]:
    return lambda find: Rule(name, severity, scope, find, advice, per_file)


def shortened(text: str, length: int = 70) -> str:
    """One short line, for quoting in a message."""
    line = " ".join(text[: 20 * length].split())
    return line if len(line) <= length else f"{line[: length - 1]}…"


def listed(names: Iterable[str], most: int = 4) -> str:
    """`a, b, c and 5 more`"""
    every = list(names)
    if len(every) > most:
        every[most - 1 :] = [f"{len(every) - most + 1} more"]
    return " and ".join(filter(None, (", ".join(every[:-1]), *every[-1:])))
