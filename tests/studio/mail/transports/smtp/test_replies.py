import pickle

import pytest

from studio.mail import Failure
from studio.mail.transports.smtp.replies import Reply, classify, refused_at


@pytest.mark.parametrize(
    ("step", "reply", "failure"),
    [
        ("recipient", "451 4.7.1 Greylisted, try again later", Failure.TEMPORARY),
        ("recipient", "452 4.2.2 Mailbox over quota", Failure.TEMPORARY),
        ("recipient", "452 4.5.3 Too many recipients", Failure.TEMPORARY),
        ("recipient", "552 Too many recipients", Failure.TEMPORARY),
        ("recipient", "552 5.5.3 Limit reached", Failure.TEMPORARY),
        ("login", "454 4.7.0 Temporary authentication failure", Failure.TEMPORARY),
        ("message", "454 Throttling failure: Maximum sending rate exceeded", Failure.THROTTLED),
        ("sender", "451 Daily message quota exceeded", Failure.THROTTLED),
        ("connection", "421 Too many concurrent connections", Failure.THROTTLED),
        ("message", "421 4.7.28 Unusual volume", Failure.THROTTLED),
        ("recipient", "550 5.1.1 No such user", Failure.PERMANENT),
        ("recipient", "552 5.2.2 Mailbox full", Failure.PERMANENT),
        ("message", "552 Message too large", Failure.PERMANENT),
        ("sender", "530 5.7.0 Must issue STARTTLS first", Failure.NEEDS_OPERATOR),
        ("login", "535 5.7.8 Bad credentials", Failure.NEEDS_OPERATOR),
        ("connection", "554 Your address is blocked", Failure.NEEDS_OPERATOR),
    ],
)
def test_a_reply_is_classified_by_its_code_words_and_step(step, reply, failure):
    assert classify(Reply(int(reply[:3]), reply[4:]), step) is failure


def test_a_reply_is_shown_without_the_servers_words():
    reply = Reply(550, "5.1.1 <ada@example.com>\nis unknown")
    assert str(reply) == "550 5.1.1"
    assert "ada" not in repr(reply)
    assert reply.in_full == "550 5.1.1 <ada@example.com> is unknown"


def test_an_error_can_cross_to_another_process():
    error = refused_at("message", Reply(554, "5.7.1 Spam"))
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), str(error), vars(error))
