import re

import pytest

from studio.worker import Code, Event, Record, State
from studio.worker.core.policy import DAY, REMEDIES, RetryPolicy
from studio.worker.errors import AttemptError
from studio.worker.jobs.audit import MAX_EVENTS
from tests.support.needs import REPOSITORY

POLICY = RetryPolicy()


def history(code, most=5000, **facts):
    """The record after each run of a job that always ends the same way."""
    records = [Record("a", "{}", trail=(Event("queued", 0),))]
    while not records[-1].state.finished and len(records) <= most:
        records.append(
            POLICY.settle(records[-1], AttemptError(code, **facts), records[-1].at, None)
        )
    return records[1:]


def test_every_code_has_a_remedy_and_a_row_in_the_docs():
    page = (REPOSITORY / "docs" / "queue-reference.md").read_text(encoding="utf-8")
    table = page.partition("## Error codes")[2].partition("\n## ")[0]
    assert set(REMEDIES) == set(Code) == set(re.findall(r"(?m)^\| `(\w+)`", table))


@pytest.mark.parametrize(("tries", "delay"), [(1, 30), (2, 60), (5, 480), (5000, 4 * 3600)])
def test_backoff_doubles_up_to_a_cap_with_jitter(tries, delay):
    delays = {POLICY.backoff(tries) for _ in range(50)}
    assert len(delays) > 1
    assert 0.75 * delay <= min(delays) <= max(delays) <= 1.25 * delay


def test_retries_end_with_the_content_kept():
    records = history(Code.TEMPORARY)
    assert [record.attempts for record in records] == list(range(1, 13))
    assert (records[-1].state, records[-1].body) == (State.FAILED, "{}")


@pytest.mark.parametrize("code", [Code.THROTTLED, Code.SMTP_SETUP])
def test_deferrals_are_free_a_bounded_number_of_times(code):
    assert [record.attempts for record in history(code)] == [0] * 30 + list(range(1, 13))


@pytest.mark.parametrize("code", [Code.NEWER_VERSION, Code.UNKNOWN_KEY, Code.TEMPLATE_NOT_FOUND])
def test_an_unreadable_job_waits_a_day_and_spends_nothing(code):
    last = history(code)[-1]
    assert (last.state, last.at, last.attempts) == (State.FAILED, DAY, 0)


def test_waiting_for_the_operator_has_no_end_but_the_trail_does():
    last = history(Code.SMTP_SETUP, most=500, is_circuit_open=True)[-1]
    assert (last.state, last.attempts, last.deferrals) == (State.WAITING, 0, 0)
    assert (len(last.trail), last.trail[0].kind) == (MAX_EVENTS, "queued")


def test_time_spent_in_doubt_does_not_shorten_a_hold():
    doubted = history(Code.REJECTED, most=2, is_circuit_open=True, wait=DAY)[-1]
    held = POLICY.settle(doubted, AttemptError(Code.TEMPLATE_NOT_FOUND), doubted.at, None)
    assert held.state is State.WAITING
