"""In a browser: React emails, and the packages that JavaScript engines need."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.support import node
from tests.support.browser import shown

GREETING = "export default function W(p) { return <h1>%s {p.%s}</h1> }\n"


@pytest.fixture
def packages():
    node.require()


def test_a_component_with_no_preview_props_gets_a_draft(packages, visit, folder):
    folder.write("w.tsx", "export default function W(p) { return <h1>{`Hi ${p.name}`}</h1> }")
    page = visit("/preview/w")
    expect(shown(page, "h1")).to_have_text("Hi Ada")
    expect(page.locator("#draft")).to_be_visible()


def test_each_variant_has_its_own_preview_props_with_jsx_in_them(packages, visit, folder):
    folder.write("w.tsx", GREETING % ("Hi", "name") + "W.PreviewProps = {name: <b>Ada</b>};")
    folder.write("w.de.tsx", GREETING % ("Hallo", "wer") + "W.PreviewProps = {wer: 'Jörg'};")
    page = visit("/preview/w?compare=locales&panel=findings")
    expect(shown(page, "h1 b")).to_have_text("Ada")
    expect(shown(page, "h1", frame=1)).to_have_text("Hallo Jörg")
    expect(page.locator("#findings")).to_contain_text("missing-lang")
    expect(page.locator("#findings")).not_to_contain_text("missing-variable")


@pytest.fixture
def no_packages(packages, monkeypatch):
    monkeypatch.delenv("NODE_PATH")


def test_an_error_about_a_missing_package_goes_when_it_is_installed(no_packages, visit, folder):
    folder.write("w.ejs", "<h1><%= 1 + 1 %></h1>")
    page = visit("/preview/w")
    expect(page.locator("#overlay")).to_contain_text("npm install ejs")
    shutil.copytree(node.PACKAGES / "ejs", folder / "../installing/ejs")
    (folder / "../installing").rename(folder / "../node_modules")
    expect(shown(page, "h1")).to_have_text("2")
