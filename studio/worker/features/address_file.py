"""The addresses in a CSV file, as a spreadsheet or a provider's export saves it."""

import csv
import io
import re
from itertools import pairwise, takewhile

_ADDRESS_HEADING = re.compile(r"e?[-_ ]?mail([-_ ]?add?ress?e?)?|address|recipient", re.IGNORECASE)
_BARE_ADDRESS = re.compile(r"[^\s@<>]+@[^\s@<>:]+")
_OPEN_QUOTE = "Line {} opens a quote that it does not close."


def read_addresses(data: bytes, column: str | None = None) -> list[tuple[int, str]]:
    """The line and text of each cell in the column of addresses, or `ValueError`."""
    # Other columns are often in a Windows code page, and do not matter.
    text = data.decode("utf-8-sig", errors="replace")
    if "\0" in text:
        raise ValueError("This is not UTF-8 text. Save it as CSV UTF-8.")
    first_line = next((line for line in text.splitlines() if "@" in line), "")
    delimiter = max(",;\t", key=re.sub(r'"[^"]*"', "", first_line).count)
    rows = _rows(text, delimiter)
    rows = [(line, row) for line, row in rows if any(row) and row[0].lower() != "sep="]
    # A title may stand above the headings, and has fewer cells.
    above = takewhile(lambda numbered: not any("@" in cell for cell in numbered[1]), rows)
    top, headings = max(above, key=lambda numbered: sum(map(bool, numbered[1])), default=(0, []))
    rows = [(line, row) for line, row in rows if line > top]
    if not rows:
        return []
    place = _place(headings, [row for _, row in rows], column)
    return [(line, row[place]) for line, row in rows if place < len(row) and row[place]]


def _rows(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """Each row, with the line on which it starts."""
    # The reader ends an open quote at the end of the file in silence. A last row shows if it did.
    file = io.StringIO(f"{text}\n\0", newline="")
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
    rows, line = [], 1
    try:
        for row in reader:
            rows.append((line, [cell.strip() for cell in row]))
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"Line {line} is not CSV, and may have an open quote: {error}.") from None
    line, last = rows.pop()
    if last != ["\0"]:
        raise ValueError(_OPEN_QUOTE.format(line))
    for (start, row), (end, _) in pairwise([*rows, (line, last)]):
        if end > start + 1 and any(_hides_a_row(cell, len(row), delimiter) for cell in row):
            raise ValueError(_OPEN_QUOTE.format(start))
    return rows


def _hides_a_row(cell: str, columns: int, delimiter: str) -> bool:
    """A stray quote that a later one closes makes one cell of the rows between them."""
    lines = [line.split(delimiter) for line in cell.splitlines()]
    rows = [cells for cells in lines if len(cells) >= min(columns, 2)] if lines[1:] else []
    return any(_BARE_ADDRESS.fullmatch(each.strip()) for cells in rows for each in cells)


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
