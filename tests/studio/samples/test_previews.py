from types import SimpleNamespace

import pytest

from renderers import TemplateError, TemplateSyntaxError
from studio.samples import previews
from studio.samples.drafts import draft
from tests.support.folders import in_memory


def preview(files, context):
    renderer = in_memory(files)
    shown = previews.preview(renderer, "a", context, None)
    if shown.stand_ins:
        with pytest.raises(TemplateError):
            renderer.render("a", context)
    return shown.email, [(one.kind, one.name, one.line) for one in shown.stand_ins]


def test_an_email_that_lacks_nothing_has_no_stand_ins():
    email, stand_ins = preview({"a.txt": "Hi {{ name }}"}, {"name": "Ada"})
    assert (email.text, stand_ins) == ("Hi Ada", [])


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("a.j2", "{{ n|money }}"),
        ("a.j2", "{{ money(n) }}"),
        ("a.liquid", "{{ n | money }}"),
        ("a.hbs", "{{money n}}"),
    ],
)
def test_an_unknown_helper_shows_its_name_and_its_argument(file, source):
    email, stand_ins = preview({file: f"<p>\n{source}</p>"}, {"n": "<5>"})
    assert (email.text, stand_ins) == ("⟦money <5>⟧", [("helper", "money", 2)])


@pytest.mark.parametrize("file", ["a.html", "a.txt"])
@pytest.mark.parametrize(
    "url",
    [
        "https://{{ shop }}.example.com/a",
        "https://example.com{{ url_for('a') }}",
        "{{ protocol }}://example.com/a",
        "{{ url }}&page=2",
    ],
)
def test_a_stand_in_is_not_blamed_for_how_it_fits_a_link(file, url):
    renderer = in_memory({file: f'<a href="{url}">Go</a>'})
    for allow_broken_links in (False, True):
        shown = previews.preview(renderer, "a", {}, None, allow_broken_links)
        assert (len(shown.stand_ins), shown.refusal) == (1, None)


def test_an_unknown_block_helper_shows_its_block():
    email, _ = preview({"a.hbs": "{{#compare n 1}}<b>{{n}}</b>{{/compare}}"}, {"n": 7})
    assert "⟦compare⟧<b>7</b>" in email.html


def test_a_function_that_a_fixture_cannot_hold_gives_a_link_to_nowhere():
    files = {"a.html": """<a href="{{ request.route_url('x') }}">{{ request.host }}</a>"""}
    email, stand_ins = preview(files, {"request": {"host": "shop"}})
    assert '<a href="https://stand-in.invalid/request.route_url">shop</a>' in email.html
    assert stand_ins == [("function", "request.route_url", 1)]


def test_only_what_is_missing_and_needed_is_filled_in():
    source = "{{ name }}{% if vip %}VIP{% endif %}\n{% for l in lines %}{{ l.sku }} {% endfor %}"
    context = {"lines": [{"sku": "A1"}, {}]}
    email, stand_ins = preview({"a.txt": source}, context)
    assert email.text.split() == ["⟦name⟧", "A1", "⟦lines.sku⟧"]
    assert stand_ins == [("variable", "name", 1), ("variable", "lines.sku", 2)]
    assert context == {"lines": [{"sku": "A1"}, {}]}


def test_a_missing_number_is_still_a_number():
    email, stand_ins = preview({"a.txt": "{{ who }} {{ total|format_currency('USD') }}"}, {})
    assert email.text == "⟦who⟧ $24.50"
    assert [name for _, name, _ in stand_ins] == ["who", "total"]


def test_what_an_object_lacks_is_listed():
    email, stand_ins = preview({"a.txt": "Hi{{ user.nick }}"}, {"user": SimpleNamespace()})
    assert (email.text, stand_ins) == ("Hi", [("variable", "user.nick", 1)])


@pytest.mark.parametrize("href", ["css/mail.css", "/static/mail.css", "../../mail.css"])
def test_a_missing_stylesheet_is_left_out(href):
    email, stand_ins = preview({"a.html": f'<link rel="stylesheet" href="{href}"><p>Hi</p>'}, {})
    assert (email.text, [kind for kind, _, _ in stand_ins]) == ("Hi", ["stylesheet"])


def test_a_syntax_error_is_not_hidden():
    with pytest.raises(TemplateSyntaxError):
        preview({"a.txt": "{{ x|money }}{% if %}"}, {})


@pytest.mark.parametrize("file", ["a.txt.j2", "a.txt.dtl"])
def test_a_loop_over_what_a_missing_helper_would_give_is_left_out(file):
    email, _ = preview({file: "Hi{% for a, b in n|pairs %}{{ a }}{% endfor %}"}, {"n": 1})
    assert email.text == "Hi"


def test_the_applications_own_helper_may_bear_the_name_of_a_built_in_one():
    email, stand_ins = preview(
        {"a.txt": "{{ d|format_date(timezone='UTC') }}"}, {"d": "2030-01-31"}
    )
    assert (email.text, stand_ins) == ("⟦format_date 2030-01-31⟧", [("helper", "format_date", 1)])


def test_a_gettext_by_another_name_shows_its_message_filled_in():
    email, _ = preview({"a.txt": "{{ say('Hi %(name)s', name=n) }}"}, {"n": "Ada"})
    assert email.text == "⟦say Hi Ada⟧"


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("a.dtl", "{% load shop %}{% settings as settings %}{{ settings.name }}"),
        ("a.liquid", "{% assign settings = 1 | settings %}{{ settings.name }}"),
    ],
)
def test_what_a_missing_helper_would_give_is_no_missing_variable(file, source):
    assert preview({file: source}, {})[1] == [("helper", "settings", 1)]


@pytest.mark.parametrize("file", ["a.html.j2", "a.html.dtl", "a.txt.j2", "a.txt.dtl"])
@pytest.mark.parametrize("name", ["add_site_url", "wrap"])
def test_an_unknown_filter_around_a_block_shows_the_block(file, name):
    source = f"{{% filter {name} %}}<b>Hi {{{{ who }}}}</b>{{% endfilter %}}"
    email, stand_ins = preview({file: source}, {"who": "Ada"})
    assert f"⟦{name}⟧<b>Hi Ada</b>" in (email.html or email.text)
    assert stand_ins == [("helper", name, 1)]


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("a.j2", "Hi {{ user|display }}"),
        ("a.liquid", "Hi {{ user | display }}"),
        ("a.hbs", "Hi {{display user}}"),
        ("a.dtl", "Hi {% display user %}"),
    ],
)
def test_an_email_shows_where_only_an_object_would_do(file, source):
    renderer = in_memory({file: source}, helpers={"display": lambda user: user.get_username()})
    shown = previews.preview(renderer, "a", draft(renderer, "a").context, None)
    [stand_in] = shown.stand_ins
    assert shown.email.text == "Hi ⟦display User⟧"
    assert "Python fixture" in stand_in.advice


def test_a_helper_that_fails_on_real_values_is_not_hidden():
    renderer = in_memory({"a.txt": "{{ n|invert }}"}, helpers={"invert": lambda n: 1 / n})
    with pytest.raises(TemplateError, match="ZeroDivisionError"):
        previews.preview(renderer, "a", {"n": 0}, None)


@pytest.mark.parametrize(
    ("files", "missing"),
    [
        ({"a.hbs": "{{#> Frame}}Hi{{/Frame}}"}, ["Frame"]),
        ({"a.hbs": "{{> b}}", "_b.hbs": "{{#> Button}}Hi{{/Button}}"}, ["Button"]),
        (
            {"a.hbs": "{{#> b}}Hi{{/b}}", "_b.hbs": "{{#> Page}}{{> @partial-block}}{{/Page}}"},
            ["Page"],
        ),
        ({"a.hbs": "{{#> b}}Hi{{/b}}", "_b.hbs": "{{> @partial-block}}{{#> foot}}{{/foot}}"}, []),
        ({"a.hbs": '{{#*inline "x"}}Hi{{/inline}}{{> b}}', "_b.hbs": "{{#> x}}No{{/x}}"}, []),
        ({"a.mustache": "Hi{{> foot}}", "mailstudio.toml": "strict = false"}, ["foot"]),
    ],
)
def test_a_partial_that_a_render_goes_without_is_named_unless_it_is_a_slot(files, missing):
    shown = previews.preview(in_memory(files), "a", {}, None)
    assert (shown.email.text, [each.name for each in shown.stand_ins]) == ("Hi", missing)


def test_an_unknown_macro_that_is_called_with_a_block_shows_the_block():
    email, _ = preview({"a.j2": "{% call card('x') %}<b>Hi</b>{% endcall %}"}, {})
    assert "⟦card⟧<b>Hi</b>" in email.html
