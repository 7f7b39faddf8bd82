from contextlib import suppress
from dataclasses import replace

import pytest
from opentelemetry import baggage, context, metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from renderers import MemoryLoader, Renderer, TemplateError
from studio.worker.drivers.contract import waiting

EMAILS = Renderer(MemoryLoader({"hi.txt": "---\nsubject: Hi\n---\nHi {{ name }}"}))
HI = {"template": "hi", "context": {"name": "s3cret"}, "to": "ada@example.com"}


@pytest.fixture
def spans(monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer", provider.get_tracer)
    return exporter.get_finished_spans


@pytest.fixture
def points(monkeypatch):
    reader = InMemoryMetricReader()
    monkeypatch.setattr(metrics, "get_meter", MeterProvider([reader]).get_meter)

    def read():
        [scope] = reader.get_metrics_data().resource_metrics[0].scope_metrics
        return {metric.name: metric.data.data_points for metric in scope.metrics}

    return read


def drain(queue):
    with suppress(TemplateError):
        queue.drain(EMAILS, sender="shop@example.org")


def test_a_run_is_a_span_linked_to_the_trace_that_enqueued_it(queue, spans):
    with trace.get_tracer("app").start_as_current_span("sign up") as request:
        token = context.attach(baggage.set_baggage("user", "private"))
        job = queue.enqueue(**HI)
        context.detach(token)
    assert "private" not in queue.get(job.id).body
    drain(queue)
    _, run = spans()
    [link] = run.links
    assert link.context.trace_id == request.context.trace_id != run.context.trace_id
    assert link.context.span_id == request.context.span_id
    assert (run.name, run.kind) == ("process default", trace.SpanKind.CONSUMER)
    assert run.attributes["messaging.message.id"] == job.id
    assert run.attributes["messaging.operation.name"] == "process"
    assert run.attributes["mailstudio.outcome"] == "sent"
    assert run.start_time / 1e9 <= queue.audit(job.id)[1].at <= run.end_time / 1e9


def test_a_repeat_from_another_trace_is_still_a_duplicate(queue, spans):
    for duplicate in False, True:
        with trace.get_tracer("app").start_as_current_span("sign up"):
            assert queue.enqueue(**HI, key="k").duplicate is duplicate


def test_a_failed_run_has_its_code_and_nothing_personal(queue, spans):
    queue.enqueue(**HI | {"context": {"other": "s3cret"}}, trace={"traceparent": "nonsense"})
    drain(queue)
    [run] = spans()
    assert (run.status.status_code, run.links) == (trace.StatusCode.ERROR, ())
    assert run.attributes["error.type"] == "render_error"
    assert "s3cret" not in run.to_json()
    assert "ada@" not in run.to_json()


def test_metrics_count_outcomes_lag_duration_and_redeliveries(queue, points):
    queue.enqueue_many([HI, HI, HI | {"template": "gone"}])
    queue.driver.claim("default", 1, 0)
    late = waiting("late", '{"template": "gone", "to": "ada@example.com"}', at=1.0)
    queue.driver.add([late])
    drain(queue)
    found = points()
    jobs = {each.attributes["mailstudio.outcome"]: each.value for each in found["mailstudio.jobs"]}
    assert jobs == {"sent": 2, "deferred": 2}
    assert [each.value for each in found["mailstudio.job.redeliveries"]] == [1]
    assert sum(each.count for each in found["mailstudio.job.duration"]) == 4
    [lag] = found["mailstudio.job.lag"]
    assert lag.count == 4
    assert lag.min < 600 < lag.max


def test_an_application_can_report_how_long_jobs_wait(queue, points):
    job = queue.get(queue.enqueue(**HI, queue="stalled").id)
    queue.driver.swap(job, replace(job, at=job.at - 600))
    queue.report_waits()
    waits = {
        p.attributes["messaging.destination.name"]: p for p in points()["mailstudio.queue.wait"]
    }
    assert 600 <= waits["stalled"].value < 660
