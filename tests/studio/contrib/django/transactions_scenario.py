"""Run as `python transactions_scenario.py QUEUE_URL DEFAULT_URL OTHER_URL`.

The databases are the oracle: an email is queued if the rows written beside it were committed.
"""

import logging
import sys
from contextlib import contextmanager, nullcontext, suppress
from itertools import count, product
from urllib.parse import urlsplit

import django
import pytest
from django.conf import settings
from django.core import mail
from django.db import IntegrityError, connections, transaction

from renderers import RenderedEmail
from studio.contrib.django import mail_queue
from studio.contrib.django.transactions import enqueue
from studio.worker import InvalidJobError, Job, JobStateError, KeyConflictError, QueueConfigError


def database(url):
    parts = urlsplit(url)
    if parts.scheme == "sqlite":
        options = {"init_command": "PRAGMA synchronous = OFF"}
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": parts.path[1:], "OPTIONS": options}
    address = {"HOST": parts.hostname, "PORT": parts.port, "USER": parts.username}
    return {"ENGINE": "django.db.backends.postgresql", "NAME": parts.path[1:], **address}


QUEUE, *URLS = sys.argv[1:]
ALIASES = ("default", "other")
settings.configure(
    DATABASES=dict(zip(ALIASES, map(database, URLS), strict=True)),
    MAILSTUDIO={"QUEUE": QUEUE},
    EMAIL_BACKEND="studio.contrib.django.QueueBackend",
    ADMINS=["admin@x.test" if django.VERSION >= (6,) else ("Admin", "admin@x.test")],
    SECRET_KEY="test",
)
django.setup()
queue, numbers = mail_queue(), count()


def sql(alias, statement):
    with connections[alias].cursor() as cursor:
        cursor.execute(statement)
        return cursor.description and cursor.fetchall()


def send():
    number = next(numbers)
    message = mail.EmailMessage(str(number), "x", to=["a@x.test"])
    message.send()
    for alias in ALIASES:
        sql(alias, f"INSERT INTO sent VALUES ({number})")
    return number, message.job_id


def is_queued(job_id):
    with suppress(JobStateError):
        return bool(queue.get(job_id))
    return False


@contextmanager
def scope(kind, alias, commits):
    if kind == "savepoint":
        savepoint = transaction.savepoint(alias)
        yield
        end = transaction.savepoint_commit if commits else transaction.savepoint_rollback
        end(savepoint, alias)
    else:
        with suppress(ZeroDivisionError), transaction.atomic(alias):
            yield
            1 / commits


def sends_within(scopes):
    if not scopes:
        return [send()]
    with scope(*scopes[0]):
        sent = [send()] if len(scopes) == 2 else []
        sent += sends_within(scopes[1:])
    return sent


def every_nesting():
    scopes = list(product(("atomic", "savepoint"), ALIASES, (True, False)))
    for depth in (1, 2, 3):
        for nesting in product(scopes, repeat=depth):
            # Outside a transaction, a savepoint does nothing.
            if all(("atomic", alias) in [s[:2] for s in nesting[: place + 1]]
                   for place, (_, alias, _) in enumerate(nesting)):  # fmt: skip
                for number, job_id in sends_within(nesting):
                    rows = [sql(one, f"SELECT 1 FROM sent WHERE n = {number}") for one in ALIASES]
                    assert is_queued(job_id) == all(rows), nesting


def with_autocommit_off():
    for alias, commits, is_atomic in product(ALIASES, (True, False), (True, False)):
        transaction.set_autocommit(False, alias)
        sql(alias, "INSERT INTO sent VALUES (-1)")
        with transaction.atomic(alias) if is_atomic else nullcontext():
            if alias == "default" and URLS[0] == QUEUE:
                job_id = send()[1]
            else:
                job_id = None
                with pytest.raises(QueueConfigError, match=f"Autocommit is off .*{alias}"):
                    send()
        (transaction.commit if commits else transaction.rollback)(alias)
        transaction.set_autocommit(True, alias)
        assert job_id is None or is_queued(job_id) == commits


def keyed(subject, key=None, **fields):
    email = RenderedEmail(subject, None, "x")
    [result] = enqueue(queue, [Job(content=email, key=key, **{"to": "a@x.test", **fields})])
    if result.error:
        raise result.error
    return result.id


def a_job_is_fixed_at_the_call():
    to, ids = [], []
    with transaction.atomic("other"):
        for name in ("ada", "bo"):
            to[:] = [f"{name}@x.test"]
            ids.append(keyed(name, to=to, bcc=(each for each in ["cy@x.test"])))
        with pytest.raises(InvalidJobError, match="Send a link"):
            keyed("x" * (40 << 20))
    assert [queue.job(each).recipients() for each in ids] == [
        ["ada@x.test", "cy@x.test"],
        ["bo@x.test", "cy@x.test"],
    ]


def a_key_conflict_costs_no_other_email():
    keyed("first", "old")
    with transaction.atomic("other"):
        for kind in ("atomic", "savepoint"):
            with scope(kind, "other", commits=False):
                keyed(f"rolled back with its {kind}", "new")
        ids = [keyed("kept", "new"), keyed("kept", "new")]
        for key in ("old", "new"):
            with pytest.raises(KeyConflictError):
                keyed("different", key)
        keyed("loses a race", "raced")
        queue.enqueue(content=RenderedEmail("wins", None, "x"), to="a@x.test", key="raced")
        ids.append(keyed("later"))
    assert [queue.job(each).content.subject for each in ids] == ["kept", "kept", "later"]


def error_reports_outlive_a_rollback():
    before = queue.stats()["default"]["waiting"]
    for alias in ALIASES:
        with scope("atomic", alias, commits=False):
            sql(alias, "INSERT INTO sent VALUES (-2)")
            with scope("atomic", alias, commits=False):
                logging.getLogger("django.request").error("In a savepoint")
            with pytest.raises(IntegrityError), transaction.atomic(alias, savepoint=False):
                sql(alias, "INSERT INTO sent VALUES (NULL)")
            mail.mail_admins("In a broken transaction", "x")
    assert queue.stats()["default"]["waiting"] == before + 4


for alias in ALIASES:
    sql(alias, "CREATE TABLE sent (n integer NOT NULL)")
every_nesting()
with_autocommit_off()
a_job_is_fixed_at_the_call()
a_key_conflict_costs_no_other_email()
error_reports_outlive_a_rollback()
