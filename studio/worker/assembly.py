"""A complete worker: the core, with the queue's features and the transports plugged in."""

import threading
from collections.abc import Callable, Sequence

from studio.mail import TransportSource
from studio.worker.core.attempt import Attempt, Templates
from studio.worker.core.loop import Worker
from studio.worker.core.settings import WorkerSettings
from studio.worker.courier import Courier
from studio.worker.dispatcher import Dispatcher
from studio.worker.features import digests, telemetry
from studio.worker.features.circuit_breaker import JobRestorer
from studio.worker.store import QueueStore


class QueueWorker(Worker):
    def __init__(
        self,
        queue: QueueStore,
        templates: Templates,
        transports: Sequence[TransportSource],
        settings: WorkerSettings,
        observe: Callable[[Attempt], object] = lambda attempt: None,
    ) -> None:
        stopping = threading.Event()
        self.courier = Courier(queue, transports, settings, stopping)
        observers = [
            digests.for_each_job(Attempt.log_outcome),
            JobRestorer(queue).observe,
            digests.for_each_job(queue.events.observe),
            *telemetry.observers(queue.driver),
            observe,
        ]
        jobs = Dispatcher(queue, settings.queues)
        super().__init__(jobs, self.courier, templates, settings, stopping, observers)
