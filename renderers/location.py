"""A place in a file."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Location:
    """A place in a file, as far as it is known. Lines and columns count from 1."""

    file: str | None = None
    line: int | None = None
    column: int | None = None

    @staticmethod
    def of(place: "Location | None") -> "Location":
        """The bare place, so that it equals another whatever else a subclass tells of it."""
        return Location(place.file, place.line, place.column) if place else Location()


def line_at(text: str, offset: int, first_line: int = 1) -> int:
    return first_line + text.count("\n", 0, offset)
