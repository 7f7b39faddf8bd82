"""The default queue: one SQLite file, shared by the processes of one machine."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from itertools import compress
from sqlite3 import Cursor

from studio.mail.rate import take_turn
from studio.worker.drivers.sqlite_file import SqliteFile
from studio.worker.record import Lease, Record, State

RECORDS = (
    "SELECT seq, record, body, state FROM mailstudio_jobs LEFT JOIN mailstudio_bodies USING (seq)"
)
PURGE_PAGE = 1000


class SqliteDriver:
    def __init__(self, url: str) -> None:
        self._file = SqliteFile(url)

    def add(self, records: Sequence[Record], transaction: object = None) -> list[Record | None]:
        with self._file.writing(transaction) as db:
            return [None if _insert(db, record) else _get(db, record.id) for record in records]

    def get(self, job_id: str) -> Record | None:
        with self._file.reading() as db:
            return _get(db, job_id)

    def swap(self, old: Record, new: Record, transaction: object = None) -> bool:
        with self._file.writing(transaction) as db:
            if old.state is State.RUNNING or _get(db, old.id) != old:
                return False
            _drop_bodies(db, [old.id])
            db.execute("DELETE FROM mailstudio_jobs WHERE id = ?", (old.id,))
            return _insert(db, new)

    def claim(self, queue: str, limit: int, seconds: float) -> list[Lease]:
        # An idle worker must not take the write lock, which an application may be sharing.
        with self._file.reading() as db:
            if not (_due(db, State.WAITING, queue, 1) or _due(db, State.RUNNING, queue, 1)):
                return []
        token = os.urandom(8).hex()
        with self._file.writing() as db:
            lapsed = _due(db, State.RUNNING, queue, limit)
            chosen = lapsed + _due(db, State.WAITING, queue, limit - len(lapsed))
            these = f"WHERE seq {_among(chosen)}"
            db.execute(
                f"UPDATE mailstudio_jobs SET state = 'running', token = ?, at = ? {these}",
                (token, time.time() + seconds, *chosen),
            )
            rows = {seq: row for seq, *row in db.execute(f"{RECORDS} {these}", chosen)}
        return [Lease(Record.from_json(*rows[seq]), token, seq in lapsed) for seq in chosen]

    def renew(self, leases: Sequence[Lease], seconds: float) -> list[bool]:
        extend = "UPDATE mailstudio_jobs SET at = ? WHERE id = ? AND token = ?"
        with self._file.writing() as db:
            until = time.time() + seconds
            return [
                db.execute(extend, (until, lease.record.id, lease.token)).rowcount == 1
                for lease in leases
            ]

    def write(self, leases: Sequence[Lease], seconds: float) -> list[bool]:
        with self._file.writing() as db:
            stored = [_write(db, lease, time.time() + seconds) for lease in leases]
            written = (lease.record for lease in compress(leases, stored))
            if emptied := [record.id for record in written if record.body is None]:
                _drop_bodies(db, emptied)
            return stored

    def busy(self, queue: str) -> bool:
        running = "SELECT 1 FROM mailstudio_jobs WHERE state = 'running' AND queue = ? LIMIT 1"
        # One snapshot, or a job that goes back to waiting could slip between the two questions.
        with self._file.reading() as db, db.connection:
            db.execute("BEGIN")
            return bool(
                db.execute(running, (queue,)).fetchall() or _due(db, State.WAITING, queue, 1)
            )

    def queues(self) -> list[str]:
        following = "SELECT min(queue) FROM mailstudio_jobs WHERE state = ? AND queue > ?"
        names = set()
        with self._file.reading() as db, db.connection:
            db.execute("BEGIN")
            for state in (State.WAITING, State.RUNNING):
                name = ""
                while name := db.execute(following, (state, name)).fetchone()[0]:
                    names.add(name)
        return list(names)

    def counts(self) -> Mapping[tuple[str, State], int]:
        with self._file.reading() as db:
            db.execute("SELECT state, queue, count(*) FROM mailstudio_jobs GROUP BY state, queue")
            return {(queue, State(state)): count for state, queue, count in db}

    def records(self, state: State) -> Iterator[Record]:
        with self._file.reading() as db:
            ids = db.execute(
                "SELECT id FROM mailstudio_jobs WHERE state = ? ORDER BY at", (state,)
            ).fetchall()
        for (job_id,) in ids:
            if (record := self.get(job_id)) and record.state is state:
                yield record

    def purge(self, before: float) -> None:
        finished = ", ".join(f"'{state}'" for state in State if state.finished)
        old = f"FROM mailstudio_jobs WHERE state IN ({finished}) AND at < ?"
        with self._file.reading() as db:
            rows = db.execute(f"SELECT seq {old}", (before,)).fetchall()
        for start in range(0, len(rows), PURGE_PAGE):
            with self._file.writing() as db:
                for (seq,) in rows[start : start + PURGE_PAGE]:
                    if db.execute(f"DELETE {old} AND seq = ?", (before, seq)).rowcount:
                        db.execute("DELETE FROM mailstudio_bodies WHERE seq = ?", (seq,))
            # SQLite's lock has no queue: a waiting writer gets in only through a gap.
            time.sleep(0.02)
        self._file.empty_log()

    def reserve(self, server: str, interval: float, patience: float) -> float:
        with self._file.writing() as db:
            row = db.execute("SELECT at FROM mailstudio_turns WHERE server = ?", (server,))
            (turn,) = row.fetchone() or (0.0,)
            wait, turn = take_turn(turn, time.time(), interval, patience)
            db.execute("REPLACE INTO mailstudio_turns VALUES (?, ?)", (server, turn))
            return wait

    def close(self) -> None:
        self._file.close()


def _get(db: Cursor, job_id: str) -> Record | None:
    rows = db.execute(f"{RECORDS} WHERE id = ?", (job_id,)).fetchall()
    return Record.from_json(*rows[0][1:]) if rows else None


def _insert(db: Cursor, record: Record) -> bool:
    db.execute(
        "INSERT INTO mailstudio_jobs (id, queue, state, priority, at, record)"
        " VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (id) DO NOTHING",
        (record.id, record.queue, record.state, record.priority, record.at, record.to_json()),
    )
    if db.rowcount == 0:
        return False
    if record.body is not None:
        db.execute("INSERT INTO mailstudio_bodies VALUES (?, ?)", (db.lastrowid, record.body))
    return True


def _write(db: Cursor, lease: Lease, lent_until: float) -> bool:
    record = lease.record
    token, at = (lease.token, lent_until) if record.state is State.RUNNING else (None, record.at)
    db.execute(
        "UPDATE mailstudio_jobs SET state = ?, at = ?, token = ?, record = ?"
        " WHERE id = ? AND token = ?",
        (record.state, at, token, record.to_json(), record.id, lease.token),
    )
    return db.rowcount == 1


def _drop_bodies(db: Cursor, ids: Sequence[str]) -> None:
    jobs = f"SELECT seq FROM mailstudio_jobs WHERE id {_among(ids)}"
    db.execute(f"DELETE FROM mailstudio_bodies WHERE seq IN ({jobs})", ids)


def _among(values: Sequence[object]) -> str:
    """An SQL `IN` clause with a placeholder for each value."""
    return f"IN ({', '.join('?' * len(values))})"


def _due(db: Cursor, state: State, queue: str, limit: int) -> list[int]:
    """Seek each priority in turn: one ordered scan would wade through jobs that are not due."""
    jobs = "FROM mailstudio_jobs WHERE state = ? AND queue = ?"
    found: list[int] = []
    priority = float("inf")
    while len(found) < limit:
        db.execute(f"SELECT max(priority) {jobs} AND priority < ?", (state, queue, priority))
        if (priority := db.fetchone()[0]) is None:
            break
        db.execute(
            f"SELECT seq {jobs} AND priority = ? AND at <= ? ORDER BY at LIMIT ?",
            (state, queue, priority, time.time(), limit - len(found)),
        )
        found += (seq for (seq,) in db)
    return found
