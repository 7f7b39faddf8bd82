import re
import time
from datetime import timedelta

import pytest

from renderers import MemoryLoader, RenderedEmail, Renderer
from studio.recipient_pages import create_app
from studio.worker import InvalidJobError, MailQueue, QueueConfigError, generate_key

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
    assert (client.get(view).status_code, client.get(view).text) == (410, "410 Gone\n")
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
    assert {client.get(path).text for path in forged} == {"404 Not Found\n"}
    other = create_app(MailQueue(queue.driver, id_secret="another")).test_client()
    assert other.post(leave).status_code == 503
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
