"""Everything that takes a secret: sealing a job, deriving its id, and fingerprinting it."""

import base64
import hmac
import json
import os
import unicodedata
from collections.abc import Sequence
from typing import Any

from studio.worker.errors import AttemptError, Code, QueueConfigError

SEAL_VERSION = 1
KEY_BYTES = 32
NONCE_BYTES = 12


def generate_key() -> str:
    return base64.b64encode(os.urandom(KEY_BYTES)).decode()


class Keyring:
    """A queue's secrets. The first key seals and any opens. With none, jobs are not sealed."""

    def __init__(self, keys: str | Sequence[str] | None = None, id_secret: str | None = None):
        if keys is None:
            keys = os.environ.get("MAILSTUDIO_KEYS", "")
        if isinstance(keys, str):
            keys = keys.replace(",", " ").split()
        if id_secret is None:
            id_secret = os.environ.get("MAILSTUDIO_ID_SECRET", "")
        self._id_secret = id_secret.encode()
        self.has_id_secret = bool(id_secret)
        #: The id secrets that the store had before, under which hashes are still looked up.
        self.earlier_secrets: list[str] = []
        self.fingerprint = self.hash("secret", "")
        self._keys = [_read_key(key, place) for place, key in enumerate(keys, 1)]
        self._ciphers = {_derive(key, b"name").hex()[:8]: _cipher(key) for key in self._keys}

    def job_id(self, tenant: str | None, key: str | None) -> str:
        if key is None:
            return os.urandom(16).hex()
        return _derive(self._id_secret, json.dumps([tenant, key]).encode()).hex()[:32]

    def fingerprints(self, message: bytes) -> list[str]:
        """The one to store, then those that earlier keys, or none, gave the same message.

        A fingerprint outlives the content, and an unkeyed one would let a short code be guessed.
        """
        secrets = [_derive(key, b"fingerprint") for key in self._keys] + [self._id_secret]
        return [_derive(secret, message).hex()[:32] for secret in secrets]

    def hash(self, purpose: str, text: str) -> str:
        return _hash(self._id_secret, purpose, text)

    def hashes(self, purpose: str, text: str) -> list[str]:
        """The `hash`, then those under earlier id secrets, and last the one under none."""
        secrets = [self._id_secret, *map(str.encode, self.earlier_secrets), b""]
        return [_hash(secret, purpose, text) for secret in dict.fromkeys(secrets)]

    def seal_earlier_secrets(self, secrets: Sequence[str]) -> str:
        """Encrypt them under the id secret, so that the store can keep them."""
        # An empty one is left out, since anybody could sign a link with it.
        kept = [each for each in secrets if each]
        return self._for_earlier_secrets().seal("", json.dumps(kept)) if kept else ""

    def load_earlier_secrets(self, sealed: str) -> None:
        self.earlier_secrets = self._for_earlier_secrets().open("", sealed) if sealed else []

    def seal(self, job_id: str, text: str) -> str:
        if not self._ciphers:
            return text
        name, cipher = next(iter(self._ciphers.items()))
        nonce = os.urandom(NONCE_BYTES)
        data = base64.b64encode(nonce + cipher.encrypt(nonce, text.encode(), _bound(job_id)))
        return json.dumps({"sealed": SEAL_VERSION, "key": name, "data": data.decode()})

    def open(self, job_id: str, body: str) -> Any:
        """The job's parsed JSON, or a `AttemptError`."""
        stored = _parse(body)
        if not (isinstance(stored, dict) and "sealed" in stored):
            if self._ciphers:
                raise AttemptError(Code.UNSEALED, "the worker has keys, and the job is not sealed")
            return stored
        if stored["sealed"] != SEAL_VERSION:
            raise AttemptError(Code.NEWER_VERSION, "the seal is of a newer format")
        cipher = self._ciphers.get(str(stored.get("key")))
        if cipher is None:
            raise AttemptError(Code.UNKNOWN_KEY, "its key is not in this worker's MAILSTUDIO_KEYS")

        from cryptography.exceptions import InvalidTag

        try:
            data = base64.b64decode(stored["data"])
            text = cipher.decrypt(data[:NONCE_BYTES], data[NONCE_BYTES:], _bound(job_id))
        except (InvalidTag, ValueError, TypeError, KeyError):
            raise AttemptError(Code.FORGED, "the seal does not match the job") from None
        return _parse(text)

    def _for_earlier_secrets(self) -> "Keyring":
        return Keyring([base64.b64encode(_derive(self._id_secret, b"earlier")).decode()], "")


def folded(email: str) -> str:
    """The same text for each way to write one address."""
    return unicodedata.normalize("NFC", email).lower()


def retired_id(job_id: str, finished: float) -> str:
    """Where a job moves when a newer one takes its id. Its seal still opens there."""
    return f"{job_id}~{int(finished * 1000):x}"


def _bound(job_id: str) -> bytes:
    return job_id.partition("~")[0].encode()


def _parse(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise AttemptError(Code.INVALID_JOB, "not JSON") from None


def _hash(secret: bytes, purpose: str, text: str) -> str:
    return _derive(secret, f"{purpose} {text}".encode()).hex()[:32]


def _derive(secret: bytes, message: bytes) -> bytes:
    return hmac.digest(secret, message, "sha256")


def _read_key(text: str, place: int) -> bytes:
    try:
        key = base64.urlsafe_b64decode(text)
    except ValueError:
        key = b""
    if len(key) != KEY_BYTES:
        raise QueueConfigError(
            f"Key {place} is not {KEY_BYTES} bytes in base64. Make one with:"
            " mailstudio queue keygen"
        )
    return key


def _cipher(key: bytes) -> Any:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    return AESGCM(_derive(key, b"seal"))
