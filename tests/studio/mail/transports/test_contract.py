"""What every transport must do, against stand-ins and a real Postfix."""

import traceback
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest

from renderers import Image, RenderedEmail
from studio.mail import About, Attachment, DeliveryError, Failure, Message, open_transport
from tests.support.postfix import postfix
from tests.support.providers import APIS, AWS, KEY, Arrived, Reply, provider
from tests.support.servers import closed_port
from tests.support.smtp import DROP, smtp_server

ADA, BO, CY = "ada@example.com", "bo@example.com", "cy@example.com"
LOGO = Image("logo@example.org", "logo.png", "image/png", b"\x89PNG\0\xff")
EMAIL = RenderedEmail("Grüße", '<p>Zoë <img src="cid:logo@example.org"></p>', "Zoë", images=(LOGO,))
SCRIPTED = ["smtp", *APIS]


def message(**fields):
    return Message.compose(EMAIL, **{"to": ADA, "sender": "Shop <shop@example.org>"} | fields)


class Smtp:
    """The scripted SMTP server, as an API's stand-in looks."""

    REPLIES = {  # noqa: RUF012
        "throttled": "454 4.7.0 Throttling failure: Maximum sending rate exceeded",
        "quota": "550 5.4.5 Daily user sending limit exceeded.",
        "unverified": "554 Message rejected: Email address is not verified: shop@example.org",
        "no_mailbox": "550 5.1.1 No such user",
    }

    def __init__(self, server):
        self._server = server
        self.url = server.url.replace("//", f"//user:{KEY}@")

    def next(self, answer):
        self._server.next("DOT", answer)

    @property
    def messages(self):
        return [Arrived.from_mime(each.data, each.recipients) for each in self._server.messages]


@pytest.fixture(scope="module")
def real_postfix():
    with postfix() as server:
        yield server


@contextmanager
def scripted(kind):
    if kind == "smtp":
        with smtp_server(login=("user", KEY)) as server:
            yield Smtp(server)
    else:
        with provider(kind) as api:
            yield api


@pytest.fixture(autouse=True)
def aws(monkeypatch):
    for name, value in AWS.items():
        monkeypatch.setenv(name, value)


@pytest.fixture(params=[*SCRIPTED, "postfix"])
def server(request):
    if request.param == "postfix":
        (server := request.getfixturevalue("real_postfix")).clear()
        yield server
    else:
        with scripted(request.param) as server:
            yield server


def only(*kinds):
    return pytest.mark.parametrize("server", kinds, indirect=True)


def send(url, message, **options):
    with closing(open_transport(url)) as transport:
        assert KEY not in transport.name
        return transport.send(message, **options)


def refusal(url, message):
    with pytest.raises(DeliveryError) as caught:
        send(url, message)
    assert KEY not in "".join(traceback.format_exception(caught.value))
    assert "@example" not in caught.value.summary
    return caught.value


def test_a_whole_message_arrives(server):
    files = [Attachment("Größe.pdf", b"%PDF\xff\r\n"), Attachment("old.csv", b"caf\xe9\r\n")]
    whole = message(
        cc=BO,
        bcc=CY,
        attachments=files,
        headers={"X-Order": "7"},
        unsubscribe="https://example.org/u/1",
    )
    delivery = send(server.url, whole)
    [arrived] = server.messages
    assert sorted(arrived.recipients) == list(delivery.accepted) == [ADA, BO, CY]
    assert (arrived.subject, arrived.text, arrived.html) == (EMAIL.subject, "Zoë", EMAIL.html)
    assert arrived.files == {LOGO.content_id: LOGO.data} | {f.filename: f.data for f in files}
    assert arrived.headers.items() >= whole.headers.items()
    assert arrived.headers["List-Unsubscribe-Post"] == "List-Unsubscribe=One-Click"
    assert CY not in str(arrived.headers)
    assert delivery.provider_id


def test_a_retry_goes_only_to_those_who_are_named(server):
    send(server.url, message(cc=BO, bcc=CY), recipients=[BO, CY])
    assert [sorted(each.recipients) for each in server.messages] == [[BO, CY]]


def test_a_message_can_be_taken_back_until_the_handover(server):
    with pytest.raises(ZeroDivisionError):
        send(server.url, message(), before_handover=lambda: 1 / 0)
    send(server.url, message(to=BO))
    assert [each.recipients for each in server.messages] == [[BO]]


def test_a_wrong_key_needs_the_operator(server, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "wrong")
    error = refusal(server.url.replace(KEY, f"{KEY}0"), message())
    assert (error.failure, server.messages) == (Failure.NEEDS_OPERATOR, [])
    assert error.about in (About.SERVER, About.ACCOUNT)


def test_a_server_that_is_down_leaves_no_doubt(server):
    port = server.url.partition("127.0.0.1:")[2][:5]
    with closed_port() as closed:
        error = refusal(server.url.replace(f":{port}", f":{closed}"), message())
    assert (error.failure, error.about) == (Failure.TEMPORARY, About.SERVER)


@only(*SCRIPTED)
def test_a_refusal_is_about_no_more_than_it_has_to_be(server):
    meant = {
        "throttled": About.ACCOUNT,
        "quota": About.ACCOUNT,
        "unverified": About.SENDER,
        "no_mailbox": About.RECIPIENT,
    }
    for trouble, about in meant.items():
        server.next(server.REPLIES[trouble])
        error = refusal(server.url, message())
        assert (error.about, error.failure is Failure.PERMANENT) == (
            about,
            about is About.RECIPIENT,
        )
    assert not server.messages


@only(*SCRIPTED)
def test_a_lost_answer_is_unknown_and_is_not_asked_again(server):
    server.next(DROP)
    assert refusal(server.url, message()).failure is Failure.UNKNOWN
    assert len(server.messages) == 1


@only(*APIS)
def test_the_providers_id_and_retry_after_are_read(server):
    assert send(server.url, message()).provider_id == "id-1"
    throttled = server.REPLIES["throttled"]
    server.next(replace(throttled, headers=throttled.headers | {"Retry-After": 7}))
    assert refusal(server.url, message()).retry_after == 7


@only(*APIS)
def test_a_gateways_error_is_unknown_and_a_key_in_it_is_hidden(server):
    server.next(Reply(504, f"No answer for {KEY * (not server.url.startswith('ses'))}"))
    assert refusal(server.url, message()).failure is Failure.UNKNOWN
    assert len(server.requests) == 1


@only("postmark", "sendgrid", "mailgun", "resend")
@pytest.mark.parametrize("fields", [{"return_path": "b@example.org"}, {"shown": {"To": "All:;"}}])
def test_what_a_provider_cannot_do_is_an_error(server, fields):
    error = refusal(server.url, message(**fields))
    assert (error.failure, server.requests) == (Failure.PERMANENT, [])
    assert "does not support" in str(error)


@only("resend")
def test_the_idempotency_key_is_passed_on(server):
    send(server.url, message(idempotency_key="job-1"))
    assert server.requests[0]["Idempotency-Key"] == "job-1"


@only("postmark")
def test_an_inactive_recipient_is_reported_beside_the_others(server):
    words = (
        f"Message OK, but will not deliver to these inactive addresses: {BO}. Inactive recipients"
    )
    server.next(server.accepted("1", Arrived([ADA], "", "", None, {}, {}), words))
    delivery = send(server.url, message(cc=BO))
    assert (delivery.accepted, [each.recipient for each in delivery.refused]) == ((ADA,), [BO])


@only("postfix")
def test_postfix_refuses_a_recipient_or_relaying(server):
    delivery = send(server.url, message(cc="nobody@example.com"))
    assert [(each.failure, each.about) for each in delivery.refused] == [("permanent", "recipient")]
    assert refusal(server.url, message(to="ada@example.net")).failure is Failure.NEEDS_OPERATOR
