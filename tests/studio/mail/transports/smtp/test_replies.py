# ruff: noqa: E501
import pickle

import pytest

from studio.mail import Failure
from studio.mail.transports.smtp.replies import Reply, classify, refused_at

REPLIES = """
recipient temporary recipient 451 4.7.1 Greylisted, try again later
recipient temporary recipient 452 4.2.2 Mailbox over quota
recipient temporary recipient 450 4.2.1 The user you are trying to contact is receiving mail too quickly
recipient permanent recipient 550 5.1.1 <quota@example.com>: Recipient address rejected: User unknown
recipient permanent unclear 550 Requested action not taken: mailbox unavailable
recipient permanent recipient 550 5.2.1 The email account that you tried to reach is disabled
recipient permanent recipient 552 5.2.2 Mailbox full
recipient temporary batch 452 4.5.3 Too many recipients
recipient temporary batch 552 Too many recipients
recipient temporary batch 552 5.5.3 Limit reached
message permanent message 552 Message too large
sender permanent message 552 5.3.4 Message size exceeds fixed limit
message permanent unclear 554 5.7.1 Spam
recipient permanent unclear 550 5.7.1 <rate@example.com> is not welcome
message temporary unclear 451 4.3.0 Later
recipient needs_operator unclear 530 5.7.0 Authentication required
message needs_operator sender 554 Message rejected: Email address is not verified.
message needs_operator sender 554 5.2.252 SendAsDenied; a@example.com not allowed to send as b@example.com
message needs_operator sender 550 The from address does not match a verified Sender Identity
recipient needs_operator sender 553 5.7.1 <a@example.com>: Sender address rejected: not owned by user
sender needs_operator sender 550 Not from you
message throttled account 454 Throttling failure: Maximum sending rate exceeded
sender throttled account 451 Daily message quota exceeded
message throttled account 550 5.4.5 Daily user sending limit exceeded.
message throttled account 554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException
message throttled account 554 5.2.2 mailbox full; STOREDRV.Submission.Exception:QuotaExceededException
message throttled account 550 5.2.252 Sender throttled due to continuous mailbox full errors
recipient throttled account 450 4.2.1 Peak SMTP relay limit exceeded for customer
message throttled account 421 4.7.28 Unusual volume
recipient needs_operator account 554 5.7.1 <a@example.com>: Relay access denied
message needs_operator account 554 Message rejected: Sending paused for this account.
sender needs_operator account 530 5.7.0 Must issue STARTTLS first
connection throttled connections 421 Too many concurrent SMTP connections
message throttled connections 432 4.3.2 STOREDRV.ClientSubmit; sender thread limit exceeded
login temporary server 454 4.7.0 Temporary authentication failure
login throttled server 451 Authentication failed: Maximum credits exceeded
login needs_operator server 535 5.7.8 Bad credentials
connection needs_operator server 554 Your address is blocked
"""


@pytest.mark.parametrize("row", REPLIES.strip().splitlines())
def test_a_reply_is_classified_by_its_code_words_and_step(row):
    step, failure, about, code, text = row.split(" ", 4)
    assert classify(Reply(int(code), text), step) == (failure, about)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("2.0.0 Ok: queued as 4F2A1", "4F2A1"),
        ("OK id=1rT9-0004Zx", "1rT9-0004Zx"),
        ("Ok 0100018f-aaaa-bbbb-000000", "0100018f-aaaa-bbbb-000000"),
        ("2.0.0 OK  1700000000 d2e1-72a.5 - gsmtp", "d2e1-72a.5"),
        ("Taken for ada@example.com as 77123456", "Taken for [address] as 77123456"),
        ("2.0.0 Ok", None),
    ],
)
def test_the_servers_id_for_a_message_is_read_from_its_reply(text, found):
    assert Reply(250, text).queue_id == found


def test_a_summary_keeps_the_servers_words_and_masks_addresses():
    error = refused_at("message", Reply(554, '5.7.1 <"a b"@example.com>\nand zoë@faß.test\x1b: no'))
    assert "(554 5.7.1 <[address]> and [address] : no)" in error.summary
    assert "zoë@faß.test" in str(error)


def test_long_words_are_never_cut_inside_an_address():
    for padding in range(370, 400):
        error = refused_at("message", Reply(554, "x" * padding + " ada.lovelace@example.com" * 9))
        assert "ada" not in error.summary


def test_an_error_can_cross_to_another_process():
    error = refused_at("message", Reply(554, "5.7.1 Spam"))
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))
    assert copy.failure is Failure.PERMANENT
