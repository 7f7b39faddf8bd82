import base64
import json

import pytest

from studio.worker import Code, KeyConflictError, MailQueue, QueueConfigError, generate_key
from studio.worker.errors import AttemptError
from studio.worker.jobs.sealing import Keyring

OLD, NEW = generate_key(), generate_key()
TEXT = '{"to": "ada@example.com"}'


def refusal(keyring, job_id, body):
    with pytest.raises(AttemptError) as raised:
        keyring.open(job_id, body)
    return raised.value.code


def test_a_sealed_job_is_unreadable_and_never_the_same_twice():
    one, two = (json.loads(Keyring([NEW]).seal("a", TEXT)) for _ in range(2))
    assert b"ada" not in base64.b64decode(one["data"])
    assert one != two


def test_the_first_key_seals_and_any_opens(monkeypatch):
    monkeypatch.setenv("MAILSTUDIO_KEYS", f" {NEW}, {OLD}\n")
    assert Keyring().open("a", Keyring([OLD]).seal("a", TEXT)) == json.loads(TEXT)
    assert refusal(Keyring([OLD]), "a", Keyring().seal("a", TEXT)) is Code.UNKNOWN_KEY


def test_a_seal_is_bound_to_its_job_and_its_bytes():
    keyring = Keyring([NEW])
    sealed = json.loads(keyring.seal("a", TEXT))
    assert refusal(keyring, "b", json.dumps(sealed)) is Code.FORGED
    for data in sealed["data"][4:], "", None:
        assert refusal(keyring, "a", json.dumps(sealed | {"data": data})) is Code.FORGED
    assert refusal(keyring, "a", json.dumps(sealed | {"sealed": 2})) is Code.NEWER_VERSION


@pytest.mark.parametrize("key", ["hunter2", "A" * 36, "é" * 44])
def test_a_bad_key_is_refused_without_being_shown(key):
    with pytest.raises(QueueConfigError, match=r"Key 2 .*keygen") as raised:
        Keyring([NEW, key])
    assert key not in str(raised.value)


def test_a_secret_makes_ids_unguessable():
    ids = [Keyring(id_secret=secret).job_id("t", "k") for secret in ("", "a", "b", "a")]
    assert len(set(ids)) == 3


def test_a_fingerprint_needs_the_key():
    assert Keyring([NEW]).fingerprints(b"m")[0] not in Keyring([OLD]).fingerprints(b"m")


def test_a_repeat_is_still_known_after_the_keys_are_rotated(queue):
    job = {"template": "hi", "to": "ada@example.com", "key": "k"}
    MailQueue(queue.driver, keys=[OLD]).enqueue(**job)
    rotated = MailQueue(queue.driver, keys=[NEW, OLD])
    assert rotated.enqueue(**job).duplicate
    with pytest.raises(KeyConflictError):
        rotated.enqueue(**job, locale="de")


def test_what_is_left_of_a_sent_job_cannot_be_recomputed_without_the_secret():
    def hashes(secret):
        queue = MailQueue("memory://", id_secret=secret)
        job = queue.enqueue("code", {"code": 123456}, to="ada@example.com", key="k", digest="d")
        record = queue.get(job.id)
        return {record.id, record.fingerprint, record.digest, queue.suppressions.hash("a@b.co")}

    assert len(hashes("") | hashes("one") | hashes("two") | hashes("one")) == 12
