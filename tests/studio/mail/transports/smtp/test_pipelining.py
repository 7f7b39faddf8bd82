"""The next envelope follows the final dot, and each reply still belongs to its own message."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from renderers import RenderedEmail
from studio.mail import DeliveryError, Failover, Failure, Message
from studio.mail.transports import pool
from studio.mail.transports.smtp.session import Session
from tests.support.postfix import postfix
from tests.support.proxy import delayed
from tests.support.smtp import DROP, Stall, smtp_server

pytestmark = pytest.mark.slow
DELAY = 0.012


@pytest.fixture
def written_ahead(monkeypatch):
    calls, write_ahead = [], Session.write_ahead
    monkeypatch.setattr(Session, "write_ahead", lambda *a: calls.append(write_ahead(*a)))
    return calls


def send_all(url, count, connections=2):
    """What came of each message, by its number."""

    def send(number):
        email = RenderedEmail(f"{number}", None, "Hi", sender="shop@example.org")
        try:
            return transports.send(Message.compose(email, to=f"{number}@example.com"))
        except DeliveryError as error:
            return error

    with Failover([url], connections=connections) as transports, ThreadPoolExecutor(5) as threads:
        return list(threads.map(send, range(count)))


def test_each_message_gets_its_own_reply_whatever_befalls_its_neighbours(
    written_ahead, monkeypatch
):
    monkeypatch.setattr(pool, "PROMISE_SECONDS", 0.2)
    trouble = {
        ("RCPT", 12): "550 5.1.1 No 12",
        ("DOT", 16): "552 5.3.4 No 16",
        ("DOT", 20): Stall(0.8),
        ("DOT", 40): DROP,
        ("RCPT", 54): DROP,
    }

    def script(step, value):
        if step not in ("RCPT", "DOT"):
            return None
        number = int((value if step == "RCPT" else value.recipients[0]).partition("@")[0])
        return trouble.get((step, number), f"250 Ok: queued as {number}")

    with smtp_server(script) as server, delayed(server.port, DELAY) as port:
        results = dict(enumerate(send_all(f"smtp://127.0.0.1:{port}", 60)))
    assert len(written_ahead) > 10
    assert all(
        each.recipients == [f"{each.parsed['Subject']}@example.com"] for each in server.messages
    )
    arrived = sorted(int(each.parsed["Subject"]) for each in server.messages)
    assert arrived == sorted(results.keys() - {12, 16, 54})
    assert all(results.pop(number).reason.endswith(f"No {number}") for number in (12, 16))
    assert (results.pop(40).failure, results.pop(54).failure) == (
        Failure.UNKNOWN,
        Failure.TEMPORARY,
    )
    assert results.pop(20).accepted
    assert all(result.provider_id == str(number) for number, result in results.items())


def test_a_server_that_does_not_offer_it_gets_one_command_at_a_time(written_ahead):
    with smtp_server(pipelining=False) as server, delayed(server.port, DELAY) as port:
        send_all(f"smtp://127.0.0.1:{port}", 6, connections=1)
    assert (len(server.messages), written_ahead) == (6, [])


def test_postfix_takes_it(written_ahead):
    with postfix() as server:
        direct = server.url.partition("127.0.0.1:")[2][:5]
        with delayed(int(direct), DELAY) as port:
            results = send_all(server.url.replace(f":{direct}", f":{port}"), 16)
    assert written_ahead and len({each.provider_id for each in results}) == 16
