import sys
from types import SimpleNamespace

import pytest
from aiosmtpd.smtp import AuthResult

from renderers import RenderedEmail
from studio.mail import DeliveryError, Failure, Message, SmtpConnection
from tests.support.smtp import ScriptedServer, smtp_server

HELLO = Message.compose(
    RenderedEmail("Hi", None, "Hi"), to="a@example.com", sender="me@example.org"
)


@pytest.fixture
def send(monkeypatch):
    """Sends with a token function, to a server that takes only the token `fresh`, like Gmail."""

    async def xoauth2(self, connection, arguments):
        offered = await connection.challenge_auth("")
        if offered == b"user=me@example.org\1auth=Bearer fresh\1\1":
            return AuthResult(success=True, auth_data=True)
        await connection.challenge_auth('{"status":"401"}')
        return AuthResult(success=False, handled=False)

    def send(function):
        monkeypatch.setitem(sys.modules, "tokens", SimpleNamespace(get=function))
        with smtp_server(tls="starttls", login=("", "")) as server:
            url = server.url.replace("//", "//me@example.org@") + "&oauth=tokens:get"
            with SmtpConnection(url) as connection:
                return connection.send(HELLO).accepted

    monkeypatch.setattr(ScriptedServer, "auth_XOAUTH2", xoauth2, raising=False)
    return send


def test_a_token_that_is_refused_is_renewed(send):
    assert send(lambda refresh: "fresh" if refresh else "stale") == ("a@example.com",)
    assert send(iter(["stale", "fresh"]).__next__) == ("a@example.com",)


@pytest.mark.parametrize("function", [lambda: "s3cret", lambda: int("s3cret"), lambda: None])
def test_without_a_good_token_the_operator_is_needed_and_no_token_is_shown(send, function):
    with pytest.raises(DeliveryError) as caught:
        send(function)
    assert caught.value.failure is Failure.NEEDS_OPERATOR
    assert "s3cret" not in str(caught.value)
