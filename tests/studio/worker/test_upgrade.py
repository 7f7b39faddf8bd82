"""Queues and bundles that each release wrote, with its own code taken from the history."""

import json
import os
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

from studio.recipient_pages import create_app
from studio.worker import MailQueue, QueueConfigError, State, generate_key
from tests.support import needs
from tests.support.stores import SERVERS

#: Each release's commit, with the layout of its stores.
RELEASES = {"f34eaae": 1, "be6a5fb": 2}
PROGRAM = Path(__file__).with_name("released_program.py")


@pytest.fixture(scope="module", params=RELEASES)
def release(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param, numbered=False)
    command = [needs.program("git"), "archive", "-o", folder / "source.zip", request.param]
    if subprocess.run([*command, "renderers", "studio"], cwd=needs.REPOSITORY).returncode:
        needs.missing(f"needs a clone that has commit {request.param}")
    shutil.unpack_archive(folder / "source.zip", folder)
    (folder / "emails").mkdir()
    (folder / "emails/receipt.html").write_text(
        "---\nsubject: Receipt {{ key }}\nfrom: shop@example.org\n---\n<p>{{ total * 2 }}</p>"
    )
    ran = run(folder, "-m", "studio", "export", "emails", "-o", "mail.bundle")
    assert ran.returncode == 0, ran.stderr
    return folder


def run(release, *arguments):
    environment = os.environ | {"PYTHONPATH": str(release)}
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=release, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("kind", ["sqlite", *SERVERS])
def test_its_queue_is_delivered_from_its_bundle(kind, release, stores, tmp_path, monkeypatch):
    monkeypatch.setenv("MAILSTUDIO_KEYS", generate_key())
    url = f"sqlite:///{tmp_path}/mail.db" if kind == "sqlite" else stores.empty(kind)
    assert run(release, PROGRAM, url, "fill").stderr == ""
    with MailQueue(url) as queue:
        queue.ping()
        # Workers are upgraded first, so the old application must still get in.
        assert run(release, PROGRAM, url, "enqueue").stderr == ""
        again = {"to": "sent@example.com", "key": "sent", "queue": "other"}
        assert queue.enqueue(
            "receipt", {"key": "sent", "total": Decimal("9.90")}, **again
        ).duplicate
        queue.retry(queue.job_id("failed"))

        messages = {each.subject: each for each in queue.drain(release / "mail.bundle")}

        keys = ["failed", "meanwhile", "running", "tenant", "waiting"]
        assert sorted(messages) == [f"Receipt {key}" for key in keys]
        assert all("19.80" in each.html for each in messages.values())
        assert messages["Receipt waiting"].attachments[0].data == b"Water weekly."
        assert queue.driver.counts() == {
            ("default", State.SENT): 5,
            ("default", State.WAITING): 2,
            ("default", State.DELIVERY_UNKNOWN): 1,
            ("bulk", State.SENT): 1,
        }
        kinds = [event.kind for event in queue.audit(queue.job_id("failed"))]
        assert kinds == ["queued", "failed", "queued", "submitted", "sent"]

        statuses = {"later": "waiting", "waiting": "sent", "submitted": "delivery_unknown"}
        for key, status in statuses.items():
            assert [email.status for email in queue.find(f"{key}@example.com")] == [status]

        if release.name == "be6a5fb":
            assert run(release, PROGRAM, url, "repeat").stderr == ""
            assert [each.subject for each in queue.drain(release / "mail.bundle")] == [
                "Receipt later"
            ]
            assert [email.status for email in queue.find("later@example.com")] == ["sent"]

        # Layout 1's workers would not obey this, so from now on that release is shut out.
        queue.suppress("ada@example.com")
        refusal = run(release, PROGRAM, url, "enqueue-new").stderr
        assert "Upgrade mailstudio" in refusal if RELEASES[release.name] == 1 else refusal == ""


@pytest.mark.parametrize("release", ["be6a5fb"], indirect=True)
@pytest.mark.parametrize("kind", ["sqlite", *SERVERS])
def test_its_links_suppressions_digests_and_spool_keep_working(
    kind, release, stores, tmp_path, monkeypatch
):
    monkeypatch.setenv("MAILSTUDIO_ID_SECRET", "long")
    monkeypatch.setenv("MAILSTUDIO_PAGES_URL", "https://example.org")
    url = f"sqlite:///{tmp_path}/mail.db" if kind == "sqlite" else stores.empty(kind)
    spool, emails = f"sqlite:///{tmp_path}/spool.db", tmp_path / "emails"
    emails.mkdir()
    head = "---\nsubject: Hi\nfrom: shop@example.org\n---\n"
    (emails / "news.txt").write_text(head + "{{ unsubscribe_url }} {{ view_in_browser_url }}")
    (emails / "digest.txt").write_text(head + "{{ digest | map(attribute='name') | join(' ') }}")
    ran = run(release, PROGRAM.with_name("released_lists.py"), url, spool, emails)
    assert ran.returncode == 0, ran.stderr
    unsubscribe, view = json.loads(ran.stdout)

    with MailQueue(url, id_secret="mistyped") as queue, pytest.raises(QueueConfigError):
        queue.suppress("bo@example.com")
    with MailQueue(url, fallback=spool) as queue:
        [left] = queue.find_suppressions("left@example.com")
        assert (left.queue, left.reason, left.since) == ("old-list", "unsubscribed", None)
        pages = create_app(queue).test_client()
        assert unsubscribe in pages.get(view).text
        assert pages.post(unsubscribe, data={"List-Unsubscribe": "One-Click"}).status_code == 200

        # That release's links stopped a named queue for every tenant, and they still do.
        queue.enqueue("news", to="ada@example.com", queue="news.weekly", tenant="globex")
        queue.enqueue("news", to="left@example.com", queue="old-list", tenant="globex")
        queue.enqueue("news", to="bounced@example.com")
        queue.enqueue("digest", {"name": "new"}, to="bo@example.com", digest="post")
        assert sorted(each.text.strip() for each in queue.drain(emails)) == ["old new", "spooled"]


@pytest.mark.parametrize("release", ["be6a5fb"], indirect=True)
def test_its_keyed_jobs_show_that_a_first_secret_is_mistyped(release, tmp_path, monkeypatch):
    monkeypatch.setenv("MAILSTUDIO_ID_SECRET", "long")
    url = f"sqlite:///{tmp_path}/mail.db"
    assert run(release, PROGRAM, url, "fill").stderr == ""
    with MailQueue(url, id_secret="mistyped") as queue, pytest.raises(QueueConfigError):
        queue.suppress("bo@example.com")
    with MailQueue(url) as queue:
        assert queue.drain(release / "mail.bundle")
