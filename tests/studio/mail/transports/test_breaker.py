"""When a refusal becomes a message's own fault, on a clock that the test moves."""

from types import SimpleNamespace

import pytest

from renderers import RenderedEmail
from studio.mail import DeliveryError, Failure, Message
from studio.mail.transports import breaker

UNKNOWN_WORDS, BLAMING_WORDS = "550 Computer says no", "400 Bad request"


class Server:
    def __init__(self):
        self.now = 1000.0
        self.breaker = breaker.CircuitBreaker(1.0, lambda *_: None)

    def takes(self, name, after):
        self.now += after
        self.breaker.succeeded(message(name), self.now)

    def fails(self, names, words):
        """Refuse each, and give those that are not told to wait."""
        failed = []
        for name in names:
            self.now += 0.01
            error = DeliveryError(Failure.PERMANENT, words, reason=words)
            if not self.breaker.failed(message(name), error, self.now):
                failed.append(name)
        return "".join(failed)


def message(name):
    email = RenderedEmail("Hi", None, "Hi", sender="shop@example.org")
    return Message.compose(email, to="ada@example.com", message_id=name)


@pytest.fixture
def server(monkeypatch):
    server = Server()
    monkeypatch.setattr(breaker, "time", SimpleNamespace(monotonic=lambda: server.now))
    return server


@pytest.mark.parametrize("words", [UNKNOWN_WORDS, BLAMING_WORDS])
def test_a_renewed_quota_that_new_mail_uses_up_exactly_fails_none_of_the_backlog(server, words):
    server.fails("abcdef", words)
    server.takes("new", after=60)
    assert server.fails("abcdef", words) == ""


@pytest.mark.parametrize("names", ["a", "abcdef"])
def test_mail_that_goes_through_straight_after_a_refusal_settles_it(server, names):
    assert server.fails(names, UNKNOWN_WORDS) == ""
    server.takes("good", after=0.1)
    assert server.fails(names, UNKNOWN_WORDS) == names


def test_on_a_quiet_site_a_dead_address_fails_after_two_other_emails(server):
    for name in "first", "second":
        assert server.fails("a", UNKNOWN_WORDS) == ""
        server.takes(name, after=3600)
    assert server.fails("a", UNKNOWN_WORDS) == "a"


def test_a_suspect_that_gets_through_clears_the_others(server):
    for _ in range(3):
        assert server.fails("abcdef", UNKNOWN_WORDS) == ""
        server.takes("a", after=3600)
