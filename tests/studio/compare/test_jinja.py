"""`mailstudio compare` on a program that renders with its own Jinja environment."""

import json
import signal
import sys
from datetime import date
from decimal import Decimal

import pytest

from renderers import Renderer
from studio.samples.drafts import draft
from tests.studio.contrib.applications import Application
from tests.support.folders import write_files

pytestmark = pytest.mark.slow

SETUP = """
import itertools, multiprocessing, smtplib
from datetime import date
from decimal import Decimal
import jinja2
from renderers import Renderer
from studio.compare import watch

environment = jinja2.Environment(loader=jinja2.FileSystemLoader("."), autoescape=True)
helpers = {"notify": lambda: smtplib.SMTP().sendmail("a@x.test", "b@x.test", "") == {}}
environment.globals["notify"] = lambda: True
watch(environment, Renderer("mail", helpers=helpers))

def render(file, **context):
    print(environment.get_template(f"mail/{file}").render(context))
"""


def compare(folder, templates, code, *options, status=0):
    files = {f"mail/{name}": text for name, text in templates.items()}
    write_files(folder, files | {"app.py": SETUP + code})
    arguments = ["-m", "studio", "compare", *options, "--", sys.executable, "app.py"]
    return Application(folder, ()).python(*arguments, status=status)


def test_each_email_is_reported_and_each_cause_once(tmp_path):
    templates = {
        "same.html": '<style>p { color: red }</style><p><a href="https://x.test?e={{ e }}">Hi</a>',
        "link.html": '<a href="https://x.test/?e={{ e }}">Hi</a>',
        "words.txt": "Dear {{ name }},",
        "words_subject.txt": "For {{ name }}",
        "refused.html": "<p>\n{{ user.nmae }}",
        "unused.html": "<p>",
    }
    code = """
def run(name):
    render("same.html", e="a@x.test")
    render("link.html", e=f"{name[0]}+b@x.test")
    render("words.txt", name=name)
    render("words_subject.txt", name=name)
    render("refused.html", user={})

if __name__ == "__main__":
    for method, name in ("fork", "O'Hara"), ("spawn", "D'Arcy"):
        (child := multiprocessing.get_context(method).Process(target=run, args=[name])).start()
        child.join()
"""
    printed = compare(tmp_path, templates, code, "--format", "json", status=1)
    report = json.JSONDecoder().raw_decode(printed)[0]
    assert {email["name"]: (email["status"], email["renders"]) for email in report["emails"]} == {
        "same": ("same", 2),
        "link": ("different", 2),
        "words": ("different", 2),
        "refused": ("refused", 2),
        "unused": ("never rendered", 0),
    }
    causes = [
        (one["kind"], one["file"], one.get("line"), one["renders"]) for one in report["causes"]
    ]
    assert causes == [
        ("refused", "refused.html", 2, 2),
        ("links", "link.html", None, 2),
        ("words", "words.txt", None, 2),
        ("subject", "words_subject.txt", None, 2),
    ]


def test_the_application_does_just_what_it_would_have_done(tmp_path):
    template = """{{ numbers|first }} {{ box.lines|first }} {{ box.take() }} {{ box.next }}
{% for key, group in nested.groups %}{{ key }}:{{ group|join }} {% endfor %}{{ ticket() }}
{% if notify() and box + 1 > 1 %}{% endif %}"""
    code = """
class Box:
    lines, counter = itertools.count(), itertools.count()
    next = property(lambda self: self.take())
    __add__ = lambda self, other: other
    def take(self):
        return next(self.counter)

numbers, ticket = itertools.count(), itertools.count().__next__
for _ in range(2):
    nested = {"groups": itertools.groupby("aab")}
    render("a.txt", numbers=numbers, box=Box(), nested=nested, ticket=ticket)
"""
    printed = compare(tmp_path, {"a.txt": template}, code)
    alone = Application(tmp_path, ()).python("app.py")
    assert alone.split()[-7:] == ["1", "1", "2", "3", "a:aa", "b:b", "1"]
    assert printed.startswith(alone)
    assert "Passed: 1 same" in printed


def test_an_iterator_that_can_do_more_still_does_it(tmp_path):
    code = """
class Cursor:
    __iter__, __next__ = lambda self: self, lambda self: next(iter(()))
    __str__, __getitem__ = lambda self: "rows", lambda self, part: ["a", "b"][part]

environment.tests["cursor"] = lambda value: isinstance(value, Cursor)
render("a.txt", found=Cursor())
"""
    template = "{{ found }} {{ found[:1]|join }} {{ found is cursor }}"
    assert compare(tmp_path, {"a.txt": template}, code, status=1).startswith("rows a True")


@pytest.mark.parametrize(
    ("code", "words"), [("", "No email was seen"), ("render('a.txt'); exit(3)", "exit status 3")]
)
def test_a_run_that_proves_nothing_fails(tmp_path, code, words):
    assert words in compare(tmp_path, {"a.txt": "Hi"}, code, status=1)


def test_fixtures_hold_what_was_read_and_replace_only_drafts(tmp_path):
    templates = {
        "paid_subject.txt": "Order {{ order.id }}",
        "paid.html": """{{ order.day }} {{ shop.name }} {% if user %}Hi{% endif %}
{% for line in order.lines %}{{ line.price }}{% endfor %}{% if vip %}{{ code }}{% endif %}""",
        "edited.html": "{% if vip %}Hi{% endif %}{{ range(2)|join }}",
        "edited.json": '{"vip": true, "note": "mine"}',
        "method.html": "{{ order.label() }}",
    }
    mail = write_files(tmp_path / "mail", templates)
    made_up = draft(Renderer(mail), "paid")
    (mail / f"paid{made_up.suffix}").write_text(made_up.text)
    code = """
class Order:
    id, day, card = 7, date(2030, 1, 31), "secret"
    lines = [{"price": Decimal("9.90"), "cost": "secret"}]
    __str__ = lambda self: "secret"
    label = lambda self: "x"

context = dict(order=Order(), shop={"name": "Fern", "vip": "secret"}, user=Order(), more="secret")
for vip in (False, False, True):
    render("paid_subject.txt", order=Order())
    render("paid.html", vip=vip, code="VIP" if vip else "secret", **context)
    render("edited.html", vip=vip)
render("method.html", **context)
"""
    printed = compare(tmp_path, templates, code, "--save-fixtures")
    assert "whatever data the run had" in printed
    assert "No fixture for method" in printed
    renderer = Renderer(mail)
    order = {"id": 7, "day": date(2030, 1, 31), "lines": [{"price": Decimal("9.90")}]}
    read = {"order": order, "shop": {"name": "Fern"}, "user": True}
    assert {f.name: renderer.read_fixture(f) for f in renderer.fixtures("paid")} == {
        "default": read | {"vip": False},
        "case-2": read | {"vip": True, "code": "VIP"},
    }
    assert [f.file for f in renderer.fixtures("edited")] == ["edited.json", "edited.case-2.yaml"]
    assert "Wrote" not in compare(tmp_path, templates, code, "--save-fixtures")


def test_a_draft_that_is_edited_while_the_command_runs_is_kept(tmp_path):
    mail = write_files(tmp_path / "mail", {"a.txt": "{{ name }}"})
    (mail / "a.json").write_text(draft(Renderer(mail), "a").text)
    code = """render("a.txt", name="Bo"); open("mail/a.json", "w").write('{"name": "Mine"}')"""
    compare(tmp_path, {}, code, "--save-fixtures")
    renderer = Renderer(mail)
    assert [renderer.read_fixture(f)["name"] for f in renderer.fixtures("a")] == ["Mine", "Bo"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize(
    ("number", "ending", "said"),
    [
        (2, "exit(0)", "Passed"),
        (15, "exit(0)", "Passed"),
        (2, "exit(2)", "exit status 2"),
        (2, "raise", "signal 2"),
        (15, "exit(143)", "exit status 143"),
        (15, "os.kill(os.getpid(), 9)", "signal 9"),
    ],
)
def test_tests_that_are_cut_short_fail_and_a_stopped_server_does_not(
    tmp_path, request, number, ending, said
):
    # A shell's background jobs ignore Ctrl-C, and so would the command.
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, inherited))
    code = f"""
import os, signal, time
signal.signal({number}, signal.default_int_handler)
render("a.txt")
try:
    os.kill(os.getppid(), {number}), time.sleep(20)
except KeyboardInterrupt:
    {ending}
"""
    printed = compare(tmp_path, {"a.txt": "Hi"}, code, status=int(said != "Passed"))
    assert "1 same" in printed
    assert said in printed


def test_filters_tests_and_globals_run_once_and_both_renders_get_their_results(tmp_path):
    template = """{{ "a"|numbered(name) }} {{ ["b", name]|map("numbered", 1)|join }} {{ token() }}
{% if name is due %}due{% endif %} {{ clock.now().isoformat() }} {{ range(9999)|random }}
{{ desk.take() }} {{ tickets|first }} {% filter numbered(2) %}{{ name }}{% endfilter %}"""
    code = """
import datetime, secrets
tickets = itertools.count()
class Desk:
    take = lambda self: next(tickets)
functions = {"numbered": lambda *a: f"{a[0]}{next(tickets)}", "due": lambda _: next(tickets) % 2}
values = dict(token=secrets.token_hex, clock=datetime.datetime, desk=Desk(), tickets=tickets)
environment.filters["numbered"], environment.tests["due"] = functions.values()
environment.globals |= values
watch(environment, Renderer("mail", helpers=functions | values))
render("a.txt", name="Ada"), render("a.txt", name="Bo")
print("next:", next(tickets))
"""
    printed = compare(tmp_path, {"a.txt": template}, code)
    assert "next: 14" in printed
    assert "Passed: 1 same" in printed


def test_a_helper_that_adds_to_a_list_does_so_for_us_and_only_once_for_the_application(tmp_path):
    code = """
environment.globals["add"] = add = lambda items, item: items.append(item) or ""
watch(environment, Renderer("mail", helpers={"add": add}))
render("a.txt", log=(log := []))
assert log == [1]
"""
    template = "{% set own = [] %}{{ add(own, 'a') }}{{ add(log, 1) }}{{ own|join }}"
    assert "Passed: 1 same" in compare(tmp_path, {"a.txt": template}, code)


def test_a_filter_that_cannot_take_a_list_for_its_iterator_is_found_out(tmp_path):
    code = """
environment.filters["head"] = head = lambda items: next(items)
watch(environment, Renderer("mail", helpers={"head": head}))
render("a.txt", names=["Ada"])
"""
    assert "1 refused" in compare(tmp_path, {"a.txt": "{{ names|select|head }}"}, code, status=1)


def test_a_filter_that_is_given_other_words_by_us_does_not_hide_that(tmp_path):
    code = """
environment.filters["loud"] = loud = lambda text: text.upper()
watch(environment, Renderer("mail", helpers={"loud": loud}))
render("a.txt", name="O'Hara")
"""
    template = "{% filter loud %}{{ name }}{% endfilter %}"
    assert 'ours "O\'HARA"' in compare(tmp_path, {"a.txt": template}, code, status=1)


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("{% if v %}some{% endif %}", "iter('ab')"),
        ("{% for row in v %}{{ row|join }}{% endfor %}", "[iter('ab'), (c for c in 'cd')]"),
        ("{% for k, row in v %}{{ row|join }}{% endfor %}", "[(1, iter('ab'))]"),
        ("{% for k, row in v.items() %}{{ row|join }}{% endfor %}", "{1: iter('ab')}"),
        ("{{ v.rows|join }}", "collections.defaultdict(list, rows=(c for c in 'ab'))"),
        ("{{ v.rows|join }}", "collections.namedtuple('V', 'rows')(c for c in 'ab')"),
    ],
)
def test_an_iterator_makes_no_difference_wherever_it_is(tmp_path, template, value):
    code = f"import collections; render('a.txt', v={value})"
    assert "Passed: 1 same" in compare(tmp_path, {"a.txt": template}, code)
