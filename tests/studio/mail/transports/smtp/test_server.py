import traceback

import pytest

from studio.mail import SmtpServer, TransportUrlError


@pytest.mark.parametrize(
    ("url", "server"),
    [
        ("smtp://localhost", SmtpServer("localhost", 25)),
        (" SMTP://Mail.Test:1025/\n", SmtpServer("mail.test", 1025)),
        ("smtp://[::1]:25?tls=off", SmtpServer("::1", 25, "off")),
        ("smtp://u:p@mail.test", SmtpServer("mail.test", 587, "offered", "u", "p")),
        ("smtps://a%40b:p%25@mail.test", SmtpServer("mail.test", 465, "implicit", "a@b", "p%")),
        (
            "smtp://a@b:p/+#?@:x@mail.test:2",
            SmtpServer("mail.test", 2, "offered", "a@b", "p/+#?@:x"),
        ),
        (
            "smtp://mail.test?timeout=2.5&tls=required&helo=app.test",
            SmtpServer(
                "mail.test", 25, "required", timeout=2.5, verdict_timeout=2.5, helo="app.test"
            ),
        ),
    ],
)
def test_a_url_is_read(url, server):
    assert SmtpServer.from_url(url) == server


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("u:hunter2@mail.test", "should look like"),
        ("https://u:hunter2@mail.test", "should look like"),
        ("smtp://u:hunter2", "should look like"),
        ("smtp://u:hunter2@mail.test:99999", "should look like"),
        ("smtp://u:hunter2@mail.test/path", "should look like"),
        ("smtp://:hunter2@mail.test", "no user name"),
        ("smtp://mail.test?password=hunter2", "options can be"),
        ("smtp://u:hunter2@mail.test?timeout=0", "above zero"),
        ("smtp://u:hunter2@mail.test?timeout=nan", "above zero"),
        ("smtp://u:hunter2@mail.test?tls=maybe", "offered, required or off"),
        ("smtps://u:hunter2@mail.test?tls=off", "always uses TLS"),
        ("smtp://u:hunter2@mail.test?ca_file=missing.pem", "does not exist"),
        ("smtp://u:hunter2@mail.test?helo=a%0D%0AQUIT", "host name"),
    ],
)
def test_a_malformed_url_is_refused_without_showing_the_password(url, reason):
    with pytest.raises(TransportUrlError, match=reason) as caught:
        SmtpServer.from_url(url)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


def test_a_server_is_shown_without_its_credentials():
    server = SmtpServer.from_url("smtps://token:hunter2@[::1]?timeout=5")
    assert str(server) == "smtps://[::1]:465"
    assert "hunter2" not in repr(server)
    assert "token" not in repr(server)
