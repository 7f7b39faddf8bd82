"""`mailstudio compare` on a project's own tests."""

import sys

import pytest

from tests.support.folders import write_files

pytestmark = pytest.mark.slow

FILES = {
    "shop/templatetags/effects.py": """
from django import template
from django.contrib.auth.models import Group
from django.core.mail import send_mail
register = template.Library()

@register.simple_tag
def effects():
    Group.objects.create(name=str(Group.objects.count()))
    send_mail("From a tag", "x", None, ["a@shop.test"])
    return ""
""",
    "templates/email/busy.txt": """{% load effects i18n %}{% effects %}{% translate "Yes" %}
{% for n in data.numbers %}{{ n }}{% endfor %} {{ ticket }} {{ user.username }} {{ request.path }}
{{ user.date_joined|date:"Y" }} {{ user.groups.count }}
{% blocktranslate %}Bye {{ team }}{% endblocktranslate %}""",
    "templates/email/lazy.txt": """{% with all=groups %}{{ log.clear_once }}{% endwith %}
{{ user.username }} {% for n in numbers %}{{ n }}{% endfor %}""",
    "templates/email/typo.txt": "{{ user.nmae }}",
    "shop/tests.py": """
from itertools import count
from django.contrib.auth.models import Group, User
from django.core import mail
from django.template.loader import render_to_string
from django.test import RequestFactory, TestCase
from django.utils import translation

class Effects(TestCase):
    def test(self):
        user, ticket = User.objects.create(username="ada", password="secret"), count(1).__next__
        for number in (1, 2):
            context = {"data": {"numbers": iter("ab")}, "ticket": ticket, "user": user}
            context["team"] = "Fern"
            with self.assertNumQueries(3), translation.override("de"):
                text = render_to_string("email/busy.txt", context, RequestFactory().get("/here"))
            assert text.startswith(f"Ja\\nab {number} ada /here"), text
            assert len(mail.outbox) == Group.objects.count() == number

    def test_what_is_lazy(self):
        calls, groups, request = [], Group.objects.all(), RequestFactory().get("/")
        request.user, log = User(username="bo"), {"clear_once": lambda: calls.append(1) or ""}
        context = {"groups": groups, "log": log, "numbers": [1]}
        render_to_string("email/lazy.txt", context, request)
        Group.objects.create(name="later")
        assert (len(groups), calls) == (1, [1])

class Resets(TestCase):
    def test(self):
        User.objects.create_user("ada", "ada@shop.test", "x")
        self.client.post("/auth/password_reset/", {"email": "ada@shop.test"})
        render_to_string("email/typo.txt", {"user": User()})
""",
}


def test_a_projects_parallel_tests_are_compared_and_left_undisturbed(project):
    write_files(project.root, FILES)
    command = [sys.executable, "manage.py", "test", "shop", "--parallel", "2"]
    printed = project.python("-m", "studio", "compare", "--save-fixtures", "--", *command, status=1)
    assert "\nOK\n" in printed
    assert "same           email/busy (2 renders)" in printed
    assert "same           registration/password_reset (1 render)" in printed
    assert "never rendered orders/shipped" in printed
    assert "email/typo.txt:1: refused: 'user.nmae' is not in the context" in printed

    saved = (project.root / "templates/email/busy.yaml").read_text()
    assert "username: ada" in saved
    assert "team: Fern" in saved
    assert "secret" not in saved
    lazy = (project.root / "templates/email/lazy.yaml").read_text()
    assert "username: bo" in lazy, "a context processor gave it, and a check has no request"
    assert "\nn:" not in lazy
    assert "/auth/reset/" in project.mailstudio("render", "registration/password_reset")


ONCE = {
    "shop/templatetags/tickets.py": """
from itertools import count
from django import template
register, tickets = template.Library(), count()
register.filter("numbered", lambda text: f"{text}{next(tickets)}")
register.simple_tag(lambda: next(tickets), name="ticket")
processor = lambda request: {"secret": next(tickets)}
""",
    "templates/email/once.txt": """{% load tickets %}{{ name|numbered|upper }} {% ticket %}
{% ticket as t %}{{ t }} {{ secret }} {{ many|random }} {% now "u" %} {% now "u" as n %}{{ n }}
{% for key, row in rows.items %}{{ row|join:"" }}{% endfor %} {% if unread %}some{% endif %}""",
    "shop/tests.py": """
from django.conf import settings
from django.template.loader import render_to_string
from django.test import RequestFactory, SimpleTestCase
from shop.templatetags.tickets import tickets

settings.TEMPLATES[0]["OPTIONS"]["context_processors"].append("shop.templatetags.tickets.processor")

class Once(SimpleTestCase):
    def test(self):
        context = {"name": "a", "many": range(9999), "rows": {1: iter("xy")}, "unread": iter("z")}
        text = render_to_string("email/once.txt", context, RequestFactory().get("/"))
        assert text.startswith("A1 2\\n3 0 ") and text.endswith("xy some"), text
        assert (next(tickets), next(context["unread"])) == (4, "z")
""",
}


def test_filters_tags_and_context_processors_run_once_for_both_renders(project):
    write_files(project.root, ONCE)
    command = [sys.executable, "manage.py", "test", "shop"]
    assert "same           email/once" in project.python("-m", "studio", "compare", "--", *command)
