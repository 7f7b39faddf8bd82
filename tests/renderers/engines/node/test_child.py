import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from renderers import (
    Limits,
    MemoryLoader,
    Renderer,
    TemplateError,
    TemplateLimitError,
    TemplateLoadError,
    TemplateRenderError,
)
from tests.support import needs, node

MIB = 1024 * 1024
PID = {"t.txt.ejs": "<%= process.pid %>"}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


def python(code, **options):
    return subprocess.Popen(
        [sys.executable, "-c", f"from renderers import *\n{code}"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **{"cwd": needs.REPOSITORY, **options},
    )


def assert_ends(pid):
    for _ in range(400):
        try:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.05)
    os.kill(pid, signal.SIGKILL)
    pytest.fail("the child lives on")


def test_one_child_serves_every_renderer_and_engine(render):
    assert render(PID).text == render({"t.txt.eta": "<%= process.pid %>"}).text


@pytest.mark.parametrize(
    "files",
    [
        {"t.ejs": "<% while (true) {} %>"},
        {"t.ejs": "<% await new Promise(() => {}) %>"},
        {"t.ejs": "<% while (true) console.log('again') %>"},
        {"t.eta": "<%= /(a+)+$/.test('a'.repeat(80) + '!') %>"},
        {"t.pug": "- while (true) {}"},
        {"t.njk": "{% for a in range(9999) %}{% for b in range(999999) %}{% endfor %}{% endfor %}"},
        {"t.jsx": "export default () => { while (true); }"},
        {"t.jsx": "while (true); export default () => null"},
    ],
)
def test_a_runaway_is_killed_and_the_next_render_works(render, files):
    before = int(render(PID).text)
    with pytest.raises(TemplateLimitError, match=r"^t\.\w+:.*timeout"):
        render(files, limits=Limits(timeout=0.3))
    assert not psutil.pid_exists(before)
    assert render({"t.ejs": "<%= 6 * 7 %>"}).html == "42"


def test_a_runaway_that_calls_a_helper_is_stopped_by_whichever_side_notices(render):
    with pytest.raises(TemplateLimitError, match="timeout"):
        render({"t.ejs": "<% while (true) format_number(1) %>"}, limits=Limits(timeout=0.3))
    assert render({"t.ejs": "<%= 6 * 7 %>"}).html == "42"


def test_the_watchdogs_verdict_stands_though_the_template_asks_once_more(render):
    lines = """['["killed","timeout"]', '["ask","text",0]'].map(m => process.argv[2] + m + "\\n")"""
    write = f"process.getBuiltinModule('fs').writeSync(1, {lines}.join(''))"
    with pytest.raises(TemplateLimitError, match="timeout"):
        render({"t.ejs": f"<% {write}; process.kill(process.pid, 'SIGKILL') %>"})


@pytest.mark.parametrize("piece", ["new Array(1e6).fill(0.5)", "Buffer.alloc(8e6, 1)"])
def test_memory_is_capped_on_the_heap_and_off_it(render, piece):
    files = {"t.ejs": f"<% const kept = []; while (true) kept.push({piece}) %>"}
    with pytest.raises(TemplateLimitError, match="memory limit"):
        render(files, limits=Limits(memory=16 * MIB, timeout=60))


@pytest.mark.parametrize(
    ("source", "limit"),
    [
        ("<% const f = () => [format_number(1), f()]; f() %>", "include_depth"),
        ("<%= 'x'.repeat(6e6) %>", "output_size"),
        ("<%= 'x'.repeat(2 ** 30) %>", "output_size"),
    ],
)
def test_other_limits_are_named(render, source, limit):
    with pytest.raises(TemplateLimitError, match=limit):
        render({"t.ejs": source}, limits=Limits(timeout=60))
    assert render({"t.ejs": "<%= format_number(1000) %>"}).html == "1,000"


def test_waiting_behind_a_runaway_costs_another_thread_nothing():
    files = {"slow.ejs": "<% started(); while (true) {} %>", "quick.ejs": "ok"}
    patient = Renderer(MemoryLoader(files), limits=Limits(timeout=1))
    patient.render("quick")
    with ThreadPoolExecutor(1) as pool:
        waiting = []
        context = {"started": lambda: waiting.append(pool.submit(patient.render, "quick"))}
        with pytest.raises(TemplateLimitError):
            Renderer(MemoryLoader(files), limits=Limits(timeout=1.5)).render("slow", context)
        assert waiting[0].result().text == "ok"


def test_a_slow_start_of_esbuild_costs_a_component_nothing(tmp_path):
    esbuild = tmp_path / "node_modules/esbuild/index.js"
    esbuild.parent.mkdir(parents=True)
    esbuild.write_text(f"""
        const real = require({json.dumps(str(node.PACKAGES / "esbuild"))});
        let started;
        const start = () => (started ??= new Promise((go) => setTimeout(go, 2100)));
        for (const name of ["build", "transform"]) {{
          exports[name] = (input) => start().then(() => real[name](input));
        }}""")
    (tmp_path / "t.jsx").write_text("export default () => <p>ok</p>")
    assert Renderer(tmp_path, limits=Limits(timeout=2)).render("t").text == "ok"


def test_what_a_template_logs_goes_to_standard_error(render, capsys):
    source = """<% console.log('["done", 1]'); console.error("é".repeat(9e4));
        process.stdout.write("no line break") %>ok<%= format_number(1000) %>"""
    assert render({"t.ejs": source}).html == "ok1,000"
    out, err = capsys.readouterr()
    assert not out
    assert '["done", 1]' in err
    assert "no line break" in err


def test_a_template_that_exits_costs_one_render(render):
    with pytest.raises(TemplateRenderError, match=r"t\.ejs: .*status 3"):
        render({"t.ejs": "<% process.exit(3) %>"})
    assert render({"t.ejs": "ok"}).html == "ok"


def test_a_child_that_died_while_idle_is_replaced_unnoticed():
    renderer = Renderer(MemoryLoader(PID))
    first = int(renderer.render("t").text)
    child = psutil.Process(first)
    child.kill()
    child.wait()
    assert int(renderer.render("t").text) != first


def test_a_late_timer_neither_fails_nor_reaches_the_next_render(render):
    calls = []
    render({"t.ejs": "<% setTimeout(() => note('late'), 1) %>"}, helpers={"note": calls.append})
    later = {"t.ejs": "<% await new Promise((go) => setTimeout(go, 30)) %>ok"}
    assert render(later, helpers={"note": calls.append}).html == "ok"
    assert calls == []


def test_an_undeclared_variable_does_not_last_into_the_next_email():
    source = "<% if (locals.name) greeting = name %><%= typeof greeting %>"
    renderer = Renderer(MemoryLoader({"t.ejs": source}))
    assert [renderer.render("t", c).text for c in ({"name": "A"}, {})] == ["string", "undefined"]


def test_a_helper_can_render_another_email(render):
    def inner():
        return render({"t.pug": "b inner"}).text

    assert render({"t.ejs": "<%= inner() %>"}, helpers={"inner": inner}).html == "inner"


def test_the_applications_environment_is_not_inherited():
    code = 'print(Renderer(MemoryLoader({"t.ejs": "<%= Object.keys(process.env) %>"})).render("t"))'
    output = python(code, env={**os.environ, "SMTP_PASSWORD": "x"}).communicate()[0]
    assert "PATH" in output
    assert "SMTP_PASSWORD" not in output


@posix_only
def test_a_forked_process_gets_a_child_of_its_own():
    code = f"""
import os
renderer = Renderer(MemoryLoader({PID}))
print(renderer.render("t").text, flush=True)
if os.fork() == 0:
    print(renderer.render("t").text, flush=True)
    raise SystemExit
os.wait()
print(renderer.render("t").text)
"""
    before, forked, after = python(code).communicate()[0].split()
    assert before == after != forked


@pytest.mark.parametrize("then", ["", "while (true) {}"], ids=["idle", "looping"])
def test_no_child_outlives_a_parent_that_is_killed(then):
    source = f"<% tell(process.pid); {then} %>"
    code = f"""
import time
renderer = Renderer(MemoryLoader({{"t.ejs": {source!r}}}), limits=Limits(timeout=600))
renderer.render("t", {{"tell": lambda pid: told.append(pid) or Timer(0.3, say).start()}})
time.sleep(600)
"""
    setup = "from threading import Timer\ntold = []\nsay = lambda: print(*told, flush=True)"
    with python(setup + code) as parent:
        pid = int(parent.stdout.readline())
        parent.kill()
    assert_ends(pid)


def test_other_engines_need_no_node_and_import_none_of_this(tmp_path):
    code = """
import sys
renderer = Renderer(MemoryLoader({"a.html": "fine", "b.ejs": ""}))
print(renderer.render("a").text, "renderers.engines.node" in sys.modules)
renderer.render("b")
"""
    output = python(code, env={**os.environ, "PATH": str(tmp_path)}).communicate()[0]
    assert output.startswith("fine False")
    assert "TemplateLoadError: b.ejs: this template needs Node.js" in output
    assert " install " in output


def test_a_missing_package_gives_the_command_that_installs_it(render):
    with pytest.raises(TemplateLoadError, match=r"t\.jsx:1: .*npm install @acme/absent$"):
        render({"t.jsx": "import X from '@acme/absent/x'; export default () => <X />"})


@posix_only
@pytest.mark.parametrize("installed_in", ["app", "elsewhere", None])
def test_packages_are_found_above_the_folder_or_the_working_directory(tmp_path, installed_in):
    (tmp_path / "app/mail/emails").mkdir(parents=True)
    (tmp_path / "app/mail/emails/t.pug").write_text("p found")
    (tmp_path / "elsewhere").mkdir()
    if installed_in:
        (tmp_path / installed_in / "node_modules").symlink_to(node.PACKAGES)
    environment = {**os.environ, "NODE_PATH": "", "PYTHONPATH": str(needs.REPOSITORY)}
    code = 'print(Renderer("../app/mail/emails").render("t").text)'
    output = python(code, cwd=tmp_path / "elsewhere", env=environment).communicate()[0]
    assert output.strip().endswith("found" if installed_in else "run: npm install pug")


@pytest.mark.parametrize("suffix", ["ejs", "eta", "njk", "pug", "jsx", "tsx"])
def test_programs_are_refused_when_untrusted_or_not_allowed(render, suffix):
    for options in ({"untrusted": True, "allow_code": True}, {"allow_code": False}):
        with pytest.raises(TemplateError, match="are programs"):
            render({f"t.{suffix}": ""}, **options)
