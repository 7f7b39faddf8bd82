import json

import pytest
from click.testing import CliRunner

from studio.cli import main
from studio.worker import Event, MailQueue, State


@pytest.fixture
def queue(tmp_path, monkeypatch):
    """A job under each key: `waiting`, and three that ended as their keys say."""
    url = f"sqlite:///{tmp_path / 'mail.db'}"
    monkeypatch.setenv("MAILSTUDIO_QUEUE", url)
    endings = {"rejected": "failed", "render_error": "failed", "worker_lost": "delivery_unknown"}
    with MailQueue(url) as queue:
        for code, state in endings.items():
            queue.enqueue("hi", to="ada@example.com", key=code)
            [lease] = queue.driver.claim("default", 1, 60)
            event = Event(state, lease.record.at, code, bundle="b" * 64)
            queue.driver.write([lease.holding(lease.record.finished(State(state), event))], 60)
        queue.enqueue("hi", to="ada@example.com", key="waiting", tenant="acme", queue="bulk")
        yield queue


def run(*arguments):
    return CliRunner().invoke(main, ["queue", *arguments])


def data(*arguments):
    return json.loads(run(*arguments, "--json").stdout)


def test_stats_counts_by_state_and_by_queue(queue):
    stats = data("stats")
    assert (stats["waiting"], stats["failed"], stats["sent"]) == (1, 2, 0)
    assert stats["queues"]["bulk"]["waiting"] == 1
    assert run("stats").stdout.splitlines()[2].split() == ["default", *"000210-"]


def test_failed_lists_causes_and_no_addresses(queue):
    assert [row["code"] for row in data("failed")] == ["rejected", "render_error", "worker_lost"]
    table = run("failed").stdout
    assert queue.job_id("rejected") in table
    assert "@" not in table


@pytest.mark.parametrize(
    ("options", "keys"),
    [
        ([], ["rejected", "render_error"]),
        (["--code", "render_error"], ["render_error"]),
        (["--unknown"], ["rejected", "render_error", "worker_lost"]),
    ],
)
def test_retry_all_leaves_unknown_deliveries_unless_asked(queue, options, keys):
    assert [row["id"] for row in data("retry", "--all", *options)] == list(map(queue.job_id, keys))
    assert queue.stats()["default"]["waiting"] == len(keys)


def test_one_refusal_does_not_stop_the_other_retries(queue):
    result = run("retry", queue.job_id("worker_lost"), queue.job_id("rejected"))
    assert result.exit_code == 1
    assert "--unknown" in result.stdout
    assert queue.get(queue.job_id("rejected")).state is State.WAITING


def test_a_job_can_be_named_by_its_key(queue):
    named = "--key", "waiting", "--tenant", "acme"
    assert run("cancel", *named).exit_code == 0
    assert [row["event"] for row in data("audit", *named)] == ["queued", "cancelled"]


def test_audit_shows_every_job_by_default(queue):
    assert len(data("audit")) == 7
    assert data("audit", queue.job_id("rejected"))[1]["bundle"] == "b" * 64
    assert run("audit", "nope").stderr == "Error: There is no job nope in this queue.\n"


@pytest.mark.parametrize(
    "arguments",
    [
        "retry",
        "retry a --all",
        "retry a --code rejected",
        "retry --all --code rendr",
        "cancel",
        "audit --tenant t",
        "ping --queue x",
    ],
)
def test_wrong_usage_exits_with_2(queue, arguments):
    assert run(*arguments.split()).exit_code == 2


def test_ping_tells_whether_the_store_works(queue, tmp_path):
    assert run("ping").stdout == "ok\n"
    down = run("ping", "--queue", f"sqlite:///{tmp_path}")
    assert (down.exit_code, "is unavailable" in down.stderr) == (1, True)


def test_keygen_prints_a_usable_key():
    keyring = MailQueue("memory://", keys=run("keygen").stdout).keyring
    assert "sealed" in keyring.seal("a", "{}")


def test_stats_shows_what_is_paused_until_it_is_resumed(queue):
    run("pause", "--name", "bulk", "--tenant", "acme")
    assert "Paused: tenant acme in queue bulk." in run("stats").stdout
    assert run("resume", "--name", "bulk").exit_code == 1
    assert data("resume", "--name", "bulk", "--tenant", "acme") == {"paused": []}


def test_cancel_all_drops_only_what_waits_in_its_scope(queue):
    other = queue.enqueue("hi", to="bo@example.com", queue="bulk")
    assert data("cancel", "--all", "--tenant", "acme") == {"cancelled": 1}
    assert queue.get(other.id).state is State.WAITING


def test_a_bad_line_in_a_list_to_suppress_is_named_and_the_rest_are_taken(queue, tmp_path):
    (file := tmp_path / "left.csv").write_text("Email\nADA@example.com\noops\nbo@example.com\n")
    result = run("suppress", "--csv", str(file), "--name", "bulk")
    assert (result.exit_code, result.stderr[:7]) == (1, "Line 3:")
    assert queue.is_suppressed("ada@example.com", "bulk")
    assert not queue.is_suppressed("ada@example.com")
    assert data("unsuppress", "ada@example.com", "--name", "bulk") == {"unsuppressed": 1}


def test_show_prints_a_kept_job_and_renders_it_again(queue, tmp_path):
    job = queue.enqueue("hi", {"name": "Zoë"}, to="bo@example.com").id
    shown = data("show", job)
    assert shown["recipients"] == {"bo@example.com": "pending"}
    assert shown["job"]["context"] == {"name": "Zoë"}
    (tmp_path / "hi.txt").write_text("Hi {{ name }}")
    assert "Hi Zoë" in run("show", job, "--render", str(tmp_path)).stdout
    failed = run("show", "--key", "render_error", "--render", str(tmp_path))
    assert (failed.exit_code, "hi.txt:1" in failed.stderr) == (1, True)


def test_in_another_folder_there_is_no_queue_and_none_is_made(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run("stats", "--queue", "sqlite:///mail.db")
    assert (result.exit_code, str(tmp_path / "mail.db") in result.stderr) == (1, True)
    assert not list(tmp_path.iterdir())
