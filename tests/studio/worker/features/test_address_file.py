import pytest

from studio.worker.features.address_file import read_addresses


@pytest.mark.parametrize(
    "data",
    [
        b"ada@example.com\nbo@example.com",
        b"\xef\xbb\xbfName,E-Mail\r\nAda, ada@example.com \r\n\r\n,\r\nBo,bo@example.com\r\n",
        b'sep=;\nName;Email\n"Lovelace, Ada";ada@example.com\nZo\xeb;bo@example.com\n',
        b"Name\tAddress\rAda\tada@example.com\rBo\tbo@example.com\r",
        b"by,EMAIL\nme@example.org,ada@example.com\nme@example.org,bo@example.com\n",
        b"Bounces in May\n\nName;Email\nAda;ada@example.com\nBo;bo@example.com\n",
    ],
)
def test_a_file_is_read_as_spreadsheets_save_it(data):
    assert [cell for _, cell in read_addresses(data)] == ["ada@example.com", "bo@example.com"]


def test_two_columns_of_addresses_need_a_choice():
    data = b"old,new\na@example.com,b@example.com\n"
    with pytest.raises(ValueError, match="--column"):
        read_addresses(data)
    assert read_addresses(data, "NEW") == read_addresses(data, "2") == [(2, "b@example.com")]


@pytest.mark.parametrize(
    ("data", "line"),
    [
        (b'email\na@example.com\n"b@example.com\nc@example.com\n', 3),
        (b'a@example.com,"Ada\n' + b"b@example.com,Bo\n" * 20_000, 1),
        (b'name,email\nAda,a@example.com\n"Bo,b@example.com', 3),
        (b'a@example.com,"Ada\r\nb@example.com,Bo\r\nc@example.com,"Cy"\r\n', 1),
        (b'Cy,c@example.com\n"Ada,a@example.com\nBo",b@example.com\n', 2),
    ],
    ids=range(5),
)
def test_an_open_quote_is_an_error_with_its_line(data, line):
    with pytest.raises(ValueError, match=f"Line {line} .*quote"):
        read_addresses(data)


def test_a_cell_may_have_several_lines():
    data = b'email,why\na@example.com,"550 No such user\n<a@example.com>: unknown"\nb@example.com,'
    assert read_addresses(data) == [(2, "a@example.com"), (4, "b@example.com")]
