"""One cause is one finding."""

import re

import pytest

from tests.support.checking import check, checker_of, email, only, page, rules_of


def many(body, count=3, template=page):
    return {
        f"e{n}.{suffix}": text
        for n in range(count)
        for suffix, text in (("html", template(body)), ("json", "{}"))
    }


def test_each_unknown_helper_is_one_finding_however_often_it_is_used():
    findings = check(many("{{ 1|money }}\n{{ url_for('a') }}\n{{ 2|money }}"))
    assert [(f.rule, f.file, f.line) for f in findings] == [
        ("unknown-helper", "e0.html", 5), ("unknown-helper", "e0.html", 6)
    ]  # fmt: skip
    assert (findings[0].other_lines, findings[0].other_files) == ((7,), ("e1.html", "e2.html"))


def test_a_helper_in_a_branch_that_no_fixture_takes_is_unknown_all_the_same():
    assert "unknown-helper" in rules_of(email('{% if vip %}{{ url_for("x") }}{% endif %}'))


def test_a_folder_for_another_engine_is_one_finding_with_the_line_to_add():
    files = many("{{#if a}}<img src='a'>{{/if}}") | {"plain.html": "{{ a }}", "plain.json": "{}"}
    finding = only(files)
    assert finding.rule == "wrong-engine"
    assert 'engine = "handlebars"' in finding.message
    assert checker_of(files).check_email("e1") == [finding]


def test_subjects_kept_in_code_are_one_warning():
    files = many("x", template='<html lang="en">{}</html>'.format)
    for [finding] in (check(files), checker_of(files).check_email("e1")):
        assert (finding.rule, finding.severity) == ("missing-subject", "warning")


@pytest.mark.parametrize(
    ("others", "severity"),
    [
        ({"shop/b.txt": "x", "shop/c.txt": "---\nsubject: Hi\n---\nx"}, "warning"),
        ({"users/b.txt": "x", "users/b_subject.txt": "Hi"}, "warning"),
        ({"shop/b.txt": "x", "shop/b_subject.txt": "Hi"}, "error"),
        ({"users/b.txt": "---\nsubject: Hi\n---\nx"}, "error"),
    ],
)
def test_a_subject_may_be_in_code_unless_its_neighbours_write_theirs(others, severity):
    files = {"shop/a.txt": "x", **others}
    for findings in (check(files), checker_of(files).check_email("shop/a")):
        assert [f.severity for f in findings if f.rule == "missing-subject"] == [severity]


def test_an_email_without_a_subject_is_an_error_where_others_have_one():
    files = {**email("x"), "b.txt": "x", "b.json": "{}"}
    for [finding] in (check(files), checker_of(files).check_email("b")):
        assert (finding.rule, finding.severity, finding.file) == (
            "missing-subject",
            "error",
            "b.txt",
        )


@pytest.mark.parametrize(
    ("provider", "link", "text"),
    [
        ("mailchimp", "*|UNSUB|*", "*|IF:FNAME|* *|FNAME|* *|END:IF|*"),
        ("mailgun", "%unsubscribe_url%", "%recipient.first% %recipient_email%"),
        ("postmark", "{% raw %}{{{ pm:unsubscribe }}}{% endraw %}", ""),
        ("sendgrid", "<%asm_group_unsubscribe_raw_url%>", "[Sender_Name] [%first_name%]"),
    ],
)
def test_a_provider_s_merge_tags_are_one_finding_with_the_setting_for_them(provider, link, text):
    files = many(f'<a href="{link}">Leave</a>\n{text}')
    setting = f'provider_tags = ["{provider}"]'
    assert setting in only(files).advice
    assert check({**files, "mailstudio.toml": f"[check]\n{setting}"}) == []


@pytest.mark.parametrize("tag", ["##NAME##", "#{name}", "[[Name]]", "@@NAME@@", "___NAME___"])
def test_the_setting_that_is_advised_for_a_placeholder_allows_it(tag):
    files = email(f"Hello {tag}")
    setting = re.search(r"provider_tags = .*]", only(files).advice.split(" under ")[0])[0]
    assert check({**files, "mailstudio.toml": f"[check]\n{setting}"}) == []


def test_a_missing_variable_hides_no_other_fault():
    findings = check(email('{{ a }}\n<a href="/x">{{ b.c }}</a>\n<a href="{{ url }}">x</a>'))
    assert [(f.rule, f.line) for f in findings] == [
        ("missing-variable", 5), ("missing-variable", 6), ("relative-url", 6),
        ("missing-variable", 7),
    ]  # fmt: skip


def test_an_error_that_hides_the_output_says_so():
    assert "checked after that" in only(email('{{ 1 / 0 }}<a href="/x">x</a>')).advice


def test_a_value_that_leaves_a_link_empty_hides_no_other_fault():
    body = """<a href="{{ a }}">x</a>
<a href="/x">x</a> <a href="https://example.com/?q={{ q }}">x</a>
<img alt="" src="{{ b }}">"""
    findings = check(email(body, {"a": "", "b": "", "q": "a&b"}))
    assert [(f.rule, f.line) for f in findings] == [
        ("empty-url", 5), ("relative-url", 6), ("empty-url", 7)
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("url", "config"),
    [("https://example.com/?t={{ a }}", ""), ("{{ a }}", "[check.rules]\nempty-url = 'warning'")],
)
def test_a_link_that_the_renderer_refuses_always_fails_the_check(url, config):
    files = email(f'<a href="{url}">x</a>', {"a": None}) | {"mailstudio.toml": config}
    first = check(files)[0]
    assert (first.rule, first.severity, first.line) == ("render-error", "error", 5)


def test_the_text_part_need_not_have_a_stand_ins_link():
    files = email("""<a href="{{ url_for('x') }}">Go</a>""") | {"a.txt": "Go"}
    assert rules_of(files) == ["unknown-helper"]


def test_a_habit_of_many_emails_is_one_finding_after_the_real_bug():
    files = {"z.html": page('<a href="/login">In</a>'), "z.json": "{}"}
    for n in range(5):
        files[f"e{n}.html"] = page(f"<table><tr><td>[[field{n}]]</td></tr></table>", root="")
        files[f"e{n}.json"] = "{}"
    found = check(files)
    assert [f.rule for f in found] == ["relative-url", "leftover-tag", "missing-lang", "table-role"]
    assert found[1].other_places == tuple(f"e{n}.html:5" for n in range(1, 5))
    setting = found[1].advice.partition("put ")[2].partition(" under")[0]
    assert "leftover-tag" not in rules_of(files | {"mailstudio.toml": f"[check]\n{setting}"})


def test_a_base_needs_no_subject():
    base = {
        "email_base.html": '<p lang="en">{% block a %}{% endblock %}</p>',
        "email_base.json": "{}",
    }
    assert check(email("Hi") | base) == []


def test_a_partial_that_only_web_pages_include_is_in_use():
    files = email("Hi") | {
        "mailstudio.toml": 'exclude = ["home.html"]',
        "home.html": "{% include 'partials/menu.html' %}",
        "partials/menu.html": "{% include '_item.html' %}",
        "_item.html": "x",
        "_old.html": "x",
    }
    assert [(f.rule, f.file) for f in check(files)] == [("unused-partial", "_old.html")]
    # A view can render a partial by itself, so beside real pages only the emails' own count.
    files |= {"home.html": "<form></form>", "emails/_old.html": "x"}
    assert [f.file for f in check(files)] == ["emails/_old.html"]
