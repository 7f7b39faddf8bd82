"""The same templates give the same text here and in Django itself."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path

import django
import pytest
from django import forms
from django.template import Template, loader
from django.test import override_settings
from django.utils import timezone, translation
from django.utils.datastructures import MultiValueDict
from django.utils.html import format_html
from django.utils.safestring import mark_safe
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from renderers import MemoryLoader, Renderer, TemplateRenderError
from studio.samples.previews import preview


class User:
    def get_username(self):
        return "o'neil<"


class Badge:
    def __str__(self):
        return format_html("<b>{}</b>", "R&D")


CONTEXT = {
    "badge": Badge(),
    "name": "Zoë <O'Neil> & co",
    "url": "https://x.test/?a=1&b=2",
    "empty": "",
    "n": 1234567,
    "one": 1,
    "price": Decimal("1234.50"),
    "ratio": 0.25,
    "yes": True,
    "day": date(2030, 3, 1),
    "clock": time(17, 5),
    "moment": datetime(2030, 7, 1, 22, 30, tzinfo=UTC),
    "rows": [{"k": "a", "v": "<1"}, {"k": "a", "v": "2"}, {"k": "b", "v": "3&"}],
    "pairs": {"x": 1, "y": "<"},
    "user": User(),
    "safe": mark_safe("<i>x</i>"),
    "lazy": translation.gettext_lazy("Yes"),
    "form": lambda: type("Form", (forms.Form,), {"name": forms.CharField()})(),
    "query": MultiValueDict({"a": ["1", "2"]}),
    "by_number": {1: "one"},
    "call": lambda: "<",
    "parent": "base.html",
    "note": "a\nb\n\nsee https://x.test/?a&b",
}
FILES = {
    "base.html": "<h1>{% block title %}T {{ name }}{% endblock %}</h1>"
    "{% block body %}{% endblock %}",
    "middle.html": "{% extends 'base.html' %}{% block title %}M {{ block.super }}{% endblock %}",
    "part.html": "[{{ name }}]",
    "button.html": '<a href="{{ url }}">{{ label|default:"Go" }}</a>',
}
LOAD = "{% load i18n l10n tz static humanize shop %}"
SNIPPETS = [
    "{{ name }} {{ name|upper }} {{ name|escape }} {{ name|force_escape }} {{ name|safe }}",
    "{{ n }} {{ n|safe }} {{ price }} {{ ratio }} {{ yes }} {{ price|floatformat:'1g' }}",
    "{{ day }} {{ clock }} {{ moment }} {{ moment|date:'l, j F H:i' }} {{ n|intcomma }}",
    "{% localize off %}{{ price }}{% endlocalize %} {{ price|unlocalize }}",
    "{% timezone 'Asia/Tokyo' %}{{ moment }}{% endtimezone %}",
    "{% localtime off %}{{ moment }}{% endlocaltime %}",
    "{{ user.get_username }} {{ rows.0.v }} {{ rows|length }} {{ safe }} {{ lazy }}",
    "{{ form.name }}{{ form.name.label }}{{ query.a }}{{ by_number.1 }}{{ name.lower }}{{ call }}",
    "{{ note|linebreaks }}{{ note|urlize }}{{ rows|first|length }}{{ pairs|join:'<br>' }}",
    "{{ nope|default:'<b>none</b>' }} {{ empty|default:name }} {{ 'a<br>' }} {{ _('Yes') }}",
    "{% for r in rows reversed %}{{ forloop.counter }}{{ r.v }}{% cycle 'o' name %}{% endfor %}",
    "{% for k, v in pairs.items %}{{ k }}={{ v }}{% empty %}-{% endfor %}",
    "{% for r in rows %}{% ifchanged %}{{ r.k }}{% else %}.{% endifchanged %}{% endfor %}",
    "{% regroup rows by k as groups %}{% for g in groups %}{{ g.list|length }}{% endfor %}",
    "{% if n > 5 and not nope %}a{{ one }}{% elif yes %}b{% endif %}",
    "{% if nope == 1 or nope|length > 0 or nope in rows or name > 1 %}a{% else %}b{% endif %}",
    "{% with a=name b=nope %}{{ a }}{% if not b %}-{% endif %}{% endwith %}",
    "{% firstof nope empty name %}{% firstof nope name as x %}{{ x }}",
    "{% autoescape off %}{{ name }}{% include 'part.html' %}{% greet name %}{% endautoescape %}",
    "{% filter lower|cut:' ' %}<B>{{ name }}</B>{% endfilter %}",
    "{% spaceless %} <p> {{ empty }} </p> <p>{{ name }} </p> {% endspaceless %}",
    "{% verbatim %}{{ x }}{% endverbatim %}{% templatetag openblock %}{# c #}",
    "{% comment %}{{ x }}{% endcomment %}{% widthratio one 4 100 %}{% now 'Y' %}",
    "{% include 'part.html' %}{% include 'part.html' with name='<u>' only %}",
    '<a href="{% url "order" "a&b c" %}"><img src="{% static "a b.png" %}"></a>',
    "{% url 'nothing' as link %}{% if link %}x{% endif %}{% url 'order' 1 as link %}{{ link }}",
    "{{ n|money }} {% greet name word='Yo' %} {% greet name as g %}{{ g }}",
    "{% bold_name %}{% yes %}",
    '<p style="{% styles %}">{% button url %}{% button url name %}</p>',
    '<p style="{% cycle "color:red;top:0" "" %}">',
    "{% card name %}<p>{{ name }}{% if yes %}{{ n }}{% endif %}</p>{% endcard %}",
    "{% backwards %}{{ name }},{% for r in rows %}{{ r.v }}{% endfor %}.{% endbackwards %}",
    "{% translate 'Yes' %} {% translate '5% <b>' %} {% translate name %} {% trans 'No'|upper %}",
    "{% translate 'May' context 'alt. month' %} {% translate 'Yes' as y %}{{ y }}",
    "{% blocktranslate with a=name|lower %}<b>{{ a }}</b> 5% {{ price }}{% endblocktranslate %}",
    "{% blocktranslate count size=n %}{{ size }} byte"
    "{% plural %}{{ size }} bytes{% endblocktranslate %}",
    "{% blocktrans trimmed asvar m %}\n a\n {{ name }} {% endblocktrans %}{{ m }}{{ m|length }}",
    "{% language 'fr' %}{% trans 'Yes' %} {{ day }}{% endlanguage %} {% trans 'Yes' %}",
    "{{ badge }} {{ badge|lower }} {{ badge|escape }} {{ nope|default:badge }} {% echo badge %}",
    "{% blocktranslate %}a {{ badge }}{% endblocktranslate %} {% firstof badge %}",
    "{% get_current_language as code %}{{ code }}",
]
CHILDREN = [
    "{% extends 'middle.html' %}{% block title %}{{ n }} {{ block.super }}{% endblock %}",
    "{% extends 'base.html' %}{% block title %}{{ block.super|upper }}{% endblock %}",
    "{% extends parent %}{% block body %}{% if block.super %}x{% endif %}{{ name }}{% endblock %}",
]
if django.VERSION >= (6,):
    CHILDREN.append(
        "{% partialdef p %}<i>{{ name }}</i>{% endpartialdef %}{% partial p %}"
        "{% if n %}{% include 't.html#p' %}{% endif %}"
    )


def both(project, source, locale="en", context=CONTEXT, **options):
    files = FILES | {"t.html": source}
    project(files)
    variant = {} if locale == "en" else {f"t.{locale}.html": source}
    renderer = Renderer(MemoryLoader(files | variant), engine="django", inline_css=False, **options)
    with translation.override(locale):
        expected = loader.render_to_string("t.html", context)
    return renderer.render("t", context, locale).html, expected


@pytest.mark.parametrize("locale", ["en", "de"])
@pytest.mark.parametrize("source", [*(LOAD + snippet for snippet in SNIPPETS), *CHILDREN])
def test_a_template_gives_what_django_gives(project, source, locale):
    ours, expected = both(project, source, locale)
    assert ours == expected


def test_an_object_with_safe_text_is_markup_in_a_lenient_render_too(project):
    ours, expected = both(project, LOAD + "{{ badge }}{% echo badge %}", strict=False)
    assert ours == expected


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize(
    "count", ["{{ order|count_rows }}", "{% count_rows order %}", "{% rows_in_context %}"]
)
def test_the_projects_code_and_a_loop_both_see_a_generators_items(project, count, strict):
    source = LOAD + count + "{% for row in order.rows %}{{ row }}{% endfor %}" + count
    renderer = Renderer(MemoryLoader({"t.txt": source}), engine="django", strict=strict)
    assert renderer.render("t", {"order": {"rows": iter("ab")}}).text == "2ab2"


WRAPPERS = [
    "{% if yes %}$ {% endif %}",
    "{% for q in pairs %}$ {% endfor %}",
    "{% card 'c' %}$ {% endcard %}",
    "{% backwards %}$ {% endbackwards %}",
    "{% filter cut:'~' %}$ {% endfilter %}",
    "{% language 'pl' %}$ {% endlanguage %}",
    "{% with name=url %}$ {% endwith %}",
]
nested = st.recursive(
    st.sampled_from(SNIPPETS),
    lambda inner: st.builds(
        lambda wrapper, parts: wrapper.replace("$", " ".join(parts)),
        st.sampled_from(WRAPPERS),
        st.lists(inner, min_size=1, max_size=3),
    ),
    max_leaves=6,
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(nested)
def test_tags_inside_one_another_give_what_django_gives(project, source):
    ours, expected = both(project, LOAD + source, "de")
    assert ours == expected


def test_without_strictness_missing_values_and_none_are_as_in_django(project):
    source = "{{ a.b }}|{{ a|upper }}|{{ none }}|{% for x in a %}x{% endfor %}|"
    source += "{% if a > 1 %}x{% endif %}"
    assert both(project, source, context={"none": None}, strict=False) == ("||None||",) * 2


def test_the_projects_separators_and_active_time_zone_apply(project):
    with override_settings(USE_THOUSAND_SEPARATOR=True), timezone.override("America/Lima"):
        ours, expected = both(project, "{{ n }} {{ moment }}", "de")
    assert ours == expected == "1.234.567 1. Juli 2030 17:30"


def test_a_template_that_the_application_compiled_can_be_included(project):
    context = CONTEXT | {"other": Template("<i>{{ name }}</i>")}
    ours, expected = both(project, "{{ n }}{% include other %}{{ name }}", context=context)
    assert ours == expected


def test_the_projects_own_loaders_find_what_the_folder_lacks(project):
    project({"sign.tpl": "-- {{ name }}"})
    ours, expected = both(project, "{% include 'sign.tpl' %}")
    assert ours == expected


def test_a_url_that_no_pattern_matches_is_an_error_and_in_a_preview_a_stand_in(project):
    renderer = Renderer(MemoryLoader({"t.dtl": "{% url 'nope' %}"}))
    with pytest.raises(TemplateRenderError, match="no URL pattern"):
        renderer.render("t")
    assert preview(renderer, "t", {}, None).email.text == "https://stand-in.invalid/url"


def test_djangos_password_reset_is_a_text_email():
    folder = Path(django.__file__).parent / "contrib/admin/templates"
    renderer = Renderer(folder, engine="django", helpers={"url": lambda *_, **named: "/r/?a&b"})
    context = {"site_name": "A & B", "protocol": "https", "domain": "x.test", "user": User()}
    email = renderer.render("registration/password_reset_email", context | {"uid": 1, "token": 2})
    assert email.html is None
    assert "password:\n\nhttps://x.test/r/?a&b\n" in email.text
    assert " o'neil<\n" in email.text
