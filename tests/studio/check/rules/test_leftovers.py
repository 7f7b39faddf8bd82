"""`leftover-tag`, for the placeholders of tools that are no template engine of ours."""

from types import SimpleNamespace

import pytest

from tests.support.checking import check, checker_of, email, only


@pytest.mark.parametrize(
    "tag",
    ["{firstname}", "{user.first_name}", "[[FirstName]]", "[[ First Name ]]", "%%name%%",
     "%FIRSTNAME%", "#{name}", "{first name}", "{first-name}", "{0}", "[FIRST_NAME]",
     "@@NAME@@", "##NAME##", "$USER_NAME$"],
)  # fmt: skip
def test_a_placeholder_is_found_on_its_line(tag):
    finding = only(email(f"<code>{tag}</code>\nHi {tag},"))
    assert (finding.rule, finding.line) == ("leftover-tag", 6)
    assert tag in finding.message


@pytest.mark.parametrize(
    "text",
    ["<style>a{color:red} b{}</style>", "[URGENT] [1] [[1]] {1} { } 50%off 20%",
     "<!--[if mso]><![endif]-->",
     '<a href="https://example.com/caf%C3%A9s%20and%2Fabout%20us%c3%a9cole%c3%a9">x</a>'],
)  # fmt: skip
def test_ordinary_brackets_and_percent_signs_are_none(text):
    assert check(email(text)) == []


def test_a_value_of_a_live_object_is_none():
    user = SimpleNamespace(name="{ada}")
    assert checker_of(email("{{ user.name }}")).check_render("a", None, {"user": user}) == []


def test_a_name_between_underscores_is_a_tag_but_a_line_to_sign_on_is_not():
    assert only(email("Hi ___FIRST_NAME___")).rule == "leftover-tag"
    assert check(email("Sign: ________ __init__")) == []


def test_brackets_around_a_value_are_no_tag():
    assert check(email("{{ '{%s}'|format(label) }}", {"label": "Cancelled"})) == []
