import pytest

from tests.support.browser import unsaved

WRITES = ["/save/welcome", "/send/welcome", "/screenshots/welcome", "/view/welcome"]


@pytest.mark.parametrize("host", ["localhost:4025", "127.0.0.1:9", "[::1]:4025", "LOCALHOST"])
def test_local_names_are_answered(client, host):
    del client.environ_base["HTTP_ORIGIN"]
    assert client.get("/preview/welcome", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize("host", ["other.example", "localhost.example:4025", "127.0.0.1.example"])
@pytest.mark.parametrize("path", ["/preview/welcome", "/events", "/images/logo.svg", "/emails"])
def test_other_names_are_refused(client, host, path):
    del client.environ_base["HTTP_ORIGIN"]
    assert client.get(path, headers={"Host": host}).status_code == 403


@pytest.mark.parametrize("origin", [None, "null", "https://other.example", "http://localhost:81"])
@pytest.mark.parametrize("path", WRITES)
def test_only_the_studios_own_pages_may_post(client, folder, origin, path):
    del client.environ_base["HTTP_ORIGIN"]
    headers = {"Origin": origin} if origin else {}
    assert client.post(path, data=unsaved("{}", "draft.json"), headers=headers).status_code == 403
    assert "Ada" in (folder / "welcome.json").read_text()


@pytest.mark.parametrize(("use", "status"), [("document", 200), ("iframe", 403), ("image", 403)])
def test_other_sites_may_link_but_not_embed(client, use, status):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": use}
    assert client.get("/preview/welcome", headers=headers).status_code == status


@pytest.mark.parametrize(
    "path",
    [
        "/images/../private.svg",
        "/images/%2e%2e/private.svg",
        "/images/.private.svg",
        "/images/.hidden/private.svg",
        "/images/link.svg",
        "/images/linked/private.svg",
        "/images/notes.py",
        "/preview/../private",
        "/preview/.hidden/private",
        "/preview/welcome?tab=source&file=../private.html",
        "/preview/welcome?tab=source&file=notes.py",
        "/preview/welcome?fixture=../private.html",
        "/static/../pyproject.toml",
    ],
)
def test_nothing_private_is_served(client, folder, path):
    for stem in ("../private", ".private", ".hidden/private"):
        folder.write(f"{stem}.svg", "hatchling")
        folder.write(f"{stem}.html", "hatchling")
    folder.write("notes.py", "hatchling")
    (folder / "link.svg").symlink_to(folder / "../private.svg")
    (folder / "linked").symlink_to(folder / ".hidden")
    assert "hatchling" not in client.get(path).text


def test_a_picture_cannot_act_as_a_page(client):
    response = client.get("/images/logo.svg")
    assert response.mimetype == "image/svg+xml"
    assert response.headers["Content-Security-Policy"].startswith("sandbox;")


@pytest.mark.parametrize("tab", ["preview", "text", "html", "source", "raw"])
def test_an_emails_text_stays_text_in_the_page(client, folder, tab):
    markup = "\"'></textarea><blink>"
    folder.write(
        "x.html", f"---\nsubject: a{markup}\npreheader: a{markup}\n---\n{{{{ v }}}}{markup}"
    )
    folder.write("x.yaml", f"v: a{markup}")
    page = client.get("/preview/x", query_string={"tab": tab, "fixture": markup}).text
    assert "blink" in page
    assert "<blink" not in page


@pytest.mark.parametrize("name", ["private", "private.prod"])
def test_a_data_file_of_no_email_is_neither_shown_nor_written(client, folder, name):
    folder.write(f"{name}.yaml", "password: hatchling")
    assert "hatchling" not in client.get("/preview/private").text
    assert "hatchling" not in client.get("/preview/private?tab=source").text
    assert client.post("/save/private", data=unsaved("{}", "draft.json")).status_code == 422
    assert (folder / f"{name}.yaml").read_text() == "password: hatchling"
