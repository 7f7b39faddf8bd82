"""A queue, a worker and a scripted SMTP server, for the tests of the worker itself."""

from dataclasses import replace

from renderers import MemoryLoader, Renderer
from studio.worker.assembly import QueueWorker
from studio.worker.core.policy import RetryPolicy
from studio.worker.core.settings import WorkerSettings
from tests.support import workers

ADA, BO, CY = "ada@example.com", "bo@example.com", "cy@example.com"
SECRET = "s3cret"
FILES = {
    "hi.txt": "---\nsubject: Hi\n---\nHi {{ name | hook }}",
    "broken.txt": "\n{{ name | explode }}",
}
AT_ONCE = RetryPolicy(first_delay=0, max_attempts=3)


class Rig:
    def __init__(self, queue, server):
        self.queue = queue
        self.server = server
        self.urls = [server.url]
        #: Called in the middle of each render.
        self.hook = lambda name: None
        helpers = {"hook": lambda name: self.hook(name) or name, "explode": int}
        self.renderer = Renderer(MemoryLoader(FILES), helpers=helpers)

    def add(self, template="hi", name=SECRET, to=ADA, **fields):
        return self.queue.enqueue(template, {"name": name}, to=to, **fields).id

    def worker(self, **settings):
        defaults = {"burst": True, "concurrency": 1, "sender": "shop@example.org"}
        return QueueWorker(
            self.queue, lambda: self.renderer, self.urls, WorkerSettings(**defaults | settings)
        )

    def run(self, **settings):
        self.worker(**settings).run()

    def running(self, **settings):
        return workers.running(self.worker(burst=False, **settings))

    def counts(self, queue="default"):
        return {state: count for state, count in self.queue.stats()[queue].items() if count}

    def story(self, job_id):
        return [f"{event.kind} {event.code}".strip() for event in self.queue.audit(job_id)[1:]]

    def abandon(self, **changes):
        """Leave the next job as a worker that died would."""
        [lease] = self.queue.driver.claim("default", 1, 60)
        self.queue.driver.write([lease.holding(replace(lease.record, **changes))], -1)

    def texts(self):
        return [message.parsed.get_content().strip() for message in self.server.messages]
