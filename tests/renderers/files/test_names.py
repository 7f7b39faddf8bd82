from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from renderers import TemplateError
from renderers.files.names import parse_file_name
from tests.support.folders import in_memory


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("welcome.de.html.j2", ("welcome", "de", "html", "jinja")),
        ("a/Welcome.PT_br.J2.HTM", ("Welcome", "pt-BR", "html", "jinja")),
        ("receipt.liquid.mjml", ("receipt", None, "html", "liquid")),
        ("reset.plain.mustache", ("reset", None, "text", "mustache")),
        ("reset.zh-hant-tw.subject.txt", ("reset", "zh-Hant-TW", "subject", None)),
        ("welcome.sms.txt", ("welcome.sms", None, "text", None)),
        ("promo.us.hbs", ("promo.us", None, "html", "handlebars")),
        ("de.html", ("de", None, "html", None)),
        ("text.txt", ("text", None, "text", None)),
    ],
)
def test_a_name_gives_stem_locale_part_and_engine(file, expected):
    name = parse_file_name(file)
    assert (name.stem, name.locale, name.part, name.engine) == expected


def test_a_longer_language_is_a_locale_only_when_listed():
    assert parse_file_name("a.fil.html").locale is None
    assert parse_file_name("a.FIL.html", ("fil",)).locale == "fil"


PIECES = [*"./\\_-\0 \nİK", "..", "a", "de", "en_US", "html", "txt", "j2", "body", "subject", "css"]
names = st.lists(st.sampled_from(PIECES), max_size=8).map("".join)


@settings(max_examples=400)
@given(st.lists(names, max_size=3), names, names)
def test_any_file_names_give_emails_or_a_template_error(files, name, locale):
    renderer = in_memory({f"{file}.html": "x" for file in files} | dict.fromkeys(files, "x"))
    for asked in (name, *(email.name for email in renderer.emails())):
        with suppress(TemplateError):
            assert renderer.render(asked, locale=locale).text == "x"
