"""A real application with Flask-Security, whose templates are unchanged."""

import json
from pathlib import Path

import pytest

from tests.studio.contrib.applications import Application, from_docs
from tests.support.folders import write_files
from tests.support.servers import mailpit

pytestmark = pytest.mark.slow


@pytest.fixture
def application(tmp_path):
    files = {
        "app.py": Path(__file__).with_name("security_app.py").read_bytes(),
        "scenario.py": Path(__file__).with_name("security_scenario.py").read_bytes(),
        "security.py": from_docs("flask.md")["security.py"],
        "templates/home.html": "{{ form.hidden_tag() }}",
        "templates/email/news.txt": "See {{ url_for('security.login') }}",
    }
    return Application(write_files(tmp_path, files), ("-m", "flask", "mailstudio"))


def test_users_sign_up_and_reset_their_passwords_in_two_languages(application):
    with mailpit() as server:
        application.python("scenario.py", MAILPIT=server.web_url, MAILSTUDIO_TRANSPORT=server.url)
        assert server.api("messages")["total"] == 6


def test_the_commands_find_the_emails_and_leave_the_pages_out(application):
    names = {email["name"] for email in json.loads(application.mailstudio("list", "--json"))}
    assert {name for name in names if not name.startswith("security/email/")} == {"email/news"}
    assert len(names) > 10
    assert "unknown-helper" not in application.mailstudio("check")


def test_what_adopt_writes_beside_the_templates_is_imported(application):
    write_files(application.root, {"templates/email/paid.txt": "{{ order.label()|euro }}"})
    source = (application.root / "app.py").read_text()
    write_files(application.root, {"app.py": source + "del app.config['MAILSTUDIO_FIXTURES']"})
    assert "mail_previews.py" in application.mailstudio("adopt")
    assert "⟦euro Label⟧" in application.mailstudio("render", "email/paid")


def test_the_emails_show_in_the_studio(application):
    with application.studio() as get:
        assert "Willkommen ada@example.com" in get("preview/security/email/welcome?locale=de")
        assert "https://example.com/login" in get("preview/email/news")
        logo = '<img src="{{ url_for("static", filename="a.svg") }}">'
        files = {
            "templates/email/new.html": '{{ _("New") }}' + logo,
            "translations/sv/LC_MESSAGES/messages.po": 'msgid "New"\nmsgstr "Nyhet"\n',
            "static/a.svg": "<svg/>",
        }
        write_files(application.root, files)
        page = get("preview/email/new?locale=sv")
        assert "Nyhet" in page
        assert "/images/static/a.svg" in page
