"""In a browser: the email as each client will leave it."""

import io
import zipfile

import pytest
from PIL import Image
from playwright.sync_api import expect

from studio.clients import MENU
from tests.support.browser import accessibility_faults, editor, shown

CARD = """\
<style>
@media (prefers-color-scheme: dark) { body { background: #000 } }
</style>
<p style="border-radius: 8px">{{ name }}</p>
<!--[if mso]><b>For Word</b><![endif]-->
<p style="border-radius: 9px"><img src="logo.png" alt="Logo"></p>
"""


@pytest.fixture(autouse=True)
def card(folder):
    folder.write("a.html", CARD)
    folder.write("a.json", '{"name": "Ada"}')
    Image.new("RGB", (7, 7)).save(folder / "logo.png")


def test_a_client_is_chosen_by_keyboard_and_what_it_drops_leads_to_its_line(visit, folder):
    page = visit("/preview/a")
    expect(shown(page, "b")).to_have_count(0)
    for key in ("m", *["ArrowDown"] * 4, "Enter"):
        page.keyboard.press(key)
    expect(shown(page, "b")).to_have_text("For Word")
    expect(shown(page, "p").first).to_have_css("border-radius", "0px")
    assert (
        shown(page, "img").evaluate("image => image.decode().then(() => image.naturalWidth)") == 7
    )
    expect(page.locator("#simulated")).to_contain_text("not Word’s layout")

    row = page.locator("#removed article", has_text="border-radius")
    expect(row).to_contain_text("2×")
    expect(row).to_contain_text("Can I email, tested 20")
    folder.edit("a.html", "<style>", "\n<style>")
    row.get_by_role("link", name="a.html:7").click()
    expect(page.locator("#reader .marked")).to_contain_text("9px")


def test_side_by_side_each_client_has_its_own_dark_mode_and_follows_the_context(visit):
    page = visit("/preview/a?compare=clients&scheme=dark&panel=context")
    expect(page.locator("figcaption strong")).to_have_text([client.title for client in MENU])
    editor(page).fill('{"name": "Joan"}')
    for frame, client in enumerate(MENU):
        expect(shown(page, "p", frame).first).to_have_text("Joan")
        colour = "rgb(0, 0, 0)" if client.reads_dark_mode else "rgba(0, 0, 0, 0)"
        expect(shown(page, "body", frame)).to_have_css("background-color", colour)
    expect(page.locator("figure").first).to_contain_text("ignores dark rules")


def test_inspect_and_screenshots_follow_the_client(visit):
    page = visit("/preview/a?client=outlook.windows&panel=inspect")
    shown(page, "img").hover()
    expect(page.locator("#origin")).to_have_text("a.html:6")
    with page.expect_download(timeout=120_000) as download:
        page.get_by_role("button", name="Screenshots").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        dark = Image.open(io.BytesIO(archive.read("a-375-dark-outlook.windows.png")))
    assert dark.convert("L").getpixel((300, 300)) == 255


def test_what_is_sent_is_whole_and_an_unknown_client_is_named(client):
    assert b"border-radius" in client.post("/eml/a?client=outlook.windows").data.replace(
        b"=\r\n", b""
    )
    assert "There is no client <code>lotus</code>" in client.get("/preview/a?client=lotus").text


def test_outlook_for_windows_is_not_shown_at_a_phones_width(client):
    for name, width in ("outlook.windows", 660), ("gmail", 375):
        assert f"--width: {width}" in client.get(f"/preview/a?compare=locales&client={name}").text


def test_axe_finds_no_fault_in_the_menu_the_frames_or_the_list(visit):
    for width, theme in ((1366, "light"), (320, "dark")):
        page = visit("/preview/a?compare=clients&scheme=dark&panel=removed", color_scheme=theme)
        page.set_viewport_size({"width": width, "height": 800})
        expect(page.locator("#removed article").first).to_be_visible()
        assert accessibility_faults(page) == []
        page.keyboard.press("m")
        assert accessibility_faults(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") == width
