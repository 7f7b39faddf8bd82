import pytest

from tests.support import node
from tests.support.browser import unsaved


def files(folder):
    return {path: path.read_bytes() for path in folder.path.parent.rglob("*") if path.is_file()}


@pytest.mark.parametrize("label", ["", "../out", "a/b", ".env", "a.html", "vip", "sms", "a" * 99])
def test_a_label_that_is_taken_or_no_name_writes_nothing(client, folder, label):
    folder.write("welcome.sms.txt", "Another email")
    before = files(folder)
    response = client.post("/save/welcome", data=unsaved("{}", label=label))
    assert response.status_code == 422
    assert files(folder) == before


@pytest.mark.parametrize(
    ("name", "context"), [("welcome", "{"), ("welcome", "[]"), ("nothing", "{}"), (".a", "{}")]
)
def test_only_a_valid_context_of_a_real_email_is_saved(client, folder, name, context):
    before = files(folder)
    edit = unsaved(context, "welcome.json" if name == "welcome" else "draft.json")
    assert client.post(f"/save/{name}", data=edit).status_code == 422
    assert files(folder) == before


def test_a_fixture_that_links_to_a_template_is_not_written_through(client, folder):
    (folder / "welcome.link.json").symlink_to(folder / "tools.py")
    before = files(folder)
    edit = unsaved("{}", "welcome.link.json", (folder / "tools.py").read_text())
    assert client.post("/save/welcome?fixture=link", data=edit).status_code == 422
    assert files(folder) == before


def test_an_email_with_its_own_folder_gets_its_fixture_there(client, folder):
    folder.write("reset/body.html", "{{ link }}")
    client.post("/save/reset", data=unsaved('{"link": "é"}', "draft.json"))
    assert (folder / "reset/default.json").read_text("utf-8") == '{"link": "é"}'


def test_a_fixture_keeps_its_line_ends(client, folder):
    folder.write("welcome.json", '\ufeff{\r\n"name": "Ada"}')
    saved = client.application.extensions["studio"].workspace.reader().text("welcome.json")
    client.post("/save/welcome", data=unsaved('{\n"name": "Joan"}', began_as=saved))
    assert (folder / "welcome.json").read_bytes() == b'{\r\n"name": "Joan"}'


def test_browsing_writes_nothing(client, folder):
    before = files(folder)
    for path in ("/", "/emails", "/preview/orders/shipped"):
        assert client.get(path).status_code in (200, 302)
    assert files(folder) == before


def test_a_components_own_sample_is_saved_beside_it(client, folder):
    node.require()
    code = "export default function W(p) { return <p>Hi {p.a}</p> }\nW.PreviewProps = {a: 'Ada'};"
    folder.write("w.tsx", code)
    assert 'data-saved="a: Ada' in client.get("/preview/w").text
    edit = unsaved("a: Joan", "w.tsx.default.yaml")
    assert client.post("/save/w?fixture=default", data=edit).status_code == 200
    assert (folder / "w.tsx").read_text() == code
    assert (folder / "w.yaml").read_text() == "a: Joan"
    assert "Hi Joan" in client.get("/preview/w?tab=text").text


def test_a_broken_config_does_not_hide_that_a_fixture_has_changed(client, folder):
    client.get("/preview/welcome")
    folder.write("mailstudio.toml", "[")
    folder.write("welcome.json", '{"name": "Theirs"}')
    assert client.post("/save/welcome", data=unsaved("{}")).status_code == 422
    assert "Theirs" in (folder / "welcome.json").read_text()
