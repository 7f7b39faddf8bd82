"""A built wheel works by itself, in a clean environment outside the checkout."""

import json
import os
import socket
import subprocess
import sys
import time
import venv
from urllib.error import URLError
from urllib.request import urlopen

import pytest

from tests.support.needs import REPOSITORY
from tests.support.smtp import smtp_server

pytestmark = pytest.mark.skipif(
    not os.environ.get("CI"), reason="downloads every dependency; set CI=true to run it"
)


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    home = tmp_path_factory.mktemp("installed")
    pip = ["-m", "pip", "--quiet"]
    subprocess.run([sys.executable, *pip, "wheel", "--no-deps", "-w", home, REPOSITORY], check=True)
    venv.create(home / "venv", with_pip=True)
    folder = home / "venv" / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run([folder / "python", *pip, "install", *home.glob("*.whl")], check=True)
    return folder


@pytest.fixture
def run(programs, tmp_path):
    def run(program, *arguments, status=0, **options):
        result = subprocess.run(
            [programs / program, *arguments],
            cwd=tmp_path,
            capture_output=True,
            text=True,
            **options,
        )
        assert result.returncode == status, result.stdout + result.stderr
        return result.stdout + result.stderr

    run("mailstudio", "init")
    return run


def test_an_email_goes_from_init_to_the_smtp_server(run):
    job = json.dumps({"template": "welcome", "context": {"name": "Ada"}, "to": "a@example.com"})
    queue = ("--queue", "sqlite:///mail.db")
    run("mailstudio", "check", "--strict")
    run("mailstudio", "export", "-o", "mail.bundle")
    run("mailstudio", "enqueue", *queue, input=job)
    with smtp_server() as server:
        run("mailstudio", "send", "emails", "digest", "--to", "a@example.com", "--smtp", server.url)
        run("mailstudio", "worker", "mail.bundle", *queue, "--smtp", server.url, "--burst")
        assert len(server.messages) == 2


def test_the_studio_has_its_static_files(run, programs, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def get(path):
        with urlopen(f"http://127.0.0.1:{port}{path}") as response:
            return response.read().decode()

    command = [programs / "mailstudio", "serve", "--port", str(port), "--no-open"]
    with subprocess.Popen(command, cwd=tmp_path) as studio:
        try:
            for _ in range(300):
                try:
                    page = get("/preview/welcome")
                    break
                except URLError:
                    time.sleep(0.1)
            assert "Welcome to Fernway" in page
            assert "htmx" in get("/static/vendor/htmx.min.js")
        finally:
            studio.terminate()


def test_the_library_is_typed_and_loads_nothing_of_the_application(run):
    program = """
import sys, importlib.resources, renderers
renderers.Renderer("emails").render("welcome", {"name": "Ada"})
for package in ("renderers", "studio"):
    assert importlib.resources.files(package).joinpath("py.typed").is_file()
del sys.modules["studio"]
print(sorted(name for name in sys.modules if name.split(".")[0] in sys.argv))
"""
    unwanted = ("studio", "flask", "click", "playwright", "sqlite3", "bullmq", "pymongo")
    assert run("python", "-c", program, *unwanted).strip() == "[]"


def test_the_wheel_credits_what_it_carries(programs):
    [notices] = programs.parent.glob("[Ll]ib/**/mailstudio-*/*/NOTICES.md")
    assert "Permission is hereby granted" in notices.read_text("utf-8")


def test_a_missing_extra_gives_the_command_that_installs_it(run):
    assert '-m pip install "pillow' in run("mailstudio", "check", "--browser", status=1)
