"""Every rule, with a folder that has its fault alone and a near miss that has none."""

import html
import re
from functools import partial

import pytest

from studio.check.browser.screen import Screen
from studio.check.browser.snapshots import Snapshot, Snapshots
from studio.check.browser.viewer import BrowserViewer
from studio.check.rules import RULES
from studio.samples.drafts import Draft
from tests.support.checking import catalogue, checker_of, email, mjml_email, page, rules_of
from tests.support.needs import REPOSITORY

GERMAN = {"mailstudio.toml": 'locales = ["de"]'}
LENIENT = {"mailstudio.toml": "strict = false"}
HELPERS = {"escaped": html.escape, "display": lambda user: user.username}
LINK = '<a href="{{ url }}">Open</a>'
URL = {"url": "https://example.com/r/1"}
LOOP = "{% for i in range(n) %}<p>" + "x" * 1017 + "</p>{% endfor %}"
TRANSLATED = email('{{ _("Hi %(name)s", name=name) }}', {"name": "Ada"}, subject="{{ name }}")
GREETING = 'msgid "Hi %(name)s"\nmsgstr "Hallo %(name)s"'


def german(*entries):
    return {**TRANSLATED, "_locales/de.po": catalogue(*entries)}


def with_variant(locale, body="Hallo", **options):
    return {**email("Hi"), f"a.{locale}.html": page(body, **{"subject": "Hallo du", **options})}


def styled(count):
    rules = "".join(f".c{n:05}{{color:red}}" for n in range(count))
    classes = " ".join(f"c{n:05}" for n in range(count))
    head = f"<style>@media (max-width:600px){{ {rules} }}</style>"
    return email(f'<p class="{classes}">x</p>', head=head)


CASES = {
    "wrong-engine": (
        email("{{#if a}}x{{/if}}", {"a": 1}),
        email("{{#if a}}x{{/if}}", {"a": 1}) | {"mailstudio.toml": 'engine = "handlebars"'},
    ),
    "made-up-fixture": (
        email("{{ name }}") | {"a.json": Draft({"name": "Ada"}).text},
        email("{{ name }}") | {"a.json": Draft({"name": "Grace"}).text},
    ),
    "needs-python-fixture": (
        {"a.html": page("{{ a|display }}"), "mailstudio.toml": 'check.rules.no-fixture = "off"'},
        email("{{ a }}", {"a": "A"}),
    ),
    "never-shown": (email("{% if a %}x{% endif %}"), email("{% if a %}x{% endif %}", {"a": 1})),
    "double-escaped": (email("{{ a|escaped }}", {"a": "'"}), email("{{ a|e }}", {"a": "'"})),
    "unclosed-brace": (
        email("x", head="<style>a { top: 0</style>"),
        email("x", head="<style>a { top: 0 }</style>"),
    ),
    "syntax": (email("{% if %}"), email("{% if a %}{% endif %}")),
    "missing-file": (email("{% include 'b' %}"), email("{% include 'b' ignore missing %}")),
    "unknown-helper": (email("{{ 1|money }}"), email("{{ 1|format_number }}")),
    "missing-variable": (email("{{ name }}"), email("{{ name|default('you') }}")),
    "limit": (email("{{ 'a' * 10**9 }}"), email("{{ 'a' * 10 }}")),
    "invalid-mjml": (
        mjml_email("<mj-txt>x</mj-txt>"),
        mjml_email("<mj-text>x</mj-text>"),
    ),
    "render-error": (email("{{ 1 / n }}", {"n": 0}), email("{{ 1 / n }}", {"n": 1})),
    "invalid-fixture": ({**email("x"), "a.json": "{"}, {**email("x"), "a.json": ""}),
    "invalid-config": (
        {**email("x"), "mailstudio.toml": "[check]\nrulez = {}"},
        {**email("x"), "mailstudio.toml": "[check]\nrules = {}"},
    ),
    "no-emails": ({"partials/a.html": "x"}, email("x")),
    "no-fixture": ({"a.html": page("No variables")}, email("No variables")),
    "unused-partial": (
        {**email("x"), "partials/b.html": "x"},
        {**email("{% include 'b' %}"), "partials/b.html": "x"},
    ),
    "missing-subject": (
        {"a.txt": "x", "a.json": "{}"},
        {"a.txt": "x", "a.json": "{}", "a.subject": "Hello"},
    ),
    "invalid-header": (
        email("x", subject="Hi\nfrom: Acme"),
        email("x", subject="Hi\nfrom: Acme <hi@example.com>"),
    ),
    "empty-subject": (
        email("x", {"s": " "}, subject="{{ s }}"),
        email("x", {"s": "Hi"}, subject="{{ s }}"),
    ),
    "leftover-tag": (email("<%= name %>"), email("{{ name }}", {"name": "{{ name }}"})),
    "gmail-clip": (email(LOOP, {"n": 102}), email(LOOP, {"n": 89})),
    "near-gmail-clip": (email(LOOP, {"n": 90}), email(LOOP, {"n": 89})),
    "empty-url": (email('<a href="">x</a>'), email(LINK, URL)),
    "relative-url": (email('<a href="/reset">x</a>'), email('<a href="#top">x</a>')),
    "missing-image": (
        email('<img alt="" src="b.png">'),
        {**email('<img alt="" src="b.png">'), "b.png": b"x"},
    ),
    "localhost-url": (
        email(LINK, {"url": "http://localhost:8000/"}),
        email(LINK, {"url": "https://localhost.example.com/"}),
    ),
    "insecure-url": (
        email('<a href="http://example.com">x</a>'),
        email('<p xmlns="http://example.com">x</p>'),
    ),
    "text-lacks-link": (
        {**email(LINK, URL), "a.txt": "Open"},
        {**email(LINK, URL), "a.txt": "{{ url }}"},
    ),
    "raw-value": (email("{{ bio|safe }}", {"bio": "x"}), email("{{ bio|e|safe }}", {"bio": "x"})),
    "unencoded-query": (
        email('<a href="https://example.com/?q={{ q }}">x</a>', {"q": "a"}) | LENIENT,
        email('<a href="https://example.com/?q={{ q }}">x</a>', {"q": "a"}),
    ),
    "missing-locale": ({**email("Hi"), **GERMAN}, {**with_variant("de"), **GERMAN}),
    "untranslated-subject": (with_variant("de", subject="Hello there"), with_variant("de")),
    "missing-translation": (
        german(GREETING) | email('{{ _("Hi %(name)s", name=1) }} {{ _("Bye") }}', subject="1"),
        german(GREETING),
    ),
    "variant-variables": (
        {**with_variant("de"), **email(LINK, URL)},
        {**with_variant("de", LINK), **email(LINK, URL)},
    ),
    "missing-lang": (email("x", root=""), email('<div lang="en">x</div>', root="")),
    "missing-dir": (with_variant("ar", root='lang="ar"'), with_variant("ar")),
    "fuzzy-translation": (
        german(GREETING, '#, fuzzy\nmsgid "Bye"\nmsgstr "Tschüss"'),
        german(f"#, python-format\n{GREETING}"),
    ),
    "mismatched-translation": (german('msgid "Hi %(name)s"\nmsgstr "Hallo"'), german(GREETING)),
    "unsupported-html": (email("<svg></svg>"), email("<section>x</section>")),
    "unsupported-css": (
        email('<p style="display: grid">x</p>'),
        email('<p style="border-radius: 4px">x</p>'),
    ),
    "gmail-style-size": (styled(1000), styled(800)),
    "mjml-structure": (
        mjml_email("<mj-text><mj-button>x</mj-button></mj-text>"),
        mjml_email("<mj-text><b>x</b></mj-text>"),
    ),
    "mjml-attribute": (
        mjml_email('<mj-text colour="red">x</mj-text>'),
        mjml_email('<mj-text color="red">x</mj-text>'),
    ),
    "unbalanced-tag": (email("<div>x"), email("<ul><li>x<li>y</ul><p>z<br>")),
    "unbalanced-comment": (email("<!--[if mso]>x-->"), email("<!--[if mso]>x<![endif]-->")),
    "missing-alt": (
        email('<img src="https://example.com/a.png">'),
        email('<img src="https://example.com/a.png" alt="">'),
    ),
    "table-role": (
        email("<table><tr><td>x</td></tr></table>"),
        email("<table><tr><th>x</th></tr></table>"),
    ),
}
LAYOUT_CASES = {
    "overflow": (
        email('<div style="width: 600px">x</div>'),
        email('<div style="max-width: 600px">x</div>'),
    ),
    "long-value-overflow": (
        email('<p style="white-space: nowrap">{{ name }}</p>', {"name": "Ada"}),
        email("<p>{{ name }}</p>", {"name": "Ada"}),
    ),
    "client-breaks": (
        email('<p style="max-height: 0; overflow: hidden">x</p>'),
        email('<p style="max-height: 0; overflow: hidden; mso-hide: all">x</p>'),
    ),
    "low-contrast": (
        email('<p style="color: #777">x</p>'),
        email('<p style="color: #767676">x</p>'),
    ),
}


def rules_in_browser(files, viewer):
    checker = checker_of(files)
    outcome = checker.check_folder(partial(checker.check_each, viewer=viewer))
    return [finding.rule for finding in outcome.findings]


@pytest.mark.parametrize("rule", CASES)
def test_a_rule_fires_on_its_fault_and_no_other_rule_does(rule):
    assert rules_of(CASES[rule][0], helpers=HELPERS) == [rule]


@pytest.mark.parametrize("rule", CASES)
def test_a_rule_stays_quiet_on_a_near_miss(rule):
    assert rules_of(CASES[rule][1], helpers=HELPERS) == []


@pytest.mark.parametrize("rule", LAYOUT_CASES)
def test_a_layout_rule_fires_on_its_fault_and_no_other_rule_does(rule, email_browser):
    assert rules_in_browser(LAYOUT_CASES[rule][0], BrowserViewer(email_browser)) == [rule]


@pytest.mark.parametrize("rule", LAYOUT_CASES)
def test_a_layout_rule_stays_quiet_on_a_near_miss(rule, email_browser):
    assert rules_in_browser(LAYOUT_CASES[rule][1], BrowserViewer(email_browser)) == []


def test_the_snapshot_rule_fires_on_a_change_and_stays_quiet_without(email_browser, tmp_path):
    approving, comparing = (
        BrowserViewer(email_browser, False, Snapshots(tmp_path, update)) for update in (True, False)
    )
    assert rules_in_browser(email("Total: 10"), approving) == []
    assert rules_in_browser(email("Total: 10"), comparing) == []
    assert rules_in_browser(email("Total: 18"), comparing) == ["snapshot"]


def test_every_rule_has_its_cases():
    assert {*CASES, *LAYOUT_CASES, "snapshot"} == set(RULES)
    in_browser = {name for name, rule in RULES.items() if rule.scope in (Screen, Snapshot)}
    assert in_browser == {*LAYOUT_CASES, "snapshot"}


def test_the_docs_list_every_rule_with_its_severity():
    docs = (REPOSITORY / "docs" / "rules.md").read_text("utf-8")
    rows = re.findall(r"^\| `([a-z-]+)` \| (error|warning) \|", docs, re.M)
    assert sorted(rows) == sorted((rule.name, rule.severity) for rule in RULES.values())


SAMPLE = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/rules.md").read_text(), re.S)[0]
SHORTENED = email('<a href="https://bit.ly/a">x</a>')


@pytest.fixture
def own_rules(monkeypatch):
    monkeypatch.setattr(RULES, "known", RULES.known.copy())


def test_a_rule_added_at_run_time_runs_and_can_be_configured(own_rules):
    checker = checker_of(SHORTENED)
    exec(SAMPLE, {})
    assert [(f.rule, f.line) for f in checker.check_email("a")] == [("shortened-link", 5)]
    config = {"mailstudio.toml": '[check.rules]\nshortened-link = "off"'}
    assert rules_of({**SHORTENED, **config}) == []


def test_a_package_adds_a_rule_through_an_entry_point(own_rules, tmp_path, monkeypatch):
    (tmp_path / "acme_rules.py").write_text(SAMPLE.partition("RULES[")[0])
    (info := tmp_path / "acme_rules-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme-rules\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[mailstudio.rules]\nshortened-link = acme_rules:shortened_link\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    assert rules_of(SHORTENED) == ["shortened-link"]
