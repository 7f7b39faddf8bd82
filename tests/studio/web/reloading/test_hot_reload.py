"""In a browser: the open email follows its files."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.support import node
from tests.support.browser import shown


def test_each_kind_of_file_reloads_the_email(visit, folder):
    page = visit("/preview/welcome?locale=de")
    folder.edit("partials/footer.html", "Goodbye", "Farewell")
    expect(shown(page, "footer")).to_have_text("Farewell")
    folder.edit("layouts/base.html", "<body>", "<body><nav>Top</nav>")
    expect(shown(page, "nav")).to_have_text("Top")
    folder.edit("email.css", "1, 1, 1", "9, 9, 9")
    expect(shown(page, "h1")).to_have_css("color", "rgb(9, 9, 9)")
    folder.edit("logo.svg", '"20"', '"40"')
    expect(shown(page, "img")).to_have_js_property("naturalWidth", 40)
    folder.edit("welcome.json", "Ada", "Joan")
    expect(shown(page, "h1")).to_have_text("Hallo Joan")
    expect(page.get_by_role("textbox", name="Context")).to_have_value('{"name": "Joan"}\n')
    folder.edit("_locales/de.po", "Hallo", "Moin")
    expect(shown(page, "h1")).to_have_text("Moin Joan")
    folder.edit("mailstudio.toml", 'brand = "Acme"', 'brand = "Zenith"')
    expect(shown(page, "h2")).to_have_text("ZENITH")
    folder.edit("tools.py", "upper", "lower")
    expect(shown(page, "h2")).to_have_text("zenith")


@pytest.mark.parametrize(
    ("file", "old", "new", "where"),
    [
        ("mailstudio.toml", "helpers", "helprs", ":2"),
        ("tools.py", "str.", "nothing.", ":1"),
        ("tools.py", "HELPERS", "raise SystemExit(3); HELPERS", ":1"),
    ],
)
def test_broken_settings_are_named_while_the_emails_still_open(
    visit, folder, file, old, new, where
):
    page = visit()
    folder.edit(file, old, new)
    expect(page.locator("#notices .error")).to_contain_text(file + where)
    expect(shown(visit("/"), "h1")).to_have_text("Hello Ada")
    folder.edit(file, new, old)
    expect(page.locator("#notices .error")).to_have_count(0)
    expect(shown(page, "h2")).to_have_text("ACME")


def test_it_follows_atomic_saves_deletes_renames_and_new_folders(visit, folder):
    page = visit()
    for word in ("Once", "Twice"):
        folder.write("partials/.footer.tmp", f"<footer>{word}</footer>")
        (folder / "partials/.footer.tmp").replace(folder / "partials/footer.html")
        expect(shown(page, "footer")).to_have_text(word)

    shutil.rmtree(folder / "partials")
    expect(page.locator("#overlay")).to_contain_text("footer")
    folder.write("partials/footer.html", "<footer>Back</footer>")
    expect(shown(page, "footer")).to_have_text("Back")
    folder.edit("partials/footer.html", "Back", "Again")
    expect(shown(page, "footer")).to_have_text("Again")

    (folder / "orders").rename(folder / "parcels")
    folder.write("new/deep/hello.html", "Hello")
    expect(page.locator(".tree summary")).to_have_text(["new", "deep", "parcels"])
    (folder / "welcome.html").rename(folder / "greeting.html")
    expect(page.locator("#overlay")).to_contain_text("there is no email 'welcome'")
    expect(page.locator(".email").first).to_contain_text("greeting")


def test_a_burst_of_saves_ends_on_the_last(visit, folder):
    page = visit()
    for number in range(200):
        folder.write("partials/footer.html", f"<footer>Save {number}</footer>")
    expect(shown(page, "footer")).to_have_text("Save 199")


def test_going_back_to_an_earlier_text_shows_it(visit, folder):
    page = visit()
    for old, new in (("Goodbye", "Farewell"), ("Farewell", "Goodbye")):
        folder.edit("partials/footer.html", old, new)
        expect(shown(page, "footer")).to_have_text(new)


def test_a_patched_email_is_the_same_as_one_loaded_afresh(visit, folder):
    versions = [
        '<p id="a">1</p><p id="b">2</p><p id="b">3</p>text<!-- c --><table><tr><td>4</table>',
        '<p id="b" "odd=1>3</p><svg><a href="#x"><circle r="1"/></a></svg><p id="a">1</p>',
        '<!doctype html><body class="x">text<p id="b">3</p><a href="#x">a</a>',
        '<!doctype html><form><input name="childNodes"><input name="attributes"></form>',
        '<!doctype html><form class="y"><input name="childNodes">b</form><template>t</template>',
        "<!doctype html><template>u</template>",
    ]
    folder.write("odd.html", "start")
    page = visit("/preview/odd")
    describe = "html => document.compatMode + html.outerHTML"
    for number, version in enumerate(versions):
        folder.write("odd.html", f"{version}<h1>{number}</h1>")
        expect(shown(page, "h1")).to_have_text(str(number))
        fresh = visit("/preview/odd")
        assert shown(page, "html").evaluate(describe) == shown(fresh, "html").evaluate(describe)
        fresh.close()


def test_scroll_and_unsaved_edits_outlast_saves_and_a_restart(visit, folder, server):
    page = visit()
    editor = page.get_by_role("textbox", name="Context")
    editor.fill('{"name": "Joan"}')
    expect(shown(page, "h1")).to_have_text("Hello Joan")
    shown(page).evaluate("() => scrollTo(0, 900)")
    folder.edit("partials/footer.html", "Goodbye", "Farewell")
    expect(shown(page, "footer")).to_have_text("Farewell")

    server.stop()
    expect(page.locator("#connection")).to_have_text("Reconnecting…")
    folder.edit("partials/footer.html", "Farewell", "Meanwhile")
    server.start()
    expect(shown(page, "footer")).to_have_text("Meanwhile")
    expect(page.locator("#connection")).to_have_text("Live")
    expect(shown(page, "h1")).to_have_text("Hello Joan")
    expect(editor).to_have_value('{"name": "Joan"}')
    assert shown(page).evaluate("() => scrollY") == 900


def test_ten_tabs_reload_even_after_the_first_is_closed(visit, folder):
    pages = [visit() for _ in range(10)]
    for word in ("One", "Two"):
        folder.write("partials/footer.html", f"<footer>{word}</footer>")
        for page in pages:
            expect(shown(page, "footer")).to_have_text(word)
        pages.pop(0).close()


class TestHelpersOutsideTheFolder:
    @pytest.fixture
    def serve_options(self, folder):
        folder.write("../app/extra.py", "HELPERS = {'shout': str.lower}")
        return "--helpers", f"{folder / '../app/extra.py'}:HELPERS"

    def test_they_reload_too(self, visit, folder):
        page = visit()
        expect(shown(page, "h2")).to_have_text("acme")
        folder.edit("../app/extra.py", "lower", "swapcase")
        expect(shown(page, "h2")).to_have_text("aCME")


@pytest.mark.parametrize("tab", ["preview", "source"])
def test_scroll_outlasts_a_command_that_empties_the_file_before_it_writes(visit, folder, tab):
    rows = "".join(f"<p>Row {number}</p>\n" for number in range(300))
    folder.write("long.html", rows)
    page = visit(f"/preview/long?tab={tab}")
    content = shown(page, "html") if tab == "preview" else page.locator("#reader .code")
    scroller = "(element.matches('html') ? document.scrollingElement : element)"
    expect(content).to_contain_text("Row 0")
    content.evaluate(f"element => {scroller}.scrollTo(0, 900)")
    folder.write("long.html", "")
    expect(content).not_to_contain_text("Row")
    folder.write("long.html", rows.replace("Row", "Line"))
    expect(content).to_contain_text("Line 0")
    assert content.evaluate(f"element => {scroller}.scrollTop") == 900


def test_the_tree_follows_the_disk_while_the_helpers_are_broken(visit, folder):
    page = visit()
    folder.write("tools.py", "def (")
    expect(page.get_by_text("tools.py:1").first).to_be_visible()
    folder.write("another.html", "<h1>Another</h1>")
    page.locator(".email", has_text="another").click()
    expect(shown(page, "h1")).to_have_text("Another")


def test_deleting_the_last_email_leads_to_the_empty_page(visit, folder):
    shutil.rmtree(folder / "orders")
    page = visit()
    expect(page.locator(".email")).to_have_count(1)
    (folder / "welcome.html").unlink()
    expect(page.locator("h1")).to_have_text("No emails here yet")


class TestWithNode:
    @pytest.fixture
    def serve_options(self):
        node.require()
        return ()

    def test_installing_a_missing_package_clears_its_error(self, visit, folder):
        folder.write("../node_modules/other/index.js", "")
        folder.write("w.tsx", 'import word from "late";\nexport default () => <h1>{word}</h1>;')
        page = visit("/preview/w")
        expect(page.locator("#overlay")).to_contain_text("late")
        expect(page.locator("#email\\:w .count.error")).to_be_visible()
        folder.write("../node_modules/late/index.js", 'module.exports = "Installed";')
        folder.write("../node_modules/.package-lock.json", "{}")
        expect(shown(page, "h1")).to_have_text("Installed")


def test_a_markdown_email_shows_reloads_and_has_its_source_coloured(visit, folder):
    folder.write("news.md", "---\nsubject: News\n---\n# Hello {{ name }}\n\n**Bold** words\n")
    page = visit("/preview/news")
    expect(shown(page, "h1")).to_have_text("Hello Ada")
    expect(page.locator(".email", has_text="news")).to_contain_text("Markdown")
    folder.edit("news.md", "Bold", "Brave")
    expect(shown(page, "strong")).to_have_text("Brave")
    page.keyboard.press("4")
    expect(page.locator("#reader .gs")).to_have_text("**Brave**")
    expect(page.locator("#reader .nv")).to_have_text("name")


def test_a_stylesheet_that_a_build_tool_writes_is_followed_from_before_it_exists(visit, folder):
    folder.write("a.html", '<link rel="stylesheet" href="dist/out.css"><h1 class="ink">Hi</h1>')
    page = visit("/preview/a")
    expect(page.locator("#stand-ins")).to_contain_text("out.css")
    for shade in (3, 4):
        folder.write("dist/out.css", f".ink {{ color: rgb({shade}, 0, 0) }}")
        expect(shown(page, "h1")).to_have_css("color", f"rgb({shade}, 0, 0)")


def test_a_helper_imports_the_file_beside_it_and_follows_its_saves(visit, folder):
    folder.write("tone.py", "MARK = '!'\n")
    folder.write("tools.py", "HELPERS = {'shout': lambda text: text + __import__('tone').MARK}\n")
    page = visit()
    expect(shown(page, "h2")).to_have_text("Acme!")
    folder.write("tools.py", "import tone\nHELPERS = {'shout': lambda t: t.upper() + tone.MARK}\n")
    expect(shown(page, "h2")).to_have_text("ACME!")
    folder.write("tone.py", "MARK = '?'\n")
    expect(shown(page, "h2")).to_have_text("ACME?")
