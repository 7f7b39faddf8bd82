"""Rendering the jobs that wait in a queue with another bundle, without changing any of them."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

from renderers import Renderer
from studio.mail import Message
from studio.samples.links import SAMPLE_LINKS
from studio.worker.core.diagnosis import diagnose
from studio.worker.errors import Code
from studio.worker.features import digests
from studio.worker.jobs.job import Job
from studio.worker.jobs.record import Lease, Record
from studio.worker.jobs.sealing import Keyring

#: A worker that is set up otherwise than this process may well send such a job.
UNREADABLE = (Code.UNKNOWN_KEY, Code.UNSEALED, Code.NEWER_VERSION)


@dataclass(frozen=True, slots=True)
class Fault:
    """Why jobs fail, in words that hold no address or value."""

    email: str
    code: Code
    detail: str
    #: They fail with the live bundle too.
    is_old: bool


@dataclass
class DryRun:
    """`live` is the bundle that the workers have now, if that is known."""

    new: Renderer
    live: Renderer | None
    keyring: Keyring
    rendered: int = 0
    faults: Counter[Fault] = field(default_factory=Counter)
    #: The id of a job that has each fault.
    examples: dict[Fault, str] = field(default_factory=dict)

    def try_all(self, records: Iterable[Record]) -> None:
        for record in records:
            if fault := self._fault(record):
                self.faults[fault] += 1
                self.examples.setdefault(fault, record.id)

    def _fault(self, record: Record) -> Fault | None:
        job = None
        try:
            job = digests.job_of(Lease(record, ""), self.keyring)
            if job.template and not job.has_expired:
                self.rendered += 1
                _compose(self.new, job)
        except Exception as cause:
            error = diagnose(cause, False)
            is_held = any(event.code == error.code for event in record.trail[-1:])
            if job is None:
                is_old = is_held or error.code not in UNREADABLE
            else:
                is_old = _fails(self.live, job) if self.live else is_held
            return Fault(record.template or "(content)", error.code, error.detail, is_old)
        return None


def _compose(renderer: Renderer, job: Job) -> None:
    asked = {"view_in_browser_url": job.view_in_browser, "unsubscribe_url": job.unsubscribe is True}
    job = job.with_links({name: url for name, url in SAMPLE_LINKS.items() if asked[name]})
    email = renderer.render(job.template or "", job.variables, locale=job.locale)
    # Workers may have a sender of their own.
    sender = job.sender or email.sender or "worker@example.com"
    Message.compose(email, to="reader@example.com", sender=sender, subject=job.subject)


def _fails(renderer: Renderer, job: Job) -> bool:
    try:
        _compose(renderer, job)
    except Exception:
        return True
    return False
