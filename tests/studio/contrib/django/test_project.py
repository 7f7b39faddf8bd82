"""A real project with django-allauth, whose templates are unchanged."""

import json
import re
import subprocess
from pathlib import Path
from urllib.error import HTTPError

import django
import pytest

from studio.worker import MailQueue
from tests.studio.contrib.applications import from_docs
from tests.studio.contrib.django.conftest import Project
from tests.support.folders import write_files
from tests.support.servers import mailpit, wait_for

pytestmark = pytest.mark.slow

IMPORTS = """
from contextlib import suppress
from django.contrib.auth.models import User
from django.core import mail
from django.db import transaction
from django.utils import translation
from studio.contrib.django import render_email, send_email
order = User.objects.create(username="ada", email="ada@shop.test")
"""


def queued(project, file="mail.db"):
    with MailQueue(f"sqlite:///{project.root / file}") as queue:
        return queue.drain(project.root / "templates")


def test_users_sign_up_and_reset_their_passwords_in_two_languages(project):
    scenario = Path(__file__).with_name("allauth_scenario.py").read_text("utf-8")
    with mailpit() as server:
        more = f"EMAIL_HOST, EMAIL_PORT = '127.0.0.1', {server.port}"
        project.shell(scenario, more, MAILPIT=server.web_url)
        assert server.api("messages")["total"] == 4


def test_the_manuals_sample_sends_the_projects_override_in_the_active_language(project):
    sample = from_docs("django.md")["views.py"]
    project.shell(f"{IMPORTS}translation.activate('de')\n{sample}\n{sample}")
    [message] = queued(project)
    assert (message.subject, str(message.sender)) == ("Unterwegs", "Shop <hello@shop.test>")
    assert message.text == "Hallo ADA Order (https://shop.test/orders/1/) -"
    assert "color: teal" in message.html


def test_a_locale_and_a_request_can_be_given_and_djangos_own_email_is_as_django_sends_it(project):
    project.shell(
        IMPORTS
        + """
from django.template.loader import render_to_string
from django.test import RequestFactory

email = render_email("orders/shipped", {"order": order}, "de_AT", RequestFactory().get("/here"))
assert email.text.startswith("Hallo") and email.text.endswith("/here"), email.text
assert render_email("orders/shipped", {"order": order}, "fr").locale.startswith("en")

context = dict(user=order, site_name="A&B", domain="x", protocol="https", uid="MQ", token="a-b")
email = render_email("registration/password_reset_email", context, "de")
with translation.override("de"):
    assert email.text == render_to_string("registration/password_reset_email.html", context)
    assert email.subject == "Passwort auf A&B zurücksetzen" and email.html is None
"""
    )


@pytest.mark.parametrize("file", ["mail.db", "db.sqlite3"])
def test_a_rollback_sends_nothing(project, file):
    code = """
with suppress(ZeroDivisionError), transaction.atomic():
    User.objects.create(username="first")
    mail.send_mail("lost", "x", None, ["a@shop.test"])
    send_email("orders/shipped", {"order": order}, to="a@shop.test")
    1 / 0
with transaction.atomic():
    with suppress(ZeroDivisionError), transaction.atomic():
        mail.send_mail("lost with its savepoint", "x", None, ["a@shop.test"])
        1 / 0
    print(send_email("orders/shipped", {"order": order}, to="a@shop.test", subject="kept"))
    try:
        mail.send_mail("x", "x", None, ["not an address"])
    except Exception:
        print("refused at once")
"""
    printed = project.shell(IMPORTS + code, f"MAILSTUDIO['QUEUE'] = 'sqlite:///{file}'")
    assert [message.subject for message in queued(project, file)] == ["kept"]
    assert printed.startswith("None") == (file == "mail.db")
    assert "refused at once" in printed


def test_under_the_test_runner_mail_lands_in_the_outbox(project):
    tests = """
from django.contrib.auth.models import User
from django.core import mail
from django.test import TestCase
from studio.contrib.django import send_email

class Test(TestCase):
    def test(self):
        order = User.objects.create(username="ada")
        send_email("orders/shipped", {"order": order}, to="a@shop.test", key="k")
        [message] = mail.outbox
        assert (message.subject, message.to) == ("On its way", ["a@shop.test"])
        assert message.job.key == "k"
        assert "Hi ADA" in message.body and "<p" in message.alternatives[0].content
"""
    write_files(project.root, {"shop/tests.py": tests})
    assert "Ran 1 test" in project.python("manage.py", "test", "shop")
    assert not (project.root / "mail.db").exists()


@pytest.mark.skipif(django.VERSION < (6, 1), reason="MAILERS came with Django 6.1")
def test_the_backend_can_be_a_mailer_with_options(project):
    mailer = {"BACKEND": "studio.contrib.django.QueueBackend", "OPTIONS": {"queue": "bulk"}}
    more = f"del EMAIL_BACKEND; MAILERS = {{'default': {mailer}}}"
    code = """
mail.send_mail("x", "x", None, ["a@shop.test"])
send_email("orders/shipped", {"order": order}, to="a@shop.test")
"""
    project.shell(IMPORTS + code, more, PYTHONWARNINGS="error")
    with MailQueue(f"sqlite:///{project.root}/mail.db") as queue:
        assert set(queue.stats()) == {"bulk", "default"}


def test_the_commands_find_the_emails_and_leave_the_pages_out(project):
    names = {email["name"] for email in json.loads(project.mailstudio("list", "--json"))}
    others = {name for name in names if "/email/" not in name}
    assert others == {"orders/shipped", "registration/password_reset"}
    assert len([name for name in names if name.startswith("account/")]) >= 13
    assert not [name for name in names if "/base_" in name]

    assert "Hallo O&#39;HARA" in project.mailstudio("render", "orders/shipped", "--locale", "de")
    project.mailstudio("check")
    write_files(
        project.root, {"templates/emails/new.html": "{% load i18n %}\n{% trans 'New' %}{% if %}"}
    )
    assert "templates/emails/new.html:2" in project.mailstudio("check", status=1)


def test_extract_writes_only_the_projects_own_messages(project):
    write_files(project.root, {"templates/emails/new.txt": "{% load i18n %}{% trans 'Fresh' %}"})
    project.mailstudio("extract")
    catalogue = (project.root / "locale/de/LC_MESSAGES/django.po").read_text("utf-8")
    assert catalogue.count("msgid") == 3
    assert 'msgid "Fresh"' in catalogue


def test_the_emails_show_in_the_studio_and_follow_the_disk(project):
    write_files(project.root, {"shop/static/logo.svg": "<svg/>"})
    with project.studio() as get:
        assert "Hallo von" in get("preview/account/email/password_reset_key?locale=de")
        assert "On its way" in get("preview/orders/shipped")
        source = get("preview/orders/shipped?locale=de&tab=source")
        assert re.search(r"\.html \+ locale/de/LC_MESSAGES/django.po \+ \d+ from packages", source)
        assert not re.search(r">[^<]*\d{3}-\w+\.[mp]o", source)
        logo = '{% load static %}<img src="https://shop.test{% static "logo.svg" %}">'
        write_files(project.root, {"templates/emails/a.html": logo})
        assert get(re.search(r"images/static/logo.svg", get("preview/emails/a"))[0]) == "<svg/>"
        write_files(project.root, {"templates/orders/shipped_subject.txt": "Edited"})
        wait_for(lambda: "Edited" in get("preview/orders/shipped"))


def test_the_review_page_compares_with_a_revisions_own_templates(project):
    write_files(project.root, {"templates/mailstudio.toml": 'exclude = ["account/"]'})
    for command in ("init", "add .", "-c user.name=T -c user.email=t@example.com commit -m Old"):
        subprocess.run(["git", *command.split()], cwd=project.root, check=True, capture_output=True)
    write_files(project.root, {"templates/orders/shipped_subject.txt": "Edited"})
    output = project.mailstudio("export", "--format=html", "-o", "review", "--against", "HEAD")
    assert "1 email changed" in output


def test_a_new_project_takes_the_quick_start_and_passes_after_adopt(tmp_path):
    project = Project(tmp_path, ("manage.py", "mailstudio"))
    project.python("-m", "django", "startproject", "new", ".")
    settings, samples = tmp_path / "new/settings.py", from_docs("django.md")
    lines = samples["settings.py"].splitlines()
    if "MAILERS" in settings.read_text():
        lines[-1] = samples["settings.py, with MAILERS"]
    settings.write_text("\n".join([settings.read_text(), *lines]))
    write_files(tmp_path, {"templates/email/hi.txt": "{{ user }} {{ user.pk }}"})

    project.python("manage.py", "sendtestemail", "a@shop.test")
    assert len(queued(project)) == 1
    printed = project.mailstudio("adopt")
    assert "Run: manage.py mailstudio check\n" in printed
    assert "password_reset" not in printed, "it is left out only for as long as it has no route"
    printed = project.mailstudio("check")  # It has no subject, and its fixture is made up.
    assert "2 warnings in 1 email" in printed
    assert "site-packages" not in printed


def test_the_recipient_pages_links_reach_an_email_that_is_rendered_at_the_call(project):
    body = """<a href="{{ view_in_browser_url }}">View</a> <a href="{{ unsubscribe_url }}">Leave</a>
<a href="https://x.test/share?u={{ view_in_browser_url|urlencode }}">Share</a>"""
    write_files(project.root, {"templates/news.html": f"---\nsubject: News\n---\n{body}"})
    sample = from_docs("django.md")["news.py"]
    checks = """
from studio.contrib.django import mail_queue
[message] = mail_queue().drain()
print(message.html, message.text, message.headers["List-Unsubscribe"])
"""
    code = f"{IMPORTS}user = order\n{sample}{sample}{checks}"
    pages = {"MAILSTUDIO_PAGES_URL": "https://shop.test/m", "MAILSTUDIO_ID_SECRET": "s" * 32}
    printed = project.shell(code, **pages)
    assert ".invalid" not in printed
    assert printed.count("https://shop.test/m/view/") == 2
    assert len(set(re.findall(r"https://shop.test/m/unsubscribe/[\w.-]+", printed))) == 1


def test_lazy_fields_follow_the_emails_locale_and_the_job_keeps_its_name(project):
    code = """
from studio.contrib.django import mail_queue
from studio.mail import Attachment
lazy = translation.gettext_lazy("Password reset")
result = send_email(
    "orders/shipped", {"order": order}, locale="de", to=[(lazy, "a@shop.test")], subject=lazy,
    headers={"X-Topic": lazy}, attachments=[Attachment(lazy, b"")], tags=[lazy],
)
print(mail_queue().get(result.id).template)
"""
    assert project.shell(IMPORTS + code) == "orders/shipped\n"
    [message] = queued(project)
    texts = {message.subject, message.to[0].name, message.headers["X-Topic"], *message.tags}
    assert texts == {message.attachments[0].filename} == {"Passwort zurücksetzen"}


def test_a_wrong_setting_is_a_system_check(project):
    more = "MAILSTUDIO = {'QEUE': 'x', 'STRICT': 'no', 'EMAILS': 1}"
    printed = project.python("manage.py", "check", status=1, MORE=more)
    assert printed.count("mailstudio.E001") == 3
    assert "Did you mean 'QUEUE'" in printed
    for key in ("QUEUE", "TRANSPORT"):
        more = f"MAILSTUDIO = {{{key!r}: 'nope://x'}}"
        assert "mailstudio.E002" in project.python("manage.py", "check", status=1, MORE=more)


def test_the_manuals_two_lines_mount_the_recipient_pages_under_wsgi_and_asgi(project):
    with (project.root / "shop/urls.py").open("a") as urls:
        urls.write(from_docs("django.md")["urls.py"])
    checks = """
from asgiref.sync import async_to_sync
from django.test import AsyncClient, Client
from studio.contrib.django import mail_queue

queue = mail_queue()
mail.send_mail("Hi", "Hi", None, ["ada@shop.test"])
link = queue.links.unsubscribe_url("ada@shop.test", "news").removeprefix("https://shop.test")
mail.reads_the_form = lambda get: lambda request: (request.POST, get(request))[1]
client = Client(enforce_csrf_checks=True)
page = client.get(link + "。", headers={"Accept-Language": "de"})
assert "Abmelden" in page.content.decode() and page["Referrer-Policy"] == "no-referrer"
assert client.post(link, {"List-Unsubscribe": "One-Click"}).status_code == 200
assert queue.is_suppressed("ada@shop.test", "news")
async_to_sync(AsyncClient().post)(link, {"action": "resubscribe"})
assert not queue.is_suppressed("ada@shop.test", "news")

event = {"RecordType": "Bounce", "Type": "HardBounce", "Email": "ada@shop.test"}
for login, status in ("YTpj", 401), ("YTpi", 200):
    headers = {"Authorization": f"Basic {login}"}
    answer = client.post("/mail/events/postmark", event, "application/json", headers=headers)
    assert (answer.status_code, queue.is_suppressed("ada@shop.test")) == (status, status == 200)
"""
    project.shell(
        IMPORTS + checks,
        "MIDDLEWARE += ['django.middleware.csrf.CsrfViewMiddleware',"
        " 'django.core.mail.reads_the_form']",
        MAILSTUDIO_ID_SECRET="long",
        MAILSTUDIO_PAGES_URL="https://shop.test/mail",
        MAILSTUDIO_WEBHOOK_SECRET="a:b",
    )


def test_only_images_inside_the_static_folders_are_served(project):
    write_files(project.root, {"shop/static/a.txt": "Mine", "shop/private.svg": "<svg/>"})
    with project.studio() as get:
        for path in ("static/a.txt", "static/../private.svg", "private.svg"):
            with pytest.raises(HTTPError, match="404"):
                get(f"images/{path}")
