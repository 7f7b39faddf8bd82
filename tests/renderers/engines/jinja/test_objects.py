"""Jinja's filters against jinja2's, over the values that applications pass."""

import subprocess
import sys
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import Enum
from itertools import groupby
from pathlib import Path
from zoneinfo import ZoneInfo

import jinja2
import pydantic
import pytest
from django.utils.functional import lazystr
from sqlalchemy import create_engine, select
from sqlalchemy.orm import DeclarativeBase, Mapped, Session, mapped_column

from renderers import MemoryLoader, Renderer, TemplateError
from renderers.runtime.plain import plain_data

ROWS = [("toy", Decimal("19.90")), ("book", Decimal("0.125")), ("toy", Decimal("2.50"))]
SCALAR_FILTERS = """
    abs capitalize center(9) default('-') e filesizeformat float indent(2,true) int length lower
    replace('a','b') reverse round round(1) round(1,'floor') string striptags title trim truncate(4)
    upper urlencode urlize wordcount wordwrap(3) first last list|join('-') tojson
"""
SCALAR_EXPRESSIONS = [f"x|{chain}" for chain in SCALAR_FILTERS.split()]
SCALAR_EXPRESSIONS += ["x", "x ~ '!'", "'%s'|format(x)", "'%9s' % x", "'{}'.format(x)"]
SCALAR_EXPRESSIONS += ["x == 'paid up'", "x in ['paid up', 3]", "x is eq 3", "{'paid up': 1}[x]"]
LIST_EXPRESSIONS = [
    "x|length",
    "(x|first).kind ~ x[1].price ~ x[:2]|length",
    "x|sum(attribute='price')",
    "x|map(attribute='kind')|unique|join(',')",
    "x|selectattr('kind', 'eq', 'toy')|map(attribute='price')|max",
    "x|sort(attribute='price')|join(' ', attribute='price')",
    "x|groupby('kind')|map(attribute='grouper')|join",
    "x|batch(2)|map('length')|join",
    "'some' if x else 'none'",
]


class Status(str, Enum):  # noqa: UP042 (StrEnum prints its value by itself.)
    PAID = "paid up"


class Size(Enum):
    SMALL = 3
    LARGE = "paid up"


@dataclass
class Line:
    kind: str
    price: Decimal


class Model(pydantic.BaseModel):
    kind: str
    price: Decimal


class Base(DeclarativeBase):
    pass


class Row(Base):
    __tablename__ = "row"
    id: Mapped[int] = mapped_column(primary_key=True)
    kind: Mapped[str]
    price: Mapped[Decimal]


def disagreements(expressions, make, theirs):
    """Where jinja2 gives a result for the value from `theirs`, and we give another."""
    files = {f"t{n}.txt": f"{{{{ {expression} }}}}" for n, expression in enumerate(expressions)}
    renderer, found, compared = Renderer(MemoryLoader(files)), [], 0
    for file, source in files.items():
        try:
            expected = jinja2.Template(source, undefined=jinja2.StrictUndefined).render(x=theirs())
        except Exception:
            continue
        compared += 1
        try:
            actual = renderer.render(file.removesuffix(".txt"), {"x": make()}).text
        except TemplateError as error:
            actual = error
        found += [(source, actual, expected)] if actual != expected else []
    assert compared > len(expressions) / 3
    return found


@pytest.mark.parametrize(
    "value",
    [
        Decimal("-2.675"),
        datetime(2040, 7, 1, 12, tzinfo=ZoneInfo("America/New_York")),
        lazystr("paid up"),
        Status.PAID,
        Size.SMALL,
        Size.LARGE,
    ],
    ids=repr,
)
def test_a_value_is_filtered_as_jinja_filters_its_plain_data(value):
    assert disagreements(SCALAR_EXPRESSIONS, lambda: value, lambda: plain_data(value)) == []


@pytest.mark.parametrize("make", [Line, Model, Row])
@pytest.mark.parametrize("holder", [list, tuple, iter])
def test_records_are_filtered_as_in_jinja(make, holder):
    rows = [make(kind=kind, price=price) for kind, price in ROWS]
    assert disagreements(LIST_EXPRESSIONS, lambda: holder(rows), lambda: rows) == []


@pytest.mark.filterwarnings("ignore:.*Decimal objects natively")
def test_the_results_of_sqlalchemy_are_filtered_as_in_jinja():
    engine = create_engine("sqlite://")
    Base.metadata.create_all(engine)
    with Session(engine) as session:
        session.add_all(Row(kind=kind, price=price) for kind, price in ROWS)
        for query in (
            lambda: session.scalars(select(Row)),
            lambda: session.execute(select(Row.kind, Row.price)),
        ):
            assert disagreements(LIST_EXPRESSIONS, query, lambda query=query: query().all()) == []
    engine.dispose()


def test_the_groups_of_a_groupby_are_all_kept(render):
    source = "{% for key, group in x %}{{ key }}={{ group|join }};{% endfor %}"
    assert render(source * 2, {"x": groupby("aab")}) == "a=aa;b=b;" * 2


@pytest.mark.slow
def test_djangos_models_and_query_sets():
    # Django's settings belong to a whole process.
    script = Path(__file__).parents[1] / "django_models.py"
    subprocess.run([sys.executable, script], check=True)
