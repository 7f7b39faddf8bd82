"""Messages are read back by the `email` parser, which shares no code with the builder."""

import email
import email.charset
import email.policy
import re
from dataclasses import replace
from email.header import decode_header, make_header

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from renderers.email import Image, RenderedEmail
from studio.mail import Address, Attachment, InvalidMessageError, Message, build_mime, preview_eml

EMAIL = RenderedEmail("Hi", "<p>Hi</p>", "Hi", sender="hi@acme.test")
LOGO = Image("logo.1@acme.test", "images/logo.png", "image/png", b"\x89PNG\r\n")
USUAL_HEADERS = ["From", "To", "Subject", "Date", "Message-ID", "MIME-Version", "Content-Type"]


def build(rendered=EMAIL, **options):
    return build_mime(Message.compose(rendered, **{"to": "ada@example.com"} | options))


def parse(data):
    return email.message_from_string(data.decode(), policy=email.policy.default)


def raw_header(data, name):
    return email.message_from_bytes(data)[name].replace("\r\n", "")


def outline(part):
    children = [outline(child) for child in part.iter_parts()]
    return {part.get_content_subtype(): children} if children else part.get_content_subtype()


def content(message, subtype):
    return message.get_body([subtype]).get_payload(decode=True).decode()


def crlf(text):
    return re.sub(r"\r\n|\r|\n", "\r\n", text)


def mixtures(*pieces, max_size):
    piece = st.sampled_from(pieces) | st.characters(exclude_categories=["Cc", "Cs", "Z"])
    return st.lists(piece, max_size=max_size).map("".join)


lines = mixtures(
    *(
        " ",
        "  ",
        "word ",
        "Größe ",
        "你好世界",
        "مرحبا ",
        "👩‍👩‍👧",
        "x" * 70,
        "=?utf-8?q?a?=",
        "=?",
        "?=",
    ),
    *"\"\\,;:<>()@._%'*",
    max_size=25,
).map(str.strip)
short_lines = lines.map(lambda line: line[:200].strip())
bodies = mixtures(
    *("\n", "\r\n", "\r", " ", "\t", ".", "\n.\n", "=", "=20", "\0", "é", "x" * 73, "y" * 1200),
    "\n--=_alternative_",
    max_size=30,
)


@given(
    subject=lines,
    name=short_lines,
    custom=lines,
    text=bodies,
    html=bodies,
    files=st.lists(st.builds(Attachment, short_lines.filter(bool), st.binary()), max_size=2),
)
def test_any_message_is_read_back_as_it_was_written(subject, name, custom, text, html, files):
    rendered = replace(EMAIL, subject=subject, text=f"Hi{text}", html=html, images=(LOGO,))
    data = build(
        rendered,
        to=Address("ada@example.com", name),
        headers={"X-Note": custom},
        attachments=files,
        subject=subject,
    )
    message = parse(data)

    assert data.isascii()
    assert all(
        len(line) <= 998 and not re.search(b"[\r\n\0]", line) for line in data.split(b"\r\n")
    )
    assert all(
        len(line) <= 76 for line in data.split(b"\r\n") if re.search(rb"=\?utf-8\?b|\*=", line)
    )
    assert not any(part.defects for part in message.walk())
    assert message["Subject"] == subject
    assert message["X-Note"] == custom
    assert [address.addr_spec for address in message["To"].addresses] == ["ada@example.com"]
    assert display_name(data) == Address("ada@example.com", name).name
    assert content(message, "plain") == crlf(f"Hi{text}")
    assert content(message, "html") == crlf(html)
    attached = [part for part in message.walk() if part.is_attachment()]
    assert [
        (part["Content-Disposition"].params["filename"], part.get_payload(decode=True))
        for part in attached
    ] == [(file.filename, file.data) for file in files]


def display_name(data):
    raw = raw_header(data, "To")
    if not raw.startswith("=?"):
        return parse(data)["To"].addresses[0].display_name
    # The newer parser puts a space between a name's encoded words, against RFC 2047, 6.2.
    return str(make_header(decode_header(raw.rpartition(" <")[0])))


@given(bodies)
@example("x" * 74 + " \n")
@example("x" * 73 + " \n")
@example("x" * 75)
@example("x" * 76)
@example("")
def test_a_text_only_body_keeps_its_exact_ending_in_lines_of_76(text):
    data = build(replace(EMAIL, html=None, text=text))
    assert data.endswith(b"\r\n")
    assert max(map(len, data.partition(b"\r\n\r\n")[2].split(b"\r\n"))) <= 76
    assert content(parse(data), "plain") == crlf(text)


@pytest.mark.parametrize(
    ("rendered", "attachments", "expected"),
    [
        (replace(EMAIL, html=None), [], "plain"),
        (replace(EMAIL, text="\n"), [], "html"),
        (EMAIL, [], {"alternative": ["plain", "html"]}),
        (
            replace(EMAIL, images=(LOGO,)),
            [Attachment("a.pdf", b"%PDF")],
            {"mixed": [{"alternative": ["plain", {"related": ["html", "png"]}]}, "pdf"]},
        ),
    ],
)
def test_a_message_has_only_the_levels_that_it_needs(rendered, attachments, expected):
    assert outline(parse(build(rendered, attachments=attachments))) == expected


def test_an_encoded_word_in_a_subject_stays_text():
    subject = "=?utf-8?q?a=0D=0AX:_y?="
    message = parse(build(replace(EMAIL, subject=subject)))
    assert message["Subject"] == subject
    assert message.keys() == USUAL_HEADERS


@pytest.mark.parametrize(("subject", "sent"), [("Hi\n", "Hi"), ("Hi\r\nBcc: e@x", "Hi Bcc: e@x")])
def test_a_line_break_in_a_subject_neither_ends_nor_adds_a_header(subject, sent):
    message = parse(build(replace(EMAIL, subject=subject)))
    assert message["Subject"] == sent
    assert message.keys() == USUAL_HEADERS


@pytest.mark.parametrize(
    "subject", ["a" * 5000, "Größe 你好 👋 " * 100 + "!"], ids=["word", "scripts"]
)
def test_a_long_subject_is_cut_between_characters_into_short_lines(subject):
    data = build(replace(EMAIL, subject=subject))
    words = raw_header(data, "Subject").split()
    assert "".join(decode_header(word)[0][0].decode() for word in words) == subject
    assert max(map(len, data.split(b"\r\n"))) <= 76


def test_a_long_unsubscribe_link_is_one_click_and_not_encoded():
    url = "https://acme.test/unsubscribe?a=?b&token=" + "t" * 400
    data = build(replace(EMAIL, headers={"list-unsubscribe": "<mailto:a@b>"}), unsubscribe=url)
    assert f"\r\nList-Unsubscribe: <{url}>\r\n".encode() in data
    assert b"\r\nList-Unsubscribe-Post: List-Unsubscribe=One-Click\r\n" in data
    assert b"mailto" not in data


def test_a_long_content_id_is_not_encoded():
    logo = replace(LOGO, content_id="c" * 200 + "@acme.test")
    data = build(replace(EMAIL, images=(logo,)))
    assert f"\r\nContent-ID: <{logo.content_id}>\r\n".encode() in data
    assert b'Content-Disposition: inline;\r\n filename="logo.png"' in data


@pytest.mark.parametrize(
    ("name", "value", "written"),
    [
        ("List-Id", "Grüße <news.acme.test>", "=?utf-8?b?R3LDvMOfZQ==?= <news.acme.test>"),
        (
            "List-Help",
            "<https://acme.test/ü>,<mailto:a@b>",
            "<https://acme.test/%C3%BC>, <mailto:a@b>",
        ),
        ("Sender", "Zoë <z@faß.test>", "=?utf-8?b?Wm/Dqw==?= <z@xn--fa-hia.test>"),
        ("References", "<a@acme.test> " * 200, ("<a@acme.test> " * 200).strip()),
    ],
    ids=["phrase", "url", "address", "many"],
)
def test_the_parts_of_a_header_that_programs_read_are_never_encoded(name, value, written):
    assert raw_header(build(headers={name: value}), name) == written


def test_blind_copies_are_not_in_the_message():
    data = build(to=None, bcc="secret@example.com")
    assert b"secret" not in data
    assert parse(data)["To"] == "undisclosed-recipients:;"


def test_many_addresses_are_folded():
    people = [Address(f"p{number}@example.com", f"Doe, J{number}") for number in range(200)]
    data = build(cc=people, reply_to=people[:2])
    assert [(a.addr_spec, a.display_name) for a in parse(data)["Cc"].addresses] == [
        (person.email, person.name) for person in people
    ]
    assert len(parse(data)["Reply-To"].addresses) == 2
    assert max(map(len, data.split(b"\r\n"))) <= 78


def test_an_attached_email_keeps_its_bytes():
    inner = build()
    (part,) = parse(build(attachments=[Attachment("a.eml", inner)])).iter_attachments()
    assert part.get_payload(decode=True) == inner


def test_an_attachment_keeps_the_parameters_of_its_type():
    invite = Attachment("a.ics", b"BEGIN", "text/calendar; method=REQUEST; charset=utf-8")
    (part,) = parse(build(attachments=[invite])).iter_attachments()
    assert part.get_param("method") == "REQUEST"


@pytest.mark.parametrize("part", ["subject", "text", "html"])
def test_half_an_emoji_is_a_clear_error(part):
    with pytest.raises(InvalidMessageError, match="surrogate"):
        build(replace(EMAIL, **{part: "Hi \ud83d"}))


def test_a_preview_has_placeholders_only_for_unknown_addresses():
    assert parse(preview_eml(EMAIL))["From"] == "hi@acme.test"
    message = parse(preview_eml(replace(EMAIL, sender=None)))
    assert (message["From"], message["To"]) == ("sender@example.com", "recipient@example.com")
    assert message["Date"].datetime.tzinfo is not None


INVITATION = "BEGIN:VCALENDAR\r\nMETHOD:REQUEST\r\nSUMMARY:Grüße\r\nEND:VCALENDAR\r\n".encode()


@pytest.mark.parametrize(
    ("file", "parameters"),
    [
        (Attachment("invite.ICS", INVITATION), {"charset": "utf-8", "method": "REQUEST"}),
        (Attachment("a", INVITATION, "text/calendar"), {"charset": "utf-8", "method": "REQUEST"}),
        (Attachment("a.ics", b"BEGIN:VCALENDAR"), {"charset": "utf-8"}),
        (Attachment("a.csv", "Größe".encode()), {"charset": "utf-8"}),
        (Attachment("a.csv", "Größe".encode("latin-1")), {}),
        (Attachment("a.csv", b"a", "text/csv; charset=latin-1"), {"charset": "latin-1"}),
        (Attachment("a.pdf", b"%PDF"), {}),
    ],
)
def test_text_and_invitations_say_how_to_read_them(file, parameters):
    [part] = parse(build(attachments=[file])).iter_attachments()
    assert dict(part["Content-Type"].params) == {"name": file.filename, **parameters}
    assert part.get_payload(decode=True) == file.data


@pytest.mark.parametrize("name", ["Größe.pdf", "Größenübersicht für März " * 5 + ".pdf"])
def test_a_file_name_is_also_given_in_encoded_words(name):
    data = build(attachments=[Attachment(name, b"%PDF")])
    raw = email.message_from_bytes(data).get_payload()[1].get_param("name")
    assert raw.startswith("=?utf-8?b?")
    assert str(make_header(decode_header(raw))) == name


def test_amp_comes_before_the_html_and_an_invitation_after_it():
    versions = [Attachment("a.ics", INVITATION), Attachment("a", b"<html>", "text/x-amp-html")]
    message = parse(build(alternatives=versions))
    assert outline(message) == {"alternative": ["plain", "x-amp-html", "html", "calendar"]}
    assert not any(part.get_filename() for part in message.walk())


def test_an_image_is_kept_when_there_is_no_html():
    assert outline(parse(build(replace(EMAIL, html=None, images=(LOGO,))))) == {
        "mixed": ["plain", "png"]
    }


def test_an_attached_message_stays_a_message(monkeypatch):
    # As importing Flask-Mail leaves it for the whole process.
    monkeypatch.setitem(email.charset.CHARSETS, "utf-8", (email.charset.SHORTEST, None, "utf-8"))
    inner = "Subject: Old\nContent-Type: text/plain; charset=utf-8\n"
    inner += "Content-Transfer-Encoding: 8bit\n\nGrüße\n"
    data = build(attachments=[Attachment("old.eml", inner.encode(), "message/rfc822")])
    [part] = parse(data).iter_attachments()
    assert data.isascii()
    assert part.get_content().get_content().strip() == "Grüße"


def test_shown_headers_and_a_given_date_and_id_replace_ours():
    headers = {"Date": "Mon, 01 Jan 2029 09:00:00 +0000", "Message-Id": "<a@b.test>"}
    message = Message.compose(
        EMAIL, to="ada@example.com", shown={"To": "Zoë <all@acme.test>"}, headers=headers
    )
    sent = parse(build_mime(message))
    assert message.recipients == ("ada@example.com",)
    assert [sent.get_all(name) for name in ("To", "Date", "Message-ID")] == [
        ["Zoë <all@acme.test>"],
        [headers["Date"]],
        ["<a@b.test>"],
    ]


def test_a_missing_subject_is_refused_unless_it_is_asked_for():
    with pytest.raises(InvalidMessageError, match="no subject"):
        build(replace(EMAIL, subject=" "))
    assert parse(build(replace(EMAIL, subject=""), subject=""))["Subject"] == ""
