import pytest

from renderers.email import Image, RenderedEmail
from studio.mail import (
    AddressError,
    Attachment,
    DeliveryError,
    Failure,
    SmtpServer,
    UnreachableError,
    dead_urls,
    send_test,
    testsend,
)
from tests.support import servers
from tests.support.smtp import smtp_server

EMAIL = RenderedEmail("Hi", "<p>Hi</p>", "Hi")


@pytest.fixture(scope="module")
def mailpit():
    with servers.mailpit() as server:
        yield server


def test_the_default_server_is_mailpits():
    assert SmtpServer.from_url(testsend.MAILPIT_SMTP) == SmtpServer("localhost", 1025)


def test_a_test_is_marked_and_goes_to_the_default_server(monkeypatch):
    with smtp_server() as server:
        monkeypatch.setattr(testsend, "MAILPIT_SMTP", server.url)
        sent = send_test(EMAIL, "ada@example.com, Bob <bob@example.com>")
    assert server.messages[0].parsed["Subject"] == "[Test] Hi"
    assert server.messages[0].recipients == ["ada@example.com", "bob@example.com"]
    assert sent.link is None


def test_copies_count_towards_the_five_addresses():
    five = [f"p{number}@example.com" for number in range(5)]
    with smtp_server() as server:
        send_test(EMAIL, five, transport=server.url)
        with pytest.raises(AddressError, match="at most 5 addresses, and this one has 6"):
            send_test(EMAIL, five[:3], cc=five[3:], bcc="one@example.com", transport=server.url)
    assert len(server.messages) == 1


def test_when_mailpit_is_not_running_the_error_says_how_to_start_it(monkeypatch):
    with servers.closed_port() as port:
        monkeypatch.setattr(testsend, "MAILPIT_SMTP", f"smtp://127.0.0.1:{port}?timeout=5")
        with pytest.raises(UnreachableError, match=r"docker run .* axllent/mailpit"):
            send_test(EMAIL, "ada@example.com")


def test_another_server_that_is_down_is_not_taken_for_mailpit():
    with servers.closed_port() as port, pytest.raises(DeliveryError, match="Cannot connect"):
        send_test(EMAIL, "ada@example.com", transport=f"smtp://127.0.0.1:{port}?timeout=5")


def test_mailpit_reads_the_whole_message_back(mailpit):
    logo = Image("logo@acme.test", "logo.png", "image/png", b"\x89PNG\r\n\0")
    name = "Ελένη Παπαδοπούλου-Κωνσταντινίδη, 山田太郎"
    email = RenderedEmail(
        subject="Grüße, 你好, مرحبا 👋 " * 5 + "=?utf-8?q?a?=",
        html='<p>Grüße</p><img src="cid:logo@acme.test">' + "é" * 2000,
        text="Grüße\n.\nBye",
        sender="Acmé <hi@faß.test>",
        reply_to="help@acme.test",
        headers={"X-Campaign": "spring"},
        images=(logo,),
    )
    invoice = Attachment("Rechnung für März " * 6 + ".pdf", bytes(range(256)))
    url = "https://acme.test/u/" + "t" * 200

    sent = send_test(
        email,
        f'"{name}" <eleni@example.com>',
        cc="zoë@example.com",
        bcc="hidden@example.com",
        attachments=[invoice],
        unsubscribe=url,
        transport=mailpit.url,
        mailpit_url=mailpit.web_url + "/",
    )

    site, _, identifier = sent.link.partition("/view/")
    assert site == mailpit.web_url
    path = f"message/{identifier}"
    stored = mailpit.api(path)
    assert stored["Subject"] == f"[Test] {email.subject}"
    assert stored["From"] == {"Name": "Acmé", "Address": "hi@xn--fa-hia.test"}
    assert stored["To"] == [{"Name": name, "Address": "eleni@example.com"}]
    assert [stored[field][0]["Address"] for field in ("Cc", "Bcc", "ReplyTo")] == [
        "zoë@example.com",
        "hidden@example.com",
        "help@acme.test",
    ]
    assert f"<{stored['MessageID']}>" == sent.message.message_id
    assert (stored["HTML"], stored["Text"]) == (email.html, "Grüße\r\n.\r\nBye")
    assert stored["ListUnsubscribe"]["Links"] == [url]
    assert stored["ListUnsubscribe"]["HeaderPost"] == "List-Unsubscribe=One-Click"
    assert mailpit.api(f"{path}/headers")["X-Campaign"] == ["spring"]
    (inline,), (attached,) = stored["Inline"], stored["Attachments"]
    assert (inline["ContentID"], attached["FileName"]) == (logo.content_id, invoice.filename)
    assert mailpit.fetch(f"/api/v1/{path}/part/{inline['PartID']}") == logo.data
    assert mailpit.fetch(f"/api/v1/{path}/part/{attached['PartID']}") == invoice.data


def test_the_link_is_to_mailpits_usual_port_by_default(mailpit):
    sent = send_test(EMAIL, "ada@example.com", transport=mailpit.url)
    assert sent.link == f"http://127.0.0.1:8025/view/{mailpit.api('message/latest')['ID']}"


def test_a_refusal_by_mailpit_is_classified(mailpit):
    mailpit.api("chaos", "PUT", {"Recipient": {"ErrorCode": 451, "Probability": 100}})
    try:
        with pytest.raises(DeliveryError, match=r"ada@example.com \(451") as caught:
            send_test(EMAIL, "ada@example.com", transport=mailpit.url)
    finally:
        mailpit.api("chaos", "PUT", {})
    assert caught.value.failure is Failure.TEMPORARY


def test_mailpits_address_needs_no_scheme_and_addresses_no_commas(mailpit):
    sent = send_test(EMAIL, "a@x.test b@x.test", transport=mailpit.url, mailpit_url="mail.test:81")
    assert sent.link.startswith("http://mail.test:81/view/")
    assert sent.delivery.accepted == ("a@x.test", "b@x.test")


def test_the_next_transport_takes_a_test_when_the_first_is_down():
    with servers.closed_port() as port, smtp_server() as server:
        sent = send_test(EMAIL, "a@x.test", transport=[f"smtp://127.0.0.1:{port}", server.url])
    assert (sent.delivery.transport, len(server.messages)) == (server.url, 1)


def test_only_urls_without_a_scheme_are_dead():
    urls = ["/static/a.png", "#top", "*|UNSUB|*", "{{ url }}", "mailto:a@x.test", "cid:a", "b.html"]
    html = "".join(f'<a href="{url}"><img src="{url}"></a>' for url in urls)
    assert dead_urls(RenderedEmail("Hi", html, "")) == ["/static/a.png", "b.html"]
