"""Finding what is wrong with emails before they are sent: `Checker(renderer)`."""

from typing import TYPE_CHECKING

from studio.check.finding import Finding, Severity

if TYPE_CHECKING:
    from studio.check.checker import Checker

__all__ = ["Checker", "Finding", "Severity"]


def __getattr__(name: str) -> object:
    # The rules are loaded on first use, so that the studio's first page does not wait for them.
    if name == "Checker":
        from studio.check.checker import Checker

        return Checker
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
