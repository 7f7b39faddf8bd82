import pytest

from studio.project.folder import Project
from studio.web.app import create_app
from studio.web.services import Studio
from tests.support.browser import PATIENCE_MILLISECONDS, chromium, studio

PO = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=utf-8\\n"\n\nmsgid "Hello"\nmsgstr "{}"\n'
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{0}"/>'
FILES = {
    "mailstudio.toml": (
        'from = "Acme <hello@example.com>"\nhelpers = "tools:HELPERS"\n[globals]\nbrand = "Acme"\n'
    ),
    "tools.py": "HELPERS = {'shout': str.upper}\n",
    "welcome.html": (
        "---\nsubject: Welcome, {{ name }}\npreheader: Three steps\nlayout: base\n---\n"
        "<h1>{{ _('Hello') }} {{ name }}</h1>\n<h2>{{ brand | shout }}</h2>\n"
        '<img src="logo.svg" alt="Logo">\n<p style="height: 3000px">Long</p>\n'
    ),
    "welcome.json": '{"name": "Ada"}\n',
    "welcome.vip.yaml": "# Our best\nname: Grace\n",
    "layouts/base.html": (
        '<!doctype html><html lang="{{ locale }}"><head><link rel="stylesheet" href="email.css">'
        "</head><body>{{ content }}{% include 'footer' %}</body></html>\n"
    ),
    "partials/footer.html": "<footer>Goodbye</footer>\n",
    "email.css": (
        "h1 { color: rgb(1, 1, 1) }\n"
        "@media (prefers-color-scheme: dark) { h1 { color: rgb(250, 250, 250) !important } }\n"
    ),
    "logo.svg": SVG.format(20),
    "_locales/de.po": PO.format("Hallo"),
    "orders/shipped.hbs": "---\nsubject: Shipped\n---\n<h1>Order {{order.number}}</h1>\n",
    "orders/shipped.fr.hbs": "---\nsubject: Parti\n---\n<h1>Commande {{order.number}}</h1>\n",
}


class Folder:
    def __init__(self, path):
        self.path = path

    def __truediv__(self, file):
        return self.path / file

    def write(self, file, text):
        (self / file).parent.mkdir(parents=True, exist_ok=True)
        (self / file).write_bytes(text.encode())

    def edit(self, file, old, new):
        text = (self / file).read_text("utf-8")
        assert old in text
        self.write(file, text.replace(old, new))


@pytest.fixture
def folder(tmp_path):
    folder = Folder(tmp_path / "emails")
    for file, text in FILES.items():
        folder.write(file, text)
    return folder


@pytest.fixture
def client(folder):
    """Asks as one of the studio's own pages does."""
    client = create_app(Studio(Project(folder.path))).test_client()
    client.environ_base["HTTP_ORIGIN"] = "http://localhost"
    return client


# Not for the session: while Playwright runs, nothing else in its thread can run an event loop.
@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def serve_options():
    return ()


@pytest.fixture
def server(folder, serve_options):
    with studio(folder.path, *serve_options) as server:
        yield server
        assert "Traceback" not in server.log.read_text()


@pytest.fixture
def visit(browser, server):
    """Opens a tab. All are in one profile, as a person's are."""
    errors = []

    def visit(path="/preview/welcome", **media):
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.emulate_media(**media)
        page.goto(server.url + path)
        return page

    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.set_default_timeout(PATIENCE_MILLISECONDS)
        yield visit
    assert not errors
