from collections import namedtuple
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from enum import Enum
from uuid import UUID

import pytest
from jinja2 import pass_context
from markupsafe import Markup

from renderers import MissingVariableError, TemplateRenderError, pybars_helper

BERLIN = datetime(2030, 3, 14, 9, 30, tzinfo=timezone(timedelta(hours=1)))


class Plan(Enum):
    PRO = "pro"


@dataclass
class Account:
    name: str
    _token: str = "secret"

    @property
    def itself(self):
        return self

    def greet(self, word):
        return f"{word} {self.name}"


@pytest.mark.parametrize(
    ("value", "expression", "printed"),
    [
        (Decimal("19.90"), "v", "19.90"),
        (Decimal("19.90"), "[(v * 2).toFixed(2), v + 1, v > 19, `${v}`]", "39.80,20.9,true,19.90"),
        (Decimal("0.00"), "v ? 'discount' : 'none'", "none"),
        (Decimal("12345678901234567.89"), "format_number(v)", "12,345,678,901,234,567.89"),
        (2**63 + 1, "v", "9223372036854775809"),
        (-(2**63), "format_number(v - 1n)", "-9,223,372,036,854,775,809"),
        (float("-inf"), "v", "-Infinity"),
        (date(2030, 3, 14), "[v.getDate(), v.toISOString()]", "14,2030-03-14T00:00:00.000Z"),
        (BERLIN, "v.toISOString()", "2030-03-14T08:30:00.000Z"),
        (BERLIN, "format_datetime(v, 'HH:mm')", "09:30"),
        (BERLIN, "(v.setDate(15), format_date(v))", "Mar 15, 2030"),
        (Plan.PRO, "v === 'pro'", "true"),
        (UUID(int=1), "v.length", "36"),
        ({1: "a", "__proto__": Decimal("1.0")}, "Object.entries(v)", "1,a,__proto__,1.0"),
        ((1, {2}, range(2)), "JSON.stringify(v)", "[1,[2],[0,1]]"),
        (namedtuple("Point", "x y")(1, 2), "v.y", "2"),
        (Account("Ada"), "[v.itself.itself.name, v.greet('Hi'), v._token]", "Ada,Hi Ada,"),
        (Account("Ada"), "JSON.stringify({ ...v })", '{"name":"Ada"}'),
        ("é\U0001f331\u2028", "v + v.length", "é\U0001f331\u20284"),
    ],
)
def test_python_values_behave_as_javascripts_own(render, value, expression, printed):
    assert render({"t.txt.ejs": f"<%= {expression} %>"}, {"v": value}).text == printed


def test_a_helper_gets_python_values(render):
    got, account = [], Account("Ada")
    source = "<% keep(a, [1.5, null], { k: new Date(0) }, ['handle', 0]) %>"
    render({"t.ejs": source}, {"a": account}, helpers={"keep": lambda *given: got.extend(given)})
    assert got == [account, [1.5, None], {"k": datetime(1970, 1, 1, tzinfo=UTC)}, ["handle", 0]]
    assert got[0] is account


def test_no_data_can_pose_as_markup_or_as_a_hole(render):
    context = {"a": ["markup", "<b>"], "b": "\x000\x00", "m": Markup("<i>")}
    html = render({"t.ejs": "<%= m %><%= a %><%- b %>"}, context).html
    assert html == "<i>markup,&lt;b&gt;\ufffd0\ufffd"


def test_a_template_cannot_change_the_context(render):
    context = {"rows": [1]}
    files = {"t.ejs": "---\nsubject: <% rows.push(2) %>\n---\n<%= rows %>"}
    assert render(files, context).html == "1"
    assert context == {"rows": [1]}


def test_data_that_cannot_cross_is_a_clear_error(render):
    endless = {}
    endless["again"] = endless
    with pytest.raises(TemplateRenderError, match="holds itself"):
        render({"t.ejs": ""}, endless)
    with pytest.raises(TemplateRenderError, match="takes no function"):
        render({"t.ejs": "<%= format_number(() => 1) %>"})


def test_a_missing_argument_is_an_error_unless_lenient(render):
    files = {"t.ejs": "<%= format_currency(order.totl, 'EUR') %>"}
    with pytest.raises(MissingVariableError, match="format_currency"):
        render(files, {"order": {}})
    assert render(files, {"order": {}}, strict=False).html == ""


@pytest.mark.parametrize("mark", [pybars_helper, pass_context])
def test_a_helper_for_another_engines_context_is_refused(render, mark):
    with pytest.raises(TemplateRenderError, match="Register a plain function"):
        render({"t.ejs": "<%= greet(1) %>"}, helpers={"greet": mark(lambda this, name="": name)})


def test_a_helpers_exception_is_the_cause_and_its_words_are_not_repeated(render):
    with pytest.raises(TemplateRenderError, match=r"t\.ejs:1: the helper number") as raised:
        render({"t.ejs": "<%= number(v) %>"}, {"v": "private"}, helpers={"number": int})
    assert isinstance(raised.value.__cause__, ValueError)
    assert "private" not in str(raised.value)


def test_plurals_are_translated_and_only_the_authors_messages_are_markup(render):
    catalogue = (
        'msgid "One"\nmsgid_plural "%(count)s"\nmsgstr[0] "Eins"\nmsgstr[1] "<b>%(count)s</b>"'
    )
    source = (
        "<%= t('One', { plural: '%(count)s', count: n }) %> <%= t(v) %> <%= t('<i>It\\'s</i>') %>"
    )
    email = render({"t.ejs": source, "_locales/de.po": catalogue}, {"n": 2, "v": "<u>"}, "de")
    assert email.html == "<b>2</b> &lt;u&gt; <i>It's</i>"


@pytest.mark.parametrize(
    ("files", "text"),
    [
        ({"t.ejs": "<%= t('Hi %(v)s', { v }) + '!' %>"}, "Hi O'Leary & <Co>!"),
        ({"t.ejs": "<%- t('Hi %(v)s', { v }) + '!' %>"}, "Hi O'Leary & <Co>!"),
        ({"t.pug": "p= `${t('Hi %(v)s', { v })}!`"}, "Hi O'Leary & <Co>!"),
        ({"t.njk": "{{ t('Hi %(v)s', v=v) | upper }}"}, "HI O'LEARY & <CO>"),
        ({"t.ejs": "<%= t('Hi %(v)s', { v }) %> <%= '&amp;' %>"}, "Hi O'Leary & <Co> &amp;"),
    ],
)
def test_a_translation_that_is_joined_or_recased_is_escaped_once(render, files, text):
    assert render(files, {"v": "O'Leary & <Co>"}).text == text


def test_a_sum_that_went_wrong_reaches_a_helper_as_what_it_is(render):
    files = {"t.ejs": "<%= shown(2 * locals.absent) %> <%= shown(-1 / 0) %>"}
    assert render(files, helpers={"shown": repr}).html == "nan -inf"
