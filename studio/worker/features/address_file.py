"""The addresses in a CSV file, as a spreadsheet or a provider's export saves it."""

import csv
import io
import re
from itertools import takewhile

_ADDRESS_HEADING = re.compile(r"e?[-_ ]?mail([-_ ]?add?ress?e?)?|address|recipient", re.IGNORECASE)


def read_addresses(data: bytes, column: str | None = None) -> list[tuple[int, str]]:
    """The line and text of each cell in the column of addresses, or `ValueError`."""
    # Other columns are often in a Windows code page, and do not matter.
    text = data.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise ValueError("This is not UTF-8 text. Save it as CSV UTF-8.")
    first_line = next((line for line in text.splitlines() if "@" in line), "")
    delimiter = max(",;\t", key=re.sub(r'"[^"]*"', "", first_line).count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise ValueError(f"Line {reader.line_num} is not CSV: {error}.") from None
    rows = [(line, row) for line, row in rows if any(row) and row[0].lower() != "sep="]
    # A title may stand above the headings, and has fewer cells.
    above = takewhile(lambda numbered: not any("@" in cell for cell in numbered[1]), rows)
    top, headings = max(above, key=lambda numbered: sum(map(bool, numbered[1])), default=(0, []))
    rows = [(line, row) for line, row in rows if line > top]
    if not rows:
        return []
    place = _place(headings, [row for _, row in rows], column)
    return [(line, row[place]) for line, row in rows if place < len(row) and row[place]]


def _place(headings: list[str], rows: list[list[str]], column: str | None) -> int:
    if column:
        places = {i for i, name in enumerate(headings) if column.lower() == name.lower()}
        if column.isdecimal() and 0 < int(column) <= max(map(len, rows)):
            places = places or {int(column) - 1}
        if not places:
            raise ValueError(f"There is no column {column!r}. Give its heading or its number.")
        return min(places)
    places = {place for row in rows for place, cell in enumerate(row) if "@" in cell}
    named = {place for place, name in enumerate(headings) if _ADDRESS_HEADING.fullmatch(name)}
    places = places & named or places
    if not places:
        raise ValueError("No column holds addresses.")
    if len(places) > 1:
        raise ValueError("Several columns hold addresses. Choose one with --column.")
    return places.pop()
