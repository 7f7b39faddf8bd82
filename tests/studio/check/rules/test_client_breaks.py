from functools import partial

import pytest

from renderers import Renderer
from studio.check import Checker
from studio.check.browser.viewer import BrowserViewer
from tests.support.checking import checker_of, email, mjml
from tests.support.needs import REPOSITORY

PICTURE = "https://example.com/a.png"
ON_PICTURE = f"color:#fff;background-image:url({PICTURE})"
FOR_OTHERS = "<!--[if !mso]><!--><p>Pay now</p><!--<![endif]-->"
EVERY_CLIENT = (
    '[check]\nclients = ["gmail", "gmail.no-styles", "outlook", "outlook.outlook-com", "yahoo"]'
)


@pytest.fixture
def breaks(email_browser):
    def of(checker):
        examine = partial(checker.check_each, viewer=BrowserViewer(email_browser))
        return [
            each for each in checker.check_folder(examine).findings if each.rule == "client-breaks"
        ]

    return of


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (f'<p style="{ON_PICTURE}">Hi</p>', "in Outlook for Windows, 'Hi' is #ffffff on #ffffff"),
        ('<p style="visibility:hidden">Hi</p>', "in Gmail, Outlook for Windows, 'Hi' is meant"),
        (f'<img style="display:none" src="{PICTURE}" alt="Dark">', "the image 'Dark' is meant"),
        (FOR_OTHERS, "in Outlook for Windows, 'Pay now' is lost"),
        (f"{FOR_OTHERS}<p>Or</p><!--[if mso]><p>Elsewhere</p><![endif]-->", "'Pay now' is lost"),
        ('<svg><text y="20">Total</text></svg>', "'Total' is lost"),
        (f'<img src="{PICTURE}" alt="A" width="1200" style="max-width:100%">', "fixed width 1200"),
    ],
)
def test_a_break_names_its_client_and_its_line(breaks, body, message):
    [finding] = breaks(checker_of(email(f"<p>Hello</p>\n{body}")))
    assert message in finding.message
    assert (finding.file, finding.line) == ("a.html", 6)


@pytest.mark.parametrize(
    "body",
    [
        f'<p style="{ON_PICTURE};background-color:#123">Hi</p>',
        f"{FOR_OTHERS}<!--[if mso]><v:roundrect>Pay now</v:roundrect><![endif]-->",
        f"{FOR_OTHERS}<!--[if mso]><p>Pay on our site</p><![endif]-->",
        '<p style="color:#eee">Faint everywhere</p>',
    ],
)
def test_a_fallback_keeps_it_quiet(breaks, body):
    assert breaks(checker_of(email(body))) == []


def test_a_remote_image_keeps_its_width_under_a_doctype(breaks):
    image = f'<img src="{PICTURE}" alt="A" width="1200" style="max-width:100%">'
    [finding] = breaks(checker_of({"a.html": f"<!doctype html>{image}", "a.json": "{}"}))
    assert "fixed width 1200" in finding.message


def test_only_the_chosen_clients_count(breaks):
    files = email('<p class="a">Hi</p>', head="<style data-embed>.a{display:none}</style>")
    assert breaks(checker_of(files)) == []
    [finding] = breaks(checker_of({**files, "mailstudio.toml": EVERY_CLIENT}))
    assert finding.message.startswith("in Gmail with no styles, 'Hi' is meant to be hidden")


def test_it_is_quiet_on_what_mjml_writes(breaks):
    link, image = 'href="https://example.com"', f'src="{PICTURE}" alt="Fern"'
    white = '<mj-text color="#fff">On a picture</mj-text>'
    content = f"""<mj-image {image} /><mj-button {link}>Pay</mj-button><mj-divider /><mj-spacer />
        <mj-navbar hamburger="hamburger"><mj-navbar-link {link}>Home</mj-navbar-link></mj-navbar>
        <mj-accordion><mj-accordion-element><mj-accordion-title>Why</mj-accordion-title>
        <mj-accordion-text>Because</mj-accordion-text></mj-accordion-element></mj-accordion>
        <mj-carousel><mj-carousel-image {image} /><mj-carousel-image {image} /></mj-carousel>
        <mj-social><mj-social-element name="github" {link}>Code</mj-social-element></mj-social>
        </mj-column></mj-section>
        <mj-hero background-url="{PICTURE}" background-width="600px" background-height="200px"
          mode="fixed-height" height="200px">{white}</mj-hero>
        <mj-section background-url="{PICTURE}"><mj-group><mj-column>{white}</mj-column>
        <mj-column>{white}</mj-column></mj-group></mj-section><mj-section><mj-column>"""
    files = {"a.mjml": mjml(content), "a.json": "{}", "mailstudio.toml": EVERY_CLIENT}
    assert breaks(checker_of(files)) == []


@pytest.mark.slow
def test_it_is_quiet_on_the_examples(email_browser):
    checker = Checker(Renderer(REPOSITORY / "templates_example"))
    shown = set()

    def once_for_each_email(view, fixture):
        if (name := view.variant.description.name) not in shown:
            shown.add(name)
            yield from BrowserViewer(email_browser)(view, fixture)

    examine = partial(checker.check_each, viewer=once_for_each_email)
    assert [each.message for each in checker.check_folder(examine).findings] == []
    assert len(shown) > 3
