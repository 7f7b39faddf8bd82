import io

import pytest
from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.pofile import write_po

from renderers import MemoryLoader, Renderer, TemplateSyntaxError


def catalogue_for(source, translation, **options):
    """A German catalogue for the one message that Babel extracts from `source`."""
    file = io.BytesIO(source.encode())
    ((_, message, _, context),) = extract(
        "jinja2.ext:babel_extract", file, DEFAULT_KEYWORDS, (), options
    )
    catalogue = Catalog("de", fuzzy=False)
    catalogue.add(message, translation, context=context)
    written = io.BytesIO()
    write_po(written, catalogue)
    return {"_locales/de.po": written.getvalue().decode()}


@pytest.mark.parametrize("trimmed", ["true", "false"])
@pytest.mark.parametrize("newstyle", ["true", "false"])
@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("{% trans %}\n  Hi \n  {{ a }}\n{% endtrans %}", "<b>%(a)s</b>", "<b>&lt;</b>"),
        ("{% trans trimmed %}\n  Hi\n  you {% endtrans %}", "Hallo", "Hallo"),
        ("{% trans notrimmed %} Hi\n you{% endtrans %}", "Hallo", "Hallo"),
        ("{% trans %}10% off\n all{% endtrans %}", "Rabatt", "Rabatt"),
        ("{% trans 'month' %}May\n{% endtrans %}", "Mai", "Mai"),
        (
            "{% trans n=2 %}\n{{ n }} day\n{% pluralize %}\n{{ n }} days\n{% endtrans %}",
            ("%(n)s Tag", "%(n)s Tage"),
            "2 Tage",
        ),
        ("{{ _('Hi %(a)s', a=a) }}", "Hallo %(a)s", "Hallo &lt;"),
        ("{{ gettext('Hi %(a)s') % {'a': a} }}", "Hallo %(a)s", "Hallo &lt;"),
        ("{{ pgettext('month', 'May')|upper }}", "Mai", "MAI"),
        ("{{ ngettext('a day', '%(num)d days', 1) }}", ("ein Tag", "%(num)d Tage"), "ein Tag"),
        ("{{ npgettext('c', 'a day', 'days', 3) }}", ("ein Tag", "%(num)d Tage"), "3 Tage"),
    ],
)
def test_the_id_that_babel_extracts_is_found(
    render, source, translation, expected, trimmed, newstyle
):
    files = catalogue_for(source, translation, trimmed=trimmed, newstyle_gettext=newstyle)
    assert render(source, {"a": "<"}, files=files, locale="de") == expected


def test_a_throwaway_underscore_does_not_hide_gettext(render):
    assert render("{% set _ = [].append(1) %}{{ _('Hi') }}") == "Hi"


def test_the_applications_own_gettext_wins(render):
    assert render("{{ _('Hi') }}", {"_": str.upper}) == "HI"


def test_a_missing_count_is_plural_when_not_strict(render):
    source = "{% trans n=nope %}a day{% pluralize %}days{% endtrans %}"
    assert render(source, strict=False) == "days"


@pytest.mark.parametrize(
    ("rest", "line"),
    [
        ("", 1),
        ("{% if x %}{% endif %}", 1),
        ("{% trans %}b{% endtrans %}", 1),
        ("{{ user.name }}", 1),
        ("{% if x %}{% endif %}{% endtrans %}", 2),
    ],
)
def test_an_unclosed_trans_is_reported_where_it_opens(render, rest, line):
    with pytest.raises(TemplateSyntaxError) as raised:
        render("{% trans %}a\n" + rest)
    assert (raised.value.line, "never closed" in raised.value.message) == (line, line == 1)


def test_a_fixed_message_follows_the_locale_and_an_edit_of_its_catalogue():
    files = {"t.txt": "{{ _('Hi') }}", "_locales/de.po": 'msgid "Hi"\nmsgstr "Hallo"\n'}
    renderer = Renderer(MemoryLoader(files))
    assert [renderer.render("t", {}, tag).text for tag in ("de", "en", "de")] == [
        "Hallo",
        "Hi",
        "Hallo",
    ]
    files["_locales/de.po"] = 'msgid "Hi"\nmsgstr "Moin"\n'
    assert renderer.render("t", {}, "de").text == "Moin"
