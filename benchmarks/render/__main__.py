"""python -m benchmarks.render [PART ...]"""

import sys

from benchmarks.render import authoring, cases, footprint


def corpus() -> None:
    # Imported late, since it alone needs the public test data.
    from benchmarks.render.corpus import corpus

    corpus()


PARTS = {
    "seen": cases.seen_before,
    "other": cases.other_cases,
    "sources": cases.sources,
    "corpus": corpus,
    "examples": authoring.examples,
    "maizzle": authoring.maizzle,
    "start": footprint.first_render,
    "memory": footprint.memory,
}

for part in sys.argv[1:] or PARTS:
    PARTS[part]()
