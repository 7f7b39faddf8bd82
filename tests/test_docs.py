"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys

import pytest

from tests.support.needs import REPOSITORY
from tests.support.smtp import smtp_server

pytestmark = pytest.mark.slow

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]

#: Uses the view and the task that the recipes define.
RECIPES_IN_USE = """
from fastapi.testclient import TestClient

client, form = TestClient(app), {"name": "Ada", "email": "ada@example.com", "locale": "de"}
assert client.post("/signup", json=form).status_code == 204
assert client.post("/signup", json=form | {"email": "oops"}).status_code == 400
assert [message.subject for message in queue.drain("emails")] == ["Willkommen bei Fernway, Ada"]

send_email.apply(["welcome", {"name": "Cy"}, "cy@example.com"]).get()
"""


def examples_in(page):
    blocks = re.findall(r"(<!-- not run -->\n)?```python\n(.*?)```", page.read_text("utf-8"), re.S)
    return "\n".join(code for skipped, code in blocks if not skipped)


def run(program, folder, **environment):
    for arguments in (["-m", "studio", "init", "emails"], ["-c", program]):
        result = subprocess.run(
            [sys.executable, *arguments],
            cwd=folder,
            env=os.environ | environment,
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("page", [*filter(examples_in, PAGES)], ids=lambda page: page.name)
def test_the_examples_run(page, tmp_path):
    run(examples_in(page), tmp_path)


def test_the_recipes_send_email(tmp_path):
    with smtp_server() as server:
        server.next("RCPT", "451 4.3.0 Try again later")
        program = examples_in(REPOSITORY / "docs/recipes.md") + RECIPES_IN_USE
        run(program, tmp_path, MAILSTUDIO_SMTP=server.url)
        assert len(server.messages) == 1


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_page_and_a_heading(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "x", page.read_text("utf-8"), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)", prose):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
