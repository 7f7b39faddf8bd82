from datetime import date

import pytest

from renderers import MissingVariableError, TemplateSyntaxError
from renderers.inspection.fixtures import parse_context
from tests.support.folders import in_memory

FILES = dict.fromkeys(
    [
        *("w.html", "w.json", "w.vip.YAML", "w.sms.txt", "w.sms.json", "other.json"),
        *("r/body.html", "r/context.json", "r/late.yml"),
        *("own/own.html", "own/data.json", "own/package.json"),
        *("two/a.html", "two/b.html", "two/a.json", "two/stray.json"),
    ],
    "",
)


@pytest.mark.parametrize(
    ("email", "expected"),
    [
        ("w", ["default", "vip"]),
        ("w.sms", ["default"]),
        ("r", ["context", "late"]),
        ("own/own", ["data"]),
        ("two/a", ["default"]),
        ("two/b", []),
    ],
)
def test_fixtures_stand_beside_an_email_or_in_its_own_folder(email, expected):
    assert [f.name for f in in_memory(FILES).fixtures(email)] == expected


def test_a_render_never_reads_a_fixture():
    with pytest.raises(MissingVariableError):
        in_memory({"w.html": "{{ name }}", "w.json": '{"name": "Ada"}'}).render("w")


def test_yaml_keeps_codes_and_times_as_text():
    text = "a: NO\nb: 01234\nc: 12:30\nd: 1.50\ne: true\nf: -7\ng: 2030-01-31\nh: =\nno: 'no'"
    expected = ["NO", "01234", "12:30", 1.5, True, -7, date(2030, 1, 31), "=", "no"]
    assert list(parse_context("w.yaml", text).values()) == expected


@pytest.mark.parametrize(
    ("file", "text", "problem"),
    [
        ("w.json", '{\n"a": 1,\n}', r"w\.json:[23]: .*not valid JSON"),
        ("w.json", "[1]", "holds a list"),
        ("w.json", "[" * 100_000, "nests too deeply"),
        ("w.yaml", "a: 1\nb: [", r"w\.yaml:2: .*not valid YAML"),
        ("w.yaml", "a: 1\ntrial: no", r"w\.yaml:2: .*Write false, or put it in quotes"),
        ("w.yaml", "a: !!python/object/apply:os.getcwd []", "not valid YAML"),
    ],
)
def test_an_unreadable_fixture_says_why(file, text, problem):
    with pytest.raises(TemplateSyntaxError, match=problem):
        parse_context(file, text)


def test_data_beside_no_email_is_no_fixture():
    assert in_memory({"secrets.yaml": "a: 1"}).fixtures("secrets") == []


@pytest.mark.parametrize(
    ("locale", "file"), [(None, "a.tsx"), ("de_AT", "a.de.tsx"), ("fr", "a.tsx"), ("it", "a.tsx")]
)
def test_a_variants_own_preview_props_are_its_fixture(locale, file):
    files = dict.fromkeys(("a.tsx", "a.de.tsx"), "A.PreviewProps = {}") | {"a.fr.tsx": ""}
    assert [fixture.file for fixture in in_memory(files).fixtures("a", locale)] == [file]
