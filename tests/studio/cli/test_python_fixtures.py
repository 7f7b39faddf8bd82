"""The application's own code, named in the config, as each command uses it."""

import sys

import pytest
from click.testing import CliRunner

from renderers import Renderer
from studio.cli import main
from tests.support.folders import write_files
from tests.support.smtp import smtp_server

FILES = {
    "mailstudio.toml": 'fixtures = "previews:FIXTURES"\nhelpers = "filters:HELPERS"\n'
    'from = "shop@example.com"',
    "previews.py": """from dataclasses import dataclass

class User:
    def __init__(self, name): self.name = name
    def greeting(self): return f"Hi {self.name}"

@dataclass
class Welcome:
    user: User
    link: object = lambda path: f"https://example.com/{path}"

def vip():
    return Welcome(User("Grace"))

FIXTURES = {"welcome": vars(Welcome(User("Ada"))), "welcome.vip": vip}
""",
    "filters.py": """from types import SimpleNamespace
from renderers.formats import gettext
from shop_words import BYE

HELPERS = {"site": SimpleNamespace(name="Shop"), "bye": lambda: gettext(BYE)}
""",
    "shop_words.py": "BYE = 'Bye'",
    "welcome.txt": "---\nsubject: {{ _('Hello') }}\n---\n"
    "{{ user.greeting() }} {{ link('go') }} {{ bye() }} {{ site.name }}",
    "other.txt": "---\nsubject: {{ _('Hello') }}\n---\n{{ n }}",
    "other.json": '{"n": 1}',
    "_locales/de.po": 'msgid "Bye"\nmsgstr "Tschüss"\n\nmsgid "Hello"\nmsgstr "Hallo"',
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield write_files(tmp_path / "emails", FILES)
    sys.modules.pop("shop_words", None)


def run(line, status=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_render_takes_objects_and_factories_and_helpers_speak_the_emails_language():
    assert "default, vip" in run("list")
    assert run("render welcome") == "Hi Ada https://example.com/go Bye Shop\n"
    assert run("render welcome --fixture vip --locale de").split()[1::2] == ["Grace", "Tschüss"]


def test_send_takes_them():
    with smtp_server() as server:
        run(f"send welcome --fixture vip --to a@example.com --smtp {server.url}")
        assert "Hi Grace" in server.messages[0].parsed.get_content()


def test_a_function_that_a_fixture_brings_is_no_unknown_helper(folder):
    run("check")
    run("export -o mail.bundle")
    write_files(folder, {"other.txt": "---\nsubject: Hi\n---\n{{ link('go') }}"})
    assert "other.txt:4: error [unknown-helper]" in run("check", status=1)


def test_one_in_python_wins_over_a_file_of_its_name(folder):
    write_files(folder, {"welcome.json": "{}", "welcome.late.json": "{}"})
    fixtures = Renderer(folder).fixtures("welcome")
    assert {f.name: f.is_python for f in fixtures} == {"default": True, "late": False, "vip": True}


def test_a_render_never_imports_them(folder):
    write_files(folder, {"previews.py": "raise SystemExit"})
    assert Renderer(folder).render("other", {"n": 2}).text == "2"


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("previews.py", "\n1 / 0"),
        ("previews.py", "\ndef broken(:"),
        ("filters.py", "\nimport no_such_module"),
        ("mailstudio.toml", "\nstrict = 'yes'"),
        ("mailstudio.toml", "\nfixtures = 'previews:NOPE'"),
        ("mailstudio.toml", "\nlayuot = 'a'"),
        ("mailstudio.toml", "\nengine = jinja"),
    ],
)
def test_a_wrong_setting_or_module_is_named_by_line_and_the_other_emails_open(folder, file, text):
    write_files(folder, {file: text})
    problem, *_, email = run("render other", status=1).splitlines()
    assert f"{file}:2: " in problem
    assert email == "1"
    assert f"{file}:2" in run("check", status=1)


def test_a_factory_that_raises_fails_only_its_own_fixture(folder):
    write_files(folder, {"previews.py": FILES["previews.py"].replace('User("Grace")', "1 / 0")})
    assert "previews.py:13: the fixture 'welcome.vip' failed" in run(
        "render welcome --fixture vip", 1
    )
    assert "Hi Ada" in run("render welcome")
