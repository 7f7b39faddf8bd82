"""How much stops when a server refuses, and what that costs the jobs."""

import itertools
import json
import time
from dataclasses import replace

import pytest
from click.testing import CliRunner

from renderers import RenderedEmail
from studio.cli import main
from studio.mail import CircuitOpenError, Failover, Message
from studio.worker import Code, MailQueue, State, courier
from studio.worker.core.diagnosis import diagnose
from studio.worker.core.policy import RetryPolicy
from tests.support.providers import Reply, provider
from tests.support.proxy import delayed
from tests.support.rig import ADA, SECRET
from tests.support.servers import closed_port, wait_for
from tests.support.smtp import DROP, Stall, smtp_server

pytestmark = pytest.mark.slow

#: Its pauses start at 50 ms.
BRISK = RetryPolicy(first_delay=0)


@pytest.fixture(autouse=True)
def short_bursts(monkeypatch):
    monkeypatch.setattr(courier, "BURST_OUTAGE_SECONDS", 0.3)


def backlog(rig, count=30, **fields):
    return [rig.add(to=f"{number}@example.com", **fields) for number in range(count)]


def spent(rig):
    records = [record for state in State for record in rig.queue.driver.records(state)]
    return sum(each.attempts - (each.state is State.SENT) + each.deferrals for each in records)


def always(at, answer):
    return lambda step, value: answer if step == at else None


@pytest.mark.parametrize(
    ("step", "answer"),
    [
        ("DATA", "550 5.4.5 Daily user sending limit exceeded."),
        ("DOT", "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException"),
        ("DOT", "550 5.2.252 Sender throttled due to continuous mailbox full errors"),
        ("RCPT", "554 5.7.1 Relay access denied"),
        ("DOT", "554 Transaction failed: Sending paused for this account."),
        ("RCPT", "450 4.2.1 Peak SMTP relay limit exceeded for customer."),
        ("CONNECT", "421 4.7.0 Too many connections"),
        # Words that are more often said of one recipient or message.
        ("RCPT", "550 Requested action not taken: mailbox unavailable"),
        ("RCPT", "550 5.7.1 Inactive user: your subscription has ended"),
        ("DOT", "554 5.7.1 Account blocked for malware"),
        ("DOT", "554 5.2.2 mailbox full"),
        # Words that nobody has seen.
        ("DOT", "552 Konto gesperrt"),
        ("DOT", "554 5.0.0 Konto gesperrt"),
        ("RCPT", "550 Computer says no"),
        ("MAIL", "451 4.3.0 Prova més tard"),
    ],
)
def test_a_refusal_of_everything_rests_the_transport_and_costs_nothing(rig, step, answer, caplog):
    backlog(rig)
    rig.server.script = always(step, answer)
    rig.run(concurrency=4, policy=BRISK)
    assert (rig.counts(), spent(rig)) == ({"waiting": 30}, 0)
    [rest] = rig.queue.resting()
    assert answer in rest.reason
    assert f"{rig.server.url} is resting" in caplog.text

    rig.server.script = None
    with rig.running(concurrency=4):
        wait_for(lambda: rig.counts() == {"sent": 30})
    assert (len(rig.server.messages), spent(rig), rig.queue.resting()) == (30, 0, [])


REFUSALS = [
    "550 5.4.1 Recipient address rejected: Access denied",
    "554 5.7.1 Relay access denied",
    "550 Sender verify failed",
    "450 4.7.1 Rate limit exceeded for this domain",
    "451 Prova més tard",
]


def refusing(words, step="RCPT"):
    """Refuse all but the addresses that start with "good"."""

    def script(at, value):
        if at == step:
            to = value if step == "RCPT" else value.recipients[0]
            if not to.startswith("good"):
                return words if words is DROP else words.format(to=to)
        return None

    return script


@pytest.mark.parametrize(
    ("step", "words"),
    [
        *(("RCPT", words) for words in REFUSALS),
        ("RCPT", "421 4.7.28 Rate limited for this domain"),
        ("RCPT", "451 Too many connections to that domain"),
        ("DOT", "554 No"),
        ("DOT", "421 No"),
        ("DOT", "552 {to}: no quota"),
        ("DOT", "552 User has exceeded storage quota"),
        ("DOT", "550 Recipient account is suspended"),
        ("DOT", "554 Message rejected: recipient is not verified"),
        ("DOT", "554 5.7.1 The complaint rate of this campaign is too high"),
        ("DOT", "550 Sending is disabled for that domain"),
        ("DOT", "450 Daily limit for this mailbox reached"),
        ("DOT", "550 Sender denied by the recipient"),
        ("DOT", "451 Too many connections to that domain"),
        ("RCPT", DROP),
    ],
)
def test_good_mail_waits_for_no_pause_behind_refused_addresses(rig, monkeypatch, step, words):
    monkeypatch.setattr(RetryPolicy, "first_pause", 300)
    backlog(rig, 60)
    rig.add(to="good@example.com")
    rig.server.script = refusing(words, step)
    with rig.running(concurrency=4):
        wait_for(lambda: rig.server.messages)


def test_a_burst_fails_the_refused_addresses_once_good_mail_has_gone(rig):
    jobs = backlog(rig, 200)
    for number in range(5):
        rig.add(to=f"good{number}@example.com")
    rig.server.script = refusing(REFUSALS[0])
    rig.run(policy=BRISK)
    assert (rig.counts(), rig.queue.resting()) == ({"sent": 5, "failed": 200}, [])
    assert rig.story(jobs[0])[:2] == ["failed rejected", "deferred rejected"]
    assert REFUSALS[0] in rig.queue.audit(jobs[0])[-1].detail


def test_refusals_that_were_under_way_beside_good_mail_do_not_keep_the_others_waiting(rig):
    backlog(rig, 30)
    rig.add(to="good@example.com")
    rig.server.script = refusing(REFUSALS[0])
    with delayed(rig.server.port, 0.005) as port:
        rig.urls = [f"smtp://127.0.0.1:{port}"]
        with rig.running(concurrency=12, policy=BRISK):
            wait_for(lambda: rig.counts() == {"sent": 1, "failed": 30})


def test_a_quota_in_unknown_words_fails_nothing_however_often_it_runs_out(rig):
    jobs = backlog(rig, 40)
    allowed = 0
    rig.server.script = lambda step, _: (
        "550 Computer says no" if step == "RCPT" and len(rig.server.messages) >= allowed else None
    )
    with rig.running(policy=BRISK):
        wait_for(lambda: all(map(rig.story, jobs)))
        for allowed in (0, 10, 20):
            wait_for(lambda n=allowed: len(rig.server.messages) == n and rig.queue.resting())
        allowed = 40
        wait_for(lambda: rig.counts() == {"sent": 40})


def test_a_quota_that_new_mail_uses_up_fails_none_of_the_backlog(rig, monkeypatch):
    monkeypatch.setattr(RetryPolicy, "first_pause", 0.5)
    jobs, allowed = backlog(rig, 10), 0
    rig.server.script = lambda step, _: (
        "550 Computer says no" if step == "RCPT" and len(rig.server.messages) >= allowed else None
    )
    with rig.running(policy=BRISK):
        wait_for(lambda: all(len(rig.story(job)) >= 2 for job in jobs))
        urgent = [{"template": "hi", "context": {"name": "x"}, "to": ADA, "priority": 1}] * 3
        allowed = 1
        rig.queue.enqueue_many(urgent)
        wait_for(lambda: rig.server.messages and rig.counts() == {"sent": 1, "waiting": 12})
        allowed = 13
        wait_for(lambda: rig.counts() == {"sent": 13})


@pytest.mark.parametrize("count", [1, 4])
@pytest.mark.parametrize("step", ["RCPT", "DOT"])
def test_a_refusal_in_unknown_words_fails_no_backlog_however_small(rig, step, count):
    backlog(rig, count)
    rig.server.script = always(step, "554 5.7.0 Konto gesperrt")
    rig.run()
    assert (rig.counts(), spent(rig)) == ({"waiting": count}, 0)
    rig.server.script = None
    with rig.running():
        wait_for(lambda: rig.counts() == {"sent": count})


@pytest.mark.parametrize(
    "words",
    [
        "554 5.7.1 Sender address not verified",
        "550 The from address does not match a verified Sender Identity",
        "451 4.7.1 Daily sending limit exceeded",
        "550 5.7.1 Daily user sending quota exceeded",
    ],
)
def test_a_small_backlog_goes_by_the_spare_after_words_that_hint_at_the_account(rig, words):
    backlog(rig, 2)
    rig.server.script = always("DOT", words)
    with smtp_server() as spare:
        rig.urls.append(spare.url)
        rig.run()
        assert (rig.counts(), len(spare.messages)) == ({"sent": 2}, 2)


@pytest.mark.parametrize(
    ("words", "state"), [("550 Computer says no", "failed"), ("550 5.4.5 Daily limit", "waiting")]
)
def test_bursts_that_never_learn_whose_fault_it_is_give_up_in_the_end(rig, words, state):
    job = rig.add()
    rig.server.script = always("DOT", words)
    for _ in range(2):
        rig.run(policy=RetryPolicy(first_delay=0.3, max_doubt=0.2))
        time.sleep(max(rig.queue.get(job).at - time.time(), 0))
    assert rig.counts() == {state: 1}


@pytest.mark.parametrize(
    "words", [REFUSALS[0], "550 Mailbox unavailable", "554 5.7.1 Spam", "550 <{to}>: nein"]
)
def test_a_lone_refusal_that_blames_the_mail_fails_it_at_once(rig, words):
    rig.add()
    rig.server.script = refusing(words)
    rig.run()
    assert (rig.counts(), rig.queue.resting()) == ({"failed": 1}, [])


def test_a_job_that_was_not_tried_is_not_given_up_for_anothers_refusal(rig):
    rig.server.script = always("DOT", "550 Computer says no")
    errors = []
    with Failover([rig.server.url], first_pause=300) as failover:
        email = RenderedEmail("Hi", None, "Hi", sender="shop@example.org")
        for _ in range(2):
            with pytest.raises(CircuitOpenError) as caught:
                failover.send(Message.compose(email, to=ADA, message_id="same"))
            errors.append(diagnose(caught.value, False).code)
    assert errors == [Code.REJECTED, Code.TEMPORARY]


def test_a_providers_words_about_one_message_hold_up_no_other(rig, monkeypatch):
    monkeypatch.setattr(RetryPolicy, "first_pause", 300)
    backlog(rig, 2)
    with provider("resend") as api:
        api.next(Reply(422, {"message": "The tag 'interest rate' is not allowed"}))
        rig.urls = [api.url]
        with rig.running():
            wait_for(lambda: rig.counts() == {"waiting": 1, "sent": 1})


def test_a_rate_limit_in_any_words_is_not_offered_the_whole_backlog_each_time(rig):
    jobs, allowed, refused = backlog(rig, 100), 0, []

    def limit(step, _):
        if step == "DOT" and len(rig.server.messages) >= allowed:
            refused.append(step)
            return "451 4.7.1 Rate limit exceeded"
        return None

    rig.server.script = limit
    with rig.running(policy=BRISK):
        wait_for(lambda: all(map(rig.story, jobs)))
        refused.clear()
        allowed = 10
        wait_for(lambda: len(rig.server.messages) == 10)
        tries = {job: len(rig.story(job)) for job in jobs}
        wait_for(lambda: sum(len(rig.story(job)) > tries[job] for job in jobs) >= 89)
    assert len(refused) < 30


def test_a_refusal_that_never_repeats_its_words_fails_no_backlog(rig):
    backlog(rig)
    words = (f"550 Reference {'x' * number}" for number in itertools.count())
    rig.server.script = lambda step, _: next(words) if step == "RCPT" else None
    rig.run()
    assert (rig.counts(), spent(rig)) == ({"waiting": 30}, 0)


def test_a_blocked_account_gets_each_job_once_and_then_only_probes(rig):
    backlog(rig, 50)
    good = rig.add(to="good@example.com")
    tried = []
    rig.server.script = lambda step, to: tried.append(to) or "550 No" if step == "RCPT" else None
    with rig.running(policy=BRISK):
        wait_for(lambda: len(rig.story(good)) >= 3)
        assert len(set(tried)) == 51 and len(tried) < 100
        rig.server.script = refusing(REFUSALS[0])
        wait_for(lambda: rig.queue.get(good).state is State.SENT)


def test_a_running_worker_probes_with_back_off_and_then_goes_on(rig, caplog):
    backlog(rig)
    probes = []

    def quota(step, _):
        if step == "MAIL" and len(probes) < 5:
            probes.append(time.monotonic())
            return "550 5.4.5 Daily sending quota exceeded"
        return None

    rig.server.script = quota
    with rig.running(policy=BRISK):
        wait_for(lambda: rig.counts() == {"sent": 30})
    assert probes[-1] - probes[0] >= 0.05 * 2**3
    assert (spent(rig), rig.queue.resting()) == (0, [])
    assert "takes mail again" in caplog.text


def test_queue_stats_says_what_is_resting_and_why(rig, tmp_path):
    url = f"sqlite:///{tmp_path}/mail.db"
    rig.server.script = always("DATA", "550 5.4.5 Daily limit")
    with MailQueue(url) as rig.queue:
        rig.add()
        rig.run()
    text, data = (
        CliRunner().invoke(main, ["queue", "stats", "--queue", url, *options]).stdout
        for options in ([], ["--json"])
    )
    assert "is resting" in text and "550 5.4.5 Daily limit" in text
    assert json.loads(data)["resting"][0]["transport"] == rig.server.url


def test_a_list_of_dead_addresses_rests_nothing(rig):
    backlog(rig)
    rig.server.script = always("RCPT", "550 5.1.1 Whatever the words")
    rig.run(concurrency=4)
    assert (rig.counts(), rig.queue.resting()) == ({"failed": 30}, [])


def test_messages_that_are_still_refused_once_others_go_through_fail(rig):
    backlog(rig, 6, name="spam")
    rig.server.script = lambda step, got: (
        "554 No" if step == "DOT" and b"spam" in got.data else None
    )
    with rig.running(policy=BRISK):
        wait_for(rig.queue.resting)
        rig.add(name="ham")
        wait_for(lambda: rig.counts() == {"sent": 1, "failed": 6})


def test_a_failed_job_is_not_brought_back_after_its_tenant_was_cancelled(rig):
    rig.server.script = always("RCPT", "550 Mailbox unavailable")
    with rig.running(policy=BRISK):
        backlog(rig, 2, tenant="acme")
        backlog(rig, 1, tenant="globex")
        wait_for(lambda: rig.counts() == {"failed": 3})
        rig.queue.cancel_all(tenant="acme")
        backlog(rig, 2, tenant="acme")
        wait_for(rig.queue.resting)
        rig.server.script = None
        wait_for(lambda: rig.counts() == {"failed": 2, "sent": 3})


def test_a_sender_that_is_not_verified_waits_while_others_go_on(rig):
    backlog(rig, 10, sender="new@example.net")
    backlog(rig, 10)
    words = "554 Message rejected: Email address is not verified: new@example.net"
    rig.server.script = lambda step, got: words if step == "DOT" and "new" in got.sender else None
    rig.run(concurrency=4)
    assert (rig.counts(), spent(rig)) == ({"waiting": 10, "sent": 10}, 0)
    assert [rest.sender_domain for rest in rig.queue.resting()] == ["example.net"]


def test_a_server_that_stops_answering_is_not_given_each_job(rig):
    backlog(rig, 60)
    rig.server.script = always("RCPT", Stall())
    rig.urls = [f"{rig.server.url}?timeout=0.1"]
    with smtp_server() as spare:
        rig.urls.append(spare.url)
        with rig.running():
            wait_for(lambda: len(spare.messages) == 60)
    assert rig.server.connections < 30


def test_a_few_lost_replies_lead_to_a_rest(rig):
    backlog(rig, 100)
    rig.server.script = always("DOT", DROP)
    rig.run(concurrency=4)
    assert 3 <= rig.counts()["delivery_unknown"] == 100 - rig.counts()["waiting"] <= 6


def test_a_limit_on_connections_is_kept_to_at_no_cost(rig):
    backlog(rig, 60)

    def three_at_most(step, _):
        if step == "MAIL" and len(rig.server._open) > 3:
            return "432 4.3.2 Concurrent connections limit exceeded."
        return Stall(0.005) if step == "DATA" else None

    rig.server.script = three_at_most
    with rig.running(concurrency=8, policy=BRISK):
        wait_for(lambda: rig.counts() == {"sent": 60})
    assert spent(rig) == 0
    assert 3 < rig.server.connections < 30


@pytest.mark.parametrize(
    "answer", ["451 Authentication failed: Maximum credits exceeded", "454 4.7.0 Later", "535 No"]
)
def test_a_refused_login_is_not_hammered(rig, answer):
    backlog(rig)
    with smtp_server(login=("user", SECRET)) as server:
        rig.urls = [server.url.replace("//", f"//user:{SECRET}@")]
        server.script = always("AUTH", answer)
        rig.run(concurrency=2)
        assert 1 <= len(server.logins) <= 2
        assert (rig.counts(), spent(rig)) == ({"waiting": 30}, 0)


@pytest.mark.parametrize("answer", ["530 5.7.0 Authentication required", "554 Relay access denied"])
def test_what_is_said_of_one_recipient_holds_up_only_that_job(rig, answer):
    odd = rig.add(to=ADA)
    backlog(rig)
    rig.server.script = lambda step, to: answer if (step, to) == ("RCPT", ADA) else None
    rig.run(policy=RetryPolicy(first_delay=0.2))
    assert rig.counts() == {"waiting": 1, "sent": 30}
    assert rig.queue.get(odd).attempts == 0


def test_the_next_transport_takes_over_while_one_is_down_or_resting(rig):
    jobs = backlog(rig)
    rig.server.next("DOT", *[None] * 10, "550 5.4.5 Daily limit")
    with closed_port() as port, provider("postmark") as api:
        rig.urls = [f"smtp://127.0.0.1:{port}", rig.server.url, api.url]
        rig.run()
    arrived = [each.recipients[0] for each in (*rig.server.messages, *api.messages)]
    assert sorted(arrived) == sorted(f"{number}@example.com" for number in range(30))
    assert (rig.counts(), spent(rig)) == ({"sent": 30}, 0)
    assert rig.queue.audit(jobs[10])[-1].detail == "taken by postmark:// as id-1"


def test_a_message_whose_fate_is_unknown_goes_to_no_other_transport(rig):
    backlog(rig, 10)
    rig.server.script = always("DOT", DROP)
    with smtp_server() as spare:
        rig.urls.append(spare.url)
        rig.run()
    arrived = [each.recipients[0] for each in (*rig.server.messages, *spare.messages)]
    assert len(set(arrived)) == len(arrived) == 10
    assert rig.counts()["delivery_unknown"] == len(rig.server.messages) < 10


def test_retry_after_is_honoured_and_the_jobs_id_is_the_idempotency_key(rig):
    job, times = rig.add(), []
    with provider("resend") as api:
        later = iter([replace(api.REPLIES["throttled"], headers={"Retry-After": 1})])
        api.script = lambda _: times.append(time.monotonic()) or next(later, None)
        rig.urls = [api.url]
        with rig.running(policy=BRISK):
            wait_for(lambda: api.messages)
    assert times[1] - times[0] >= 1
    assert [each["Idempotency-Key"] for each in api.requests] == [job, job]


def test_each_transport_has_its_own_rate(rig):
    rig.urls = ["smtp://127.0.0.1:1?rate=3", "smtp://127.0.0.1:2", "resend://a", "resend://b"]
    rates = (rig.worker(rate=rate).courier.rates.values() for rate in (None, 5))
    assert [[rate.per_second for rate in each] for each in rates] == [[3, 0, 10, 10], [3, 5, 5, 5]]
