"""A real store and worker, driven through every feature in any order, against a small model.

For a long run with new seeds: MODEL_EXAMPLES=1000 pytest tests/studio/worker/test_model.py
"""

import os
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import timedelta

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from renderers import MemoryLoader, Renderer
from studio.mail.delivery import reference
from studio.mail.transports.providers.events import ProviderEvent
from studio.worker import JobStateError, MailQueue, QueueUnavailableError, State
from studio.worker.core.policy import RetryPolicy
from studio.worker.drivers import open_driver
from tests.support import workers
from tests.support.rig import ADA, BO, CY
from tests.support.smtp import smtp_server
from tests.support.stores import SERVERS

pytestmark = pytest.mark.slow

TEMPLATE = (
    "---\nsubject: Hi\nfrom: shop@example.org\n---\n"
    "{% for job in digest | default([{'number': number}]) %}{{ job.number | check }} {% endfor %}"
)
POLICY = RetryPolicy(first_delay=0, max_redeliveries=1000)

addresses = st.sampled_from([ADA, BO, CY])
queues = st.sampled_from(["news", "default"])
tenants = st.sampled_from(["acme", None, "globex"])
scopes = st.tuples(st.none() | queues, tenants)
rarely = st.sampled_from([False, False, False, True])
picks = st.integers(0, 30)


@dataclass(eq=False)
class Expected:
    """What the model knows of one job."""

    number: int
    fields: dict
    to: list
    #: The same for jobs that go out as one email. None for a job that is no digest's.
    digest: tuple | None
    id: str = ""
    #: A job's state, or `spooled`.
    state: str = "waiting"
    #: Its worker died after the handover began.
    is_in_doubt: bool = False
    #: `cancel_all` came while a dead worker held it.
    is_to_cancel: bool = False
    #: The Message-ID under which it was last handed over.
    email: str | None = None
    fates: dict = field(default_factory=dict)
    trail: tuple = ()

    def is_in(self, scope):
        queue, tenant = scope
        return queue in (None, self.fields["queue"]) and tenant in (None, self.fields["tenant"])


class Connection:
    """A driver as one process sees it, when the store is down or the process is about to die."""

    def __init__(self, driver):
        self.driver = driver
        self.is_down = False
        #: A dying worker records no outcome, and only this many handovers.
        self.handovers_left = None
        self.claimed = []

    def __getattr__(self, name):
        def call(*arguments, **options):
            if self.is_down:
                raise QueueUnavailableError("down")
            return getattr(self.driver, name)(*arguments, **options)

        return call

    def claim(self, *arguments):
        leases = self.driver.claim(*arguments)
        self.claimed += leases
        return leases

    def write(self, leases, seconds):
        if self.handovers_left is None:
            return self.driver.write(leases, seconds)
        marks = [each for each in leases if each.record.submitted]
        allowed = [
            each
            for each in leases
            if each.record.state is State.RUNNING and (self.handovers_left or each not in marks)
        ]
        self.handovers_left -= any(each in allowed for each in marks)
        stored = iter(self.driver.write(allowed, seconds) if allowed else [])
        return [each in allowed and next(stored) for each in leases]

    def busy(self, *arguments):
        return self.handovers_left is None and self.driver.busy(*arguments)

    def close(self):
        pass


class Queue(RuleBasedStateMachine):
    def __init__(self, new_store, server):
        super().__init__()
        self.stack = ExitStack()
        self.folder = self.stack.enter_context(tempfile.TemporaryDirectory())
        self.driver = open_driver(new_store(self.folder))
        self.stack.callback(self.driver.close)
        self.server = server
        server.script = self.answer
        server.messages.clear()
        self.renderer = Renderer(MemoryLoader({"hi.txt": TEMPLATE}), helpers={"check": self.check})

        self.jobs = []
        self.paused = set()
        #: Each reason, by address, named queue and tenant. The tenant "" is that of jobs with none.
        self.suppressed = {}
        #: The jobs that cannot be rendered, and the addresses that are refused for good or once.
        self.broken, self.dead, self.greylisted = set(), set(), set()
        self.links = []
        #: By Message-ID: the jobs in that email, and the provider's reports on each recipient.
        self.contents, self.reports = {}, defaultdict(list)
        self.secret = "secret"
        self.start()
        self.operator.ping()

    def start(self):
        self.operator = self.open(self.driver)
        self.application = self.open(Connection(self.driver), f"sqlite:///{self.folder}/spool.db")
        self.stack.callback(self.application.close)

    def open(self, driver, fallback=None):
        pages = "https://example.org"
        return MailQueue(driver, id_secret=self.secret, pages_url=pages, fallback=fallback)

    def teardown(self):
        self.stack.close()

    def check(self, number):
        return int("broken") if number in self.broken else number

    def answer(self, step, address):
        if step == "RCPT" and address.lower() in self.dead:
            return "550 5.1.1 No such user"
        if step == "RCPT" and address.lower() in self.greylisted:
            self.greylisted.remove(address.lower())
            return "450 4.2.1 Mailbox busy"
        return None

    def stored(self):
        return [job for job in self.jobs if job.state != "spooled"]

    def pick(self, number, *states):
        jobs = [job for job in self.stored() if job.state in states] or self.stored()
        return jobs[number % len(jobs)]

    # The application.

    @initialize(
        to=st.sampled_from([[ADA], [ADA, BO]]),
        queue=queues,
        tenant=tenants,
        trouble=st.sampled_from(["none", "refused", "broken", "in doubt", "held"]),
    )
    def begin(self, to, queue, tenant, trouble):
        """With a digest, often in a state that random steps would seldom reach."""
        for _ in range(3):
            self.enqueue(to, queue, tenant, "post", trouble == "broken", False, False)
        self.dead |= {ADA} if trouble == "refused" else set()
        if trouble in ("in doubt", "held"):
            self.die(trouble == "in doubt")
        if trouble not in ("none", "held"):
            self.work(1)

    @rule(
        to=st.lists(addresses, min_size=1, max_size=2, unique=True),
        queue=queues,
        tenant=tenants,
        digest=st.sampled_from(["post", None]),
        is_broken=rarely,
        is_later=rarely,
        is_down=rarely,
    )
    def enqueue(self, to, queue, tenant, digest, is_broken, is_later, is_down):
        number = len(self.jobs)
        fields = {
            "to": [each.title() if number % 2 else each for each in to],
            "queue": queue,
            "tenant": tenant,
            "digest": digest,
            "key": f"job-{number}",
            "unsubscribe": queue == "news" and len(to) == 1,
            "send_at": timedelta(days=1) if is_later and not digest else None,
        }
        together = digest and (frozenset(to), queue, tenant, self.secret)
        job = Expected(number, fields, to, together, state="spooled" if is_down else "waiting")
        self.application.driver.is_down = is_down
        result = self.application.enqueue("hi", {"number": number}, **fields)
        self.application.driver.is_down = False
        assert (result.spooled, result.duplicate) == (is_down, False)
        if not is_down:
            self.forwarded()
        job.id = result.id
        self.jobs.append(job)
        self.broken |= {number} if is_broken else set()

    @rule(pick=picks, is_broken=rarely, is_down=rarely)
    def enqueue_one_like_another(self, pick, is_broken, is_down):
        self.enqueue_like(self.pick(pick), is_broken, is_down)

    def enqueue_like(self, job, is_broken, is_down):
        same = (job.fields[name] for name in ("queue", "tenant", "digest"))
        self.enqueue(job.to[::-1], *same, is_broken, False, is_down)

    @rule(pick=picks)
    def repeat_a_key(self, pick):
        job = self.pick(pick)
        if job.fields["key"] and job.state != "cancelled":
            assert self.application.enqueue("hi", {"number": job.number}, **job.fields).duplicate
            self.forwarded()

    @precondition(lambda self: len(self.stored()) < len(self.jobs))
    @rule()
    def restart_the_application(self):
        self.application.close()
        self.start()
        self.application.stats()
        self.forwarded()

    def forwarded(self):
        for job in self.jobs:
            job.state = "waiting" if job.state == "spooled" else job.state

    # The operator.

    @rule(scope=scopes)
    def pause(self, scope):
        self.operator.pause(queue=scope[0], tenant=scope[1])
        self.paused.add(scope)

    @precondition(lambda self: self.paused)
    @rule()
    def resume(self):
        while self.paused:
            queue, tenant = self.paused.pop()
            assert self.operator.resume(queue=queue, tenant=tenant)

    @rule(pick=picks)
    def cancel(self, pick):
        job = self.pick(pick)
        if job.state in ("waiting", "failed", "delivery_unknown"):
            self.operator.cancel(job.id)
            job.state = "cancelled"
        else:
            with pytest.raises(JobStateError):
                self.operator.cancel(job.id)

    @rule(pick=picks, is_by_tenant=st.booleans(), is_followed=st.booleans())
    def cancel_all(self, pick, is_by_tenant, is_followed):
        model = self.pick(pick, "running", "waiting")
        fields = model.fields
        is_by_tenant = is_by_tenant and fields["tenant"]
        scope = (None, fields["tenant"]) if is_by_tenant else (fields["queue"], None)
        jobs = [job for job in self.jobs if job.is_in(scope)]
        waiting = [job for job in jobs if job.state == "waiting"]
        assert self.operator.cancel_all(queue=scope[0], tenant=scope[1]) == len(waiting)
        for job in jobs:
            job.is_to_cancel |= job.state == "running"
        for job in waiting:
            job.state = "cancelled"
        if is_followed:
            self.enqueue_like(model, False, False)
            self.work(1)

    @precondition(lambda self: {"failed", "delivery_unknown"} & {job.state for job in self.jobs})
    @rule(pick=picks, is_mended=st.booleans())
    def retry(self, pick, is_mended):
        job = self.pick(pick, "failed", "delivery_unknown")
        if is_mended:
            self.broken, self.dead = set(), set()
        if job.state == "delivery_unknown":
            with pytest.raises(JobStateError):
                self.operator.retry(job.id)
        ids = self.operator.retry(job.id, unknown=True)
        retried = {each for each in self.jobs if each.id in ids}
        alike = {each for each in self.jobs if (each.digest, each.state) == (job.digest, job.state)}
        one_email = {each for each in alike if job.email and each.email == job.email}
        assert {job} | one_email <= retried <= (alike if job.digest else {job})
        for each in retried:
            each.state, each.is_to_cancel = "waiting", False
            each.fates = {address: fate for address, fate in each.fates.items() if fate != "failed"}

    @rule(address=addresses, scope=scopes)
    def suppress(self, address, scope):
        self.operator.suppress(address.upper(), scope[0], "bounce", tenant=scope[1])
        self.suppressed[address, *scope] = "bounce"

    @precondition(lambda self: self.suppressed)
    @rule(pick=picks)
    def unsuppress(self, pick):
        address, queue, tenant = list(self.suppressed)[pick % len(self.suppressed)]
        assert self.operator.unsuppress(address, queue, tenant=tenant or None)
        for each in {tenant} if tenant else {None, ""}:
            self.suppressed.pop((address, queue, each), None)

    @precondition(lambda self: self.links and self.secret == "secret")
    @rule()
    def change_the_secret(self):
        self.application.close()
        self.secret = "another"
        self.start()
        self.operator.change_secret("secret")
        for job in self.jobs:
            job.fields["key"] = None

    # Recipients and their servers.

    @precondition(lambda self: self.links)
    @rule(pick=picks, is_undone=rarely)
    def unsubscribe(self, pick, is_undone):
        token, job = self.links[pick % len(self.links)]
        link = self.operator.links.read("unsubscribe", token)
        entry = job.to[0], "news", job.fields["tenant"] or ""
        self.operator.links.unsubscribe(link)
        self.suppressed.setdefault(entry, "unsubscribed")
        if is_undone:
            self.operator.links.resubscribe(link)
            if self.suppressed[entry] == "unsubscribed":
                del self.suppressed[entry]

    @precondition(lambda self: self.contents)
    @rule(pick=picks, kind=st.sampled_from(["delivered", "bounced", "complained"]))
    def report(self, pick, kind):
        name = list(self.contents)[pick % len(self.contents)]
        address = min(self.contents[name], key=lambda job: job.number).to[0]
        event = ProviderEvent(
            kind, address, (reference(name),), is_hard=kind == "bounced", at=time.time()
        )
        self.operator.events.add([event, event])
        if kind not in self.reports[name, address]:
            self.reports[name, address].append(kind)
        if kind != "delivered":
            self.suppressed[address, None, None] = "bounce" if event.is_hard else "complaint"
        self.settle()

    def settle(self):
        for job in self.jobs:
            if job.state == "delivery_unknown":
                proven = [each for each in job.to if self.reports[job.email, each]]
                job.fates = dict.fromkeys(proven, "sent") | job.fates
                job.state = "sent" if len(job.fates) == len(job.to) else job.state

    def status(self, job, address):
        return [job.fates.get(address, job.state), *self.reports[job.email, address]][-1]

    @rule(address=addresses, is_for_good=st.booleans())
    def refuse(self, address, is_for_good):
        (self.dead if is_for_good else self.greylisted).add(address)

    # Workers.

    @rule(concurrency=st.sampled_from([1, 3]))
    def work(self, concurrency):
        expected, unsent = Counter(), defaultdict(set)
        for job in self.stored():
            is_new = job.state == "waiting" and not job.email and not job.fates
            for address in self.run_in_the_model(job):
                expected[address, job.number] += 1
                if job.digest and is_new:
                    unsent[address, job.digest].add(job.number)

        emails = self.run_worker(Connection(self.driver), concurrency)

        got = Counter((a, job.number) for to, jobs, _ in emails for a in to for job in jobs)
        assert got == expected
        self.settle()
        assert (
            max(Counter((a, name) for to, _, name in emails for a in to).values(), default=1) == 1
        )
        for (address, _), numbers in unsent.items():
            assert any(
                numbers <= {j.number for j in jobs} for to, jobs, _ in emails if address in to
            )

    @rule()
    def work_again(self):
        """A second rule, so that workers run as often as things change."""
        self.work(2)

    @rule(handovers=st.sampled_from([1, 0]))
    def die(self, handovers):
        connection = Connection(self.driver)
        connection.handovers_left = handovers
        self.greylisted.clear()
        for to, jobs, _ in self.run_worker(connection, 1):
            for job in jobs:
                assert job.state in ("waiting", "running") and not job.is_in_doubt
                assert not job.is_to_cancel and not any(map(job.is_in, self.paused))
                assert set(to) == set(self.screen(job)) - self.dead
                job.is_in_doubt = True
        self.driver.renew(connection.claimed, -1)
        held = {lease.record.id for lease in connection.claimed}
        for job in self.jobs:
            job.state = "running" if job.id in held else job.state

    def run_worker(self, connection, concurrency):
        """Each email that arrived, as its recipients, its jobs and its Message-ID."""
        options = {"burst": True, "concurrency": concurrency, "policy": POLICY}
        workers.worker(self.open(connection), self.server.url, self.renderer, **options).run()
        emails = []
        for message in self.server.messages:
            parsed = message.parsed
            jobs = [self.jobs[int(number)] for number in parsed.get_content().split()]
            name, to = parsed["Message-ID"], [each.lower() for each in message.recipients]
            assert len({job.digest or job.number for job in jobs}) == 1
            # An inbox hides an email whose Message-ID it has seen, so that may bring nothing new.
            assert set(jobs) <= self.contents.setdefault(name, set(jobs))
            for job in jobs:
                job.email = name
            if link := parsed["List-Unsubscribe"]:
                self.links.append((link.strip().rpartition("/")[2], jobs[0]))
            emails.append((to, jobs, name))
        self.server.messages.clear()
        return emails

    def screen(self, job):
        """Note who is suppressed, and give those who are still to get the email."""
        job.fates = {address: fate for address, fate in job.fates.items() if fate != "suppressed"}
        queue, tenant = job.fields["queue"], job.fields["tenant"] or ""
        for address, *scope in self.suppressed:
            if address in job.to and scope[0] in (None, queue) and scope[1] in (None, tenant):
                job.fates.setdefault(address, "suppressed")
        return [address for address in job.to if address not in job.fates]

    def run_in_the_model(self, job):
        """Bring the job to where a worker must leave it, and give those who must get it."""
        pauses = [scope for scope in self.paused if job.is_in(scope)]
        is_claimed = {
            "waiting": not pauses and not job.fields["send_at"],
            "running": all(tenant for _, tenant in pauses),
        }
        if not is_claimed.get(job.state):
            return []
        if job.is_in_doubt:
            job.state, job.is_in_doubt = "delivery_unknown", False
        elif job.is_to_cancel:
            job.state = "cancelled"
        elif pauses:
            job.state = "waiting"
        elif not (left := self.screen(job)):
            job.state = "sent" if "sent" in job.fates.values() else "cancelled"
        elif job.number in self.broken:
            job.state, job.email = "failed", None
        else:
            job.fates |= {each: "failed" if each in self.dead else "sent" for each in left}
            job.state = "failed" if self.dead & set(left) else "sent"
            return [each for each in left if each not in self.dead]
        return []

    # What must hold after every step.

    @invariant()
    def the_audit_agrees_and_only_grows(self):
        for job in self.stored():
            record = self.operator.get(job.id)
            assert record.state == job.state, (job, record)
            assert record.trail[: len(job.trail)] == job.trail
            assert sum(event.kind == "sent" for event in record.trail) <= (job.state == "sent")
            assert (record.body is None) == (job.state in ("sent", "cancelled"))
            assert "@example.com" not in record.to_json().lower()
            job.trail = record.trail

    @invariant()
    def each_person_finds_their_emails(self):
        for address in ADA, BO, CY:
            jobs = [job for job in reversed(self.stored()) if address in job.to]
            found = [(email.id, email.status) for email in self.operator.find(address)]
            assert found == [(job.id, self.status(job, address)) for job in jobs]
            entries = self.operator.find_suppressions(address)
            expected = {(*k[1:], why) for k, why in self.suppressed.items() if k[0] == address}
            assert {(each.queue, each.tenant, each.reason) for each in entries} == expected


@pytest.mark.parametrize("kind", ["sqlite", *SERVERS])
def test_the_queue_does_what_its_model_says(kind, stores, monkeypatch):
    monkeypatch.setattr("studio.worker.features.cancelling.CONTROLS_SECONDS", 0)
    # The model says when the spool is forwarded.
    monkeypatch.setattr("studio.worker.features.spool.RETRY_SECONDS", 3600)

    def new_store(folder):
        return f"sqlite:///{folder}/mail.db" if kind == "sqlite" else stores.empty(kind)

    examples = int(os.environ.get("MODEL_EXAMPLES", 0))
    options = settings(
        max_examples=examples or {"sqlite": 25, "mongodb": 2}.get(kind, 4),
        stateful_step_count=25,
        derandomize=not examples,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    with smtp_server() as server:
        run_state_machine_as_test(lambda: Queue(new_store, server), settings=options)
