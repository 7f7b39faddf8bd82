"""A React Email component that uses Tailwind, from the studio to the recipient."""

import json
import subprocess
import sys
from datetime import date
from email import message_from_bytes, policy

import pytest
from playwright.sync_api import expect

from studio.project.folder import Project
from studio.web.app import create_app
from studio.web.services import Studio
from studio.worker import MailQueue
from tests.support import node
from tests.support.browser import chromium, shown, studio
from tests.support.smtp import smtp_server


@pytest.fixture
def folder(tmp_path):
    return node.react_emails(tmp_path / "emails")


def mailstudio(*arguments, status=0):
    command = [sys.executable, "-m", "studio", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def test_it_previews_and_reloads(folder):
    with chromium() as browser, studio(folder) as server:
        page = browser.new_page()
        page.goto(f"{server.url}/preview/welcome")
        expect(shown(page, "h1")).to_have_text("Hello Sample Sam")
        expect(shown(page, "a")).to_have_css("background-color", "rgb(20, 83, 45)")

        edit(folder / "components/action.tsx", "#14532d", "#010203")
        expect(shown(page, "a")).to_have_css("background-color", "rgb(1, 2, 3)")

        edit(folder / "components/action.tsx", "</Button>", "</Butto>")
        expect(page.locator("#overlay")).to_contain_text("components/action.tsx:7")
        edit(folder / "components/action.tsx", "</Butto>", "</Button>")
        expect(page.locator("#overlay")).to_have_count(0)

        edit(folder / "welcome.tsx", "Sample Sam", "Joan")
        expect(shown(page, "h1")).to_have_text("Hello Joan")


def test_saving_its_context_makes_a_fixture_and_leaves_the_component_alone(folder):
    component = (folder / "welcome.tsx").read_text()
    client = create_app(Studio(Project(folder))).test_client()

    client.post("/save/welcome", headers={"Origin": "http://localhost"})

    assert "name: Sample Sam" in (folder / "welcome.yaml").read_text()
    assert (folder / "welcome.tsx").read_text() == component


def test_it_is_checked_with_its_preview_props(folder):
    mailstudio("check", folder)

    edit(folder / "welcome.tsx", "https://example.com/start", "javascript:go()")

    findings = json.loads(mailstudio("check", folder, "--format=json", status=1))["findings"]
    [error] = [finding for finding in findings if finding["severity"] == "error"]
    assert (error["template"], error["fixture"]) == ("welcome", "default")
    assert "javascript: URL" in error["message"]


def test_the_worker_delivers_it_from_a_bundle_once_code_is_allowed(folder, tmp_path):
    bundle, queue_url = tmp_path / "mail.bundle", f"sqlite:///{tmp_path}/mail.db"
    mailstudio("export", folder, "-o", bundle)
    folder.rename(tmp_path / "gone")
    with MailQueue(queue_url) as queue:
        context = {"name": "Ada", "url": "https://example.com/go", "since": date(2031, 1, 2)}
        queue.enqueue("welcome", context, to="ada@example.com")

    with smtp_server() as server:
        worker = ["worker", bundle, "--queue", queue_url, "--smtp", server.url, "--burst"]
        worker += ["--from", "shop@example.com"]
        assert "--allow-code" in mailstudio(*worker, status=1)
        mailstudio(*worker, "--allow-code")
        [received] = server.messages

    message = message_from_bytes(received.data, policy=policy.default)
    assert message["Subject"] == "Welcome, Ada"
    assert "background-color:rgb(20,83,45)" in message.get_body(["html"]).get_content()
    assert "With us since Jan 2, 2031." in message.get_body(["plain"]).get_content()
    assert "image/png" in [part.get_content_type() for part in message.walk()]
