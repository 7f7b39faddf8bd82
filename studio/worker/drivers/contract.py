"""The tests that every driver must pass. They need pytest.

from studio.worker.drivers.contract import DriverContract

class TestMyDriver(DriverContract):
    @pytest.fixture
    def driver(self):
        with closing(MyDriver("mine://an-empty-store")) as driver:
            yield driver
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import pytest

from renderers import RenderedEmail
from studio.worker import Event, KeyConflictError, MailQueue, QueueConfigError, generate_key
from studio.worker.drivers.protocol import CLAIM_BYTES, Driver
from studio.worker.jobs.record import (
    DEDUPE_WINDOW,
    KEEP_FAILED_CONTENT,
    KEEP_TRAIL,
    Lease,
    Record,
    State,
)

LONG = 600.0
SHORT = 0.05
HELLO: dict[str, Any] = {"content": RenderedEmail("Hi", None, "Hello"), "to": "ada@example.com"}


class DriverContract:
    """Subclass it, with a `driver` fixture that gives a driver on an empty store."""

    #: The longest that the store may take to notice a job that is due or a lease that ran out.
    notice_seconds = 30.0

    def lend(self, driver: Driver, seconds: float = LONG, queue: str = "default") -> Lease:
        [lease] = self.eventually(lambda: driver.claim(queue, 1, seconds))
        assert isinstance(lease, Lease)
        return lease

    def ids(self, leases: list[Lease]) -> list[str]:
        return [lease.record.id for lease in leases]

    def eventually(self, ask: Callable[[], Any]) -> Any:
        deadline = time.monotonic() + self.notice_seconds
        while not (answer := ask()):
            assert time.monotonic() < deadline, "the store never got there"
            time.sleep(0.02)
        return answer

    def finish(self, driver: Driver, state: State, age: float = 0.0) -> Record:
        lease = self.lend(driver)
        record = lease.record.finished(state, Event("failed", time.time() - age))
        assert driver.write([lease.holding(record)], LONG) == [True]
        return record

    def test_a_record_comes_back_as_it_was_added(self, driver: Driver) -> None:
        trail = (Event("queued", 1.5), Event("deferred", 2.5, "temporary", "451", "b1"))
        record = waiting("a", '{"name":"Zoë 🎉 \\u0000","n":1.0}', tenant="t", priority=-3)
        record = replace(record, trail=trail, delivered=(0, 2), attempts=2, fingerprint="f")
        assert driver.add([record]) == [None]
        assert driver.get("a") == record
        assert driver.get("b") is None

    def test_a_body_is_only_text(self, driver: Driver) -> None:
        bodies = ['{"z": 1, "a": 10000000000000000000001}', "$body", '"\\/\'%s"', "é" * 10**6]
        records = [waiting(f"${place}", body) for place, body in enumerate(bodies)]
        driver.add(records)
        assert [driver.get(record.id) for record in records] == records

    def test_a_body_can_be_longer_than_16_mib(self, driver: Driver) -> None:
        record = waiting("a", "0123456" * 2_500_000)
        assert driver.add([record]) == [None]
        is_whole = self.lend(driver).record.body == record.body
        assert is_whole

    def test_ids_that_a_store_might_use_itself_are_only_ids(self, driver: Driver) -> None:
        records = [waiting(name) for name in ("0", "1", "meta", "wait", "events", "a:b")]
        assert driver.add(records) == [None] * 6
        assert [driver.get(record.id) for record in records] == records

    def test_a_taken_id_gives_the_old_record_in_any_queue(self, driver: Driver) -> None:
        first = waiting("a", '{"n":1}')
        assert driver.add([first, waiting("a", '{"n":2}')]) == [None, first]
        assert driver.add([waiting("a", queue="other"), waiting("b")]) == [first, None]
        assert driver.get("a") == first

    def test_one_of_many_racing_adds_wins(self, driver: Driver) -> None:
        with ThreadPoolExecutor(8) as pool:
            results = list(pool.map(lambda n: driver.add([waiting("a", attempts=n)]), range(8)))
        assert results.count([None]) == 1

    def test_a_foreign_transaction_is_refused(self, driver: Driver) -> None:
        with pytest.raises(QueueConfigError):
            driver.add([waiting("a")], object())
        assert driver.get("a") is None

    def test_jobs_are_lent_by_priority_then_oldest_first(self, driver: Driver) -> None:
        priorities = {"low": -100, "z": 0, "high": 100, "a": 0, "up": 1, "m": 0}
        driver.add([waiting(name, priority=priority) for name, priority in priorities.items()])
        leases = driver.claim("default", 4, LONG) + driver.claim("default", 4, LONG)
        assert [lease.record.id for lease in leases] == ["high", "up", "z", "a", "m", "low"]
        assert {(each.record.state, each.redelivered) for each in leases} == {("running", False)}

    def test_named_queues_are_apart(self, driver: Driver) -> None:
        driver.add([waiting("a", queue="bulk"), waiting("b", queue="urgent")])
        assert {"bulk", "urgent"} <= set(driver.queues())
        assert driver.claim("default", 5, LONG) == []
        assert [lease.record.id for lease in driver.claim("bulk", 5, LONG)] == ["a"]
        assert "bulk" in driver.queues()

    def test_a_job_is_lent_when_it_is_due_and_not_before(self, driver: Driver) -> None:
        soon = time.time() + 0.3
        driver.add([waiting("later", at=soon + LONG, priority=9), waiting("soon", at=soon)])
        assert self.lend(driver).record.id == "soon"
        assert time.time() >= soon - 0.01
        assert driver.claim("default", 1, LONG) == []

    def test_racing_claims_lend_each_job_once(self, driver: Driver) -> None:
        driver.add([waiting(f"job-{n}") for n in range(100)])
        with ThreadPoolExecutor(8) as pool:
            batches = list(pool.map(lambda _: driver.claim("default", 3, LONG), range(50)))
        # A claim that loses a race may lend fewer than it could have.
        batches.append(driver.claim("default", 100, LONG))
        lent = [lease.record.id for batch in batches for lease in batch]
        assert sorted(lent) == sorted(f"job-{n}" for n in range(100))

    def test_a_lapsed_job_is_lent_again_with_its_mark(self, driver: Driver) -> None:
        driver.add([waiting("a")])
        first = self.lend(driver)
        marked = first.record.after(Event("submitted", 1.0), submitted=True)
        assert driver.write([first.holding(marked)], SHORT) == [True]
        second = self.lend(driver)
        assert (second.record, second.redelivered) == (marked, True)

    @pytest.mark.parametrize("state", [State.RUNNING, State.WAITING, State.SENT, State.FAILED])
    def test_an_old_token_is_fenced_off(self, driver: Driver, state: State) -> None:
        driver.add([waiting("a")])
        old = self.lend(driver, SHORT)
        new = self.lend(driver)
        late = old.holding(replace(old.record, state=state, submitted=True, body=None))
        assert driver.write([late], LONG) == [False]
        assert driver.renew([old, new], LONG) == [False, True]
        assert driver.get("a") == new.record
        assert driver.write([late, new], LONG) == [False, True]

    @pytest.mark.parametrize("method", ["renew", "write"])
    def test_a_lease_that_is_extended_stays(self, driver: Driver, method: str) -> None:
        driver.add([waiting("kept"), waiting("dropped")])
        kept, _ = driver.claim("default", 2, 1.0)
        assert getattr(driver, method)([kept], LONG) == [True]
        lapsed = self.eventually(lambda: driver.claim("default", 2, LONG))
        assert [lease.record.id for lease in lapsed] == ["dropped"]

    def test_a_lease_that_ran_out_holds_until_the_job_is_lent_again(self, driver: Driver) -> None:
        driver.add([waiting("a")])
        lease = self.lend(driver, SHORT)
        time.sleep(3 * SHORT)
        sent = lease.record.finished(State.SENT, Event("sent", time.time()))
        assert driver.write([lease.holding(sent)], LONG) == [True]

    def test_a_job_that_is_put_back_ends_its_lease(self, driver: Driver) -> None:
        driver.add([waiting("a")])
        lease = self.lend(driver)
        back = replace(lease.record, state=State.WAITING, at=time.time() + 0.2, attempts=1)
        assert driver.write([lease.holding(back)], LONG) == [True]
        assert driver.get("a") == back
        assert driver.write([lease], LONG) == [False]
        again = self.lend(driver)
        assert time.time() >= back.at - 0.01
        assert (again.record.attempts, again.redelivered) == (1, False)

    @pytest.mark.parametrize("state", [state for state in State if state.finished])
    def test_a_finished_job_is_kept_and_never_lent(self, driver: Driver, state: State) -> None:
        driver.add([waiting("a")])
        record = self.finish(driver, state)
        assert driver.get("a") == record
        assert list(driver.records(state)) == [record]
        assert driver.counts() == {("default", state): 1}
        assert driver.claim("default", 1, LONG) == []

    def test_busy_means_due_or_running(self, driver: Driver) -> None:
        driver.add([waiting("later", at=time.time() + LONG)])
        assert not driver.busy("default")
        driver.add([waiting("now")])
        assert driver.busy("default")
        assert not driver.busy("other")
        self.lend(driver)
        assert driver.busy("default")
        assert driver.counts() == {("default", State.WAITING): 1, ("default", State.RUNNING): 1}

    def test_swap_needs_the_current_record(self, driver: Driver) -> None:
        old, new = waiting("a"), waiting("a", '{"n":2}', queue="other", attempts=1)
        driver.add([old])
        assert driver.swap(old, new)
        assert not driver.swap(old, replace(old, attempts=5))
        assert driver.claim("default", 1, LONG) == []
        running = self.lend(driver, queue="other").record
        assert running == replace(new, state=State.RUNNING)
        assert not driver.swap(new, old)
        assert not driver.swap(running, old)

    def test_purge_forgets_only_old_finished_jobs(self, driver: Driver) -> None:
        driver.add([waiting(name, at=1.0) for name in ("old", "new", "running", "waiting")])
        self.finish(driver, State.SENT, age=2 * LONG)
        self.finish(driver, State.SENT)
        self.lend(driver)
        driver.purge(time.time() - LONG)
        assert driver.get("old") is None
        assert sum(driver.counts().values()) == 3

    def test_a_job_is_found_by_each_recipient_until_it_is_gone(self, driver: Driver) -> None:
        ada, bo, cy = "a" * 32, "b" * 32, "c" * 32

        def found(*recipients: str) -> list[str]:
            return sorted(record.id for record in driver.find(recipients))

        later = waiting("later", queue="other", at=time.time() + LONG, recipients=(ada,))
        driver.add([waiting("both", recipients=(ada, bo, ada)), later, waiting("unknown")])
        assert (found(ada, bo), found(bo), found(cy)) == (["both", "later"], ["both"], [])
        sent = self.finish(driver, State.SENT, age=LONG)
        assert list(driver.find([bo])) == [sent]
        lease = self.lend(driver)
        learnt = lease.holding(replace(lease.record, recipients=(cy,)))
        assert driver.write([learnt], LONG) + driver.write([learnt], LONG) == [True, True]
        assert driver.swap(later, replace(later, queue="third", recipients=(cy,)))
        assert (found(ada), found(cy)) == (["both"], ["later", "unknown"])
        driver.purge(time.time())
        driver.add([waiting("both")])
        assert found(ada, bo) == found() == []

    def test_the_oldest_due_job_leaves_out_paused_and_running_ones(self, driver: Driver) -> None:
        def add(job_id: str, delay: float = 0.0, **fields: Any) -> float:
            """A time that is after the job before was due, and before this one is."""
            time.sleep(SHORT)
            before = time.time() - SHORT / 2
            driver.add([waiting(job_id, at=time.time() + delay, **fields)])
            return before

        add("later", LONG)
        assert driver.oldest_due("default") is None
        first = add("low", tenant="a", priority=-1)
        second = add("soon", SHORT / 2, tenant="b")
        time.sleep(SHORT)
        third = add("high", priority=1)
        assert first < (driver.oldest_due("default") or 0) < second
        assert second < (driver.oldest_due("default", {"a"}) or 0) < third
        assert driver.oldest_due("other") is None
        *_, lease = driver.claim("default", 3, LONG, {"a"})
        assert driver.oldest_due("default", {"a"}) is None
        assert first < (driver.oldest_due("default") or 0) < second
        driver.renew([lease], SHORT)
        assert second < self.eventually(lambda: driver.oldest_due("default", {"a"})) <= time.time()

    def test_turns_are_spaced_for_each_server(self, driver: Driver) -> None:
        waits = [driver.reserve("one", 1000, 2500) for _ in range(5)]
        assert waits == pytest.approx([0, 1000, 2000, 3000, 3000], abs=100)
        assert driver.reserve("two", 1000, 2500) == 0

    def test_a_cancelled_job_gives_up_its_key(self, driver: Driver) -> None:
        queue = MailQueue(driver)
        queue.cancel(queue.enqueue(**HELLO, key="k").id)
        again = queue.enqueue(**HELLO, key="k", subject="de")
        assert (again.duplicate, self.lend(driver).record.id) == (False, again.id)

    def test_a_key_is_one_job_until_the_window_has_passed(self, driver: Driver) -> None:
        queue = MailQueue(driver, keys=[generate_key()])
        job_id = queue.enqueue(**HELLO, key="k").id
        assert queue.enqueue(**HELLO, key="k").duplicate
        sent = self.finish(driver, State.SENT)
        assert queue.enqueue(**HELLO, key="k").duplicate
        with pytest.raises(KeyConflictError):
            queue.enqueue(**HELLO, key="k", subject="de")
        assert driver.swap(sent, replace(sent, at=sent.at - DEDUPE_WINDOW - 1))
        assert not queue.enqueue(**HELLO, key="k", subject="de").duplicate
        record = self.lend(driver).record
        assert record.id == job_id
        assert queue.keyring.open(record.id, record.body or "")["subject"] == "de"

    @pytest.mark.parametrize("state", [State.FAILED, State.DELIVERY_UNKNOWN])
    def test_a_failed_job_can_be_retried_after_its_key_is_used_again(
        self, driver: Driver, state: State
    ) -> None:
        queue = MailQueue(driver, keys=[generate_key()])
        queue.enqueue(**HELLO, key="k", subject="fr")
        self.finish(driver, state, age=DEDUPE_WINDOW + 60)
        assert not queue.enqueue(**HELLO, key="k", subject="de").duplicate
        assert driver.counts() == {("default", State.WAITING): 1, ("default", state): 1}
        [old] = queue.failed()
        queue.retry(old.id, unknown=True)
        lent = [self.lend(driver).record for _ in range(2)]
        jobs = [queue.keyring.open(record.id, record.body or "") for record in lent]
        assert [job["subject"] for job in jobs] == ["de", "fr"]

    def test_a_sent_job_leaves_no_content(self, driver: Driver) -> None:
        driver.add([waiting("a", '{"to":"ada@example.com"}')])
        self.finish(driver, State.SENT)
        assert MailQueue(driver).get("a").body is None

    def test_a_job_can_be_retried_and_cancelled(self, driver: Driver) -> None:
        queue = MailQueue(driver)
        queue.enqueue(**HELLO)
        failed = self.finish(driver, State.FAILED)
        queue.retry(failed.id)
        assert self.finish(driver, State.DELIVERY_UNKNOWN).body == failed.body
        queue.retry(failed.id, unknown=True)
        queue.cancel(failed.id)
        assert (queue.get(failed.id).state, queue.get(failed.id).body) == (State.CANCELLED, None)
        assert driver.claim("default", 1, LONG) == []
        assert driver.counts() == {("default", State.CANCELLED): 1}

    def test_a_sweep_drops_old_content_and_then_old_trails(self, driver: Driver) -> None:
        driver.add([waiting(name) for name in ("fresh", "week", "month")])
        for age in (0, KEEP_FAILED_CONTENT + 60, KEEP_TRAIL + 60):
            self.finish(driver, State.FAILED, age)
        queue = MailQueue(driver)
        queue.sweep()
        assert {record.id: record.body for record in queue.failed()} == {
            "fresh": "{}",
            "week": None,
        }

    def test_tenants_take_turns_within_a_priority(self, driver: Driver) -> None:
        for tenant, count in ("big", 30), ('Zoë "b"', 3), (None, 3):
            driver.add([waiting(f"{tenant}-{n}", tenant=tenant) for n in range(count)])
        driver.add([waiting("urgent", tenant="big", priority=1), waiting("low", priority=-1)])
        first, *rest = [
            lease.record
            for limit in (1, 1, 1, 4, 4)
            for lease in driver.claim("default", limit, LONG)
        ]
        assert first.id == "urgent"
        for tenant in 'Zoë "b"', None:
            assert [r.id for r in rest if r.tenant == tenant] == [f"{tenant}-{n}" for n in range(3)]
        assert self.ids(driver.claim("default", 99, LONG))[-2:] == ["big-29", "low"]

    def test_a_job_that_becomes_due_takes_its_tenants_turn(self, driver: Driver) -> None:
        driver.add([waiting(f"big-{n}", tenant="big") for n in range(30)])
        driver.add([waiting("soon", tenant="small", at=time.time() + SHORT)])
        time.sleep(3 * SHORT)
        assert "soon" in self.ids(driver.claim("default", 4, LONG))

    def test_a_skipped_tenant_is_passed_over_and_not_lost(self, driver: Driver) -> None:
        driver.add([waiting(f"a-{n}", tenant="a", priority=5) for n in range(5)])
        driver.add([waiting("b", tenant="b")])
        [lease] = driver.claim("default", 3, LONG, {"a"})
        driver.write([lease.holding(lease.record.finished(State.SENT, Event("sent", 1.0)))], LONG)
        assert (lease.record.id, driver.claim("default", 3, LONG, {"a"})) == ("b", [])
        assert (driver.busy("default", {"a"}), driver.busy("default")) == (False, True)
        assert len(list(driver.records(State.WAITING))) == 5
        assert self.ids(driver.claim("default", 9, LONG)) == [f"a-{n}" for n in range(5)]

    def test_a_claim_is_bounded_in_bytes(self, driver: Driver) -> None:
        driver.add([waiting(name, "x" * (CLAIM_BYTES * 2 // 3)) for name in "abc"])
        assert [len(driver.claim("default", 8, LONG)) for _ in range(2)] == [2, 1]

    def test_a_job_brings_the_rest_of_its_digest(self, driver: Driver) -> None:
        later = time.time() + LONG
        driver.add([waiting("a", digest="d1"), waiting("other", digest="d2", at=later)])
        driver.add([waiting("b", digest="d1"), waiting("c", digest="d1", at=later)])
        assert sorted(self.ids(driver.claim("default", 1, LONG))) == ["a", "b", "c"]
        driver.add([waiting("late", digest="d1")])
        assert self.ids(driver.claim("default", 8, LONG)) == ["late"]

    def test_racing_claims_do_not_split_a_digest(self, driver: Driver) -> None:
        driver.add([waiting(f"job-{n}", digest=f"d{n // 12}") for n in range(48)])
        with ThreadPoolExecutor(4) as pool:
            batches = list(pool.map(lambda _: driver.claim("default", 2, LONG), range(8)))
        assert sum(map(len, batches)) == 48
        assert sum(len({lease.record.digest for lease in batch}) for batch in batches) == 4

    def test_many_swaps_are_each_answered(self, driver: Driver) -> None:
        old = [waiting(name) for name in "abc"]
        driver.add([old[0], replace(old[1], attempts=1), old[2]])
        new = [each.finished(State.CANCELLED, Event("cancelled", time.time())) for each in old]
        assert driver.swap_many(list(zip(old, new, strict=True))) == [True, False, True]
        assert self.ids(driver.claim("default", 8, LONG)) == ["b"]

    def test_a_queue_with_no_unfinished_job_is_not_listed(self, driver: Driver) -> None:
        driver.add([waiting("a"), waiting("b", queue="later", at=time.time() + LONG)])
        self.finish(driver, State.SENT)
        assert driver.queues() == ["later"]

    def test_notes_are_kept_by_kind_until_they_expire(self, driver: Driver) -> None:
        texts = {"a b": "", "$é:id": '{"Zoë": "$x"}'}
        driver.set_notes("one", {**texts, "gone": "x"}, None)
        driver.set_notes("one", {"gone": None, "never": None}, None)
        driver.set_notes("one", {"brief": "x"}, SHORT)
        driver.set_notes("ones", {"a b": "other", "extended": "x"}, LONG)
        self.eventually(lambda: driver.notes("one") == texts)
        driver.purge(0)
        assert driver.notes("one", ["a b", "brief", "extended"]) == {"a b": ""}
        assert (driver.notes("one", []), len(driver.notes("ones"))) == ({}, 2)

    def test_a_turn_from_a_slower_rate_holds_nobody_up(self, driver: Driver) -> None:
        assert driver.reserve("one", 1000, 30) == 0
        assert driver.reserve("one", 0.01, 30) <= 0.01

    def test_a_turn_from_before_the_clock_went_back_is_forgotten(self, driver: Driver) -> None:
        assert [driver.reserve("one", 3600, 9000) for _ in range(2)][1] > 3000
        assert driver.reserve("one", 0.01, 30) == 0

    def test_a_wait_ends_when_a_job_comes(self, driver: Driver) -> None:
        def idle() -> list[Lease]:
            while not (leases := driver.claim("default", 1, LONG)):
                driver.wait(["default"], self.notice_seconds)
            return leases

        driver.add([waiting("later", at=time.time() + LONG)])
        with ThreadPoolExecutor(1) as pool:
            woken = pool.submit(idle)
            time.sleep(0.3)
            driver.add([waiting("a")])
            assert self.ids(woken.result(self.notice_seconds / 2)) == ["a"]


def waiting(job_id: str, body: str = "{}", **fields: Any) -> Record:
    return Record(job_id, body, **{"at": time.time() - 1, **fields})
