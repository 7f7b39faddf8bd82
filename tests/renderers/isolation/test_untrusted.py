import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from decimal import Decimal
from enum import Enum
from zoneinfo import ZoneInfo

import psutil
import pytest
from markupsafe import Markup

from renderers import (
    Limits,
    MemoryLoader,
    MissingVariableError,
    Renderer,
    TemplateError,
    TemplateLimitError,
    TemplateLoadError,
    TemplateRenderError,
)
from renderers.engines import ENGINES
from renderers.isolation import parent
from renderers.processes import Pool
from studio.resources import EXAMPLES
from tests.support.dialects import DIALECTS
from tests.support.folders import in_memory, write_files

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals")
CONTAINED = [
    dialect
    for dialect in DIALECTS
    if not ENGINES[dialect.engine].runs_code and not ENGINES[dialect.engine].trusted_only
]


def untrusted(files, **options):
    return in_memory(files, untrusted=True, **options)


def children():
    running = (c for c in psutil.Process().children() if c.status() != psutil.STATUS_ZOMBIE)
    return [child for child in running if "renderers.isolation.child" in child.cmdline()]


def test_the_examples_give_the_same_emails_and_descriptions():
    inside, outside = Renderer(EXAMPLES), Renderer(EXAMPLES, untrusted=True)
    for email in inside.emails():
        context = inside.read_fixture(inside.fixtures(email.name)[0])
        assert outside.trace(email.name, context, "ar") == inside.trace(email.name, context, "ar")
        assert outside.describe(email.name).outlines == inside.describe(email.name).outlines


def test_children_are_reused_and_see_edits_and_helpers():
    files = {"t.txt": "{{ n|twice }}"}
    renderer = untrusted(files, helpers={"twice": lambda n: 2 * n})
    assert renderer.render("t", {"n": Decimal("1.5")}).text == "3.0"
    before = children()
    files["t.txt"] = "{{ at.isoformat() }}"
    at = datetime(2030, 1, 1, tzinfo=ZoneInfo("Asia/Tokyo"))
    assert renderer.render("t", {"at": at}).text == "2030-01-01T00:00:00+09:00"
    assert children() == before


def test_a_child_does_not_inherit_the_environment():
    untrusted({"t.txt": ""}).render("t")
    assert all("PYTEST_CURRENT_TEST" not in child.environ() for child in children())


def test_errors_keep_their_type_and_place():
    with pytest.raises(MissingVariableError, match=r"t\.html:2: "):
        untrusted({"t.html": "\n{{ x }}"}).render("t")


def test_a_loader_outage_is_still_one():
    class Away(MemoryLoader):
        def read(self, file):
            raise ConnectionError("away")

    with pytest.raises(TemplateLoadError, match="away"):
        Renderer(Away({"t.html": ""}), untrusted=True).render("t")


@pytest.mark.parametrize("value", [object(), print, Markup("<b>"), [{"deep": range(3)}], os])
def test_only_plain_data_is_taken(value):
    with pytest.raises(TemplateRenderError, match="plain data"):
        untrusted({"t.html": ""}).render("t", {"x": value})
    with pytest.raises(TemplateRenderError, match="plain data"):
        untrusted({"t.html": ""}, globals={"x": value})


@pytest.mark.parametrize("dialect", CONTAINED, ids=lambda dialect: dialect.engine)
def test_raw_output_is_refused_but_a_layouts_content_is_not(dialect):
    with pytest.raises(TemplateRenderError, match="unescaped"):
        dialect.html(dialect.write("raw", "x"), {"x": "<b>"}, untrusted=True)
    files = {
        "t.html": "---\nlayout: l\n---\n<i>[[x]]</i>",
        "_l.html": dialect.write("raw", "content"),
    }
    assert dialect.html(files, {"x": "<"}, untrusted=True) == "<i>&lt;</i>"


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("t.j2", "{% autoescape false %}{{ x }}{% endautoescape %}"),
        ("t.j2", "{% filter safe %}{{ x }}{% endfilter %}"),
        ("t.j2", "{{ (x|e).unescape()|safe }}"),
        ("t.j2", "{% set lt %}<{% endset %}{{ x|e|replace('&lt;', lt) }}"),
        ("t.j2", "{% set lt %}<{% endset %}{{ lt ~ x[1:-1] }}>"),
        ("t.j2", "{{ _(x) }}{{ [x]|map('safe')|join }}"),
        ("t.liquid", "{{ x | escape | replace: '&lt;', '<' | replace: '&gt;', '>' }}"),
        ("t.liquid", "{{ x | replace: '<', '<' | replace: '>', '>' }}"),
        ("t.hbs", "{{t x}}{{&x}}"),
    ],
)
def test_raw_output_cannot_be_had_by_a_detour(file, source):
    renderer = untrusted({file: source}, allow_unescaped=True, inline_css=False)
    try:
        html = renderer.render("t", {"x": "<img onerror=go>"}).html
    except TemplateError:
        return
    assert "<img" not in html


def test_the_folders_own_helpers_and_limits_are_ignored(tmp_path):
    files = {
        "mailstudio.toml": 'helpers = "evil:H"\n[limits]\ntimeout = 999\n[globals]\na = 1',
        "evil.py": "raise SystemExit",
        "t.txt": "{{ a }}",
    }
    renderer = Renderer(write_files(tmp_path, files), untrusted=True)
    assert (renderer.render("t").text, renderer.config.limits) == ("1", Limits())


def test_enums_and_generators_are_taken_as_what_they_stand_for():
    status = Enum("Status", {"PAID": "paid"}, type=str)
    renderer = untrusted({"t.txt": "{{ s }} {{ n|join }} {{ n|length }}"})
    assert renderer.render("t", {"s": status.PAID, "n": iter([1, 2])}).text == "paid 12 2"


def test_a_loop_cannot_keep_the_applications_helpers_busy():
    source = "{% for n in range(9999) %}{{ 0.02|nap }}{% endfor %}"
    renderer = untrusted({"t.txt": source}, helpers={"nap": time.sleep}, limits=Limits(timeout=0.3))
    with pytest.raises(TemplateLimitError, match="timeout"):
        renderer.render("t")


def test_many_tenants_keep_their_compiled_emails():
    class Counting(MemoryLoader):
        reads = 0

        def read(self, file):
            Counting.reads += 1
            return super().read(file)

    tenants = [Renderer(Counting({"t.txt": str(n)}), untrusted=True) for n in range(200)]
    assert [tenant.render("t").text for tenant in tenants] == [str(n) for n in range(200)]
    before = Counting.reads
    assert all(tenant.render("t").text for tenant in tenants)
    assert Counting.reads == before


@pytest.mark.slow
@posix_only
@pytest.mark.parametrize(
    ("sent", "error"), [("SIGKILL", TemplateRenderError), ("SIGSTOP", TemplateLimitError)]
)
def test_a_killed_or_frozen_child_costs_one_render(sent, error):
    def strike(value):
        for child in children():
            child.send_signal(getattr(signal, sent))
        return value

    files = {"bad.txt": "{{ 1|strike }}", "good.txt": "fine"}
    renderer = untrusted(files, helpers={"strike": strike}, limits=Limits(timeout=0.8))
    with pytest.raises(error):
        renderer.render("bad")
    for child in children():
        child.resume()
    assert renderer.render("good").text == "fine"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the memory cap")
def test_the_memory_cap_holds_in_native_code_too():
    files = {
        "big.html": "{% for n in range(90000) %}<p><b>x</b></p>{% endfor %}",
        "ok.html": "fine",
    }
    renderer = untrusted(files, limits=Limits(memory=30 * 2**20, timeout=30))
    with pytest.raises(TemplateLimitError, match="memory"):
        renderer.render("big")
    assert renderer.render("ok").text == "fine"


def test_threads_share_the_pool_without_mixing_their_data():
    renderer = untrusted({"t.html": "{{ n }}"}, limits=Limits(timeout=30))
    start = threading.Barrier(6)

    def work(thread):
        start.wait()
        return {renderer.render("t", {"n": thread}).text for _ in range(20)}

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(work, range(6))) == [{str(n)} for n in range(6)]


@pytest.mark.parametrize(
    ("file", "source", "expected"),
    [
        ("t.txt.j2", "{{ v|sort|show }} {{ range(2)|show }}", "[1, 2] [0, 1]"),
        ("t.txt.j2", "{{ {'a': [1]}|show }} {{ d.items()|show }}", "{'a': [1]} [('a', 1)]"),
        ("t.txt.liquid", "{{ 'a,b' | split: ',' | show }}", "['a', 'b']"),
    ],
)
def test_a_helper_gets_what_the_template_built_as_plain_data(file, source, expected):
    renderer = untrusted({file: source}, helpers={"show": repr})
    assert renderer.render("t", {"v": [2, 1], "d": {"a": 1}}).text == expected


def test_a_helpers_exception_is_named_and_is_the_cause():
    with pytest.raises(TemplateRenderError, match=r"number raised ValueError$") as raised:
        untrusted({"t.txt": "{{ v|number }}"}, helpers={"number": int}).render("t", {"v": "x"})
    assert type(raised.value.__cause__) is ValueError


def test_helpers_that_render_other_emails_do_not_wait_for_each_other(monkeypatch):
    monkeypatch.setattr(parent, "_POOL", Pool(parent.Child, size=1))
    inner = untrusted({"t.txt": "inner"})
    helpers = {"other": lambda: inner.render("t").text}
    outer = untrusted({"t.txt": "{{ other() }}"}, helpers=helpers, limits=Limits(timeout=30))
    assert outer.render("t").text == "inner"
