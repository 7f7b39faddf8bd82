import re
import time
import tomllib
from datetime import timedelta
from importlib import resources
from types import SimpleNamespace

import flask
import pytest

from renderers import MemoryLoader, RenderedEmail, Renderer
from studio.recipient_pages import create_app
from studio.worker import InvalidJobError, MailQueue, QueueConfigError, generate_key
from tests.studio.contrib.applications import from_docs

ADA, SITE = "ada@example.com", "https://example.org/mail"
HEAD = "---\nsubject: News\nfrom: shop@example.org\n---\n"
EMAILS = Renderer(
    MemoryLoader(
        {
            "news.html": HEAD + '<a href="{{ view_in_browser_url }}">{{ name }}</a>'
            '<img src="logo.png" alt=""><a href="{{ unsubscribe_url }}">Leave</a>',
            "plain.txt": HEAD + "{{ name }} {{ view_in_browser_url }}",
            "reset.txt": HEAD + "Reset",
            "logo.png": b"\x89PNG",
        }
    )
)
NEWS = {
    "to": ADA,
    "queue": "news.weekly",
    "unsubscribe": True,
    "view_in_browser": timedelta(days=1),
}
WORDS = tomllib.loads((resources.files("studio.recipient_pages") / "words.toml").read_text("utf-8"))
EN = WORDS["en"]


def heading(page):
    return re.search("<h1>(.*)</h1>", page.text)[1]


@pytest.fixture
def queue():
    return MailQueue("memory://", keys=generate_key(), id_secret="long", pages_url=f"{SITE}/")


@pytest.fixture
def client(queue):
    return create_app(queue).test_client()


def send(queue, template="news", name="Ada", **fields):
    """The message, and the paths of its links."""
    queue.enqueue(template, {"name": name}, **NEWS | fields)
    [message] = queue.drain(EMAILS)
    return message, *re.findall(rf'{SITE}([^\s"]+)', message.html or message.text)


def test_each_recipient_sees_their_own_email_in_a_sandbox(queue, client):
    _, adas, _ = send(queue)
    _, bos, _ = send(queue, name="Bo", to="bo@example.com")
    page = client.get(adas)
    assert ">Ada<" in page.text and ">Bo<" in client.get(bos).text
    assert 'src="data:image/png;base64,iVBORw=="' in page.text
    policy = page.headers["Content-Security-Policy"]
    assert policy.startswith("sandbox") and "script" not in policy and "same-origin" not in policy
    assert page.headers["Referrer-Policy"] == "no-referrer"


def test_a_text_email_stays_text(queue, client):
    _, view = send(queue, "plain", "<script>")
    assert "&lt;script&gt;" in client.get(view).text


def test_only_a_job_that_asks_keeps_its_content_and_that_is_sealed(queue):
    queue.enqueue("reset", to=ADA)
    queue.drain(EMAILS)
    send(queue, name="Lovelace")
    [page] = queue.notes.all("page").values()
    assert "Lovelace" not in page


def test_a_page_that_has_expired_is_gone(queue, client, monkeypatch):
    _, view, leave = send(queue)
    later = time.time() + 86401
    monkeypatch.setattr(time, "time", lambda: later)
    assert (client.get(view).status_code, heading(client.get(view))) == (410, EN["expired"])
    assert (queue.notes.all("page"), client.get(leave).status_code) == ({}, 200)


def test_unsubscribe_asks_on_get_and_stops_only_that_queue_on_post(queue, client):
    message, _, leave = send(queue)
    assert message.headers["List-Unsubscribe"] == f"<{SITE}{leave}>"
    assert '<form method="post">' in client.get(leave).text
    assert client.head(leave).status_code == 200
    assert not queue.is_suppressed(ADA, "news.weekly")

    for _ in range(2):
        assert client.post(leave, data={"List-Unsubscribe": "One-Click"}).status_code == 200
    queue.enqueue("news", {"name": "Ada"}, **NEWS | {"to": ADA.upper()})
    queue.enqueue("reset", to=ADA)
    assert [message.text.strip() for message in queue.drain(EMAILS)] == ["Reset"]


def test_no_part_of_a_link_can_be_changed(queue, client):
    _, view, leave = send(queue)
    forged = [leave.replace("unsubscribe", "view"), view.replace("view", "unsubscribe"), "/view/é"]
    for path in view, leave:
        start = path.rindex("/") + 1
        forged += [path[:at] + "~" + path[at + 1 :] for at in range(start, len(path))]
    assert {(page.status_code, heading(page)) for page in map(client.get, forged)} == {
        (404, EN["damaged"])
    }
    with pytest.raises(QueueConfigError, match="MAILSTUDIO_ID_SECRET"):
        create_app(MailQueue(queue.driver, id_secret="another"))
    assert not queue.is_suppressed(ADA, "news.weekly")


def test_finished_content_gets_the_link_that_the_application_can_make_too(queue):
    link = queue.links.unsubscribe_url(ADA, "news")
    content = RenderedEmail("News", None, link, sender="shop@example.org")
    queue.enqueue(content=content, to=ADA, queue="news", unsubscribe=True)
    urls = link, queue.drain()[0].headers["List-Unsubscribe"]
    ours, theirs = (queue.links.read("unsubscribe", url.rpartition("/")[2]) for url in urls)
    assert (ours.target, ours.queue) == (theirs.target, theirs.queue)


def test_pages_in_the_wrong_folder_confirm_nothing(queue, tmp_path):
    _, _, leave = send(queue)
    lost = MailQueue(f"sqlite:///{tmp_path}/mail.db", id_secret="long")
    assert create_app(lost).test_client().post(leave).status_code == 503
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("fields", "problem"),
    [({"queue": "default"}, "a queue of its own"), ({"cc": "bo@example.com"}, "one recipient")],
)
def test_a_link_that_would_stop_the_wrong_mail_is_refused(queue, fields, problem):
    with pytest.raises(InvalidJobError, match=problem):
        queue.enqueue("news", **NEWS | fields)


def test_pages_need_a_secret_and_a_safe_url(monkeypatch):
    monkeypatch.delenv("MAILSTUDIO_ID_SECRET", raising=False)
    with pytest.raises(QueueConfigError, match="MAILSTUDIO_ID_SECRET"):
        create_app("memory://")
    with pytest.raises(QueueConfigError, match="must look like https"):
        MailQueue("memory://", id_secret="long", pages_url="http://example.org")
    with pytest.raises(QueueConfigError, match="pages_url"):
        send(MailQueue("memory://", pages_url=""))


def test_links_work_where_no_proxy_takes_the_prefix_off(queue, client):
    _, *paths = send(queue)
    assert [client.get(f"/mail{path}").status_code for path in paths] == [200, 200]
    client.post(f"/mail{paths[1]}")
    assert queue.is_suppressed(ADA, NEWS["queue"])


def test_someone_who_has_left_is_told_so_and_can_come_back(queue, client):
    _, _, leave = send(queue, sender='"<b>Shop" <shop@example.org>', tenant="acme")
    assert "<bdi>&lt;b&gt;Shop</bdi>" in client.get(leave).text
    assert heading(client.post(leave)) == EN["unsubscribed"]
    page = client.get(leave)
    assert heading(page) == EN["already"] and 'value="resubscribe"' in page.text
    client.get(f"{leave}?action=resubscribe")
    assert queue.is_suppressed(ADA, NEWS["queue"], tenant="acme")
    assert heading(client.post(leave, data={"action": "resubscribe"})) == EN["resubscribed"]
    assert not queue.is_suppressed(ADA, NEWS["queue"], tenant="acme")


@pytest.mark.parametrize("scope", [None, NEWS["queue"]])
@pytest.mark.parametrize("reason", ["bounce", "complaint", ""])
def test_undoing_lifts_nothing_but_an_unsubscribe(queue, client, scope, reason):
    _, _, leave = send(queue)
    queue.suppress(ADA, scope, reason)
    assert "<button" not in client.post(leave).text
    assert heading(client.post(leave, data={"action": "resubscribe"})) == EN["stopped"]
    assert queue.is_suppressed(ADA, scope)


@pytest.mark.parametrize("tail", [".", ").", "%3E", ",", "/", "!%22", "%E3%80%82", "%20", "?"])
def test_punctuation_after_a_link_does_no_harm(queue, client, tail):
    _, view, leave = send(queue)
    assert client.get(view + tail).status_code == client.post(leave + tail).status_code == 200
    assert queue.is_suppressed(ADA, NEWS["queue"])


@pytest.mark.parametrize(
    ("locale", "browser", "shown"),
    [
        ("de-AT", "fr", "de"),
        ("sw", "*, sv;q=0.9, pt-BR;q=0.8, en;q=0.1", "pt"),
        ("", "he, de;q=0.5", "he"),
        ("", "de;q=0, ../x", "en"),
    ],
)
def test_a_page_is_in_the_emails_language_or_else_the_browsers(
    queue, client, locale, browser, shown
):
    link = queue.links.unsubscribe_url(ADA, "news", locale=locale)
    page = client.get(link, headers={"Accept-Language": browser})
    assert f'<html lang="{shown}" dir="{"rtl" if shown == "he" else "ltr"}">' in page.text
    assert heading(page) == WORDS[shown]["question"] and "<bdi>news</bdi>" in page.text


def test_every_language_has_every_word():
    assert len(WORDS) >= 12
    assert all(words.keys() == EN.keys() for words in WORDS.values())


def test_an_application_can_replace_the_words_and_the_template(queue, tmp_path):
    (tmp_path / "page.html").write_text("{{ lang }}: {{ heading }} {{ button.label }}")
    (tmp_path / "words.toml").write_text('[de_CH]\nquestion = "Adieu & merci?"')
    app = create_app(queue, words=tmp_path / "words.toml", template=tmp_path / "page.html")
    page = app.test_client().get(queue.links.unsubscribe_url(ADA, "news", locale="de-CH"))
    assert page.text == "de-CH: Adieu &amp; merci? Abmelden"
    with pytest.raises(ValueError, match="no words named 'title'"):
        create_app(queue, words={"en": {"title": "Bye"}})


def test_the_pages_mount_beside_an_applications_own(queue):
    app = flask.Flask(__name__)
    app.get("/")(lambda: "Home")
    exec(from_docs("flask.md")["pages.py"], {"app": app, "mail": SimpleNamespace(queue=queue)})
    assert app.test_client().get("/").text == "Home"
    assert app.test_client().post(queue.links.unsubscribe_url(ADA, "news")).status_code == 200
    assert queue.is_suppressed(ADA, "news")
