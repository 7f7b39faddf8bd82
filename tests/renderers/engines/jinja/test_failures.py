from collections import Counter

import pytest
from jinja2 import pass_context, pass_environment, pass_eval_context

from renderers import Limits
from renderers.errors import (
    MissingVariableError,
    TemplateLimitError,
    TemplateNotFoundError,
    TemplateRenderError,
    TemplateSyntaxError,
    UnknownHelperError,
)

HELPERS = {"money": lambda cents: f"${cents / 100:.2f}"}


@pytest.mark.parametrize(
    "expression",
    ["X", "X.a.b", "X|upper", "X|length", "X|money", "money(X)", "X ~ 'a'", "X + 1", "'%s' % X",
     "[X]|join", "[X]", "{'a': X}|tojson", "X|safe", "X|round", "X|int", "X|abs", "X[1:]",
     "user[X]", "_('%(a)s', a=X)", "'{}'.format(X)", "X|first", "X|dictsort", "X|urlencode"],
)  # fmt: skip
@pytest.mark.parametrize("name", ["nope", "user.nope"])
def test_printing_a_missing_variable_names_it(render, expression, name):
    with pytest.raises(MissingVariableError, match=f"'{name}'"):
        render(f"{{{{ {expression.replace('X', name)} }}}}", {"user": {}}, helpers=HELPERS)


@pytest.mark.parametrize(
    "test",
    ["a", "a.b.c", "a == 1", "a|length > 0", "1 in a", "a in 'b'", "a|lower == 'b'"],
)
def test_a_missing_variable_can_be_tested(render, test):
    assert render(f"{{% if {test} %}}yes{{% else %}}no{{% endif %}}") == "no"


def test_a_missing_variable_can_be_defaulted(render):
    assert render("{{ a.b|default('x') }}{{ a or 'y' }}{{ a|first|d('z') }}") == "xyz"


def test_an_unguarded_loop_over_a_missing_list_fails_only_when_strict(render):
    source = "[{% for i in a %}x{% endfor %}{{ b }}]"
    assert render(source, strict=False) == "[]"
    with pytest.raises(MissingVariableError, match="'a'"):
        render(source)


def test_none_prints_nothing(render):
    assert render("[{{ a }}{{ a|upper }}{{ a ~ '' }}]", {"a": None}) == "[]"


@pytest.mark.parametrize("expression", ["1|mony", "mony(1)", "[1]|map('mony')|join"])
def test_an_unknown_helper_fails_when_reached_and_suggests_one(render, expression):
    source = f"a{{% if go %}}{{{{ {expression} }}}}{{% endif %}}"
    assert render(source, helpers=HELPERS) == "a"
    with pytest.raises(UnknownHelperError, match="Did you mean 'money'"):
        render(source, {"go": True}, helpers=HELPERS)


def test_a_helper_and_a_variable_can_share_a_name(render):
    source = "{{ money }} {{ money|money }} {{ money(money) }}"
    assert render(source, {"money": 150}, helpers=HELPERS) == "150 $1.50 $1.50"


def test_a_helper_replaces_the_builtin_filter_of_its_name(render):
    assert render("{{ 'a'|upper }}", helpers={"upper": lambda _: "mine"}) == "mine"


def test_helpers_get_what_jinjas_decorators_ask_for(render):
    helpers = {
        "c": pass_context(lambda context, key: context[key]),
        "v": pass_eval_context(lambda evaluation, _: evaluation.autoescape),
        "n": pass_environment(lambda environment, value: environment.getattr(value, "x")),
    }
    source = "{% set b = 2 %}{{ 'a'|c }}{{ c('b') }}{{ ['a']|map('c')|join }}{{ 0|v }}{{ d|n }}"
    assert render(source, {"a": 1, "d": {"x": 3}}, helpers=helpers) == "121True3"


def test_a_failing_helper_is_located_and_its_message_withheld(render):
    def refuse(card):
        raise TypeError(f"bad card {card}")

    with pytest.raises(TemplateRenderError, match="charge raised TypeError") as raised:
        render("a\n{{ card|charge }}", {"card": "4242"}, helpers={"charge": refuse})
    assert (raised.value.line, raised.value.engine, raised.value.phase) == (2, "jinja", "render")
    assert "4242" not in str(raised.value)
    assert "4242" in str(raised.value.__cause__)


@pytest.mark.parametrize(
    "expression", ["s|filesizeformat", "[1].index(s)", "{}[s]", "{}|attr(s)", "[{}]|join('', s)"]
)
def test_an_error_quotes_no_value(render, expression):
    with pytest.raises(TemplateRenderError) as raised:
        render(f"{{{{ {expression} }}}}", {"s": "hunter2"})
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("tag", "kind"),
    [
        ("{{ nope }}", MissingVariableError),
        ("{{ 1 / 0 }}", TemplateRenderError),
        ("{% trans %}{{ nope }}{% endtrans %}", MissingVariableError),
        ("{% if 0 %}{% elif 1 / 0 %}{% endif %}", TemplateRenderError),
        ("{% for a in 1 %}\n{% endfor %}", TemplateRenderError),
        ("{% filter center('a') %}\n{{ 1 }}{% endfilter %}", TemplateRenderError),
        ("{% block a required %}{% endblock %}", TemplateRenderError),
        ("{% include 'nope' %}", TemplateNotFoundError),
        ("{% include ['nope'] %}", TemplateNotFoundError),
        ("{{ 1 + }}", TemplateSyntaxError),
        ("{{ ? }}", TemplateSyntaxError),
        ("{% break %}", TemplateSyntaxError),
        ("{{ 'a' * 10**9 }}", TemplateLimitError),
    ],
)
def test_an_error_has_the_line_in_the_file_counting_front_matter(render, tag, kind):
    with pytest.raises(kind) as raised:
        render(f"---\nsubject: Hi\n---\n{{{{ 1 }}}}\n{tag}\n{{{{ 2 }}}}")
    assert (raised.value.file, raised.value.line) == ("t.html", 5)


def test_an_error_in_an_imported_macro_names_the_macros_file(render):
    files = {"_m.html": "{% macro m() %}\n\n{{ nope }}{% endmacro %}"}
    with pytest.raises(MissingVariableError) as raised:
        render("{% from '_m.html' import m %}{{ m() }}", files=files)
    assert (raised.value.file, raised.value.line) == ("_m.html", 3)


def test_ignore_missing_does_not_hide_what_the_included_file_misses(render):
    with pytest.raises(TemplateNotFoundError) as raised:
        render("{% include '_a' ignore missing %}", files={"_a.html": "{% include 'nope' %}"})
    assert raised.value.file == "_a.html"


@pytest.mark.parametrize(
    ("limit", "source"),
    [
        ("loop_steps", "{% for i in 'abcdef' %}{% endfor %}"),
        ("output_size", "{{ ('a' * 6)|length }}"),
        ("expression_depth", "{{ ((((((1)))))) }}"),
        ("expression_depth", "{{ 1 + 1 + 1 + 1 + 1 + 1 + 1 }}"),
        ("include_depth", "{% macro m(n) %}{{ m(n - 1) if n }}{% endmacro %}{{ m(6) }}"),
    ],
)
def test_a_limit_is_the_renderers_own(render, limit, source):
    render(source)
    with pytest.raises(TemplateLimitError) as raised:
        render(source, limits=Limits(**{limit: 5}))
    assert raised.value.limit == limit


def test_a_key_that_a_filter_misses_is_named_when_the_template_spells_it(render):
    with pytest.raises(MissingVariableError, match="'nmae'"):
        render("{{ users|map(attribute='nmae')|join }}", {"users": [{"name": "Ada"}]})


def test_a_call_in_a_trans_argument_is_reported_at_its_own_line(render):
    with pytest.raises(TemplateRenderError) as raised:
        render("{{ 1 }}\n\n{% trans x=f.g() %}{{ x }}{% endtrans %}")
    assert raised.value.line == 3


@pytest.mark.parametrize("test", ["totl > 0", "0 <= user.totl", "totl is gt 0", "1 < n < totl"])
def test_ordering_a_missing_variable_is_an_error(render, test):
    with pytest.raises(MissingVariableError, match="totl"):
        render(f"{{% if {test} %}}Pay{{% endif %}}", {"user": {}, "n": 2})


@pytest.mark.parametrize(
    "chain",
    ["selectattr('knid', 'eq', 1)", "rejectattr('knid', 'in', [1])", "unique(false, 'knid')"],
)
def test_selecting_by_an_attribute_that_no_item_has_is_an_error(render, chain):
    source = f"{{{{ rows|{chain}|list|length }}}}"
    with pytest.raises(MissingVariableError, match="knid"):
        render(source, {"rows": [{"kind": 1}]})
    assert render(source, {"rows": []}) == "0"


def test_a_key_that_a_counter_lacks_is_not_quietly_unequal_to_zero(render):
    source = "{{ 'fine' if counts.failed == 0 else 'broken' }}"
    with pytest.raises(MissingVariableError, match="failed"):
        render(source, {"counts": Counter()})
    assert render(source, {"counts": Counter()}, strict=False) == "fine"
