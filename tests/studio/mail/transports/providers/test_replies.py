# ruff: noqa: E501
"""Every provider's replies, each with the document or source that gives its status, code or shape.

Where a source names a code but not its words, the words are left empty, so only the code can decide.
"""

from contextlib import closing

import pytest

from renderers import RenderedEmail
from studio.mail import DeliveryError, Message, open_transport
from studio.mail.transports.providers.table import PROVIDERS
from tests.support.providers import Reply, provider

ADA, BO = "ada@example.com", "bo@example.com"

ANYMAIL = "django-anymail 15.3, anymail/backends"
ANYMAIL_TESTS = "github.com/anymail/django-anymail, tests"
BOTOCORE = "botocore 1.45, the sesv2 model of SendEmail"
BREVO = "github.com/getbrevo/brevo-python, brevo_python/models/error_model.py"
HTTP = "RFC 9110 and RFC 6585, by the status alone"
MAILERSEND = "MailerSend's validation message, as its users' tests quote it"
MAILGUN = "github.com/theoomoregbee/US-visa-appointment-notifier/issues/5"
MAILJET = "Mailjet's Send API v3.1 errors, as its users' clients quote them"
MAILTRAP = "github.com/mailtrap/mailtrap-ruby/pull/18, and mailtrap-python/issues/3"
MANDRILL = "DefinitelyTyped, types of @mailchimp/mailchimp_transactional 1.0"
MANDRILL_DEMO = "replies of Mandrill's demo accounts, as their users quote them"
MANDRILL_GEM = "rubydoc.info/gems/mandrill-api, its error classes"
POSTAL = "github.com/postalserver/postal, app/controllers/legacy_api"
POSTMARK = (
    "Postmark's error codes, as in gist.github.com/abhijit-hota/27f385c8bf90028adc893bdf91482547"
)
POSTMARK_422 = "postmarkapp.com/support/article/troubleshooting-422-unprocessable-entity-errors"
RESEND = "github.com/resend/resend-python, resend/exceptions.py, and resend-node/issues/455"
SCALEWAY = "github.com/scaleway/scaleway-sdk-go, scw/errors.go"
SENDGRID = "github.com/sendgrid/sendgrid-nodejs/issues/1032 and 1088"
SPARKPOST = "github.com/SparkPost/developers.sparkpost.com, content/api/transmissions.apib"

SENT = "sent"
ACCOUNT, QUOTA, SENDER = "needs_operator account", "throttled account", "needs_operator sender"
RECIPIENT, LATER, MESSAGE = "permanent recipient", "temporary recipient", "permanent message"
REFUSED, FORBIDDEN = "permanent unclear", "needs_operator unclear"
DOWN, IN_DOUBT = "temporary server", "unknown unclear"


def ses(status, kind):
    return Reply(status, {"message": ""}, {"x-amzn-ErrorType": kind})


def mailjet(status, code, field, words=""):
    error = {
        "ErrorCode": code,
        "StatusCode": status,
        "ErrorMessage": words,
        "ErrorRelatedTo": [field],
    }
    return Reply(status, {"Messages": [{"Status": "error", "Errors": [error]}]})


def mailjet_sent(to):
    return Reply(200, {"Messages": [{"Status": "success", "To": [{"Email": to, "MessageID": 7}]}]})


def mandrill(status, reason=None, to=ADA):
    return {"email": to, "status": status, "reject_reason": reason, "_id": "7"}


def mandrill_error(name):
    return Reply(500, {"status": "error", "code": -1, "name": name, "message": ""})


def postal(code):
    return Reply(200, {"status": "error", "time": 0, "flags": {}, "data": {"code": code}})


def postmark(code, words="", status=422):
    return Reply(status, {"ErrorCode": code, "Message": words})


def sparkpost(accepted):
    counts = {"total_accepted_recipients": accepted, "total_rejected_recipients": 1 - accepted}
    return Reply(200, {"results": {"id": "7", **counts}})


def unisender(sent, **failed):
    failed = {f"{name}@example.com": why for name, why in failed.items()}
    return Reply(200, {"status": "success", "job_id": "7", "emails": sent, "failed_emails": failed})


# fmt: off
TABLE = [
    ("ses", Reply(200, {"MessageId": "7"}), SENT, BOTOCORE),
    ("ses", ses(429, "TooManyRequestsException"), QUOTA, BOTOCORE),
    ("ses", ses(400, "LimitExceededException"), QUOTA, BOTOCORE),
    ("ses", ses(400, "AccountSuspendedException"), ACCOUNT, BOTOCORE),
    ("ses", ses(400, "SendingPausedException"), ACCOUNT, BOTOCORE),
    ("ses", ses(400, "MailFromDomainNotVerifiedException"), SENDER, BOTOCORE),
    ("ses", ses(404, "NotFoundException"), ACCOUNT, BOTOCORE),
    ("ses", ses(400, "MessageRejected"), REFUSED, BOTOCORE),
    ("brevo", Reply(201, {"messageId": "<7@relay>"}), SENT, ANYMAIL),
    ("brevo", Reply(402, {"code": "not_enough_credits", "message": ""}), ACCOUNT, BREVO),
    ("brevo", Reply(400, {"code": "account_under_validation", "message": ""}), ACCOUNT, BREVO),
    ("brevo", Reply(403, {"code": "permission_denied", "message": ""}), ACCOUNT, BREVO),
    ("brevo", Reply(400, {"code": "invalid_parameter", "message": ""}), REFUSED, BREVO),
    ("mailersend", Reply(202, "", {"X-Message-Id": "7"}), SENT, ANYMAIL),
    ("mailersend", Reply(202, {"warnings": [{"type": "ALL_SUPPRESSED", "recipients": [{"email": ADA}]}]}), RECIPIENT, ANYMAIL),
    ("mailersend", Reply(422, {"message": "The from.email domain must be verified in your account to send emails. #MS42207"}), SENDER, MAILERSEND),
    ("mailersend", Reply(422, {"message": "Your trial domain reached its email quota limit. #MS42222"}), QUOTA, MAILERSEND),
    ("mailgun", Reply(200, {"id": "<7@example.org>", "message": "Queued. Thank you."}), SENT, ANYMAIL),
    ("mailgun", Reply(200, "Mailgun Magnificent API"), ACCOUNT, ANYMAIL),
    ("mailgun", Reply(404, {"message": "Domain not found"}), ACCOUNT, ANYMAIL),
    ("mailgun", Reply(403, {"message": "Sandbox subdomains are for test purposes only."}), FORBIDDEN, MAILGUN),
    ("mailjet", mailjet_sent(ADA), SENT, ANYMAIL_TESTS),
    ("mailjet", mailjet(400, "mj-0013", "To[0].Email", f'"{ADA}" is an invalid email address.'), RECIPIENT, ANYMAIL_TESTS),
    ("mailjet", mailjet(400, "mj-0013", "From.Email"), REFUSED, ANYMAIL_TESTS),
    ("mailjet", mailjet(403, "send-0008", "From"), SENDER, MAILJET),
    ("mailjet", mailjet(403, "send-0007", "From"), SENDER, MAILJET),
    ("mailjet", Reply(401, {"ErrorCode": "mj-0015", "StatusCode": 401}), ACCOUNT, MAILJET),
    ("mailtrap", Reply(200, {"success": True, "message_ids": ["7"]}), SENT, ANYMAIL),
    ("mailtrap", Reply(401, {"success": False, "errors": ["Unauthorized"]}), ACCOUNT, MAILTRAP),
    ("mailtrap", Reply(403, {"success": False, "errors": [""]}), FORBIDDEN, MAILTRAP),
    ("mandrill", Reply(200, [mandrill("sent")]), SENT, MANDRILL),
    ("mandrill", Reply(200, [mandrill("queued")]), SENT, MANDRILL),
    ("mandrill", Reply(200, [mandrill("invalid")]), RECIPIENT, MANDRILL),
    *(("mandrill", Reply(200, [mandrill("rejected", why)]), RECIPIENT, MANDRILL) for why in ("hard-bounce", "spam", "unsub", "custom", "invalid")),
    ("mandrill", Reply(200, [mandrill("rejected", "soft-bounce")]), LATER, MANDRILL),
    ("mandrill", Reply(200, [mandrill("rejected", "rule")]), REFUSED, MANDRILL),
    ("mandrill", Reply(200, [mandrill("rejected", "unsigned")]), SENDER, MANDRILL),
    ("mandrill", Reply(200, [mandrill("rejected", "invalid-sender")]), SENDER, MANDRILL),
    ("mandrill", Reply(200, [mandrill("rejected", "test-mode-limit")]), ACCOUNT, MANDRILL),
    ("mandrill", Reply(200, [mandrill("rejected", "recipient-domain-mismatch")]), ACCOUNT, MANDRILL_DEMO),
    ("mandrill", mandrill_error("Invalid_Key"), ACCOUNT, ANYMAIL_TESTS),
    ("mandrill", mandrill_error("ValidationError"), REFUSED, ANYMAIL_TESTS),
    ("mandrill", mandrill_error("PaymentRequired"), ACCOUNT, MANDRILL_GEM),
    ("mandrill", mandrill_error("Unknown_Subaccount"), ACCOUNT, MANDRILL_GEM),
    ("postal", Reply(200, {"status": "success", "data": {"messages": {ADA: {"id": 7}}}}), SENT, POSTAL),
    *(("postal", postal(code), ACCOUNT, POSTAL) for code in ("AccessDenied", "InvalidServerAPIKey", "ServerSuspended")),
    ("postal", postal("UnauthenticatedFromAddress"), SENDER, POSTAL),
    *(("postal", postal(code), MESSAGE, POSTAL) for code in ("NoContent", "AttachmentMissingName", "AttachmentMissingData")),
    ("postal", postal("NoRecipients"), REFUSED, POSTAL),
    ("postal", Reply(200, {"status": "parameter-error", "data": {"message": ""}}), REFUSED, POSTAL),
    ("postmark", Reply(200, {"ErrorCode": 0, "Message": "OK", "MessageID": "7", "To": ADA}), SENT, ANYMAIL),
    *(("postmark", postmark(code), ACCOUNT, POSTMARK) for code in (10, 405, 412, 413)),
    *(("postmark", postmark(code), SENDER, POSTMARK) for code in (400, 401)),
    ("postmark", postmark(406), RECIPIENT, POSTMARK),
    ("postmark", postmark(411), MESSAGE, POSTMARK),
    ("postmark", postmark(100, status=500), DOWN, POSTMARK),
    ("postmark", postmark(300, f"Invalid 'To' address: '{ADA}'."), RECIPIENT, ANYMAIL),
    ("postmark", postmark(300, f"Error parsing 'To': Illegal email domain 'x' in address '{ADA}'."), RECIPIENT, ANYMAIL),
    ("postmark", postmark(300, "Invalid 'From' address: 'shop@example.org' is not a verified sender signature."), SENDER, POSTMARK_422),
    ("resend", Reply(200, {"id": "7"}), SENT, ANYMAIL),
    ("resend", Reply(403, {"name": "invalid_api_key", "message": ""}), ACCOUNT, RESEND),
    ("resend", Reply(403, {"name": "validation_error", "message": "The example.org domain is not verified."}), SENDER, RESEND),
    ("resend", Reply(422, {"name": "validation_error", "message": ""}), REFUSED, RESEND),
    ("resend", Reply(500, {"name": "application_error", "message": ""}), IN_DOUBT, RESEND),
    ("scaleway", Reply(200, {"emails": [{"id": "7", "mail_rcpt": ADA, "status": "sending"}]}), SENT, ANYMAIL),
    ("scaleway", Reply(403, {"type": "quotas_exceeded"}), QUOTA, SCALEWAY),
    ("scaleway", Reply(403, {"type": "permissions_denied"}), ACCOUNT, SCALEWAY),
    ("scaleway", Reply(400, {"type": "invalid_arguments"}), REFUSED, SCALEWAY),
    ("sendgrid", Reply(202, "", {"X-Message-Id": "7"}), SENT, ANYMAIL),
    ("sendgrid", Reply(401, {"errors": [{"message": "Maximum credits exceeded"}]}), QUOTA, SENDGRID),
    ("sendgrid", Reply(403, {"errors": [{"message": "The from address does not match a verified Sender Identity.", "field": "from"}]}), SENDER, SENDGRID),
    ("sparkpost", sparkpost(accepted=1), SENT, SPARKPOST),
    ("sparkpost", sparkpost(accepted=0), RECIPIENT, SPARKPOST),
    ("sparkpost", Reply(420, {"errors": [{"message": "", "code": "2101"}]}), QUOTA, SPARKPOST),
    ("sparkpost", Reply(400, {"errors": [{"message": "Invalid domain", "code": "7001"}]}), SENDER, SPARKPOST),
    ("unisender-go", unisender([ADA]), SENT, ANYMAIL),
    *(("unisender-go", unisender([], ada=why), RECIPIENT, ANYMAIL) for why in ("invalid", "permanent_unavailable", "unsubscribed")),
    ("unisender-go", unisender([], ada="temporary_unavailable"), LATER, ANYMAIL),
    *((scheme, Reply(status), meaning, HTTP) for scheme in PROVIDERS for status, meaning in {401: ACCOUNT, 429: QUOTA, 500: IN_DOUBT, 503: DOWN}.items()),
]
# fmt: on


def send(scheme, *replies, **fields):
    email = RenderedEmail("Hi", "<p>Hi</p>", "Hi", sender="shop@example.org")
    with provider(scheme, canned=True) as api, closing(open_transport(api.url)) as transport:
        api.next(*replies)
        return transport.send(Message.compose(email, to=ADA, **fields))


@pytest.mark.parametrize(("scheme", "reply", "meaning", "source"), TABLE)
def test_a_reply_means_what_its_source_says(scheme, reply, meaning, source):
    try:
        delivery = send(scheme, reply)
        found = SENT if delivery.accepted == (ADA,) and delivery.provider_id else delivery
    except DeliveryError as error:
        found = f"{error.failure} {error.about}"
    assert found == meaning, source


def test_the_table_has_a_success_for_every_provider():
    assert {scheme for scheme, _, meaning, _ in TABLE if meaning == SENT} == set(PROVIDERS)


@pytest.mark.parametrize(
    ("scheme", "replies", "failure"),
    [
        ("mailjet", [mailjet(400, "mj-0013", "Cc[0].Email", f'"{BO}" is invalid'), mailjet_sent(ADA)], "permanent"),
        ("mandrill", [Reply(200, [mandrill("sent"), mandrill("rejected", "spam", BO)])], "permanent"),
        ("mandrill", [Reply(200, [mandrill("sent"), mandrill("rejected", "recipient-domain-mismatch", BO)])], "needs_operator"),
        ("unisender-go", [unisender([ADA], cy="invalid", bo="temporary_unavailable")], "temporary"),
    ],
)  # fmt: skip
def test_one_refused_recipient_costs_the_other_nothing(scheme, replies, failure):
    delivery = send(scheme, *replies, cc=BO)
    assert delivery.accepted == (ADA,)
    assert [(each.recipient, each.failure) for each in delivery.refused] == [(BO, failure)]
