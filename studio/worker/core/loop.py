"""The worker: threads that take jobs, run them and store what came of it."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial

from studio.worker.core.attempt import Attempt, Templates
from studio.worker.core.handler import Handler
from studio.worker.core.interfaces import JobSource, Sender
from studio.worker.core.leases import RECONNECT_SECONDS, Leases
from studio.worker.core.policy import HOUR
from studio.worker.core.render_timeout import AbandonedThread, RenderTimeouts
from studio.worker.core.settings import WorkerSettings
from studio.worker.errors import QueueUnavailableError

#: How soon an idle worker notices a stop, the end of a pause, or a delayed job that is due.
IDLE_SECONDS = 0.4
#: How often it checks whether other attempts have ended, in a burst or for a job that runs alone.
POLL_SECONDS = 0.01


class Worker:
    """`templates` is asked for a renderer at each claim. `observers` are told of each attempt."""

    def __init__(
        self,
        jobs: JobSource,
        sender: Sender,
        templates: Templates,
        settings: WorkerSettings,
        stopping: threading.Event,
        observers: Sequence[Callable[[Attempt], object]] = (),
    ) -> None:
        self._jobs = jobs
        self._sender = sender
        self._templates = templates
        self._settings = settings
        self._stopping = stopping
        self._observers = observers
        self._leases = Leases(jobs, settings.lease)
        self._timeouts = RenderTimeouts(stopping)
        self._handler = Handler(self._leases, jobs, sender, self._timeouts, settings)
        #: Claimed in one batch, and not started yet.
        self._claimed: deque[Attempt] = deque()
        self._running: set[Attempt] = set()
        #: The attempt that started last must run alone.
        self._is_reserved = False
        self._taking = threading.Lock()
        self._crash: BaseException | None = None

    def run(self) -> None:
        """Work until stopped, then finish the jobs that were started and give back the rest."""
        sweeper = self._start(self._sweep)
        threads = {self._start(self._work) for _ in range(self._sender.threads())}
        with closing(self._sender):
            try:
                self._supervise(threads)
            finally:
                self.stop()
                self._supervise(threads)
                self._give_back()
                self._leases.serve(0)
        sweeper.join(None if self._settings.burst else 1)
        if self._crash:
            raise self._crash

    @property
    def unrecorded(self) -> int:
        """How many outcomes were lost because the worker stopped while the store was down."""
        return self._leases.unrecorded

    def stop(self) -> None:
        if not self._stopping.is_set():
            self._leases.give_up_at = time.monotonic() + self._settings.lease
            self._stopping.set()

    def _start(self, task: Callable[[], None]) -> threading.Thread:
        thread = threading.Thread(target=self._guarded, args=[task], daemon=True)
        thread.start()
        return thread

    def _guarded(self, task: Callable[[], object]) -> None:
        """An unexpected error stops the worker in good order, and `run` raises it."""
        try:
            with suppress(AbandonedThread):
                task()
        except BaseException as error:
            self._crash = self._crash or error
            self.stop()

    def _supervise(self, threads: set[threading.Thread]) -> None:
        while self._running or any(thread.is_alive() for thread in threads):
            self._leases.serve(
                POLL_SECONDS if self._stopping.is_set() or self._settings.burst else IDLE_SECONDS
            )
            threads |= {
                self._start(self._work) for _ in range(self._sender.threads() - len(threads))
            }
            for hung, attempt, error in self._timeouts.overdue():
                threads ^= {hung, self._start(self._work)}
                self._handler.fail(attempt, error)
                self._settle(attempt)

    def _sweep(self) -> None:
        while True:
            with suppress(QueueUnavailableError):
                self._jobs.sweep()
            if self._stopping.wait(HOUR):
                return

    def _work(self) -> None:
        while attempt := self._take():
            self._handler.run(attempt)
            self._settle(attempt)
            # Or its attachments would stay in memory while this thread waits for the next job.
            del attempt

    def _take(self) -> Attempt | None:
        with self._taking:
            while not self._stopping.is_set():
                if pause := self._sender.pause():
                    self._give_back()
                    if self._settings.burst and self._sender.is_stuck():
                        self.stop()
                    self._stopping.wait(pause)
                elif not self._claimed:
                    self._claim()
                elif self._running and (self._claimed[0].must_run_alone or self._is_reserved):
                    time.sleep(POLL_SECONDS)
                elif self._leases.holds((attempt := self._claimed.popleft()).lease):
                    self._running.add(attempt)
                    self._is_reserved = attempt.must_run_alone
                    return attempt
        return None

    def _claim(self) -> None:
        burst = self._settings.burst
        room = self._sender.max_waiting - sum(
            not attempt.passed_rate_limit for attempt in self._running.copy()
        )
        try:
            if room < 1 or self._leases.is_full():
                time.sleep(POLL_SECONDS)
            elif leases := self._leases.claim(self._settings.concurrency, room):
                renderer = self._templates()
                self._claimed += (Attempt(lease, lease.record, renderer) for lease in leases)
            elif burst and not (
                self._running or self._sender.awaits_retries() or self._jobs.busy()
            ):
                self.stop()
            else:
                self._jobs.wait(POLL_SECONDS if burst else IDLE_SECONDS)
        except QueueUnavailableError as error:
            # A scheduled job or a test that has a wrong URL must end, and not pile up.
            if burst and not self._leases.has_reached_store:
                self.stop()
                raise
            self._leases.store_failed(error)
            self._stopping.wait(RECONNECT_SECONDS)

    def _settle(self, attempt: Attempt) -> None:
        def report(is_stored: bool) -> None:
            self._running.remove(attempt)
            attempt.is_stored = is_stored
            for observe in self._observers:
                self._guarded(partial(observe, attempt))

        self._leases.end(attempt.lease.holding(attempt.record), report)

    def _give_back(self) -> None:
        while self._claimed:
            self._leases.give_back(self._claimed.popleft().lease)
