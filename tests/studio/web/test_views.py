import mimetypes
import re
from html import unescape

import pytest

from studio.project.folder import Project
from studio.web.app import create_app
from studio.web.services import Studio
from tests.support.browser import unsaved


def document(response):
    return unescape(re.search(r'srcdoc="([^"]*)"', response.text)[1])


def test_a_missing_email_is_a_404_that_suggests_the_nearest(client):
    response = client.get("/preview/welcom")
    assert response.status_code == 404
    assert "Did you mean" in response.text


def test_a_mangled_link_still_opens(client):
    response = client.get("/preview/welcome?tab=x&width=²&line=-1&scheme=&compare=7&panel=%00")
    assert "Hello Ada" in document(response)


def test_a_wrong_locale_is_explained(client):
    assert "is not a locale" in client.get("/preview/welcome?locale=!").text


def test_a_text_only_email_is_shown_as_text(client, folder):
    folder.write("note.txt", "1 < 2")
    assert document(client.get("/preview/note")).endswith("1 &lt; 2")
    assert "This email is text only" in client.get("/preview/note?tab=html").text


@pytest.mark.parametrize(("kilobytes", "verdict"), [(95, "Near Gmail"), (103, "Gmail clips")])
def test_the_header_warns_of_gmails_limit(client, folder, kilobytes, verdict):
    folder.write("long.html", "é" * kilobytes * 512)
    assert verdict in client.get("/preview/long").text


def test_the_source_tab_lists_all_that_the_email_reads(client):
    page = client.get("/preview/welcome?tab=source&locale=de").text
    assert set(re.findall(r'aria-label="Open (\S+) in the editor"', page)) == {
        *("welcome.html", "layouts/base.html", "partials/footer.html"),
        *("email.css", "logo.svg", "_locales/de.po", "welcome.json"),
    }


def test_a_broken_fixture_can_be_mended_in_the_editor(client, folder):
    folder.write("welcome.json", '{\n"name": }')
    assert "welcome.json:2" in client.get("/preview/welcome").text
    edit = unsaved('{"name": "Joan"}', began_as='{\n"name": }')
    assert client.post("/save/welcome", data=edit).status_code == 200
    assert "Hello Joan" in document(client.get("/preview/welcome"))


@pytest.mark.parametrize("tab", ["preview", "text", "html", "raw"])
def test_half_an_emoji_in_the_context_does_not_break_the_page(client, tab):
    response = client.post(f"/view/welcome?tab={tab}", data=unsaved('{"name": "\\ud83d"}'))
    assert response.status_code == 200


def test_images_under_the_asset_address_come_from_the_folder(client, folder):
    folder.edit(
        "mailstudio.toml", "[globals]", 'asset_base_url = "https://cdn.example/m"\n[globals]'
    )
    folder.edit("welcome.html", "<h2>", '<img src="https://cdn.example/m/other.png"><h2>')
    html = document(client.get("/preview/welcome"))
    assert 'src="http://localhost/images/logo.svg?' in html
    assert 'src="https://cdn.example/m/other.png"' in html


def test_words_about_colour_schemes_are_left_alone(client, folder):
    folder.write("post.html", "<p>Try @media (prefers-color-scheme: dark) { }</p>")
    assert "Try @media (prefers-color-scheme: dark)" in document(client.get("/preview/post"))


def test_the_last_good_render_is_never_sent_or_downloaded(client, folder):
    client.get("/preview/welcome")
    folder.write("partials/footer.html", "{% if %}")
    response = client.post("/eml/welcome")
    assert response.status_code == 422
    assert "partials/footer.html:1" in response.text


def test_an_email_that_lacks_the_default_locale_opens_in_its_own(client, folder):
    folder.write("impressum.de.html", "<p>Hallo {{ name }}</p>")
    assert "Hallo Ada" in document(client.get("/preview/impressum"))
    for query in ("locale=en", "locale=fr", "compare=locales"):
        response = client.get(f"/preview/impressum?{query}")
        assert "Hallo Ada" in document(response)
        assert "there is no email" not in response.text
    assert client.post("/save/impressum").status_code == 200
    assert "Ada" in (folder / "impressum.json").read_text()


def test_another_view_of_unchanged_files_is_not_checked_again(client, folder):
    folder.write("tools.py", "CALLS = []\nHELPERS = {'shout': CALLS.append, 'calls': CALLS.copy}")
    studio = client.application.extensions["studio"]
    calls = studio.workspace.renderer().helpers["calls"]
    client.post("/findings/welcome")
    once = len(calls())
    client.post("/findings/welcome?tab=html")
    assert len(calls()) == once
    studio.index.files_changed()
    client.post("/findings/welcome")
    assert len(calls()) > once


@pytest.mark.parametrize(("file", "text"), [("a.html", "{{ 1 | fail }}"), ("a.hbs", "{{fail 1}}")])
def test_a_helper_that_fails_is_quoted(client, folder, file, text):
    folder.write("tools.py", "def fail(_): raise ValueError('no <rate>')\nHELPERS = {'fail': fail}")
    folder.write(file, text)
    assert "ValueError: no &lt;rate&gt;" in client.get("/preview/a").text


def test_helpers_do_not_see_the_studios_own_request(client, folder):
    folder.write("tools.py", "import flask\nHELPERS = {'inside': flask.has_request_context}")
    folder.write("a.txt", "{{ 1 / 0 if inside() else 'outside' }}")
    assert "ZeroDivision" not in client.get("/preview/a").text + client.post("/findings/a").text
    assert "outside" in client.get("/preview/a?tab=text").text


def test_a_sender_that_cannot_be_sent_from_is_a_finding(client, folder):
    folder.write("a.html", "---\nsubject: Hi\nfrom: nobody\n---\n<p>x</p>")
    assert "invalid-header" in client.post("/findings/a").text


def test_scripts_have_their_type_whatever_the_system_says(folder, monkeypatch):
    mimetypes.init()
    monkeypatch.setitem(mimetypes.types_map, ".js", "text/plain")
    with create_app(Studio(Project(folder.path))).test_client().get("/static/js/studio.js") as got:
        assert got.mimetype == "text/javascript"
