"""An outbox in MongoDB: a job can be written in the application's own transaction."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from studio.worker.drivers.mongodb_database import Document, MongoDatabase, UpdateOne
from studio.worker.policy import KEEP_TRAIL
from studio.worker.record import Lease, Record, State

#: A waiting job is delayed until a claim finds it due, so that one index gives the next job.
READY, DELAYED = "ready", "delayed"
PROMOTE_PAGE = 1000

#: For a delayed job, `until` is when it is due; for a running one, when its lease ends.
OVER = {"$expr": {"$lte": ["$until", "$$NOW"]}}
IN_ORDER = [("priority", -1), ("at", 1)]


class MongodbDriver:
    def __init__(self, url: str) -> None:
        self._database = MongoDatabase(url)

    def add(self, records: Sequence[Record], transaction: object = None) -> list[Record | None]:
        # An insert that met a taken id would abort the application's transaction.
        upserts = [
            UpdateOne({"_id": record.id}, [_unless_present(_document(record))], upsert=True)
            for record in records
        ]
        with self._database.jobs(transaction) as (jobs, session):
            added = jobs.bulk_write(upserts, session=session).upserted_ids or {}
            taken = [record.id for place, record in enumerate(records) if place not in added]
            found = jobs.find({"_id": {"$in": taken}}, session=session) if taken else ()
            old = {job["_id"]: _record(job) for job in found}
        # A job that has expired since the upsert leaves its id free.
        return [
            None if place in added else old.get(record.id) or self.add([record], transaction)[0]
            for place, record in enumerate(records)
        ]

    def get(self, job_id: str) -> Record | None:
        with self._database.jobs() as (jobs, _):
            job = jobs.find_one({"_id": job_id})
        return _record(job) if job else None

    def swap(self, old: Record, new: Record, transaction: object = None) -> bool:
        with self._database.jobs(transaction) as (jobs, session):
            job = jobs.find_one({"_id": old.id}, session=session)
            if not job or old.state is State.RUNNING or _record(job) != old:
                return False
            same = {
                "_id": old.id,
                "record": job["record"],
                "phase": {"$ne": State.RUNNING},
                "body": None if old.body is None else {"$ne": None},
            }
            update = [{"$replaceWith": _document(new)}]
            return jobs.update_one(same, update, session=session).matched_count == 1

    def claim(self, queue: str, limit: int, seconds: float) -> list[Lease]:
        leases: list[Lease] = []
        with self._database.jobs() as (jobs, _):
            due = lookups(queue)["due"]
            if ids := [job["_id"] for job in jobs.find(due, ["_id"], limit=PROMOTE_PAGE)]:
                jobs.update_many({"_id": {"$in": ids}, **due}, {"$set": {"phase": READY}})
            for name, order in ("lapsed", None), ("ready", IN_ORDER):
                while len(leases) < limit:
                    token = os.urandom(8).hex()
                    lend = {"phase": State.RUNNING, "token": token, "until": _in(seconds)}
                    job = jobs.find_one_and_update(
                        lookups(queue)[name], [{"$set": lend}], sort=order
                    )
                    if job is None:
                        break
                    running = _record({**job, "phase": State.RUNNING})
                    leases.append(Lease(running, token, redelivered=name == "lapsed"))
        return leases

    def renew(self, leases: Sequence[Lease], seconds: float) -> list[bool]:
        if not leases:
            self._database.ping()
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
                change["body"] = None
            changes.append(change)
        return self._update(leases, changes, [{"record": each.record.to_json()} for each in leases])

    def busy(self, queue: str) -> bool:
        now = {"queue": queue, "phase": {"$in": [READY, State.RUNNING]}}
        with self._database.jobs() as (jobs, _):
            # A job can move from one to the other between two questions, in either direction.
            return any(jobs.find_one(each, ["_id"]) for each in (now, lookups(queue)["due"], now))

    def queues(self) -> list[str]:
        with self._database.jobs() as (jobs, _):
            return jobs.distinct("queue")

    def counts(self) -> Mapping[tuple[str, State], int]:
        phases = {state: [state.value] for state in State} | {State.WAITING: [READY, DELAYED]}
        names = self.queues()
        with self._database.survey() as jobs:
            return {
                (queue, state): count
                for queue in names
                for state, among in phases.items()
                if (count := jobs.count_documents({"queue": queue, "phase": {"$in": among}}))
            }

    def records(self, state: State) -> Iterator[Record]:
        phases = [READY, DELAYED] if state is State.WAITING else [state.value]
        wanted = {"queue": {"$in": self.queues()}, "phase": {"$in": phases}}
        with self._database.survey() as jobs:
            listed = sorted((job["at"], job["_id"]) for job in jobs.find(wanted, ["at"]))
        for _at, job_id in listed:
            if (record := self.get(job_id)) and record.state is state:
                yield record

    def purge(self, before: float) -> None:
        with self._database.survey() as jobs:
            jobs.delete_many({"expires": {"$lt": _expiry(before)}})

    def reserve(self, server: str, interval: float, patience: float) -> float:
        now = {"$divide": [{"$toLong": "$$NOW"}, 1000]}
        taken = {"$add": [now, "$wait", interval]}
        steps: list[Document] = [
            {"$set": {"wait": {"$max": [{"$subtract": ["$turn", now]}, 0]}}},
            {"$set": {"turn": {"$cond": [{"$gt": ["$wait", patience]}, "$turn", taken]}}},
        ]
        with self._database.meta() as meta:
            after = meta.find_one_and_update(
                {"_id": f"turn {server}"}, steps, upsert=True, return_document=True
            )
        assert after is not None
        return float(after["wait"])

    def close(self) -> None:
        self._database.close()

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


def lookups(queue: str) -> dict[str, Document]:
    """The filters that a claim uses."""
    return {
        "due": {"queue": queue, "phase": DELAYED, **OVER},
        "lapsed": {"queue": queue, "phase": State.RUNNING, **OVER},
        "ready": {"queue": queue, "phase": READY},
    }


def _document(record: Record) -> Document:
    """As an expression, in which text that starts with `$` would otherwise name a field."""
    fixed = {"_id": record.id, "queue": record.queue, "body": record.body}
    literals = {name: {"$literal": value} for name, value in fixed.items()}
    return {**literals, "priority": record.priority, **_standing(record)}


def _standing(record: Record) -> Document:
    fields: Document = {"record": record.to_json(), "phase": record.state, "at": record.at}
    if record.state.finished:
        fields["expires"] = _expiry(record.at)
    elif record.state is State.WAITING:
        delay = record.at - time.time()
        fields |= {"phase": DELAYED, "until": _in(delay)} if delay > 0 else {"phase": READY}
    return fields


def _unless_present(document: Document) -> Document:
    return {"$replaceWith": {"$cond": [{"$ifNull": ["$record", False]}, "$$ROOT", document]}}


def _record(job: Mapping[str, Any]) -> Record:
    state = State.WAITING if job["phase"] in (READY, DELAYED) else job["phase"]
    return Record.from_json(job["record"], job["body"], state)


def _in(seconds: float) -> Document:
    """A time on the server's clock."""
    return {"$add": ["$$NOW", int(seconds * 1000) + 1]}


def _expiry(finished: float) -> datetime:
    return datetime.fromtimestamp(finished + KEEP_TRAIL, UTC)
