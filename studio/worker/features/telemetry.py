"""OpenTelemetry spans and metrics, in a process that has set OpenTelemetry up.

Like the audit, they hold no address or context value.
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from studio.worker.core.attempt import Attempt
from studio.worker.drivers import Driver
from studio.worker.errors import QueueError
from studio.worker.features import waiting

#: Histogram buckets. The default ones are meant for milliseconds.
SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 900, 3600)

#: A meter keeps only the first callback that it is given for a gauge, so one serves every queue.
_watched = WeakSet[Driver]()


def observers(driver: Driver) -> list[Callable[[Attempt], None]]:
    """Whoever sets a provider has imported the API, and nobody else should pay to."""
    in_use = "opentelemetry.trace" in sys.modules or "opentelemetry.metrics" in sys.modules
    if not in_use:
        return []
    watch(driver)
    return [Telemetry().observe]


def watch(driver: Driver) -> None:
    from opentelemetry import metrics

    _watched.add(driver)
    meaning = "For how long the oldest due job has waited"
    metrics.get_meter("mailstudio").create_observable_gauge(
        "mailstudio.queue.wait", [_waits], "s", meaning
    )


def _waits(options: object) -> Iterator[Any]:
    from opentelemetry.metrics import Observation

    for driver in list(_watched):
        with suppress(QueueError):
            for name, seconds in waiting.waits(driver).items():
                yield Observation(seconds, {"messaging.destination.name": name})


class Telemetry:
    def __init__(self) -> None:
        from opentelemetry import metrics, trace

        self._tracer = trace.get_tracer("mailstudio")
        meter = metrics.get_meter("mailstudio")
        self._jobs = meter.create_counter("mailstudio.jobs", "{run}", "Attempts, by outcome")
        self._redeliveries = meter.create_counter(
            "mailstudio.job.redeliveries", "{run}", "Attempts that follow a worker's death or stall"
        )
        self._lag, self._duration = (
            meter.create_histogram(name, "s", meaning, explicit_bucket_boundaries_advisory=SECONDS)
            for name, meaning in [
                ("mailstudio.job.lag", "From when a job was due to the start of its attempt"),
                (
                    "mailstudio.job.duration",
                    "From the start of an attempt until its outcome is stored",
                ),
            ]
        )

    def observe(self, attempt: Attempt) -> None:
        record, event = attempt.record, attempt.record.trail[-1]
        queue = {"messaging.destination.name": record.queue}
        labels = queue | {"mailstudio.outcome": event.kind}
        if attempt.error:
            labels["error.type"] = str(attempt.error.code)
        self._jobs.add(1, labels)
        self._duration.record(max(time.time() - attempt.started, 0), labels)
        self._lag.record(max(attempt.started - attempt.lease.record.at, 0), queue)
        if attempt.lease.redelivered:
            self._redeliveries.add(1, queue)
        self._span(attempt, labels)

    def _span(self, attempt: Attempt, labels: dict[str, str]) -> None:
        from opentelemetry import trace
        from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

        record = attempt.record
        given = (attempt.job and attempt.job.trace) or {}
        headers = {name: value for name, value in given.items() if isinstance(value, str)}
        context = TraceContextTextMapPropagator().extract(headers)
        origin = trace.get_current_span(context).get_span_context()
        details: dict[str, str | int | None] = {
            "messaging.system": "mailstudio",
            "messaging.operation.name": "process",
            "messaging.operation.type": "process",
            "messaging.message.id": record.id,
            "mailstudio.template": record.template,
            "mailstudio.tenant": record.tenant,
            "mailstudio.bundle": record.trail[-1].bundle,
            "mailstudio.attempts": record.attempts,
        }
        # A link and not a parent: a job may run days after the request that enqueued it.
        span = self._tracer.start_span(
            f"process {record.queue}",
            kind=trace.SpanKind.CONSUMER,
            attributes={k: v for k, v in (details | labels).items() if v is not None},
            links=[trace.Link(origin)] if origin.is_valid else [],
            start_time=int(attempt.started * 1e9),
        )
        if attempt.error:
            span.set_status(trace.StatusCode.ERROR, str(attempt.error))
        span.end()
