import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner

from studio.check.browser.chromium import BROWSER_SETTING, find_browser
from studio.cli import check_command, main
from studio.resources import EXAMPLES
from tests.support.checking import email, page
from tests.support.folders import write_files
from tests.support.needs import missing

WARNS = email('<img src="https://example.com/a.png">')
FAILS = email('<a href="/a,b%">x</a>')


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "emails").mkdir()

    def run(files, *options):
        write_files(tmp_path / "emails", files)
        return CliRunner().invoke(main, ["check", *options], catch_exceptions=False)

    return run


def in_own_process(*arguments):
    """Playwright cannot start twice in one thread, and other tests keep it running."""
    if not find_browser():
        missing("needs Chrome or Chromium")
    command = [sys.executable, "-m", "studio", "check", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize(
    ("files", "options", "status"),
    [
        (email("x"), ["--strict"], 0),
        (WARNS, [], 0),
        (WARNS, ["--strict"], 1),
        (FAILS, [], 1),
        ({}, [], 1),
        (email("x"), ["--update"], 2),
        (email("x"), ["nowhere"], 2),
    ],
)
def test_the_exit_status(check, files, options, status):
    assert check(files, *options).exit_code == status


def test_text_shows_the_place_the_source_and_what_to_do(check):
    lines = check(FAILS).stdout.splitlines()
    assert lines[:3] == [
        "emails/a.html:5: error [relative-url]",
        "  the link /a,b% is relative",
        '     5 | <a href="/a,b%">x</a>',
    ]
    assert lines[3].startswith("  Fix: ")
    assert lines[-1].startswith("Failed: 1 error in 1 email (1 render, ")


@pytest.mark.parametrize("fault", ['<a href="">x</a>', "{{ absent }}", "{{ bio|safe }}"])
def test_the_excerpt_of_a_long_line_shows_the_fault(check, fault):
    assert fault in check(email("word " * 100 + fault, {"bio": "x"})).stdout


def test_json_has_the_findings_and_a_summary(check):
    report = json.loads(check(FAILS, "--format", "json").stdout)
    assert report["findings"][0].items() >= {
        ("rule", "relative-url"),
        ("severity", "error"),
        ("template", "a"),
        ("locale", "en"),
        ("fixture", "default"),
        ("file", "a.html"),
        ("line", 5),
        ("message", "the link /a,b% is relative"),
    }
    assert report["summary"].items() >= {("errors", 1), ("warnings", 0), ("passed", False)}


def test_github_annotations_are_escaped_and_name_the_file_from_the_repository(check):
    files = {"a,b.html": FAILS["a.html"], "a,b.json": "{}"}
    [annotation, _] = check(files, "--format=github").stdout.splitlines()
    assert annotation.startswith(
        "::error file=emails/a%2Cb.html,line=5,col=10,title=relative-url::the link /a,b%25 is"
    )


def test_github_paths_start_at_the_repository_from_any_folder(check, tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path / "emails")
    assert check(FAILS, ".", "--format=github").stdout.startswith("::error file=emails/a.html,")


@pytest.mark.parametrize(("options", "failures"), [([], ["a"]), (["--strict"], ["a", "b"])])
def test_junit_has_a_case_for_each_email(check, options, failures):
    files = {
        **FAILS,
        "b.html": WARNS["a.html"],
        "c.html": page("x"),
        "b.json": "{}",
        "c.json": "{}",
    }
    suites = ElementTree.fromstring(check(files, "--format=junit", *options).stdout)
    assert [case.get("name") for case in suites.iter("testcase")] == ["a", "b", "c"]
    assert [case.get("name") for case in suites.findall(".//testcase[failure]")] == failures
    assert suites.get("failures") == str(len(failures))


@pytest.mark.parametrize("form", ["text", "github", "junit"])
def test_control_characters_in_a_fixture_stay_out_of_the_output(check, form):
    files = email('<a href="{{ url }}">x</a>', {"url": "a\x1b]0;x\x07\n::notice::x"})
    output = check(files, "--format", form).stdout
    assert "relative-url" in output
    assert not any(text in output for text in ("\x1b", "\x07", "\n::notice"))


def test_an_unreadable_config_is_a_finding_in_the_chosen_format(check):
    result = check({**email("x"), "mailstudio.toml": "\nengin = 'jinja'"}, "--format=json")
    [finding] = json.loads(result.stdout)["findings"]
    assert (finding["rule"], finding["line"], result.exit_code) == ("invalid-config", 2, 1)


def test_a_config_from_elsewhere_is_named_as_it_was_given(check, tmp_path):
    (tmp_path / "ci.toml").write_text('[check.rules]\nnope = "off"')
    assert check(email("x"), "--config=ci.toml").stdout.startswith("ci.toml:2: error")


def test_several_processes_find_what_one_does(check):
    files = {f"e{n}.html": (WARNS if n % 3 else FAILS)["a.html"] for n in range(20)}
    files |= {f"e{n}.json": "{}" for n in range(20)}
    files |= {"_unused.html": "x", "e0.txt": "---\nfrom: nobody\n---\nx"}
    one, two = (json.loads(check(files, "--format=json", f"--jobs={n}").stdout) for n in (1, 2))
    assert sum(1 + len(each["other_files"]) for each in one["findings"]) == 22
    assert two["findings"] == one["findings"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_helpers_that_print_or_exit_spoil_neither_the_report_nor_the_status(tmp_path, jobs):
    helpers = "import sys\nprint('loading')\nALL = {'quit': lambda n: print('bye') or sys.exit(0)}"
    write_files(tmp_path, {**email("{{ 1|quit }}"), "helpers.py": helpers})
    options = ["--helpers=helpers.py:ALL", "--format=json", f"--jobs={jobs}"]
    command = [sys.executable, "-m", "studio", "check", str(tmp_path), *options]
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    [finding] = json.loads(result.stdout)["findings"]
    assert (finding["rule"], result.returncode) == ("render-error", 1)


def test_a_finding_quotes_what_a_failing_helper_said(check):
    files = {**email("{{ 'many'|count }}"), "helpers.py": "ALL = {'count': int}"}
    assert "invalid literal" in check(files, "--helpers=helpers.py:ALL").output


def test_a_long_run_on_a_terminal_shows_progress_and_loses_nothing(monkeypatch, capsys):
    monkeypatch.setattr(check_command, "_PATIENCE_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    assert list(check_command._with_progress(iter("abc"), 3)) == ["a", "b", "c"]
    assert "Checking" in capsys.readouterr().err


def test_a_missing_browser_is_explained(monkeypatch):
    command = [sys.executable, "-m", "studio", "check", str(EXAMPLES), "--browser"]
    monkeypatch.setenv(BROWSER_SETTING, "no-such-browser")
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert result.returncode == 1
    assert result.stderr.startswith(f"Error: {BROWSER_SETTING} is 'no-such-browser'")


def test_snapshots_fail_until_they_are_approved(check):
    check(email("x"))
    assert "no approved screenshot" in in_own_process("--snapshots=shots").stdout
    assert in_own_process("--snapshots=shots", "--update").returncode == 0
    assert in_own_process("--snapshots=shots").returncode == 0


def test_the_example_emails_pass_strictly_in_a_browser():
    result = in_own_process(EXAMPLES, "--strict", "--browser")
    assert result.returncode == 0, result.stdout + result.stderr
