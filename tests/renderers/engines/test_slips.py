"""Mistakes that take each language's own syntax to make."""

from enum import Enum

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
    ],
)
def test_none_is_followed_into_a_link(suffix, source):
    source = source.replace("URL", URL)
    with pytest.raises(TemplateRenderError, match="href"):
        render(suffix, source, {"t": None, "base": URL})
    assert "abc" in render(suffix, source, {"t": "abc", "base": URL}).html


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
