"""Start-up time and memory, each measured in a process of its own."""

import subprocess
import sys

from benchmarks.render import samples
from benchmarks.render.timing import print_table

_FIRST_RENDER = """
import time
from benchmarks.render import samples
body, context = samples.html_source({engine!r}, 12), samples.context(0, 8)
start = time.perf_counter()
from renderers import MemoryLoader, Renderer
source = f"---\\nsubject: {{samples.SUBJECT}}\\n---\\n{{body}}"
Renderer(MemoryLoader({{"r.html": source}}), engine={engine!r}).render("r", context)
print(time.perf_counter() - start)
"""
# Each skeleton comes twice, which is the worst case: once would not get it into the cache.
_MILLION_RENDERS = """
import psutil
from renderers import MemoryLoader, Renderer
source = "<style>p{margin:0}</style><p>{{ a }}</p>{{ b|safe }}"
renderer = Renderer(MemoryLoader({"r.html": source}))
for n in range(1, 1_000_001):
    renderer.render("r", {"a": n, "b": f"<p class=n{n // 2}>{'and more ' * 100}</p>"})
    if n % 200_000 == 0:
        print(psutil.Process().memory_info().rss)
"""


def _run(program: str) -> list[float]:
    # -E: an installed package has bytecode, even where PYTHONDONTWRITEBYTECODE is set.
    return list(map(float, subprocess.check_output([sys.executable, "-Ec", program]).split()))


def first_render() -> None:
    best = [min(_run(_FIRST_RENDER.format(engine=e))[0] for _ in range(7)) for e in samples.ENGINES]
    row = [f"{seconds * 1000:.0f} ms" for seconds in best]
    print_table("`import renderers` and a first render", samples.ENGINES, [row])


def memory() -> None:
    heading = [f"after {n * 200_000:,}" for n in range(1, 6)]
    row = [f"{size / 1e6:.0f} MB" for size in _run(_MILLION_RENDERS)]
    print_table("Memory over a million renders with ever-new skeletons", heading, [row])
