"""The worker: threads that take jobs, run them and store what came of it."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial

from studio.mail import TransportSource
from studio.worker.core.attempt import Run, Templates
from studio.worker.core.handler import Handler
from studio.worker.core.leases import RECONNECT_SECONDS, Leases
from studio.worker.core.policy import HOUR
from studio.worker.core.render_timeout import AbandonedThread, Watchdog
from studio.worker.core.settings import WorkerSettings
from studio.worker.courier import Courier
from studio.worker.dispatcher import Dispatcher
from studio.worker.errors import QueueUnavailableError
from studio.worker.features import telemetry
from studio.worker.jobs.audit import log_outcome
from studio.worker.store import QueueStore

#: How soon an idle worker notices a stop, the end of a pause, or a delayed job that is due.
IDLE_SECONDS = 0.4
#: How often it looks whether the other runs have ended, in a burst or for a job that runs alone.
GLANCE_SECONDS = 0.01


class Worker:
    """`templates` is asked for a renderer at each claim, and `observe` is told of each run."""

    def __init__(
        self,
        queue: QueueStore,
        templates: Templates,
        transports: Sequence[TransportSource],
        settings: WorkerSettings,
        observe: Callable[[Run], object] = lambda run: None,
    ) -> None:
        self._queue = queue
        self._templates = templates
        self._settings = settings
        self._stopping = threading.Event()
        self.courier = Courier(queue, transports, settings, self._stopping)
        self._observers = [self.courier.rests.review, *telemetry.observers(), observe]
        self._dispatcher = Dispatcher(queue, settings.queues)
        self._leases = Leases(self._dispatcher, settings.lease)
        self._watchdog = Watchdog(self._stopping)
        self._handler = Handler(
            self._leases, self._dispatcher, self.courier, self._watchdog, settings
        )
        #: Claimed in one batch, and not started yet.
        self._claimed: deque[Run] = deque()
        self._running: set[Run] = set()
        self._taking = threading.Lock()
        self._crash: BaseException | None = None

    def run(self) -> None:
        """Work until stopped, then finish the jobs that were started and give back the rest."""
        sweeper = self._start(self._sweep)
        threads = {self._start(self._work) for _ in range(self._settings.concurrency)}
        with closing(self.courier):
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

    def stop(self) -> None:
        if not self._stopping.is_set():
            self._leases.last_moment = time.monotonic() + self._settings.lease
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
                GLANCE_SECONDS if self._stopping.is_set() or self._settings.burst else IDLE_SECONDS
            )
            for hung, run, error in self._watchdog.overdue():
                threads ^= {hung, self._start(self._work)}
                self._handler.fail(run, error)
                self._settle(run)

    def _sweep(self) -> None:
        while True:
            with suppress(QueueUnavailableError):
                self._queue.sweep()
            if self._stopping.wait(HOUR):
                return

    def _work(self) -> None:
        while run := self._take():
            self._handler.run(run)
            self._settle(run)
            # Or its attachments would stay in memory while this thread waits for the next job.
            del run

    def _take(self) -> Run | None:
        with self._taking:
            while not self._stopping.is_set():
                if pause := self.courier.pause():
                    self._give_back()
                    if self._settings.burst and self.courier.is_stuck():
                        self.stop()
                    self._stopping.wait(pause)
                elif not self._claimed:
                    self._claim()
                elif self._running and any(
                    run.must_be_alone for run in (self._claimed[0], *self._running.copy())
                ):
                    time.sleep(GLANCE_SECONDS)
                elif self._leases.holds((run := self._claimed.popleft()).lease):
                    self._running.add(run)
                    return run
        return None

    def _claim(self) -> None:
        burst = self._settings.burst
        room = self.courier.longest_line - sum(not run.has_turn for run in self._running.copy())
        try:
            if room < 1:
                time.sleep(GLANCE_SECONDS)
            elif leases := self._leases.claim(self._settings.concurrency, room):
                renderer = self._templates()
                self._claimed += (Run(lease, lease.record, renderer) for lease in leases)
            elif burst and not (self._running or self._dispatcher.busy()):
                self.stop()
            else:
                self._dispatcher.wait(GLANCE_SECONDS if burst else IDLE_SECONDS)
        except QueueUnavailableError as error:
            # A scheduled job or a test that has a wrong URL must end, and not pile up.
            if burst and not self._leases.has_reached_store:
                self.stop()
                raise
            self._leases.store_failed(error)
            self._stopping.wait(RECONNECT_SECONDS)

    def _settle(self, run: Run) -> None:
        def report(is_stored: bool) -> None:
            self._running.remove(run)
            log_outcome(run.record.id, run.record.template, run.record.trail[-1], is_stored)
            for observe in self._observers:
                self._guarded(partial(observe, run))

        self._leases.end(run.lease.holding(run.record), report)

    def _give_back(self) -> None:
        while self._claimed:
            self._leases.give_back(self._claimed.popleft().lease)
