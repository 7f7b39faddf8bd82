import pytest

from renderers.inspection import missing_search_paths
from tests.support.folders import in_memory


@pytest.mark.parametrize(
    ("source", "engine"),
    [
        ("{{#if vip}}x{{else}}y{{/if}}", "handlebars"),
        ("{{money total}}", "handlebars"),
        ("{{#lines}}{{.}}{{/lines}}", "mustache"),
        ("{% assign n = 1 %}", "liquid"),
        ("{{ total | round: 2 }}", "liquid"),
        ("{% load i18n %}", "django"),
        ('{{ day|date:"j F" }}', "django"),
        ("{% for a in b %}{% empty %}{% endfor %}", "django"),
        ("{{ name }}", None),
        ("{{ total|round(2) }}", None),
        ("{% raw %}{{#if vip}}x{{/if}}{% endraw %}", None),
    ],
)
def test_the_engine_is_told_from_files_that_the_configured_one_cannot_read(source, engine):
    other = in_memory({"a.html": source, "b.html": "{{ name }}"}).other_engine()
    assert (other and other.engine) == engine


def test_one_odd_file_does_not_outvote_the_folder():
    files = dict.fromkeys(("a.html", "b.html"), "{% set n = 1 %}") | {"c.html": "{{#if a}}{{/if}}"}
    assert in_memory(files).other_engine() is None


def guessed(files):
    renderer = in_memory(files)
    return [way.as_setting() for way in missing_search_paths(renderer.reader(), renderer.config)]


def test_a_folder_opened_below_its_root_gets_a_prefix():
    files = {"a.txt": "{% extends 'account/email/base.txt' %}", "base.txt": ""}
    assert guessed(files) == [{"path": ".", "prefix": "account/email"}]


def test_of_several_files_with_a_name_the_one_whose_path_agrees_is_meant():
    files = {f"modules/{name}/templates/base.txt": "" for name in ("categories", "events", "users")}
    files["modules/users/templates/a.txt"] = "{% extends 'events/base.txt' %}"
    assert guessed(files) == [{"path": "modules/events/templates", "prefix": "events"}]


def test_another_packages_template_is_not_taken_for_one_of_the_same_name():
    assert guessed({"api/a.html": "{% extends 'rest/base.html' %}", "base.html": ""}) == []
