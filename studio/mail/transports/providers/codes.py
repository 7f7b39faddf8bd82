"""The providers' own error codes. The tests name the source of each."""

import re

from studio.mail.delivery import About, Failure

Meaning = tuple[Failure, About]

ACCOUNT = Failure.NEEDS_OPERATOR, About.ACCOUNT
QUOTA = Failure.THROTTLED, About.ACCOUNT
SENDER = Failure.NEEDS_OPERATOR, About.SENDER
RECIPIENT = Failure.PERMANENT, About.RECIPIENT
RECIPIENT_FOR_NOW = Failure.TEMPORARY, About.RECIPIENT
MESSAGE = Failure.PERMANENT, About.MESSAGE
#: Not taken, for a reason that the code does not give.
REFUSED = Failure.PERMANENT, About.UNCLEAR
IN_DOUBT = Failure.UNKNOWN, About.UNCLEAR

#: By Anymail's backend: patterns for the body of a reply. The first that matches decides.
_CODES: dict[str, dict[str, Meaning]] = {
    "amazon_ses": {
        r"^(AccountSuspended|SendingPaused|UnrecognizedClient)Exception": ACCOUNT,
        r"^LimitExceededException": QUOTA,
        r"^MailFromDomainNotVerifiedException": SENDER,
    },
    "brevo": {r'"code": ?"(not_enough_credits|account_under_validation|permission_d\w+)"': ACCOUNT},
    "mailersend": {
        r"#MS42207\b": SENDER,
        r"#MS42222\b": QUOTA,
        r'"(ALL|SOME)_SUPPRESSED"|"(to|cc|bcc)\.\d+\.email":': RECIPIENT,
    },
    # Its answer, with 200, to a path that does not exist.
    "mailgun": {r"Mailgun Magnificent API": ACCOUNT},
    "mailjet": {
        r'"ErrorCode": ?"send-000[78]"': SENDER,
        r'(?s)"ErrorCode": ?"mj-0013".*"(To|Cc|Bcc)\[\d+\]\.Email"': RECIPIENT,
        r'"Status": ?"error"': REFUSED,
    },
    "mandrill": {
        r'"name": ?"(Invalid_Key|PaymentRequired|Unknown_Subaccount)"': ACCOUNT,
        r'"name": ?"ValidationError"': REFUSED,
        r'"reject_reason": ?"(unsigned|invalid-sender)"': SENDER,
        r'"reject_reason": ?"(recipient-domain-mismatch|test-mode-limit)"': ACCOUNT,
        r'"reject_reason": ?"soft-bounce"': RECIPIENT_FOR_NOW,
        r'"reject_reason": ?"(hard-bounce|spam|unsub|custom|invalid)"': RECIPIENT,
        r'"status": ?"invalid"': RECIPIENT,
        r'"status": ?"rejected"': REFUSED,
    },
    "postal": {
        r'"code": ?"(AccessDenied|InvalidServerAPIKey|ServerSuspended)"': ACCOUNT,
        r'"code": ?"UnauthenticatedFromAddress"': SENDER,
        r'"code": ?"(NoContent|AttachmentMissing\w+)"': MESSAGE,
        r'"status": ?"(parameter-)?error"': REFUSED,
    },
    "postmark": {
        r'"ErrorCode": ?(10|405|412|413)\b': ACCOUNT,
        r'"ErrorCode": ?(400|401)\b': SENDER,
        r'"ErrorCode": ?406\b': RECIPIENT,
        r'(?s)"ErrorCode": ?300\b.*(Invalid|parsing) .(To|Cc|Bcc)\b': RECIPIENT,
        r'"ErrorCode": ?411\b': MESSAGE,
        r'"ErrorCode": ?100\b': (Failure.TEMPORARY, About.SERVER),
    },
    "resend": {
        r'"name": ?"invalid_api_key"': ACCOUNT,
        # It has had this idempotency key before.
        r'"name": ?"\w+_idempotent_requests?"': IN_DOUBT,
    },
    "scaleway": {r'"type": ?"quotas_exceeded"': QUOTA, r'"type": ?"permissions_denied"': ACCOUNT},
    "sendgrid": {r'"field": ?"personalizations\.\d+\.(to|cc|bcc)\.': RECIPIENT},
    "sparkpost": {r'"code": ?"7001"': SENDER},
    "unisender_go": {
        r': ?"temporary_unavailable"': RECIPIENT_FOR_NOW,
        r': ?"(invalid|permanent_unavailable|unsubscribed)"': RECIPIENT,
    },
}


def meaning_of_code(backend: str, body: str) -> Meaning | None:
    codes = _CODES.get(backend, {})
    return next((meaning for code, meaning in codes.items() if re.search(code, body)), None)
