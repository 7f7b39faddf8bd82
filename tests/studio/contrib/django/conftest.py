import pytest

from tests.studio.contrib.applications import Application, from_docs
from tests.support.folders import write_files

SETTINGS = """
import os
from pathlib import Path

BASE_DIR = Path(__file__).parent
SECRET_KEY, ALLOWED_HOSTS, ROOT_URLCONF, STATIC_URL = "test", ["*"], "shop.urls", "/static/"
INSTALLED_APPS = [
    "shop", "allauth", "allauth.account",
    *(f"django.contrib.{app}" for app in ("admin", "auth", "contenttypes", "sessions", "messages")),
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
]
TEMPLATES = [{
    "BACKEND": "django.template.backends.django.DjangoTemplates",
    "DIRS": [BASE_DIR / "templates"],
    "APP_DIRS": True,
    "OPTIONS": {"context_processors": [
        "django.template.context_processors.request",
        "django.contrib.auth.context_processors.auth",
        "django.contrib.messages.context_processors.messages",
    ]},
}]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": BASE_DIR / "db.sqlite3"}}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
ACCOUNT_SIGNUP_FIELDS = ["email*", "username*", "password1*"]
ACCOUNT_EMAIL_VERIFICATION = "mandatory"
LANGUAGES, LOCALE_PATHS = [("en", "English"), ("de", "German")], [BASE_DIR / "locale"]
DEFAULT_FROM_EMAIL = "Shop <hello@shop.test>"
"""
FILES = {
    "manage.py": """
import os, sys
from django.core.management import execute_from_command_line
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
execute_from_command_line(sys.argv)
""",
    # A test's own settings come last.
    "settings.py": SETTINGS
    + from_docs("django.md")["settings.py"]
    + 'MAILSTUDIO["FIXTURES"] = "shop.previews:FIXTURES"\nexec(os.environ.get("MORE", ""))',
    "shop/__init__.py": "",
    "shop/urls.py": """
from django.urls import include, path
urlpatterns = [
    path("accounts/", include("allauth.urls")),
    path("auth/", include("django.contrib.auth.urls")),
    path("orders/<int:pk>/", lambda request: None, name="order"),
]
""",
    "shop/previews.py": """
from django.contrib.auth.models import User
FIXTURES = {"orders/shipped": lambda: {"order": User.objects.get_or_create(username="o'hara")[0]}}
""",
    "shop/templatetags/shop.py": """
from django import template
register = template.Library()
register.filter("shout", lambda text: text.upper())
""",
    "shop/templates/orders/shipped_subject.txt": "Overridden",
    "shop/templates/orders/shipped_body.html": """{% load i18n shop %}
<!doctype html><html lang="{{ locale }}"><title>Shop</title><style>p { color: teal }</style>
<p>{% blocktranslate with name=order.get_username|shout %}Hi {{ name }}{% endblocktranslate %}
{% block more %}<a href="https://shop.test{% url 'order' order.pk %}">Order</a>{% endblock %}""",
    "shop/templates/orders/list.html": "{% for order in orders %}{{ order }}{% endfor %}",
    "templates/orders/shipped_subject.txt": "{% load i18n %}{% translate 'On its way' %}",
    "templates/orders/shipped_body.html": """{% extends "orders/shipped_body.html" %}
{% block more %}{{ block.super }} {{ request.path|default:"-" }}{% endblock %}""",
    "locale/de/LC_MESSAGES/django.po": 'msgid "On its way"\nmsgstr "Unterwegs"\n\n'
    'msgid "Hi %(name)s"\nmsgstr "Hallo %(name)s"\n',
}


class Project(Application):
    def shell(self, code, more="", **environment):
        return self.python("manage.py", "shell", "-v0", "-c", code, MORE=more, **environment)


@pytest.fixture(scope="session")
def database(tmp_path_factory):
    root = write_files(tmp_path_factory.mktemp("django"), FILES)
    Project(root, ()).python("manage.py", "migrate")
    return (root / "db.sqlite3").read_bytes()


@pytest.fixture
def project(tmp_path, database):
    """A project with django-allauth, set up as the quick start says."""
    root = write_files(tmp_path, FILES | {"db.sqlite3": database})
    return Project(root, ("manage.py", "mailstudio"))
