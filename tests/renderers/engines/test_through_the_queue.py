"""A context gives the same email when it is rendered directly and after a wait in a queue."""

import json
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from enum import Enum, IntEnum
from functools import cached_property
from typing import NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import pydantic
import pytest
import pytz
from dateutil import tz
from django.utils.functional import SimpleLazyObject, lazystr

from renderers import TemplateRenderError
from renderers.engines import ENGINES
from studio.worker import Job
from tests.support.dialects import JINJA, every_dialect


class Status(str, Enum):  # noqa: UP042 (StrEnum prints its value by itself.)
    PAID = "paid"

    @property
    def label(self):
        return "Paid in full"


class Level(IntEnum):
    LOW = 0


class Pair(NamedTuple):
    title: str
    count: int


@dataclass
class Money:
    cents: int
    SYMBOL = "€"

    def __str__(self):
        return f"{self.SYMBOL}{self.cents / 100:.2f}"

    def __bool__(self):
        return self.cents != 0


@dataclass
class Order:
    status: Status = Status.PAID

    @cached_property
    def total(self):
        return Money(1990)

    @property
    def overdue(self):
        return self.due_dtae

    def is_gift(self):
        return True


class Customer(pydantic.BaseModel):
    name: str = pydantic.Field("Ada", alias="fullName")
    site: pydantic.HttpUrl = pydantic.HttpUrl("https://example.com/a")
    status: Status = Status.PAID

    @pydantic.computed_field
    def initial(self) -> str:
        return self.name[0]


def queued(context):
    stored = json.dumps(Job("t", context, to="ada@example.com").to_json())
    return Job.from_json(json.loads(stored)).context


def assert_same_email(renderer, context):
    direct, waited = (renderer.render("t", given) for given in (context, queued(context)))
    assert (waited.html, waited.text) == (direct.html, direct.text)


@every_dialect
def test_values_print_and_test_alike(dialect):
    context = {
        "status": Status.PAID,
        "level": Level.LOW,
        "price": Decimal("19.90"),
        "id": UUID(int=7),
        "lazy": lazystr("a < b"),
        "proxy": SimpleLazyObject(lambda: 5),
        "pair": Pair("a", 2),
        "order": Order(),
        "customer": Customer(),
    }
    paths = ["status", "level", "price", "id", "lazy", "proxy", "pair.title", "pair.count"]
    paths += ["order.status", "order.total.cents", "order.total.SYMBOL"]
    paths += ["customer.name", "customer.initial", "customer.status"]
    source = "".join(f"<p>[[{path}]]{dialect.write('when', path, '!')}</p>" for path in paths)
    assert_same_email(dialect.renderer(source), context)


@every_dialect
@pytest.mark.parametrize("context", [Customer(), Order()], ids=["pydantic", "dataclass"])
def test_the_context_may_itself_be_an_object(dialect, context):
    if isinstance(context, Order) and ENGINES[dialect.engine].runs_code:
        pytest.skip("Node is given the whole context, the property that fails included")
    assert_same_email(dialect.renderer("<p>[[status]]</p>"), context)


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("x.value ~ x.name ~ x.label ~ x|title", Status.PAID),
        ("x.name ~ (x + 1) ~ (not x)", Level.LOW),
        ("x.status.name ~ x.total", Order()),
        ("x ~ (not x)", Money(0)),
        ("x[1] ~ x|join ~ x.title", Pair("a", 2)),
        ("x.site", Customer()),
        ("(x|first).name ~ x.paid", {Status.PAID: 1}),
        ("x|join", {"b", "a", "c"}),
        ("x|tojson", {"a": [Status.PAID, Money(1)]}),
        ("cents_of(x)", Money(5)),
        ("x.days ~ x", timedelta(days=2, seconds=5)),
        ("x|format_date('full')", date(2030, 7, 1)),
        ("'2030-07-01T10:00Z'|format_datetime('full', x)", ZoneInfo("Asia/Tokyo")),
        *(
            ("x.strftime('%c %Z %z')", moment)
            for moment in (
                pytz.timezone("America/New_York").localize(datetime(2030, 7, 1)),
                datetime(2030, 7, 1, tzinfo=ZoneInfo("Europe/Berlin")),
                datetime(2030, 7, 1, tzinfo=tz.gettz("Europe/Berlin")),
                datetime(2030, 7, 1, tzinfo=timezone(timedelta(hours=1), "CET")),
                datetime(2030, 7, 1, tzinfo=UTC),
            )
        ),
    ],
)
def test_what_a_template_does_with_a_value_gives_the_same(expression, value):
    renderer = JINJA.renderer(f"[[{expression}]]", helpers={"cents_of": lambda money: money.cents})
    assert_same_email(renderer, {"x": value})


@every_dialect
@pytest.mark.parametrize(
    ("name", "words"), [("overdue", "raised AttributeError"), ("is_gift", "is a method")]
)
def test_what_a_queue_cannot_carry_is_an_error_and_never_false(dialect, name, words):
    renderer = dialect.renderer(dialect.write("when", f"order.{name}", "Pay"))
    with pytest.raises(TemplateRenderError, match=words):
        renderer.render("t", queued({"order": Order()}))
