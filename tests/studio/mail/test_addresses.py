import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.mail import Address, AddressError, parse_address, parse_addresses, split_addresses


@pytest.mark.parametrize(
    ("text", "email", "name"),
    [
        ("ada@example.com", "ada@example.com", ""),
        ("  Ada.L+tag@EXAMPLE.com\r\n", "Ada.L+tag@example.com", ""),
        ("<ada@example.com>", "ada@example.com", ""),
        ("Ada Lovelace <ada@example.com>", "ada@example.com", "Ada Lovelace"),
        ("Lovelace, Ada <ada@example.com>", "ada@example.com", "Lovelace, Ada"),
        (r'"Ada \"<3\" L." <ada@example.com>', "ada@example.com", 'Ada "<3" L.'),
        ("ada@example.com <ada@example.com>", "ada@example.com", "ada@example.com"),
        ("=?utf-8?b?Wm/DqyBNw7xsbGVy?= <zoe@example.com>", "zoe@example.com", "Zoë Müller"),
        ("ada@example.com (Ada)", "ada@example.com", "Ada"),
        ("o'brien@localhost", "o'brien@localhost", ""),
        ('"ada l"@example.com', '"ada l"@example.com', ""),
        ("山田\u3000太郎 <山田@例え.テスト>", "山田@xn--r8jz45g.xn--zckzah", "山田\u3000太郎"),
        ("jose\u0301@example.com", "jos\xe9@example.com", ""),
    ],
)
def test_an_address_is_read_as_people_write_it(text, email, name):
    address = parse_address(text)
    assert (address.email, address.name) == (email, name)


def test_a_sharp_s_in_a_domain_is_not_turned_into_ss():
    assert Address("ada@Faß.example").email == "ada@xn--fa-hia.example"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "name@example.com"),
        ("ada", "name@example.com"),
        ("ada@", "name@example.com"),
        ("ada lovelace@example.com", "before the @"),
        ("ada..l@example.com", "before the @"),
        ("ada\u200b@example.com", "before the @"),
        ("mailto:ada@example.com", "before the @"),
        ("Ada <ada@example.com", "before the @"),
        ("=?utf-8?q?eve=40x.test=3E?=@example.com", "encoded word"),
        ("ada@example..com", "domain"),
        ("ada@-example.com", "domain"),
        ("ada@example.com>", "domain"),
        ("ada@exa\u2028mple.com", "line break"),
        ("ada@☃.example", "domain"),
        ("ada@example.com\r\nBcc: eve@example.com", "line break"),
        ("ada@example.com, eve@example.com", "several"),
        ("eve@example.com, Ada <ada@example.com>", "several"),
        ("Eve <eve@example.com>, Ada <ada@example.com>", "several"),
        pytest.param("a" * 250 + "@example.com", "254 bytes", id="long"),
        pytest.param('"' * 1_000_000, "longer than", id="huge"),
    ],
)
def test_a_malformed_address_is_refused_with_the_reason(text, reason):
    with pytest.raises(AddressError, match=reason):
        parse_address(text)


def test_the_summary_of_an_error_leaves_the_address_out():
    with pytest.raises(AddressError, match="ada@exa mple") as caught:
        parse_address("ada@exa mple.com")
    assert "ada" not in caught.value.summary


@pytest.mark.parametrize("given", [42, [None], [["ada@example.com"]]])
def test_what_is_not_a_string_is_refused(given):
    with pytest.raises(AddressError, match="must be a string"):
        parse_addresses(given)


def test_a_typed_list_is_split_outside_quotes():
    typed = '"Lovelace, Ada" <ada@example.com>; bob@example.com,\r\n\r\ncy@example.com, '
    assert split_addresses(typed) == [
        '"Lovelace, Ada" <ada@example.com>',
        "bob@example.com",
        "cy@example.com",
    ]


@given(st.text(st.sampled_from(' \n"\\<>@,;:.()=?aé😀'), max_size=30))
def test_any_name_survives_being_written_and_read(name):
    address = Address("ada@example.com", name)
    assert parse_addresses(split_addresses(str(address))) == (address,)
