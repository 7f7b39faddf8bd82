"""The tables of a SQLite queue, as the steps from each layout to the next.

The file may be an application's own, so names are prefixed and `user_version` is left alone.
"""

from sqlite3 import Cursor

from studio.worker.drivers.protocol import LAYOUT
from studio.worker.errors import NewerFormatError

#: Puts waiting jobs that are due in line.
LINE_UP = """UPDATE mailstudio_jobs
    SET rank = -priority, tenant = coalesce(json_extract(record, '$.tenant'), '')"""
#: The second path is for a record that is written in two versions.
_RECIPIENTS = """json_each(coalesce(
    json_extract({0}.record, '$.recipients'), json_extract({0}.record, '$.version.recipients')))"""
_INDEX_RECIPIENTS = f"""INSERT OR IGNORE INTO mailstudio_recipients
    SELECT value, new.seq FROM {_RECIPIENTS.format("new")}"""

# `at` is when a waiting job is due, a running job's lease ends, or a finished job finished.
# `rank` and `tenant` are null unless the job is in line, so one index serves every question.
STEPS = (
    (
        "CREATE TABLE mailstudio_schema (version INTEGER NOT NULL)",
        "INSERT INTO mailstudio_schema VALUES (1)",
        """CREATE TABLE mailstudio_jobs (
            seq INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            queue TEXT NOT NULL,
            state TEXT NOT NULL,
            priority INTEGER NOT NULL,
            at REAL NOT NULL,
            token TEXT,
            record TEXT NOT NULL
        )""",
        "CREATE TABLE mailstudio_bodies (seq INTEGER PRIMARY KEY, body TEXT NOT NULL)",
        "CREATE TABLE mailstudio_turns (server TEXT PRIMARY KEY, at REAL NOT NULL)",
    ),
    (
        "ALTER TABLE mailstudio_schema ADD layout INTEGER NOT NULL DEFAULT 2",
        "ALTER TABLE mailstudio_jobs ADD rank INTEGER",
        "ALTER TABLE mailstudio_jobs ADD tenant TEXT",
        "ALTER TABLE mailstudio_jobs ADD digest TEXT",
        "ALTER TABLE mailstudio_jobs ADD size INTEGER",
        "DROP INDEX IF EXISTS mailstudio_jobs_order",
        f"{LINE_UP} WHERE state = 'waiting' AND at <= 0 + strftime('%s')",
        "CREATE INDEX mailstudio_jobs_line ON mailstudio_jobs (state, queue, rank, tenant, at)",
        "CREATE INDEX mailstudio_jobs_digest ON mailstudio_jobs (digest) WHERE digest IS NOT NULL",
        """CREATE TRIGGER mailstudio_job_emptied AFTER UPDATE OF size ON mailstudio_jobs
            WHEN new.size = 0 BEGIN DELETE FROM mailstudio_bodies WHERE seq = new.seq; END""",
        """CREATE TRIGGER mailstudio_job_deleted AFTER DELETE ON mailstudio_jobs
            BEGIN DELETE FROM mailstudio_bodies WHERE seq = old.seq; END""",
        """CREATE TABLE mailstudio_notes (
            kind TEXT NOT NULL,
            key TEXT NOT NULL,
            expires REAL NOT NULL,
            text TEXT NOT NULL,
            PRIMARY KEY (kind, key)
        )""",
    ),
    (
        "UPDATE mailstudio_schema SET layout = 3",
        """CREATE TABLE mailstudio_recipients (
            hash TEXT NOT NULL,
            seq INTEGER NOT NULL,
            PRIMARY KEY (hash, seq)
        ) WITHOUT ROWID""",
        f"""CREATE TRIGGER mailstudio_recipients_added AFTER INSERT ON mailstudio_jobs
            BEGIN {_INDEX_RECIPIENTS}; END""",
        f"""CREATE TRIGGER mailstudio_recipients_learnt AFTER UPDATE OF record ON mailstudio_jobs
            WHEN NOT instr(old.record, '"recipients":') BEGIN {_INDEX_RECIPIENTS}; END""",
        f"""CREATE TRIGGER mailstudio_recipients_deleted AFTER DELETE ON mailstudio_jobs BEGIN
            DELETE FROM mailstudio_recipients WHERE seq = old.seq
            AND hash IN (SELECT value FROM {_RECIPIENTS.format("old")}); END""",
    ),
)


def stored_layout(db: Cursor, name: str) -> int:
    """The layout of the tables in this database, which is 0 when there are none."""
    if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'mailstudio_schema'").fetchall():
        return 0
    [(version, *layout)] = db.execute("SELECT * FROM mailstudio_schema")
    if version > LAYOUT:
        raise NewerFormatError(name, version, LAYOUT)
    return int(layout[0]) if layout else 1


def migrate(db: Cursor, name: str) -> None:
    """Bring the tables up to date, within the caller's transaction."""
    for step in STEPS[stored_layout(db, name) :]:
        for statement in step:
            db.execute(statement)
