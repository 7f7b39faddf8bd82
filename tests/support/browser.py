"""A real `mailstudio serve`, and a real Chromium that can reach nothing but this machine.

with chromium() as browser, studio(folder) as server:
    browser.new_page().goto(server.url + "/preview/welcome")
"""

import json
import socket
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from studio.check.browser.chromium import find_browser
from studio.web.preview.fixtures import digest_of
from tests.support import needs
from tests.support.servers import Server, free_ports

#: For a machine that is busy with other things.
PATIENCE_MILLISECONDS = 30_000
AXE = needs.REPOSITORY / "tests/studio/web/axe/node_modules/axe-core/axe.min.js"

expect.set_options(timeout=PATIENCE_MILLISECONDS)


@contextmanager
def chromium():
    program = find_browser() or needs.missing("needs Chrome or Chromium")
    offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=[offline, "--no-proxy-server"]
        )
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def studio(folder, *options):
    """A `Server`, which can be restarted on the same port."""
    (port,) = free_ports(1)
    command = [sys.executable, "-m", "studio", "serve", Path(folder).absolute(), "--no-open"]

    def probe():
        socket.create_connection(("127.0.0.1", port), timeout=5).close()
        return True

    with (
        tempfile.TemporaryDirectory(prefix="mailstudio-") as scratch,
        Server(
            [*command, "--port", port, *options],
            port=port,
            url=f"http://127.0.0.1:{port}",
            folder=Path(scratch),
            probe=probe,
        ) as server,
    ):
        yield server


def shown(page, selector="body", frame=0):
    """Something in the email that the studio shows."""
    return page.locator("iframe").nth(frame).content_frame.locator(selector)


def editor(page):
    return page.get_by_role("textbox", name="Context")


def unsaved(text, file="welcome.json", began_as='{"name": "Ada"}\n', **fields):
    """The form that a page posts while `text` is in its context editor."""
    name = "draft" if file.startswith("draft.") else "default"
    edit = {"name": name, "file": file, "text": text, "base": digest_of(began_as)}
    return {"edits": json.dumps([edit]), **fields}


def accessibility_faults(page):
    """What axe-core finds in a page, leaving out the emails in its frames."""
    if not AXE.is_file():
        needs.missing(f"needs axe-core: run `npm ci` in {AXE.parents[2]}")
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text("utf-8"))
    violations = page.evaluate("axe.run({iframes: false}).then((result) => result.violations)")
    return [
        (violation["id"], node["target"], node["failureSummary"])
        for violation in violations
        for node in violation["nodes"]
    ]
