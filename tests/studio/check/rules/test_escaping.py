import json
from datetime import date

import pytest
from markupsafe import Markup

from tests.support.checking import check, email, only, page


@pytest.mark.parametrize(
    ("file", "body"),
    [
        ("a.html", "{{ user.bio|safe }}"),
        ("a.html", "{% macro m(x) %}{{ x|safe }}{% endmacro %}{{ m(user.bio) }}"),
        ("a.html", "{% if never %}{{ user.bio|safe }}{% endif %}"),
        ("a.hbs", "{{{user.bio}}}"),
        ("a.mustache", "{{& user.bio}}"),
        ("a.liquid", "{{ user.bio | raw }}"),
    ],
)
def test_a_raw_value_is_named_with_its_line(file, body):
    files = {file: page(body), "a.json": json.dumps({"user": {"bio": "Hello"}})}
    finding = only({**files, "mailstudio.toml": '[check.rules]\nnever-shown = "off"'})
    assert (finding.rule, finding.line) == ("raw-value", 5)
    assert finding.message.startswith("user.bio ")


def test_a_helper_that_escapes_its_argument_is_safe_in_triple_braces():
    files = {"a.hbs": page("{{{bold name}}}"), "a.json": '{"name": "Ada"}'}
    assert check(files, helpers={"bold": Markup("<b>{}</b>").format}) == []
    assert only(files, helpers={"bold": "<b>{}</b>".format}).rule == "raw-value"


def test_raw_text_subjects_globals_and_numbers_are_harmless():
    files = {
        "a.hbs": page("{{{brand}}} {{{total}}}", subject="{{{name}}}"),
        "a.txt.hbs": "{{{name}}}",
        "a.json": '{"name": "Ada", "total": 3}',
    }
    assert check(files, globals={"brand": "<b>Acme</b>"}) == []


@pytest.mark.parametrize(
    ("query", "value"),
    [("q={{ q }}", 41), ("q={{ q }}", "a%20b"), ("{{ q }}", "a=1&b=2"), ("q=1", "1")],
)
def test_numbers_and_encoded_values_may_stand_in_a_query(query, value):
    files = email(f'<a href="https://example.com/?{query}">{{{{ q }}}}</a>', {"q": value})
    assert check(files, strict=False) == []


def test_the_line_is_that_of_the_use_in_the_query():
    body = '{{ to }}\n<a href="https://example.com/?to={{ to }}">x</a>'
    assert only(email(body, {"to": "a+b@example.com"}), strict=False).line == 6


def test_a_string_that_a_helper_parses_hides_no_other():
    body = '<a href="https://example.com/?on={{ day|iso }}&q={{ q }}">x</a>'
    files = email(body, {"day": "2030-01-02", "q": "fern"})
    assert only(files, helpers={"iso": date.fromisoformat}, strict=False).message.startswith("q ")


def test_a_raw_value_in_a_subject_block_is_not_in_the_html():
    source = "{% block subject %}{{ title|safe }}{% endblock %}"
    source += '{% block html %}<p lang="en">x</p>{% endblock %}'
    assert check({"a.html": source, "a.json": '{"title": "News"}'}) == []
