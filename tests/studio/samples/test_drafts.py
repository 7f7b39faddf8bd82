import json
from datetime import datetime

import pytest

from renderers import Renderer, TemplateSyntaxError
from renderers.inspection import parse_context
from studio.samples.contexts import leaves
from studio.samples.drafts import Draft, draft, is_draft
from tests.support import node
from tests.support.folders import in_memory
from tests.support.needs import REPOSITORY

LOOPS = {
    "a.j2": "{{ user.first_name }}{% for l in order.lines %}{{ l.price }}{% endfor %}",
    "a.liquid": "{{ user.first_name }}{% for l in order.lines %}{{ l.price }}{% endfor %}",
    "a.hbs": "{{user.first_name}}{{#each order.lines}}{{price}}{{/each}}",
}
EXAMPLES = Renderer(REPOSITORY / "templates_example")


def drafted(files, **options):
    """The draft of the email `a`, which must render as it is saved."""
    renderer = in_memory(files, **options)
    made = draft(renderer, "a")
    assert parse_context(f"a{made.suffix}", made.text) == made.context
    for locale in renderer.variants("a"):
        renderer.render("a", made.context, locale)
    return made.context


@pytest.mark.parametrize(
    "files",
    [
        {"a.j2": "{% for n in tree recursive %}{{ n.name }}{{ loop(n.children) }}{% endfor %}"},
        {
            "a.j2": "{% macro m(n) %}{{ n.name }}{% if n.parent %}{{ m(n.parent) }}{% endif %}"
            "{% for c in n.replies %}{{ m(c) }}{% endfor %}{% endmacro %}{{ m(post) }}"
        },
        {"a.hbs": "{{> node}}", "_node.hbs": "{{name}}{{#each children}}{{> node}}{{/each}}"},
        {"a.j2": "{% for label, count, price in rows %}{{ label }}{{ price }}{% endfor %}"},
    ],
)
def test_a_draft_of_a_tree_or_of_rows_is_small_and_renders(files):
    assert 0 < len(list(leaves(drafted(files)))) < 1000


@pytest.mark.parametrize("file", LOOPS)
def test_a_draft_has_the_shape_that_the_template_uses(file):
    assert drafted({file: LOOPS[file]}) == {
        "user": {"first_name": "Ada"},
        "order": {"lines": [{"price": 24.5}, {"price": 24.5}]},
    }


@pytest.mark.parametrize("file", ["a.html", "a.txt"])
@pytest.mark.parametrize(
    "url",
    [
        "https://example.com{{ order.get_absolute_url }}",
        "https://example.com{{ reset_link }}?t=1",
        "https://example.com{{ path }}",
        "https://{{ shop_name }}.example.com/a",
        "https://{{ shop_name }}.example.com{{ url }}",
        "{{ url }}&page=2",
    ],
)
def test_a_value_fits_its_part_of_a_link(file, url):
    files = {file: f'<a href="{url}">Go</a>'}
    assert all("sample" in value for _, value in leaves(drafted(files)))


def test_it_covers_the_subject_and_partials_and_leaves_out_what_is_provided():
    files = {
        "a.html": "---\nsubject: {{ topic }}\n---\n{% include '_b' %}{{ brand }}{{ locale }}",
        "_b.html": "{{ resetUrl }}{% if is_new %}{% endif %}",
    }
    assert drafted(files, globals={"brand": "Shop"}) == {
        "topic": "Topic",
        "resetUrl": "https://example.com/reset",
        "is_new": True,
    }


@pytest.mark.parametrize(
    "files",
    [
        {
            "a.j2": "{% from '_m' import row %}{% for l in lines %}{{ row(l) }}{% endfor %}",
            "_m.j2": "{% macro row(x) %}{{ x.price }}{% endmacro %}",
        },
        {"a.j2": "{% for x in lines %}{% include '_m' %}{% endfor %}", "_m.j2": "{{ x.price }}"},
        {
            "a.liquid": "{% for l in lines %}{% render 'm', x: l %}{% endfor %}",
            "_m.liquid": "{{ x.price }}",
        },
        {"a.hbs": "{{#each lines}}{{> m x=this}}{{/each}}", "_m.hbs": "{{x.price}}"},
    ],
)
def test_it_follows_values_through_macros_and_includes(files):
    assert drafted(files) == {"lines": [{"price": 24.5}, {"price": 24.5}]}


def test_it_covers_every_variant():
    assert drafted({"a.txt": "{{ one }}", "a.de.txt": "{{ eins }}"}).keys() == {"one", "eins"}


@pytest.mark.parametrize(
    ("file", "source", "expected"),
    [
        ("a.j2", "{{ x|format_date }}", "2030-03-14T09:30:00"),
        ("a.j2", "{{ format_currency(x, 'EUR') }}", 24.5),
        ("a.j2", "{% if x > 1 %}{% endif %}", 2),
        ("a.j2", "{{ x * 1.5 }}", 2),
        ("a.j2", "{{ '%.2f'|format(x) }}", 2),
        ("a.j2", "{% if x == 'paid' %}{% endif %}", "paid"),
        ("a.j2", "{{ x.upper() }}", "X"),
        ("a.j2", "{{ x.strftime('%Y') }}", datetime(2030, 3, 14, 9, 30)),
        ("a.j2", "{{ x.year }} {{ x.strftime('%Y') }}", datetime(2030, 3, 14, 9, 30)),
        ("a.j2", "{{ (x - x).days }}", datetime(2030, 3, 14, 9, 30)),
        ("a.dtl", "{% firstof x 'you' %}{{ x|first }}", "X"),
        ("a.j2", "{{ x.get('id') }}", {"id": 1042}),
        ("a.j2", "{{ x|join(', ') }}", ["X", "X"]),
        ("a.j2", "{% for k, v in x.items() %}{{ v }}{% endfor %}", {"First": "X", "Second": "X"}),
        ("a.j2", "{% for i in x.items %}{{ i.id }}{% endfor %}", {"items": [{"id": 1042}] * 2}),
        ("a.liquid", "{{ x | date: '%Y' }}", "2030-03-14T09:30:00"),
        ("a.liquid", "{{ x | times: 2 }}", 2),
        ("a.liquid", "{% if x > 1 %}{% endif %}", 2),
        ("a.hbs", "{{format_date x}}", "2030-03-14T09:30:00"),
    ],
)
def test_a_value_takes_its_type_from_its_use(file, source, expected):
    assert drafted({file: source}) == {"x": expected}


def test_a_value_suits_the_applications_helper():
    helpers = {"cents": lambda n: n // 100, "when": datetime.fromisoformat}
    assert drafted({"a.txt": "{{ x|cents }}\n{{ y|when }}"}, helpers=helpers)["x"] == 2


def test_a_function_is_in_the_context_but_not_in_the_text():
    renderer = in_memory({"a.txt": "{{ request.route_url('home') }} {{ request.host }}"})
    made = draft(renderer, "a")
    assert renderer.render("a", made.context).text.split() == [
        "https://example.com/route",
        "example.com",
    ]
    assert json.loads(made.text) == {"request": {"host": "example.com"}}


def test_an_email_that_does_not_compile_has_no_draft():
    with pytest.raises(TemplateSyntaxError):
        draft(in_memory({"a.txt": "{% if %}"}), "a")


@pytest.mark.parametrize("name", [email.name for email in EXAMPLES.emails()])
def test_the_draft_of_each_example_renders_in_each_locale(name):
    context = draft(EXAMPLES, name).context
    assert all(EXAMPLES.render(name, context, locale).text for locale in EXAMPLES.locales())


def test_an_object_that_is_printed_and_read_gets_a_text():
    assert drafted({"a.txt": "{{ shop }} {{ shop.id }}"}) == {
        "shop": {"__str__": "Shop", "id": 1042}
    }


def test_what_a_link_or_an_image_starts_with_is_a_url():
    source = '<a href="{{ site }}/a?b={{ ref }}"><img src="{{ logo }}" alt="{{ alt }}"></a>'
    assert drafted({"a.html": source + '<a href="{{ protocol }}://{{ domain }}">x</a>'}) == {
        "site": "https://example.com/site",
        "ref": "Ref",
        "logo": "https://example.com/logo",
        "alt": "Alt",
        "protocol": "https",
        "domain": "example.com",
    }


def test_djangos_related_managers_and_indexes_are_drafted():
    source = "{% for line in order.lines.all %}{{ line.id }}{% endfor %}{{ row.2 }}"
    assert drafted({"a.dtl": source}) == {
        "order": {"lines": {"all": [{"id": 1042}] * 2}},
        "row": ["Row"] * 3,
    }


@pytest.mark.parametrize(
    "start",
    [
        "export default function A({ name, plan = 'a, b' })",
        "export default ({ name: name }: { name: string }) =>",
        "export { A as B }; export default A; function A({\n  name,\n  ...rest\n}: Props)",
    ],
)
def test_the_props_of_a_react_component_are_drafted(start):
    node.require()
    assert drafted({"a.tsx": start + " { return <h1>Hi {name}</h1> }"}) == {"name": "Ada"}


@pytest.mark.parametrize(
    ("file", "source"),
    [
        ("a.j2", "{{ first_name[0] }} {{ first_name }}"),
        ("a.j2", "{{ first_name|first|upper }}"),
        ("a.j2", "{% if first_name|length %}{{ 'Hi ' ~ first_name }}{% endif %}"),
        ("a.dtl", "{{ first_name.0 }} {{ first_name|title }}"),
        ("a.dtl", "{% if first_name|length > 1 %}{{ first_name|first }}{% endif %}"),
        ("a.liquid", "{% if first_name.size > 0 %}{{ first_name }}{% endif %}"),
        ("a.hbs", "{{#if first_name.length}}{{first_name}}{{/if}}"),
        ("a.mustache", "{{#first_name}}Hi {{first_name}}{{/first_name}}"),
        ("a.mustache", "{{#first_name}}Hi {{.}}{{/first_name}}"),
    ],
)
def test_text_that_is_indexed_measured_or_a_section_stays_text(file, source):
    assert drafted({file: source}) == {"first_name": "Ada"}


@pytest.mark.parametrize(
    "source",
    [
        "{{ x|date:'Y' }}",
        "{{ order.count|date:'Y' }}",
        "{% with y=x %}{{ y|date:'Y' }}{% endwith %}",
        "{% if x >= start %}{{ x|date:'Y' }}{% endif %}",
        "{% if x > 0 %}{% endif %}{{ x|date:'Y' }}",
        "{{ x|default:other|date:'Y' }}",
        "{% include '_b' with day=x %}",
        "{% load i18n %}{% blocktrans with y=x|date:'Y' %}{{ y }}{% endblocktrans %}",
        "{% load tz %}{{ x|localtime|date:'Y' }}",
        "{% load tz %}{{ x|timezone:zone|date:'Y' }}",
        "{% for row in rows %}{{ row.0|date:'Y' }}{% endfor %}",
    ],
)
def test_what_django_formats_as_a_date_is_one(source):
    files = {"a.txt.dtl": source, "_b.txt.dtl": "{{ day|date:'Y' }}"}
    assert "2030" in in_memory(files).render("a", drafted(files)).text


RECEIPT = "{{ user.name }}{{ 1 if plan == 'gold' }}{% for l in lines %}{{ l.price }}{% endfor %}"


def is_unedited(text, source=RECEIPT):
    renderer = in_memory({"a.txt": source, "a.json": text})
    return is_draft(renderer, "a", renderer.fixtures("a")[0])


def test_a_saved_draft_is_known_however_git_or_an_editor_stores_it():
    text = draft(in_memory({"a.txt": RECEIPT}), "a").text
    assert is_unedited(text)
    assert is_unedited(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert is_unedited(text, RECEIPT.replace("{{ user.name }}", ""))


@pytest.mark.parametrize(
    "edit",
    [
        lambda context: context["user"].update(name="Grace"),
        lambda context: context.update(note="mine"),
        lambda context: context.update(plan="lines"),
        lambda context: context.update(lines=[]),
        lambda context: context["lines"].pop(),
        lambda context: context.pop("plan"),
    ],
)
def test_any_edit_makes_it_the_users_own(edit):
    context = draft(in_memory({"a.txt": RECEIPT}), "a").context
    edit(context)
    assert not is_unedited(Draft(context).text)


def test_a_draft_that_an_earlier_release_wrote_is_known():
    old = Draft({"first_name": ["Ada", "Ada"]}).text
    assert is_unedited(old, "{{ first_name[0] }} {{ first_name }}")


def test_a_variable_can_be_the_key_of_another():
    assert drafted({"a.j2": "{{ labels[status] }}"})["status"] == "Status"
