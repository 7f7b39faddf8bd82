import pytest

from studio.mail import open_transport
from studio.mail.rate import Rate, default_rate


@pytest.mark.parametrize(
    ("url", "rate"),
    [
        ("smtps://u:p@email-smtp.eu-west-1.amazonaws.com", Rate(14, counts_recipients=True)),
        ("smtp://email-smtp-fips.us-east-1.amazonaws.com", Rate(14, counts_recipients=True)),
        ("ses://eu-west-1", Rate(14, counts_recipients=True)),
        ("smtp://SMTP.Resend.com.", Rate(10)),
        ("resend://key", Rate(10)),
        ("smtp://smtp.resend.com.example.com", Rate()),
        ("smtp://localhost", Rate()),
    ],
)
def test_known_providers_have_a_default_rate(url, rate):
    assert default_rate(open_transport(url).name) == rate


def test_a_rate_that_counts_recipients_spaces_larger_messages_further_apart():
    assert (Rate(10, counts_recipients=True).interval(5), Rate(10).interval(5)) == (0.5, 0.1)
