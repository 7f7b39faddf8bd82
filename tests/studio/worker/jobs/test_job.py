import json
import pickle
from contextlib import suppress
from dataclasses import fields
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from renderers import Image, RenderedEmail
from studio.worker import Attachment, InvalidJobError, Job, NewerFormatError

TO = "ada@example.com"
LOOP = {}
LOOP["self"] = LOOP


def test_every_field_survives_as_json():
    job = Job(
        content=RenderedEmail(
            "Hi",
            "<p>",
            "Hi",
            headers={"X-A": "1"},
            images=(Image("c", "a.png", "image/png", b"1"),),
        ),
        to=["Ada <ada@example.com>"],
        cc=["cy@example.com"],
        bcc=["bo@example.com"],
        sender="shop@example.com",
        reply_to=["help@example.com"],
        locale="de",
        attachments=(
            Attachment("a.pdf", b"\0\xff", content_id="a", headers={"Content-Language": "de"}),
            Attachment("", b"", "image/png", inline=True),
        ),
        tags=("a", "b"),
        metadata={"order": 7},
        track_opens=False,
        track_clicks=True,
        headers={"X-B": "2"},
        unsubscribe="https://example.com/u",
        tenant="acme",
        key="k",
        queue="bulk",
        priority=-1,
        send_at=datetime(2100, 1, 1, tzinfo=UTC),
        expires_at=datetime(2100, 1, 2, tzinfo=UTC),
        trace={"traceparent": "00-1-2-01"},
    )
    assert Job.from_json(json.loads(json.dumps(job.to_json()))) == job


def test_the_json_holds_only_what_was_given():
    assert Job("welcome", to=TO).to_json() == {
        "version": 3,
        "template": "welcome",
        "to": [TO],
        "queue": "default",
    }


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"locale": "en-US,en;q=0.9"}, "is not a locale"),
        ({"template": "/srv/emails/welcome"}, "is not a name"),
        ({"to": None}, "1 to 1000 recipients"),
        ({"to": [f"u{n}@example.com" for n in range(1001)]}, "has 1001"),
        ({"to": "ada"}, "name@example.com"),
        ({"to": {"ada@example.com": "Ada"}}, "not a dict"),
        ({"cc": "a@example.com\r\nBcc: b@example.com"}, "line break"),
        ({"sender": "nobody"}, "not a valid address"),
        ({"headers": {"X-A": "1\nBcc: b@example.com"}}, "line break"),
        ({"headers": {"Subject": "x"}}, "cannot be a custom header"),
        ({"unsubscribe": "http://example.com"}, "https://"),
        ({"template": None}, "either a template or content"),
        ({"content": RenderedEmail("a", None, "b")}, "not both"),
        ({"context": ["x"]}, "context must be a dict, .* not list"),
        ({"context": LOOP}, "holds itself"),
        ({"key": ""}, "key must be one line"),
        ({"key": 41}, "key must be a string, not int"),
        ({"queue": "a:b"}, "queue's name"),
        ({"priority": 101}, "from -100 to 100"),
        ({"send_at": datetime(2100, 1, 1)}, "no time zone"),
        ({"send_at": timedelta.max}, "too far away"),
        ({"expires_at": timedelta(0)}, "in the past"),
        ({"send_at": timedelta(2), "expires_at": timedelta(1)}, "not after send_at"),
        ({"attachments": ["a.pdf"]}, "must be an Attachment"),
        ({"attachments": [Attachment("a", bytes(28 << 20))]}, "Send a link"),
        ({"tags": "receipt"}, "tags must be a list"),
        ({"trace": {"traceparent": object()}}, "must be a string"),
        ({"from": TO}, "Did you mean 'sender'"),
        ({"local": "de"}, "Did you mean 'locale'"),
    ],
)
def test_a_job_that_could_never_be_sent_is_refused(changes, problem):
    with pytest.raises(InvalidJobError, match=problem):
        Job.from_fields({"template": "welcome", "to": TO} | changes).to_json()


def test_a_newer_job_is_refused_before_its_fields_are_read():
    with pytest.raises(NewerFormatError, match="version 4"):
        Job.from_json({"version": 4, "hologram": True})


NAMES = st.sampled_from(["data", "filename", "text", "images", "headers", "content_id", "$date"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=5,
)


@pytest.mark.parametrize("name", [field.name for field in fields(Job)])
@given(value=JSON)
def test_any_json_is_either_refused_or_stored_readably(name, value):
    stored = None
    with suppress(InvalidJobError):
        stored = Job.from_json({"template": "a", "to": TO, name: value}).to_json()
    if stored:
        assert Job.from_json(json.loads(json.dumps(stored, allow_nan=False))).to_json() == stored


def test_addresses_from_a_generator_can_be_read_twice():
    job = Job("welcome", bcc=(each for each in [TO]))
    assert job.to_json()["bcc"] == job.recipients() == [TO]


def test_a_job_shows_no_personal_data():
    assert repr(Job("reset", {"code": 1234}, to=TO)) == "<Job reset>"


def test_an_error_can_cross_to_another_process():
    copy = pickle.loads(pickle.dumps(NewerFormatError("The job", 2, 1)))
    assert str(copy).startswith("The job has format version 2,")
