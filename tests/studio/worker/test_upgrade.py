"""Queues and bundles that each release wrote, with its own code taken from the history."""

import os
import shutil
import subprocess
import sys
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import pytest

from studio.worker import MailQueue, State, generate_key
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

        later = queue.get(queue.job_id("later"))
        assert queue.driver.swap(later, replace(later, recipients=("a" * 32,)))
        assert [record.id for record in queue.driver.find(["a" * 32])] == [later.id]

        # Layout 1's workers would not obey this, so from now on that release is shut out.
        queue.suppress("ada@example.com")
        refusal = run(release, PROGRAM, url, "enqueue-new").stderr
        assert "Upgrade mailstudio" in refusal if RELEASES[release.name] == 1 else refusal == ""
