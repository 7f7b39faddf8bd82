"""In a browser: the Send test dialog."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from tests.support import servers
from tests.support.browser import editor
from tests.support.smtp import Stall, smtp_server


def send(page, to="joan@example.com"):
    page.get_by_role("button", name="Send test").click()
    page.get_by_label("To Up to").fill(to)
    page.keyboard.press("Enter")


class TestWithMailpit:
    @pytest.fixture
    def mailpit(self):
        with servers.mailpit() as mailpit:
            yield mailpit

    @pytest.fixture
    def serve_options(self, mailpit):
        return "--smtp", mailpit.url, "--mailpit-url", mailpit.web_url.removeprefix("http://")

    def test_the_dialog_sends_what_is_shown_and_links_to_mailpit(self, visit, mailpit):
        page = visit("/preview/welcome?locale=de")
        editor(page).fill('{"name": "Joan"}')
        send(page, ", ".join(f"r{n}@example.com" for n in range(6)))
        expect(page.locator("#send .result")).to_contain_text("at most 5")

        page.get_by_label("To Up to").fill("joan@example.com mary@example.com")
        page.keyboard.press("Enter")
        link = page.get_by_role("link", name="Open it in Mailpit").get_attribute("href")
        assert link.startswith(f"{mailpit.web_url}/view/")
        expect(page.locator("#send .result")).to_contain_text("a link check and a spam check")
        message = mailpit.api(f"message/{link.rpartition('/')[2]}")
        assert message["Subject"] == "[Test] Welcome, Joan"
        assert len(message["To"]) == 2
        assert "Hallo Joan" in message["HTML"]
        assert [image["FileName"] for image in message["Inline"]] == ["logo.svg"]
        assert mailpit.api("messages")["total"] == 1


@pytest.fixture
def smtp():
    # Playwright's event loop holds this thread, so the server starts and stops in another.
    with ThreadPoolExecutor(1) as other:
        stack = ExitStack()
        yield other.submit(stack.enter_context, smtp_server()).result()
        other.submit(stack.close).result()


@pytest.fixture
def serve_options(smtp):
    return "--smtp", smtp.url


def test_each_send_to_a_slow_server_has_its_own_result(visit, smtp):
    smtp.next("CONNECT", Stall())
    page = visit("/preview/welcome?locale=de")
    send(page)
    expect(page.locator("#send .result")).to_contain_text("Sending welcome (de) to joan@")
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    page.locator(".email", has_text="shipped").click()
    expect(page.locator(".title h1")).to_have_text("orders/shipped")

    send(page)
    expect(page.locator("#send .result")).to_contain_text("Sent orders/shipped (en) to joan@")
    page.keyboard.press("Escape")
    expect(page.locator("#toast")).to_contain_text("Sending welcome (de)")
    assert smtp.connections == 2
    smtp.hang_up()
    expect(page.locator("#toast")).to_contain_text("Could not send welcome (de)")
    page.keyboard.press("k")
    expect(page.locator(".title h1")).to_have_text("welcome")
    page.get_by_role("button", name="Dismiss").click()
    expect(page.locator("#toast")).to_be_empty()
    assert [message.parsed["subject"] for message in smtp.messages] == ["[Test] Shipped"]


def test_a_double_click_sends_once_though_the_server_answers_between_its_halves(visit, smtp):
    page = visit()
    page.get_by_role("button", name="Send test").click()
    page.get_by_label("To Up to").fill("joan@example.com")
    button = page.get_by_role("button", name="Send", exact=True)
    button.click()
    expect(page.locator("#send .result")).to_contain_text("Sent welcome (en)")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    button.hover()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    expect(page.locator("#send .result")).to_contain_text("Sent welcome (en)")
    assert not [url for url in requests if "/send/" in url]
    assert len(smtp.messages) == 1


def test_a_refused_sender_is_mended_in_the_from_field(visit, smtp):
    smtp.next("MAIL", "553 5.7.1 Sender address rejected: not owned by user")
    page = visit()
    send(page)
    expect(page.locator("#send .result")).to_contain_text("under From")
    page.get_by_label("From").fill("me@example.com")
    page.keyboard.press("Enter")
    expect(page.locator("#send .result")).to_contain_text("Sent welcome")
    assert smtp.messages[0].sender == "me@example.com"


def test_a_reload_keeps_a_slow_sends_result(visit, smtp):
    smtp.next("CONNECT", Stall())
    page = visit()
    send(page)
    while not smtp.connections:
        page.wait_for_timeout(20)
    page.reload()
    expect(page.locator("#toast")).to_contain_text("Sending welcome (en) to joan@")
    smtp.hang_up()
    expect(page.locator("#toast")).to_contain_text("Could not send welcome (en)")
    assert smtp.connections == 1


def test_an_email_without_a_subject_takes_one_and_names_the_language_it_is_in(visit, folder, smtp):
    folder.write("a.html", "<p>Hi</p>")
    page = visit("/preview/a?locale=it")
    page.get_by_role("button", name="Send test").click()
    page.get_by_label("The template has no subject").fill("Your code")
    page.get_by_label("To Up to").fill("joan@example.com")
    page.keyboard.press("Enter")
    expect(page.locator("#send .result")).to_contain_text("Sent a (en)")
    assert smtp.messages[0].parsed["subject"] == "[Test] Your code"
