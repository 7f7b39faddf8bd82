"""What each provider is asked to send."""

import json
from contextlib import closing, suppress
from decimal import Decimal

import pytest

from renderers import RenderedEmail
from studio.mail import Attachment, DeliveryError, Failover, Failure, Message, open_transport
from studio.mail.transports.providers.table import PROVIDERS
from studio.worker import MailQueue
from tests.support.providers import APIS, Reply, provider
from tests.support.rig import ADA, BO, CY, Rig
from tests.support.smtp import DROP, smtp_server

EMAIL = RenderedEmail("Hi", "<p>Hi {{ name }}</p>", "Hi {{ name }}", sender="shop@example.org")


def message(**fields):
    return Message.compose(EMAIL, **{"to": ADA} | fields)


def send(url, **fields):
    with closing(open_transport(url)) as transport:
        return transport.send(message(**fields))


def request_to(scheme, **fields):
    with provider(scheme, canned=True) as api, suppress(DeliveryError):
        api.next(Reply(401))
        send(api.url, **fields)
    return json.loads(api.bodies[0])


def work(api, **fields):
    with MailQueue("memory://") as queue:
        rig = Rig(queue, api)
        job = rig.add(**fields)
        rig.run()
        return queue.get(job)


@pytest.mark.parametrize("scheme", sorted(PROVIDERS.keys() - {"ses"}))
@pytest.mark.parametrize("fields", [{"tags": ["mark"]}, {"metadata": {"mark": Decimal("1.5")}}])
def test_tags_and_metadata_are_sent_or_are_an_error(scheme, fields):
    with provider(scheme, canned=True) as api, pytest.raises(DeliveryError) as caught:
        api.next(Reply(401))
        send(api.url, **fields)
    if scheme in ("mailersend", "postal") and "metadata" in fields:
        assert "does not support metadata" in str(caught.value)
    else:
        assert b"mark" in api.bodies[0]


def test_ses_gets_tags_and_metadata_as_the_headers_that_its_events_repeat():
    with provider("ses") as api:
        send(api.url, tags=["reset"], metadata={"name": "Zoë"})
    headers = api.messages[0].headers
    assert (headers["X-Tag"], json.loads(headers["X-Metadata"])["name"]) == ("reset", "Zoë")


def test_smtp_says_that_it_cannot_carry_metadata(caplog):
    with smtp_server() as server:
        send(server.url, metadata={"plan": "gold"})
    assert b"gold" not in server.messages[0].data
    assert "no place for tags, metadata" in caplog.text


def test_no_provider_runs_the_email_as_a_template():
    request = request_to("sparkpost", unsubscribe="https://example.org/u", track_opens=False)
    options = {"transactional": True, "perform_substitutions": False, "open_tracking": False}
    assert request["options"] == options
    assert request["content"]["headers"]["List-Unsubscribe"] == "<https://example.org/u>"
    content = request_to("sparkpost", subject="Hi {{ name }}")["content"]
    assert list(content) == ["email_rfc822"] and "Subject: Hi {{ name }}" in content["email_rfc822"]
    assert request_to("mandrill")["message"]["merge"] is False
    assert request_to("unisender-go")["message"]["template_engine"] == "none"


@pytest.mark.parametrize(
    ("file", "sent_as"),
    [
        (Attachment("old.eml", b"Subject: x\r\n\r\n\xff"), "message/rfc822"),
        (Attachment("a.pdf", b"%PDF", "application/octet-stream"), "application/pdf"),
    ],
)
def test_resend_gets_a_type_that_fits_the_files_name(file, sent_as):
    with provider("resend") as api:
        send(api.url, attachments=[file])
    assert api.messages[0].files == {file.filename: file.data}
    assert json.loads(api.bodies[0])["attachments"][0]["content_type"] == sent_as


@pytest.mark.parametrize("scheme", ["ses", "postmark", "resend"])
def test_more_recipients_than_a_request_takes_are_split(scheme):
    everyone = [f"{number}@example.com" for number in range(60)]
    with provider(scheme) as api:
        assert work(api, to=everyone).state == "sent"
    assert [each.recipients for each in api.messages] == [everyone[:50], everyone[50:]]


@pytest.mark.parametrize("scheme", ["sendgrid", "mailgun", "resend"])
def test_a_bad_address_that_the_answer_does_not_name_is_found(scheme):
    with provider(scheme) as api:
        api.script = lambda got: api.REPLIES["no_mailbox"] if BO in got.recipients else None
        record = work(api, to=[ADA, BO], cc=CY)
    assert [to for each in api.messages for to in each.recipients] == [ADA, CY]
    assert record.refused == (1,)


@pytest.mark.parametrize("scheme", APIS)
def test_after_a_500_the_message_goes_to_no_other_transport(scheme):
    with provider(scheme) as api, smtp_server() as spare, Failover([api.url, spare.url]) as both:
        api.script = lambda _: Reply(500, "Oops")
        for _ in range(3):
            with pytest.raises(DeliveryError) as caught:
                both.send(message(idempotency_key="job"))
            assert caught.value.failure is Failure.UNKNOWN
    assert not spare.messages


@pytest.mark.parametrize("trouble", [Reply(500), DROP])
def test_with_an_idempotency_key_a_doubtful_request_is_repeated(trouble):
    with provider("resend") as api:
        api.next(trouble)
        assert send(api.url, idempotency_key="job").accepted
    assert [each["Idempotency-Key"] for each in api.requests] == ["job", "job"]
    assert api.bodies[0] == api.bodies[1]


def test_a_refusal_of_the_repeat_leaves_the_doubt():
    with provider("resend") as api, pytest.raises(DeliveryError) as caught:
        api.next(Reply(500), *[api.REPLIES["throttled"]] * 2)
        send(api.url, idempotency_key="job")
    assert caught.value.failure is Failure.UNKNOWN
