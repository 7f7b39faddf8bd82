"""Mistakes that take each language's own syntax to make."""

import re
from enum import Enum
from html import unescape
from urllib.parse import parse_qs, urlsplit

import pytest

from renderers import (
    MemoryLoader,
    MissingVariableError,
    Renderer,
    TemplateRenderError,
    TemplateSyntaxError,
)
from tests.support import node

URL = "https://example.com/reset?t="


def render(suffix, source, context=None, **options):
    if suffix in ("ejs", "pug", "njk", "tsx"):
        node.require()
    return Renderer(MemoryLoader({f"t.{suffix}": source}), **options).render("t", context)


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        ("j2", "{% if a %}\nb\nc"),
        ("j2", "{% for a in b %}{% if a %}\n\n{% endfor %}"),
        ("j2", "{% block a %}\n{% if a %}{% endif %}\n"),
        ("j2", "{% trans %}\na\n"),
        ("j2", "{{ a }} {{ b\n<p>c</p>\n{{ d }}"),
        ("j2", "{% if a\n<p>it's</p>\n{% endif %}"),
        ("j2", "{# a\nb\n"),
        ("liquid", "{{ a\n<p>b</p>\n{{ c }}"),
        ("liquid", "{% if a\nb\n{% endif %}"),
        ("liquid", "{% for a in b %}{% if a %}\n\n{% endfor %}"),
        ("liquid", "{% if a %}\nb\nc"),
        ("hbs", "{{#each a}}{{#if b}}\n\n{{/each}}"),
        ("hbs", "{{a\n<p>b</p>\n{{c}}"),
        ("mustache", "{{#a}}{{#b}}\n\n{{/a}}"),
        ("njk", "{% if a %}\nb\nc"),
    ],
)
def test_a_tag_that_is_never_closed_is_reported_where_it_opens(suffix, source):
    with pytest.raises(TemplateSyntaxError) as raised:
        render(suffix, "one\ntwo\n" + source)
    assert raised.value.line == 3


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        ("j2", '<a href="URL{{ t|urlencode }}">'),
        ("j2", '<a href="URL{{ t|trim|e }}">'),
        ("j2", '<a href="URL{{ t|safe }}">'),
        ("j2", '{% set url = "URL" ~ t %}<a href="{{ url }}">'),
        ("j2", """<a href="{{ 'URL%s'|format(t) }}">"""),
        ("j2", """<a href="https://example.com/?{{ {'t': t}|urlencode }}">"""),
        ("liquid", '<a href="URL{{ t | url_encode }}">'),
        ("liquid", '{% assign url = "URL" | append: t %}<a href="{{ url }}">'),
        ("liquid", '<a href="{{ base | append: t }}">'),
        ("hbs", '<a href="URL{{{t}}}">'),
        ("ejs", '<a href="<%= base + t %>">'),
        ("pug", "a(href=t) Reset"),
        ("j2", '<a href="{{ base }}{{ t }}">'),
    ],
)
def test_none_is_followed_into_a_link(suffix, source):
    source = source.replace("URL", URL)
    with pytest.raises(TemplateRenderError, match="href"):
        render(suffix, source, {"t": None, "base": URL})
    assert "abc" in render(suffix, source, {"t": "abc", "base": URL}).html


@pytest.mark.parametrize(
    "filters", ["strip", "remove: ' '", "replace: ' ', ''", "strip | slice: 0"]
)
def test_none_is_followed_through_a_liquid_filter_with_any_number_of_arguments(filters):
    source = f'<a href="https://example.com/?user={{{{ user | {filters} }}}}">'
    with pytest.raises(TemplateRenderError, match="a value is None"):
        render("liquid", source, {"user": None})
    assert "?user=7" in render("liquid", source, {"user": "7"}).html


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        ("hbs", '{{t "One item" plural="Some items"}}'),
        ("liquid", '{{ "One item" | t: plural: "Some items" }}'),
        ("ejs", '<%= t("One item", { plural: "Some items", cuont: 3 }) %>'),
    ],
)
def test_a_plural_message_needs_its_count(suffix, source):
    with pytest.raises(TemplateRenderError, match="count of a plural message"):
        render(suffix, source)


@pytest.mark.parametrize(
    ("suffix", "source"),
    [("hbs", "{{send 1}}"), ("hbs", "{{#send 1}}{{/send}}"), ("mustache", "{{#send}}{{/send}}")],
)
def test_a_function_that_alters_data_is_no_helper_and_no_lambda(suffix, source):
    def send(first, *others):
        raise AssertionError

    send.alters_data = True
    with pytest.raises(TemplateRenderError, match="altering data"):
        render(suffix, source, {"send": send})


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        ("j2", """<a href="{{ 'URL' ~ t }}">"""),
        ("j2", """<a href="{{ 'URL' + t }}">"""),
        ("j2", """<a href="{{ 'URL%s' % t }}">"""),
        ("j2", """<a href="{{ 'URL{}'.format(t) }}">"""),
        ("j2", """<a href="{{ 'URL' ~ t|urlencode }}">"""),
        ("j2", """<a href="https://example.com/?a=1{{ '&t=' ~ t }}">"""),
        ("j2", """{% macro b(u) %}<a href="{{ u }}">{% endmacro %}{{ b('URL' ~ t) }}"""),
        ("j2", "<p>Or copy URL{{ t }}</p>"),
        ("j2", "<p>URL{{ t }}。{{ t }}</p>"),
        ("liquid", '{% assign url = "URL" | append: t %}<a href="{{ url }}">'),
        ("dtl", """<a href="{{ 'URL'|add:t }}">"""),
        ("dtl", """{% with u='https://example.com/'|add:'?t='|add:t %}<p>{{ u }}{% endwith %}"""),
        ("md.j2", "[Reset](URL{{ t }})"),
        (
            "mjml.j2",
            "<mjml><mj-body><mj-section><mj-column><mj-button href='URL{{ t }}'>a</mj-button>"
            "</mj-column></mj-section></mj-body></mjml>",
        ),
    ],
)
def test_a_value_stays_one_parameter_however_the_url_is_built(suffix, source):
    value = "a+b@example.com&admin=1#"
    email = render(suffix, source.replace("URL", URL), {"t": value})
    url = re.search(r"https://example\.com/[^\s\"'<。]*", email.html)[0]
    assert parse_qs(urlsplit(unescape(url)).query)["t"] == [value]


@pytest.mark.parametrize(
    ("url", "value", "expected"),
    [
        ("https://example.com/?id=7{{ x }}", "&utm_source=a", "?id=7&amp;utm_source=a"),
        ("https://example.com/?id=7{{ x }}", "#top", "?id=7#top"),
        ("https://example.com/{{ x }}", "", ""),
    ],
)
def test_a_value_may_add_to_a_url_that_is_complete(url, value, expected):
    assert f'/{expected}"' in render("j2", f'<a href="{url}">', {"x": value}).html


def test_an_enum_among_the_helpers_is_a_global_too():
    status = Enum("Status", {"PAID": "paid"})
    source = "{{ 'yes' if s == Status.PAID and Status('paid') == s }}"
    assert render("j2", source, {"s": status.PAID}, helpers={"Status": status}).text == "yes"


@pytest.mark.parametrize("test", ["totl > 0", "1 + totl", "totl|int"])
def test_a_missing_operand_is_named(test):
    with pytest.raises(MissingVariableError) as raised:
        render("j2", f"{{% if {test} %}}{{% endif %}}")
    assert raised.value.name == "totl"


@pytest.mark.parametrize(
    ("suffix", "source"),
    [("j2", "{{ rows|map('join')|join }}"), ("liquid", "{{ rows | join: '' }}")],
)
def test_an_iterator_inside_a_list_is_not_used_up(suffix, source):
    assert render(suffix, source * 2, {"rows": [iter("ab")]}).text == "abab"


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        ("j2", "{{ 'yes' if s == 'paid' and s in ['paid'] and 'paid' in [s] }}"),
        ("j2", "{{ {'paid': 'yes'}[s] }}"),
        ("j2", "{{ 'yes' if s.name == 'PAID' and s.value == 'paid' }}"),
        ("liquid", "{% if s == 'paid' and s.name == 'PAID' %}yes{% endif %}"),
        ("hbs", "{{#equals s 'paid'}}yes{{/equals}}"),
    ],
)
def test_an_enum_is_compared_by_its_value(suffix, source):
    assert render(suffix, source, {"s": Enum("Status", {"PAID": "paid"}).PAID}).text == "yes"


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        ("ejs", '<%= "Hi " + locals.name %>'),
        ("tsx", "export default ({ name }) => <p>{`Hi ${name}`}</p>;"),
        ("tsx", "export const subject = (p) => `Hi ${p.name}`; export default () => <p>a</p>;"),
    ],
)
def test_javascripts_undefined_is_not_sent(suffix, source):
    with pytest.raises(MissingVariableError):
        render(suffix, source)
    assert "Hi undefined" in repr(render(suffix, source, {"name": "undefined"}))
    assert "Hi undefined" in repr(render(suffix, source, strict=False))


def test_an_author_may_write_the_word_undefined():
    source = "export default () => <p>It is undefined\n  behaviour</p>;"
    assert render("tsx", source).text == "It is undefined behaviour"


def test_an_element_in_preview_props_is_markup():
    node.require()
    source = (
        "export default function T(p) { return <p>{p.a}</p> }\nT.PreviewProps = { a: <b>x</b> };"
    )
    renderer = Renderer(MemoryLoader({"t.jsx": source}))
    assert (
        "<p><b>x</b></p>"
        in renderer.render("t", renderer.read_fixture(*renderer.fixtures("t"))).html
    )
