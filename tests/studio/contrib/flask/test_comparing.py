"""`mailstudio compare` on a Flask application."""

import sys

import pytest

from tests.studio.contrib.applications import Application
from tests.support.folders import write_files

pytestmark = pytest.mark.slow

FILES = {
    "templates/email/paid.de.txt": "Am {{ day|dateformat }} bei {{ config.SHOP }}",
    "templates/email/paid.txt": "On {{ day|dateformat }}",
    "templates/email/link.txt": "{{ url_for('static', filename='a') }}",
    "templates/page.html": "<form>{{ missing }}</form>",
    "app.py": """
from datetime import date
from flask import Flask, render_template
from flask_babel import Babel
from studio.contrib.flask import Mail

app = Flask(__name__)
app.config["SHOP"] = "Fern"
Babel(app, locale_selector=lambda: "de")
Mail(app)
with app.test_request_context():
    for name in ("email/paid.de.txt", "email/link.txt", "page.html"):
        render_template(name, day=date(2030, 1, 31))
""",
}


def test_emails_are_compared_in_the_requests_language_and_pages_are_not(tmp_path):
    application = Application(write_files(tmp_path, FILES), ("-m", "studio"))
    printed = application.mailstudio("compare", "--", sys.executable, "app.py", status=1)
    assert "same           email/paid (1 render)" in printed
    assert "yours '/static/a', ours 'http://localhost/static/a'" in printed
    assert "1 same, 1 different, 0 refused, 0 never rendered" in printed


def test_filters_and_globals_run_once_for_both_renders(tmp_path):
    files = {
        "templates/email/once.txt": "{{ name|numbered }} {{ token() }} {{ range(9999)|random }}",
        "app.py": """
import itertools, secrets
from flask import Flask, render_template
from studio.contrib.flask import Mail

app, tickets = Flask(__name__), itertools.count()
Mail(app)
app.add_template_filter(lambda text: f"{text}{next(tickets)}", "numbered")
app.add_template_global(secrets.token_hex, "token")
with app.app_context():
    render_template("email/once.txt", name="a")
assert next(tickets) == 1
""",
    }
    application = Application(write_files(tmp_path, files), ("-m", "studio"))
    assert "Passed: 1 same" in application.mailstudio("compare", "--", sys.executable, "app.py")
