"""What was taken out of a preview for a client, by kind and with the lines that wrote it."""

from collections.abc import Sequence
from dataclasses import dataclass

from renderers.inspection import Origin, SourceMap
from studio.clients import Removal, origin_of


@dataclass(frozen=True, slots=True)
class Removed:
    """All the removals of one kind."""

    first: Removal
    count: int
    #: One for each line, in the order of the email.
    origins: list[Origin]


def by_kind(removals: Sequence[Removal], source_map: SourceMap) -> list[Removed]:
    kinds: dict[str, list[Removal]] = {}
    for removal in removals:
        kinds.setdefault(removal.title, []).append(removal)

    def lines(alike: list[Removal]) -> list[Origin]:
        origins = filter(None, (origin_of(removal, source_map) for removal in alike))
        return list({(origin.file, origin.line): origin for origin in origins}.values())

    return [Removed(alike[0], len(alike), lines(alike)) for alike in kinds.values()]
