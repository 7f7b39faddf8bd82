import io
from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

from renderers import TemplateRenderError, TemplateSyntaxError
from tests.support.folders import in_memory

POLISH = """
msgid "%(n)s file"
msgid_plural "%(n)s files"
msgstr[0] "%(n)s plik"
msgstr[1] "%(n)s pliki"
msgstr[2] "%(n)s plików"

#, fuzzy
msgid "Guess"
msgstr "Zgadnij"

msgctxt "month"
msgid "May"
msgstr "Maj"
"""
COUNT = "{% trans n=n %}{{ n }} file{% pluralize %}{{ n }} files{% endtrans %}"


def compiled(text):
    stream = io.BytesIO()
    write_mo(stream, read_po(io.StringIO(text), "pl"))
    return stream.getvalue()


@pytest.mark.parametrize(
    "catalogue",
    [
        {"_locales/pl.po": POLISH},
        {"_locales/PL.po": ("\ufeff" + POLISH.replace("\n", "\r\n")).encode()},
        {"translations/pl/LC_MESSAGES/messages.po": POLISH},
        {"i18n/pl/LC_MESSAGES/a.mo": compiled(POLISH), "mailstudio.toml": 'translations = "i18n"'},
        {"pl.po": POLISH, "mailstudio.toml": 'translations = "."'},
        {"pl/LC_MESSAGES/a.po": POLISH, "mailstudio.toml": 'translations = "./"'},
    ],
)
def test_a_catalogue_gives_plurals_and_the_effective_locale(catalogue):
    renderer = in_memory({"t.txt": COUNT, **catalogue})
    emails = [renderer.render("t", {"n": n}, "pl-PL") for n in (1, 3, 5)]
    assert [email.text for email in emails] == ["1 plik", "3 pliki", "5 plików"]
    assert emails[0].locale == "pl"


def test_fuzzy_entries_are_passed_over_and_contexts_kept_apart():
    source = "{{ _('Guess') }} {{ _('May') }} {{ pgettext('month', 'May') }}"
    email = in_memory({"t.txt": source, "_locales/pl.po": POLISH}).render("t", locale="pl")
    assert email.text == "Guess May Maj"


def test_a_regional_catalogue_falls_back_on_its_language():
    files = {
        "t.txt": "{{ _('A') }}{{ _('B') }}",
        "_locales/pt.po": 'msgid "A"\nmsgstr "a"\n\nmsgid "B"\nmsgstr "b"',
        "_locales/pt_BR.po": 'msgid "B"\nmsgstr "br"',
    }
    assert in_memory(files).render("t", locale="pt-BR").text == "abr"


@pytest.mark.parametrize("line", ['oops "b"', 'msgstr "cut short', "msgstr bare", 'msgtxt "b"'])
def test_a_broken_catalogue_is_located(line):
    with pytest.raises(TemplateSyntaxError, match=r"_locales/de\.po:2: not a valid gettext"):
        in_memory({"t.txt": "", "_locales/de.po": f'msgid "a"\n{line}'}).render("t", locale="de")


@pytest.mark.parametrize(
    "start",
    [
        'msgid ""\nmsgstr ""\n"PO-Revision-Date: 2030-01-01T12:00:00Z\\n"\n"Language: \\n"',
        'msgid ""\nmsgstr ""\n"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"',
        '#, fuzzy\n#~| msgid "older"\n#~ msgid "old"\n#~ msgstr "stary"',
        'msgid\t"a"\nmsgstr  "b"  # checked',
        "#: a/whole/application.py\n" * 50_000,
    ],
    ids=["header", "placeholder", "obsolete", "spacing", "long"],
)
def test_a_catalogue_is_read_as_translators_tools_write_it(start):
    renderer = in_memory({"t.txt": COUNT, "_locales/pl.po": start + POLISH})
    assert renderer.render("t", {"n": 5}, "pl").text == "5 plików"


def test_a_translation_may_look_like_a_header():
    files = {"t.txt": "{{ _('a') }}", "_locales/de.po": 'msgid "a"\nmsgstr ""\n"Language: de\\n"'}
    assert in_memory(files).render("t", locale="de").text == "Language: de\n"


def test_a_catalogue_may_name_its_script_as_gettext_does():
    files = {
        "t.txt": "{{ _('a') }}",
        "translations/sr@latin/LC_MESSAGES/m.po": 'msgid "a"\nmsgstr "b"',
    }
    assert in_memory(files).render("t", locale="sr-Latn-RS").text == "b"


@pytest.mark.parametrize(
    ("expression", "value", "locale", "expected"),
    [
        ("format_currency('EUR')", Decimal("1234.5"), "de", "1.234,50 €"),
        ("format_currency('usd')", "19.99", "en", "$19.99"),
        ("format_number('#,##0.0')", 1234, "de", "1.234,0"),
        ("format_date('short')", date(2030, 1, 31), "en-GB", "31/01/2030"),
        ("format_date('long')", "2030-01-31", "de-AT", "31. Jänner 2030"),
        ("format_date('long')", "2030-01-31", "fr", "January 31, 2030"),
        ("format_date(tzinfo='Asia/Tokyo')", "2030-01-31T23:00:00Z", "de", "01.02.2030"),
        ("format_datetime('HH:mm')", datetime(2030, 1, 1, 9, 5, tzinfo=UTC), "de", "09:05"),
        ("format_datetime('HH:mm')", "2030-01-01T09:05:00+02:00", "de", "09:05"),
        ("format_date", "1701011200", "de", "26.11.2023"),
        ("format_date", None, "de", ""),
        ("format_date", "", "de", ""),
        ("format_number", 0, "de", "0"),
    ],
)
def test_formats_follow_the_effective_language_and_the_region(expression, value, locale, expected):
    source = f"{{{{ v|{expression} }}}}"
    email = in_memory({"t.txt": source, "t.de.txt": source}).render("t", {"v": value}, locale)
    assert email.text.replace("\xa0", " ") == expected


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        *(("format_number", value) for value in ("many", "1e999999")),
        *(("format_date", value) for value in ("01/02/2030", 1_700_000_000_000, True)),
        ("format_currency(none)", 1),
        ("format_datetime(tzinfo='Berlin')", 1),
    ],
)
def test_what_cannot_be_formatted_is_an_error(expression, value):
    with pytest.raises(TemplateRenderError, match=r"t\.txt:1: .*expected a"):
        in_memory({"t.txt": f"{{{{ v|{expression} }}}}"}).render("t", {"v": value})


def test_a_missing_value_is_formatted_as_nothing_when_not_strict():
    source = "[{{ v|format_date }}{{ v|format_number }}{{ v|format_currency('EUR') }}]"
    assert in_memory({"t.txt": source}, strict=False).render("t").text == "[]"


def test_a_flask_application_opens_with_its_catalogues_in_any_language():
    files = {
        "templates/mail/t.txt": '{% extends "mail/base.txt" %}',
        "templates/mail/base.txt": "{{ _('Thanks') }}",
        "translations/fil/LC_MESSAGES/messages.po": 'msgid "Thanks"\nmsgstr "Salamat"',
    }
    assert in_memory(files).render("templates/mail/t", locale="fil-PH").text == "Salamat"


def test_an_empty_english_catalogue_does_not_fall_back_on_another_language():
    files = {
        "mailstudio.toml": 'default_locale = "de"',
        "t.txt": "{{ _('Thanks') }}",
        "_locales/de.po": 'msgid "Thanks"\nmsgstr "Danke"',
        "_locales/en.po": 'msgid "Thanks"\nmsgstr ""',
    }
    renderer = in_memory(files)
    assert [renderer.render("t", locale=tag).text for tag in ("en-GB", "fr")] == ["Thanks", "Danke"]
