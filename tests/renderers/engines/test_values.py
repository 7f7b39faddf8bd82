"""What every engine makes of an application's values: the right email, or an error."""

import os
import time
from collections import Counter, defaultdict, deque, namedtuple
from dataclasses import dataclass
from decimal import Decimal
from enum import Enum, IntEnum
from functools import cached_property
from operator import attrgetter, itemgetter
from types import MappingProxyType, SimpleNamespace

import pydantic
import pytest
from babel.support import LazyProxy
from django.utils.functional import SimpleLazyObject, lazy, lazystr
from sqlalchemy import literal_column, select
from werkzeug.local import LocalProxy

from renderers import Limits, MissingVariableError, TemplateRenderError
from renderers.runtime.plain import plain_data
from tests.support.dialects import every_engine

pytestmark = every_engine


class Status(str, Enum):  # noqa: UP042 (StrEnum prints its value by itself.)
    PAID = "paid"


class Size(Enum):
    LARGE = "large"


class Level(IntEnum):
    HIGH = 3


@dataclass
class Account:
    password_hash: str = "secret"


class Model(pydantic.BaseModel):
    password_hash: str = "secret"


@dataclass
class Money:
    cents: int

    @property
    def euros(self):
        return Decimal(self.cents) / 100

    @property
    def negated(self):
        return Money(-self.cents)

    def __str__(self):
        return f"€{self.euros}"


class Described:
    def __repr__(self):
        return "<Described secret>"

    __str__ = __repr__


class User:
    deleted = False

    def full_name(self):
        return "Ada L"

    def is_admin(self):
        return False

    def delete(self):
        self.deleted = True

    delete.alters_data = True


def text(dialect, source, context, **options):
    return dialect.renderer(source, **options).render("t", context).text


def calling(dialect, path):
    """How the language calls a method that takes no arguments."""
    if dialect.engine == "liquid":
        pytest.skip("Liquid has no calls")
    if dialect.engine in ("handlebars", "mustache", "django"):
        return f"[[{path}]]"
    return "{props." + path + "()}" if dialect.engine == "react" else f"[[{path}()]]"


@pytest.mark.parametrize(
    "value",
    [
        {"password_hash": "secret"},
        [{"password_hash": "secret"}],
        Account(),
        Model(),
        SimpleLazyObject(Account),
        SimpleNamespace(password_hash="secret"),
        namedtuple("Row", "password_hash")("secret"),
        object(),
        MappingProxyType({"password_hash": "secret"}),
        lazy(lambda: {"password_hash": "secret"}, dict)(),
        LocalProxy(Account),
        Described(),
        select(literal_column("secret")),
        b"secret",
    ],
    ids=lambda value: type(value).__name__,
)
def test_printing_a_value_with_no_text_of_its_own_is_an_error(dialect, value):
    with pytest.raises(TemplateRenderError) as raised:
        text(dialect, "[[user]]", {"user": value})
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize(
    ("path", "value", "expected"),
    [
        ("x", Status.PAID, "paid"),
        ("x", Size.LARGE, "large"),
        ("x", Level.HIGH, "3"),
        ("x", lazystr("a < b"), "a < b"),
        ("x", LazyProxy(lambda: "a"), "a"),
        ("x", LocalProxy(lambda: "a"), "a"),
        ("x", SimpleLazyObject(lambda: Status.PAID), "paid"),
        ("x.cents", LocalProxy(lambda: Money(150)), "150"),
        ("x", Money(150), "€1.5"),
        ("x", {"__str__": "a", "id": 1}, "a"),
        ("x.euros", Money(150), "1.5"),
        ("x.password_hash", Model(), "secret"),
    ],
)
def test_a_value_prints_as_its_plain_data_does(dialect, path, value, expected):
    if dialect.engine == "react" and isinstance(value, Money | dict) and path == "x":
        pytest.skip("React prints no object")
    renderer = dialect.renderer(f"[[{path}]]")
    texts = [renderer.render("t", {"x": one}).text for one in (value, plain_data(value))]
    assert texts == [expected] * 2


@pytest.mark.parametrize("path", ["rows", "order.rows", "cart.rows"])
@pytest.mark.parametrize("once", [iter, lambda rows: (row for row in rows), lambda r: map(dict, r)])
def test_every_part_sees_all_the_items_of_an_iterator(dialect, path, once):
    loop = dialect.write("each", path, dialect.item_title)
    renderer = dialect.renderer({"t.html": f"<p>{loop}{loop}</p>", "t.txt": loop})
    rows = once([{"title": "a"}, {"title": "b"}])

    email = renderer.render(
        "t", {"rows": rows, "order": {"rows": rows}, "cart": SimpleNamespace(rows=rows)}
    )

    assert ("<p>abab</p>" in email.html, email.text) == (True, "ab")


def test_a_generator_that_an_earlier_render_used_up_is_an_error(dialect):
    renderer = dialect.renderer(dialect.write("each", "rows", dialect.item_title))
    context = {"rows": ({"title": title} for title in "ab")}
    assert renderer.render("t", context).text == "ab"
    with pytest.raises(TemplateRenderError, match="used up"):
        renderer.render("t", context)


@dataclass(frozen=True, slots=True)
class Basket:
    rows: object


@pytest.mark.parametrize("strict", [True, False])
@pytest.mark.parametrize(
    ("holder", "rows_of", "path"),
    [
        (lambda rows: {"rows": rows}, itemgetter("rows"), "order.rows"),
        (lambda rows: {"a": {"rows": rows}}, lambda order: order["a"]["rows"], "order.a.rows"),
        (lambda rows: SimpleNamespace(rows=rows), attrgetter("rows"), "order.rows"),
        (Basket, attrgetter("rows"), "order.rows"),
    ],
)
def test_a_helper_and_a_loop_both_see_an_iterator_inside_a_value(
    dialect, holder, rows_of, path, strict
):
    count = dialect.write("helper", "count_rows", "order")
    helpers = {"count_rows": lambda order: sum(1 for _ in rows_of(order))}
    source = count + dialect.write("each", path, dialect.item_title) + count
    renderer = dialect.renderer(source, helpers=helpers, strict=strict)
    rows = [{"title": title} for title in "ab"]
    for iterator in ((row for row in rows), map(dict, rows)):
        assert "".join(renderer.render("t", {"order": holder(iterator)}).text.split()) == "2ab2"


def test_any_collection_is_looped_over_in_the_order_of_its_plain_data(dialect):
    rows = [namedtuple("Row", "title")(title) for title in "abcdef"]
    renderer = dialect.renderer(dialect.write("each", "rows", dialect.item_title))
    for collection in (set(rows), deque(rows), dict(enumerate(rows)).values()):
        for given in (collection, plain_data(collection)):
            assert renderer.render("t", {"rows": given}).text == "abcdef"


@pytest.mark.parametrize("decorator", [property, cached_property])
@pytest.mark.parametrize("base", [object, pydantic.BaseModel])
def test_a_property_that_fails_is_not_taken_for_false(dialect, decorator, base):
    class Order(base):
        @decorator
        def overdue(self):
            return self.due_dtae

    source = dialect.write("when", "order.overdue", "Pay")
    for order in (Order(), SimpleLazyObject(Order)):
        with pytest.raises(TemplateRenderError, match=r"Order\.overdue raised AttributeError"):
            text(dialect, source, {"order": order})


def test_an_attribute_that_is_simply_not_there_is_false(dialect):
    class NoProfileError(AttributeError):
        silent_variable_failure = True

    class Person:
        __slots__ = ("unset",)

        @property
        def profile(self):
            raise NoProfileError

    source = "".join(dialect.write("when", f"p.{name}", "?") for name in ("unset", "profile", "x"))
    assert text(dialect, source + "none", {"p": Person()}) == "none"


def test_a_proxy_is_as_true_as_what_it_stands_for(dialect):
    source = dialect.write("when", "user", "Ada") + "!"
    for proxy in (LocalProxy, SimpleLazyObject):
        assert text(dialect, source, {"user": proxy(User)}) == "Ada!"
        assert text(dialect, source, {"user": proxy(lambda: None)}) == "!"


def test_a_failing_property_of_the_context_itself_is_not_taken_for_false(dialect):
    @dataclass
    class Reminder:
        @property
        def overdue(self):
            return self.due_dtae

    with pytest.raises(TemplateRenderError, match=r"Reminder\.overdue raised AttributeError"):
        text(dialect, dialect.write("when", "overdue", "Pay"), Reminder())


def test_a_method_is_called_unless_it_alters_data(dialect):
    user = User()
    assert text(dialect, calling(dialect, "user.full_name"), {"user": user}) == "Ada L"
    with pytest.raises(TemplateRenderError, match=r"cannot call User\.delete\(\)"):
        text(dialect, calling(dialect, "user.delete"), {"user": user})
    assert not user.deleted


def test_a_method_that_alters_data_is_not_called_for_being_in_the_context_itself(dialect):
    user = User()
    source = "[[remove]]" if dialect.engine == "liquid" else calling(dialect, "remove")
    # Django takes it for a missing value.
    with pytest.raises(TemplateRenderError, match=r"altering data|not in the context"):
        text(dialect, source, {"remove": user.delete})
    assert not user.deleted


def test_a_method_is_never_true_for_being_a_method(dialect):
    source = dialect.write("when", "user.is_admin", "Admin") + "Hi"
    if dialect.engine in ("handlebars", "mustache", "django"):
        assert text(dialect, source, {"user": User()}) == "Hi"
    else:
        with pytest.raises(TemplateRenderError, match=r"User\.is_admin is a method"):
            text(dialect, source, {"user": User()})


def test_a_key_that_a_mapping_does_not_hold_is_missing(dialect):
    dialect.needs("strictness")
    for counts in (Counter(), defaultdict(int)):
        with pytest.raises(MissingVariableError):
            text(dialect, "[[counts.failed]]", {"counts": counts})
        assert not counts


def test_a_module_is_not_read(dialect):
    with pytest.raises(TemplateRenderError, match="Python module"):
        text(dialect, "[[o.sep]]", {"o": os})


def test_waiting_does_not_count_against_the_time_limit(dialect):
    class Row:
        @property
        def title(self):
            time.sleep(0.05)
            return "a"

    source = dialect.write("each", "rows", dialect.item_title)
    dialect.renderer(source).render("t", {"rows": []})  # Imports the engine.
    assert (
        text(dialect, source, {"rows": [Row() for _ in range(8)]}, limits=Limits(timeout=0.3))
        == "a" * 8
    )
