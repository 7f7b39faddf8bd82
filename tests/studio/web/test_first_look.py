"""A team's folder as it is: guesses, stand-ins, Python fixtures and wrong settings."""

import re
import shutil

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from studio.project.folder import Project
from studio.web.app import create_app
from studio.web.services import Studio
from tests.support import corpus
from tests.support.browser import editor, shown

FIXTURES = """\
from people import Person

def guest():
    return {"name": Person().greeting()}

FIXTURES = {"welcome.guest": guest}
"""


def test_the_guessed_engine_is_named_and_can_be_written_down(visit, folder):
    shutil.rmtree(folder.path)
    folder.path.mkdir()
    page = visit("/")
    expect(page.locator("h1")).to_have_text("No emails here yet")
    folder.write("hello.html", "<h1>{{#if name}}Hi {{name}}{{/if}}</h1>")
    expect(shown(page, "h1")).to_have_text("Hi Ada")
    expect(page.locator("#guess")).to_contain_text('engine = "handlebars"')
    assert not (folder / "mailstudio.toml").exists()

    page.get_by_role("button", name="Write it to mailstudio.toml").click()
    expect(page.locator("#guess")).to_have_count(0)
    assert (folder / "mailstudio.toml").read_text() == 'engine = "handlebars"\n'


def test_stand_ins_are_marked_listed_with_samples_and_named_before_a_send(visit, folder):
    folder.edit("welcome.html", "<h2>", "<b>{{ 5 | money }} {{ nickname }}</b><h2>")
    page = visit()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    expect(shown(page, "b")).to_have_text("⟦money 5⟧ ⟦nickname⟧")
    page.locator("#stand-ins summary").click()
    expect(page.locator("#stand-ins li", has_text="money")).to_contain_text("welcome.html:7")
    page.get_by_label("Copy the sample for nickname").click()
    expect(page.locator("#toast")).to_contain_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()").startswith('"nickname": ')

    page.keyboard.press("s")
    expect(page.locator("#send-warnings")).to_contain_text(re.compile("stand-ins.*money.*nickname"))
    page.keyboard.press("Escape")
    folder.edit("tools.py", "{", "{'money': '${}'.format, ")
    editor(page).fill('{"name": "Ada", "nickname": "A"}')
    expect(shown(page, "b")).to_have_text("$5 A")
    expect(page.locator("#stand-ins")).to_have_count(0)


def test_python_fixtures_follow_saves_and_a_broken_module_hides_no_email(visit, folder):
    folder.write("people.py", "class Person:\n    def greeting(self): return 'Mary'\n")
    folder.write("previews.py", FIXTURES)
    folder.edit("mailstudio.toml", "[globals]", 'fixtures = "previews:FIXTURES"\n[globals]')
    page = visit("/preview/welcome?fixture=guest")
    expect(shown(page, "h1")).to_have_text("Hello Mary")
    expect(editor(page)).not_to_be_editable()
    folder.edit("people.py", "Mary", "Joanna")
    expect(shown(page, "h1")).to_have_text("Hello Joanna")

    folder.edit("previews.py", "Person().greeting()", "1 / 0")
    expect(page.locator("#overlay")).to_contain_text(re.compile(r"by zero[\s\S]*previews\.py:4"))
    folder.edit("people.py", "class", "\nraise KeyError('DATABASE_URL')\nclass")
    expect(page.locator("#notices")).to_contain_text("people.py:2")
    page.locator(".email", has_text="shipped").click()
    expect(shown(page, "h1")).to_contain_text("Order")
    folder.edit("people.py", "raise", "#")
    expect(page.locator("#notices .error")).to_have_count(0)


def test_a_root_relative_image_shows_and_a_send_says_that_it_will_be_dead(visit, folder):
    folder.write("static/photo.svg", (folder / "logo.svg").read_text())
    folder.write("a.html", '<img src="{{ photo }}">')
    folder.write("a.json", '{"photo": "/static/photo.svg"}')
    page = visit("/preview/a")
    expect(shown(page, "img")).to_have_js_property("naturalWidth", 20)
    page.keyboard.press("s")
    expect(page.locator("#send-warnings")).to_contain_text("dead in an inbox: /static/photo.svg")


@pytest.mark.parametrize("root", sorted({row["root"] for row in corpus.ROWS}))
def test_every_corpus_email_shows_from_a_bare_copy(root, tmp_path):
    leave_out = shutil.ignore_patterns("*.json", "*.toml", "*.yaml", "*.py")
    bare = shutil.copytree(corpus.CORPUS / root, tmp_path / "bare", ignore=leave_out)
    client = create_app(Studio(Project(bare))).test_client()
    links = [a.attributes["href"] for a in LexborHTMLParser(client.get("/emails").text).css("a")]
    assert links
    for link in links:
        page = LexborHTMLParser(client.get(link).text)
        assert [card.text() for card in page.css(".problem")] == []
        assert page.css_first("iframe").attributes["srcdoc"]
