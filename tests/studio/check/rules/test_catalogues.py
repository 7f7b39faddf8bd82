import pytest

from renderers import Limits
from tests.support.checking import catalogue, check, checker_of, email, only, rules_of

PLURAL = 'msgid "One fern"\nmsgid_plural "%(num)s ferns"\nmsgstr[0] "{}"\nmsgstr[1] "{}"'
BYE = 'msgid "Bye"\nmsgstr "Tschüss"'
FILES = email('{{ _("Bye") }}', subject='{{ _("Bye") }}')


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ('msgid "Hi %(name)s"\nmsgstr "Hallo %(nmae)s"', "has %(nmae)s"),
        ('msgid "<a href=x>Go</a>"\nmsgstr "Los"', "lacks a link"),
        (PLURAL.format("Ein Farn", ""), "lacks plural form 1"),
        (PLURAL.format("Ein Farn", "Farne"), "lacks %(num)s"),
    ],
)
def test_a_mismatch_is_named_at_its_line(entry, problem):
    finding = only({**FILES, "_locales/de.po": catalogue(entry, BYE)})
    assert (finding.file, finding.line) == ("_locales/de.po", 4)
    assert problem in finding.message


def test_a_plural_form_may_spell_its_number_out():
    entry = PLURAL.format("Ein Farn", "%(num)s Farne")
    assert check({**FILES, "_locales/de.po": catalogue(entry, BYE)}) == []


def test_in_an_applications_catalogue_only_what_emails_use_counts():
    entries = catalogue('#, fuzzy\nmsgid "Menu"\nmsgstr "Menü"', BYE)
    assert check({**FILES, "translations/de/LC_MESSAGES/messages.po": entries}) == []


def test_one_email_is_told_only_of_its_own_entries():
    entries = catalogue('#, fuzzy\nmsgid "Menu"\nmsgstr "Menü"', f"#, fuzzy\n{BYE}")
    findings = checker_of({**FILES, "_locales/de.po": entries}).check_email("a")
    [finding] = (each for each in findings if each.rule == "fuzzy-translation")
    assert "'Bye'" in finding.message


def test_a_catalogue_that_cannot_be_parsed_is_a_syntax_error():
    finding = only({**FILES, "_locales/de.po": "nonsense"})
    assert (finding.rule, finding.file) == ("syntax", "_locales/de.po")


@pytest.mark.parametrize(
    "written",
    [
        'msgid ""\nmsgstr ""\n"PO-Revision-Date: never\\n"\n',
        '#~| msgid "Older"\n#~ msgid "Old"\n#~ msgstr "Alt"\n',
        "# " + "x" * Limits().source_size + "\n",
    ],
    ids=["odd header", "obsolete entry", "longer than a template"],
)
def test_a_catalogue_that_renders_is_checked(written):
    entries = '\nmsgid "Hi"\nmsgstr "Hallo"\n\n#, fuzzy\nmsgid "Bye"\nmsgstr "Ade"\n'
    files = {**email('{{ _("Hi") }}', subject="1"), "_locales/de.po": written + entries}
    assert rules_of(files) == ["fuzzy-translation"]
