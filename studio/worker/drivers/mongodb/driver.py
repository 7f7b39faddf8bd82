"""The driver, as queries on the collection of jobs."""

import os
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pymongo import DeleteOne, UpdateOne, collection
from pymongo.change_stream import ChangeStream

from studio.worker.drivers.fair_claim import Candidate, FairClaim, any_due
from studio.worker.drivers.mongodb.database import META, NOTES, Document, MongoDatabase
from studio.worker.drivers.mongodb.overflow import PIECE, Overflow
from studio.worker.drivers.protocol import CONTROLS, CONTROLS_LAYOUT, PROMOTE_PAGE
from studio.worker.drivers.remote import POLL_SECONDS, PerProcess
from studio.worker.errors import QueueUnavailableError
from studio.worker.jobs.record import KEEP_TRAIL, Lease, Record, State

#: A waiting job is delayed until a claim finds it due, so that one index gives the next job.
READY, DELAYED = "ready", "delayed"

#: For a delayed job, `until` is when it is due; for a running one, when its lease ends.
OVER = {"$expr": {"$lte": ["$until", "$$NOW"]}}
LAPSED = {"phase": State.RUNNING, **OVER}
WAITING = {"phase": {"$in": [READY, DELAYED]}}
#: The changes that can give an idle worker something to do.
ARRIVALS: list[Document] = [
    {
        "$match": {
            "$or": [
                {"operationType": {"$in": ["insert", "replace"]}},
                {"updateDescription.updatedFields.phase": READY},
            ]
        }
    },
    {"$project": {"_id": 1}},
]


class MongodbDriver:
    """Keeps each job as one document."""

    def __init__(self, url: str) -> None:
        self._database = MongoDatabase(url)
        self._fair_claim = FairClaim()
        self._arrivals = PerProcess(self._watch)
        #: By token and id: the pieces of each long body that is lent to this process.
        self._overflows: dict[str, list[Any]] = {}

    def add(self, records: Sequence[Record], transaction: object = None) -> list[Record | None]:
        if not records:
            return []
        overflow = Overflow(self._database, transaction)
        pieces = [overflow.store(record.id, record.body) for record in records]
        # An insert that met a taken id would abort the application's transaction.
        upserts = [
            UpdateOne({"_id": record.id}, [_unless_present(_document(record, rest))], upsert=True)
            for record, rest in zip(records, pieces, strict=True)
        ]
        with self._database.jobs(transaction) as (jobs, session):
            added = jobs.bulk_write(upserts, session=session).upserted_ids or {}
            taken = {place: each.id for place, each in enumerate(records) if place not in added}
            ids = list(taken.values())
            found = jobs.find({"_id": {"$in": ids}}, session=session) if taken else ()
            old = {job["_id"]: self._record(job, transaction) for job in found}
        overflow.delete([piece for place in taken for piece in pieces[place]])
        # A job that has expired since the upsert leaves its id free.
        return [
            None if place in added else old.get(record.id) or self.add([record], transaction)[0]
            for place, record in enumerate(records)
        ]

    def get(self, job_id: str) -> Record | None:
        with self._database.jobs() as (jobs, _):
            job = jobs.find_one({"_id": job_id})
        return self._record(job) if job else None

    def find(self, recipients: Sequence[str]) -> list[Record]:
        with self._database.jobs() as (jobs, _):
            return list(map(self._record, jobs.find({"recipients": {"$in": list(recipients)}})))

    def swap(self, old: Record, new: Record, transaction: object = None) -> bool:
        with self._database.jobs(transaction) as (jobs, session):
            job = jobs.find_one({"_id": old.id}, session=session)
            if not job or old.state is State.RUNNING or self._record(job, transaction) != old:
                return False
            same = {
                "_id": old.id,
                "record": job["record"],
                "phase": {"$ne": State.RUNNING},
                "body": None if old.body is None else {"$ne": None},
            }
            overflow = Overflow(self._database, transaction)
            rest = overflow.store(new.id, new.body)
            update = [{"$replaceWith": _document(new, rest)}]
            is_swapped = jobs.update_one(same, update, session=session).matched_count == 1
        overflow.delete(job.get("overflow", []) if is_swapped else rest)
        return is_swapped

    def swap_many(self, pairs: Sequence[tuple[Record, Record]]) -> list[bool]:
        return [self.swap(old, new) for old, new in pairs]

    def claim(
        self, queue: str, limit: int, seconds: float, skip: Collection[str] = ()
    ) -> list[Lease]:
        lent: list[tuple[Document, bool]] = []
        with self._database.jobs() as (jobs, _):
            due = DueJobs(jobs, queue).promoted()
            # Another worker may choose the same jobs, and be the first to take them all.
            while not lent and (chosen := self._fair_claim.choose(due, queue, limit, skip)):
                lent = due.lend(chosen, seconds, self._database.replicated)
        self._overflows |= {
            job["token"] + job["_id"]: job["overflow"] for job, _ in lent if "overflow" in job
        }
        return [Lease(self._record(job), job["token"], lapsed) for job, lapsed in lent]

    def renew(self, leases: Sequence[Lease], seconds: float) -> list[bool]:
        if not leases:
            self._database.require(1)
            return []
        extended = [{"until": _in(seconds)}] * len(leases)
        return self._update(leases, extended, [{"phase": State.RUNNING}] * len(leases))

    def write(self, leases: Sequence[Lease], seconds: float) -> list[bool]:
        changes = []
        for lease in leases:
            change = _standing(lease.record)
            if lease.record.state is State.RUNNING:
                change["until"] = _in(seconds)
            if lease.record.body is None:
                change |= {"body": None, "overflow": "$$REMOVE"}
            changes.append(change)
        proofs = [{"record": each.record.to_json()} for each in leases]
        written = self._update(leases, changes, proofs)
        for lease, is_written in zip(leases, written, strict=True):
            if lease.record.state is not State.RUNNING:
                pieces = self._overflows.pop(lease.token + lease.record.id, [])
                if is_written and lease.record.body is None:
                    # The write has been made, and `purge` deletes whatever is left.
                    with suppress(QueueUnavailableError):
                        Overflow(self._database).delete(pieces)
        return written

    def busy(self, queue: str, skip: Collection[str] = ()) -> bool:
        with self._database.jobs() as (jobs, _):
            due = DueJobs(jobs, queue)
            # A job can change its phase between two questions, in either direction.
            return (
                any(due.any_running() or any_due(due.promoted(), skip) for _ in range(2))
                or due.any_running()
            )

    def oldest_due(self, queue: str, skip: Collection[str] = ()) -> float | None:
        unpaused = {"queue": queue, "tenant": {"$nin": [each or None for each in skip]}}
        due = [{"phase": READY}, {"phase": DELAYED, **OVER}, LAPSED]
        with self._database.scanning() as jobs:
            job = jobs.find_one({**unpaused, "$or": due}, ["at"], sort=[("at", 1)])
        return float(job["at"]) if job else None

    def queues(self) -> list[str]:
        with self._database.jobs() as (jobs, _):
            return jobs.distinct("queue", {"phase": {"$in": [READY, DELAYED, State.RUNNING]}})

    def counts(self) -> Mapping[tuple[str, State], int]:
        phases = {state: [state.value] for state in State} | {State.WAITING: [READY, DELAYED]}
        with self._database.scanning() as jobs:
            return {
                (queue, state): count
                for queue in jobs.distinct("queue")
                for state, among in phases.items()
                if (count := jobs.count_documents({"queue": queue, "phase": {"$in": among}}))
            }

    def records(self, state: State) -> Iterator[Record]:
        phases = [READY, DELAYED] if state is State.WAITING else [state.value]
        wanted = {"phase": {"$in": phases}}
        with self._database.scanning() as jobs:
            listed = sorted((job["at"], job["_id"]) for job in jobs.find(wanted, ["at"]))
        for _at, job_id in listed:
            if (record := self.get(job_id)) and record.state is state:
                yield record

    def purge(self, before: float) -> None:
        with self._database.scanning() as jobs:
            jobs.delete_many({"expires": {"$lt": _expiry(before)}})
        Overflow(self._database).purge()

    def reserve(self, server: str, interval: float, patience: float) -> float:
        now = {"$divide": [{"$toLong": "$$NOW"}, 1000]}
        ahead = {"$subtract": [{"$ifNull": ["$turn", 0]}, now]}
        wait = {
            "$cond": [{"$gt": [ahead, patience]}, 0, {"$max": [{"$add": [ahead, interval]}, 0]}]
        }
        turn = {"$cond": [{"$gt": ["$wait", patience]}, "$turn", {"$add": [now, "$wait"]}]}
        steps: list[Document] = [{"$set": {"wait": wait}}, {"$set": {"turn": turn}}]
        with self._database.collection(META) as (meta, _):
            after = meta.find_one_and_update(
                {"_id": f"turn {server}"}, steps, upsert=True, return_document=True
            )
        assert after is not None
        return float(after["wait"])

    def notes(
        self, kind: str, keys: Sequence[str] | None = None, transaction: object = None
    ) -> dict[str, str]:
        every = {"$gte": f"{kind} ", "$lt": f"{kind}!"}
        names = every if keys is None else {"$in": [f"{kind} {key}" for key in keys]}
        # The server deletes expired documents only once a minute.
        kept = {"$expr": {"$gte": [{"$ifNull": ["$expires", "$$NOW"]}, "$$NOW"]}}
        with self._database.collection(NOTES, transaction) as (notes, session):
            found = notes.find({"_id": names, **kept}, session=session)
            return {note["_id"].partition(" ")[2]: note["text"] for note in found}

    def set_notes(self, kind: str, notes: Mapping[str, str | None], keep: float | None) -> None:
        if kind == CONTROLS:
            self._database.require(CONTROLS_LAYOUT)
        expires = "$$REMOVE" if keep is None else _in(keep)
        writes: list[Any] = [
            DeleteOne({"_id": f"{kind} {key}"})
            if text is None
            else UpdateOne(
                {"_id": f"{kind} {key}"},
                [{"$set": {"text": {"$literal": text}, "expires": expires}}],
                upsert=True,
            )
            for key, text in notes.items()
        ]
        if writes:
            with self._database.collection(NOTES) as (stored, _):
                stored.bulk_write(writes)

    def wait(self, queues: Sequence[str], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        arrived = True
        try:
            with self._database.jobs():
                if not self._database.replicated or seconds <= POLL_SECONDS:
                    time.sleep(min(seconds, POLL_SECONDS))
                    return
                # A stream that was only just opened has missed what came before it.
                watching, stream = self._arrivals.connected, self._arrivals()
                arrived = False
                while watching and not arrived and time.monotonic() < deadline:
                    arrived = stream.try_next() is not None or not stream.alive
        except QueueUnavailableError:
            arrived = True
            raise
        finally:
            # Left open, it would report every job that came while the worker was busy.
            if arrived:
                self._stop_watching()

    def close(self) -> None:
        self._stop_watching()
        self._database.close()

    def _record(self, job: Mapping[str, Any], transaction: object = None) -> Record:
        state = State.WAITING if job["phase"] in (READY, DELAYED) else job["phase"]
        body = job["body"]
        if "overflow" in job:
            rest = Overflow(self._database, transaction).read(job["overflow"])
            body = rest and body + rest
        return Record.from_json(job["record"], body, state)

    def _watch(self) -> ChangeStream[Document]:
        with self._database.jobs() as (jobs, _):
            return jobs.watch(ARRIVALS, max_await_time_ms=250)

    def _stop_watching(self) -> None:
        with suppress(Exception):
            self._arrivals.close()

    def _update(
        self, leases: Sequence[Lease], changes: Sequence[Document], proofs: Sequence[Document]
    ) -> list[bool]:
        """Apply each change under its lease. A proof matches the job if its change was made."""
        names = [{"_id": lease.record.id, "token": lease.token} for lease in leases]
        updates = [
            UpdateOne({**name, "phase": State.RUNNING}, [{"$set": change}])
            for name, change in zip(names, changes, strict=True)
        ]
        with self._database.jobs() as (jobs, _):
            # A bulk write says only how many jobs matched.
            matched = jobs.bulk_write(updates).matched_count
            if matched in (0, len(leases)):
                return [matched > 0] * len(leases)
            return [
                jobs.find_one(name | proof, ["_id"]) is not None
                for name, proof in zip(names, proofs, strict=True)
            ]


class DueJobs:
    """The questions that a claim asks about one named queue."""

    def __init__(self, jobs: collection.Collection[Document], queue: str) -> None:
        self._jobs = jobs
        self._queue = {"queue": queue}
        self._ready = {"queue": queue, "phase": READY}

    def promoted(self) -> "DueJobs":
        due = {**self._queue, "phase": DELAYED, **OVER}
        found = self._jobs.find(due, ["_id"], limit=PROMOTE_PAGE, hint="due_or_leased")
        if ids := [job["_id"] for job in found]:
            self._jobs.update_many({"_id": {"$in": ids}, **due}, {"$set": {"phase": READY}})
        return self

    def any_running(self) -> bool:
        return bool(self._jobs.find_one({**self._queue, "phase": State.RUNNING}, ["_id"]))

    def lapsed(self, limit: int) -> list[Candidate]:
        return self._candidates(self._queue | LAPSED, limit, "due_or_leased")

    def priority_below(self, priority: float) -> int | None:
        job = self._first({"priority": {"$lt": priority}})
        return None if job is None else int(job["priority"])

    def tenant_after(self, priority: int, tenant: str | None) -> str | None:
        beyond = {} if tenant is None else {"tenant": {"$gt": tenant}}
        job = self._first({"priority": priority, **beyond})
        return None if job is None else job.get("tenant") or ""

    def oldest(self, priority: int, tenant: str, limit: int) -> list[Candidate]:
        line = {**self._ready, "priority": priority, "tenant": tenant or None}
        return self._candidates(line, limit, "in_turn")

    def in_digest(self, digest: str, limit: int) -> list[Candidate]:
        free = {**self._queue, "digest": digest, "$or": [WAITING, LAPSED]}
        return self._candidates(free, limit, "digest")

    def lend(
        self, chosen: Sequence[Candidate], seconds: float, replicated: bool
    ) -> list[tuple[Document, bool]]:
        """Lend those that no other worker has taken meanwhile, and say which had lapsed."""
        token = os.urandom(8).hex()
        these = {"_id": {"$in": [each.key for each in chosen]}}
        fresh = {"_id": {"$in": [each.key for each in chosen if not each.lapsed]}}
        free = [
            {"_id": {"$in": [each.key for each in chosen if each.lapsed]}, **LAPSED},
            {**fresh, "phase": READY},
            {**fresh, "phase": DELAYED, "digest": {"$exists": True}},
        ]

        def take(session: Any = None) -> None:
            lent = {"phase": State.RUNNING, "token": token, "until": _in(seconds)}
            wanted = {**these, **self._queue, "$or": free}
            self._jobs.update_many(wanted, [{"$set": lent}], hint="_id_", session=session)

        if replicated and any(each.digest for each in chosen):
            # Or two workers could each take a part of a digest.
            with self._jobs.database.client.start_session() as session:
                session.with_transaction(take)
        else:
            take()
        taken = {job["_id"]: job for job in self._jobs.find({**these, "token": token})}
        return [(taken[each.key], each.lapsed) for each in chosen if each.key in taken]

    def _first(self, condition: Document) -> Document | None:
        fields = {"_id": 0, "priority": 1, "tenant": 1}
        order = [("priority", -1), ("tenant", 1)]
        return self._jobs.find_one(self._ready | condition, fields, sort=order, hint="in_turn")

    def _candidates(self, condition: Document, limit: int, index: str) -> list[Candidate]:
        rest = {"$multiply": [PIECE, {"$size": {"$ifNull": ["$overflow", []]}}]}
        size = {"$add": [{"$strLenBytes": {"$ifNull": ["$body", ""]}}, rest]}
        fields = {"size": size, "digest": 1, "phase": 1}
        order = [("at", 1)] if index == "in_turn" else None
        return [
            Candidate(job["_id"], job["size"], job.get("digest"), job["phase"] == State.RUNNING)
            for job in self._jobs.find(condition, fields, limit=limit, sort=order, hint=index)
        ]


def _document(record: Record, overflow: Sequence[object]) -> Document:
    """As an expression, in which text that starts with `$` would otherwise name a field."""
    fixed: Document = {
        "_id": record.id,
        "queue": record.queue,
        "body": record.body and record.body[:PIECE],
    }
    if overflow:
        fixed["overflow"] = overflow
    literals = {name: {"$literal": value} for name, value in fixed.items()}
    return {**literals, "priority": record.priority, **_standing(record)}


def _standing(record: Record) -> Document:
    fields: Document = {"record": record.to_json(), "phase": record.state, "at": record.at}
    fields["tenant"] = {"$literal": record.tenant}
    fields["digest"] = record.digest if record.digest and not record.state.finished else "$$REMOVE"
    fields["recipients"] = {"$literal": record.recipients} if record.recipients else "$$REMOVE"
    if record.state.finished:
        fields["expires"] = _expiry(record.at)
    elif record.state is State.WAITING:
        delay = record.at - time.time()
        fields |= {"phase": DELAYED, "until": _in(delay)} if delay > 0 else {"phase": READY}
    return fields


def _unless_present(document: Document) -> Document:
    return {"$replaceWith": {"$cond": [{"$ifNull": ["$record", False]}, "$$ROOT", document]}}


def _in(seconds: float) -> Document:
    """A time on the server's clock."""
    return {"$add": ["$$NOW", int(seconds * 1000) + 1]}


def _expiry(finished: float) -> datetime:
    return datetime.fromtimestamp(finished + KEEP_TRAIL, UTC)
