import pytest

from renderers import Renderer
from tests.support.needs import REPOSITORY

RENDERER = Renderer(REPOSITORY / "templates_example")


def test_the_examples_cover_every_engine():
    engines = {entry.engine for entry in RENDERER.emails()}
    assert engines == {"jinja", "handlebars", "mustache", "liquid"}


def test_the_welcome_needs_only_a_name():
    email = RENDERER.render("welcome", {"name": "Ada"})
    assert email.subject == "Welcome to Fernway, Ada"
    assert {image.file for image in email.images} == {"images/logo.png", "images/windowsill.png"}


@pytest.mark.parametrize("name", [entry.name for entry in RENDERER.emails()])
def test_each_fixture_renders_in_each_language(name):
    fixtures = RENDERER.fixtures(name)
    assert fixtures
    for fixture in fixtures:
        context = RENDERER.read_fixture(fixture)
        emails = [RENDERER.render(name, context, locale=each) for each in ("en", "de", "ar")]
        assert len({email.subject for email in emails}) == 3
        assert all("prefers-color-scheme" in email.html for email in emails)
        assert '<html lang="ar" dir="rtl"' in emails[2].html
        english, _, arabic = (set(email.text.splitlines()) for email in emails)
        assert not [line for line in english & arabic if line.endswith(".")]
