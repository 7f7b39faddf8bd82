"""The rest of a body that is too long for one document, which holds 16 MiB.

GridFS would do, if it could join a transaction. The pieces are written before the job that lists
them in its `overflow`, and deleted after it has stopped doing so.
"""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from bson import ObjectId

from studio.worker.drivers.mongodb.database import OVERFLOW, MongoDatabase

#: In characters, of up to four bytes each.
PIECE = 4_000_000


class Overflow:
    def __init__(self, database: MongoDatabase, transaction: object = None) -> None:
        self._database = database
        self._transaction = transaction

    def store(self, job_id: str, body: str | None) -> list[ObjectId]:
        """Store all but the first piece, and return their ids."""
        text = body or ""
        starts = range(PIECE, len(text), PIECE)
        if not starts:
            return []
        documents = [{"job": job_id, "text": text[start : start + PIECE]} for start in starts]
        with self._database.collection(OVERFLOW, self._transaction) as (pieces, session):
            return pieces.insert_many(documents, session=session).inserted_ids

    def read(self, ids: Sequence[ObjectId]) -> str | None:
        """None: the body has been dropped since the job was read."""
        with self._database.collection(OVERFLOW, self._transaction) as (pieces, session):
            found = pieces.find({"_id": {"$in": ids}}, session=session)
            texts = {piece["_id"]: piece["text"] for piece in found}
        return "".join(texts[each] for each in ids) if len(texts) == len(ids) else None

    def delete(self, ids: Sequence[ObjectId]) -> None:
        if ids:
            with self._database.collection(OVERFLOW, self._transaction) as (pieces, session):
                pieces.delete_many({"_id": {"$in": ids}}, session=session)

    def purge(self) -> None:
        """Delete what an expired job or a crashed process has left behind."""
        old = {"_id": {"$lt": ObjectId.from_datetime(datetime.now(UTC) - timedelta(days=1))}}
        with self._database.collection(OVERFLOW) as (pieces, _), self._database.jobs() as (jobs, _):
            for piece in pieces.find(old, ["job"]):
                if not jobs.find_one({"_id": piece["job"], "overflow": piece["_id"]}, ["_id"]):
                    self.delete([piece["_id"]])
