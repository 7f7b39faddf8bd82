"""Providers' events, from the request to the audit. The bodies are what Anymail's parsers read."""

import hashlib
import hmac
import json
import sys
import time
from base64 import b64encode
from itertools import permutations
from urllib.parse import parse_qsl

import pytest

from studio.recipient_pages import create_app
from studio.worker import MailQueue, State
from tests.support.providers import AWS, Reply, provider
from tests.support.rig import ADA, BO, Rig
from tests.support.smtp import DROP
from tests.support.stores import BULLMQ, Stores

LOGIN = ("hook", "s3cret")
NOW = int(time.time())
ISO = "2030-01-01T00:00:00Z"


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    for name, value in {**AWS, "MAILSTUDIO_WEBHOOK_SECRET": ":".join(LOGIN)}.items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def queue():
    with MailQueue("memory://", id_secret="long") as queue:
        yield queue


def post(queue, scheme, body, auth=LOGIN, **options):
    if scheme == "ses":
        body = {"Type": "Notification", "MessageId": "1", "Message": json.dumps(body)}
        options["headers"] = {"x-amz-sns-message-type": "Notification", "x-amz-sns-message-id": "1"}
    if scheme == "mandrill":
        options["data"] = {"mandrill_events": json.dumps(body)}
    elif "data" not in options:
        options["json"] = body
    return create_app(queue).test_client().post(f"/events/{scheme}", auth=auth, **options)


def sent(queue, api, **fields):
    rig = Rig(queue, api)
    job = rig.add(**fields)
    rig.run()
    return job


def story(queue, job):
    return [event.kind for event in queue.audit(job)[2:]]


def postmark(record, kind=None, to=ADA, at=ISO, **fields):
    body = {"RecordType": record, "Type": kind, "Email": to, "MessageID": "id-1", "BouncedAt": at}
    return body | fields


def resend(kind, to):
    bounce = {"type": "Permanent", "message": "Gone"}
    return {"type": f"email.{kind}", "data": {"email_id": "id-1", "to": to, "bounce": bounce}}


def ses_complaint(*who, kind="abuse"):
    people = [{"emailAddress": each} for each in who]
    complaint = {"complaintFeedbackType": kind, "complainedRecipients": people}
    return {"eventType": "Complaint", "mail": {"messageId": "id-1"}, "complaint": complaint}


WORDS = f"550 5.1.1 <{ADA}> is unknown"
#: By scheme: the provider's answer to a send, and then its event for a hard bounce.
# fmt: off
BOUNCES = {
    "brevo": ({"messageId": "<7>"}, {"event": "hard_bounce", "email": ADA, "message-id": "<7>"}),
    "mailersend": (
        Reply(202, "", {"X-Message-Id": "7"}),
        {"data": {"type": "hard_bounced", "recipient": ADA, "message_id": "7"}},
    ),
    "mailgun": (
        {"id": "<7@x>", "message": "Queued"},
        {"event-data": {"event": "failed", "reason": "bounce", "recipient": ADA,
                        "message": {"headers": {"message-id": "7@x"}}}},
    ),
    "mailjet": (
        {"Messages": [{"Status": "success", "To": [{"Email": ADA, "MessageID": 7}]}]},
        [{"event": "bounce", "hard_bounce": True, "email": ADA, "MessageID": 7}],
    ),
    "mailtrap": (
        {"success": True, "message_ids": ["7"]},
        {"events": [{"event": "bounce", "email": ADA, "message_id": "7", "timestamp": NOW}]},
    ),
    "mandrill": (
        [{"email": ADA, "status": "sent", "_id": "7"}],
        [{"event": "hard_bounce", "_id": "7", "msg": {"email": ADA, "diag": WORDS}}],
    ),
    "postal": (
        {"status": "success", "data": {"messages": {ADA: {"id": 7}}}},
        {"payload": {"status": "HardFail", "output": WORDS, "message": {"id": 7, "to": ADA}}},
    ),
    "postmark": (
        {"ErrorCode": 0, "Message": "OK", "MessageID": "id-1", "To": ADA},
        postmark("Bounce", "HardBounce", Details=WORDS),
    ),
    "resend": ({"id": "id-1"}, resend("bounced", [ADA])),
    "sendgrid": (
        Reply(202, "", {"X-Message-Id": "7"}),
        [{"event": "bounce", "email": ADA, "sg_message_id": "7.filter0", "reason": WORDS}],
    ),
    "ses": (
        {"MessageId": "7"},
        {"eventType": "Bounce", "mail": {"messageId": "7"},
         "bounce": {"bounceType": "Permanent", "bounceSubType": "General",
                    "bouncedRecipients": [{"emailAddress": ADA, "diagnosticCode": WORDS}]}},
    ),
    "sparkpost": (
        {"results": {"id": "7", "total_accepted_recipients": 1, "total_rejected_recipients": 0}},
        [{"msys": {"message_event": {"type": "bounce", "bounce_class": "10", "raw_rcpt_to": ADA,
                                     "transmission_id": "7"}}}],
    ),
    "unisender-go": (
        {"emails": [ADA]},
        {"event_name": "transactional_email_status", "status": "hard_bounced", "email": ADA},
    ),
}
# fmt: on


@pytest.mark.parametrize("scheme", BOUNCES)
def test_a_hard_bounce_joins_the_audit_and_suppresses_but_only_with_the_password(queue, scheme):
    answer, event = BOUNCES[scheme]
    with provider(scheme, canned=True) as api:
        api.next(answer if isinstance(answer, Reply) else Reply(200, answer))
        job = sent(queue, api)
    if scheme == "unisender-go":
        event = event | {"metadata": json.loads(api.bodies[0])["message"]["global_metadata"]}
    for auth in None, ("hook", "wrong"):
        refusal = post(queue, scheme, event, auth)
        assert (refusal.status_code, refusal.www_authenticate.type) == (401, "basic")
    assert (story(queue, job), queue.is_suppressed(ADA)) == (["sent"], False)

    assert post(queue, scheme, event).status_code == 200
    assert (story(queue, job), queue.is_suppressed(ADA)) == (["sent", "bounced"], True)
    assert [each.status for each in queue.find(ADA)] == ["bounced"]
    assert "ada" not in queue.audit(job)[-1].detail


def test_the_trail_is_the_same_in_any_order_and_after_repeats():
    soft = postmark("Bounce", "SoftBounce", at="2029-01-01T00:00:00Z")
    steps = [soft, postmark("Delivery"), postmark("Delivery"), "send"]
    for order in [*permutations(steps)][::3]:
        with MailQueue("memory://", id_secret="long") as queue, provider("postmark") as api:
            for step in order:
                if step == "send":
                    job = sent(queue, api)
                else:
                    post(queue, "postmark", step)
            assert story(queue, job) == ["sent", "bounced", "delivered"]
            assert not queue.is_suppressed(ADA)


@pytest.fixture(scope="module")
def stores():
    with Stores() as stores:
        yield stores


@pytest.mark.parametrize("is_early", [False, True])
@pytest.mark.parametrize(
    "store", ["sqlite", *(pytest.param(each, marks=pytest.mark.slow) for each in BULLMQ)]
)
def test_a_delivery_settles_a_job_whose_answer_was_lost(stores, tmp_path, store, is_early):
    url = f"sqlite:///{tmp_path}/mail.db" if store == "sqlite" else stores.empty(store)
    with MailQueue(url, id_secret="long") as queue, provider("postmark") as api:

        def deliver():
            metadata = json.loads(api.bodies[0])["Metadata"]
            post(queue, "postmark", postmark("Delivery", Metadata=metadata))

        api.script = lambda _: (is_early and deliver()) or DROP
        job = sent(queue, api)
        if not is_early:
            post(queue, "postmark", postmark("Delivery", MessageID="of another message"))
            assert queue.get(job).state is State.DELIVERY_UNKNOWN
            deliver()
        assert (queue.get(job).state, queue.get(job).body) == (State.SENT, None)
        assert story(queue, job) == ["delivery_unknown", "delivered"]


def test_an_event_reads_no_job_but_its_own(queue, monkeypatch):
    with provider("postmark") as api:
        api.next(DROP, DROP)
        jobs = [sent(queue, api) for _ in range(2)]
    read, get = set(), queue.driver.get
    monkeypatch.setattr(queue.driver, "get", lambda job: read.add(job) or get(job))
    metadata = json.loads(api.bodies[1])["Metadata"]
    post(queue, "postmark", postmark("Delivery", Metadata=metadata))
    assert read == {jobs[1]}
    assert [queue.get(job).state for job in jobs] == [State.DELIVERY_UNKNOWN, State.SENT]


def test_a_retry_leaves_out_the_recipient_who_is_known_to_have_the_email(queue):
    with provider("postmark") as api:
        api.next(DROP)
        job = sent(queue, api, cc=BO)
        metadata = json.loads(api.bodies[0])["Metadata"]
        post(queue, "postmark", postmark("Delivery", Metadata=metadata))
        queue.retry(job, unknown=True)
        Rig(queue, api).run()
    assert [each.recipients for each in api.messages] == [[ADA, BO], [BO]]


@pytest.mark.parametrize(
    ("scheme", "event", "suppressed"),
    [
        ("resend", resend("bounced", [ADA, BO]), []),
        ("resend", resend("bounced", [ADA]), []),
        ("resend", resend("complained", [ADA]), []),
        ("resend", resend("bounced", [BO]), [BO]),
        ("postmark", postmark("Bounce", "SpamNotification"), []),
        ("postmark", postmark("SpamComplaint", "SpamComplaint", BO.upper()), [BO]),
        ("postmark", postmark("Bounce", "HardBounce", "not an address"), []),
        ("ses", ses_complaint(ADA, kind="not-spam"), []),
        ("ses", ses_complaint(ADA, BO), []),
        ("ses", ses_complaint(BO), [BO]),
    ],
)
def test_only_an_address_that_is_known_to_be_at_fault_is_suppressed(
    queue, scheme, event, suppressed
):
    with provider(scheme) as api:
        sent(queue, api, bcc=BO)
    assert post(queue, scheme, event).status_code == 200
    assert [each for each in (ADA, BO) if queue.is_suppressed(each)] == suppressed
    assert (queue.find(BO)[0].status != "sent") == bool(suppressed)


@pytest.mark.parametrize(
    ("words", "is_at_fault"),
    [
        ("550 5.7.1 Messages from [192.0.2.1] are on our block list", False),
        ("550 5.7.26 Unauthenticated email is not accepted", False),
        ("552 5.2.2 The account is out of storage", False),
        ("554 Message rejected as spam by 192.5.1.1", False),
        ("550 5.1.1 <shop@example.org>: Sender address rejected: User unknown", False),
        ("550 5.2.1 The user is receiving mail at a rate that prevents delivery", False),
        ("550 5.7.1 No such user!", True),
        ("550 5.1.1 No mailbox here (spam.example.com)", True),
        ("550 5.4.1 Recipient address rejected: Access denied [10.5.7.1]", True),
    ],
)
def test_a_bounce_is_not_hard_if_its_words_blame_something_else(queue, words, is_at_fault):
    event = BOUNCES["mailgun"][1]["event-data"] | {"delivery-status": {"message": words}}
    assert post(queue, "mailgun", {"event-data": event}).status_code == 200
    assert queue.is_suppressed(ADA) == is_at_fault


@pytest.mark.parametrize("why", ["spam_rejected", "mailbox_full", "too_large", "user_unknown"])
def test_unisender_calls_every_last_failure_a_hard_bounce(queue, why):
    event = BOUNCES["unisender-go"][1] | {"delivery_info": {"delivery_status": f"err_{why}"}}
    assert post(queue, "unisender-go", event).status_code == 200
    assert queue.is_suppressed(ADA) == (why == "user_unknown")


def test_a_bounce_keeps_its_words_without_the_address_when_postmark_reports_it_again(queue):
    with provider("postmark") as api:
        sent(queue, api, to=(to := "ada.king@example.com"))
    post(queue, "postmark", postmark("Bounce", "HardBounce", to, Details="Ada.King is unknown"))
    again = postmark("SubscriptionChange", None, to, "2031-01-01T00:00:00Z")
    post(queue, "postmark", again | {"SuppressionReason": "HardBounce"})
    [email] = queue.find(to)
    assert (email.status, email.code, email.detail) == (
        "bounced",
        "rejected",
        "[address] is unknown",
    )


def test_an_inbound_email_does_not_stop_mandrills_later_events(queue):
    client = create_app(queue).test_client()
    for events in [{"event": "inbound", "msg": {"raw_msg": "\nHi"}}], BOUNCES["mandrill"][1]:
        client.post("/events/mandrill", data={"mandrill_events": json.dumps(events)}, auth=LOGIN)
    assert queue.is_suppressed(ADA)


def test_one_providers_events_do_not_need_anothers_packages(queue, monkeypatch):
    monkeypatch.setitem(sys.modules, "anymail.webhooks.amazon_ses", None)
    assert post(queue, "postmark", postmark("Delivery")).status_code == 200


def test_a_repeat_does_not_suppress_an_address_that_was_let_in_again(queue):
    post(queue, "postmark", postmark("Bounce", "HardBounce"))
    assert queue.unsuppress(ADA)
    post(queue, "postmark", postmark("Bounce", "HardBounce"))
    assert not queue.is_suppressed(ADA)


def test_with_no_password_only_a_provider_that_signs_is_heard(queue, monkeypatch):
    monkeypatch.delenv("MAILSTUDIO_WEBHOOK_SECRET")
    monkeypatch.setenv("ANYMAIL_MAILERSEND_SIGNING_SECRET", "key")
    assert post(queue, "postmark", postmark("Bounce", "HardBounce"), None).status_code == 404
    body = json.dumps(BOUNCES["mailersend"][1]).encode()
    for key, status in (b"", 401), (b"key", 200):
        assert not queue.is_suppressed(ADA)
        signed = {"Signature": hmac.new(key, body, hashlib.sha256).hexdigest()}
        assert (
            post(queue, "mailersend", None, None, data=body, headers=signed).status_code == status
        )
    assert queue.is_suppressed(ADA)


def test_mandrills_signature_covers_the_url(queue, monkeypatch):
    monkeypatch.delenv("MAILSTUDIO_WEBHOOK_SECRET")
    monkeypatch.setenv("ANYMAIL_MANDRILL_WEBHOOK_KEY", "key")
    monkeypatch.setenv("ANYMAIL_MANDRILL_WEBHOOK_URL", url := "https://example.org/events/mandrill")
    event = BOUNCES["mandrill"][1]
    text = f"{url}mandrill_events{json.dumps(event)}".encode()
    signed = {"X-Mandrill-Signature": b64encode(hmac.digest(b"key", text, "sha1")).decode()}
    assert post(queue, "mandrill", event, None, headers=signed).status_code == 200


def test_resends_signature_covers_the_body_and_the_time(queue, monkeypatch):
    pytest.importorskip("svix")
    monkeypatch.delenv("MAILSTUDIO_WEBHOOK_SECRET")
    monkeypatch.setenv("ANYMAIL_RESEND_SIGNING_SECRET", f"whsec_{b64encode(b'k' * 24).decode()}")
    body = json.dumps(resend("bounced", [ADA]))

    def signed(key=b"k" * 24, text=body, age=0):
        at = int(time.time()) - age
        signature = b64encode(hmac.digest(key, f"m1.{at}.{text}".encode(), "sha256")).decode()
        return {"svix-id": "m1", "svix-timestamp": at, "svix-signature": f"v1,{signature}"}

    damaged = [signed() | {"svix-signature": each} for each in ("v1", "v1,a")]
    for headers in {}, signed(key=b"other"), signed(text="{}"), signed(age=3600), *damaged:
        assert post(queue, "resend", None, None, data=body, headers=headers).status_code == 401
    assert not queue.is_suppressed(ADA)
    assert post(queue, "resend", None, None, data=body, headers=signed()).status_code == 200
    assert queue.is_suppressed(ADA)


def test_amazons_subscription_is_confirmed_but_only_with_the_password(queue, monkeypatch):
    kind, topic = "SubscriptionConfirmation", "arn:aws:sns:eu-west-1:123456789012:mail"
    request = {
        "json": {"Type": kind, "MessageId": "1", "TopicArn": topic, "Token": "t0ken"},
        "headers": {"x-amz-sns-message-type": kind, "x-amz-sns-message-id": "1"},
    }
    client = create_app(queue).test_client()
    with provider("postmark", canned=True) as sns:
        monkeypatch.setenv("AWS_ENDPOINT_URL_SNS", sns.url.partition("api_url=")[2])
        sns.next(Reply(200, "<Response><ConfirmSubscriptionResult/></Response>"))
        assert client.post("/events/ses", **request).status_code == 401
        assert not sns.bodies
        assert client.post("/events/ses", auth=LOGIN, **request).status_code == 200
    [asked] = (dict(parse_qsl(body.decode())) for body in sns.bodies)
    expected = {"Action": "ConfirmSubscription", "TopicArn": topic, "Token": "t0ken"}
    assert expected.items() <= asked.items()


@pytest.mark.parametrize("scheme", BOUNCES)
def test_a_malformed_body_is_the_senders_error(queue, scheme):
    client = create_app(queue).test_client()
    for body in b"", b"\xff", b"[1]", b"null", b"[" * 100_000:
        kind = "application/json"
        answer = client.post(f"/events/{scheme}", data=body, auth=LOGIN, content_type=kind)
        assert answer.status_code in (400, 401), body[:9]


def test_events_for_a_store_that_is_not_there_are_asked_for_again(tmp_path):
    lost = MailQueue(f"sqlite:///{tmp_path}/mail.db")
    assert post(lost, "postmark", postmark("Bounce", "HardBounce")).status_code == 503
    assert not list(tmp_path.iterdir())
