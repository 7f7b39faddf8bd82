"""The MongoDB database behind a queue: its collections, its client and its transactions."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import parse_qs

from renderers.plugins import import_extra
from studio.worker.drivers.remote import SURVEY_SECONDS, TIMEOUT_SECONDS, PerProcess, StoreAddress
from studio.worker.errors import NewerFormatError, QueueConfigError

import_extra("pymongo", "mongodb")

from bson import CodecOptions  # noqa: E402
from pymongo import IndexModel, MongoClient, ReadPreference, UpdateOne, errors, timeout  # noqa: E402
from pymongo.client_session import ClientSession  # noqa: E402
from pymongo.collection import Collection  # noqa: E402

__all__ = ["Document", "MongoDatabase", "UpdateOne"]

Document = dict[str, Any]

SCHEMA_VERSION = 1
JOBS, META = "mailstudio_jobs", "mailstudio_meta"
INDEXES = [
    IndexModel([("queue", 1), ("phase", 1), ("priority", -1), ("at", 1)], name="ready"),
    IndexModel([("queue", 1), ("phase", 1), ("until", 1)], name="due_or_leased"),
    IndexModel("expires", name="expiry", expireAfterSeconds=0, sparse=True),
]
UNAUTHORIZED, AUTHENTICATION_FAILED = 13, 18


class MongoDatabase:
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
        self._joined: MongoClient[Document] | None = None

    @contextmanager
    def jobs(
        self, transaction: object = None
    ) -> Iterator[tuple[Collection[Document], ClientSession | None]]:
        if transaction is None:
            with self._explaining():
                yield self._collection(self._client(), JOBS), None
            return
        session = self._join(transaction)
        # `with_transaction` starts again on these errors, if it sees them as they are.
        with self._explaining(unless="TransientTransactionError"):
            yield self._collection(session.client, JOBS), session

    @contextmanager
    def survey(self) -> Iterator[Collection[Document]]:
        with self.jobs() as (jobs, _):
            # A store that is down is still reported quickly.
            jobs.find_one({}, ["_id"])
            with timeout(SURVEY_SECONDS):
                yield jobs

    @contextmanager
    def meta(self) -> Iterator[Collection[Document]]:
        with self._explaining():
            yield self._collection(self._client(), META)

    def ping(self) -> None:
        with self.meta() as meta:
            meta.update_one({"_id": "schema"}, {"$max": {"version": SCHEMA_VERSION}})

    def close(self) -> None:
        self._client.close()

    def _collection(self, client: MongoClient[Document], name: str) -> Collection[Document]:
        return client[self._name].get_collection(name, CodecOptions(), ReadPreference.PRIMARY)

    def _connect(self) -> MongoClient[Document]:
        url = self._address.url
        given = parse_qs(url.partition("?")[2].lower())
        # With less than a majority, a failover could undo a mark after the email has gone.
        defaults: dict[str, Any] = {"w": "majority", "timeoutMS": round(TIMEOUT_SECONDS * 1000)}
        options = {name: value for name, value in defaults.items() if name.lower() not in given}
        try:
            client: MongoClient[Document] = MongoClient(url, **options)
        except (ValueError, errors.ConfigurationError):
            raise self._address.bad_url() from None
        try:
            self._prepare(client)
        except BaseException:
            client.close()
            raise
        return client

    def _prepare(self, client: MongoClient[Document]) -> None:
        meta = self._collection(client, META)
        while (schema := meta.find_one({"_id": "schema"})) is None:
            self._collection(client, JOBS).create_indexes(INDEXES)
            fresh = {"version": SCHEMA_VERSION, "identity": os.urandom(16).hex()}
            meta.update_one({"_id": "schema"}, {"$setOnInsert": fresh}, upsert=True)
        if schema["version"] > SCHEMA_VERSION:
            raise NewerFormatError(
                f"The queue in {self._address}", schema["version"], SCHEMA_VERSION
            )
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
