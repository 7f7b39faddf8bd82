"""Timing several ways of doing one job, in turns, so that all meet the same machine."""

import re
import time
from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from typing import Any

ROUNDS = 5
SECONDS_PER_ROUND = 0.1


def seconds_each(
    ways: Mapping[str, Callable[[Any], object]], inputs: Sequence[Any]
) -> dict[str, float]:
    """Each way's best round."""
    feeds = {name: cycle(inputs) for name in ways}
    best = dict.fromkeys(ways, float("inf"))
    for _ in range(ROUNDS):
        for name, way in ways.items():
            start, count = time.perf_counter(), 0
            while (elapsed := time.perf_counter() - start) < SECONDS_PER_ROUND:
                way(next(feeds[name]))
                count += 1
            best[name] = min(best[name], elapsed / count)
    return best


def renewed(value: Any, n: int) -> Any:
    """With other words and links, and the same codes and flags, so that branches stay put."""
    if isinstance(value, dict):
        return {key: renewed(item, n) for key, item in value.items()}
    if isinstance(value, list):
        return [renewed(item, n) for item in value]
    return (
        f"{value}{n}" if isinstance(value, str) and re.search(r"\w [A-Za-z]|://", value) else value
    )


def micros(seconds: float) -> str:
    return f"{seconds * 1e6:,.0f} µs"


def print_table(title: str, heading: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for row in (heading, ["---"] * len(heading), *rows):
        print(f"| {' | '.join(row)} |", flush=True)
