"""In a browser: Inspect, a finding's outline, and what no fixture shows."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import accessibility_faults, editor, shown

OUTLINED = "[data-mailstudio-outlined]"


def test_pointing_tells_the_line_the_variable_and_the_css_and_two_clicks_open_the_source(visit):
    page = visit("/preview/welcome?locale=de")
    page.get_by_label("Inspect elements").click()
    shown(page, "h1[data-mailstudio]").hover()
    details = page.locator("#element")
    expect(details.locator("h3")).to_contain_text("welcome.html:6")
    expect(details.locator("li", has_text="{{ name }}")).to_contain_text("Ada")
    expect(details.locator("li", has_text="rgb(1, 1, 1)")).to_contain_text("email.css:1")
    expect(details.get_by_role("link", name="_locales/de.po:5")).to_be_visible()
    expect(shown(page, "h1")).to_have_css("outline-style", "solid")

    shown(page, "h2").dblclick()
    expect(page.locator("#reader .marked")).to_contain_text("<h2>{{ brand | shout }}</h2>")
    expect(page.locator("#origin-in-editor")).to_have_attribute(
        "href", re.compile(r"^vscode://file/.*/welcome\.html:7$")
    )


def test_what_is_pointed_at_follows_a_save(visit, folder):
    page = visit("/preview/welcome?panel=inspect")
    shown(page, "h1").hover()
    expect(page.locator("#origin")).to_have_text("welcome.html:6")
    folder.edit("welcome.html", "<h1>", "\n\n<h1>")
    expect(page.locator("#origin")).to_have_text("welcome.html:8")
    expect(shown(page, OUTLINED)).to_have_text("Hello Ada")


def test_a_pinned_element_stays_through_the_pointer_the_source_and_a_save(visit, folder):
    page = visit("/preview/welcome?panel=inspect")
    shown(page, "h2").click()
    shown(page, "h1").hover()
    page.locator("#origin").click()
    expect(page.locator("#reader .marked")).to_contain_text("<h2>")
    folder.edit("welcome.html", "<h1>", "<p>One</p>\n<p>Two</p>\n<h1>")
    expect(page.locator("#reader .marked")).to_have_attribute("data-line", "9")
    expect(page.locator("#origin")).to_have_text("welcome.html:9")
    page.keyboard.press("1")
    expect(shown(page, OUTLINED)).to_have_text("ACME")
    page.keyboard.press("Escape")
    shown(page, "h1").hover()
    expect(shown(page, OUTLINED)).to_have_text("Hello Ada")


@pytest.mark.parametrize(
    ("start", "file"),
    [
        ("welcome?file=partials/footer.html&line=1", "partials/footer.fr.html"),
        ("welcome?file=email.css&line=1", "email.css"),
        ("welcome?locale=de&file=_locales/de.po&line=5", "_locales/fr.po"),
        ("orders/shipped?file=orders/shipped.hbs&line=4", "orders/shipped.fr.hbs"),
    ],
)
def test_the_source_follows_the_locale(visit, folder, start, file):
    folder.write("partials/footer.fr.html", "<footer>Adieu</footer>")
    folder.write("_locales/fr.po", (folder / "_locales/de.po").read_text())
    page = visit(f"/preview/{start}&tab=source")
    page.keyboard.press("l")
    page.locator("#locales a", has_text=re.compile(r"^\s*fr")).click()
    expect(page.locator("#locales summary")).to_contain_text("fr")
    expect(page.locator("#reader .code")).to_have_attribute("aria-label", file)
    expect(page.locator("#reader .marked")).to_have_count(int(file == "email.css"))


@pytest.mark.parametrize(
    ("file", "fixture", "words"),
    [
        ("a.de.html", '{"items": [1]}', "iframe"),
        ("a.txt", '{"items": [1]}', ".code.text"),
        ("a.de.txt", '{"items": [1]}', ".code.text"),
    ],
)
def test_a_started_fixture_opens_where_its_branch_shows(visit, folder, file, fixture, words):
    for each in ("a.html", "a.de.html"):
        folder.write(each, "<p>Hi</p>")
    folder.write("a.json", fixture)
    folder.write(file, "Hi {% if items|length > 3 %}Plenty{% endif %}")
    page = visit("/preview/a?panel=findings")
    page.get_by_role("button", name="Start a fixture").click()
    expect(shown(page) if words == "iframe" else page.locator(words)).to_contain_text("Plenty")


def test_each_locales_frame_is_inspected_in_its_own_locale(visit):
    page = visit("/preview/orders/shipped?panel=inspect&compare=locales")
    shown(page, "h1", frame=-1).dblclick()
    expect(page.locator("#reader .marked")).to_contain_text("Commande")


def test_inspect_works_by_keyboard_in_a_phones_window(visit):
    page = visit()
    page.set_viewport_size({"width": 390, "height": 800})
    page.keyboard.press("e")
    expect(shown(page, "h1[data-mailstudio]")).to_be_visible()
    for key in ".....,.":
        page.keyboard.press(key)
    expect(shown(page, OUTLINED)).to_have_text("Goodbye")
    expect(page.locator("#origin")).to_have_text("partials/footer.html:1")
    expect(page.locator("#element ol")).to_contain_text("layouts/base.html:1")
    page.keyboard.press("o")
    expect(page.locator("#reader .marked")).to_have_text("<footer>Goodbye</footer>")


def test_a_finding_outlines_its_element_in_the_fixture_that_has_it(visit, folder):
    link = '{% if name == "Grace" %}\n<a href="/vip">Lounge</a>\n{% endif %}'
    folder.edit("welcome.html", "Long</p>", f'Long</p>\n{link}\n<img src="logo.svg">')
    page = visit("/preview/welcome?panel=findings")
    page.locator(".finding", has_text="missing-alt").hover()
    expect(shown(page, OUTLINED)).to_have_count(1)
    expect(shown(page, f"img{OUTLINED}:not([alt])")).to_be_in_viewport()

    page.mouse.move(0, 0)
    finding = page.locator(".finding", has_text="relative-url")
    finding.get_by_label("Show it in the preview").press("Enter")
    expect(shown(page, OUTLINED)).to_have_text("Lounge")
    expect(shown(page, OUTLINED)).to_be_in_viewport()


def test_the_source_shades_what_no_fixture_shows_and_one_click_starts_a_fixture(visit, folder):
    folder.edit("welcome.html", "<h2>", "<p>R&amp;D</p>{% if overdue %}<b>Pay</b>{% endif %}<h2>")
    page = visit("/preview/welcome?tab=source")
    shaded = "".join(page.locator("#reader mark").all_text_contents())
    assert shaded.startswith("{% if overdue %}<b>Pay</b>")
    assert "h2" not in shaded

    page.locator("#reader").get_by_role("button", name="Start a fixture").dblclick()
    expect(shown(page, "b")).to_have_text("Pay")
    expect(editor(page)).to_have_value(re.compile("overdue: true"))
    assert len(list(folder.path.glob("welcome.*overdue*"))) == 1
    page.keyboard.press("4")
    expect(page.locator("#reader .code")).to_be_visible()
    expect(page.locator("#reader mark")).to_have_count(0)


def test_a_condition_that_is_not_simple_says_what_to_do(visit, folder):
    folder.edit("welcome.html", "<h2>", "{% if name | shout == name ~ 'x' %}Odd{% endif %}<h2>")
    page = visit("/preview/welcome?panel=findings")
    page.get_by_role("button", name="Start a fixture").click()
    expect(page.locator("#toast")).to_contain_text("Edit the context until it shows")


def test_a_dead_link_is_listed_beside_a_missing_variable(visit, folder):
    folder.edit("welcome.html", "Long", '{{ absent }} <a href="/more">More</a>')
    findings = visit("/preview/welcome?panel=findings").locator("#findings")
    expect(findings).to_contain_text("absent")
    expect(findings).to_contain_text("relative-url")


@pytest.mark.parametrize(("width", "theme"), [(1366, "light"), (390, "dark")])
def test_axe_finds_no_fault_in_any_view(visit, folder, width, theme):
    extra = '{% if overdue %}Pay{% endif %}<a href="/a">Go</a>'
    folder.edit("welcome.html", "<h2>", f"{extra}<h2>")
    folder.write("broken.html", "{% if %}")
    page = visit(color_scheme=theme)
    page.set_viewport_size({"width": width, "height": 800})
    steps = [
        ("/", ".email .count"),
        ("Escape Escape Escape l", ".menu[open]"),
        ("Escape a", "figcaption bdi"),
        ("b", "text=Desktop"),
        ("2", ".code.text"),
        ("3", ".code.html"),
        ("4", ".branch"),
        ("5", ".code.raw"),
        ("1 x", ".finding"),
        ("c Space Escape", ".edited"),
        ("s", "#send .warning"),
        ("Escape ?", "#shortcuts"),
        ("Escape e", "#inspect"),
        (".", "#origin"),
        ("k", "#overlay"),
    ]
    faults = []
    for keys, appears in steps:
        for key in keys.split():
            page.keyboard.press(key)
        expect(page.locator(appears).first, appears).to_be_visible()
        if appears == "#inspect":
            expect(shown(page, "h1[data-mailstudio]")).to_be_visible()
        page.locator("#stand-ins").evaluate_all("all => all.forEach((each) => each.open = true)")
        faults += [(appears, *fault) for fault in accessibility_faults(page)]
        assert page.evaluate("document.documentElement.scrollWidth") == width
        if appears == ".branch":  # No branch is shaded while a fixture lacks a value.
            folder.edit("welcome.html", "Go", "{{ absent }}")
            expect(page.locator("#stand-ins")).to_be_visible()
    assert not faults, faults


def test_loose_text_has_its_own_line_and_a_rule_that_lost_is_struck_out(visit, folder):
    body = '<div style="color: blue">\n<b></b>\nLoose</div>'
    folder.write("a.html", "<style>div { color: red }</style>" + body)
    page = visit("/preview/a?panel=inspect")
    shown(page, "div").hover(position={"x": 9, "y": 9})
    expect(page.locator("#origin")).to_have_text("a.html:3")
    expect(page.locator("#element del")).to_have_text("color: red")
