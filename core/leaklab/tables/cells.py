"""Finds the table in a text file: its delimiter, its header and its rows."""

import csv
import io
import itertools
import re
import shlex
from collections import Counter
from dataclasses import dataclass

from leaklab.errors import BadInput
from leaklab.tables.numbers import MISSING, looks_numeric

DELIMITERS = "\t;|, "  # In order of preference: a comma or a space may be part of a number.
SNIFFED_LINES = 200
HEADING_ROWS = 20
SUMMARY = re.compile(r"(?i)((grand |sub)?totals?|sum|mean|average|avg|median|count|std\w*)\b")

Row = tuple[int, list[str]]  # With its line number.


@dataclass(frozen=True)
class Table:
    source: str
    names: list[str]
    lines: list[int]
    columns: list[list[str]]
    delimiter: str
    notes: list[str]  # What was left out.


def read_table(text: str, source: str) -> Table:
    declared = re.match(r'(?i)"?sep=(.)"?\n', text)
    if declared:
        text = text[declared.end() - 1 :]
    delimiter = declared[1] if declared else _sniff(text)
    try:
        rows = _split(text, delimiter)
    except (csv.Error, ValueError) as error:
        raise BadInput(f"{source}: this is not a table: {error}") from error
    width = _usual_width(rows)
    first = next((i for i, (_, cells) in enumerate(rows) if _is_data(cells, width)), None)
    if width < 2 or first is None:
        raise BadInput(f"{source}: found no rows with a secret and a numeric observation")
    first += _rows_before_data(rows[first:], width)

    header = _find_header(rows[:first])
    # Below the header, a row with a number in it is data, even if it has a mistake.
    while first and rows[first - 1][0] > header[0] > 0 and _has_number(rows[first - 1][1]):
        first -= 1

    body = [row for row in rows[first:] if row[1] != header[1]]
    notes = []
    while _is_footer(body[-1][1]) and len(body) > 1:
        notes.append(f"line {body.pop()[0]} is a footer")
    width = max(width, len(header[1]))
    for line, cells in body:
        if len(cells) > width or (header[1] and len(cells) > len(header[1])):
            raise BadInput(
                f"{source}:{line}: {len(cells)} values, and the table has "
                f"{len(header[1]) or width} columns; is the delimiter also the decimal mark?"
            )
        cells += [""] * (width - len(cells))

    names = header[1] + [""] * (width - len(header[1]))
    columns = [list(column) for column in zip(*(cells for _, cells in body), strict=True)]
    kept = [index for index in range(width) if any(columns[index])]
    if _is_row_index(names[kept[0]], columns[kept[0]]) and len(kept) > 2:
        notes.append(f"column {kept.pop(0) + 1} only numbers the rows")
    return Table(
        source,
        [names[index] or f"column {index + 1}" for index in kept],
        [line for line, _ in body],
        [columns[index] for index in kept],
        delimiter,
        notes,
    )


def _find_header(above_data: list[Row]) -> Row:
    """The last of the fullest rows that is not one of units, and has no number if possible."""
    named = [row for row in above_data if _filled(row[1]) > 1 and not _is_units(row[1])]
    return max(
        named, key=lambda row: (_filled(row[1]), not _has_number(row[1]), row[0]), default=(0, [])
    )


def _split(text: str, delimiter: str) -> list[Row]:
    """Without empty rows, comments, rules, or empty cells at a row's end."""
    if delimiter == " ":
        numbered = [
            (number, shlex.split(line) if '"' in line else line.split())
            for number, line in enumerate(text.split("\n"), 1)
        ]
    else:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        numbered = [(reader.line_num, cells) for cells in reader]
    rows = []
    for number, given in numbered:
        cells = [cell.strip().strip("\ufeff\u200b") for cell in given]
        while cells and not cells[-1]:
            cells.pop()
        is_comment = bool(cells) and cells[0].startswith("#") and cells[0] != "#"
        if cells and not is_comment and "".join(cells).strip("-=:+ "):
            rows.append((number, cells))
    return rows


def _sniff(text: str) -> str:
    """The delimiter under which the most rows look like data."""
    lines = (line for line in io.StringIO(text) if line.strip())
    head = "".join(itertools.islice(lines, SNIFFED_LINES))

    def data_rows(delimiter: str) -> int:
        try:
            rows = _split(head, delimiter)
        except (csv.Error, ValueError):
            return 0
        width = _usual_width(rows)
        return sum(_is_data(cells, width) for _, cells in rows) if width > 1 else 0

    counts = {delimiter: data_rows(delimiter) for delimiter in DELIMITERS}
    return next(d for d in DELIMITERS if counts[d] >= 0.9 * max(counts.values()))


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(cells) for _, cells in rows if _has_number(cells))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def _has_number(cells: list[str]) -> bool:
    return any(map(looks_numeric, cells))


def _filled(cells: list[str]) -> int:
    return sum(map(bool, cells))


def _is_data(cells: list[str], width: int) -> bool:
    return len(cells) >= width and _filled(cells) > 1 and _has_number(cells)


def _rows_before_data(rows: list[Row], width: int) -> int:
    """Counts rows such as "Run,14" or the header "secret,0,1", which hold numbers, and a word in
    a column where the data has only numbers."""
    head, later = rows[:HEADING_ROWS], rows[HEADING_ROWS:SNIFFED_LINES] or rows[-1:]
    numeric = [
        column
        for column in range(width)
        if 2 * sum(len(c) > column and looks_numeric(c[column]) for _, c in later) > len(later)
    ]
    worded = [
        any(_is_word(cells[column]) for column in numeric if column < len(cells))
        for _, cells in head
    ]
    return worded.index(False) if False in worded else 0


def _is_word(cell: str) -> bool:
    return cell.lower() not in MISSING and not looks_numeric(cell)


def _is_units(cells: list[str]) -> bool:
    return all(re.fullmatch(r"|-|\[.*\]|\(.*\)", cell) for cell in cells)


def _is_footer(cells: list[str]) -> bool:
    return bool(SUMMARY.match(cells[0])) or not _has_number(cells)


def _is_row_index(name: str, cells: list[str]) -> bool:
    if not re.fullmatch(r"(?i)|#|i|n|no\.?|id|idx|index|row|sample|trace|unnamed: 0", name):
        return False
    start = 1 if cells[0] == "1" else 0
    return all(cell == str(number) for number, cell in enumerate(cells, start))
