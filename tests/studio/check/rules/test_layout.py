from functools import partial

import pytest

from studio.check.browser.viewer import BrowserViewer
from tests.support.checking import checker_of, email


@pytest.fixture
def check(email_browser):
    def in_browser(files):
        checker = checker_of(files)
        examine = partial(checker.check_each, viewer=BrowserViewer(email_browser))
        return list(checker.check_folder(examine).findings)

    return in_browser


@pytest.mark.parametrize("direction", ["ltr", "rtl"])
def test_overflow_names_the_fixed_width_and_its_line(check, direction):
    body = 'x\n<table role="none" width="600"><tr><td>x</td></tr></table>'
    [finding] = check(email(body, root=f'lang="en" dir="{direction}"'))
    assert finding.message.endswith("a <table> has the fixed width 600")
    assert finding.line == 6


def test_a_long_value_is_named_with_its_line(check):
    [finding] = check(email("{{ name }}\n{{ to }}", {"name": "Ada", "to": "ada@example.com"}))
    assert finding.message.startswith("a long to makes")
    assert finding.line == 6


def test_dates_prices_and_codes_are_not_made_long(check):
    body = '<p style="white-space: nowrap">{{ day }} {{ price }} {{ code }}</p>'
    assert check(email(body, {"day": "2030-01-02", "price": "$4.50", "code": "USD"})) == []


def test_contrast_is_measured_in_dark_mode_too(check):
    css = "<style>@media (prefers-color-scheme: dark) { body { background: #111 } }</style>"
    [finding] = check(email('<p style="color: #222">Hello</p>', head=css))
    assert "#222222 on #111111 in dark mode" in finding.message
    assert finding.line == 5


def test_a_colour_that_a_linked_stylesheet_sets_is_blamed_on_its_line(check):
    files = email("<p>Hello</p>", head='<link rel="stylesheet" href="a.css">')
    [finding] = check(files | {"a.css": "p {\n  margin: 0;\n  color: #ccc;\n}"})
    assert (finding.file, finding.line) == ("a.css", 3)


def test_translucent_colours_are_blended(check):
    [finding] = check(email('<p style="color: #000; opacity: 0.2">Hello</p>'))
    assert "#cccccc on #ffffff" in finding.message


@pytest.mark.parametrize(
    "style",
    [
        "color: #fff; display: none",
        "color: #fff; max-height: 0; overflow: hidden",
        "color: #fff; font-size: 1px",
        "color: #fff; background: #777 url(https://example.com/a.png)",
        "color: #888; font-size: 24px",
    ],
)
def test_hidden_text_large_text_and_text_on_a_picture_pass(check, style):
    assert check(email(f'<div style="{style}"><span>Hello</span></div>')) == []


def test_an_email_that_follows_the_colour_scheme_passes(check):
    assert check(email("Hello", head='<meta name="color-scheme" content="light dark">')) == []
