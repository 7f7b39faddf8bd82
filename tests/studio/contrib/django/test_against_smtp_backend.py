"""Django's own SMTP backend is the oracle: a server must get the same from the queue."""

import smtplib
from email import message_from_bytes, policy
from email.header import Header
from email.message import MIMEPart
from email.mime.application import MIMEApplication
from email.utils import formataddr

import django
import pytest
from django.core.mail import EmailMessage, EmailMultiAlternatives
from django.core.mail.backends.smtp import EmailBackend
from django.test import override_settings
from django.utils.translation import gettext_lazy
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from renderers.plugins import configure_django
from studio.contrib.django import QueueBackend, mail_queue
from studio.mail import SmtpConnection
from tests.support.smtp import smtp_server

pytestmark = pytest.mark.filterwarnings("ignore")

WORDS = st.text("aZ9 é☃ß,.;:\"'()<>@\\=?_", max_size=12)
LINES = WORDS | WORDS.map(lambda text: Header(text, "utf-8").encode()) | st.just("long " * 40)
BODIES = st.sampled_from(["", "x", "Zoë\n.\nFrom here \n", "a\r\nb\n\n", "é" * 1200, "<p>=3D</p>"])
NAMES = st.sampled_from(["Ada", "Zoë Müller", "Müller, Zoë", 'A "B" C', "A. B", "a@b.test", "山田"])
MAILBOXES = st.sampled_from(
    ["a@x.test", "B.c+d@x.test", "o'h@x.test", '"a b"@x.test', "a@[127.0.0.1]", "a@my_host"]
)
ADDRESSES = st.one_of(
    MAILBOXES,
    MAILBOXES.map("<{}>".format),
    MAILBOXES.map("{} (Ada, L.)".format),
    st.tuples(NAMES, MAILBOXES).map(formataddr),
    st.tuples(NAMES, MAILBOXES).map(lambda pair: formataddr(pair, "gb18030")),
    st.sampled_from(["Zoë <z@bücher.test>", '"Müller, Zoë" <z@x.test>']),
    st.just('"=?utf-8?q?Zo=C3=AB?=" <z@x.test>'),
    MAILBOXES.map(gettext_lazy),
)
LISTS = st.lists(ADDRESSES, max_size=2)
HEADERS = st.fixed_dictionaries(
    {},
    optional={
        "X-Note": LINES | st.integers().map(str) | st.just(gettext_lazy("Yes")),
        "From": ADDRESSES,
        "To": ADDRESSES.map(str) | st.just("Customers:;"),
        "Reply-To": st.lists(ADDRESSES.map(str), min_size=1, max_size=2).map(", ".join),
        "Sender": ADDRESSES,
        "Resent-To": ADDRESSES,
        "Message-ID": st.just("<1@shop.test>"),
        "Date": st.just("Fri, 09 Nov 2001 01:08:47 +0000"),
        "References": st.just("<0@shop.test> <1@shop.test>"),
        "List-Unsubscribe": st.just("<https://x.test/u?a=b>, <mailto:u@x.test>"),
    },
)
FILE_NAMES = st.sampled_from(["a.pdf", "Größe 1.pdf", 'a "b";.bin', "ü" * 60])


@st.composite
def mime_parts(draw):
    if django.VERSION < (6,):
        part = MIMEApplication(b"%PDF\xff\r\n", "pdf")
    else:
        part = MIMEPart()
        part.set_content(b"%PDF\xff\r\n", "application", "pdf")
    if disposition := draw(st.sampled_from([None, "inline", "attachment"])):
        is_named = disposition == "attachment" or draw(st.booleans())
        name = {"filename": draw(FILE_NAMES)} if is_named else {}
        part.add_header("Content-Disposition", disposition, **name)
    for name, value in ("Content-ID", "<logo>"), ("Content-Description", "The terms"):
        if draw(st.booleans()):
            part[name] = value
    return (part,)


INNER = b"Subject: Old\nFrom: a@x.test\n\ninner\n"
ATTACHMENTS = st.one_of(
    mime_parts(),
    st.tuples(FILE_NAMES, st.binary(max_size=99), st.sampled_from([None, "image/png"])),
    st.tuples(FILE_NAMES, BODIES, st.sampled_from(["text/plain", "text/html", "text/csv"])),
    st.just(("old.eml", INNER, "message/rfc822")),
)
ALTERNATIVES = st.tuples(
    st.sampled_from(['<p>Zoë <img src="cid:logo"></p>\n', "BEGIN:VCALENDAR\n"]),
    st.sampled_from(["text/html", "text/calendar", "text/x-amp-html"]),
)


class Redirected(EmailMultiAlternatives):
    def recipients(self):
        return ["developer@x.test"]


class Stamped(EmailMultiAlternatives):
    def message(self, **options):
        mime = super().message(**options)
        mime["X-Stamp"] = "1"
        return mime


@st.composite
def messages(draw):
    kind = draw(st.sampled_from([EmailMultiAlternatives] * 4 + [Redirected, Stamped]))
    message = kind(
        subject=draw(LINES),
        body=draw(BODIES),
        from_email=draw(ADDRESSES),
        headers=draw(HEADERS),
        alternatives=draw(st.lists(ALTERNATIVES, max_size=2)),
        **{name: draw(LISTS) for name in ("to", "cc", "bcc", "reply_to")},
    )
    message.content_subtype = draw(st.sampled_from(["plain", "html"]))
    message.encoding = draw(st.sampled_from([None, None, "iso-8859-1"]))
    for attachment in draw(st.lists(ATTACHMENTS, max_size=3)):
        message.attach(*attachment)
    return message


def as_read(received, chosen_headers):
    """All that a reader can tell, apart from the order and nesting of the parts."""
    mime = message_from_bytes(received.data, policy=policy.default)
    unread = {"mime-version", "date", "message-id"} - set(map(str.lower, chosen_headers))
    headers = {
        name: _header(value)
        for name, value in mime.items()
        if name.lower() not in unread and not name.startswith("Content-")
    }
    parts = sorted(filter(None, map(_part, mime.walk())), key=repr)
    return received.sender, list(dict.fromkeys(received.recipients)), headers, parts


def _header(value):
    if not hasattr(value, "addresses"):
        return value.strip()
    # Mail clients show a comment as the name, and Python does not.
    return [(a.display_name.replace("Ada, L.", ""), a.addr_spec) for a in value.addresses]


def _part(part):
    if part.get_content_maintype() == "multipart":
        return None
    content = "" if part.is_multipart() else part.get_content()
    if isinstance(content, str):
        content = content.replace("\r\n", "\n").rstrip("\n")
    labels = (part.get_filename(), part["Content-ID"], part["Content-Description"])
    is_blank = part.get_content_type() == "text/plain" and not (content or any(labels))
    return None if is_blank else (part.get_content_type(), part.is_attachment(), *labels, content)


@pytest.fixture(scope="module")
def server():
    configure_django()
    django.setup()
    with smtp_server() as server, override_settings(MAILSTUDIO={"QUEUE": "memory://"}):
        yield server


@settings(max_examples=120)
@given(messages())
def test_a_message_arrives_as_djangos_own_backend_delivers_it(server, message):
    server.messages.clear()
    try:
        assume(EmailBackend(host="127.0.0.1", port=server.port).send_messages([message]))
    except (ValueError, smtplib.SMTPException):
        assume(False)
    assume(b'\\"a b' not in server.messages[0].data)  # Django 5 can quote an address twice.
    assert QueueBackend().send_messages([message]) == 1
    with SmtpConnection(server.url) as connection:
        connection.send(*mail_queue().drain())
    theirs, ours = (as_read(each, message.extra_headers) for each in server.messages)
    assert ours == theirs


@pytest.mark.skipif(django.VERSION >= (6,), reason="Python decodes it first, and may refuse it")
@pytest.mark.parametrize("place", ["subject", "name"])
def test_an_encoded_line_break_makes_no_header(server, place):
    words = {place: "=?utf-8?q?a=0D=0AX-Evil:_1?="}
    message = EmailMessage(words.get("subject", "Hi"), "x", to=[f"{words.get('name')} <a@x.test>"])
    QueueBackend().send_messages([message])
    with SmtpConnection(server.url) as connection:
        connection.send(*mail_queue().drain())
    assert b"\nX-Evil" not in server.messages[-1].data
