"""A change is breaking exactly when a context that was made for the old email fails the new one."""

import pytest

from renderers import MemoryLoader, Renderer, TemplateError
from renderers.bundle import compare
from renderers.packing import pack

CONTEXT = {"vip": True, "user": {"name": "Ada"}, "items": [{"price": 1}]}
TAGS = (
    "{% if vip %}{{ user.name }}{% endif %}{% for i in items %}{{ i.price }}{% endfor %}"
    "{% if user.nick %}{{ user.nick }}{% endif %}"
)
BRACES = (
    "{{#if vip}}{{user.name}}{{/if}}{{#each items}}{{price}}{{/each}}"
    "{{#if user.nick}}{{user.nick}}{{/if}}"
)
SECTIONS = "{{#vip}}{{user.name}}{{/vip}}{{#items}}{{price}}{{/items}}"
IN_TAGS = [
    "{% if vip %}{{ user.name }}{% endif %}",
    "{{ user.first_name }}",
    "{% if user %}{{ user.first_name }}{% endif %}",
    "{{ user.nick }}",
    "{% if vip %}{{ perk }}{% endif %}",
    "{% if vip %}{% for p in perks %}{{ p }}{% endfor %}{% endif %}",
    "{% for i in items %}{{ i.cost }}{% endfor %}",
    "{% for line in items %}{{ line.price }}{% endfor %}",
    "{% if coupon %}{{ coupon.code }}{% endif %}",
    "{% if perks %}{% for p in perks %}{{ p }}{% endfor %}{% endif %}",
    "{% if user.title %}{{ user.title }}{% endif %}",
    "{% if is_gift %}{{ note }}{% endif %}",
]
CASES = [
    *((engine, TAGS, new) for engine in ("jinja", "liquid", "django") for new in IN_TAGS),
    ("jinja", TAGS, "{{ user.title|default('') }}{{ title or 'Dear' }}{{ locale }}"),
    ("jinja", TAGS, "{% block body %}{{ plan }}{% endblock %}"),
    ("jinja", TAGS, "{% set n = 1 %}{% if vip %}{{ n }}{% endif %}"),
    ("liquid", TAGS, "{{ user.title | default: 'Dear' }}"),
    ("django", TAGS, '{{ user.title|default:"Dear" }}'),
    ("handlebars", BRACES, "{{user.first_name}}"),
    ("handlebars", BRACES, "{{#if vip}}{{perk}}{{/if}}"),
    ("handlebars", BRACES, "{{#each items}}{{cost}}{{/each}}"),
    ("handlebars", BRACES, "{{#if vip}}{{#with user}}{{name}}{{/with}}{{/if}}"),
    ("handlebars", BRACES, "{{#if coupon}}{{coupon.code}}{{/if}}"),
    ("handlebars", BRACES, "{{#each perks}}{{name}}{{/each}}"),
    ("mustache", SECTIONS, "{{user.first_name}}"),
    ("mustache", SECTIONS, "{{#items}}{{cost}}{{/items}}"),
    ("mustache", SECTIONS, "{{#coupon}}{{code}}{{/coupon}}"),
]


@pytest.mark.parametrize(("engine", "before", "after"), CASES)
def test_a_change_is_breaking_when_an_old_job_would_fail(engine, before, after):
    old, new = (Renderer(MemoryLoader({"a.txt": t}), engine=engine) for t in (before, after))
    contexts = [CONTEXT, CONTEXT | {"vip": False, "user": {}}]
    assert all(old.render("a", context) for context in contexts)
    try:
        for context in contexts:
            new.render("a", context)
        fails = False
    except TemplateError:
        fails = True
    changes = compare(pack(old).manifest, pack(new).manifest, (old.describe, new.describe))
    assert any(change.breaking for change in changes) == fails, changes
