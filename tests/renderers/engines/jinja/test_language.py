# ruff: noqa: E501 (a template reads best on one line)
"""Each template gives what Jinja itself gives."""

from datetime import datetime
from decimal import Decimal

import jinja2
import pytest
from markupsafe import Markup

from renderers.engines.jinja.environment import Environment
from renderers.engines.protocol import EngineOptions
from renderers.limits import Limits

CONTEXT = {
    "name": "O'Leary <&> Co",
    "n": 3,
    "numbers": [3, 1, 2, 3],
    "user": {"name": "Ada", "_id": 7, "tags": ["b", "A"]},
    "rows": [{"k": "b", "v": 2}, {"k": "A", "v": 1}, {"k": "b", "v": 5}],
    "tree": [{"id": 1, "kids": [{"id": 2, "kids": []}]}, {"id": 3, "kids": []}],
    "bold": Markup("<b>x</b>"),
    "when": datetime(2026, 3, 4, 5, 6),
    "price": Decimal("12.345"),
    "prose": "See www.example.com, (https://example.org/a?b=1&c=2) or\n\nada@example.com now",
}
FILES = {
    "_base": "[{% block a %}A{{ n }}{% endblock %}|{% block b %}B{% block c %}C{% endblock %}{% endblock %}]",
    "_middle": "{% extends '_base' %}{% set m = 'M' %}{% block a %}{{ m }}{{ super() }}{% endblock %}",
    "_rows": "{% for i in numbers %}{% block row scoped %}{{ i }}{% endblock %}{% endfor %}",
    "_show": "({{ x }}{% set x = 'inner' %}{{ x }})",
    "_index": "{{ loop.index }}",
    "_macros": "text{% set size = 4 %}{% set _own = 1 %}{% macro b(x) %}<b>{{ x }}{{ size }}</b>{% endmacro %}"
    "{% macro who() %}{{ x }}{% endmacro %}",
}

STATEMENTS = [
    "{% if n > 5 %}a{% elif n > 2 %}b{% else %}c{% endif %}{% if n %}{% endif %}",
    "a {#- note #} {%- if n -%} b {%- endif %} {% raw %}{{ c }}{% endraw %}{% print n %}",
    "{% for i in numbers %}{{ loop.index }}{{ loop.revindex0 }}{{ loop.first }}{{ loop.last }}{% endfor %}",
    "{% for i in numbers if i > 1 %}{{ i }}/{{ loop.length }}{% else %}none{% endfor %}",
    "{% for i in [] %}x{% else %}none{% endfor %}",
    "{% for i in numbers %}{{ loop.cycle('a', 'b') }}{{ loop.changed(i) }}{{ loop.nextitem|d('.') }}{% endfor %}",
    "{% for i in numbers %}{% set outer = loop %}{% for j in 'ab' %}{{ outer.index }}{{ loop.index }}{% endfor %}{% endfor %}",
    "{% for i in numbers %}{% if i == 1 %}{% continue %}{% elif i == 2 %}{% break %}{% endif %}{{ i }}{% endfor %}",
    "{% for i in numbers %}{% set x %}lost{% break %}{% endset %}{% endfor %}kept",
    "{% for k, (a, b) in [(1, (2, 3))] %}{{ k }}{{ a }}{{ b }}{% endfor %}",
    "{% for n in numbers %}{{ n }}{% endfor %}{{ n }}",
    "{% for i in numbers %}{{ n }}{% set n = i %}{{ n }}{% endfor %}{{ n }}",
    "{% for t in tree recursive %}<i>{{ t.id }}:{{ loop.depth }}{{ loop(t.kids) }}</i>{% else %}-{% endfor %}",
    "{% set seen = [] %}{% for i in numbers if i not in seen %}{% do seen.append(i) %}{% endfor %}{{ seen }}",
    "{% if n > 5 %}{% set name = 'x' %}{% endif %}{{ name }}",
    "{% set a, b = 1, 2 %}{% set a, b = b, a %}{{ a }}{{ b }}",
    "{% set ns = namespace(t=0) %}{% for i in numbers %}{% set ns.t = ns.t + i %}{% endfor %}{{ ns.t }}",
    "{% with n = n + 1, m = n %}{{ n }}{{ m }}{% set z = 1 %}{% endwith %}{{ n }}{{ z is defined }}",
    "{% set x %} <i>{{ name }}</i> {% endset %}{{ x }}{{ x|length }}{{ x|trim }}{{ x|upper }}",
    "{% set x | trim | upper %} a{{ n }} {% endset %}{{ x }}",
    "{% filter upper %}a{{ n }}{% filter replace('b', 'c') %}b{% endfilter %}{% endfilter %}",
    "{% macro m(a, b=a, c=n) %}{{ a }}{{ b }}{{ c }}{% endmacro %}{{ m(1) }}{{ m(1, c=name) }}{{ m(b=2, a=0) }}",
    "{% macro m(a) %}{{ varargs }}{{ kwargs }}{% endmacro %}{{ m(1, 2, class=3) }}{{ m(*[1, 2], **{'x': 1}) }}",
    "{% macro m(a) %}{{ a is defined }}{{ caller is defined }}{% endmacro %}{{ m() }}{{ m.name }}{{ m.arguments }}",
    "{% macro m() %}<p>{{ caller(name) }}</p>{% endmacro %}{% call(x) m() %}{{ x }}{{ n }}{% endcall %}",
    "{% macro a() %}{{ b() }}{{ late }}{% endmacro %}{% macro b() %}b{% endmacro %}{% set late = 1 %}{{ a() }}",
    "{% macro m(i) %}{% if i %}{{ i }}{{ m(i - 1) }}{% endif %}{% endmacro %}{{ m(3) }}{{ m(2)|int + 1 }}",
    "{% macro m(x) %}<b>{{ x }}</b>{% endmacro %}{{ m(m(name)) }}{{ m(1) ~ name }}{{ [m(1), name]|join('&') }}",
    "{% extends '_base' %}lost{% block c %}{{ name }}{% endblock %}",
    "{% extends '_middle' %}{% set t = 'T' %}{% block a %}{{ t }}{{ super()|lower }}{{ super.super() }}{% endblock %}",
    "{% extends '_base' if n else '_middle' %}{% block b %}{{ self.a() }}{% endblock %}",
    "{% if not n %}{% extends '_base' %}{% endif %}own{% block a %}a{% endblock %}",
    "{% extends '_base' %}{% from '_macros' import b %}{% block a %}{{ b(1) }}{% endblock %}",
    "{% extends '_rows' %}{% block row %}{{ loop.index }}:{{ i }} {% endblock %}",
    "{% set x = 1 %}{% include '_show' %}{{ x }}{% for x in 'ab' %}{% include '_sh' ~ 'ow' %}{% endfor %}",
    "{% for i in 'ab' %}{{ loop.index }}{% include '_index' %}{% endfor %}",
    "{% include '_none' ignore missing %}{% include ['_none', '_base'] %}{% include ['_none'] ignore missing %}",
    "{% import '_macros' as m %}{{ m.b(name) }}{{ m.size }}",
    "{% set x = 2 %}{% from '_macros' import who as w, size with context %}{{ w() }}{{ size }}",
    "{% trans %}<b>{{ name }}</b> 100%{% endtrans %}{{ _('Hi %(a)s', a=name) }}",
    "{% trans count=n %}{{ count }} day{% pluralize %}{{ count }} days{% endtrans %}",
    "{% trans trimmed a=name.upper() %}\n  a\n  {{ a }}\n{% endtrans %}{{ ngettext('%(num)d a', '%(num)d b', 1) }}",
    "{% set d = {} %}{% do d.update(a=1) %}{% do d.setdefault('b', []).append(2) %}{{ d }}{{ d.pop('a') }}",
    "{% set l = numbers|list %}{% do l.sort(reverse=true) %}{% do l.remove(3) %}{% do l.insert(0, 9) %}{{ l }}",
    "{% set c = cycler(1, 2) %}{% set j = joiner() %}{% for i in 'abc' %}{{ j() }}{{ c.next() }}{% endfor %}",
    "{% autoescape true %}{{ n }}{% endautoescape %}",
]

EXPRESSIONS = """
    1 + 2 * 3 - 4 / 8, 7 // 2, 7 % 4, 2 ** 10, -n, 2 ** -1, 1.5 * n, price * 2
    1 < n <= 3, n != 3, 'a' < name, 3 in numbers, 'x' not in name, [1] in [[1]], not n
    n and name, 0 or 'b', 'a' if n else 'b', 'ab' * 2, [1] * 2 + [2], (1,) + (2,)
    'a' if not n
    name ~ n ~ bold
    bold + name
    '<i>'|safe ~ name ~ '</i>'|safe
    numbers[1:], numbers[-1], name[::-1], numbers.0, user['name'], user._id, user.tags[0]
    '%s %5.1f%% %03d %r %*d' % (name, 2.55, n, 'a', 4, 1), '%(name)s' % user, '%s' % numbers
    '<i>%s</i>'|e % n
    ('<i>{}</i>{}'|e).format(n, bold)
    '{} {:>6,.2f} {a[name]} {{}} {!r} {:%Y}'.format(name, 1234.5, 'a', when, a=user)
    '{0.year} {1:{2}}'.format(when, 1, 3), '{name}'.format_map(user)
    name.split(), name.upper(), name.replace('o', '0', 1), '-'.join(['a', 'b']), name.center(20)
    name.startswith(('O', 'x')), name.rfind('o'), name.encode().decode(), name.strip('Oo')
    user.items()|list, user.get('x', 1), user.keys()|list, numbers.index(2), numbers.count(3)
    when.strftime('%d %B'), when.date().isoformat(), when.year, price.quantize(price)
    range(1, 7, 2)|list, dict(user, a=1), lipsum(1, false)|length > 0
    -3|abs, when|attr('day'), numbers|batch(3, 0)|list, numbers|slice(3, 0)|list, numbers|count
    name|capitalize, name|center(20), name|lower, name|upper, name|title, name|wordcount
    nope|default('d'), ''|d('e', true), user|dictsort|first, rows[0]|items|list
    name|e
    name|escape|e
    bold|forceescape
    12345|filesizeformat, '1.5'|float, 'x'|int(4), 'ff'|int(base=16), price|int, n|string
    2.567|round(1), 2.1|round(0, 'ceil'), price|round(2), '%s-%s'|format(1, 2)
    numbers|first, numbers|last, numbers|length, numbers|max, rows|min(attribute='v'), [7]|random
    rows|groupby('k'), rows|sort(attribute='k,v', reverse=true), user.tags|sort, numbers|unique|list
    rows|map(attribute='v')|sum, rows|sum('v', 1), user.tags|map('upper')|join(', '), rows|join('', 'k')
    numbers|select('odd')|list, numbers|reject('gt', 1)|list, numbers|reverse|list, name|reverse
    rows|selectattr('k', 'in', ['b'])|list, rows|rejectattr('v', 'eq', 1)|list, rows|map(attribute='z', default=0)|list
    prose|indent(2, true), prose|truncate(20), prose|wordwrap(12), ' a '|trim, bold|striptags, rows|pprint
    bold|replace('x', name)
    name|replace('Co', bold)
    prose|urlize(12, true, target='_blank')
    name|urlencode, rows[0]|urlencode
    user|tojson
    rows|tojson(indent=2)
    {'id': name, 'class': none}|xmlattr
    n is divisibleby 3, n is even, name is lower, n is number, user is mapping, 'upper' is filter
    nope is defined, none is none, n is sameas n, name is string, bold is escaped, n is in numbers
"""
PRINTS = [f"{{{{ {line.strip()} }}}}" for line in EXPRESSIONS.strip().splitlines()]


@pytest.mark.parametrize("part", ["html", "txt"])
@pytest.mark.parametrize("source", STATEMENTS + PRINTS)
def test_a_template_renders_as_it_does_in_jinja(render, source, part):
    reference = jinja2.Environment(
        loader=jinja2.DictLoader(FILES),
        autoescape=part == "html",
        extensions=["jinja2.ext.do", "jinja2.ext.i18n", "jinja2.ext.loopcontrols"],
    )
    reference.install_null_translations(newstyle=True)
    files = {f"{name}.{part}": text for name, text in FILES.items()}

    rendered = render(source, CONTEXT, files=files, part=part, strict=False)

    assert (rendered or "") == reference.from_string(source).render(CONTEXT)


def test_every_filter_and_test_of_jinja_is_offered():
    environment = Environment(EngineOptions({}, Limits()), html=True)
    assert environment.filters.keys() == jinja2.Environment().filters.keys()
    assert environment.tests.keys() == jinja2.Environment().tests.keys()


def test_names_that_python_reserves_or_folds_stay_apart(render):
    context = {"class": 1, "ª": 2, "a": 3, "out": 4, "t": 5}
    assert render("{{ class }}{{ ª }}{{ a }}{{ out }}{{ t }}", context) == "12345"


def test_a_template_with_thousands_of_values_renders_them_all(render):
    assert render("{{ user.name }}," * 2000, CONTEXT) == "Ada," * 2000
