"""Django's real models in each Python engine. A test runs this in a process of its own."""

import django
import pytest
from django.conf import settings
from django.core.management import call_command

from renderers import MemoryLoader, Renderer, TemplateRenderError

settings.configure(
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    INSTALLED_APPS=["django.contrib.contenttypes", "django.contrib.auth"],
)
django.setup()
call_command("migrate", verbosity=0)

from django.contrib.auth.models import User  # noqa: E402

user = User.objects.create(username="ada", first_name="Ada", last_name="L")
for name in "ab":
    user.groups.create(name=name)


def text(engine, source):
    renderer = Renderer(MemoryLoader({"t.txt": source}), engine=engine)
    return renderer.render("t", {"user": user, "groups": user.groups.order_by("name")}).text


for engine, source in {
    "jinja": "{{ user.get_full_name() }} {% for g in user.groups.all() %}{{ g }}{% endfor %} "
    "{{ groups|last }}{{ groups.filter(name='a').count() }}{{ groups|length }}",
    "handlebars": "{{user.get_full_name}} {{#each user.groups.all}}{{name}}{{/each}} "
    "{{groups.last.name}}1{{groups.length}}",
    "mustache": "{{#user}}{{get_full_name}} {{#groups.all}}{{name}}{{/groups.all}}{{/user}} "
    "{{groups.1.name}}1{{groups.count}}",
    "liquid": "Ada L {{ groups | map: 'name' | join: '' }} {{ groups | last }}1{{ groups.size }}",
}.items():
    assert text(engine, source) == "Ada L ab b12", engine

for engine, source, words in [
    ("jinja", "{{ user.delete() }}", "altering data"),
    ("jinja", "{{ user.groups.clear() }}", "altering data"),
    ("jinja", "{{ groups.update(name='x') }}", "altering data"),
    ("jinja", "{{ groups }}", "no text of its own"),
    ("handlebars", "{{user.delete}}", "altering data"),
    ("handlebars", "{{#each user.groups}}{{name}}{{/each}}", "not a list"),
    ("liquid", "{% for g in user.groups %}{{ g }}{% endfor %}", "not a list"),
    ("liquid", "{% if groups.exists %}{% endif %}", "is a method"),
]:
    with pytest.raises(TemplateRenderError, match=words):
        text(engine, source)
assert (User.objects.count(), user.groups.count()) == (1, 2)
