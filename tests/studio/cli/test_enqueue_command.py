import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from click.testing import CliRunner

from studio.cli import main
from studio.worker import MailQueue, QueueUnavailableError, State

JOB = '{"template": "hi", "context": {"name": "Zoë"}, "to": "ada@example.com"}'


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MAILSTUDIO_QUEUE", "sqlite:///mail.db")
    (tmp_path / "emails").mkdir()
    (tmp_path / "emails/hi.txt").write_text("---\nsubject: Hi\n---\nHi {{ name }}")


def enqueue(lines, *options):
    return CliRunner().invoke(main, ["enqueue", *options], input=lines)


def texts():
    with MailQueue() as queue:
        return [each.text.strip() for each in queue.drain("emails", sender="shop@example.com")]


def test_a_file_saved_on_windows_is_read_like_any_other(tmp_path):
    (tmp_path / "jobs.jsonl").write_bytes(f"\r\n{JOB}\r\n  \r\n{JOB}".encode("utf-8-sig"))
    result = enqueue(None, "jobs.jsonl")
    assert (result.exit_code, len(result.stdout.split()), result.stderr) == (0, 2, "2 queued.\n")
    assert texts() == ["Hi Zoë"] * 2


def test_tagged_values_reach_the_template():
    enqueue(JOB.replace('"Zoë"', '{"$decimal": "9.90"}'))
    assert texts() == ["Hi 9.90"]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (b"{oops", "not JSON at column 2"),
        (b"[" * 100_000, "not JSON"),
        (b"[]", "must be an object"),
        (JOB.encode("latin-1"), "not UTF-8"),
        (b'{"version": 99}', "Upgrade mailstudio"),
        (b'{"template": "hi", "to": "ada"}', "not a valid address"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named_and_the_others_are_queued(line, problem):
    result = enqueue(b"\n".join([JOB.encode(), b"", line, JOB.encode()]))
    assert result.exit_code == 1
    assert result.stderr.startswith("Line 3: ")
    assert problem in result.stderr
    assert len(texts()) == 2


def test_json_gives_a_result_for_each_line():
    keyed = JOB.replace("{", '{"key": "k", ', 1)
    result = enqueue("\n".join([keyed, keyed, keyed.replace("ada", "bo")]), "--json")
    rows = [json.loads(line) for line in result.stdout.splitlines()]
    assert [row["result"] for row in rows] == ["queued", "duplicate", "refused"]


def test_jobs_are_checked_against_a_bundle_without_its_helpers(tmp_path):
    (tmp_path / "emails/loud.txt").write_text("---\nsubject: Hi\n---\n{{ name | shout }}")
    (tmp_path / "loud.py").write_text("HELPERS = {'shout': str.upper}")
    export = ["export", "emails", "-o", "mail.bundle", "--helpers", "loud.py:HELPERS"]
    assert CliRunner().invoke(main, export).exit_code == 0
    lines = [JOB.replace("hi", "loud"), JOB.replace("hi", "lout"), JOB.replace("name", "nome")]
    assert enqueue("\n".join(lines), "--bundle", "mail.bundle").stderr.splitlines() == [
        "Line 2: The bundle has no email 'lout'. Did you mean 'loud'?",
        "Line 3: The context lacks what 'hi' needs: name.",
        "1 queued, 2 refused.",
    ]


def test_lines_of_any_length_arrive_whole():
    names = ["a" * length for length in (1, 200_000, 40_000, 40_000, 2)]
    enqueue("\n".join(JOB.replace("Zoë", name) for name in names))
    assert texts() == [f"Hi {name}" for name in names]


def test_a_job_is_queued_while_its_pipe_stays_open():
    command = [sys.executable, "-m", "studio", "enqueue"]
    with (
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process,
        ThreadPoolExecutor(1) as reader,
        process.stdin as pipe,
        MailQueue() as queue,
    ):
        pipe.write(f"{JOB}\n".encode())
        pipe.flush()
        job_id = reader.submit(process.stdout.readline).result(60).decode().strip()
        assert queue.get(job_id).state is State.WAITING


def test_an_unavailable_store_is_waited_for_only_once(monkeypatch):
    tries = []

    def down(*_):
        tries.append(1)
        raise QueueUnavailableError("The store is down.")

    monkeypatch.setattr("studio.worker.drivers.sqlite.SqliteDriver.add", down)
    result = enqueue(f"{JOB}\n" * 5000)
    *refused, ending = result.stderr.splitlines()
    assert (result.exit_code, len(tries)) == (1, 1)
    assert f"Stopped after line {len(refused)}," in ending
