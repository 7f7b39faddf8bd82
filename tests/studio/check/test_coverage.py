"""`never-shown`, and the fixture that is offered for a branch."""

import pytest

from renderers import Renderer
from studio.check import Checker
from tests.support.checking import check, checker_of, email, only, page, rules_of
from tests.support.folders import write_files

VIP = "{% if vip %}\n<p>Gold</p>\n{% endif %}"


def test_a_branch_that_no_fixture_takes_is_reported_with_its_condition_and_extent():
    finding = only(email(VIP))
    assert (finding.rule, finding.line, finding.branch.end_line) == ("never-shown", 5, 7)
    assert "{% if vip %}" in finding.message


def test_any_fixture_or_locale_may_show_it():
    assert rules_of({**email(VIP), "a.vip.json": '{"vip": true}'}) == []
    body = '{{ _("Hi") }}{% if locale == "de" %}x{% endif %}'
    german = {"_locales/de.po": 'msgid "Hi"\nmsgstr "Hallo"'}
    assert rules_of({**email(body, subject="1"), **german}) == []


def test_nothing_is_said_while_a_fixture_cannot_be_rendered():
    assert rules_of({**email(VIP), "a.vip.json": "{"}) == ["invalid-fixture"]


def shared(b_context):
    body = '{% include "_vip" %}'
    return {**email(body), "b.html": page(body), "b.json": b_context, "_vip.html": VIP}


def test_a_shared_branch_counts_as_shown_if_another_email_shows_it():
    files = shared('{"vip": true}')
    assert check(files) == checker_of(files).check_email("a") == []


def test_a_shared_branch_that_no_email_shows_is_one_finding():
    finding = only(shared("{}"))
    assert (finding.file, finding.template, finding.other_templates) == ("_vip.html", "a", ("b",))


def test_one_email_s_check_follows_an_edit_of_another_s_fixture(tmp_path):
    checker = Checker(Renderer(write_files(tmp_path, shared('{"vip": true}'))))
    assert checker.check_email("a") == []
    (tmp_path / "b.json").write_text("{}")
    assert [finding.rule for finding in checker.check_email("a")] == ["never-shown"]


@pytest.mark.parametrize(
    ("body", "context", "expected"),
    [
        ("{% if not paid %}x{% endif %}", {"paid": True, "n": 1}, {"paid": False, "n": 1}),
        ('{% if user.plan == "pro" %}x{% endif %}', {"user": {"plan": "free"}},
         {"user": {"plan": "pro"}}),
        ("{% if n > 3 %}x{% endif %}", {"n": 1}, {"n": 4}),
        ("{% for i in items %}x{% else %}y{% endfor %}", {"items": [1]}, {"items": []}),
        ("{% for i in items %}{% if i.gift %}x{% endif %}{% endfor %}",
         {"items": [{"gift": False}, {"gift": False}]},
         {"items": [{"gift": True}, {"gift": False}]}),
        ("{% if a and b %}x{% endif %}", {"a": False, "b": False}, {"a": True, "b": True}),
        ("{% if items|length > 3 %}x{% endif %}", {"items": [1, 2]}, {"items": [1, 2, 1, 2]}),
        ("{% if count > limit %}x{% endif %}", {"count": 1, "limit": 5}, {"count": 6, "limit": 5}),
        ("{% if total >= 99.5 %}x{% endif %}", {"total": 3.0}, {"total": 99.5}),
        ("{% if 'vip' in tags %}x{% endif %}", {"tags": ["a"]}, {"tags": ["a", "vip"]}),
        ("{% if a == b %}x{% endif %}", {"a": "Ada", "b": "Bo"}, {"a": "Bo", "b": "Bo"}),
        ("{% if a|length > 6 %}x{% endif %}", {"a": "Bo"}, {"a": "BoBoBoB"}),
        ("{% if a|length == 977 %}x{% endif %}", {"a": "b"}, None),
    ],
)  # fmt: skip
def test_a_simple_condition_gets_a_fixture_that_shows_its_branch(body, context, expected):
    checker = checker_of(email(body, context))
    [finding] = checker.check_email("a")
    assert checker.starting_fixture("a", finding.branch) == expected


def test_the_fixture_has_what_the_branch_prints():
    checker = checker_of(email("{% if vip %}{{ coupon.code }}{% endif %}"))
    context = checker.starting_fixture("a", checker.check_email("a")[0].branch)
    assert context["vip"]
    assert checker.check_render("a", None, context) == []
