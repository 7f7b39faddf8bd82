"""Our filters against those of Ruby's Liquid, over the values that applications pass."""

import json
import os
import random
import subprocess
from collections import deque
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal
from enum import Enum
from itertools import product
from pathlib import Path

import pydantic
import pytest
from django.utils.functional import lazystr

from renderers import MemoryLoader, Renderer, TemplateError
from renderers.runtime.plain import plain_data
from tests.support.needs import missing, program

#: How many random numbers and times to try. Set it higher for a longer search.
SAMPLES = int(os.environ.get("ORACLE_SAMPLES", "25"))


class Kind(Enum):
    BOOK = "book"
    TOY = "toy"


class Count(Enum):
    THREE = 3


@dataclass
class Line:
    kind: Kind
    price: Decimal


class Model(pydantic.BaseModel):
    kind: Kind
    price: Decimal


def tagged(value):
    kind = {Decimal: "$decimal", datetime: "$time", date: "$date"}[type(value)]
    return {kind: str(value) if kind == "$decimal" else value.isoformat()}


@pytest.fixture(scope="module")
def differences():
    ruby = program("ruby")
    if subprocess.run([ruby, "-rliquid", "-e", ""], capture_output=True).returncode:
        missing("needs Ruby's liquid gem (Debian's ruby-liquid)")

    def compare(sources, contexts):
        cases = list(product(sources, contexts))
        given = json.dumps(plain_data(cases), default=tagged)
        command = [ruby, "-W0", Path(__file__).with_name("oracle.rb")]
        theirs = json.loads(subprocess.check_output(command, input=given.encode()))
        names = {source: f"t{index}" for index, source in enumerate(sources)}
        loader = MemoryLoader({f"{name}.txt": source for source, name in names.items()})
        renderer = Renderer(loader, engine="liquid")

        def ours(source, context):
            try:
                return renderer.render(names[source], context).text
            except TemplateError:
                return None

        assert sum(output is not None for output in theirs) > len(cases) / 2
        results = zip(cases, (ours(*case) for case in cases), theirs, strict=True)
        return [(*case, mine, ruby) for case, mine, ruby in results if mine != ruby]

    return compare


def printing(*chains):
    return [f"{{{{ x | {chain} }}}}" for chain in chains]


def test_arithmetic(differences):
    seeded = random.Random(1)
    numbers = [2.5, -2.5, 2.675, 1250, -1250, 0, 0.1, Decimal("19.90"), Decimal("-0.125")]
    numbers += ["3.5", "12 kg", "-7", "1,000.50", "x", None, Count.THREE, lazystr("4.45")]
    for _ in range(SAMPLES):
        number = Decimal(seeded.randrange(-(10**6), 10**6)).scaleb(-seeded.randrange(4))
        numbers.append(seeded.choice([float, int, str, Decimal])(number))
    operations = ("plus", "minus", "times", "divided_by", "modulo", "at_least", "at_most")
    chains = [f"{name}: {by}" for name in operations for by in (3, -0.7, 100, "'1.1'")]
    chains += ["abs", "ceil", "floor", "round", "round: 1", "round: 2", "round: -2"]
    assert differences(printing(*chains), [{"x": x} for x in numbers]) == []


def test_patterns_for_dates(differences):
    seeded = random.Random(2)
    moments = [datetime(2024, 3, 5, tzinfo=timezone(timedelta(hours=1)))]
    for _ in range(SAMPLES):
        zone = timezone(timedelta(minutes=seeded.choice([-480, -210, 60, 345, 780])))
        moments.append(datetime.fromtimestamp(seeded.uniform(0, 4e9), zone))
    codes = "aAbBcCdDeFgGhHIjklLmMNpPrRsSTuUvVwWxXyYZ%"
    patterns = [f"%{flag}{code}" for code in codes for flag in ("", "-", "^")]
    patterns += ["%z %:z %::z", "%3N %6N %12N", "%_d %0e %_m %05d %10B %#p %#b", "%J"]
    contexts = [{"x": x} for moment in moments for x in (moment, moment.isoformat())]
    assert differences(printing(*(f"date: '{p}'" for p in patterns)), contexts) == []


def test_reading_dates(differences):
    values = [date(2024, 3, 5), datetime(2024, 3, 5, 23, tzinfo=UTC), 1709600000, "1709600000"]
    values += ["05/03/2024", "5.3.2024", "05-03-2024 14:30", "2024/03/05", "05/03/24", "13/25/2024"]
    values += ["12/25/2024", "March 5, 2024", "5 Mar 2024 2:30pm", "March 2024", "soon", "", None]
    values += ["Tue, 05 Mar 2024 14:30:00 +0100", "2024-03-05 14:30:00 EST", "2024-03-05T14:30:00Z"]
    assert differences(printing("date: '%F %T'"), [{"x": x} for x in values]) == []


def test_text(differences):
    texts = ["a,b,,", ",a", ",,", "", " a  b ", "Élan <b>vital</b>\n", lazystr("a,b c"), Kind.TOY]
    chains = ["split: ',' | size", "split: ',' | join: '#'", "split: ' ' | last", "size", "upcase"]
    chains += ["split: '' | size", "capitalize", "strip", "truncate: 5", "slice: 1, 2", "first"]
    chains += ["url_encode", "escape", "strip_html", "append: 1", "replace: 'a', 'b'", "default: 1"]
    chains += ["base64_encode", "strip_newlines", "remove_first: ','", "join: '-'"]
    assert differences(printing(*chains), [{"x": x} for x in texts]) == []


def test_lists_of_records(differences):
    rows = [(Kind.TOY, Decimal("19.9")), (Kind.BOOK, Decimal("0.1")), (Kind.TOY, Decimal("2.5"))]
    makers = [dict, Line, Model]
    lists = [[make(kind=kind, price=price) for kind, price in rows] for make in makers]
    contexts = [{"x": holder(items)} for items in lists for holder in (list, tuple, deque)]
    contexts += [{"x": dict(enumerate(lists[1])).values()}, {"x": deque()}]
    chains = [
        "map: 'kind' | join",
        "map: 'kind' | uniq | size",
        "sort: 'kind' | map: 'kind' | first",
    ]
    chains += ["where: 'kind', 'toy' | size", "where: 'price', 19.9 | size", "size"]
    chains += ["slice: 1, 2 | size", "map: 'price' | last | times: 3", "default: 'none' | size"]
    sources = [*printing(*chains), "{{ x.first.kind }} {{ x[-1].kind }} {{ x.size }}"]
    sources += [
        "{% assign y = x | last %}{{ y.kind }}{% if x == empty %}none{% endif %}",
        "{% for y in x %}{% if y.kind == 'toy' and y.price >= 19.9 %}!{% endif %}{% endfor %}",
        "{% for y in x %}{% case y.kind %}{% when 'book' %}b{% else %}-{% endcase %}{% endfor %}",
        "{% assign kinds = x | map: 'kind' %}{% if kinds contains 'toy' %}toys{% endif %}",
    ]
    # Printing a field of the first of no items is an error here, and nothing in Ruby.
    found = [one for one in differences(sources, contexts) if one[1]["x"] or one[2] is not None]
    assert found == []


@pytest.mark.parametrize(
    ("name", "expected"), [("date", "March 5, 2024"), ("abbreviated_date", "Mar 5, 2024")]
)
def test_shopifys_named_formats(text, name, expected):
    assert text(f"{{{{ '2024-03-05' | date: format: '{name}' }}}}") == expected
