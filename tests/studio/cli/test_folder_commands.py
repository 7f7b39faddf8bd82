"""init, list, render and export."""

import json
import sys
from email import message_from_bytes, policy

import pytest
from click.testing import CliRunner

from studio.cli import COMMANDS, main
from tests.support.folders import write_files


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(line, status=0, **options):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False, **options)
    assert result.exit_code == status, result.output
    return result


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(command):
    assert command in run("--help").output
    assert "Usage:" in run(f"{command} --help").output


def test_init_makes_a_folder_that_lists_and_renders_and_is_never_overwritten(tmp_path):
    run("init")
    assert "orders/shipped" in run("list").output
    assert "Ada" in run("render emails welcome --format subject").output
    (tmp_path / "emails/mailstudio.toml").write_text("# mine")
    assert "already has" in run("init", status=1).output
    assert (tmp_path / "emails/mailstudio.toml").read_text() == "# mine"


@pytest.fixture
def folder(tmp_path):
    files = {
        "t.html": "---\nsubject: Für {{ name }}\n---\n<p>Hi {{ name }}</p>",
        "t.de.html": "<p>Hallo {{ name }}</p>",
        "t.json": '{"name": "Ada"}',
        "t.vip.yaml": "name: Grace",
    }
    return write_files(tmp_path / "f", files)


def test_render_gives_each_format(folder):
    assert "<p>Hi Ada</p>" in run("render f t").output
    assert run("render f t --fixture vip --locale de --format text").output == "Hallo Grace\n"
    assert run("render f t --data - --format subject", input='{"name": "Z"}').output == "Für Z\n"
    assert json.loads(run("render f t --format json").output)["subject"] == "Für Ada"
    message = message_from_bytes(run("render f t --format eml").stdout_bytes, policy=policy.SMTP)
    assert message["Subject"] == "Für Ada"


def test_init_gives_a_command_that_can_be_pasted():
    assert 'mailstudio serve "my mail"' in CliRunner().invoke(main, ["init", "my mail"]).output


def test_render_drafts_a_context_and_shows_stand_ins_and_says_so(folder):
    write_files(folder, {"bare.html": "{{ name }}", "t.html": "{{ other }}"})
    drafted, lacking = run("render f bare --format text"), run("render f t --format text")
    assert (drafted.stdout, lacking.stdout) == ("Ada\n", "⟦other⟧\n")
    assert "no fixture, so its values are made up" in drafted.stderr
    assert "a stand-in shows for the variable other (t.html:1)" in lacking.stderr


def test_list_gives_json(folder):
    [email] = json.loads(run("list f --json").output)
    assert (email["locales"], email["fixtures"]) == (["de", "en"], ["default", "vip"])


def test_template_faults_exit_1_and_wrong_usage_exits_2(folder):
    write_files(folder, {"bad.html": "---\nfrom: nobody\n---\n", "empty.json": "{}"})
    assert "no email 'x'" in run("render f x", status=1).output
    assert "t.html:2" in run("render f t --data f/empty.json", status=1).output
    assert "nobody" in run("render f bad --format eml", status=1).output
    assert "Did you mean 'vip'" in run("render f t --fixture vi", status=2).output
    run("render absent t", status=2)
    run("export f", status=2)


def test_a_folder_opens_with_outside_settings(tmp_path):
    files = {"f/t.html": "{{#if x}}{{up x}}{{/if}}", "h.py": "H = {'up': str.upper}"}
    config = 'engine = "handlebars"\nhelpers = "h:H"\n[globals]\nx = "a"'
    write_files(tmp_path, files | {"c.toml": config, "d.json": '{"x": "b"}'})
    assert run("render f t --config c.toml --format text").output == "A\n"
    options = "--engine handlebars --helpers h:H --data d.json"
    assert run(f"render f t {options} --format text").output == "B\n"


def test_export_against_an_old_bundle_refuses_what_would_break_queued_jobs(folder, tmp_path):
    run("export f -o mail.bundle")
    before = (tmp_path / "mail.bundle").read_bytes()
    assert "Nothing changed" in run("export f --against mail.bundle").output
    write_files(folder, {"t.de.html": "{{ title }}"})
    output = run("export f -o mail.bundle --against mail.bundle", status=1).output
    assert "now requires title" in output
    assert (tmp_path / "mail.bundle").read_bytes() == before


def test_export_writes_static_files_for_review(folder, tmp_path):
    write_files(folder, {"t.de.html": '<img src="logo.png">{{ name }}', "logo.png": b"PNG"})
    run("export f --format html -o out")
    page = tmp_path / "out/t/de/vip.html"
    assert '<img src="../../_images/logo.png">Grace' in page.read_text("utf-8")
    assert (tmp_path / "out/_images/logo.png").read_bytes() == b"PNG"
    assert (tmp_path / "out/t/en/default.subject.txt").read_text("utf-8") == "Für Ada\n"


def test_review_files_are_drafted_without_a_fixture_and_always_read_as_utf8(tmp_path):
    write_files(tmp_path, {"f/t.html": '<meta charset="iso-8859-1">Grüße, {{ first_name }}'})
    assert "Wrote 1 render to" in run("export f --format html -o out").output
    page = (tmp_path / "out/t/en/default.html").read_text("utf-8")
    assert page == '<meta charset="utf-8">Grüße, Ada'


def test_review_files_are_not_written_where_they_would_become_emails(folder):
    assert "inside the template folder" in run("export f --format html -o f/out", status=1).output
    assert not (folder / "out").exists()
    write_files(folder, {"mailstudio.toml": 'exclude = ["out"]'})
    run("export f --format html -o f/out")
    assert len(json.loads(run("list f --json").output)) == 1


def test_helpers_in_an_application_package_can_import_their_neighbours(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    files = {
        "f/t.txt": "{{ 'a'|up }}",
        "helped_app/words.py": "up = str.upper",
        "helped_app/mail.py": "from .words import up\nclass Mail: HELPERS = {'up': up}",
    }
    write_files(tmp_path, files)
    assert run("render f t --helpers helped_app.mail:Mail.HELPERS").output == "A\n"


def test_a_mistyped_command_gets_the_nearest_one():
    assert "Did you mean 'check'?" in run("chek", status=2).output


@pytest.mark.parametrize(
    ("file", "source"), [("t.txt", "{{ 1|f }}"), ("t.hbs", "{{f 1}}"), ("t.liquid", "{{ 1 | f }}")]
)
def test_what_a_failing_helper_said_is_shown(tmp_path, file, source):
    write_files(tmp_path, {file: source, "h.py": "H = {'f': lambda value: int('many')}"})
    assert "ValueError: invalid literal" in run("render . t --helpers h:H", status=1).output


def test_a_package_with_templates_finds_its_own_helpers_from_inside(tmp_path, monkeypatch):
    files = {
        "__init__.py": "",
        "case.py": "shout = str.upper",
        "filters.py": "from .case import shout\nALL = {'shout': shout}",
        "mailstudio.toml": 'helpers = "opened_app.filters:ALL"',
        "t.txt": "{{ 'a'|shout }}",
    }
    monkeypatch.chdir(write_files(tmp_path / "opened_app", files))
    monkeypatch.setattr("sys.path", [*sys.path])
    assert run("render . t").output == "A\n"


@pytest.mark.parametrize(
    ("config", "problem"),
    [
        ("\n[globals]\na" + ".a" * 12000 + " = 1", ":3: a dotted name has at most 16 parts"),
        ("[globals" + " . 'a' . \"b\"" * 8 + "]", ":1: a dotted name has at most 16 parts"),
        ("#" * 200_000, ": a config has at most 131,072 characters"),
    ],
    ids=["key", "table", "size"],
)
def test_a_config_that_would_be_slow_to_parse_is_refused(tmp_path, config, problem):
    write_files(tmp_path, {"mailstudio.toml": config})
    assert f"mailstudio.toml{problem}" in run("list", status=1).output


@pytest.mark.parametrize(("value", "advice"), [("NaN", "NaN"), ("1,5", "such as 1234.5")])
def test_what_cannot_be_formatted_as_a_number_says_why(tmp_path, value, advice):
    write_files(tmp_path, {"t.txt": "{{ v|format_number }}", "t.json": json.dumps({"v": value})})
    assert advice in run("render . t", status=1).output
