"""Queueing in step with the project's transactions, so that a rollback sends nothing.

A job joins the transaction if that is the only one open, and is on the queue's database.
Otherwise it is checked and fixed at the call, and added once every open one has committed.
"""

import inspect
import logging
import re
import traceback
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Any, Self

from django.core.mail import mail_admins
from django.db import connections

from studio.worker import Enqueued, Job, KeyConflictError, MailQueue, QueueConfigError, QueueError
from studio.worker.idempotency import CheckedJob

logger = logging.getLogger("mailstudio")

_SAVEPOINT = re.compile(r"\s*(?:(ROLLBACK (?:\w+ )?TO )(?:SAVEPOINT )?|SAVEPOINT )\W*(\w+)", re.I)
#: The functions through which a project reports its errors.
_REPORTERS = (logging.Handler.handle, mail_admins)
_clock = count()


class Deferred(Enqueued):
    """The result for a job that will be added when its transaction ends."""


def enqueue(queue: MailQueue, jobs: Sequence[Job], transaction: Any = None) -> list[Enqueued]:
    """A result for each job, as from `MailQueue.enqueue_many`."""
    opened = [one for one in connections.all(initialized_only=True) if _is_in_transaction(one)]
    if transaction is not None or not opened:
        return queue.enqueue_many(jobs, transaction=transaction)
    # SQLite has one writer at a time, and this connection may be it.
    files = (one for one in opened if one.vendor == "sqlite")
    writer = next((one for one in files if queue.shares_database(one.connection)), None)
    is_report = _is_error_report()
    if is_report and not (writer and writer.in_atomic_block):
        return queue.enqueue_many(jobs)
    if not is_report and len(opened) == 1 and _can_join(queue, opened[0]):
        return queue.enqueue_many(jobs, transaction=opened[0])

    def deferred(job: Job) -> Enqueued:
        try:
            checked = queue.prepare(job)
            if is_report:
                _after_transaction(writer, partial(_add_or_log, queue, checked))
            else:
                if job.key or not writer:
                    queue.check_addable(checked)
                _wait_for_commits(_WaitingJob(queue, checked, len(opened)), opened)
        except QueueError as error:
            return Enqueued(None, error=error)
        return Deferred(checked.record.id)

    return list(map(deferred, jobs))


def _can_join(queue: MailQueue, connection: Any) -> bool:
    is_broken = connection.in_atomic_block and connection.get_rollback()
    return not is_broken and queue.shares_database(connection)


def _is_in_transaction(connection: Any) -> bool:
    is_connected = connection.connection is not None
    return bool(connection.in_atomic_block or (is_connected and not connection.autocommit))


def _is_error_report() -> bool:
    """The error that rolls a transaction back must not take its own report with it."""
    reporters = {inspect.unwrap(function).__code__ for function in _REPORTERS}
    return any(frame.f_code in reporters for frame, _ in traceback.walk_stack(None))


def _after_transaction(connection: Any, action: Callable[[], None]) -> None:
    """Django has no rollback hook, but a commit and a rollback both free its commit hooks."""

    def hook() -> None:
        pass

    if connection.in_atomic_block and not connection.closed_in_transaction:
        weakref.finalize(hook, _after_transaction, connection, action).atexit = False
        connection.on_commit(hook)
    else:
        action()


def _wait_for_commits(waiting: "_WaitingJob", opened: list[Any]) -> None:
    for connection in opened:
        # Django runs no hook at a manual commit, not even for an atomic block inside it.
        if not (connection.in_atomic_block and connection.commit_on_exit):
            raise QueueConfigError(
                f"Autocommit is off on the database {connection.alias!r}, so a rollback could not"
                " hold this email back. Send it in atomic() with autocommit on, or keep the queue"
                " in that database."
            )
    watchers = [_SavepointWatcher.of(connection) for connection in opened]
    for watcher in watchers:
        watcher.check_key(waiting)
    for connection, watcher in zip(opened, watchers, strict=True):
        hook = _CommitHook(waiting)
        watcher.hooks.add(hook)
        connection.on_commit(hook)


def _add_or_log(queue: MailQueue, checked: CheckedJob) -> None:
    """If this raised, Django would skip the transaction's other hooks, and so its other emails."""
    try:
        queue.enqueue_prepared(checked)
    except QueueError:
        logger.exception("Job %s was not queued when its transaction ended.", checked.record.id)


class _WaitingJob:
    """A job that has a hook in each transaction that has yet to commit."""

    def __init__(self, queue: MailQueue, checked: CheckedJob, commits: int) -> None:
        self.queue, self.checked, self.commits_left = queue, checked, commits
        #: Weak, so that a hook leaves when a rollback makes Django drop it.
        self.hooks: weakref.WeakSet[_CommitHook] = weakref.WeakSet()

    @property
    def is_rolled_back(self) -> bool:
        return len(self.hooks) < self.commits_left


class _CommitHook:
    def __init__(self, job: _WaitingJob) -> None:
        self.job, self.made = job, next(_clock)
        job.hooks.add(self)

    def __call__(self) -> None:
        if self not in self.job.hooks:
            return
        self.job.hooks.discard(self)
        self.job.commits_left -= 1
        if not self.job.commits_left:
            _add_or_log(self.job.queue, self.job.checked)


class _SavepointWatcher:
    """Sees a connection's SQL, since Django keeps its hooks when a manual savepoint rolls back."""

    def __init__(self) -> None:
        self.hooks: weakref.WeakSet[_CommitHook] = weakref.WeakSet()
        self._jobs: weakref.WeakValueDictionary[str, _WaitingJob] = weakref.WeakValueDictionary()
        #: When each was set, for those that are newer than a hook.
        self._savepoints: dict[str, int] = {}

    @classmethod
    def of(cls, connection: Any) -> Self:
        wrappers = connection.execute_wrappers
        if not (wrappers and isinstance(wrappers[0], cls)):
            # First, since a project's own `execute_wrapper` block ends by removing the last.
            wrappers.insert(0, cls())
        watcher: Self = wrappers[0]
        if not watcher.hooks:
            watcher._savepoints.clear()
        return watcher

    def check_key(self, job: _WaitingJob) -> None:
        earlier = self._jobs.get(job.checked.record.id)
        if earlier is None or earlier.is_rolled_back:
            self._jobs[job.checked.record.id] = job
        elif earlier.checked.record.fingerprint not in job.checked.fingerprints:
            raise KeyConflictError(
                "An earlier job of this transaction has this key and a different message."
                " Give each message a key of its own."
            )

    def __call__(self, execute: Callable[..., Any], sql: Any, *arguments: Any) -> Any:
        result = execute(sql, *arguments)
        if self.hooks and isinstance(sql, str) and (statement := _SAVEPOINT.match(sql)):
            is_rollback, name = statement[1], statement[2].lower()
            if is_rollback:
                for hook in self.hooks:
                    if hook.made > self._savepoints.get(name, -1):
                        hook.job.hooks.discard(hook)
            else:
                self._savepoints[name] = next(_clock)
        return result
