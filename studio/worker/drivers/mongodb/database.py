"""The MongoDB database behind a queue: its collections, its client and its transactions."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any
from urllib.parse import parse_qs

from bson import CodecOptions
from pymongo import IndexModel, MongoClient, ReadPreference, WriteConcern, errors, timeout
from pymongo.client_session import ClientSession
from pymongo.collection import Collection

from studio.worker.drivers.protocol import LAYOUT
from studio.worker.drivers.remote import SCAN_SECONDS, TIMEOUT_SECONDS, PerProcess, StoreAddress
from studio.worker.errors import NewerFormatError, QueueConfigError

Document = dict[str, Any]
Opened = tuple[Collection[Document], ClientSession | None]

JOBS, META, NOTES = "mailstudio_jobs", "mailstudio_meta", "mailstudio_notes"
OVERFLOW = "mailstudio_overflow"
EXPIRY = IndexModel("expires", name="expiry", expireAfterSeconds=0, sparse=True)
INDEXES = [
    IndexModel(
        [("phase", 1), ("queue", 1), ("priority", -1), ("tenant", 1), ("at", 1)], name="in_turn"
    ),
    IndexModel([("queue", 1), ("phase", 1), ("until", 1)], name="due_or_leased"),
    IndexModel("digest", name="digest", sparse=True),
    IndexModel("recipients", name="recipients", sparse=True),
    EXPIRY,
]
UNAUTHORIZED, AUTHENTICATION_FAILED = 13, 18


class MongoDatabase:
    """Gives out the queue's collections, and turns pymongo's errors into the queue's."""

    def __init__(self, url: str) -> None:
        self._address = StoreAddress("MongoDB", url)
        self._name = url.partition("://")[2].partition("?")[0].partition("/")[2]
        if not self._name:
            raise QueueConfigError(
                "A MongoDB queue's URL names its database, as in mongodb://host/app"
            )
        self._client = PerProcess(self._connect)
        #: Random, and stored in the database: tells it from one of the same name elsewhere.
        self._identity = ""
        #: Once connected: whether there are transactions and change streams.
        self.replicated = False
        self._write_concern: WriteConcern | None = None
        self._joined: MongoClient[Document] | None = None

    @contextmanager
    def collection(self, name: str, transaction: object = None) -> Iterator[Opened]:
        if transaction is None:
            with self._explaining():
                yield self._collection(self._client(), name), None
            return
        session = self._join(transaction)
        # `with_transaction` starts again on these errors, if it sees them as they are.
        with self._explaining(unless="TransientTransactionError"):
            yield self._collection(session.client, name), session

    def jobs(self, transaction: object = None) -> AbstractContextManager[Opened]:
        return self.collection(JOBS, transaction)

    @contextmanager
    def scanning(self) -> Iterator[Collection[Document]]:
        with self.jobs() as (jobs, _):
            # A store that is down is still reported quickly.
            jobs.find_one({}, ["_id"])
            with timeout(SCAN_SECONDS):
                yield jobs

    def require(self, version: int) -> None:
        """Shut out the releases that know only layouts before `version`."""
        with self.collection(META) as (meta, _):
            meta.update_one({"_id": "schema"}, {"$max": {"version": version}})

    def close(self) -> None:
        self._client.close()

    def _collection(self, client: MongoClient[Document], name: str) -> Collection[Document]:
        """With the queue's settings, though the client may be the application's."""
        return client[self._name].get_collection(
            name, CodecOptions(), ReadPreference.PRIMARY, self._write_concern
        )

    def _connect(self) -> MongoClient[Document]:
        url = self._address.url
        given = parse_qs(url.partition("?")[2].lower())
        # With less than a majority, a failover could undo a mark after the email has gone.
        defaults: Document = {"w": "majority", "journal": True, "timeoutMS": TIMEOUT_SECONDS * 1000}
        options = {name: value for name, value in defaults.items() if name.lower() not in given}
        try:
            client: MongoClient[Document] = MongoClient(url, **options)
        except (ValueError, errors.ConfigurationError) as error:
            if _is_from_dns(error):
                raise self._address.unavailable(error) from error
            raise self._address.bad_url() from None
        try:
            self._learn_topology(client)
            self._prepare(client)
        except BaseException:
            client.close()
            raise
        return client

    def _learn_topology(self, client: MongoClient[Document]) -> None:
        hello = client.admin.command("hello")
        self.replicated = "setName" in hello or hello.get("msg") == "isdbgrid"
        # Asked for a majority, a standalone server starts to flush its journal but answers
        # without waiting, so a crash can lose the write. Asked for one member, it waits.
        alone: Document = {} if self.replicated else {"w": 1}
        self._write_concern = WriteConcern(**client.write_concern.document | alone)

    def _prepare(self, client: MongoClient[Document]) -> None:
        meta, jobs = self._collection(client, META), self._collection(client, JOBS)
        while True:
            schema = meta.find_one({"_id": "schema"}) or {}
            if schema.get("version", 1) > LAYOUT:
                raise NewerFormatError(f"The queue in {self._address}", schema["version"], LAYOUT)
            if schema.get("layout", 1) >= LAYOUT:
                break
            with timeout(SCAN_SECONDS):
                jobs.create_indexes(INDEXES)
                self._collection(client, NOTES).create_indexes([EXPIRY])
                with suppress(errors.OperationFailure):
                    jobs.drop_index("ready")
            fresh = {"version": 1, "identity": os.urandom(16).hex()}
            change = {"$setOnInsert": fresh, "$max": {"layout": LAYOUT}}
            meta.update_one({"_id": "schema"}, change, upsert=True)
        self._identity = schema["identity"]

    def _join(self, transaction: object) -> ClientSession:
        if not isinstance(transaction, ClientSession):
            raise QueueConfigError(
                "A MongoDB queue's transaction is a session of a pymongo.MongoClient,"
                f" not {type(transaction).__name__}."
            )
        if transaction.client is not self._joined:
            with self._explaining():
                self._client()
                seen = self._collection(transaction.client, META).find_one({"_id": "schema"})
            if not seen or seen["identity"] != self._identity:
                raise QueueConfigError(
                    f"The transaction is not on {self._address}, so no worker would see the job."
                    " Use one deployment for both."
                )
            self._joined = transaction.client
        return transaction

    @contextmanager
    def _explaining(self, unless: str = "") -> Iterator[None]:
        try:
            yield
        except errors.PyMongoError as error:
            if error.has_error_label(unless):
                raise
            refused = getattr(error, "code", None) in (UNAUTHORIZED, AUTHENTICATION_FAILED)
            if refused or isinstance(error, errors.InvalidName | errors.InvalidOperation):
                raise self._address.unusable(error) from error
            raise self._address.unavailable(error) from error


def _is_from_dns(error: BaseException) -> bool:
    """pymongo reports a failed lookup for mongodb+srv:// as an error in the URL."""
    return type(error.__context__).__module__.startswith("dns.")
