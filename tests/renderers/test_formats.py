from datetime import UTC, datetime
from decimal import Decimal
from types import SimpleNamespace

import pytest

from renderers import MemoryLoader, Renderer, TemplateRenderError
from renderers.formats import format_currency, format_datetime, format_number, gettext, ngettext


@pytest.mark.parametrize(
    ("amount", "currency", "expected"),
    [
        (0.125, "USD", "$0.13"),
        (Decimal("-2.665"), "USD", "-$2.67"),
        ("2.5", "JPY", "¥3"),
        (-0.001, "USD", "$0.00"),
    ],
)
def test_half_a_unit_of_money_rounds_away_from_zero(amount, currency, expected):
    assert format_currency(amount, currency, locale="en") == expected


def test_half_of_any_number_does_too():
    assert format_number(0.5, "0", locale="en") == "1"


@pytest.mark.parametrize("zone", ["America/New_York", SimpleNamespace(zone="America/New_York")])
def test_summer_time_goes_on_after_the_tables_of_pytz_end(zone):
    assert format_datetime(datetime(2040, 7, 1, 16, tzinfo=UTC), "HH:mm", zone, "en") == "12:00"


def test_a_pattern_for_strftime_is_refused():
    with pytest.raises(TemplateRenderError, match="strftime"):
        format_datetime("2030-01-31", "%d.%m.%Y", locale="en")


def test_a_helper_translates_into_the_emails_language():
    catalogue = (
        'msgid "Paid"\nmsgstr "Bezahlt"\n\n'
        'msgid "day"\nmsgid_plural "days"\nmsgstr[0] "Tag"\nmsgstr[1] "Tage"\n'
    )
    files = {"t.txt": "{{ label() }}", "_locales/de.po": catalogue}
    helpers = {"label": lambda: f"{gettext('Paid')} {ngettext('day', 'days', 2)}"}
    renderer = Renderer(MemoryLoader(files), helpers=helpers)
    assert [renderer.render("t", {}, tag).text for tag in ("de", "en")] == [
        "Bezahlt Tage",
        "Paid days",
    ]
    with pytest.raises(TemplateRenderError, match="outside a render"):
        gettext("Paid")


@pytest.mark.slow
def test_money_is_as_babel_writes_it_in_every_language():
    from babel import localedata, numbers

    for locale in (name for name in localedata.locale_identifiers() if len(name) < 4):
        for code, amount in (("EUR", "1234.5"), ("JPY", "-7"), ("CHF", "-0.25"), ("XXX", "3")):
            ours = format_currency(amount, code, locale=locale)
            assert ours == numbers.format_currency(amount, code, locale=locale)
