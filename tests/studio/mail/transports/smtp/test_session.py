import traceback
from dataclasses import replace

import pytest

from renderers.email import RenderedEmail
from studio.mail import (
    DeliveryError,
    Failure,
    Message,
    SmtpConnection,
    SmtpServer,
    UnreachableError,
)
from studio.mail.transports.smtp import session
from tests.support.servers import closed_port
from tests.support.smtp import smtp_server

MESSAGE = Message.compose(RenderedEmail("Hi", None, "Hi"), sender="a@acme.test", to="b@acme.test")
LOGIN = ("ada", "hünter2/+")
CREDENTIALS = {"username": LOGIN[0], "password": LOGIN[1]}
both_kinds_of_tls = pytest.mark.parametrize("tls", ["starttls", "implicit"])


def send(url, **changes):
    with SmtpConnection(replace(SmtpServer.from_url(url), **changes)) as connection:
        return connection.send(MESSAGE)


def assert_needs_operator(server, reason, **changes):
    with pytest.raises(DeliveryError, match=reason) as caught:
        send(server.url, **changes)
    assert caught.value.failure is Failure.NEEDS_OPERATOR
    assert server.messages == []
    return caught.value


@pytest.fixture
def remote(monkeypatch):
    """Take the test's own server for one on another machine."""
    monkeypatch.setattr(session, "is_loopback", lambda address: False)


@both_kinds_of_tls
@pytest.mark.parametrize("without", ["PLAIN", "LOGIN"])
def test_a_message_is_sent_over_tls_after_a_login(remote, tls, without):
    with smtp_server(tls=tls, login=LOGIN, auth_exclude_mechanism=[without]) as server:
        send(server.url, **CREDENTIALS)
    assert server.logins == [LOGIN]
    assert server.messages[0].encrypted


@both_kinds_of_tls
def test_an_unknown_certificate_is_refused(tls):
    with smtp_server(tls=tls, login=LOGIN) as server:
        assert_needs_operator(server, "not trusted: self.signed", ca_file=None, **CREDENTIALS)
    assert server.logins == []


@both_kinds_of_tls
def test_a_certificate_for_another_host_is_refused(tls):
    with smtp_server(tls=tls, certified="127.0.0.2") as server:
        assert_needs_operator(server, "not trusted: .*mismatch")


def test_a_ca_file_without_certificates_is_named():
    with smtp_server(tls="starttls") as server:
        assert_needs_operator(server, "ca_file .* PEM", ca_file=__file__)


def test_smtps_to_a_plain_port_says_which_scheme_to_use():
    with smtp_server() as server:
        assert_needs_operator(server, "take smtp://", tls="implicit")


def test_starttls_can_be_required():
    with smtp_server() as server:
        assert_needs_operator(server, "does not offer STARTTLS", tls="required")


def test_starttls_can_be_turned_off():
    with smtp_server(tls="starttls") as server:
        send(server.url, tls="off")
    assert not server.messages[0].encrypted


def test_a_password_goes_in_the_clear_to_loopback():
    with smtp_server(login=LOGIN) as server:
        send(server.url, **CREDENTIALS)
    assert server.logins == [LOGIN]


def test_a_password_never_goes_in_the_clear_to_another_machine(remote):
    with smtp_server(login=LOGIN) as server:
        assert_needs_operator(server, "password was not sent", **CREDENTIALS)
    assert not any(b"AUTH" in packet for packet in server.packets)


def test_only_loopback_addresses_count_as_loopback():
    addresses = ["127.0.0.1", "::1", "192.0.2.1", "2001:db8::1"]
    assert list(map(session.is_loopback, addresses)) == [True, True, False, False]


def test_a_wrong_password_needs_the_operator_and_is_not_shown():
    with smtp_server(tls="starttls", login=("ada", "other")) as server:
        error = assert_needs_operator(server, r"refused the login \(535 5.7.8 ", **CREDENTIALS)
    assert LOGIN[1] not in "".join(traceback.format_exception(error))


def test_a_missing_password_needs_the_operator():
    with smtp_server(login=LOGIN) as server:
        assert_needs_operator(server, "530 .* Check the user name")


def test_credentials_for_a_server_without_a_login_need_the_operator():
    with smtp_server(auth_exclude_mechanism=["PLAIN", "LOGIN"]) as server:
        assert_needs_operator(server, "offers no login", **CREDENTIALS)


def test_a_ban_in_the_greeting_needs_the_operator():
    with smtp_server() as server:
        server.next("CONNECT", "554 5.7.1 Blocked")
        assert_needs_operator(server, "Blocked")


def test_a_server_without_ehlo_is_greeted_with_helo():
    with smtp_server() as server:
        server.next("EHLO", "502 Unknown command")
        assert send(server.url, helo="app.test").accepted
    assert b"HELO app.test\r\n" in server.packets


@pytest.mark.parametrize(
    "greeting", ["HTTP/1.1 400 No", "220-More\r\n" * 1000], ids=["http", "endless"]
)
def test_a_server_that_does_not_speak_smtp_is_named(greeting):
    with smtp_server() as server:
        server.next("CONNECT", greeting)
        with pytest.raises(DeliveryError, match="not SMTP"):
            send(server.url)


def test_a_closed_port_is_temporary():
    with closed_port() as port, pytest.raises(UnreachableError, match=f":{port}") as caught:
        send(f"smtp://127.0.0.1:{port}?timeout=5")
    assert caught.value.failure is Failure.TEMPORARY
