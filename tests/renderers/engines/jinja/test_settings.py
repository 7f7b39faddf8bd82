"""Rendering one block, the `[jinja]` settings, and following an application's environment."""

from datetime import date

import flask
import jinja2
import pytest
from jinja2 import nodes
from jinja2.ext import Extension

from renderers import Limits, TemplateRenderError
from renderers.engines import ENGINES
from renderers.engines.protocol import EngineOptions, Source
from renderers.limits import Budget
from renderers.runtime.language import Language
from renderers.runtime.run import CURRENT_RUN, Run

FILES = {
    "base": "{% set sign = 'Bye' %}{{ absent }}{% block subject %}[Shop] {% endblock %}"
    "{% block plain %}{{ sign }}{% endblock %}",
    "macros": "{% macro hi(name) %}Hi {{ name }}{% endmacro %}",
}


def text(source, context=None, block=None, **options):
    engine = ENGINES["jinja"].create(EngineOptions({}, Limits(), **options))
    run = Run(
        Budget(Limits()),
        Language("en", "en"),
        lambda name, _: engine.compile(Source(name, FILES[name], "jinja", html=False)),
        _capture=lambda skeleton, *_: skeleton.plain(),
        untrusted=False,
    )
    template = engine.compile(Source("t", source, "jinja", html=False, block=block))
    outer = CURRENT_RUN.set(run)
    try:
        return template.render(context or {}, run).plain()
    finally:
        CURRENT_RUN.reset(outer)


def test_one_block_renders_with_the_top_levels_names_and_its_parents():
    source = (
        "{% extends 'base' %}{% from 'macros' import hi %}{% set who = 'Ada' %}"
        "{% block subject %}{{ super() }}{{ hi(who) }}{% endblock %}"
        "{% block html %}{{ absent }}{% endblock %}"
    )
    assert text(source, block="subject") == "[Shop] Hi Ada"
    assert text(source, block="plain") == "Bye"
    with pytest.raises(TemplateRenderError, match="no block 'other'"):
        text(source, block="other")


@pytest.mark.parametrize("name", ["trim_blocks", "lstrip_blocks"])
def test_white_space_settings_work_as_in_jinja(name):
    source = "a\n  {% if true %}\n  b\n  {% endif %}\nc"
    expected = jinja2.Environment(**{name: True}).from_string(source).render()
    assert text(source, settings={"jinja": {name: True}}) == expected != text(source)


class Shout(Extension):
    tags = frozenset({"shout"})

    def parse(self, parser):
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endshout",), drop_needle=True)
        call = self.call_method("_shout", [nodes.ContextReference()])
        return nodes.CallBlock(call, [], [], body).set_lineno(line)

    def _shout(self, context, caller):
        return caller().upper() + context["mark"]

    def preprocess(self, source, name, filename=None):
        return source.replace("(c)", "©")


def test_an_applications_environment_is_followed():
    environment = flask.Flask("app").jinja_env.overlay(
        variable_start_string="${",
        variable_end_string="}",
        extensions=[Shout],
        finalize=lambda value: "-" if value is None else value,
    )
    environment.filters["twice"] = lambda value: value * 2
    environment.tests["twice"] = lambda value: value == 2
    source = "{% shout %}${ 'a'|twice }{% endshout %} ${ 2 is twice } ${ none } ${ day|tojson } (c)"
    context = {"mark": "!", "day": date(2030, 1, 2)}
    expected = environment.overlay(autoescape=False).from_string(source).render(context)
    assert text(source, context, environment=environment) == expected
