"""A newsletter from the command line. NEWSLETTER=100000 runs it at full size, in minutes."""

import json
import os
import subprocess
import sys
import time
from collections import Counter

import psutil
import pytest

from studio.worker import MailQueue
from tests.support.smtp import smtp_server

pty = pytest.importorskip("pty")

STUDIO = [sys.executable, "-m", "studio"]
COUNT = int(os.environ.get("NEWSLETTER", "3000"))
MEGABYTE = 1024 * 1024


def job(number):
    to = f"{number}@example.com"
    return {"template": "news", "context": {"n": number}, "to": to, "queue": "news", "key": to}


def watch(process, is_done):
    """The most memory that the process has until then."""
    most = 0
    while not is_done():
        assert process.poll() is None or is_done()
        most = max(most, process.memory_info().rss if process.returncode is None else 0)
        time.sleep(0.01)
    return most


@pytest.mark.slow
@pytest.mark.timeout(600 + COUNT // 50)
def test_it_is_paused_overtaken_resumed_and_served_once(tmp_path, monkeypatch, record_property):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MAILSTUDIO_QUEUE", "sqlite:///mail.db")
    monkeypatch.setenv("MAILSTUDIO_ID_SECRET", "long")
    (tmp_path / "emails").mkdir()
    (tmp_path / "emails/reset.txt").write_text("---\nsubject: Reset\n---\nReset")
    (tmp_path / "emails/news.html").write_text(
        '---\nsubject: News\n---\n<p>{{ n }} <a href="{{ unsubscribe_url }}">Leave</a></p>'
    )
    with (tmp_path / "jobs.jsonl").open("w") as file:
        file.writelines(json.dumps(job(n) | {"unsubscribe": True}) + "\n" for n in range(COUNT))

    screen, terminal = pty.openpty()
    enqueue = psutil.Popen([*STUDIO, "enqueue", "jobs.jsonl"], stdout=terminal, stderr=terminal)
    shown = bytearray()
    peaks = [watch(enqueue, lambda: b"queued." in shown or shown.extend(os.read(screen, 65536)))]
    assert (enqueue.wait(), b"100%" in shown) == (0, True)
    for end in screen, terminal:
        os.close(end)

    with MailQueue() as queue, smtp_server() as server:
        options = ["--transport", server.url, "--from", "a@example.org", "--quiet"]
        options += ["--pages-url", "https://example.org/mail"]
        queue.suppress("7@example.com", queue="news")
        worker = psutil.Popen([*STUDIO, "worker", "emails", *options])
        try:
            peaks.append(watch(worker, lambda: len(server.messages) >= COUNT // 2))
            queue.pause(queue="news")
            watch(worker, lambda: not queue.stats()["news"]["running"])
            before = len(server.messages)
            queue.enqueue("reset", to="ada@example.com")
            watch(worker, lambda: len(server.messages) > before)
            assert [each.recipients for each in server.messages[before:]] == [["ada@example.com"]]
            assert before < COUNT - 1
            subprocess.run([*STUDIO, "queue", "resume", "--name", "news"], check=True)
            peaks.append(watch(worker, lambda: len(server.messages) == COUNT))
        finally:
            worker.terminate()
            assert worker.wait() == 0
        assert queue.stats()["news"]["sent"] == COUNT - 1

    copies = Counter(each.recipients[0] for each in server.messages)
    assert (len(copies), copies["7@example.com"]) == (COUNT, 0)
    record_property("megabytes", [peak // MEGABYTE for peak in peaks])
    assert 0 < max(peaks) < 150 * MEGABYTE
