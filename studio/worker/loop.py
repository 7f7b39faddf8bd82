"""The worker: threads that take jobs, run them and store what came of it."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from studio.mail import Transport
from studio.worker import telemetry
from studio.worker.errors import Code, QueueUnavailableError
from studio.worker.handler import Handler, Outcome
from studio.worker.leases import RECONNECT_SECONDS, Leases
from studio.worker.policy import HOUR, RetryPolicy
from studio.worker.record import Lease, State
from studio.worker.store import QueueStore

if TYPE_CHECKING:
    from renderers import Renderer

log = logging.getLogger("mailstudio.worker")

POLL_SECONDS = 0.1


@dataclass(frozen=True, slots=True, kw_only=True)
class WorkerSettings:
    """What the options of `mailstudio worker` set."""

    #: Served in this order. Empty: every queue, `default` first and the rest by name.
    queues: Sequence[str] = ()
    concurrency: int = 8
    lease: float = 30.0
    #: Stop when no job is due or running.
    burst: bool = False
    sender: str | None = None
    #: Sends per second, shared with every worker on the store that has the same `server`.
    rate: float | None = None
    server: str = ""
    policy: RetryPolicy = field(default_factory=RetryPolicy)


Settings = WorkerSettings


class Worker:
    """`renderer` is called for each job, `connect` once per thread, `observe` after each run."""

    def __init__(
        self,
        queue: QueueStore,
        renderer: Callable[[], "Renderer"],
        connect: Callable[[], Transport],
        settings: WorkerSettings,
        observe: Callable[[Outcome], object] = lambda outcome: None,
    ) -> None:
        self._queue = queue
        self._connect = connect
        self._settings = settings
        self._observers = (
            [telemetry.Telemetry().observe, observe] if telemetry.in_use() else [observe]
        )
        self._stopping = threading.Event()
        self._leases = Leases(queue.driver, settings.lease)
        self._handler = Handler(
            self._leases,
            queue.keyring,
            renderer,
            settings.policy,
            settings.sender,
            self._take_turn,
            queue.enqueue_many,
            self._stopping,
        )
        #: Claimed in one batch, and not started yet.
        self._claimed: deque[Lease] = deque()
        self._taking = threading.Lock()
        #: One per thread, held while it runs a job.
        self._desks = [threading.Lock() for _ in range(settings.concurrency)]
        self._reached_store = False
        self._crash: BaseException | None = None

    def run(self) -> None:
        """Work until stopped, then finish the jobs that were started and give back the rest."""
        sweeper = self._start(self._sweep)
        threads = [self._start(self._work, desk) for desk in self._desks]
        try:
            self._renew_while_alive(threads)
        finally:
            self.stop()
            self._renew_while_alive(threads)
            self._give_back()
        sweeper.join(None if self._settings.burst else 1)
        if self._crash:
            raise self._crash

    def stop(self) -> None:
        self._stopping.set()

    def _start(self, task: Callable[..., None], *arguments: object) -> threading.Thread:
        def guarded() -> None:
            try:
                task(*arguments)
            except BaseException as error:
                self._crash = self._crash or error
                self.stop()

        thread = threading.Thread(target=guarded, daemon=True)
        thread.start()
        return thread

    def _renew_while_alive(self, threads: Sequence[threading.Thread]) -> None:
        for thread in threads:
            while thread.is_alive():
                self._leases.renew()
                thread.join(self._settings.lease / 3)

    def _sweep(self) -> None:
        while True:
            with suppress(QueueUnavailableError):
                self._queue.sweep()
            if self._stopping.wait(HOUR):
                return

    def _work(self, desk: threading.Lock) -> None:
        with closing(self._connect()) as transport:
            while True:
                with ExitStack() as seated:
                    with self._taking:
                        if (lease := self._next()) is None:
                            return
                        # A job that was there when two workers died runs alone, so that it
                        # neither takes others down with it nor is blamed for what they do.
                        suspect = lease.redelivered and lease.record.redeliveries > 0
                        for each in self._desks if suspect else [desk]:
                            seated.enter_context(each)
                    outcome = self._handler.run(lease, transport)
                    self._settle(outcome)
                self._rest_after(outcome)

    def _next(self) -> Lease | None:
        while not self._stopping.is_set():
            with suppress(IndexError):
                if self._leases.holds(lease := self._claimed.popleft()):
                    return lease
                continue
            try:
                self._claim()
                self._reached_store = True
            except QueueUnavailableError as error:
                # A scheduled job or a test that has a wrong URL must end, and not pile up.
                if self._settings.burst and not self._reached_store:
                    self.stop()
                    raise
                self._leases.store_failed(error)
                self._stopping.wait(RECONNECT_SECONDS)
        return None

    def _claim(self) -> None:
        driver = self._queue.driver
        queues = self._settings.queues or sorted(driver.queues(), key=lambda q: (q != "default", q))
        leases = self._leases.claim(queues, self._settings.concurrency)
        if leases:
            self._claimed += leases
        elif self._settings.burst and not any(map(driver.busy, queues)):
            self.stop()
        else:
            # In a burst, the last few runs are usually about to end.
            self._stopping.wait(POLL_SECONDS / 10 if self._settings.burst else POLL_SECONDS)

    def _take_turn(self) -> float:
        settings = self._settings
        if not settings.rate:
            return 0.0
        interval = 1 / settings.rate
        return self._queue.driver.reserve(settings.server, interval, settings.policy.patience)

    def _settle(self, outcome: Outcome) -> None:
        """Store an outcome, however long the store is away. A stop leaves it one more lease."""
        lease, record = outcome.lease, outcome.record
        stored, last_try = None, False
        try:
            while stored is None and not last_try:
                last_try = self._stopping.is_set()
                with suppress(QueueUnavailableError):
                    stored = self._leases.write(lease.holding(record), self._settings.lease)
        finally:
            self._leases.let_go(lease)
        event = record.trail[-1]
        level = logging.WARNING if event.code or not stored else logging.INFO
        words = [record.id, record.template, event.kind, event.code, event.detail]
        log.log(level, "%s%s", " ".join(filter(None, words)), "" if stored else " (not recorded)")
        for observe in self._observers:
            observe(outcome)

    def _rest_after(self, outcome: Outcome) -> None:
        if (error := outcome.error) is None:
            return
        if self._settings.burst and error.code is Code.SMTP_SETUP:
            self.stop()
        elif self._settings.burst and error.code is Code.RATE_LIMITED:
            return
        elif rest := self._settings.policy.rest(error):
            self._give_back()
            self._stopping.wait(rest)

    def _give_back(self) -> None:
        with suppress(IndexError):
            while lease := self._claimed.popleft():
                waiting = replace(lease.record, state=State.WAITING)
                with suppress(QueueUnavailableError):
                    self._leases.write(lease.holding(waiting), patience=0)
                self._leases.let_go(lease)
