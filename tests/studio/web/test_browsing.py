"""In a browser: the tree, the header, the tabs and the ways of seeing an email."""

import email.policy
import io
import re
import shutil
import zipfile

import pytest
from PIL import Image
from playwright.sync_api import expect

from tests.support.browser import shown, studio
from tests.support.needs import REPOSITORY, shared


def expect_width(page, width, frame=0):
    expect(page.locator("iframe").nth(frame)).to_have_js_property("clientWidth", width)


def test_the_front_page_opens_the_first_email_under_an_inbox_header(visit):
    page = visit("/")
    expect(shown(page, "h1")).to_have_text("Hello Ada")
    expect(page.locator("#sender")).to_have_text("Acme hello@example.com")
    expect(page.locator("#subject")).to_have_text("Welcome, Ada")
    expect(page.locator("#preheader")).to_have_text("Three steps")
    expect(page.locator("#size")).to_contain_text(re.compile(r"KB of 102 KB\s+Fits in Gmail"))


def test_an_empty_folder_says_what_to_do_and_opens_the_first_email_to_appear(visit, folder):
    shutil.rmtree(folder / "orders")
    (folder / "welcome.html").unlink()
    page = visit("/")
    expect(page.locator("h1")).to_have_text("No emails here yet")
    folder.write("first.html", "<h1>First</h1>")
    expect(shown(page, "h1")).to_have_text("First")


def test_the_tree_shows_engines_locales_and_badges_and_can_be_searched(visit, folder):
    folder.write("broken.html", "{% if %}")
    page = visit()
    emails = page.locator(".email:visible")
    expect(emails.locator(".name")).to_have_text(["broken", "welcome", "shipped"])
    # The catalogue translates one of them, and the other looks nothing up in it.
    expect(emails.nth(1).locator(".facts")).to_have_text("Jinja · de, en")
    expect(emails.last.locator(".facts")).to_have_text("Handlebars · en, fr")
    expect(emails.first.locator(".count.error")).to_have_text("1")

    page.get_by_label("Find an email").fill("ORDERS handle")
    expect(emails.locator(".name")).to_have_text(["shipped"])
    page.keyboard.press("Enter")
    expect(shown(page, "h1")).to_contain_text("Order")
    page.get_by_label("Find an email").fill("zebra")
    expect(page.get_by_text("No email matches")).to_be_visible()


def test_the_url_holds_the_view_through_reload_and_back(visit, server):
    page = visit()
    page.locator("#locales summary").click()
    page.locator("#locales a", has_text="de.po").click()
    expect(shown(page, "h1")).to_have_text("Hallo Ada")
    page.locator("#fixtures summary").click()
    page.locator("#fixtures a", has_text="welcome.vip.yaml").click()
    expect(shown(page, "h1")).to_have_text("Hallo Grace")
    page.get_by_label("Phone, 375 px").click()
    expect(page).to_have_url(f"{server.url}/preview/welcome?locale=de&fixture=vip&width=375")

    page.reload()
    expect(shown(page, "h1")).to_have_text("Hallo Grace")
    expect_width(page, 375)
    page.go_back()
    page.go_back()
    expect(shown(page, "h1")).to_have_text("Hallo Ada")


def test_quick_choices_add_up_though_the_page_has_not_caught_up(visit, server):
    page = visit()
    page.route("**/view/**", lambda route: route.abort())
    page.get_by_label("Phone, 375 px").click()
    page.get_by_label("Images off").click()
    expect(page).to_have_url(f"{server.url}/preview/welcome?width=375&images=off")


def test_the_switchers_name_the_chosen_file_and_mark_a_fallback(visit):
    page = visit("/preview/orders/shipped?locale=fr-CA")
    expect(page.locator("#chosen")).to_have_text("orders/shipped.fr.hbs")
    expect(page.locator("#locales summary")).not_to_contain_text("fallback")
    page = visit("/preview/welcome?locale=ja&fixture=gone")
    expect(page.locator("#chosen")).to_have_text("welcome.html")
    expect(page.locator("#locales summary")).to_contain_text("fallback")
    expect(page.locator("#fixtures summary")).to_have_text("default fallback")


def test_the_tabs_show_text_html_source_and_the_raw_message(visit, folder):
    page = visit()
    code = page.locator("#reader .code")
    page.get_by_role("link", name="Text", exact=True).click()
    expect(code).to_contain_text("Hello Ada")
    page.get_by_role("link", name="HTML", exact=True).click()
    expect(code.locator(".nt", has_text="footer").first).to_be_visible()

    page.get_by_role("link", name="Source", exact=True).click()
    expect(code).to_contain_text("{{ brand | shout }}")
    page.get_by_title("partials/footer.html").click()
    expect(code).to_have_text("<footer>Goodbye</footer>")
    expect(page.locator("#edit")).to_have_attribute(
        "href", re.compile(r"^vscode://file/.*/emails/partials/footer\.html:1$")
    )

    page.get_by_role("link", name="Raw", exact=True).click()
    expect(code).to_contain_text("Subject: Welcome, Ada")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download .eml").click()
    assert download.value.suggested_filename == "welcome.eml"
    data = download.value.path().read_bytes()
    assert email.message_from_bytes(data, policy=email.policy.default)["subject"] == "Welcome, Ada"


def test_locales_and_devices_stand_side_by_side(visit):
    page = visit("/preview/welcome?compare=locales")
    expect(shown(page, "h1", frame=0)).to_have_text("Hello Ada")
    expect(shown(page, "h1", frame=1)).to_have_text("Hallo Ada")
    page.get_by_label("Desktop beside phone").click()
    expect(page.locator("figcaption strong")).to_have_text(["Desktop", "Phone"])
    expect_width(page, 800, frame=0)
    expect_width(page, 375, frame=1)


def test_the_frame_is_resized_by_dragging_and_by_arrow_keys(visit):
    page = visit("/preview/welcome?width=400")
    handle = page.get_by_role("slider")
    box = handle.bounding_box()
    page.mouse.move(box["x"] + 5, 400)
    page.mouse.down()
    page.mouse.move(box["x"] + 55, 400, steps=3)
    page.mouse.up()
    expect(page).to_have_url(re.compile("width=500"))
    entries = page.evaluate("history.length")
    handle.press("ArrowLeft")
    expect(page).to_have_url(re.compile("width=490"))
    expect_width(page, 490)
    assert page.evaluate("history.length") == entries


@pytest.mark.parametrize("system", ["light", "dark"])
def test_the_email_has_the_chosen_scheme_whatever_the_studio_has(visit, system):
    page = visit(color_scheme=system)
    before = page.locator("body").evaluate("body => getComputedStyle(body).backgroundColor")
    expect(shown(page, "h1")).to_have_css("color", "rgb(1, 1, 1)")
    page.locator("#theme").click()
    page.reload()
    expect(page.locator("body")).not_to_have_css("background-color", before)
    expect(shown(page, "h1")).to_have_css("color", "rgb(1, 1, 1)")
    expect(shown(page, "h2")).to_have_css("color", "rgb(0, 0, 0)")

    page.get_by_label("Dark, by the email’s own rules").click()
    expect(shown(page, "h1")).to_have_css("color", "rgb(250, 250, 250)")
    page.get_by_label("Dark, by forced inversion").click()
    expect(page.locator("iframe")).to_have_css("filter", re.compile("invert"))
    expect(shown(page, "h1")).to_have_css("color", "rgb(1, 1, 1)")
    expect(shown(page, "img")).to_have_css("filter", re.compile("invert"))


def test_images_can_be_turned_off_and_on(visit):
    page = visit()
    for width in (0, 20):
        page.get_by_label("Images off").click()
        expect(page.get_by_label("Images off")).to_have_attribute(
            "aria-current", "false" if width else "true"
        )
        expect(shown(page, "img")).to_have_js_property("complete", True)
        expect(shown(page, "img")).to_have_js_property("naturalWidth", width)


def test_the_keyboard_reaches_emails_tabs_and_menus(visit):
    page = visit()
    expect(page.locator(".email")).to_have_count(2)
    for key in ("l", "ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(shown(page, "h1")).to_have_text("Hallo Ada")
    shown(page, "h1").click()
    page.keyboard.press("2")
    expect(page.locator("#reader")).to_contain_text("Hallo Ada")
    page.keyboard.press("J")
    expect(page.locator("#reader")).to_contain_text("Order")
    page.keyboard.press("/")
    page.keyboard.type("wel")
    expect(page.get_by_label("Find an email")).to_have_value("wel")


def test_the_button_saves_a_picture_per_width_and_scheme(visit):
    widths = {n: Image.open(io.BytesIO(png)).width for n, png in screenshots(visit()).items()}
    assert widths == {
        f"welcome-{width}-{scheme}.png": width
        for width in (375, 800)
        for scheme in ("light", "dark")
    }


def test_an_email_runs_no_script_when_loaded_patched_or_clicked(visit, folder):
    mark = "(opener ?? window).top.document.documentElement.lang = 'ran'"
    scripts = (
        f'<script>{mark}</script><img src="none.png" onerror="{mark}">'
        f'<a href="javascript:{mark}" target="other" rel="opener">Link</a>'
    )
    folder.write("active.html", f"<h1>One</h1>{scripts}")
    page = visit("/preview/active")
    folder.write("active.html", f"<h1>Two</h1><div>{scripts}</div>")
    expect(shown(page, "h1")).to_have_text("Two")
    shown(page, "a").click()
    folder.write("active.html", "<h1>Three</h1>")
    expect(shown(page, "h1")).to_have_text("Three")
    expect(page.locator("html")).to_have_attribute("lang", "en")
    assert "allow-scripts" not in page.locator("iframe").get_attribute("sandbox")


def test_a_link_never_takes_the_emails_place(visit, folder, server):
    folder.write(
        "links.html",
        f'<a href="{server.url}/static/icon.svg" target="_self">Out</a> <a href="#end">Down</a>'
        '<p style="height: 3000px">Long</p><p id="end">End</p>',
    )
    page = visit("/preview/links")
    with page.context.expect_page() as opened:
        shown(page, "text=Out").click()
    expect(opened.value).to_have_url(f"{server.url}/static/icon.svg")
    opened.value.close()
    shown(page, "text=Down").click()
    expect(shown(page, "#end")).to_be_in_viewport()


def test_a_line_far_down_a_long_file_is_scrolled_to(visit, folder):
    folder.write("long.html", "".join(f"<p>Row {n}</p>\n" for n in range(1, 1001)))
    marked = visit("/preview/long?tab=source&line=801").locator("#reader .marked")
    expect(marked).to_have_text("<p>Row 801</p>")
    expect(marked).to_be_in_viewport()


def test_an_email_whose_name_needs_quoting_opens_from_the_tree(visit, folder):
    folder.write("a b/größe #1 & 5%.html", "<h1>Odd</h1>")
    page = visit()
    page.locator(".email", has_text="größe").click()
    expect(shown(page, "h1")).to_have_text("Odd")
    expect(page.locator(".email[aria-current]")).to_contain_text("größe #1 & 5%")


def test_every_example_shows_without_an_error(browser):
    with studio(REPOSITORY / "templates_example") as server, browser.new_page() as page:
        page.goto(server.url)
        expect(page.locator(".email").first).to_be_visible()
        for link in page.locator(".email").all():
            link.click()
            expect(page.locator(".title h1")).to_have_text(link.get_attribute("id").split(":")[1])
            expect(shown(page)).to_contain_text("Fernway")
            expect(page.locator("#overlay")).to_have_count(0)


def test_a_teams_own_folder_opens_as_it_is(browser):
    corpus = shared("corpus")
    options = ("--engine", "handlebars", "--helpers", f"{corpus / 'standins.py'}:HELPERS")
    with studio(corpus / "saleor", *options) as server, browser.new_page() as page:
        page.goto(f"{server.url}/preview/password_reset")
        expect(shown(page)).to_contain_text("password")
        expect(page.locator("#overlay")).to_have_count(0)


@pytest.mark.parametrize(
    ("words", "names"),
    [("de", ["welcome"]), ("FR", ["shipped"]), ("ar", ["archive"]), ("mjml", ["card"])],
)
def test_a_search_finds_locales_and_mjml_but_no_letters_inside_words(visit, folder, words, names):
    folder.write("card.mjml", "<mjml><mj-body></mj-body></mjml>")
    folder.write("archive.hbs", "Old")
    page = visit()
    expect(page.locator(".email", has_text="shipped")).to_contain_text("Handlebars · en, fr")
    expect(page.locator(".email", has_text="card")).not_to_contain_text("de,")
    page.get_by_label("Find an email").fill(words)
    expect(page.locator(".email:visible .name")).to_have_text(names)


def test_a_rule_for_the_devices_width_follows_the_frames(visit, folder):
    rule = "@media only screen and (MAX-DEVICE-WIDTH : 480px) { h1 { opacity: 0.5 } }"
    folder.write("a.html", f"<style>{rule}</style><h1>Hi</h1>")
    page = visit("/preview/a?compare=devices")
    expect(shown(page, "h1", frame=0)).to_have_css("opacity", "1")
    expect(shown(page, "h1", frame=1)).to_have_css("opacity", "0.5")


def colours(png, *points):
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    return [picture.getpixel(point) for point in points]


def test_inversion_spares_background_pictures_on_screen_and_in_screenshots(visit, folder):
    grey = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">{}</svg>'
    folder.write("grey.svg", grey.format('<rect width="9" height="9" fill="#333"/>'))
    folder.edit("mailstudio.toml", "[globals]", 'asset_base_url = "https://cdn.example"\n[globals]')
    folder.write(
        "a.html",
        "<style>body { margin: 0 } div, img { display: block; width: 40px; height: 40px }"
        "@media (min-width: 1px) { .late { background-image: url(grey.svg) } }</style>"
        '<div style="background: url(grey.svg)"></div><div class="late"></div>'
        """<div style="background: url('grey.svg')"><img src="grey.svg"></div>""",
    )
    points = [(20, 20), (20, 60), (20, 100), (200, 300)]
    expected = [(51, 51, 51)] * 3 + [(0, 0, 0)]
    page = visit("/preview/a?scheme=inverted&width=375")
    shown(page, "img").evaluate("image => image.decode()")
    assert colours(page.locator("iframe").screenshot(), *points) == expected
    assert colours(screenshots(page)["a-375-inverted.png"], *points) == expected


def screenshots(page):
    with page.expect_download(timeout=120_000) as download:
        page.get_by_role("button", name="Screenshots").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_screenshots_have_each_locale_on_screen_and_no_images_if_those_are_off(visit, folder):
    red = '<svg xmlns="http://www.w3.org/2000/svg"><rect width="99" height="99" fill="red"/></svg>'
    folder.write("red.svg", red)
    folder.write("a.html", '<img src="red.svg">')
    pictures = screenshots(visit("/preview/a?compare=locales&images=off"))
    assert {name.partition("-")[0] for name in pictures} == {"a.en", "a.de"}
    assert colours(pictures["a.de-375-light-no-images.png"], (60, 60)) == [(255, 255, 255)]


@pytest.mark.parametrize("scheme", ["dark", "inverted"])
@pytest.mark.parametrize("head", ["", '<meta name="color-scheme" content="light dark">'])
def test_a_screenshot_has_the_previews_colours_to_its_far_edge(visit, folder, scheme, head):
    box = '<div style="width:600px;height:50px;background:#e0a040"></div>'
    folder.write("a.html", f"<!doctype html>{head}{box}")
    page = visit(f"/preview/a?scheme={scheme}&width=375")
    expect(shown(page, "div")).to_be_visible()
    box, canvas = colours(page.locator("iframe").screenshot(), (30, 30), (30, 200))
    taken = colours(screenshots(page)[f"a-375-{scheme}.png"], (30, 30), (590, 30), (590, 200))
    assert sum(taken, ()) == pytest.approx((*box, *box, *canvas), abs=2)


def test_a_second_click_is_queued_and_a_broken_locale_is_named(visit, folder):
    folder.write("orders/shipped.fr.hbs", "{{#if}}")
    page, held, names = visit("/preview/orders/shipped?compare=locales"), [], []
    page.on("download", lambda download: names.append(download.suggested_filename))
    page.route("**/screenshots/**", lambda route: held.append(route), times=1)
    page.get_by_role("button", name="Screenshots").click()
    page.locator(".email", has_text="welcome").click()
    expect(page.locator(".title h1")).to_have_text("welcome")
    page.get_by_role("button", name="Screenshots").click()
    with page.expect_download(lambda each: "welcome" in each.suggested_filename, timeout=120_000):
        held[0].continue_()
    assert names == ["orders-shipped-screenshots.zip", "welcome-screenshots.zip"]
    expect(page.locator("#toast")).to_contain_text("fr is left out: orders/shipped.fr.hbs:1")


@pytest.mark.parametrize(("fixture", "mark"), [("a.json", "lacks nmae"), ("b.txt", "finding")])
def test_a_locale_with_a_mistyped_variable_is_marked(visit, folder, fixture, mark):
    for file, variable in (("a.html", "name"), ("a.de.html", "name"), ("a.fr.html", "nmae")):
        folder.write(file, f"<h1>{{{{ {variable} }}}}</h1>")
    folder.write(fixture, '{"name": "Ada"}')
    page = visit("/preview/a?compare=locales")
    expect(page.locator('[id="figure:fr"] figcaption')).to_contain_text(mark, use_inner_text=True)
    expect(page.locator('[id="figure:de"] .lacks')).to_have_count(0)


def test_a_line_below_wrapped_lines_is_scrolled_to_each_time(visit, folder):
    wrapped = f"<p>{'word ' * 90}</p>\n"
    folder.write("a.html", wrapped * 450 + '<a href="/here">Here</a>\n' + wrapped * 150)
    page = visit("/preview/a?panel=findings")
    for _ in range(2):
        page.locator(".finding", has_text="relative-url").locator(".path").click()
        expect(page.locator("#reader .marked")).to_be_visible()
        page.evaluate("new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))")
        expect(page.locator("#reader .marked")).to_be_in_viewport()
        page.locator("#reader .code").evaluate("code => code.scrollTo(0, 0)")


@pytest.mark.parametrize("locale", ["no!", "zz"])
def test_a_mistyped_locale_does_not_go_along_to_the_next_email(visit, server, locale):
    page = visit(f"/preview/welcome?locale={locale}")
    expect(shown(page, "h1")).to_have_text("Hello Ada")
    page.locator(".email", has_text="shipped").click()
    expect(page).to_have_url(f"{server.url}/preview/orders/shipped")


def test_the_toolbar_fits_every_window(visit):
    page = visit()
    for width in (1366, 1121, 1024, 861, 768, 561, 390, 320):
        page.set_viewport_size({"width": width, "height": 700})
        assert page.locator(".toolbar").bounding_box()["height"] < (50 if width > 560 else 90)
        assert page.evaluate("document.documentElement.scrollWidth") == width


def test_each_locales_frame_stands_alone(visit, folder):
    folder.write("a.html", "{% if %}")
    folder.write("a.de.html", "<h1>Hallo {{ first_name }}</h1>")
    folder.write("a.fr.html", "<h1>{{ order.number }}</h1>")
    page = visit("/preview/a?compare=locales")
    expect(page.locator("figure").first).to_contain_text("a.html:1")
    expect(shown(page, "h1", frame=0)).to_have_text("Hallo Ada")
    expect(shown(page, "h1", frame=1)).to_have_text(re.compile(r"\d"))
    expect(page.locator("#overlay")).to_have_count(0)


def test_a_downloaded_message_is_named_after_its_locale_and_fixture(visit):
    page = visit("/preview/welcome?tab=raw&locale=de&fixture=vip")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download .eml").click()
    assert download.value.suggested_filename == "welcome.de.vip.eml"


@pytest.mark.parametrize("width", [768, 390])
def test_in_a_narrow_window_the_tree_and_the_panel_give_way(visit, width):
    page = visit()
    page.set_viewport_size({"width": width, "height": 800})
    assert page.locator("iframe").bounding_box()["width"] > width - 50
    assert page.evaluate("document.documentElement.scrollWidth") == width

    page.get_by_label("Show the emails").click()
    page.locator(".email", has_text="shipped").click()
    expect(shown(page, "h1")).to_contain_text("Order")
    expect(page.locator("#sidebar")).to_be_hidden()
    page.keyboard.press("/")
    page.keyboard.type("wel\n")
    expect(shown(page, "h1")).to_have_text("Hello Ada")
    page.keyboard.press("p")
    expect(page.get_by_role("textbox", name="Context")).to_be_visible()
    assert page.locator("iframe").bounding_box()["width"] > width - 50
