"""What the public suite leaves out: strictness, errors, Python values and translations."""

from collections import defaultdict, namedtuple
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from types import MappingProxyType, SimpleNamespace

import pytest
from markupsafe import Markup

from renderers.errors import (
    MissingVariableError,
    TemplateLimitError,
    TemplateNotFoundError,
    TemplateRenderError,
    TemplateSyntaxError,
    UnknownHelperError,
)

GERMAN = """
msgid "Hello %(name)s"
msgstr "<b>Hallo</b> %(name)s"

msgid "One item"
msgid_plural "%(count)s items"
msgstr[0] "Ein Artikel"
msgstr[1] "%(count)s Artikel"

msgctxt "verb"
msgid "Order"
msgstr "Bestellen"
"""


@dataclass
class User:
    name: str
    _token: str = "secret"

    @property
    def initial(self):
        return self.name[0]

    def delete(self):
        raise AssertionError("a template called a method")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("{{{{raw}}}}{{a}} {{#if}}{{{{/raw}}}}", "{{a}} {{#if}}"),
        ("{{{{raw}}}}{{{{b}}}}x{{{{/b}}}}{{{{/raw}}}}", "{{{{b}}}}x{{{{/b}}}}"),
        ("{{!-- }} --}}{{!--}}{{!}}x", "x"),
        ("{{#each l}}{{#each ../l}}{{@../index}}{{@index}} {{/each}}{{/each}}", "00 01 10 11 "),
        ("{{#each d as |value key|}}{{key}}={{value}}{{/each}}", "k=v"),
        ("{{#each l as |a|}}{{a}}{{@root.a}}{{/each}}", "1A2A"),
        ("{{#if no}}1{{else each l}}{{.}}{{else}}3{{/if}}", "12"),
        ("{{#if no}}" + "{{else if no}}" * 200 + "{{else}}last{{/if}}", "last"),
        ("{{l.length}} {{l.1}} {{a.length}}", "2 2 1"),
        ("{{elsewhere}} {{ nothing }}|", "E |"),
        ('{{> (lookup d "k") x=a}}', "A!"),
        ("{{#> (lookup d a)}}fallback{{/any}}", "fallback"),
        ("{{#> v x=1}}{{/v}}", "1!"),
        ("{{#if a}}\r\n  x\r\n{{/if}}\r\n", "  x\r\n"),
        ("{{log a level='info'}}x", "x"),
    ],
)
def test_the_language(handlebars, source, expected):
    context = {"a": "A", "l": [1, 2], "d": {"k": "v"}, "elsewhere": "E", "nothing": None}
    assert handlebars(source, context, files={"v.html": "{{x}}!"}) == expected


def test_an_indented_partial_leaves_the_lines_of_a_value_alone(handlebars):
    files = {"p.txt": "a\n{{v}}\n"}
    assert handlebars("  {{> p}}\n", {"v": "1\n2"}, files=files, part="txt") == "  a\n  1\n2\n"


@pytest.mark.parametrize(
    ("source", "line", "says"),
    [
        ("a\n{{#if x}}\nb", 2, "add {{/if}}"),
        ("{{#if x}}\n\n{{/each}}", 3, "for the block on line 1"),
        ("\n{{/if}}", 2, "closes nothing"),
        ("\n\n{{else}}", 3, "belongs inside a block"),
        ("{{#if x}}{{else}}\n{{else}}{{/if}}", 2, "before its last"),
        ("{{!\n\n}}{{a b=1 c}}", 3, "named arguments come last"),
        ("\n{{a (b c}}", 2, "closing )"),
        ("\n{{!-- x }}", 2, "add --}}"),
        ("\n{{#with}}{{/with}}\n{{a}}", 2, "exactly one argument"),
        ("{{* decorate}}", 1, "only decorator"),
        ("---\nsubject: Hi\n---\n{{a", 4, "closing }}"),
    ],
)
def test_a_syntax_error_says_what_and_where(handlebars, source, line, says):
    with pytest.raises(TemplateSyntaxError) as caught:
        handlebars(source)
    error = caught.value
    assert (error.file, error.line) == ("t.html", line)
    assert (error.engine, error.phase) == ("handlebars", "compile")
    assert says in error.message


@pytest.mark.parametrize(
    "source",
    [
        "{{gone}}",
        "{{{gone}}}",
        "{{user.gone}}",
        "{{same gone}}",
        "{{same (same gone)}}",
        "{{same value=gone}}",
        "{{#each gone}}x{{/each}}",
        '{{t "%(a)s" a=gone}}',
        '{{#*inline "p"}}{{given}}{{/inline}}{{> p given=gone}}',
    ],
)
def test_using_a_missing_variable_is_an_error_only_when_strict(handlebars, source):
    options = {"context": {"user": {}}, "helpers": {"same": lambda value: value}}
    with pytest.raises(MissingVariableError, match=r"t\.html:2: .*gone"):
        handlebars("\n" + source, **options)
    assert handlebars(f"[{source}]", strict=False, **options) == "[]"


@pytest.mark.parametrize(
    "source",
    [
        "{{#if a.b.c}}{{a}}{{else}}ok{{/if}}",
        "{{#unless (same a)}}ok{{/unless}}",
        "{{#each a}}{{else}}ok{{/each}}",
        "{{#with a}}{{else}}ok{{/with}}",
        "{{^a}}ok{{/a}}",
        '{{insert a "ok"}}',
        '{{same (insert a "ok")}}',
        "{{#equals a 1}}{{else}}ok{{/equals}}",
    ],
)
def test_testing_or_defaulting_a_missing_variable_is_fine(handlebars, source):
    assert handlebars(source, helpers={"same": lambda value: value}) == "ok"


def test_a_block_does_not_see_the_outer_context_and_the_error_says_how_to(handlebars):
    with pytest.raises(MissingVariableError, match=r"@root\.currency"):
        handlebars("{{#each rows}}{{currency}}{{/each}}", {"rows": [{}], "currency": "EUR"})


def test_an_error_in_a_partial_names_the_partial(handlebars):
    with pytest.raises(MissingVariableError, match=r"^p\.html:2:"):
        handlebars("{{> p}}", files={"p.html": "\n{{gone}}"})


def test_an_error_in_a_partial_block_names_the_file_it_is_written_in(handlebars):
    with pytest.raises(MissingVariableError, match=r"^t\.html:3:"):
        handlebars("{{#> p}}\n\n{{gone}}{{/p}}", files={"p.html": "{{> @partial-block}}"})


def test_a_fallback_does_not_hide_a_partial_missing_further_in(handlebars):
    with pytest.raises(TemplateNotFoundError, match=r"^p\.html:1:"):
        handlebars("{{#> p}}fallback{{/p}}", files={"p.html": "{{> gone}}"})


def test_an_endless_partial_hits_the_depth_limit(handlebars):
    with pytest.raises(TemplateLimitError, match="include_depth"):
        handlebars("{{> t}}")


def test_an_unknown_helper_fails_only_when_reached(handlebars):
    source, helpers = "x{{#if go}}{{mony 1}}{{/if}}", {"money": str}
    assert handlebars(source, helpers=helpers) == "x"
    with pytest.raises(UnknownHelperError, match="Did you mean 'money'"):
        handlebars(source, {"go": True}, helpers=helpers)


def test_a_context_key_wins_over_a_helper_without_arguments(handlebars):
    helpers = {"price": lambda cents: f"${cents}", "year": lambda: 2030}
    source = "{{length}} {{price}} {{price price}} {{year}} {{#and}}{{.}}{{/and}}"
    context = {"length": 3, "price": 5, "and": ["&"]}
    assert handlebars(source, context, helpers=helpers) == "3 5 $5 2030 &amp;"
    assert handlebars("{{year}}", {"year": 1999}, helpers=helpers) == "1999"
    with pytest.raises(MissingVariableError, match="price"):
        handlebars("{{price}}", helpers=helpers)


def test_the_applications_helper_wins_over_a_built_in_one(handlebars):
    assert handlebars("{{length a}}", {"a": "abc"}, helpers={"length": str.upper}) == "ABC"


def test_a_helpers_result_is_escaped_unless_it_is_markup(handlebars):
    helpers = {"text": lambda _: "<b>", "html": lambda _: Markup("<br>")}
    assert handlebars("{{text 1}}{{html 1}}", helpers=helpers) == "&lt;b&gt;<br>"


def test_a_failing_helper_is_located_and_does_not_quote_the_value(handlebars):
    with pytest.raises(TemplateRenderError, match=r"t\.html:2: the helper number raised") as caught:
        handlebars("\n{{number a}}", {"a": "hunter2"}, helpers={"number": int})
    assert "hunter2" not in str(caught.value)
    assert isinstance(caught.value.__cause__, ValueError)


@pytest.mark.parametrize(
    ("source", "value", "expected"),
    [
        ("{{v}} {{v.year}}", date(2030, 1, 2), "2030-01-02 2030"),
        ("{{v}}", Decimal("1.50"), "1.50"),
        ("{{v}}", [True, None, [1.5, "<"]], "true,,1.5,&lt;"),
        ("{{v.name}} {{#v}}{{initial}}{{/v}}", User("Ada"), "Ada A"),
        ("{{#v}}{{count}}{{/v}}", namedtuple("Row", "count")(3), "3"),
        ("{{v._id}} {{v.items}}", MappingProxyType({"_id": 1, "items": 2}), "1 2"),
        ("{{v.[7]}} {{lookup v 7}}", {7: "x"}, "x x"),
        ("{{#each v}}{{.}}{{#if @last}}.{{/if}}{{/each}}", iter("ab"), "ab."),
        ("{{#each v}}{{.}}{{/each}}", range(3), "012"),
        ("{{v}} {{#if v}}yes{{/if}}", lambda: "<", "&lt; yes"),
        ("{{v.url 'a' id=1}}", {"url": lambda name, id: f"/{name}/{id}"}, "/a/1"),
        ("{{#*inline 'p'}}{{name}}{{x}}{{/inline}}{{> p v x=1}}", User("Ada"), "Ada1"),
    ],
)
def test_python_values(handlebars, source, value, expected):
    assert handlebars(source, {"v": value}) == expected


@pytest.mark.parametrize(
    "path",
    ["user._token", "user.__class__", "rows.pop", "lazy.gi_frame", "counts.new"],
)
def test_private_attributes_and_pythons_own_methods_are_out_of_reach(handlebars, path):
    rows, counts = [1], defaultdict(int)
    context = {"user": User("Ada"), "rows": rows, "lazy": (n for n in rows), "counts": counts}
    with pytest.raises(MissingVariableError):
        handlebars("{{" + path + "}}", context)
    assert (rows, counts) == ([1], {})


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('{{t "Hello %(name)s" name=name}}', "<b>Hallo</b> &lt;Ada"),
        ("{{#t}}Hello {{name}}{{/t}}", "<b>Hallo</b> &lt;Ada"),
        ('{{insert (t "Hello %(name)s" name=name)}}', "<b>Hallo</b> &lt;Ada"),
        ('{{t "One item" plural="%(count)s items" count=1}}', "Ein Artikel"),
        ('{{t "One item" plural="%(count)s items" count=3}}', "3 Artikel"),
        ('{{t "Order" context="verb"}} {{t "Order"}}', "Bestellen Order"),
        ("{{t name}}", "&lt;Ada"),
    ],
)
def test_translations(handlebars, source, expected):
    files = {"_locales/de.po": GERMAN}
    assert handlebars(source, {"name": "<Ada"}, files=files, locale="de") == expected


def test_a_built_in_method_hides_no_name_further_out(handlebars):
    context = {"names": ["ada"], "when": datetime(2030, 1, 2)}
    source = "{{#each names}}{{#if title}}?{{/if}}{{/each}}{{when.date}}"
    assert handlebars(source, context) == "2030-01-02"


def test_a_function_stored_in_an_object_is_called(handlebars):
    request = SimpleNamespace(url=lambda name: f"/{name}")
    assert handlebars("{{request.url 'home'}}", {"request": request}) == "/home"


def test_a_layout_prints_its_content_with_two_braces_or_three(handlebars):
    files = {"frame.html": "<p>{{content}}{{{content}}}</p>"}
    html = handlebars("---\nlayout: frame\n---\n<b>{{a}}</b>", {"a": "<"}, files=files)
    assert html == "<p><b>&lt;</b><b>&lt;</b></p>"
