"""What the backend keeps and refuses, and Anymail's webhooks, in this process."""

import json
from datetime import datetime
from importlib import import_module
from zoneinfo import ZoneInfo

import pytest
from anymail.backends.test import EmailBackend as AnymailBackend
from anymail.message import AnymailMessage
from django.core.mail import EmailMessage, mail_admins
from django.test import RequestFactory, override_settings
from django.utils import timezone

from renderers import MemoryLoader, Renderer
from studio.contrib.django import QueueBackend, mail_queue
from studio.contrib.django.conf import check_settings, django_transports, mail_settings
from studio.mail import SmtpConnection, SmtpServer
from studio.worker import InvalidJobError
from tests.support.smtp import self_signed, smtp_server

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


def message(**attributes):
    made = AnymailMessage("Hi", "x", to=["a@x.test"])
    vars(made).update(attributes)
    return made


def queued(message):
    assert QueueBackend().send_messages([message, EmailMessage("to nobody")]) == 1
    return mail_queue().job(message.job_id)


def test_anymails_attributes_are_kept(sent):
    kept = {"tags": ("receipt",), "metadata": {"order": 7}, "track_opens": False}
    queued(message(**kept, envelope_sender="bounces@x.test", esp_extra={}))
    [email] = sent()
    assert {name: getattr(email, name) for name in kept} == kept
    assert (email.return_path.email, email.track_clicks) == ("bounces@x.test", None)


@pytest.mark.parametrize(
    "attributes",
    [
        {},
        {"tags": ["own"], "metadata": {"order": 7, "site": "own"}, "track_opens": False},
        {"tags": None, "metadata": None, "track_opens": None, "envelope_sender": None},
        {"tags": [], "envelope_sender": "own@x.test"},
    ],
)
def test_send_defaults_combine_with_a_message_as_in_anymail(attributes, monkeypatch):
    monkeypatch.setenv("MAILSTUDIO_TRANSPORT", "ses://eu-west-1 postmark://token")
    monkeypatch.setattr(AnymailBackend, "esp_name", "Amazon SES")
    anymail = {
        "SEND_DEFAULTS": {"tags": ["all"], "metadata": {"site": "a", "v": 1}, "track_opens": True},
        "AMAZON_SES_SEND_DEFAULTS": {"tags": ["ses"], "envelope_sender": "bounces@x.test"},
        "POSTMARK_SEND_DEFAULTS": {"track_clicks": True},
    }
    with override_settings(ANYMAIL=anymail):
        job = queued(message(**attributes))
        AnymailBackend().send_messages([theirs := message(**attributes)])
    expected = theirs.anymail_test_params.get
    assert (list(job.tags), job.metadata) == (expected("tags", []), expected("metadata"))
    assert (job.track_opens, job.track_clicks) == (expected("track_opens"), None)
    assert job.return_path == expected("envelope_sender")


def test_a_send_default_that_cannot_be_kept_is_named_at_the_start_and_stops_no_mail():
    with override_settings(ANYMAIL_SEND_DEFAULTS={"esp_extra": {"a": 1}, "tags": ["all"]}):
        [warning] = check_settings()
        assert "esp_extra" in warning.msg and queued(message()).tags == ("all",)


def test_the_servers_own_accounts_need_no_domain(sent):
    admins = [("Ops", "ops"), ("Root", "Root <root>")]
    with override_settings(ADMINS=admins, SERVER_EMAIL="django"):
        mail_admins("Down", "x", connection=QueueBackend())
    [email] = sent()
    assert email.sender.email == "django@localhost"
    assert email.recipients == ("ops@localhost", "root@localhost")


NEW_YEAR = datetime(2100, 1, 1, tzinfo=ZoneInfo("Asia/Tokyo"))


@pytest.mark.parametrize(
    "when", [NEW_YEAR, NEW_YEAR.replace(tzinfo=None), NEW_YEAR.date(), NEW_YEAR.timestamp()]
)
def test_send_at_is_read_as_anymail_reads_it(sent, when):
    with timezone.override("Asia/Tokyo"):
        assert queued(message(send_at=when)).send_at == NEW_YEAR
    assert sent() == []


def test_a_message_can_be_as_large_as_mail_servers_take():
    assert queued(message(attachments=[("a.bin", bytes(25 << 20), "application/zip")])).attachments


def test_an_address_with_stray_dots_is_quoted():
    assert queued(message(to=["A.. B <a..b.@x.test>"])).recipients() == ['"a..b."@x.test']


@pytest.mark.parametrize(
    ("attributes", "problem"),
    [
        ({"merge_data": {}}, "merge_data"),
        ({"esp_extra": {"MessageStream": "news"}}, "esp_extra"),
        ({"send_at": "next week"}, "send_at must be"),
        ({"extra_headers": {"X-A": "1", "x-a": "2"}}, "two x-a headers"),
        ({"extra_headers": {"Message-ID": f"<{'a' * 700}@x.test>"}}, "Message-ID"),
        ({"to": ["ada"]}, "name@example.com"),
    ],
)
def test_a_message_that_cannot_go_whole_is_refused(sent, attributes, problem):
    with pytest.raises(InvalidJobError, match=problem):
        QueueBackend().send_messages([message(**attributes)])
    assert QueueBackend(fail_silently=True).send_messages([message(**attributes), message()]) == 1
    assert len(sent()) == 1


def test_the_messages_before_a_bad_one_are_queued(sent):
    with pytest.raises(InvalidJobError):
        QueueBackend().send_messages([message(), message(), message(merge_data={}), message()])
    assert len(sent()) == 2


def test_a_relay_with_a_certificate_of_its_own_gets_mail_while_tls_is_off(sent):
    queued(message())
    with (
        smtp_server(tls="starttls") as server,
        override_settings(EMAIL_HOST="127.0.0.1", EMAIL_PORT=server.port, EMAIL_TIMEOUT=50),
        SmtpConnection(*django_transports()) as connection,
    ):
        connection.send(*sent())
    assert (len(server.messages), connection.server.timeout) == (1, 50)


def test_the_client_certificate_comes_from_djangos_settings(tmp_path):
    (file := tmp_path / "my key+.pem").write_bytes(self_signed("127.0.0.1"))
    files = {"EMAIL_SSL_CERTFILE": file, "EMAIL_SSL_KEYFILE": file}
    with override_settings(EMAIL_HOST="smtp.test", EMAIL_USE_SSL=True, **files):
        server = SmtpServer.from_url(*django_transports())
    assert (server.tls, server.cert_file, server.key_file) == ("implicit", str(file), str(file))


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


def post(webhook, **headers):
    module, name, event = webhook
    view = getattr(import_module(f"anymail.webhooks.{module}"), f"{name}TrackingWebhookView")
    request = RequestFactory().post("/", json.dumps(event), "application/json", headers=headers)
    return view.as_view()(request)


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
    with override_settings(ANYMAIL={"WEBHOOK_SECRET": "a:b"}):
        assert post(webhook, Authorization="Basic YTpi").status_code == 200
    QueueBackend().send_messages([EmailMessage("Hi", "x", to=["ada@x.test"])])
    assert len(sent()) == (0 if is_suppressed else 1)


@pytest.mark.filterwarnings("ignore")
def test_a_webhook_with_no_secret_changes_nothing(sent, caplog):
    assert post(postmark("Bounce", "HardBounce")).status_code == 200
    QueueBackend().send_messages([EmailMessage("Hi", "x", to=["ada@x.test"])])
    assert len(sent()) == 1
    assert "WEBHOOK_SECRET" in caplog.text
