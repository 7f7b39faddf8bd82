"""Finding an email's files, and what is remembered about them."""

import pytest

from renderers import MemoryLoader, Renderer, TemplateError, TemplateNotFoundError
from renderers.pipeline import templates

CATALOGUE = 'msgid "Hello"\nmsgstr "{}"\n'


def test_a_missing_optional_include_is_looked_for_once_until_it_appears(monkeypatch):
    looks, find = [], templates.find_include
    monkeypatch.setattr(templates, "find_include", lambda *a: looks.append(a) or find(*a))
    files = {"t.txt": '{% include "extra" ignore missing %}'}
    renderer = Renderer(MemoryLoader(files))
    assert [renderer.render("t").text for _ in range(3)] == [""] * 3
    assert len(looks) == 1

    files["extra.txt"] = "here"

    assert renderer.render("t").text == "here"


def test_a_remembered_miss_has_the_line_of_each_include():
    source = '{% if a %}{% include "x" %}{% endif %}\n{% include "x" %}'
    renderer = Renderer(MemoryLoader({"t.txt": source}))
    for first, line in ((True, 1), (False, 2)):
        with pytest.raises(TemplateNotFoundError, match=rf"t\.txt:{line}:"):
            renderer.render("t", {"a": first})


def test_an_applications_templates_folder_is_searched():
    files = {"templates/mail/t.txt": '{% extends "mail/base" %}', "templates/mail/base.txt": "B"}
    assert Renderer(MemoryLoader(files)).render("templates/mail/t").text == "B"


def test_catalogues_count_unlisted_and_english_does_not_fall_back():
    files = {
        "mailstudio.toml": 'default_locale = "de"',
        "t.txt": '{{ _("Hello") }}',
        "_locales/de.po": CATALOGUE.format("Hallo"),
        "_locales/fil.po": CATALOGUE.format("Kumusta"),
        "_locales/en.po": CATALOGUE.format(""),
    }
    renderer = Renderer(MemoryLoader(files))
    assert [renderer.render("t", locale=tag).text for tag in ("fil", "en")] == ["Kumusta", "Hello"]


def test_a_mistyped_translations_folder_is_an_error():
    with pytest.raises(TemplateNotFoundError, match="no such folder"):
        Renderer(MemoryLoader({"mailstudio.toml": 'translations = "lcoales"'}))


@pytest.mark.parametrize(("name", "locale"), [(["t"], None), ("t", ["de"])])
def test_a_name_or_locale_of_the_wrong_type_is_a_template_error(name, locale):
    with pytest.raises(TemplateError):
        Renderer(MemoryLoader({"t.txt": ""})).render(name, locale=locale)
