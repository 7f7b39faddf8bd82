import pytest

from studio.compare.differences import Difference, differences

LONG = "a b " * 5000


@pytest.mark.parametrize(
    ("part", "theirs", "ours", "found"),
    [
        ("text", "Hi  Ada\n", "Hi Ada", []),
        ("text", "Hi Ada", "Hi Ada again", [("words", "", "again")]),
        ("text", f"{LONG}x {LONG}", LONG * 2, [("words", "x", "")]),
        ("subject", "A&amp;B", "A&B", [("subject", "A&amp;B", "A&B")]),
        ("html", "<style>p{}</style><p>A&#x27;s", '<p style="top:0">A\'s</p>', []),
        ("html", '<a href="/?e=a@b">', '<a href="/?e=a%40b">', []),
        ("html", '<a href="/?a&b">', '<a href="/?a%26b">', [("links", "/?a&b", "/?a%26b")]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_only_what_a_reader_would_notice_differs(part, theirs, ours, found):
    assert differences(part, theirs, ours) == [Difference(*each) for each in found]
