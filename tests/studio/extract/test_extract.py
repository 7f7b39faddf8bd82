import pytest
from babel.messages import Catalog
from click.testing import CliRunner

from renderers import Renderer
from renderers.inspection import read_gettext
from studio.cli import main
from tests.support.dialects import every_engine
from tests.support.folders import write_files

HEADER = (
    '# Our translations.\nmsgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
    '"X-Generator: Poedit 3\\n"\n"Plural-Forms: nplurals=2; plural=(n != 1);\\n"\n'
)


@pytest.fixture
def extract(tmp_path):
    def run(files, *arguments, status=0):
        result = CliRunner().invoke(
            main, ["extract", str(write_files(tmp_path, files)), *arguments]
        )
        assert result.exit_code == status, (result.output, result.exception)
        return result.output

    return run


def read(path, locale="de"):
    return read_gettext(path.read_text("utf-8-sig"), locale)


@every_engine
def test_a_translation_of_what_was_extracted_is_used(dialect, extract, tmp_path):
    extract(
        {f"t.{dialect.suffix}": dialect.file(dialect.write("translate", "name"))}, "--locale=de"
    )
    file = tmp_path / "_locales/de.po"
    before, _, _ = file.read_text("utf-8").rpartition('msgstr ""')
    file.write_text(before + 'msgstr "Hallo %(name)s"\n', "utf-8")
    assert Renderer(tmp_path).render("t", {"name": "A"}, "de").text == "Hallo A"
    assert "up to date" in extract({}, "--check")


def test_subjects_partials_plurals_and_contexts_are_found(extract, tmp_path):
    files = {
        "a.html": "---\nsubject: '{{ _(\"Subject\") }}'\n---\n{% include which %}\n"
        '{{ ngettext("One", "%(num)s many", n) }}{{ pgettext("month", "May") }}{{ _("May") }}',
        "partials/footer.html": '{{ _("Footer") }}',
        "b.subject.txt.liquid": '{{ "Subject" | t }}',
        "b.hbs": '{{t "Box" plural="Boxes" count=n}}',
        "mailstudio.toml": 'locales = ["en", "pl"]',
    }
    extract(files)
    assert [path.name for path in (tmp_path / "_locales").iterdir()] == ["pl.po"]
    catalogue = read(tmp_path / "_locales/pl.po", "pl")
    assert {(one.context, one.id) for one in catalogue if one.id} == {
        (None, "Subject"), (None, "Footer"), (None, "May"), ("month", "May"),
        (None, ("One", "%(num)s many")), (None, ("Box", "Boxes")),
    }  # fmt: skip
    assert catalogue["Subject"].locations == [("a.html", 2), ("b.subject.txt.liquid", 1)]
    assert (tmp_path / "_locales/pl.po").read_text("utf-8").count("msgstr[2]") == 2


def test_translations_and_comments_outlive_being_obsolete(extract, tmp_path):
    file = tmp_path / "_locales/de.po"
    catalogue = (
        f'{HEADER}\n# Keep it short.\n#: gone.html:1\nmsgid "Old"\nmsgstr "Alt"\n'
        '#, fuzzy\n#| msgid "Hallo"\nmsgid "Hello"\nmsgstr "Hallo"\n'
    )
    printed = extract({"a.txt": '{{ _("Hello") }}{{ _("New") }}', "_locales/de.po": catalogue})
    assert "1 new, 1 obsolete" in printed
    text = file.read_text("utf-8")
    assert text.startswith(HEADER)
    assert '# Keep it short.\n#~ msgid "Old"\n#~ msgstr "Alt"' in text
    assert '#: a.txt:1\n#, fuzzy\n#| msgid "Hallo"\nmsgid "Hello"\nmsgstr "Hallo"' in text

    extract({"a.txt": '{{ _("Old") }}'})
    assert (read(file)["Old"].string, read(file)["Old"].user_comments) == (
        "Alt",
        ["Keep it short."],
    )
    extract({"a.txt": '{{ _("Hello") }}'})
    assert read(file)["Hello"].fuzzy


def test_an_applications_other_messages_stay_as_they_are(extract, tmp_path):
    theirs = (
        f'{HEADER}\n#: app/views.py:3\nmsgid "Log in"\nmsgstr "An"\n"melden"\n\n'
        '#: templates/home.html:1\nmsgid "Home"\nmsgstr "Start"\n\nmsgid "Bare"\nmsgstr "Bloß"\n\n'
        '#: app/views.py:9 app/a.txt:1\nmsgid "Both"\nmsgstr "Beide"\n\n'
        '#: app/a.txt:2\nmsgid "Two lines"\nmsgstr "Zwei"\n\n#~ msgid "Gone"\n#~ msgstr "Weg"\n'
    )
    files = {
        "a.txt": '{% trans %}Two\n lines{% endtrans %}{{ _("Admin") }}',
        "b.txt": '{{ _("Mine") }}',
        "translations/de/LC_MESSAGES/messages.po": theirs,
        "translations/de/LC_MESSAGES/admin.po": 'msgid "Admin"\nmsgstr "Chef"\n',
    }
    extract(files, "--locale=de", "--locale=pt_br")
    file = tmp_path / "translations/de/LC_MESSAGES/messages.po"
    assert (
        file.read_text("utf-8")
        == theirs + '\n#. In an email.\n#: b.txt:1\nmsgid "Mine"\nmsgstr ""\n'
    )
    assert len(read(tmp_path / "translations/pt_BR/LC_MESSAGES/messages.po")) == 3

    (tmp_path / "b.txt").unlink()
    extract({})
    assert list(read(file).obsolete) == ["Gone", "Mine"]


def test_check_writes_nothing_and_minds_messages_but_not_lines(extract, tmp_path):
    extract({"a.txt": '{{ ngettext("A", "As", 2) }}'}, "--locale=de")
    before = (tmp_path / "_locales/de.po").read_bytes()
    extract({"a.txt": '\n\n{{ ngettext("A", "As", 2) }}'}, "--check")
    assert "new: 'A'" in extract({"a.txt": '{{ ngettext("A", "Many", 2) }}'}, "--check", status=1)
    assert "obsolete: 'A'" in extract({"a.txt": ""}, "--check", status=1)
    extract({"a.txt": '{{ _("A") }}'}, "--check", "--locale=fr", status=1)
    assert [path.read_bytes() for path in (tmp_path / "_locales").iterdir()] == [before]


def test_a_file_keeps_its_line_ends_and_byte_order_mark(extract, tmp_path):
    saved = f'\ufeff{HEADER}\nmsgid "A"\nmsgstr "Ä"'.replace("\n", "\r\n")
    extract({"a.txt": '{{ _("A") }}{{ _("B") }}', "_locales/de.po": saved})
    text = (tmp_path / "_locales/de.po").read_bytes().decode()
    assert text.startswith("\ufeff")
    assert text.count("\n") == text.count("\r\n")
    assert read(tmp_path / "_locales/de.po")["A"].string == "Ä"


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"a.txt": '{% include "_p.txt" %}', "_p.txt": '\n{{ _("A") }}{% if %}'}, "_p.txt:2"),
        ({"a.txt": "", "_locales/fr.po": "msgid oops"}, "fr.po:1"),
    ],
)
def test_a_broken_file_stops_it_before_anything_is_written(extract, tmp_path, files, words):
    catalogue = 'msgid "A"\nmsgstr "Ä"\n'
    assert words in extract(files | {"_locales/de.po": catalogue}, status=1)
    assert (tmp_path / "_locales/de.po").read_text("utf-8") == catalogue


def test_only_a_message_with_placeholders_is_flagged_as_a_format(extract, tmp_path):
    source = '{{ _("100% sure {of it}") }}{{ ngettext("One", "%(num)s many", n) }}'
    for moved in ("", "\n"):
        extract({"a.txt": moved + source}, "--locale=de")
        text = (tmp_path / "_locales/de.po").read_text("utf-8")
        assert text.count("format") == 1 and '#, python-format\nmsgid "One"' in text


@pytest.mark.parametrize(
    ("file", "source"),
    [
        (
            "t.j2",
            '{{ _("A") }}\n{# Translators: a verb #}\n{% trans %}Book{% endtrans %}\n{{ _("Z") }}',
        ),
        ("t.j2", '{{ _("A") }}{#- Translators: a\n  verb -#}\n<b>{{ _("Book") }}</b>'),
        (
            "t.j2",
            '{# no note #}{{ _("A") }}\n{# Translators: a verb #}<b>{{ _("Book") }}{{ _("Z") }}',
        ),
        (
            "t.dtl",
            '{% load i18n %}{% comment %}Translators: a verb{% endcomment %}{% trans "Book" %}',
        ),
        ("t.liquid", '{% # Translators: a verb %}\n{{ "Book" | t }}'),
        ("t.hbs", '---\nsubject: s\n---\n{{!-- Translators: a verb --}}\n{{t "Book"}}'),
    ],
)
def test_a_note_for_translators_goes_with_the_next_message(extract, tmp_path, file, source):
    def notes():
        catalogue = read(tmp_path / "_locales/de.po")
        return {one.id: one.auto_comments for one in catalogue if one.id and one.auto_comments}

    extract({file: source}, "--locale=de")
    assert notes() == {"Book": ["Translators: a verb"]}
    extract({file: source.replace("verb", "noun")})
    assert notes() == {"Book": ["Translators: a noun"]}


def test_a_message_that_gains_a_plural_is_fuzzy_as_babel_makes_it(extract, tmp_path):
    old = HEADER + '\nmsgid "Box"\nmsgstr "Kiste"\n'
    extract({"t.j2": '{{ ngettext("Box", "Boxes", n) }}', "_locales/de.po": old})
    theirs, template = read_gettext(old, "de"), Catalog()
    template.add(("Box", "Boxes"))
    theirs.update(template)
    ours = read(tmp_path / "_locales/de.po")["Box"]
    assert (ours.fuzzy, ours.string) == (theirs["Box"].fuzzy, theirs["Box"].string)
    assert ours.fuzzy


def test_a_catalogue_keeps_its_permissions(extract, tmp_path):
    extract({"t.j2": '{{ _("A") }}'}, "--locale=de")
    (file := tmp_path / "_locales/de.po").chmod(0o660)
    before = file.stat().st_mode
    assert "1 new" in extract({"t.j2": '{{ _("A") }}{{ _("B") }}'})
    assert file.stat().st_mode == before
