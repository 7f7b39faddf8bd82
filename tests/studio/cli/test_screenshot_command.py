import pytest
from click.testing import CliRunner

from studio.check.browser.chromium import find_browser
from studio.cli import main
from tests.support import needs

DARK_AWARE = """\
<style>@media (prefers-color-scheme: dark) { body { background: #000 } }</style>
<p>{{ name }}</p>
"""


@pytest.fixture
def screenshot(tmp_path):
    if not find_browser():
        needs.missing("needs Chrome or Chromium")
    (folder := tmp_path / "emails" / "orders").mkdir(parents=True)
    (folder / "shipped.html").write_text(DARK_AWARE)
    (folder / "broken.html").write_text("{% if %}")
    command = ["screenshot", str(folder.parent), "-o", str(tmp_path / "out")]
    return lambda *options: CliRunner().invoke(main, [*command, *options])


def test_each_width_and_scheme_is_saved_and_a_broken_email_stops_no_other(screenshot, tmp_path):
    from PIL import Image

    result = screenshot()
    assert result.exit_code == 1
    assert "orders/broken.html:1" in result.output
    found = {}
    for file in (tmp_path / "out" / "orders").iterdir():
        with Image.open(file) as picture:
            found[file.name] = picture.width, picture.convert("L").getpixel((200, 200))
    assert found == {
        f"shipped-{width}-{scheme}.png": (width, shade)
        for width in (375, 800)
        for scheme, shade in (("light", 255), ("dark", 0))
    }


def test_the_choices_are_in_the_files_name(screenshot, tmp_path):
    (tmp_path / "emails/orders/shipped.vip.json").write_text('{"name": "Ada"}')
    result = screenshot("--fixture=vip", "--locale=pt_br", "--width=320", "--scheme=dark")
    assert result.exit_code == 0
    assert [file.name for file in (tmp_path / "out").rglob("*.png")] == [
        "shipped.pt-BR.vip-320-dark.png"
    ]


def test_a_fixture_that_no_email_has_is_an_error(screenshot):
    assert "no email with the fixture 'vip'" in screenshot("--fixture=vip").output


def test_an_email_that_lacks_the_default_locale_is_taken_in_its_own(screenshot, tmp_path):
    (tmp_path / "emails/impressum.de.html").write_text("<p>Hallo</p>")
    result = screenshot("impressum", "--width=320", "--scheme=dark")
    assert result.exit_code == 0


def test_each_client_has_its_own_picture(screenshot, tmp_path):
    from PIL import Image

    options = ("orders/shipped", "--width=320", "--scheme=dark")
    assert screenshot(*options, "--client=gmail", "--client=apple-mail").exit_code == 0
    for client, shade in (("gmail", 255), ("apple-mail", 0)):
        with Image.open(tmp_path / f"out/orders/shipped-320-dark-{client}.png") as picture:
            assert picture.convert("L").getpixel((200, 200)) == shade
    assert "there is no client 'lotus'" in screenshot("--client=lotus").output
