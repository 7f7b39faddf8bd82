import io
import socket
import subprocess
import sys

import pytest
from PIL import Image

from renderers import MemoryLoader, RenderedEmail, Renderer
from studio.check.browser.chromium import BROWSER_SETTING, BrowserError, find_browser


def showing(html):
    return RenderedEmail("Hi", html, "")


def picture(png):
    return Image.open(io.BytesIO(png)).convert("RGB")


def test_the_setting_chooses_the_browser(monkeypatch):
    monkeypatch.setenv(BROWSER_SETTING, sys.executable)
    assert find_browser() == sys.executable


def test_a_setting_that_names_no_program_is_an_error(monkeypatch, tmp_path):
    monkeypatch.setenv(BROWSER_SETTING, str(tmp_path / "gone"))
    with pytest.raises(BrowserError, match=BROWSER_SETTING):
        find_browser()


def test_chrome_is_found_where_windows_installs_it(monkeypatch, tmp_path):
    program = tmp_path / "Google/Chrome/Application/chrome.exe"
    program.parent.mkdir(parents=True)
    program.touch(0o755)
    monkeypatch.setattr("studio.check.browser.chromium._ON_MACOS", ())
    for name in (BROWSER_SETTING, "PATH", "PROGRAMFILES(X86)", "LOCALAPPDATA"):
        monkeypatch.setenv(name, "")
    monkeypatch.setenv("PROGRAMFILES", str(tmp_path))
    assert find_browser() == str(program)


def test_finding_a_browser_imports_neither_playwright_nor_the_rules():
    code = (
        "import sys, studio.check.browser.chromium as b; b.find_browser();"
        "print([m for m in ('playwright', 'studio.check.rules') if m in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


def test_a_picture_has_the_width_and_scheme_and_the_whole_height(email_browser):
    css = "body { margin: 0; height: 900px }"
    css += "@media (prefers-color-scheme: dark) { body { background: #00f } }"
    email = showing(f"<style>{css}</style>")
    light, dark = (picture(email_browser.screenshot(email, 375, s)) for s in ("light", "dark"))
    assert light.size == (375, 900)
    assert (light.getpixel((5, 5)), dark.getpixel((5, 5))) == ((255, 255, 255), (0, 0, 255))


def test_local_images_are_shown(email_browser):
    Image.new("RGB", (50, 50), "red").save(png := io.BytesIO(), "PNG")
    files = {"a.html": '<img src="b.png">', "b.png": png.getvalue()}
    email = Renderer(MemoryLoader(files)).render("a")
    assert picture(email_browser.screenshot(email)).getpixel((20, 20)) == (255, 0, 0)


def test_a_text_only_email_is_shown_as_text(email_browser):
    email = RenderedEmail("Hi", None, "<b>1</b>")
    assert email_browser.measure(email, 375, "light", "document.body.innerText") == "<b>1</b>"


def test_scripts_do_not_run(email_browser):
    email = showing("<p>before</p><script>document.body.innerText = 'after'</script>")
    assert email_browser.measure(email, 375, "light", "document.body.innerText") == "before"


def test_nothing_is_fetched_and_a_redirect_goes_nowhere(email_browser):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/"
        email = showing(
            f'<meta http-equiv="refresh" content="0;url={url}"><link rel="preconnect" href="{url}">'
            f'<link rel="stylesheet" href="{url}"><img src="{url}"><iframe src="{url}"></iframe>Hi'
        )
        email_browser.screenshot(email)
        assert email_browser.measure(email, 700, "light", "document.body.innerText") == "Hi"
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
