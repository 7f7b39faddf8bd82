"""The pages on a phone. Set SCREENSHOTS to a folder to keep a picture of each."""

import os
import threading
from pathlib import Path

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from studio.recipient_pages import create_app
from studio.worker import MailQueue
from tests.support.browser import accessibility_faults, chromium
from tests.support.servers import free_ports

pytestmark = pytest.mark.slow
ADA = "ada@example.com"


@pytest.fixture(scope="module")
def queue():
    (port,) = free_ports(1)
    with MailQueue("memory://", id_secret="long", pages_url=f"http://127.0.0.1:{port}") as queue:
        server = make_server("127.0.0.1", port, create_app(queue), threaded=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield queue
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def check(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder, f"{name}.png"))
    assert accessibility_faults(page) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= 320


@pytest.mark.parametrize(
    ("locale", "scheme", "sender"),
    [("en", "light", "Fern & Ivy"), ("ar", "light", "Fern & Ivy!"), ("de", "dark", "W" * 60)],
)
def test_a_recipient_leaves_and_comes_back_on_a_small_phone(queue, browser, locale, scheme, sender):
    page = browser.new_page(
        viewport={"width": 320, "height": 560}, color_scheme=scheme, locale=locale
    )
    link = queue.links.unsubscribe_url(ADA, "news", locale=locale, sender=f'"{sender}" <a@x.test>')
    page.goto(link + ").")
    expect(page.get_by_text(sender)).to_be_visible()
    check(page, f"{locale}-1-question")
    for step, button, is_suppressed in (
        ("2-left", "resubscribe", True),
        ("3-back", "unsubscribe", False),
    ):
        page.get_by_role("button").click()
        expect(page.get_by_role("button")).to_have_attribute("value", button)
        page.wait_for_load_state()
        assert queue.is_suppressed(ADA, "news") == is_suppressed
        check(page, f"{locale}-{step}")
    assert page.goto(link[:-9]).status == 404
    expect(page.locator("html")).to_have_attribute("lang", locale)
    check(page, f"{locale}-4-damaged")
