import pytest

from renderers import MemoryLoader, Renderer
from tests.support.folders import in_memory


def test_an_exclamation_mark_keeps_a_folder_until_a_later_pattern_matches():
    names = ["page", "templates/page", "templates/email/a", "templates/email/drafts/b"]
    files = {f"{name}.html": "" for name in (*names, "other/templates/email/c")}
    files["mailstudio.toml"] = 'exclude = ["*", "!./templates/email/", "drafts"]'
    assert [email.name for email in Renderer(MemoryLoader(files)).emails()] == ["templates/email/a"]


@pytest.mark.parametrize(
    ("suffix", "source"),
    [
        ("html", "{% extends 'base.html' %}"),
        ("html", '{%- extends "base.html" -%}'),
        ("dtl", '{% extends "base.dtl" %}'),
        ("hbs", "{{#> base}}x{{/base}}"),
        ("mustache", "{{<base}}{{/base}}"),
        ("liquid", "---\nlayout: base\n---\nx"),
    ],
)
def test_a_file_that_others_only_extend_is_no_email(suffix, source):
    files = {f"base.{suffix}": "x", f"a.{suffix}": source}
    assert [email.name for email in in_memory(files).emails()] == ["a"]


@pytest.mark.parametrize("sign", ["reset_subject.txt", "reset.json"])
def test_an_email_with_a_subject_or_a_fixture_stays_one_though_another_extends_it(sign):
    files = {"reset.txt": "x", "invite.txt": "{% extends 'reset.txt' %}", sign: "{}"}
    assert [email.name for email in in_memory(files).emails()] == ["invite", "reset"]
