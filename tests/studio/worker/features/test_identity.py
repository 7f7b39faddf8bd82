"""The store's secret and id, and the links and suppressions that depend on them."""

import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from renderers import MemoryLoader, Renderer
from studio.cli import main
from studio.recipient_pages import create_app
from studio.worker import MailQueue, QueueConfigError
from studio.worker.features.links import ForeignLinkError
from tests.support.rig import ADA, BO

FILES = {
    "news.txt": "---\nsubject: News\nfrom: Acme <news@example.org>\n---\n{{ unsubscribe_url }}",
    "news.de.txt": "---\nsubject: Neu\nfrom: Acme <news@example.org>\n---\n{{ unsubscribe_url }}",
}
EMAILS = Renderer(MemoryLoader(FILES))


@pytest.fixture
def url(tmp_path):
    return f"sqlite:///{tmp_path}/mail.db"


def opened(url, secret="right"):
    return MailQueue(url, id_secret=secret, pages_url=secret and "https://example.org")


def send(queue, **fields):
    """The token of the newsletter's unsubscribe link, or None if it was not sent."""
    queue.enqueue("news", **{"to": ADA, "queue": "news", "unsubscribe": True} | fields)
    return next((each.text.strip().rpartition("/")[2] for each in queue.drain(EMAILS)), None)


def command(url, *arguments, **secrets):
    environment = {f"MAILSTUDIO_{name}": value for name, value in secrets.items()}
    return CliRunner().invoke(main, ["queue", *arguments, "--queue", url], env=environment)


@pytest.mark.parametrize("secret", ["mistyped", ""])
@pytest.mark.parametrize(
    "use",
    [
        lambda queue: queue.suppress(ADA),
        lambda queue: queue.unsuppress(ADA),
        lambda queue: queue.is_suppressed(ADA),
        lambda queue: queue.enqueue("news", to=ADA),
        lambda queue: queue.drain(EMAILS),
    ],
)
def test_a_process_with_another_secret_is_refused_and_harms_nothing(url, secret, use):
    queue = opened(url)
    queue.enqueue("news", to=BO, queue="news", unsubscribe=True)
    with pytest.raises(QueueConfigError, match="change-secret"):
        use(opened(url, secret))
    assert [message.recipients for message in queue.drain(EMAILS)] == [(BO,)]


def test_commands_refuse_a_wrong_secret_and_need_none_to_look(url):
    send(opened(url))
    for arguments in ["suppress", ADA], ["stats"], ["ping"]:
        assert "is not this queue's" in command(url, *arguments, ID_SECRET="mistyped").stderr
    assert [command(url, name).exit_code for name in ("stats", "ping")] == [0, 0]


def test_the_application_can_bring_a_first_secret_and_a_stray_suppress_cannot(url):
    opened(url, "").suppress(ADA)
    assert command(url, "suppress", BO, ID_SECRET="stray").exit_code == 2
    assert send(opened(url)) is None
    assert send(opened(url), to=BO)


def test_links_and_suppressions_outlive_changes_of_secret(url):
    token = send(opened(url))
    opened(url).suppress(BO)
    assert command(url, "change-secret", ID_SECRET="new", OLD_ID_SECRET="wrong").exit_code == 2
    for old, new in ("right", "new"), ("new", "newer"):
        assert command(url, "change-secret", ID_SECRET=new, OLD_ID_SECRET=old).exit_code == 0
    queue = opened(url, "newer")
    assert "right" not in str(queue.notes.all("identity"))
    queue.links.unsubscribe(queue.links.read("unsubscribe", token))
    assert (send(queue), send(queue, to=BO)) == (None, None)
    assert queue.unsuppress(BO) and send(queue, to=BO)
    with pytest.raises(QueueConfigError):
        send(opened(url))


def test_a_lost_secret_can_be_forgotten(url):
    token = send(opened(url))
    opened(url).suppress(ADA)
    assert command(url, "change-secret", "--forget", ID_SECRET="new").exit_code == 0
    queue = opened(url, "new")
    assert send(queue) and queue.links.read("unsubscribe", token) is None


def test_a_link_that_is_signed_with_no_secret_is_forged(url):
    opened(url, "").suppress(BO)
    queue = opened(url)
    queue.change_secret("")
    fields = f"{queue.suppressions.hash(ADA)}.news"
    [signature] = opened(url, "").keyring.hashes("link-unsubscribe", fields)
    assert queue.links.read("unsubscribe", f"{fields}.{signature}") is None


def test_another_stores_link_is_refused(url, tmp_path):
    other = opened(f"sqlite:///{tmp_path}/old.db")
    send(other)
    for token in send(opened(url)), opened(url).links.unsubscribe_url(ADA, "news"):
        with pytest.raises(ForeignLinkError):
            other.links.read("unsubscribe", token.rpartition("/")[2])


@pytest.mark.parametrize("tenant", ["acme", None, "a tenant with a very long name " * 30])
def test_unsubscribing_from_one_tenant_leaves_the_others(url, tenant):
    queue = opened(url)
    queue.links.unsubscribe(queue.links.read("unsubscribe", send(queue, tenant=tenant)))
    others = {"acme", "globex", None} - {tenant}
    assert all(send(queue, tenant=each) for each in others)
    assert queue.is_suppressed(ADA, "news", tenant=tenant) and not send(queue, tenant=tenant)
    assert queue.unsuppress(ADA, "news", tenant=tenant) and send(queue, tenant=tenant)


def test_a_link_names_the_language_and_sender_and_survives_punctuation(url):
    queue = opened(url)
    link = queue.links.read("unsubscribe", send(queue, locale="de-AT") + ").")
    assert (link.queue, link.locale[:2], link.sender) == ("news", "de", "Acme")


@pytest.mark.parametrize("bounces_first", [True, False])
def test_undoing_never_lifts_a_bounce(url, bounces_first):
    queue = opened(url)
    link = queue.links.read("unsubscribe", send(queue, tenant="acme"))
    steps = [
        lambda: queue.links.unsubscribe(link),
        lambda: queue.suppress(ADA, "news", "bounce", tenant="acme"),
    ]
    for step in reversed(steps) if bounces_first else steps:
        step()
    assert not queue.links.resubscribe(link)
    assert [entry.reason for entry in queue.links.suppressions(link)] == ["bounce"]


def test_a_wrong_secret_is_refused_inside_a_transaction_too(url, tmp_path):
    send(opened(url))
    with closing(sqlite3.connect(tmp_path / "mail.db")) as db, db:
        db.execute("BEGIN IMMEDIATE")
        opened(url).enqueue("news", to=ADA, transaction=db)
        with pytest.raises(QueueConfigError, match="change-secret"):
            opened(url, "mistyped").enqueue("news", to=BO, transaction=db)
    assert opened(url).find(BO) == []


@pytest.mark.parametrize("witness", ["a job from a transaction", "the pages"])
def test_the_first_worker_cannot_bring_a_mistyped_secret(url, tmp_path, witness):
    with closing(sqlite3.connect(tmp_path / "mail.db")) as db, db:
        application = opened(url, "" if witness == "the pages" else "right")
        application.enqueue("news", to=ADA, queue="news", unsubscribe=True, transaction=db)
    if witness == "the pages":
        create_app(opened(url))
    with pytest.raises(QueueConfigError, match="change-secret"):
        opened(url, "mistyped").drain(EMAILS)
    assert len(opened(url).drain(EMAILS)) == 1
