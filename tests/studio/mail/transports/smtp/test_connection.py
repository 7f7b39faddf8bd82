import socket
from dataclasses import replace

import pytest

from renderers.email import RenderedEmail
from studio.mail import (
    AddressError,
    Attachment,
    DeliveryError,
    Failure,
    Message,
    SmtpConnection,
    SmtpServer,
)
from tests.support.smtp import DROP, Stall, smtp_server

EMAIL = RenderedEmail("Hi", None, "Hi\n", sender="hi@acme.test")
ADA, BOB = "ada@example.com", "bob@example.com"
MESSAGE = Message.compose(EMAIL, to=ADA, bcc=BOB)


@pytest.fixture(params=[True, False], ids=["pipelining", "lockstep"])
def server(request):
    with smtp_server(pipelining=request.param) as server:
        yield server


@pytest.fixture
def connection(server):
    with SmtpConnection(server.url) as connection:
        yield connection


def failure_of(connection, message=MESSAGE, **options):
    with pytest.raises(DeliveryError) as caught:
        connection.send(message, **options)
    return caught.value


def test_messages_share_a_connection(server, connection):
    first, second = connection.send(MESSAGE), connection.send(MESSAGE)
    assert (first.accepted, first.refused) == ((ADA, BOB), ())
    assert second.provider_id == "2"
    assert [(m.sender, m.recipients) for m in server.messages] == [("hi@acme.test", [ADA, BOB])] * 2
    assert server.connections == 1


@pytest.mark.parametrize(("pipelining", "commands"), [(True, 4), (False, 1)])
def test_commands_are_pipelined_only_where_that_is_offered(pipelining, commands):
    with smtp_server(pipelining=pipelining) as server, SmtpConnection(server.url) as connection:
        connection.send(MESSAGE)
        assert connection._idle._socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
    (packet,) = (packet for packet in server.packets if packet.startswith(b"MAIL"))
    assert packet.count(b"\r\n") == commands


def test_dots_and_bare_line_feeds_cannot_end_a_message_early(server, connection):
    text = ".\n.a\n..\r.\r\nMAIL FROM:<eve@example.com>\n" + "." * 200 + "\n"
    connection.send(Message.compose(replace(EMAIL, text=text), to=ADA))
    (received,) = server.messages
    assert received.parsed.get_content().splitlines() == text.splitlines()
    assert received.data.count(b"\n") == received.data.count(b"\r\n") == received.data.count(b"\r")


def test_a_large_message_to_many_people_arrives_whole(server, connection):
    people = [f"p{number}@example.com" for number in range(250)]
    file = Attachment("a.bin", bytes(range(256)) * 3000)
    connection.send(Message.compose(EMAIL, bcc=people, attachments=[file]))
    assert server.messages[0].recipients == people
    assert next(server.messages[0].parsed.iter_attachments()).get_content() == file.data


@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        ("550 5.1.1 Unknown", Failure.PERMANENT),
        ("451 4.3.0 Later", Failure.TEMPORARY),
        ("552 Too many recipients", Failure.TEMPORARY),
    ],
)
def test_a_refused_recipient_is_reported_beside_the_accepted(server, connection, reply, failure):
    server.next("RCPT", None, reply)
    delivery = connection.send(MESSAGE)
    assert delivery.accepted == (ADA,)
    assert [(r.recipient, r.reason, r.failure) for r in delivery.refused] == [(BOB, reply, failure)]


def test_a_retry_changes_the_envelope_and_not_the_headers(server, connection):
    connection.send(MESSAGE, recipients=[BOB])
    assert server.messages[0].recipients == [BOB]
    assert server.messages[0].parsed["To"] == ADA


@pytest.mark.parametrize("recipients", [[], [f"{ADA}>\r\nRCPT TO:<{BOB}"]])
def test_a_given_envelope_is_checked_before_connecting(server, connection, recipients):
    with pytest.raises(AddressError):
        connection.send(MESSAGE, recipients=recipients)
    assert server.connections == 0


def test_when_all_are_refused_each_keeps_its_own_failure(server, connection):
    server.next("RCPT", f"550 5.1.1 {ADA} is unknown", "451 4.3.0 Later")
    error = failure_of(connection)
    assert error.failure is Failure.TEMPORARY
    assert [refusal.failure for refusal in error.refused] == [Failure.PERMANENT, Failure.TEMPORARY]
    assert f"{ADA} is unknown" in error.refused[0].in_full
    assert error.summary == "The SMTP server refused [address] (451 4.3.0 Later) and 1 more."


def test_a_421_among_the_recipients_means_that_nobody_got_it(server, connection):
    server.next("RCPT", None, "421 4.3.2 Shutting down")
    error = failure_of(connection)
    assert (error.failure, error.reason[:3], server.messages) == (Failure.TEMPORARY, "421", [])


@pytest.mark.parametrize("step", ["MAIL", "RCPT", "DATA", "DOT"])
@pytest.mark.parametrize(
    ("reply", "failure"),
    [
        ("554 5.6.0 No", Failure.PERMANENT),
        ("451 Later", Failure.TEMPORARY),
        ("454 Throttled", Failure.THROTTLED),
    ],
)
def test_the_connection_outlives_a_refusal(server, connection, step, reply, failure):
    server.next(step, reply)
    assert failure_of(connection, recipients=[ADA]).failure is failure
    connection.send(MESSAGE, recipients=[BOB])
    assert [message.recipients for message in server.messages] == [[BOB]]
    assert server.connections == 1


def test_a_server_that_wants_data_for_nobody_gets_none(server, connection):
    server.next("RCPT", "550 Unknown")
    server.next("DATA", "354 Go ahead")
    assert failure_of(connection, recipients=[ADA]).failure is Failure.PERMANENT
    assert not any(b"Subject" in packet for packet in server.packets)


@pytest.mark.parametrize("step", ["CONNECT", "EHLO", "MAIL", "RCPT", "DATA"])
def test_a_drop_before_the_dot_is_temporary(server, connection, step):
    server.next(step, DROP)
    marks = []
    error = failure_of(connection, before_handover=lambda: marks.append(1))
    assert (error.failure, marks, server.messages) == (Failure.TEMPORARY, [], [])
    assert connection.send(MESSAGE).accepted


def test_a_stall_before_the_dot_is_temporary(server):
    server.next("RCPT", Stall())
    error = failure_of(SmtpConnection(f"{server.url}?timeout=0.2"))
    assert error.failure is Failure.TEMPORARY
    assert "no answer in time" in str(error)


@pytest.mark.parametrize("answer", [DROP, Stall(), "What?", "354 More"])
def test_no_verdict_after_the_dot_is_unknown_and_never_resent(server, answer):
    with SmtpConnection(
        replace(SmtpServer.from_url(server.url), timeout=1, verdict_timeout=1)
    ) as connection:
        server.next("DOT", answer)
        assert failure_of(connection).failure is Failure.UNKNOWN
    assert server.connections == 1


def test_the_verdict_gets_longer_than_any_other_reply(server):
    assert SmtpServer.from_url(server.url).verdict_timeout == 600
    with SmtpConnection(replace(SmtpServer.from_url(server.url), timeout=0.5)) as connection:
        server.next("DOT", Stall(0.7))
        assert connection.send(MESSAGE).accepted


def test_a_kept_connection_that_timed_out_is_replaced_at_once(server, connection):
    connection.send(MESSAGE)
    server.next("MAIL", "451 4.4.2 Timeout waiting for data from client.")
    connection.send(MESSAGE)
    assert (len(server.messages), server.connections) == (2, 2)


def test_bounces_go_to_the_return_path(server, connection):
    connection.send(Message.compose(EMAIL, to=ADA, return_path="bounces@acme.test"))
    [message] = server.messages
    assert (message.sender, message.parsed["From"]) == ("bounces@acme.test", "hi@acme.test")


def test_the_callback_runs_once_before_the_server_has_the_message(server, connection):
    seen = []
    connection.send(MESSAGE, before_handover=lambda: seen.append(len(server.messages)))
    assert (seen, len(server.messages)) == ([0], 1)


@pytest.mark.parametrize("problem", [RuntimeError, OSError, KeyboardInterrupt])
def test_a_callback_that_raises_stops_the_message(server, connection, problem):
    def fail():
        raise problem("The lease is lost")

    connection.send(MESSAGE, recipients=[ADA])
    with pytest.raises(problem, match="lease"):
        connection.send(MESSAGE, before_handover=fail)
    connection.send(MESSAGE, recipients=[BOB])
    assert [message.recipients for message in server.messages] == [[ADA], [BOB]]


@pytest.mark.parametrize(
    ("farewell", "failure"), [(None, Failure.TEMPORARY), ("552 5.3.4 Too big", Failure.PERMANENT)]
)
def test_a_server_that_left_before_the_dot_leaves_no_doubt(server, connection, farewell, failure):
    error = failure_of(connection, before_handover=lambda: server.hang_up(farewell))
    assert (error.failure, server.messages) == (failure, [])


@pytest.mark.parametrize("farewell", [None, "421 4.4.2 Idle for too long"])
def test_a_stale_connection_is_replaced_without_a_failure(server, connection, farewell):
    connection.send(MESSAGE)
    server.hang_up(farewell)
    connection.send(MESSAGE)
    assert (len(server.messages), server.connections) == (2, 2)


def test_a_long_idle_connection_is_not_trusted(server, connection, monkeypatch):
    connection.send(MESSAGE)
    monkeypatch.setattr("studio.mail.transports.smtp.connection.MAX_IDLE_SECONDS", -1)
    connection.send(MESSAGE)
    assert server.connections == 2


def test_only_a_non_ascii_local_part_asks_for_smtputf8(server, connection):
    connection.send(Message.compose(replace(EMAIL, subject="Grüße"), to="Zoë <zoe@faß.test>"))
    connection.send(Message.compose(EMAIL, to=ADA, bcc="zoë@example.com"))
    connection.send(Message.compose(EMAIL, to=ADA, reply_to="zoë@example.com"))
    assert ["SMTPUTF8" in message.options for message in server.messages] == [False, True, True]
    assert server.messages[0].recipients == ["zoe@xn--fa-hia.test"]
    assert server.messages[1].recipients == [ADA, "zoë@example.com"]


def test_a_non_ascii_local_part_fails_clearly_without_smtputf8():
    with smtp_server(enable_SMTPUTF8=False) as server:
        error = failure_of(SmtpConnection(server.url), recipients=["zoë@example.com"])
    assert error.failure is Failure.PERMANENT
    assert "SMTPUTF8" in str(error)


def test_a_message_over_the_servers_size_is_refused_before_it_is_uploaded():
    with smtp_server(data_size_limit=100) as server, SmtpConnection(server.url) as connection:
        error = failure_of(connection)
    assert (error.failure, error.reason[:3]) == (Failure.PERMANENT, "552")
    assert not any(b"Subject" in packet for packet in server.packets)
