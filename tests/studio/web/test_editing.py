"""In a browser: the context editor, findings, errors and test-send."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import editor, shown


def test_the_email_follows_the_context_as_it_is_typed(visit):
    page = visit()
    editor(page).fill("")
    editor(page).press_sequentially('{"name": "Joan"}')
    expect(shown(page, "h1")).to_have_text("Hello Joan")
    expect(editor(page)).to_have_value('{"name": "Joan"}')
    expect(page.locator("#subject")).to_have_text("Welcome, Joan")

    editor(page).press_sequentially("x")
    expect(page.locator("#mistyped")).to_contain_text("not valid JSON")
    expect(shown(page, "h1")).to_have_text("Hello Joan")
    page.get_by_role("button", name="Discard").click()
    expect(shown(page, "h1")).to_have_text("Hello Ada")


def test_edits_belong_to_their_fixture_and_outlast_a_reload(visit):
    page = visit()
    editor(page).fill('{"name": "Joan"}')
    page.locator(".email", has_text="shipped").click()
    expect(editor(page)).to_have_value(re.compile("order"))
    page.go_back()
    page.reload()
    expect(shown(page, "h1")).to_have_text("Hello Joan")


def test_an_edit_is_saved_in_place_or_as_a_new_fixture(visit, folder):
    page = visit("/preview/welcome?fixture=vip")
    editor(page).fill("# Our best\nname: Joan\n")
    editor(page).press("ControlOrMeta+s")
    expect(page.get_by_text("Saved welcome.vip.yaml")).to_be_visible()
    expect(page.get_by_text("Edited", exact=True)).to_be_hidden()

    editor(page).fill("name: Mary\n")
    page.get_by_role("button", name="Save as…").click()
    page.get_by_label("Name", exact=True).fill("new")
    page.keyboard.press("Enter")
    expect(page.locator("#fixtures summary")).to_have_text("new")
    assert (folder / "welcome.vip.yaml").read_text() == "# Our best\nname: Joan\n"
    assert (folder / "welcome.new.yaml").read_text() == "name: Mary\n"


def test_typing_on_straight_after_a_save_is_no_conflict(visit, folder):
    page = visit()
    page.route("**/view/**", lambda route: route.abort())  # The page never catches up.
    for name in ("Joan", "Mary"):
        editor(page).fill(f'{{"name": "{name}"}}')
        with page.expect_response("**/save/**") as saved:
            page.locator("#save").click()
        assert saved.value.status == 200
        expect(page.locator("#save")).not_to_have_attribute("aria-busy", "true")
    assert "Mary" in (folder / "welcome.json").read_text()


def test_saving_spares_a_fixture_that_changed_meanwhile(visit, folder):
    page = visit()
    editor(page).fill('{"name": "Joan"}')
    folder.write("welcome.json", '{"name": "Theirs"}')
    page.locator("#save").click()
    expect(page.locator("#toast")).to_contain_text("has changed on disk")
    assert "Theirs" in (folder / "welcome.json").read_text()
    expect(editor(page)).to_have_value('{"name": "Joan"}')


def test_an_email_without_a_fixture_shows_a_draft_that_can_be_saved(visit, folder):
    page = visit("/preview/orders/shipped")
    expect(shown(page, "h1")).to_have_text(re.compile(r"Order \d+"))
    draft = editor(page).input_value()
    page.locator("#save").click()
    expect(page.locator("#fixtures summary")).to_have_text("default")
    expect(page.locator("#draft")).to_have_count(0)
    assert json.loads((folder / "orders/shipped.json").read_text()) == json.loads(draft)


def test_findings_follow_saves_and_lead_to_their_line(visit, folder):
    page = visit("/preview/welcome?panel=findings")
    finding = page.locator(".finding", has_text="relative-url")
    folder.edit("welcome.html", "Long", '<a href="/more">More</a>')
    finding.get_by_role("link", name="welcome.html:9").click()
    expect(page.locator("#reader .marked")).to_contain_text("/more")
    folder.edit("welcome.html", "/more", "https://example.com/more")
    expect(finding).to_have_count(0)


def test_findings_follow_the_context_being_edited(visit, folder):
    folder.edit(
        "welcome.html", "<h2>", "<a href=\"{{ url | default('https://a.example') }}\">a</a>"
    )
    page = visit()
    editor(page).fill('{"name": "Ada", "url": "/relative"}')
    expect(page.locator("#findings")).to_contain_text("/relative")


def test_an_error_lies_over_the_last_good_preview_until_it_is_fixed(visit, folder):
    page = visit()
    folder.write("partials/footer.html", "<footer>\n{{ name + }}\n</footer>")
    overlay = page.locator("#overlay")
    expect(overlay).to_contain_text("partials/footer.html:2")
    expect(overlay.locator(".marked")).to_have_text("{{ name + }}")
    expect(shown(page, "footer")).to_have_text("Goodbye")
    folder.edit("partials/footer.html", "name +", "name")
    expect(shown(page, "footer")).to_have_text("Ada")
    expect(overlay).to_have_count(0)


def test_a_renamed_fixtures_edit_is_kept_apart_and_rescued_by_save_as(visit, folder):
    page = visit("/preview/welcome?fixture=vip")
    editor(page).fill("name: Joan\n")
    (folder / "welcome.vip.yaml").rename(folder / "welcome.best.yaml")
    expect(page.locator("#gone")).to_be_visible()
    expect(editor(page)).to_have_value("name: Joan\n")
    expect(shown(page, "h1")).to_have_text("Hello Joan")
    editor(page).press("ControlOrMeta+s")
    page.get_by_label("Name", exact=True).fill("rescued")
    page.keyboard.press("Enter")
    expect(page.locator("#fixtures summary")).to_have_text("rescued")
    assert (folder / "welcome.rescued.yaml").read_text() == "name: Joan\n"
    assert (folder / "welcome.json").read_text() == '{"name": "Ada"}\n'


@pytest.mark.parametrize(
    ("name", "text"), [("welcome", "name: Joan"), ("orders/shipped", '{"order": {"number": 7}}')]
)
def test_an_edit_does_not_move_to_a_default_fixture_that_appears(visit, folder, name, text):
    (folder / "welcome.json").unlink()
    page = visit(f"/preview/{name}")
    editor(page).fill(text)
    theirs = '{"name": "Theirs", "order": {"number": "Theirs"}}'
    folder.write(f"{name}.json", theirs)
    expect(page.locator("#fixtures a")).to_have_count(2)
    expect(editor(page)).to_have_value(text)

    page.locator("#fixtures summary").click()
    page.locator("#fixtures a", has_text=f"{name}.json").click()
    expect(editor(page)).to_have_value(theirs)
    expect(shown(page, "h1")).to_contain_text("Theirs")
    page.locator("#fixtures summary").click()
    page.locator("#fixtures a", has_text="edited").click()
    expect(editor(page)).to_have_value(text)


def test_the_tree_leads_back_to_the_fixture_that_was_being_edited(visit):
    page = visit("/preview/welcome?fixture=vip")
    editor(page).fill("name: Joan")
    page.locator(".email", has_text="shipped").click()
    expect(shown(page, "h1")).to_contain_text("Order")
    page.locator(".email", has_text="welcome").click()
    expect(shown(page, "h1")).to_have_text("Hello Joan")


@pytest.mark.parametrize("damage", ["{% if %}", None], ids=["broken", "deleted"])
def test_save_as_rescues_an_edit_from_an_email_that_no_longer_renders(visit, folder, damage):
    folder.write("note.html", "<p>{{ name }}</p>")
    page = visit("/preview/note")
    editor(page).fill('{"name": "Joan"}')
    folder.write("note.html", damage) if damage else (folder / "note.html").unlink()
    expect(page.locator("#overlay")).to_be_visible()
    page.get_by_role("button", name="Save as…").click()
    page.get_by_label("Name", exact=True).fill("kept")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("Saved note.kept.json")
    assert "Joan" in (folder / "note.kept.json").read_text()


def test_discard_can_be_undone_and_closing_the_tab_warns(visit):
    page = visit()
    editor(page).click()
    editor(page).fill('{"name": "Joan"}')
    page.get_by_role("button", name="Discard").click()
    expect(shown(page, "h1")).to_have_text("Hello Ada")
    page.get_by_role("button", name="Undo").press("Enter")
    expect(shown(page, "h1")).to_have_text("Hello Joan")
    with page.expect_event("dialog") as asked:
        page.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    asked.value.accept()


def test_an_error_message_goes_when_the_user_moves_on(visit):
    page = visit()
    editor(page).fill("{")
    page.locator("#save").press("Enter")
    expect(page.locator("#toast")).to_contain_text("not valid JSON")
    page.keyboard.press("j")
    expect(page.locator("#toast")).to_be_empty()


def test_a_clicked_finding_marks_its_own_line_and_not_the_first_errors(visit, folder):
    folder.write("two.html", "---\nsubject: Two\n---\n<p>{{ first }}</p>\n\n<p>{{ second }}</p>")
    folder.write("two.json", "{}")
    page = visit("/preview/two?panel=findings")
    page.locator(".finding", has_text="second").get_by_role("link", name="two.html:6").click()
    expect(page.locator("#reader .marked")).to_have_text("<p>{{ second }}</p>")


@pytest.mark.parametrize(
    ("file", "old", "new", "line", "chosen"),
    [
        ("welcome.vip.yaml", "Grace", "Grace: Hopper", "name: Grace: Hopper", "fixture=vip"),
        ("_locales/de.po", "Hallo", "Hallo %(who)s", "", "locale=de"),
        ("mailstudio.toml", "Acme <hello@example.com>", "nobody", 'from = "nobody"', "toml"),
    ],
)
def test_a_finding_leads_to_its_fixture_catalogue_or_config(
    visit, folder, file, old, new, line, chosen
):
    folder.edit(file, old, new)
    page = visit("/preview/welcome?panel=findings")
    page.locator(".finding a", has_text=f"{file}:").first.click()
    expect(page.locator("#files [aria-current=true]")).to_have_attribute("title", file)
    expect(page.locator("#reader .marked")).to_contain_text(line or re.compile("Hello|Hallo"))
    expect(page).to_have_url(re.compile(chosen))


@pytest.mark.parametrize(
    ("file", "text", "at_fault"),
    [
        ("a.j2", '{% from "_ui" import button %}\n<p>\n{{ button("/pay") }}\n</p>', "/pay"),
        ("a.j2", '<p>\n{{ _("Pay") }}</p>', "/zahlen"),
        ("a.j2", "<p>\n{% if late %}\n{% if vip %}x{% endif %}\n</p>", "if late"),
        ("a.liquid", "<p>\n{{ first\n\n{{ second }}</p>", "first"),
        ("a.html", "<style>\np { color: red\nb { color: blue }\n</style><p>x</p>", "red"),
        (
            "a.mjml",
            '<mjml><mj-body>\n<mj-section padding="1px">\n<mj-column></mj-column>\n'
            "<mj-section></mj-section>\n</mj-body></mjml>",
            "1px",
        ),
    ],
)
def test_a_finding_leads_to_where_its_fault_was_written(visit, folder, file, text, at_fault):
    folder.write("_ui.j2", '{% macro button(to) %}<a href="{{ to }}">Go</a>{% endmacro %}')
    entry = '\nmsgid "Pay"\nmsgstr "<a href=\\"/zahlen\\">Zahlen</a>"\n'
    folder.write("_locales/de.po", (folder / "_locales/de.po").read_text() + entry)
    folder.write(file, text)
    folder.write("a.json", "{}")
    page = visit("/preview/a?panel=findings")
    about = re.compile("is relative|never closed")
    page.locator(".finding", has_text=about).locator("footer a").first.click()
    expect(page.locator("#reader .marked")).to_contain_text(at_fault)


def test_an_emptied_editor_is_not_saved(visit, folder):
    page = visit()
    editor(page).fill(" ")
    page.keyboard.press("Control+s")
    expect(page.locator("#toast")).to_contain_text("The editor is empty")
    assert "Ada" in (folder / "welcome.json").read_text()


def test_an_edit_follows_its_email_through_a_rename(visit, folder):
    page = visit()
    expect(page.locator(".email")).to_have_count(2)
    editor(page).fill('{"name": "Joan"}')
    for file in ("welcome.json", "welcome.vip.yaml", "welcome.html"):
        (folder / file).rename(folder / file.replace("welcome", "hello"))
    expect(page.locator(".title h1")).to_have_text("hello")
    expect(shown(page, "h1")).to_have_text("Hello Joan")
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#toast")).to_contain_text("Saved hello.json")


def test_the_edit_of_a_deleted_email_can_be_reached_from_the_tree(visit, folder):
    page = visit()
    editor(page).fill('{"name": "Joan"}')
    page.locator(".email", has_text="shipped").click()
    (folder / "welcome.html").unlink()
    page.locator(".email", has_text="unsaved edit").click()
    expect(editor(page)).to_have_value('{"name": "Joan"}')
