"""Loopback stand-ins for the providers' HTTP APIs, with the replies that their documents give.

    with provider("postmark") as api:
        api.next(api.REPLIES["throttled"], DROP)    # then it behaves
        send(api.url)
        assert api.messages[0].recipients == ["ada@example.com"]

As in `tests.support.smtp`, `script(arrived)` may answer too, and a dropped message is kept.
"""

import email
import email.policy
import json
import threading
from base64 import b64decode, b64encode
from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass, field
from email.utils import getaddresses
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from tests.support.smtp import DROP

KEY = "k3y-0123456789"
#: What boto reads in place of a key in the URL. The last keeps it from asking any other host.
AWS = {
    "AWS_ACCESS_KEY_ID": "stand-in",
    "AWS_SECRET_ACCESS_KEY": KEY,
    "AWS_EC2_METADATA_DISABLED": "true",
}


@dataclass(frozen=True)
class Reply:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


@dataclass(frozen=True)
class Arrived:
    """A message as any transport's server has it."""

    recipients: list[str]
    subject: str
    text: str
    html: str | None
    headers: dict[str, str]
    #: By file name or, for an inline image, by Content-ID.
    files: dict[str, bytes]

    @classmethod
    def from_mime(cls, data, recipients):
        message = email.message_from_bytes(data, policy=email.policy.default)
        text, html = (message.get_body([kind]) for kind in ("plain", "html"))
        files = {
            (part["Content-ID"] or part.get_filename()).strip("<>"): part.get_payload(decode=True)
            for part in message.walk()
            if part.get_filename()
        }
        headers = {name: str(value).strip() for name, value in message.items()}
        text, html = (part and part.get_content().strip() for part in (text, html))
        return cls(list(recipients), message["Subject"], text, html, headers, files)


class Api:
    def __init__(self):
        self.url = ""
        self.messages = []
        #: The headers of every request.
        self.requests = []
        self.bodies = []
        self.script = None
        self._answers = deque()
        self._lock = threading.Lock()

    def next(self, *answers):
        self._answers.extend(answers)

    def answer(self, path, headers, body):
        with self._lock:
            self.requests.append(headers)
            self.bodies.append(body)
            assert path == self.PATH, path
            if not self.is_authorized(headers):
                return self.REPLIES["wrong_key"]
            arrived = self.read(body, headers)
            scripted = self._answers.popleft() if self._answers else None
            answer = scripted or (self.script and self.script(arrived))
            if answer in (None, DROP) or answer.status < 300:
                self.messages.append(arrived)
            return answer or self.accepted(f"id-{len(self.messages)}", arrived)

    def is_authorized(self, headers):
        return headers["Authorization"] == f"Bearer {KEY}"


def _emails(*fields):
    return [address for _, address in getaddresses([each for each in fields if each])]


def _postmark_error(code, words, status=422):
    return Reply(status, {"ErrorCode": code, "Message": words})


class Postmark(Api):
    URL, PATH = f"postmark://{KEY}?api_url=%s/", "/email"
    REPLIES = {  # noqa: RUF012
        "wrong_key": _postmark_error(10, "Request does not contain a valid Server token.", 401),
        "throttled": Reply(429, "Rate limit exceeded"),
        "quota": _postmark_error(405, "Not allowed to send: you have run out of credits."),
        "unverified": _postmark_error(400, "The 'From' address is not a Sender Signature."),
        "no_mailbox": _postmark_error(
            406, "Found inactive addresses: ada@example.com. Inactive recipients are ones that..."
        ),
    }

    def is_authorized(self, headers):
        return headers["X-Postmark-Server-Token"] == KEY

    def read(self, body, _):
        data = json.loads(body)
        return Arrived(
            _emails(*map(data.get, ("To", "Cc", "Bcc"))),
            *map(data.get, ("Subject", "TextBody", "HtmlBody")),
            {each["Name"]: each["Value"] for each in data.get("Headers", ())},
            {
                each.get("ContentID", each["Name"]).removeprefix("cid:"): b64decode(each["Content"])
                for each in data.get("Attachments", ())
            },
        )

    def accepted(self, name, arrived, words="OK"):
        to = arrived.recipients[0]
        return Reply(200, {"To": to, "MessageID": name, "ErrorCode": 0, "Message": words})


def _sendgrid_error(status, words, field=None):
    return Reply(status, {"errors": [{"message": words, "field": field, "help": None}]})


def _files(attachments):
    return {
        each.get("content_id", each["filename"]): b64decode(each["content"]) for each in attachments
    }


class SendGrid(Api):
    URL, PATH = f"sendgrid://{KEY}?api_url=%s/v3/", "/v3/mail/send"
    REPLIES = {  # noqa: RUF012
        "wrong_key": _sendgrid_error(401, "The provided authorization grant is invalid"),
        "throttled": _sendgrid_error(429, "too many requests"),
        "quota": _sendgrid_error(401, "Maximum credits exceeded"),
        "unverified": _sendgrid_error(
            403, "The from address does not match a verified Sender Identity."
        ),
        "no_mailbox": _sendgrid_error(
            400, "Does not contain a valid address.", "personalizations.0.to.0.email"
        ),
    }

    def read(self, body, _):
        data = json.loads(body)
        [people] = data["personalizations"]
        content = {each["type"]: each["value"] for each in data["content"]}
        return Arrived(
            [each["email"] for kind in ("to", "cc", "bcc") for each in people.get(kind, ())],
            data["subject"],
            *map(content.get, ("text/plain", "text/html")),
            data.get("headers", {}),
            _files(data.get("attachments", ())),
        )

    def accepted(self, name, _):
        return Reply(202, headers={"X-Message-Id": name})


def _resend_error(status, name, words):
    return Reply(status, {"statusCode": status, "name": name, "message": words})


class Resend(Api):
    URL, PATH = f"resend://{KEY}?api_url=%s/", "/emails"
    REPLIES = {  # noqa: RUF012
        "wrong_key": _resend_error(403, "invalid_api_key", "API key is invalid."),
        "throttled": _resend_error(429, "rate_limit_exceeded", "Too many requests."),
        "quota": _resend_error(429, "daily_quota_exceeded", "You have reached your daily quota."),
        "unverified": _resend_error(403, "validation_error", "The domain is not verified."),
        "no_mailbox": _resend_error(422, "validation_error", "Invalid `to` field."),
    }

    def read(self, body, _):
        data = json.loads(body)
        return Arrived(
            _emails(*(each for kind in ("to", "cc", "bcc") for each in data.get(kind, ()))),
            *map(data.get, ("subject", "text", "html")),
            data.get("headers", {}),
            _files(data.get("attachments", ())),
        )

    def accepted(self, name, _):
        return Reply(200, {"id": name})


class Mailgun(Api):
    URL, PATH = f"mailgun://{KEY}@mg.example.org?api_url=%s/v3/", "/v3/mg.example.org/messages"
    REPLIES = {  # noqa: RUF012
        "wrong_key": Reply(401, "Forbidden"),
        "throttled": Reply(429, {"message": "Too many requests"}),
        "quota": Reply(403, {"message": "Domain is not allowed to send: daily request limit"}),
        "unverified": Reply(403, {"message": "The domain is unverified"}),
        "no_mailbox": Reply(400, {"message": "to parameter is not a valid address."}),
    }

    def is_authorized(self, headers):
        return headers["Authorization"] == "Basic " + b64encode(f"api:{KEY}".encode()).decode()

    def read(self, body, headers):
        fields, files = [], {}
        if headers.get_content_maintype() == "multipart":
            head = f"Content-Type: {headers['Content-Type']}\r\n\r\n".encode()
            for part in email.message_from_bytes(
                head + body, policy=email.policy.HTTP
            ).iter_parts():
                name, data = (
                    part["Content-Disposition"].params["name"],
                    part.get_payload(decode=True),
                )
                if part.get_filename():
                    files[part.get_filename()] = data
                else:
                    fields.append((name, data.decode()))
        else:
            fields = parse_qsl(body.decode())
        return Arrived(
            _emails(*(value for name, value in fields if name in ("to", "cc", "bcc"))),
            *map(dict(fields).get, ("subject", "text", "html")),
            {name[2:]: value for name, value in fields if name.startswith("h:")},
            files,
        )

    def accepted(self, name, _):
        return Reply(200, {"id": name, "message": "Queued. Thank you."})


def _ses_error(status, kind, words):
    return Reply(status, {"message": words}, {"x-amzn-ErrorType": kind})


class Ses(Api):
    URL, PATH = "ses://eu-west-1?api_url=%s", "/v2/email/outbound-emails"
    REPLIES = {  # noqa: RUF012
        "wrong_key": _ses_error(403, "UnrecognizedClientException", "The token is invalid."),
        "throttled": _ses_error(429, "TooManyRequestsException", "Maximum sending rate exceeded."),
        "quota": _ses_error(400, "SendingPausedException", "Sending paused for this account."),
        "unverified": _ses_error(
            400, "MessageRejected", "Email address is not verified: shop@example.org"
        ),
        "no_mailbox": _ses_error(400, "BadRequestException", "Invalid recipient address"),
    }

    def is_authorized(self, headers):
        return "Credential=stand-in/" in headers["Authorization"]

    def read(self, body, _):
        data = json.loads(body)
        recipients = [each for field in data["Destination"].values() for each in field]
        return Arrived.from_mime(b64decode(data["Content"]["Raw"]["Data"]), recipients)

    def accepted(self, name, _):
        return Reply(200, {"MessageId": name})


class Canned(Api):
    """Any provider: it keeps each request's body, and gives the replies that it was told to."""

    def answer(self, path, headers, body):
        self.requests.append(headers)
        self.bodies.append(body)
        return self._answers.popleft() if len(self._answers) > 1 else self._answers[0]


APIS = {api.__name__.lower(): api for api in (Postmark, SendGrid, Resend, Mailgun, Ses)}

_PLACES = {
    "ses": "eu-west-1",
    "mailgun": f"{KEY}@mg.example.org",
    "mailjet": f"{KEY}:{KEY}",
    "scaleway": f"{KEY}@project",
}


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(length := int(self.headers["Content-Length"]))
        # A request that was cut short never arrived.
        reply = len(body) == length and self.server.api.answer(self.path, self.headers, body)
        if not reply or reply is DROP:
            self.close_connection = True
            return
        data = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        kind = "text/html" if isinstance(reply.body, str) else "application/json"
        headers = {"Content-Length": len(data), "Content-Type": kind, **reply.headers}
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def provider(name, canned=False):
    with _Server(("127.0.0.1", 0), _Handler) as server:
        api = server.api = Canned() if canned else APIS[name]()
        template = f"{name}://{_PLACES.get(name, KEY)}?api_url=%s/" if canned else api.URL
        api.url = template % f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield api
        finally:
            server.shutdown()
