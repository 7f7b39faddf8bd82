"""The backend against Django's own SMTP backend, and Anymail's webhooks, in this process."""

import json
from email import message_from_bytes, policy
from email.message import MIMEPart
from email.mime.image import MIMEImage
from importlib import import_module

import django
import pytest
from django.core.mail import EmailMessage, EmailMultiAlternatives
from django.core.mail.backends.smtp import EmailBackend
from django.test import RequestFactory, override_settings
from django.utils.translation import gettext_lazy

from renderers import MemoryLoader, Renderer
from studio.contrib.django import QueueBackend
from studio.contrib.django.conf import django_transports, mail_settings
from studio.mail import SmtpConnection
from studio.worker import InvalidJobError
from tests.support.smtp import smtp_server

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")


@pytest.fixture(autouse=True)
def sent(tmp_path):
    """Gives a function that drains the queue."""
    renderer = Renderer(MemoryLoader({"t.dtl": ""}))
    renderer.render("t")  # That sets Django up.
    options = {"QUEUE": f"sqlite:///{tmp_path}/mail.db"}
    with override_settings(MAILSTUDIO=options, INSTALLED_APPS=["studio.contrib.django"]):
        yield lambda: mail_settings().queue.drain(renderer)
        mail_settings().queue.close()


def inline_image():
    if django.VERSION < (6,):
        image = MIMEImage(b"\x89PNG\0", "png")
        image["Content-ID"] = "<logo>"
    else:
        image = MIMEPart()
        image.set_content(b"\x89PNG\0", "image", "png", disposition="inline", cid="<logo>")
    return image


def everything():
    message = EmailMultiAlternatives(
        "Grüße\u00a0☃", "Zoë\n.\nbye\n", "Shop <a@shop.test>", ["Zoë <z@x.test>", "y@x.test"],
        cc=["c@x.test"], bcc=["secret@x.test"], reply_to=["r@x.test"],
        headers={"X-Tag": gettext_lazy("Yes"), "Message-ID": "<1@shop.test>", "References": "<0>"},
    )  # fmt: skip
    message.attach_alternative('<p>Zoë <img src="cid:logo"></p>\n', "text/html")
    message.attach_alternative("BEGIN:VCALENDAR\n", "text/calendar")
    message.attach(inline_image())
    message.attach("Größe.pdf", b"%PDF\xff\r\n", "application/pdf")
    message.attach("notes.txt", "é\n", "text/plain")
    message.attach(
        "old.eml", EmailMessage("Old", "inner\n", "a@x.test", ["b@x.test"]), "message/rfc822"
    )
    return message


def html_only():
    message = EmailMessage("", "<p>é</p>\n", to=["a@x.test"])
    message.content_subtype, message.encoding = "html", "iso-8859-1"
    return message


def for_a_list():
    headers = {"From": "Ada <ada@x.test>", "To": "list@x.test", "Reply-To": "a@x.test, b@x.test"}
    return EmailMessage("Hi", "x\n", "bounces@shop.test", ["member@x.test"], headers=headers)


def as_read(received):
    parsed = message_from_bytes(received.data, policy=policy.default)
    names = ("From", "To", "Cc", "Bcc", "Reply-To", "Subject", "X-Tag", "References")
    parts = {}
    for part in parsed.walk():
        if not part.is_multipart():
            content = part.get_content()
            content = content.replace("\r\n", "\n") if isinstance(content, str) else content
            name = part["Content-ID"] or part.get_filename()
            parts[part.get_content_type(), name, content] = part.is_attachment()
    headers = {name: str(parsed[name] or "") for name in names}
    return received.sender, received.recipients, headers, parts


@pytest.mark.parametrize("make", [everything, html_only, for_a_list])
def test_a_message_arrives_as_djangos_own_backend_delivers_it(sent, make):
    assert QueueBackend().send_messages([make(), EmailMessage("to nobody")]) == 1
    with smtp_server() as server, SmtpConnection(server.url) as connection:
        EmailBackend(host="127.0.0.1", port=server.port).send_messages([make()])
        [message] = sent()
        connection.send(message)
        theirs, ours = server.messages
    assert as_read(ours) == as_read(theirs)
    assert (ours.parsed["Message-ID"] == "<1@shop.test>") == (make is everything)


def test_a_message_that_cannot_go_whole_is_refused(sent):
    message = EmailMessage("Hi", "x", to=["a@x.test", "b@x.test"])
    message.merge_data = {}
    with pytest.raises(InvalidJobError, match="merge_data"):
        QueueBackend().send_messages([message])
    assert QueueBackend(fail_silently=True).send_messages([message, html_only()]) == 1
    assert len(sent()) == 1


def test_the_workers_server_comes_from_djangos_settings():
    assert django_transports() == []
    with override_settings(
        EMAIL_HOST="smtp.test", EMAIL_PORT=587, EMAIL_USE_TLS=True,
        EMAIL_HOST_USER="a@b", EMAIL_HOST_PASSWORD="p/:#",
    ):  # fmt: skip
        assert django_transports() == ["smtp://a%40b:p%2F%3A%23@smtp.test:587?tls=required"]


def postmark(record, kind):
    return "postmark", "Postmark", {"RecordType": record, "Type": kind, "Email": "Ada@x.test"}


def sendgrid(event, kind):
    return "sendgrid", "SendGrid", [{"event": event, "type": kind, "email": "ada@x.test"}]


def mailjet(is_hard):
    return (
        "mailjet",
        "Mailjet",
        [{"event": "bounce", "hard_bounce": is_hard, "email": "ada@x.test"}],
    )


def brevo(event):
    return "brevo", "Brevo", {"event": event, "email": "ada@x.test"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("webhook", "is_suppressed"),
    [
        (postmark("Bounce", "HardBounce"), True),
        (postmark("Bounce", "SoftBounce"), False),
        (postmark("SpamComplaint", "SpamComplaint"), True),
        (sendgrid("bounce", "bounce"), True),
        (sendgrid("bounce", "blocked"), False),
        (sendgrid("delivered", None), False),
        (mailjet(True), True),
        (mailjet(False), False),
        (brevo("hard_bounce"), True),
        (brevo("soft_bounce"), False),
    ],
)
def test_only_a_hard_bounce_or_a_complaint_suppresses_an_address(sent, webhook, is_suppressed):
    module, name, event = webhook
    view = getattr(import_module(f"anymail.webhooks.{module}"), f"{name}TrackingWebhookView")
    request = RequestFactory().post("/", json.dumps(event), "application/json")
    assert view.as_view()(request).status_code == 200
    QueueBackend().send_messages([EmailMessage("Hi", "x", to=["ada@x.test"])])
    assert len(sent()) == (0 if is_suppressed else 1)
