"""Worker processes are killed and frozen while an SMTP server and an HTTP API misbehave.

Tenants, digests, suppression, web versions and a pause are in use meanwhile.
"""

import subprocess
import sys
import time
from collections import Counter, defaultdict
from datetime import timedelta
from itertools import count, cycle

import psutil
import pytest

from studio.worker import Job, MailQueue, QueueUnavailableError, State, generate_key
from tests.support.providers import KEY, Arrived, provider
from tests.support.proxy import delayed
from tests.support.smtp import DROP, Stall, smtp_server

WORKERS = 3
BLOWS = 9
LEASE = 1.5
SMTP_TIMEOUT = 2

#: By job number modulo 200: the step at which the server misbehaves, once, and how.
TROUBLE = {
    **dict.fromkeys(range(10), ("RCPT", "451 4.3.0 Later")),
    **dict.fromkeys(range(10, 14), ("DOT", "451 4.3.0 Later")),
    **dict.fromkeys(range(14, 17), ("DOT", DROP)),
    **dict.fromkeys(range(17, 20), ("RCPT", DROP)),
    20: ("RCPT", "421 4.7.0 Slow down"),
    21: ("RCPT", Stall()),
    22: ("DOT", Stall()),
    23: ("DOT", Stall(0.5)),
    30: ("DOT", "550 5.4.5 Daily user sending limit exceeded"),
    31: ("RCPT", "454 4.7.0 Throttling failure: Maximum sending rate exceeded"),
    90: ("DOT", "554 Sending paused for this account"),
    150: ("DOT", "554 5.2.0 SubmissionQuotaExceededException"),
}
#: The number of every login that is refused is a multiple of one of these.
LOGIN_TROUBLE = {5: "454 4.7.0 Temporary authentication failure", 7: "535 5.7.8 Bad credentials"}
SUPPRESSED = 197
NO_MAILBOX = 199


#: How many jobs go through each store. MongoDB may be emulated.
STORES = {"sqlite": 1200, "redis": 1200, "postgresql": 1200, "mongodb": 200}


def recipients(number):
    """Every third job has a second recipient, whom the server always takes."""
    return [f"{number}@example.com", f"{number}@example.net"][: 1 + (number % 3 == 0)]


class Troublemaker:
    def __init__(self):
        self.played = set()
        self.message_ids = defaultdict(set)
        self.logins = count(1)

    def __call__(self, step, value):
        if step == "AUTH":
            login = next(self.logins)
            return next((words for n, words in LOGIN_TROUBLE.items() if login % n == 0), None)
        if step not in ("RCPT", "DOT") or (step == "RCPT" and value.endswith(".net")):
            return None
        number = int((value if step == "RCPT" else value.recipients[0]).partition("@")[0])
        if step == "DOT":
            self.message_ids[number].add(value.parsed["Message-ID"])
        elif number % 200 == NO_MAILBOX:
            return f"550 5.1.1 No mailbox {value}"
        at, answer = TROUBLE.get(number % 200, (None, None))
        if at != step or number in self.played:
            return None
        self.played.add(number)
        return answer


def jobs_for(number):
    """Every tenth email is a digest of three jobs."""
    fields = {"to": recipients(number), "tenant": f"tenant-{number % 7}"}
    if number % 10 == 5:
        return [Job("digest", {"n": number, "part": p}, digest="d", **fields) for p in "abc"]
    kept = timedelta(hours=1) if number % 10 == 6 else None
    return [Job("note", {"n": number}, view_in_browser=kept, **fields)]


class Fleet:
    def __init__(self, arguments, log):
        self._command = [sys.executable, "-m", "studio", "worker", *map(str, arguments)]
        self._log = log
        self.workers = [self._start() for _ in range(WORKERS)]

    def kill(self, index):
        assert self.workers[index].poll() is None, "a worker ended by itself"
        self.workers[index].kill()
        self.workers[index].wait()
        self.workers[index] = self._start()

    def freeze(self, index):
        self.workers[index].suspend()
        time.sleep(LEASE * 1.3)
        self.workers[index].resume()

    def _start(self):
        return psutil.Popen(self._command, stderr=self._log, stdin=subprocess.DEVNULL)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for worker in self.workers:
            if worker.poll() is None:
                worker.kill()
            worker.wait()


def finished(queue):
    try:
        return sum(count for (_, state), count in queue.driver.counts().items() if state.finished)
    except QueueUnavailableError:
        return 0


@pytest.mark.slow
@pytest.mark.parametrize(("store", "emails"), STORES.items())
def test_no_job_is_lost_or_delivered_twice(store, emails, stores, tmp_path, monkeypatch):
    monkeypatch.setenv("MAILSTUDIO_KEYS", generate_key())
    monkeypatch.setenv("MAILSTUDIO_ID_SECRET", "long")
    monkeypatch.setenv("MAILSTUDIO_PAGES_URL", "https://example.org/mail")
    folder, head = tmp_path / "emails", "---\nsubject: Note {{ n }}\n---\n"
    folder.mkdir()
    (folder / "note.txt").write_text(head + "{{ n }}")
    (folder / "digest.txt").write_text(
        head + "{% for d in digest %}{{ d.n }}{{ d.part }} {% endfor %}"
    )
    trouble, log = Troublemaker(), tmp_path / "workers.log"
    url = f"sqlite:///{tmp_path / 'mail.db'}" if store == "sqlite" else stores.empty(store)
    with (
        MailQueue(url) as queue,
        smtp_server(trouble, login=("user", KEY)) as server,
        delayed(server.port, 0.011) as distant_port,
        provider("postmark") as api,
        log.open("ab") as output,
    ):
        replies = [api.REPLIES[each] for each in ("throttled", "quota", "wrong_key")]
        answers = cycle([answer for reply in (*replies, DROP) for answer in (*[None] * 9, reply)])
        api.script = lambda arrived: next(answers)
        jobs = [job for number in range(emails) for job in jobs_for(number)]
        ids = [result.id for result in queue.enqueue_many(jobs)]
        for number in range(SUPPRESSED, emails, 200):
            queue.suppress(recipients(number)[0])
        smtp = server.url.replace("//", f"//user:{KEY}@") + f"?timeout={SMTP_TIMEOUT}"
        if store == "redis":
            # Far enough for the workers to send each envelope behind the last message.
            smtp = smtp.replace(f":{server.port}", f":{distant_port}")
        arguments = [
            *(folder, "--queue", url, "--transport", smtp, "--transport", api.url),
            *("--from", "shop@example.org", "--lease", LEASE, "--retry-delay", 0.05),
            *("--concurrency", 4),
        ]
        deadline = time.monotonic() + 400
        with Fleet(arguments, output) as fleet:
            blows = cycle([fleet.kill, fleet.kill, fleet.freeze, fleet.kill])
            pauses = {2: queue.pause, 5: queue.resume}
            for stage in range(1, BLOWS + 2):
                while finished(queue) < len(jobs) * stage // (BLOWS + 1):
                    assert time.monotonic() < deadline, queue.stats()
                    time.sleep(60 / emails)
                if stage <= BLOWS:
                    next(blows)(stage % WORKERS)
                if stage in pauses:
                    pauses[stage](tenant="tenant-3")
        records = list(map(queue.get, ids))

    arrived = [Arrived.from_mime(each.data, each.recipients) for each in server.messages]
    #: How often each address got each job, which an email names by its number and its part.
    copies = Counter()
    for message in [*arrived, *api.messages]:
        number = message.recipients[0].partition("@")[0]
        assert message.subject == f"Note {number}"
        assert {word.rstrip("abc") for word in message.text.split()} == {number}
        copies.update((to, word) for to in message.recipients for word in message.text.split())
    assert max(copies.values()) == 1
    assert {len(ids) for n, ids in trouble.message_ids.items() if not jobs_for(n)[1:]} == {1}
    for job, record in zip(jobs, records, strict=True):
        number, word = job.context["n"], "{n}{part}".format_map({"part": ""} | job.context)
        got = [place for place, address in enumerate(job.to) if copies[address, word]]
        wanted = list(range(number % 200 == SUPPRESSED, len(job.to)))
        assert set(got) <= set(wanted), record
        if record.state is State.DELIVERY_UNKNOWN:
            assert record.trail[-2].kind == "submitted", record
            continue
        assert got == sorted(record.delivered), record
        if record.state is State.FAILED:
            assert record.trail[-1].code == "crashed" or number % 200 == NO_MAILBOX, record
        else:
            assert got == wanted, record

    # Giving up on everything would pass the above, and so would a run in which nothing went wrong.
    states = Counter(record.state for record in records)
    assert states[State.SENT] > 0.7 * len(jobs)
    assert states[State.DELIVERY_UNKNOWN] and api.messages
    assert any(len(each.text.split()) == 3 for each in arrived)
    assert any(each.redeliveries or each.trail[-1].code == "worker_lost" for each in records)
    logged = log.read_text()
    assert "is resting" in logged and "refused the login" in logged
    assert not [each for each in ("@example", "Traceback", KEY) if each in logged]
