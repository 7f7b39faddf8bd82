"""The default queue: one SQLite file, shared by the processes of one machine.

What a worker writes for each job is always one statement. SQLite runs and commits that without
Python, so the file's lock is never held by a thread that is waiting for the interpreter's.
"""

import json
import os
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from math import inf
from sqlite3 import Cursor
from typing import Any

from studio.worker.drivers.fair_claim import Candidate, FairClaim, any_due
from studio.worker.drivers.protocol import CONTROLS, CONTROLS_LAYOUT, PROMOTE_PAGE
from studio.worker.drivers.sqlite.file import SqliteFile
from studio.worker.drivers.sqlite.memory import SqliteMemory
from studio.worker.drivers.sqlite.schema import LINE_UP
from studio.worker.jobs.record import Lease, Record, State

WITH_BODIES = "mailstudio_jobs LEFT JOIN mailstudio_bodies USING (seq)"
#: A list as one parameter, in JSON.
LISTED = "(SELECT value FROM json_each(?))"
PURGE_PAGE = 1000
WRITE_PAGE = 1000
#: How often an idle worker reads the file's change counter, which is in shared memory.
WATCH_SECONDS = 0.025


class SqliteDriver:
    """Keeps a queue in tables of a SQLite file."""

    def __init__(self, url: str) -> None:
        self._database = self._open(url)
        self.path = self._database.path
        self._fair_claim = FairClaim()
        self._seen: object = None

    def add(self, records: Sequence[Record], transaction: object = None) -> list[Record | None]:
        with self._database.writing(transaction, create=True) as db:
            return [None if _insert(db, record) else _get(db, record.id) for record in records]

    def get(self, job_id: str) -> Record | None:
        with self._database.cursor() as db:
            return _get(db, job_id)

    def find(self, recipients: Sequence[str]) -> list[Record]:
        with self._database.cursor() as db:
            db.execute(
                f"SELECT record, body, state FROM {WITH_BODIES} WHERE seq IN"
                f" (SELECT seq FROM mailstudio_recipients WHERE hash IN {LISTED})",
                (json.dumps(list(recipients)),),
            )
            return [Record.from_json(*row) for row in db]

    def swap(self, old: Record, new: Record, transaction: object = None) -> bool:
        with self._database.writing(transaction) as db:
            return _swap(db, old, new)

    def swap_many(self, pairs: Sequence[tuple[Record, Record]]) -> list[bool]:
        with self._database.writing() as db:
            return [_swap(db, old, new) for old, new in pairs]

    def claim(
        self, queue: str, limit: int, seconds: float, skip: Collection[str] = ()
    ) -> list[Lease]:
        token = os.urandom(8).hex()
        with self._database.cursor() as db:
            jobs = _DueJobs(db, queue)
            # Chosen without the write lock, which an application may be sharing.
            while chosen := self._fair_claim.choose(jobs.promoted(), queue, limit, skip):
                if rows := jobs.lend(chosen, token, time.time() + seconds):
                    break
        return [
            Lease(Record.from_json(*rows[each.key]), token, each.lapsed)
            for each in chosen
            if each.key in rows
        ]

    def renew(self, leases: Sequence[Lease], seconds: float) -> list[bool]:
        extend = "UPDATE mailstudio_jobs SET at = ? WHERE id = ? AND token = ?"
        with self._database.writing() as db:
            until = time.time() + seconds
            return [
                db.execute(extend, (until, lease.record.id, lease.token)).rowcount == 1
                for lease in leases
            ]

    def write(self, leases: Sequence[Lease], seconds: float) -> list[bool]:
        if len(leases) > WRITE_PAGE:
            pages = leases[:WRITE_PAGE], leases[WRITE_PAGE:]
            return [stored for page in pages for stored in self.write(page, seconds)]
        rows = [_written(lease, seconds) for lease in leases]
        with self._database.cursor() as db:
            db.execute(
                "UPDATE mailstudio_jobs SET record = column3, state = column4, at = column5,"
                " rank = column6, tenant = column7, digest = column8, size = column9,"
                " token = iif(column4 = 'running', token, '~' || token)"
                f" FROM (VALUES {', '.join(['(?, ?, ?, ?, ?, ?, ?, ?, ?)'] * len(rows))})"
                " WHERE id = column1 AND token = column2",
                [value for row in rows for value in row],
            )
            if db.rowcount in (0, len(rows)):
                return [db.rowcount > 0] * len(rows)
            # A lease that has ended leaves its token behind a `~`, as proof of who wrote.
            proof = "SELECT 1 FROM mailstudio_jobs WHERE id = ? AND ltrim(token, '~') = ?"
            return [bool(db.execute(f"{proof} AND record = ?", r[:3]).fetchall()) for r in rows]

    def busy(self, queue: str, skip: Collection[str] = ()) -> bool:
        # One snapshot, or a job that goes back to waiting could slip between the questions.
        begin = "BEGIN; SELECT 1 FROM mailstudio_schema"
        with self._database.cursor() as db, db.executescript(begin).connection:
            jobs = _DueJobs(db, queue)
            return jobs.any_running() or jobs.any_to_promote() or any_due(jobs, skip)

    def oldest_due(self, queue: str, skip: Collection[str] = ()) -> float | None:
        with self._database.cursor() as db:
            db.execute(
                "SELECT min(at) FROM mailstudio_jobs WHERE state IN ('waiting', 'running')"
                " AND queue = ? AND at <= ?"
                f" AND coalesce(tenant, json_extract(record, '$.tenant'), '') NOT IN {LISTED}",
                (queue, time.time(), json.dumps(list(skip))),
            )
            since: float | None = db.fetchall()[0][0]
            return since

    def queues(self) -> list[str]:
        with self._database.cursor() as db:
            db.execute(
                """WITH RECURSIVE seen (kind, name) AS (
                    VALUES ('waiting', ''), ('running', '') UNION ALL
                    SELECT kind, (
                        SELECT min(queue) FROM mailstudio_jobs WHERE state = kind AND queue > name
                    ) FROM seen WHERE name IS NOT NULL
                ) SELECT DISTINCT name FROM seen WHERE name > ''"""
            )
            return [name for (name,) in db]

    def counts(self) -> Mapping[tuple[str, State], int]:
        with self._database.cursor() as db:
            db.execute("SELECT state, queue, count(*) FROM mailstudio_jobs GROUP BY state, queue")
            return {(queue, State(state)): count for state, queue, count in db}

    def records(self, state: State) -> Iterator[Record]:
        with self._database.cursor() as db:
            db.execute("SELECT id FROM mailstudio_jobs WHERE state = ? ORDER BY at", (state,))
            ids = [job_id for (job_id,) in db]
        for job_id in ids:
            if (record := self.get(job_id)) and record.state is state:
                yield record

    def purge(self, before: float) -> None:
        finished = ", ".join(f"'{state}'" for state in State if state.finished)
        jobs = f"FROM mailstudio_jobs WHERE state IN ({finished}) AND at < ?"
        for old, moment in (jobs, before), ("FROM mailstudio_notes WHERE expires < ?", time.time()):
            with self._database.cursor() as db:
                rows = [rowid for (rowid,) in db.execute(f"SELECT rowid {old}", (moment,))]
            for start in range(0, len(rows), PURGE_PAGE):
                page = json.dumps(rows[start : start + PURGE_PAGE])
                with self._database.cursor() as db:
                    db.execute(f"DELETE {old} AND rowid IN {LISTED}", (moment, page))
                # SQLite's lock has no queue: a waiting writer gets in only through a gap.
                time.sleep(0.02)
        self._database.empty_log()

    def reserve(self, server: str, interval: float, patience: float) -> float:
        with self._database.writing() as db:
            row = db.execute("SELECT at FROM mailstudio_turns WHERE server = ?", (server,))
            (last,) = row.fetchone() or (0.0,)
            now = time.time()
            wait = 0.0 if last > now + patience else max(float(last) + interval - now, 0.0)
            if wait <= patience:
                db.execute("REPLACE INTO mailstudio_turns VALUES (?, ?)", (server, now + wait))
            return wait

    def notes(
        self, kind: str, keys: Sequence[str] | None = None, transaction: object = None
    ) -> dict[str, str]:
        query = "SELECT key, text FROM mailstudio_notes WHERE kind = ? AND expires > ?"
        database = self._database
        with database.cursor() if transaction is None else database.writing(transaction) as db:
            if keys is None:
                return dict(db.execute(query, (kind, time.time())))
            named = f"{query} AND key IN {LISTED}"
            return dict(db.execute(named, (kind, time.time(), json.dumps(list(keys)))))

    def set_notes(self, kind: str, notes: Mapping[str, str | None], keep: float | None) -> None:
        expires = inf if keep is None else time.time() + keep
        gone = [(kind, key) for key, text in notes.items() if text is None]
        kept = [(kind, key, expires, text) for key, text in notes.items() if text is not None]
        with self._database.writing(create=True) as db:
            db.executemany("DELETE FROM mailstudio_notes WHERE kind = ? AND key = ?", gone)
            db.executemany("REPLACE INTO mailstudio_notes VALUES (?, ?, ?, ?)", kept)
            if kind == CONTROLS:
                db.execute(
                    "UPDATE mailstudio_schema SET version = max(version, ?)", (CONTROLS_LAYOUT,)
                )

    def wait(self, queues: Sequence[str], seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while True:
            with self._database.cursor() as db:
                seen = db.execute("PRAGMA data_version").fetchall(), db.connection.total_changes
            if seen != self._seen or time.monotonic() >= deadline:
                self._seen = seen
                return
            time.sleep(min(WATCH_SECONDS, seconds))

    def shares_database(self, connection: object) -> bool:
        return self._database.is_open_in(connection)

    def close(self) -> None:
        self._database.close()

    def _open(self, url: str) -> SqliteFile | SqliteMemory:
        return SqliteFile(url)


class MemoryDriver(SqliteDriver):
    """The same in memory, where only this object can see it."""

    def __init__(self, url: str = "memory://") -> None:
        super().__init__(url)

    def _open(self, url: str) -> SqliteMemory:
        return SqliteMemory()


class _DueJobs:
    """The questions that a claim asks about one named queue."""

    WAITING = "FROM mailstudio_jobs WHERE state = 'waiting' AND queue = ?"
    BECAME_DUE = f"{WAITING} AND rank IS NULL AND tenant IS NULL AND at <= ?"

    def __init__(self, db: Cursor, queue: str) -> None:
        self._db = db
        self._queue = queue

    def promoted(self) -> "_DueJobs":
        if self.any_to_promote():
            page = f"SELECT seq {self.BECAME_DUE} ORDER BY at LIMIT {PROMOTE_PAGE}"
            self._db.execute(f"{LINE_UP} WHERE seq IN ({page})", (self._queue, time.time()))
        return self

    def any_to_promote(self) -> bool:
        return bool(self._value(f"EXISTS (SELECT 1 {self.BECAME_DUE})", time.time()))

    def any_running(self) -> bool:
        running = "FROM mailstudio_jobs WHERE state = 'running' AND queue = ?"
        return bool(self._value(f"EXISTS (SELECT 1 {running})"))

    def lapsed(self, limit: int) -> list[Candidate]:
        return self._candidates("queue = ? AND state = 'running' AND at <= ?", time.time(), limit)

    def priority_below(self, priority: float) -> int | None:
        found: int | None = self._value(f"-min(rank) {self.WAITING} AND rank > ?", -priority)
        return found

    def tenant_after(self, priority: int, tenant: str | None) -> str | None:
        beyond = f"rank = ? AND tenant {'>=' if tenant is None else '>'} ?"
        found: str | None = self._value(
            f"min(tenant) {self.WAITING} AND {beyond}", -priority, tenant or ""
        )
        return found

    def oldest(self, priority: int, tenant: str, limit: int) -> list[Candidate]:
        line = "queue = ? AND state = 'waiting' AND rank = ? AND tenant = ? ORDER BY at"
        return self._candidates(line, -priority, tenant, limit)

    def in_digest(self, digest: str, limit: int) -> list[Candidate]:
        # The `+` keeps SQLite to the index of digests.
        free = "(+state = 'waiting' OR +state = 'running' AND at <= ?)"
        return self._candidates(f"+queue = ? AND digest = ? AND {free}", digest, time.time(), limit)

    def lend(self, chosen: Sequence[Candidate], token: str, until: float) -> dict[int, list[Any]]:
        """Lend those that no other worker has taken meanwhile, and return their rows."""
        these = json.dumps([each.key for each in chosen])
        lapsed = json.dumps([each.key for each in chosen if each.lapsed])
        self._db.execute(
            "UPDATE mailstudio_jobs SET state = 'running', token = ?, at = ?, rank = NULL,"
            f" tenant = NULL WHERE seq IN {LISTED} AND +queue = ? AND iif(seq IN {LISTED},"
            " state = 'running' AND at <= ?,"
            " state = 'waiting' AND (rank IS NOT NULL OR digest IS NOT NULL))",
            (token, until, these, self._queue, lapsed, time.time()),
        )
        self._db.execute(
            f"SELECT seq, record, body, state FROM {WITH_BODIES}"
            f" WHERE seq IN {LISTED} AND token = ?",
            (these, token),
        )
        return {seq: row for seq, *row in self._db}

    def _value(self, query: str, *arguments: object) -> Any:
        [(value,)] = self._db.execute(f"SELECT {query}", (self._queue, *arguments))
        return value

    def _candidates(self, condition: str, *arguments: object) -> list[Candidate]:
        measured = "SELECT length(body) FROM mailstudio_bodies WHERE seq = jobs.seq"
        # As one row, since each row hands the interpreter's lock to another thread.
        rows = self._value(
            f"json_group_array(json_array(seq, coalesce(size, ({measured}), 0), digest, state))"
            f" FROM (SELECT seq, size, digest, state FROM mailstudio_jobs WHERE {condition}"
            " LIMIT ?) AS jobs",
            *arguments,
        )
        return [
            Candidate(seq, size, digest, state == State.RUNNING)
            for seq, size, digest, state in json.loads(rows)
        ]


def _get(db: Cursor, job_id: str) -> Record | None:
    db.execute(f"SELECT record, body, state FROM {WITH_BODIES} WHERE id = ?", (job_id,))
    rows = db.fetchall()
    return Record.from_json(*rows[0]) if rows else None


def _standing(record: Record, at: float) -> tuple[Any, ...]:
    """The columns record, state, at, rank, tenant, digest and size."""
    in_line = record.state is State.WAITING and at <= time.time()
    place = (-record.priority, record.tenant or "") if in_line else (None, None)
    digest = None if record.state.finished else record.digest
    return record.to_json(), record.state.value, at, *place, digest, record.size


def _written(lease: Lease, seconds: float) -> tuple[Any, ...]:
    record = lease.record
    at = time.time() + seconds if record.state is State.RUNNING else record.at
    return record.id, lease.token, *_standing(record, at)


def _insert(db: Cursor, record: Record) -> bool:
    db.execute(
        "INSERT INTO mailstudio_jobs (id, queue, priority, record, state, at, rank, tenant, digest,"
        " size) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING",
        (record.id, record.queue, record.priority, *_standing(record, record.at)),
    )
    if db.rowcount == 0:
        return False
    if record.body is not None:
        db.execute("INSERT INTO mailstudio_bodies VALUES (?, ?)", (db.lastrowid, record.body))
    return True


def _swap(db: Cursor, old: Record, new: Record) -> bool:
    if old.state is State.RUNNING or _get(db, old.id) != old:
        return False
    db.execute("DELETE FROM mailstudio_jobs WHERE id = ?", (old.id,))
    return _insert(db, new)
