"""The worker as a process."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest
from click.testing import CliRunner

from renderers import RenderedEmail
from studio.cli import main
from studio.worker import MailQueue, State, generate_key
from tests.support.servers import mailpit, wait_for
from tests.support.smtp import Stall, smtp_server

pytestmark = pytest.mark.slow

STUDIO = [sys.executable, "-m", "studio"]
TO = "ada@example.com"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MAILSTUDIO_QUEUE", "sqlite:///mail.db")


@pytest.fixture
def queue():
    with MailQueue() as queue:
        yield queue


@pytest.fixture
def server():
    with smtp_server() as server:
        yield server


@pytest.fixture
def export(tmp_path):
    def export(body, *options):
        (tmp_path / "emails").mkdir(exist_ok=True)
        (tmp_path / "emails/hi.txt").write_text(f"---\nsubject: Hi\n---\n{body}")
        result = CliRunner().invoke(main, ["export", "emails", "-o", "mail.bundle", *options])
        assert result.exit_code == 0, result.output

    return export


def studio(*arguments, stdin=None, status=0):
    done = subprocess.run([*STUDIO, *arguments], input=stdin, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def arguments(url):
    return ["worker", "mail.bundle", "--smtp", url, "--from", "shop@example.com"]


@contextmanager
def worker(url, *options):
    with subprocess.Popen([*STUDIO, *arguments(url), *options]) as process:
        try:
            yield process
        finally:
            process.kill()


def test_from_init_to_a_real_inbox(tmp_path):
    studio("init", "emails")
    (tmp_path / "shop.py").write_text("HELPERS = {'points': lambda total: f'{total * 10:.0f} pts'}")
    (tmp_path / "emails/points.html.j2").write_text(
        "---\nsubject: {{ total | points }}\nlayout: layouts/base\n---\n<p>{{ total | points }}</p>"
    )
    (tmp_path / "emails/points.json").write_text('{"total": 1}')
    exported = studio("export", "emails", "-o", "mail.bundle", "--helpers", "shop:HELPERS")
    jobs = [
        {"template": "welcome", "context": {"name": "Zoë"}, "to": TO, "locale": "de"},
        {
            "template": "points",
            "context": {"total": {"$decimal": "4.20"}},
            "to": "bo@example.com",
            "attachments": [{"filename": "terms.txt", "data": "SGk="}],
        },
    ]
    lines = "\n".join(map(json.dumps, jobs))
    ids = studio("enqueue", "--bundle", "mail.bundle", stdin=lines).stdout.split()
    with mailpit() as inbox:
        studio("worker", "mail.bundle", "--smtp", inbox.url, "--helpers", "shop:HELPERS", "--burst")
        listed = inbox.api("messages")["messages"]
        got = {each["To"][0]["Address"]: inbox.api(f"message/{each['ID']}") for each in listed}
    assert len(listed) == 2
    welcome, points = got[TO], got["bo@example.com"]
    assert "Zoë" in welcome["Subject"] and "Zoë" in welcome["Text"]
    assert 'lang="de"' in welcome["HTML"] and welcome["Inline"]
    assert points["Subject"] == "42 pts" and "42 pts" in points["HTML"]
    assert [file["FileName"] for file in points["Attachments"]] == ["terms.txt"]
    trail = json.loads(studio("queue", "audit", ids[1], "--json").stdout)
    assert [row["event"] for row in trail] == ["queued", "submitted", "sent"]
    assert trail[-1]["bundle"] in exported.stdout + exported.stderr
    assert trail[-1]["message_id"] == f"<{points['MessageID']}>"


def test_a_replaced_bundle_is_used_from_the_next_job(export, queue, server):
    export("Old")
    with worker(server.url):
        first = queue.enqueue("hi", to=TO)
        wait_for(lambda: queue.get(first.id).state is State.SENT)
        export("New")
        second = queue.enqueue("hi", to=TO)
        wait_for(lambda: queue.get(second.id).state is State.SENT)
    assert [each.parsed.get_content().strip() for each in server.messages] == ["Old", "New"]
    assert queue.audit(first.id)[-1].bundle != queue.audit(second.id)[-1].bundle


def test_enqueue_follows_a_replaced_bundle(export):
    export("{{ name }}")
    queue = MailQueue("memory://", bundle="mail.bundle")
    assert queue.enqueue_many([{"template": "hi", "to": TO}])[0].error
    export("Hello")
    assert queue.enqueue("hi", to=TO).id


@pytest.mark.skipif(os.name != "posix", reason="needs SIGTERM")
def test_sigterm_lets_the_email_in_flight_finish(export, queue, server):
    export("Hello")
    job = queue.enqueue("hi", to=TO)
    server.next("DOT", Stall(1))
    with worker(server.url) as process:
        wait_for(lambda: server.messages)
        process.terminate()
        assert process.wait(60) == 0
    assert queue.get(job.id).state is State.SENT


def test_a_job_that_kills_workers_is_given_up_and_its_neighbours_are_not(
    export, queue, server, tmp_path
):
    (tmp_path / "fatal.py").write_text("import os\nH = {'risk': lambda x: x and os._exit(9)}")
    export("{{ fatal | risk }}", "--helpers", "fatal:H")
    killer = queue.enqueue("hi", {"fatal": True}, to=TO)
    others = [queue.enqueue("hi", {"fatal": False}, to=f"{n}@example.com") for n in range(5)]
    command = [*arguments(server.url), "--helpers", "fatal:H", "--burst", "--lease", "1"]
    for status in 9, 9, 9, 9, 1:
        studio(*command, status=status)
    record = queue.get(killer.id)
    assert (record.state, record.trail[-1].code, record.redeliveries) == ("failed", "crashed", 3)
    assert {queue.get(job.id).state for job in others} <= {State.SENT, State.DELIVERY_UNKNOWN}
    assert len({each.recipients[0] for each in server.messages}) == len(server.messages)


def test_a_burst_that_holds_a_job_for_its_key_exits_with_1(export, server):
    export("Hi")
    MailQueue(keys=generate_key()).enqueue("hi", to=TO)
    assert CliRunner().invoke(main, [*arguments(server.url), "--burst"]).exit_code == 1


def test_sigterm_in_an_outage_exits_with_1_if_an_outcome_is_lost(export, queue, server, tmp_path):
    export("Hi")
    queue.enqueue("hi", to=TO)
    queue.close()

    def lose_the_store(step, _):
        if step == "DOT":
            (tmp_path / "mail.db").rename(tmp_path / "elsewhere.db")

    server.script = lose_the_store
    with worker(server.url, "--lease", "1") as process:
        wait_for(lambda: server.messages)
        process.terminate()
        assert process.wait(30) == 1


def test_a_burst_with_a_wrong_password_exits_with_1_and_keeps_it_secret(export, queue):
    export("Hello")
    job = queue.enqueue("hi", to=TO)
    with smtp_server(login=("user", "right")) as server:
        done = studio(*arguments(server.url.replace("//", "//user:hunter2@")), "--burst", status=1)
    assert "Check the user name" in done.stderr
    assert "hunter2" not in done.stderr
    assert queue.get(job.id).state is State.WAITING


@pytest.mark.parametrize(
    ("options", "status", "problem"),
    [
        (["--smtp", "mail.example.com"], 2, "smtp://localhost:1025"),
        (["--from", "nobody"], 2, "not a valid address"),
        (["--queues", "sqlite:///mail.db"], 2, "A URL is --queue"),
        (["--queue", "sqlite:///missing/mail.db"], 2, "does not exist"),
        (["--helpers", "nowhere:H"], 1, "cannot load the helpers"),
    ],
)
def test_a_worker_that_cannot_work_says_why_at_once(export, server, options, status, problem):
    export("Hello")
    result = CliRunner().invoke(main, [*arguments(server.url), *options])
    assert (result.exit_code, problem in result.stderr) == (status, True), result.stderr


@pytest.mark.parametrize("variable", ["MAILSTUDIO_TRANSPORT", "MAILSTUDIO_SMTP"])
def test_a_worker_with_no_bundle_names_a_missing_queue_and_waits_for_it(
    queue, server, tmp_path, variable
):
    environment = os.environ | {variable: server.url}
    with subprocess.Popen([*STUDIO, "worker"], env=environment, stderr=subprocess.PIPE) as process:
        try:
            assert b"Delivering" in process.stderr.readline()
            assert str(tmp_path / "mail.db") in process.stderr.readline().decode()
            assert not list(tmp_path.iterdir())
            queue.enqueue(content=RenderedEmail("Hi", None, "Hi"), to=TO, sender=TO)
            wait_for(lambda: server.messages)
        finally:
            process.kill()
