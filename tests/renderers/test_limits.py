"""Every runaway ends in a `TemplateError`, soon, in a process with little memory."""

import json
import os
import subprocess
import sys
from importlib import import_module

import pytest

from renderers import Limits, TemplateLimitError
from tests.support.folders import in_memory
from tests.support.needs import REPOSITORY

#: The engine that reads each table of templates.
TABLES = {"jinja": "jinja", "handlebars": "handlebars", "mustache": "mustache", "liquid": "liquid"}
TABLES |= {"mjml": "jinja", "finishing": "jinja"}

# In a thread, since limits must hold without signals. CPU time, since the machine may be busy.
PROGRAM = """
import json, resource, sys, time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from renderers import Limits, MemoryLoader, Renderer, TemplateError

CONTEXT = {"items": list(range(1000)), "text": "x" * 1000, "user": {"name": "A"}}

def outcome(files):
    loader = MemoryLoader({**files, "next.html": "fine"})
    renderer = Renderer(loader, engine=sys.argv[2], limits=Limits(timeout=0.5))
    start, error = time.thread_time(), None
    try:
        renderer.render("t", CONTEXT)
    except TemplateError as raised:
        error = type(raised).__name__
    return error, time.thread_time() - start, renderer.render("next").text

resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
cases = import_module(f"tests.support.runaways.{sys.argv[1]}").CASES
with ThreadPoolExecutor(1) as thread:
    print(json.dumps(dict(zip(cases, thread.map(outcome, cases.values())))))
"""


def test_the_table_is_long():
    assert sum(len(import_module(f"tests.support.runaways.{t}").CASES) for t in TABLES) >= 60


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
@pytest.mark.slow
@pytest.mark.parametrize("table", TABLES)
def test_each_runaway_is_stopped_and_the_next_render_works(table):
    printed = subprocess.check_output(
        [sys.executable, "-c", PROGRAM, table, TABLES[table]],
        cwd=REPOSITORY,
        env=os.environ | {"MALLOC_ARENA_MAX": "1"},
    )
    outcomes = json.loads(printed)
    assert outcomes
    assert not {
        case: (error, seconds, following)
        for case, (error, seconds, following) in outcomes.items()
        if not error or seconds > 2 or following != "fine"
    }


@pytest.mark.parametrize(
    "setting", [{"timeout": float("inf")}, {"output_size": 1e7}, {"memory": 0}, {"timeout": True}]
)
def test_a_limit_that_cannot_work_is_refused(setting):
    with pytest.raises(ValueError, match=f"the limit {next(iter(setting))} must be a positive"):
        Limits(**setting)


@pytest.mark.parametrize(
    ("file", "source"),
    [("t.j2", "{{ n * n }}"), ("t.liquid", "{{ n | times: n }}")],
)
def test_the_fixed_limit_on_digits_is_named(file, source):
    with pytest.raises(TemplateLimitError, match="4,300") as raised:
        in_memory({file: source}).render("t", {"n": 10**3000})
    assert raised.value.limit == "digits"


@pytest.mark.parametrize("file", ["t.html", "t.dtl"])
def test_inlining_may_take_a_large_report_past_the_output_size(file):
    style = f"<style>td {{ font-family: {'Helvetica, ' * 60}serif }}</style>"
    rows = "{% for row in rows %}<tr><td>{{ row }}</td></tr>{% endfor %}"
    renderer = in_memory({file: f"{style}<table>{rows}</table>"})
    row = "word " * 130 + "end"
    assert len(renderer.render("t", {"rows": [row] * 5_000}).html) > Limits().output_size
    with pytest.raises(TemplateLimitError, match="output_size"):
        renderer.render("t", {"rows": [row] * 10_000})
