import pytest

from tests.support.checking import check, email, only, rules_of


@pytest.mark.parametrize(
    "tag",
    ["{{ name }}", "{{{name}}}", "{{#if a}}", "{% if a %}", "${name}", "*|FNAME|*", "%(name)s"],
)
def test_a_tag_of_any_dialect_is_a_leftover(tag):
    finding = only(email(f"x\n{{% raw %}}{tag}{{% endraw %}}"))
    assert (finding.rule, finding.line) == ("leftover-tag", 6)


@pytest.mark.parametrize(
    "text",
    [
        "<code>{{ name }}</code>",
        "<!-- {{ name }} -->",
        "<style>@media print{p{width:100%}}</style>",
        "50% {off!} or ${5}",
    ],
)
def test_braces_that_are_no_leftover_are_left_alone(text):
    assert check(email(f"{{% raw %}}{text}{{% endraw %}}")) == []


def test_a_leftover_in_the_subject_counts():
    assert "the subject" in only(email("x", subject="Hi ${name}")).message


def test_the_size_is_counted_in_bytes():
    assert rules_of(email("ü" * 53_000)) == ["gmail-clip"]
