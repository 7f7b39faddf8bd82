"""Finding a person's emails, and noticing that none go out."""

import json
import re
import shlex
import time
from dataclasses import replace
from datetime import timedelta

import pytest
from click.testing import CliRunner

from renderers import RenderedEmail
from studio.cli import main
from studio.worker import JobOverdueError, MailQueue, idempotency
from tests.support.needs import REPOSITORY
from tests.support.rig import ADA, AT_ONCE, BO, CY
from tests.support.smtp import DROP
from tests.support.stores import SERVERS


def statuses(queue, address, **options):
    return [email.status for email in queue.find(address, **options)]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["sqlite", *SERVERS])
def test_the_how_to_page_runs(kind, stores, tmp_path, monkeypatch):
    url = f"sqlite:///{tmp_path}/mail.db" if kind == "sqlite" else stores.empty(kind)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MAILSTUDIO_QUEUE", url)
    CliRunner().invoke(main, ["init", "emails"])
    page = (REPOSITORY / "docs/find.md").read_text()
    python, shell = ("".join(re.findall(f"```{k}\n(.*?)```", page, re.S)) for k in ("python", "sh"))
    names = {}
    exec(python.replace('"sqlite:///mail.db"', repr(url)), names)
    names["queue"].close()

    results = [CliRunner().invoke(main, shlex.split(line)[1:]) for line in shell.splitlines()]

    assert [result.exit_code for result in results] == [0, 0, 0]
    shown = re.search(r"```\n(queued_at.*?)```", page, re.S)[1].splitlines()
    printed = results[0].stdout.splitlines()
    # `drain` has no server to give an id.
    assert printed[0].split() == shown[0].replace("provider_id", "").split()
    assert [line.split()[1:3] for line in printed] == [line.split()[1:3] for line in shown]
    assert CliRunner().invoke(main, ["queue", "ping", "--max-wait", "0"]).exit_code == 1
    report = json.loads(CliRunner().invoke(main, ["queue", "find", ADA, "--json"]).stdout)
    assert report["emails"][1]["message_id"] and report["suppressions"][0]["since"]


def test_each_recipient_has_a_status_and_words_of_their_own(rig):
    rig.add(to=ADA, cc=[BO, "di@example.com"], bcc=[CY, "ed@example.com"])
    rig.queue.suppress("ed@example.com", reason="bounce")
    rig.server.next("RCPT", None, "550 5.1.1 No such user", "450 4.2.1 Later", "550 5.2.1 Disabled")
    rig.run(policy=AT_ONCE)

    found = {
        name: rig.queue.find(f"{name}@EXAMPLE.com")[0] for name in ["ada", "bo", "cy", "di", "ed"]
    }

    assert [email.status for email in found.values()] == [
        "sent",
        "failed",
        "failed",
        "sent",
        "suppressed",
    ]
    assert [email.provider_id for email in found.values()] == ["1", None, None, "2", None]
    assert "No such user" in found["bo"].detail and "Disabled" in found["cy"].detail
    assert "bounce" in found["ed"].detail


@pytest.mark.parametrize("others", [[], [BO]])
@pytest.mark.parametrize(
    "words",
    [
        'mx.example.com: unknown user: "ada"',
        "No maildir /var/mail/example.com/Ada/",
        "See https://example.com/why?to=ada%40example.com",
        "bounce+ada=example.com is unknown",
        "ada&#64;example.com is unknown",
    ],
)
def test_the_servers_words_are_kept_without_the_address(rig, words, others):
    rig.server.next("RCPT", f"550 5.1.1 {words}")
    job = rig.add(cc=others)
    rig.run()
    assert "[address]" in rig.queue.find(ADA)[0].detail
    assert not re.search(r"\bada\b", rig.queue.get(job).to_json(), re.I)


def test_a_name_that_is_also_a_word_leaves_the_servers_words_whole(rig):
    rig.server.next("RCPT", "550 5.1.1 User unknown")
    rig.add(to="user@example.com")
    rig.run()
    assert "550 5.1.1 User unknown" in rig.queue.find("user@example.com")[0].detail


def test_emails_in_every_state_are_listed_newest_first(rig):
    rig.server.next("DOT", None, DROP)
    for template in "hi", "hi", "broken":
        rig.add(template, tenant="acme")
        rig.run()
    rig.queue.cancel(rig.add())
    rig.queue.enqueue(content=RenderedEmail("Hi", None, "Hi", name="reset"), to=ADA)
    assert statuses(rig.queue, ADA)[:2] == ["waiting", "cancelled"]
    assert statuses(rig.queue, ADA, tenant="acme") == ["failed", "delivery_unknown", "sent"]
    assert rig.queue.find(ADA)[0].template == "reset"
    assert rig.queue.find(BO) == []

    rig.queue.driver.purge(time.time() + 1)
    assert statuses(rig.queue, ADA) == ["waiting"]


def test_an_email_is_still_found_after_its_key_is_used_again(rig, monkeypatch):
    monkeypatch.setattr(idempotency, "DEDUPE_WINDOW", -1)
    for address in ADA, BO, BO:
        rig.add(to=address, key="daily")
        rig.run()
    assert [email.provider_id for email in rig.queue.find(ADA)] == ["1"]
    assert [email.provider_id for email in rig.queue.find(BO)] == ["3", "2"]


def test_a_suppression_is_found_though_no_email_is(queue):
    queue.suppress(ADA, "news", "asked", tenant="acme")
    [entry] = queue.find_suppressions(ADA, "acme")
    assert (entry.queue, entry.tenant, entry.reason) == ("news", "acme", "asked")
    queue.suppress(ADA, "news", "asked", tenant="acme")
    assert queue.find_suppressions(ADA) == [entry]
    assert queue.find_suppressions(ADA, "globex") == queue.find_suppressions(BO) == []


def test_looking_creates_no_queue(tmp_path):
    queue = MailQueue(f"sqlite:///{tmp_path}/mail.db")
    assert (queue.find(ADA), queue.find_suppressions(ADA), queue.waits()) == ([], [], {})
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("scope", [{}, {"queue": "bulk"}, {"tenant": "acme"}])
def test_only_mail_that_is_due_and_not_paused_is_overdue(queue, scope):
    queue.enqueue("hi", to=ADA, send_at=timedelta(hours=1))
    late = queue.get(queue.enqueue("hi", to=ADA, queue="bulk", tenant="acme").id)
    queue.driver.swap(late, replace(late, at=late.at - 600))
    assert queue.waits() == {"default": 0, "bulk": pytest.approx(630, abs=31)}
    with pytest.raises(JobOverdueError, match="s in bulk"):
        queue.ping(max_wait=300)
    queue.pause(**scope)
    queue.ping(max_wait=300)
