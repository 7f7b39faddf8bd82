import json
import shutil
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from renderers import Limits, Renderer
from studio.check import Checker
from studio.check.browser.chromium import BrowserError
from studio.check.rules import RULES, rule
from studio.check.scopes import View
from studio.resources import EXAMPLES
from tests.support import node
from tests.support.checking import check, checker_of, email, mjml, only, page, rules_of
from tests.support.folders import write_files

IMAGE = '<img src="https://example.com/a.png">'


def test_a_fault_in_a_layout_is_reported_once_for_all_emails_locales_and_fixtures():
    wrapped = "---\nsubject: {{ n }}\nlayout: base\n---\n{{ n }}"
    files = {
        "layouts/base.html": f'<html lang="{{{{ locale }}}}">\n{IMAGE}{{{{ content }}}}</html>',
        **dict.fromkeys(("a.html", "a.de.html", "b.html"), wrapped),
        **{file: json.dumps({"n": file}) for file in ("a.json", "a.vip.json", "b.json")},
    }
    outcome = checker_of(files).check_folder()
    [finding] = outcome.findings
    assert (finding.file, finding.line) == ("layouts/base.html", 2)
    assert (finding.template, finding.other_templates) == ("a", ("b",))
    assert outcome.combinations == 5


def test_a_fault_names_the_locale_and_fixture_that_show_it():
    link = '<a href="{{ url }}">x</a>'
    files = {**email(link, {"url": "https://example.com"}), "a.bare.yaml": "url: ''"}
    finding = only(files)
    assert (finding.template, finding.locale, finding.fixture) == ("a", "en", "bare")


def test_a_loop_repeats_no_finding():
    body = '{% for u in urls %}<a href="{{ u }}">x</a>{% endfor %}'
    assert only(email(body, {"urls": [f"/{n}" for n in range(500)]})).line == 5


def test_look_alike_tags_are_told_apart_by_their_text():
    body = '<a href="{{ a }}">First</a>\n<a href="{{ b }}">Second</a>'
    assert only(email(body, {"a": "https://example.com", "b": ""})).line == 6


@pytest.mark.parametrize("config", ["", 'asset_base_url = "https://cdn.example.com/"'])
@pytest.mark.parametrize("name", ["images/b.png", "./images/b.png?v=2"])
def test_the_tag_of_a_local_image_is_found_although_its_url_has_changed(name, config):
    body = f'{{# <img src="{{{{ other }}}}"> #}}\n<img src="{name}">'
    assert only({**email(body), "images/b.png": b"x", "mailstudio.toml": config}).line == 6


def test_the_same_fault_on_many_lines_of_a_file_is_one_finding():
    table = "<table><tr><td>{}</td></tr></table>".format
    finding = only(email("\n".join(map(table, "abc"))))
    assert (finding.line, finding.other_lines) == (5, (6, 7))


def test_broken_and_runaway_emails_do_not_stop_the_rest():
    files = {
        "a.html": page("{% if %}"),
        "b.html": page(
            "{% for i in range(9999) %}{% for j in range(9999) %}{% endfor %}{% endfor %}"
        ),
        "c.html": b"\xff",
        "d.html": page("{{ 1|fail }}"),
        "e.html": page("x"),
        "e.htm": page("x"),
        "f.html": page(IMAGE),
        **{f"{name}.json": "{}" for name in "abcdef"},
    }
    findings = check(files, limits=Limits(loop_steps=1000), helpers={"fail": lambda n: n / 0})
    assert {f.template: f.rule for f in findings} == {
        "a": "syntax",
        "b": "limit",
        "c": "syntax",
        "d": "render-error",
        "e": "syntax",
        "f": "missing-alt",
    }


def test_a_fault_in_a_branch_that_no_fixture_takes_is_found():
    body = "{% if never %}{% include 'gone' %}\n{{ 1|nope }}{% endif %}"
    found = [(f.rule, f.line) for f in check(email(body))]
    assert found == [("missing-file", 5), ("unknown-helper", 6), ("never-shown", 5)]


def test_all_the_variables_that_a_fixture_lacks_are_named_in_one_run():
    found = [(f.rule, f.line) for f in check(email("{{ first }}\n{{ second }}"))]
    assert found == [("missing-variable", 5), ("missing-variable", 6)]


@pytest.mark.parametrize("engine", ["jinja", "handlebars", "mustache", "liquid"])
def test_a_variable_that_several_fixtures_lack_is_named_once(engine):
    files = {**email("{{ first }}\n{{ user.name }}\n{{ context }}"), "a.b.json": '{"first": 1}'}
    assert [f.line for f in check(files, engine=engine)] == [5, 6, 7]


def test_an_unreadable_fixture_leaves_the_others_checked():
    assert rules_of({**email(IMAGE), "a.bad.yaml": "- 1"}) == ["invalid-fixture", "missing-alt"]


@pytest.mark.parametrize("body", ["{{ name }}", "{{ name + 1 }}", "{{ name|money }}"])
def test_an_email_with_no_fixture_is_checked_with_made_up_values(body):
    found = [(f.rule, f.line) for f in check({"a.html": page(f"{body}\n{IMAGE}")})]
    assert found[-2:] == [("no-fixture", None), ("missing-alt", 6)]


def test_made_up_values_do_not_make_mjml_invalid():
    content = '<mj-image src="{{ src }}" alt="" width="{{ wide }}" padding="{{ gap }}" />'
    assert rules_of({"a.mjml": mjml(content)}) == ["no-fixture"]


@pytest.mark.parametrize("broken", ["{% if %}", "{% include kind %}"])
def test_no_partial_is_called_unused_while_it_cannot_be_known(broken):
    files = {**email(broken, {"kind": "b"}), "partials/b.html": "", "partials/c.html": ""}
    assert "unused-partial" not in rules_of(files)


def test_rules_that_need_an_outline_raise_no_alarm_about_programs(tmp_path):
    node.require()
    component = (
        "import Link from './partials/link'\nexport const subject = 'Hello there'\n"
        "export default ({url, locale}) => <html lang={locale}><Link url={url} /></html>"
    )
    files = {
        **dict.fromkeys(("a.jsx", "a.de.jsx", "b.jsx"), component),
        "a.json": '{"url": "https://example.com"}',
        "partials/link.jsx": "export default ({url}) => <a href={url}>Open</a>",
    }
    renderer = Renderer(write_files(tmp_path, files), limits=Limits(timeout=60))
    findings = Checker(renderer).check_folder().findings
    assert [(f.rule, f.template) for f in findings] == [("no-fixture", "b")]


def test_a_long_list_is_checked_like_a_short_one():
    row = '{% for r in rows %}<a href="https://example.com/?q={{ r.q }}">x</a>{% endfor %}'
    files = email(row, {"rows": [{"q": f"q{n}"} for n in range(1000)]})
    assert only(files, strict=False).message.startswith("rows[].q is put in a URL's query")


def test_a_checker_sees_edits():
    files = email(IMAGE)
    checker = checker_of(files)
    assert [f.line for f in checker.check_email("a")] == [5]
    files["a.html"] = page(f"\n{IMAGE}")
    assert [f.line for f in checker.check_email("a")] == [6]


def test_one_render_is_checked_with_the_given_context():
    checker = checker_of(email('<a href="{{ url }}">x</a>', {"url": ""}))
    assert checker.check_render("a", None, {"url": "https://example.com"}) == []
    assert [f.rule for f in checker.check_render("a", "en_gb", {"url": "/x"})] == ["relative-url"]


@pytest.mark.parametrize(
    ("name", "locale", "rule"),
    [("gone", None, "missing-file"), ("../a", None, "missing-file"), ("a", "?", "render-error")],
)
def test_a_wrong_name_or_locale_is_a_finding(name, locale, rule):
    checker = checker_of(email("x"))
    assert [f.rule for f in checker.check_render(name, locale, {})] == [rule]
    assert [f.rule for f in checker.check_email(name)] == ([] if locale else [rule])


def test_files_saved_with_a_bom_and_crlf_give_the_same_findings(tmp_path):
    folder = shutil.copytree(EXAMPLES, tmp_path / "emails")
    (folder / "odd.html").write_text(page(f"Hello\n{IMAGE}"), "utf-8")
    (folder / "odd.json").write_text("{}")
    clean = Checker(Renderer(folder)).check_folder().findings
    for file in folder.rglob("*.*"):
        if file.suffix != ".png":
            file.write_text(file.read_text("utf-8"), "utf-8-sig", newline="\r\n")
    assert Checker(Renderer(folder)).check_folder().findings == clean
    assert [(f.rule, f.line) for f in clean] == [("missing-locale", None), ("missing-alt", 6)]


PIECES = (
    *("<a ", "<img ", "<table>", "</table>", "<style>", "</style>", "<div ", "</", ">", "/>", "<"),
    *("href=", "src=", "srcset=", "style=", "lang", '"', "'", "url(", ")", "{", "}", ":", ";", " "),
    *("<!--", "-->", "<!--[if mso]>", "<![endif]-->", "{{ v }}", "{{ v|safe }}", "?q=", "\n", "\\"),
    *("display:grid", "float:left", "p", "::before", "http://", "a.png", "&", "[", "@"),
)


@given(st.lists(st.sampled_from(PIECES), max_size=30), st.sampled_from(["", "a&b", "<b>", "/x"]))
def test_any_markup_gives_findings_that_point_into_its_file(pieces, value):
    files = {**email("".join(pieces), {"v": value}), "a.txt": "x"}
    for finding in check(files):
        assert 1 <= (finding.line or 1) <= files[finding.file].count("\n") + 1


@pytest.mark.parametrize(
    "body",
    [
        '<a href="{{ url }}">Go</a>\n{{ one }}\n{{ user.two }}',
        '{% macro go(to) %}<a href="{{ to }}">Go</a>{% endmacro %}{{ go(url) }}\n{{ one }}\n'
        "{% if url == '' %}{{ user.two }}{% endif %}",
    ],
)
def test_an_empty_link_hides_no_missing_variable(body):
    found = check(email(body, {"url": "", "user": {}}))
    assert [(f.rule, f.line) for f in found] == [
        ("empty-url", 5),
        ("missing-variable", 6),
        ("missing-variable", 7),
    ]


def test_a_layout_that_handlebars_would_go_without_is_an_error():
    finding = only({"a.hbs": page("{{#> Frame}}Hi{{/Frame}}"), "a.json": "{}"})
    assert (finding.rule, finding.severity, finding.line) == ("missing-file", "error", 5)


def test_a_bug_in_a_rule_is_reported_even_beside_another_fault(monkeypatch):
    broken = rule("broken", "warning", View, "")(lambda view: {}["oops"])
    monkeypatch.setattr(RULES, "known", RULES.known | {"broken": broken})
    [finding] = [f for f in check(email("{{ absent }}")) if f.rule == "render-error"]
    assert "a bug in mailstudio or in an added rule: KeyError('oops')" in finding.message


def test_what_an_object_lacks_hides_no_missing_variable():
    checker = checker_of(email("{{ user.nick }}\n{{ other }}"))
    found = checker.check_render("a", None, {"user": SimpleNamespace()})
    assert [(f.rule, f.line) for f in found] == [("missing-variable", 5), ("missing-variable", 6)]


def test_a_browser_that_fails_stops_the_run_and_blames_no_email():
    def viewer(view, fixture):
        raise BrowserError("it has crashed")

    with pytest.raises(BrowserError):
        list(checker_of(email("Hi")).check_each(["a"], viewer))


def test_a_slot_that_the_email_fills_inline_is_no_missing_file():
    body = page('{{#> frame}}{{#*inline "content"}}Hi{{/inline}}{{/frame}}')
    assert check({"a.hbs": body, "_frame.hbs": "{{> content}}", "a.json": "{}"}) == []
