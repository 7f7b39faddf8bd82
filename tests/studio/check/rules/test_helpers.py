"""`double-escaped`"""

import html
from functools import cache, partial

import pytest
from markupsafe import Markup, escape

from tests.support.checking import check, email, only

HELPERS = {
    "tidy": html.escape,
    "quoted": partial(html.escape, quote=True),
    "kept": cache(html.escape),
    "lines": lambda text: text.replace("\n", "<br>"),
    "loud": lambda text: text.upper(),
    "bold": lambda text: Markup("<b>{}</b>").format(text),
    "safely": lambda text: escape(text),
}


@pytest.mark.parametrize(
    ("body", "name", "helper"),
    [
        ("{{ name|tidy }}", "O'Brien", "tidy"),
        ("{{ tidy(name)|loud }}", "ADA", "tidy"),
        ("{{ name|tidy|upper }}", "Ada", "tidy"),
        ("{{ name|quoted }}", "Ada", "quoted"),
        ("{{ kept(name) }}", "Ada", "kept"),
        ("{{ name|loud|lines }}", "a\nb", "lines"),
    ],
)
def test_a_helper_that_returns_html_as_text_is_named(body, name, helper):
    finding = only(email(f"{{{{ name|loud }}}}\n{body}", {"name": name}), helpers=HELPERS)
    assert (finding.rule, finding.line) == ("double-escaped", 6)
    assert f"helper {helper} " in finding.message


@pytest.mark.parametrize("call", ["loud", "bold", "safely", "tidy|safe"])
def test_markup_and_a_user_s_own_text_are_not_double_escaped(call):
    files = email(f"{{{{ name|{call} }}}}", {"name": "<b>Tom &amp; Jo</b>"})
    assert check(files, helpers=HELPERS) == []


@pytest.mark.parametrize("text", ["O'Brien\nand son", "Ada\nand son"])
def test_each_helper_of_a_chain_is_an_error(text):
    found = check(email("{{ text|tidy|lines }}", {"text": text}), helpers=HELPERS)
    assert [(f.severity, f.message.split()[2]) for f in found] == [
        ("error", "tidy"),
        ("error", "lines"),
    ]


def test_a_filter_that_is_not_registered_with_us_is_found_by_its_output():
    finding = only(email("{{ text|replace('\\n', '<br>') }}", {"text": "a\nb"}))
    assert (finding.rule, finding.line) == ("double-escaped", 5)
