import json
import re
import shutil
import sys
import tomllib

import pytest
from click.testing import CliRunner

from renderers import Renderer
from studio.cli import main
from tests.support.corpus import CORPUS
from tests.support.folders import write_files


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def adopt(folder, files):
    """Gives the config that it writes."""
    result = run("adopt", str(write_files(folder, files)))
    assert result.exit_code == 0, result.output
    return tomllib.loads((folder / "mailstudio.toml").read_text("utf-8"))


def errors():
    findings = json.loads(run("check", "--format", "json").stdout)["findings"]
    return [finding for finding in findings if finding["severity"] == "error"]


def listed():
    return [email["name"] for email in json.loads(run("list", "--json").stdout)]


def test_check_then_reports_only_the_helpers_until_they_are_supplied(tmp_path):
    source = "{{#if vip}}<a href='{{site}}'>{{money total}} {{as-day paid}}</a>{{/if}}"
    files = {"a.html": source, "b.html": source}
    write_files(tmp_path, files)
    assert [finding["rule"] for finding in errors()] == ["wrong-engine"]
    assert adopt(tmp_path, files) == {"engine": "handlebars", "helpers": "mail_helpers:HELPERS"}
    assert [finding["rule"] for finding in errors()] == ["unknown-helper"] * 2

    stub = tmp_path / "mail_helpers.py"
    written = stub.read_text().replace("raise NotImplementedError", "return 'x'")
    stub.write_text(written.replace("# '", "'"))
    assert errors() == []


def test_it_overwrites_nothing_and_says_what_to_add_to_a_config(tmp_path):
    files = {
        "a.html": "{{ total | money: 2 }}",
        "a.yaml": "total: 1",
        "mailstudio.toml": "# Mine",
        "mail_helpers.py": "# Mine",
    }
    output = run("adopt", str(write_files(tmp_path, files))).output
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == files
    assert 'engine = "liquid"' in output


def test_a_second_run_changes_nothing(tmp_path):
    adopt(tmp_path, {"a.txt": "{{ name|shout }}", "b/body.txt": "{{ day.strftime('%Y') }}"})
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    assert "Wrote" not in run("adopt").output
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_a_context_with_functions_is_drafted_in_python(tmp_path):
    config = adopt(tmp_path, {"a.html": """<a href="{{ request.route_url('x') }}">Go</a>"""})
    assert config["fixtures"] == "mail_previews:FIXTURES"
    assert errors() == []


def test_catalogues_in_another_folder_are_named(tmp_path):
    files = {"a.txt": "{{ _('Hi') }}", "i18n/de/LC_MESSAGES/app.po": 'msgid "Hi"\nmsgstr "Hallo"'}
    assert adopt(tmp_path, files)["translations"] == "i18n"
    assert run("render", "a", "--locale", "de").output == "Hallo\n"


PAGE = "{% extends 'site.html' %}{% block b %}{% include 'menu.html' %}{% endblock %}"
SITE = {"site.html": "<script></script>{% block b %}{% endblock %}", "menu.html": "Menu"}


@pytest.mark.parametrize(
    ("files", "emails"),
    [
        ({"src/a.html": "x", "dist/a.html": "x", "build_production/a.html": "x"}, ["src/a"]),
        ({"dist/a.html": "x"}, ["dist/a"]),
        ({"email/a.txt": "x", "messages/saved.txt": "x"}, ["email/a"]),
        (SITE | {"home.html": PAGE, "about.html": "Us", "shop/mail/a.html": "x"}, ["shop/mail/a"]),
        (SITE | {"home.html": PAGE, "done.html": "Done", "a.html": "x", "a.txt": "x"}, ["a"]),
        (SITE | {"email/list.html": PAGE, "mails/a.html": "x"}, ["mails/a"]),
        ({"a.txt": "{{ x }}", "tests/a.txt": "1"}, ["a"]),
        (SITE | {"home[1].html": PAGE, "a.html": "x"}, ["a"]),
        (
            {f"{name}.html": "x" for name in "abcde"} | {"a.txt": "x", "join.html": "<form>"},
            list("abcde"),
        ),
    ],
)
def test_pages_and_build_output_are_excluded(tmp_path, files, emails):
    adopt(tmp_path, files)
    assert listed() == emails


def test_among_many_pages_it_names_the_emails_to_keep(tmp_path):
    files = SITE | {f"{app}/page.html": PAGE for app in "abcd"} | {"a/email/hi.html": "x"}
    assert adopt(tmp_path, files)["exclude"] == ["/*", "!a/email"]


def test_only_the_search_paths_that_emails_need_are_written(tmp_path):
    files = {
        "core/templates/mail_base.txt": "x",
        "shop/templates/email/a.txt": "{% extends 'mail_base.txt' %}",
        "shop/templates/home.html": "{% extends 'site.html' %}",
        "theme/site.html": "<form>",
    }
    assert adopt(tmp_path, files)["search_paths"] == ["core/templates"]


def test_a_broken_email_is_named_and_the_others_are_adopted(tmp_path):
    output = run(
        "adopt", str(write_files(tmp_path, {"a.txt": "{% if %}", "b.txt": "{{ n }}"}))
    ).output
    assert "Mend a.txt:1" in output
    assert (tmp_path / "b.json").exists()


#: The helpers that each set lacks, and the rules that find real faults in its own text.
LEFT_IN_CORPUS = {
    "dispatch": {"datetime"},
    "mailgun": {"empty-url"},
    "notifo": {"leftover-tag"},
    "saleor": {"format_address", "price", "leftover-tag"},
    "sendgrid": {"leftover-tag", "relative-url"},
    "shopify-ink": {
        "money",
        "money_with_currency",
        "money_without_trailing_zeros",
        "product_img_url",
    },
    "synapse": {"format_ts", "mxc_to_http"},
    "unleash": {"leftover-tag"},
    "warehouse": set(),
}


@pytest.mark.parametrize("root", LEFT_IN_CORPUS)
def test_a_bare_copy_of_a_real_set_shows_and_then_lacks_only_what_it_really_lacks(root, tmp_path):
    bare = shutil.ignore_patterns("*.json", "*.toml")
    shutil.copytree(CORPUS / root, tmp_path, ignore=bare, dirs_exist_ok=True)
    for name in listed():
        result = run("render", name, "--format", "text")
        assert result.exit_code == 0 and result.stdout.strip(), result.output
    adopt(tmp_path, {})
    found = errors()
    helpers = {
        re.search("'(.*?)'", f["message"])[1] for f in found if f["rule"] == "unknown-helper"
    }
    assert helpers | {f["rule"] for f in found} - {"unknown-helper"} == LEFT_IN_CORPUS[root]
    assert not [finding for finding in found if "it comes from" in finding["message"]]


@pytest.mark.parametrize(
    ("name", "subject", "html", "text"),
    [
        ("mail/login", "mail/login-head.html", "mail/login-rich.html", "mail/login-plain.html"),
        ("login", "subjects/login.txt", "html/login.html", "text/login.txt"),
        ("login", "subject_login.txt", "body_login.html", "body_login.txt"),
    ],
)
def test_files_with_odd_names_are_proposed_as_one_email(tmp_path, name, subject, html, text):
    files = {subject: "Hi {{ name }}\n", html: "<p>Rich</p>", text: "Plain"}
    assert adopt(tmp_path, files)["emails"] == {
        name: {"subject": subject, "html": html, "text": text}
    }
    assert (listed(), errors()) == ([name], [])


def test_names_that_code_registers_are_proposed_as_aliases(tmp_path):
    files = {
        "a.hbs": "{{#> Frame}}Hi {{> EmailFooter}}{{/Frame}}",
        "layouts/full.html.hbs": "[{{> @partial-block}}]",
        "shared/footer.hbs": "Bye",
    }
    assert adopt(tmp_path, files)["aliases"] == {
        "Frame": "layouts/full.html.hbs",
        "EmailFooter": "shared/footer.hbs",
    }
    assert run("render", "a", "--format", "text").stdout.strip() == "[Hi Bye]"


def test_an_alias_that_cannot_be_told_is_left_to_do(tmp_path):
    output = run("adopt", str(write_files(tmp_path, {"a.hbs": "{{#> Frame}}Hi{{/Frame}}"}))).output
    assert "Name the file of the partial Frame (a.hbs:1) under [aliases]" in output


def test_check_names_the_emails_whose_drafts_nobody_has_edited(tmp_path):
    files = {f"{name}.txt": "Hi {{ user.name }}" for name in "abcdef"}
    adopt(tmp_path, files | {"static.txt": "Hi", "code.txt": "{{ request.route_url('x') }}"})
    (tmp_path / "b.json").write_text((tmp_path / "b.json").read_text().replace("Ada", "Bo"))
    assert "Seen in a, c, code, d, e, f." in run("check").output


def test_before_adoption_emails_are_listed_ahead_of_pages(tmp_path):
    write_files(
        tmp_path, SITE | {"about.html": PAGE, "terms.md": "{{ x }}", "shop/email/a.html": "x"}
    )
    assert listed() == ["shop/email/a", "about", "terms"]


@pytest.mark.parametrize(
    ("files", "engine"),
    [
        ({"manage.py": "", "templates/a.txt": "{{ user.get_full_name }}"}, "django"),
        ({"manage.py": "", "templates/a.txt": "{{ user.get_full_name() }}"}, "jinja"),
        ({"templates/a.txt": "{{ user.name }}"}, "jinja"),
    ],
)
def test_templates_that_could_be_either_are_djangos_in_a_django_project(tmp_path, files, engine):
    write_files(tmp_path, files)
    assert adopt(tmp_path / "templates", {})["engine"] == engine


def test_a_folder_whose_files_are_named_for_their_parts_is_one_email(tmp_path):
    files = {"order/subject.txt": "Order", "order/html.html": "<p>Hi</p>", "order/text.txt": "Ho"}
    run("adopt", str(write_files(tmp_path, files)))
    email = Renderer(tmp_path).render("order")
    assert (email.subject, "<p>Hi</p>" in email.html, email.text) == ("Order", True, "Ho")
