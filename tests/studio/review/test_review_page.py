import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from studio.cli import main
from studio.review import page as review_page
from studio.review.differences import mark_documents, mark_texts
from tests.support import needs
from tests.support.browser import accessibility_faults, chromium, shown
from tests.support.folders import write_files

LOGO = '<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{0}"/>'
OLD = {
    "mailstudio.toml": 'helpers = "tools:HELPERS"',
    "tools.py": "HELPERS = {'shout': str.upper}",
    "alike.html": "---\nsubject: Alike\n---\n<p>{{ name | shout }}</p>",
    "gone.html": "---\nsubject: Gone\n---\n<p>Bye</p>",
    "welcome.html": '---\nsubject: Hi {{ name }}\n---\n<h1>Good day</h1><img src="logo.svg">',
    "welcome.de.html": "---\nsubject: Hallo\n---\n<h1>Grüß dich</h1>",
    "welcome.json": '{"name": "Ada"}',
    "welcome.vip.json": '{"name": "<blink>"}',
    "logo.svg": LOGO.format(20),
}
NEW = {
    "new.html": "---\nsubject: New\n---\n<script>document.body.remove()</script><p>New</p>",
    "welcome.html": OLD["welcome.html"].replace("Good", "Fine").replace("Hi", "Hey"),
    "logo.svg": LOGO.format(40),
}


def export(*arguments, status=0):
    result = CliRunner().invoke(main, ["export", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def git(*arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.com")
    command = [needs.program("git"), *identity, *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def emails(tmp_path, monkeypatch):
    """A folder that has changed since `old`, `old.bundle` and the revision HEAD."""
    monkeypatch.chdir(tmp_path)
    folder = write_files(tmp_path / "mail/emails", OLD)
    git("init")
    git("add", ".")
    git("commit", "-m", "Old")
    shutil.copytree(folder, "old")
    export(folder, "-o", "old.bundle")
    (folder / "gone.html").unlink()
    return write_files(folder, NEW)


def review(emails, *options):
    export(emails, "--format", "html", "-o", "review", *options)
    return LexborHTMLParser((emails.parents[1] / "review/index.html").read_text("utf-8"))


def texts(page, selector):
    return [" ".join(node.text().split()) for node in page.css(selector)]


def test_it_has_every_locale_and_fixture_at_both_widths_with_findings(emails):
    page = review(emails)
    assert texts(page, "#email-3 > details > summary") == [
        *("en default Hey Ada", "en vip Hey <blink>", "de default Hallo", "de vip Hallo")
    ]
    assert len(page.css("#email-3 iframe[sandbox]")) == 8
    assert "missing-alt" in page.css_first("#email-3 .findings").text()
    assert not page.css("blink, script")


@pytest.mark.parametrize("against", ["old", "old.bundle", "HEAD"])
def test_changed_emails_come_first_with_their_words_marked(emails, against):
    status = git("status", "--short", "mail")
    page = review(emails, "--against", against)
    assert texts(page, "h2") == ["gone removed", "new added", "welcome changed", "alike"]
    assert set(texts(page, "del")) == {"Hi", "Good"}
    assert set(texts(page, "ins")) == {"Hey", "Fine", "logo.svg"}
    assert len(page.css("#email-3 > details[open]")) == 2
    assert not page.css("blink, script")
    assert git("status", "--short", "mail") == status


def test_a_folder_that_the_revision_lacks_is_all_new(emails):
    moved = emails.rename(emails.with_name("moved"))
    assert texts(review(moved, "--against", "HEAD"), "h2 .tag") == ["added"] * 3


def test_an_earlier_version_that_was_broken_is_said_to_be(emails):
    write_files(emails.parents[1], {"old/alike.html": "{% if %}"})
    assert "alike.html:1" in review(emails, "--against", "old").css_first("#email-1").text()


@pytest.mark.parametrize("against", ["nothing", "--all"])
def test_what_is_no_bundle_folder_or_revision_is_refused(emails, against):
    output = export(emails, "--format=html", "-o", "review", f"--against={against}", status=1)
    assert "no bundle, folder or git revision" in output


def test_a_bundle_can_be_held_against_a_revision_too(emails):
    assert "gone: removed" in export(emails, "--against", "HEAD", status=1)


def test_more_frames_than_load_quickly_go_on_further_pages(emails, monkeypatch):
    monkeypatch.setattr(review_page, "_FRAMES_PER_PAGE", 4)
    links = [link.attributes["href"] for link in review(emails).css("nav a")]
    assert links == ["#email-1", "#email-2", "index-2.html#email-1", "index-2.html"]
    assert "Hey Ada" in (emails.parents[1] / "review/index-2.html").read_text("utf-8")


def test_only_words_are_marked_and_never_markup():
    document = '<style>a {{ {0} }}</style><!-- {0} --><a title="> {0}">one {0} {0}</a>'
    before, after = mark_documents(document.format("two"), document.format("three"))
    assert texts(LexborHTMLParser(before), "mark") == ["two two"]
    assert after.count("<mark") == 1
    assert mark_texts("请确认 <b>", "请取消 <b>")[1] == "请<ins>取消</ins> &lt;b&gt;"


def compared(tmp_path, old, new):
    """The rows of the first changed render: each part with what is struck out and what is added."""
    write_files(tmp_path / "then/emails", old)
    folder = write_files(tmp_path / "now/emails", old | new)
    page = review(folder, "-o", tmp_path / "review", "--against", tmp_path / "then/emails")
    return {
        row.css_first("th").text(): (texts(row, "del"), texts(row, "ins"))
        for row in page.css("tr:has(th[scope=row])")
    }


ROW = "<tr><td>Green tea<td>1<td>4.00</tr>"
TABLE = ROW * 40


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('<a href="https://a.example">Go</a>', '<a href="https://b.example">Go</a>',
         {"Markup": (["https://a.example"], ["https://b.example"])}),
        ('<p style="margin: 0; color: red">Hi', '<p style="margin: 0; color: blue">Hi',
         {"Markup": (["red"], ["blue"])}),
        ("<style>a:hover { color: red }</style>", "<style>a:hover { color: blue }</style>",
         {"Markup": (["red"], ["blue"])}),
        ("---\nheaders: {X-Tag: one}\n---\nHi", "---\nheaders: {X-Tag: two}\n---\nHi",
         {"Header X-Tag": (["one"], ["two"])}),
        ("<p>Good day</p>", "<p>Fine day</p>", {"Words": (["Good"], ["Fine"])}),
        (TABLE, "".join(ROW.replace("Green", "Red") if n in (9, 30) else ROW for n in range(40)),
         {"Words": (["Green"] * 2, ["Red"] * 2)}),
    ],
)  # fmt: skip
def test_it_shows_what_changed_and_only_that(tmp_path, old, new, expected):
    assert compared(tmp_path, {"a.html": old, "a.txt": "Hi"}, {"a.html": new}) == expected


def test_an_uploaded_image_that_changed_is_a_change(tmp_path):
    old = {
        "mailstudio.toml": 'asset_base_url = "https://cdn.example"',
        "a.html": '<img src="logo.svg">',
        "logo.svg": LOGO.format(20),
    }
    assert compared(tmp_path, old, {"logo.svg": LOGO.format(30)}) == {"Images": ([], ["logo.svg"])}


@pytest.mark.parametrize("against", ["HEAD", "../copy/emails"])
@pytest.mark.parametrize("module", ["emails/money.py", "money/__init__.py"])
@pytest.mark.parametrize(
    "helpers",
    ["import money\nHELPERS = {'sign': lambda: money.SIGN}",
     "HELPERS = {'sign': lambda: __import__('money').SIGN}"],
)  # fmt: skip
def test_a_module_that_the_helpers_import_is_compared_too(
    tmp_path, monkeypatch, against, module, helpers
):
    files = {
        "emails/mailstudio.toml": 'helpers = "tools:HELPERS"',
        "emails/tools.py": helpers,
        "emails/a.txt": "{{ sign() }}",
    }
    write_files(tmp_path / "copy", files | {module: "SIGN = 'USD'"})
    monkeypatch.chdir(write_files(tmp_path / "repo", files | {module: "SIGN = 'USD'"}))
    for command in ("init", "add .", "commit -m Old"):
        git(*command.split())
    write_files(tmp_path / "repo", {module: "SIGN = 'EURO'"})
    monkeypatch.setattr(sys, "path", list(sys.path))
    try:
        output = export("emails", "--format=html", "-o", "review", "--against", against)
    finally:
        sys.modules.pop("money", None)
    assert "1 email changed" in output


def test_a_second_export_removes_what_the_first_wrote_and_nothing_else(emails):
    review(emails)
    out = write_files(emails.parents[1] / "review", {"notes.txt": "Mine"})
    (emails / "new.html").unlink()
    review(emails)
    assert {path.name for path in out.iterdir()} == {
        *("index.html", "notes.txt", "alike", "welcome", "_images", "_review")
    }


@pytest.mark.parametrize("output", ["old", "old/review"])
def test_the_earlier_version_is_never_written_into(emails, output):
    before = sorted(Path("old").rglob("*"))
    assert "only to be read" in export(
        emails, "--format=html", "-o", output, "--against=old", status=1
    )
    assert sorted(Path("old").rglob("*")) == before


def test_it_opens_from_disk_in_a_browser(emails, tmp_path):
    review(emails, "--against", "HEAD")
    with chromium() as browser, browser.new_page() as page:
        page.goto((tmp_path / "review/index.html").as_uri())
        expect(shown(page, "p", frame=2)).to_have_text("New")
        page.locator("#email-3 iframe").first.scroll_into_view_if_needed()
        for frame, word, width in ((4, "Good", 20), (5, "Fine", 40)):
            expect(shown(page, "mark", frame)).to_have_text(word)
            assert shown(page, "img", frame).bounding_box()["width"] == pytest.approx(width, 0.3)
        for width, scheme in ((1280, "light"), (390, "dark")):
            page.set_viewport_size({"width": width, "height": 800})
            page.emulate_media(color_scheme=scheme)
            assert page.evaluate("document.documentElement.scrollWidth") == width
            assert accessibility_faults(page) == []
