import pytest

from renderers import MemoryLoader, Renderer
from studio.web.preview.inbox import InboxLine


def line(text, file="a.html"):
    return InboxLine.of(Renderer(MemoryLoader({file: text})).render("a", {}))


@pytest.mark.parametrize(
    ("written", "sender", "address"),
    [
        ("Acme <a@example.com>", "Acme", "a@example.com"),
        ('"Acme <3, Inc." <a@example.com>', "Acme <3, Inc.", "a@example.com"),
        ("a@example.com", "a@example.com", ""),
    ],
)
def test_the_sender_is_shown_by_name(written, sender, address):
    shown = line(f"---\nfrom: '{written}'\n---\nHi")
    assert (shown.sender, shown.address) == (sender, address)


def test_a_preheader_written_in_the_html_opens_the_snippet():
    html = '<title>T</title><style>p{color:red}</style><div style="display:none">Psst</div><p>Hi'
    assert line(html).snippet == "Psst Hi"


def test_a_text_only_email_shows_its_first_words():
    assert line("One\n\ntwo", "a.txt").snippet == "One two"
