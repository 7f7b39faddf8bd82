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
_PEERS_FIRST_RENDER = """
import time
from benchmarks.render import samples
body, context = samples.html_source("jinja", 12), samples.context(0, 8)
start = time.perf_counter()
import css_inline, html2text, jinja2
jinja2.Template(samples.SUBJECT).render(context)
html = jinja2.Template(body, autoescape=True).render(context)
html2text.html2text(css_inline.CSSInliner(keep_uninlined_css="all").inline(html), bodywidth=0)
print(time.perf_counter() - start)
"""
# Each skeleton comes twice, which is the worst case: once would not get it into the cache.
_MANY_RENDERS = """
import psutil
from renderers import MemoryLoader, Renderer
source = "<style>p{margin:0}</style><p>{{ a }}</p>{{ b|safe }}"
renderer = Renderer(MemoryLoader({"r.html": source}))
for n in range(1, 250_001):
    renderer.render("r", {"a": n, "b": f"<p class=n{n // 2}>{'and more ' * 100}</p>"})
    if n % 50_000 == 0:
        print(psutil.Process().memory_info().rss)
"""


def _run(program: str) -> list[float]:
    # -E: an installed package has bytecode, even where PYTHONDONTWRITEBYTECODE is set.
    return list(map(float, subprocess.check_output([sys.executable, "-Ec", program]).split()))


def first_render() -> None:
    """The best of seven new processes each, started in turns."""
    programs = {"Jinja + css-inline + html2text": _PEERS_FIRST_RENDER}
    programs |= {engine: _FIRST_RENDER.format(engine=engine) for engine in samples.ENGINES}
    rounds = [[_run(program)[0] for program in programs.values()] for _ in range(7)]
    peers, *ours = map(min, zip(*rounds, strict=True))
    row = [f"{peers * 1000:.0f} ms", *(f"{s * 1000:.0f} ms ({s / peers:.1f}×)" for s in ours)]
    print_table("Imports and a first render", list(programs), [row])


def memory() -> None:
    heading = [f"after {n * 50_000:,}" for n in range(1, 6)]
    row = [f"{size / 1e6:.0f} MB" for size in _run(_MANY_RENDERS)]
    print_table("Memory over 250,000 renders with ever-new skeletons", heading, [row])
