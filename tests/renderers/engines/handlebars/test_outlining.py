import pytest

from renderers.engines import ENGINES
from renderers.engines.outline import Include, Mention, Variable
from renderers.engines.protocol import EngineOptions, Source
from renderers.limits import Limits


def outline(text, engine="handlebars", **helpers):
    options = EngineOptions(helpers, Limits())
    return ENGINES[engine].create(options).compile(Source("t.html", text, engine)).outline()


def printed(text, engine="handlebars"):
    return [".".join(use.path) for use in outline(text, engine).variables if use.printed]


@pytest.mark.parametrize(
    ("source", "paths"),
    [
        ("{{#each a.b}}{{c}}{{../d}}{{@root.e}}{{@index}}{{/each}}", ["a.b.[].c", "d", "e"]),
        (
            "{{#each a as |x i|}}{{#with x.b}}{{c}}{{x.d}}{{i}}{{/with}}{{/each}}",
            ["a.[].b.c", "a.[].d"],
        ),
        ("{{#if a}}{{b}}{{else equals c 1}}{{d}}{{/if}}", ["b", "d"]),
        ("{{a.[0].b}} {{c.length}} {{money d unit=e}}", ["a.[].b", "c", "d", "e"]),
        ("{{#custom a}}{{b}}{{@root.c}}{{/custom}}", ["c"]),
        ("{{{{raw}}}}{{a}}{{{{/raw}}}}", []),
    ],
)
def test_names_are_traced_back_to_the_context(source, paths):
    assert printed(source) == paths


def test_a_mustache_name_belongs_to_its_section_unless_known_outside():
    source = "{{unit}}{{#rows}}{{price}}{{unit}}{{/rows}}{{#name}}{{name}}{{/name}}"
    assert printed(source, "mustache") == ["unit", "rows.[].price", "unit", "name"]


def test_only_what_every_render_needs_is_required():
    source = """{{a}} {{money b}} {{#each c}}{{@root.d}}{{/each}} {{#if e}}{{f}}{{/if}}
        {{insert g "x"}} {{insert (money h)}} {{#each i}}{{else}}-{{/each}} {{year}}"""
    variables = outline(source, year=int).variables
    assert [use.path[0] for use in variables if use.required] == ["a", "b", "c"]


def test_a_raw_value_is_marked_with_its_line():
    assert outline("\n{{{a}}}").variables == (Variable(("a",), 2, True, True, True),)


def test_includes_leave_out_inline_partials():
    source = """{{> a}}{{> b x=1}}{{#> c}}{{/c}}{{> (d)}}
        {{#*inline "e"}}{{> @partial-block}}{{/inline}}{{> e}}"""
    assert outline(source).includes == (
        Include("a", 1, always=True),
        Include("b", 1),
        Include("c", 1, optional=True, always=True),
        Include(None, 1, always=True),
    )


def test_helpers_and_messages_are_listed():
    found = outline('{{#if (mine (length a))}}\n{{t "Hi"}}{{#t}}Bye {{a}}{{/t}}{{/if}}')
    assert found.helpers == (Mention("mine", 1),)
    assert found.messages == (Mention("Hi", 2), Mention("Bye %(a)s", 2))
