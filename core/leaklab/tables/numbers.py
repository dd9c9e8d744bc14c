"""Numbers as spreadsheets in any locale write them."""

import re

import numpy as np

from leaklab.analysis.arrays import Array

MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
GROUP_MARKS = " '\u2019\xa0\u202f\u2009_"
SHAPE = re.compile(rf"[+-]?(?:\d[\d.,{GROUP_MARKS}]*|[.,]\d+)(?:e[+-]?\d+)?|0x[0-9a-f]+")


class BadCell(ValueError):
    def __init__(self, row: int, message: str) -> None:
        super().__init__(message)
        self.row = row


def _plain(cell: str) -> str:
    return cell.lower().replace("\u2212", "-").lstrip("'")


def looks_numeric(cell: str) -> bool:
    return SHAPE.fullmatch(_plain(cell)) is not None


def _pattern(decimal: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}{GROUP_MARKS}]\d{{3}})+"
    return re.compile(rf"[+-]?(?:{grouped}|\d*)(?:[{decimal}]\d*)?(?:e[+-]?\d+)?|0x[0-9a-f]+")


CONVENTIONS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def read_numbers(cells: list[str], delimiter: str) -> Array:
    """One column, with NaN for missing values. The whole column decides the decimal mark."""
    rows = {_plain(cell): row for row, cell in reversed(list(enumerate(cells)))}
    given = sorted(rows.keys() - MISSING, key=rows.__getitem__)
    for text in given:
        if not (looks_numeric(text) and any(p.fullmatch(text) for p in CONVENTIONS.values())):
            raise BadCell(rows[text], f'"{cells[rows[text]]}" is not a number')
    misfits = {
        mark: [text for text in given if not pattern.fullmatch(text)]
        for mark, pattern in CONVENTIONS.items()
    }
    possible = [mark for mark in CONVENTIONS if not misfits[mark]]
    if not possible:
        row = rows[min(misfits.values(), key=len)[0]]
        raise BadCell(row, f'"{cells[row]}" has another decimal mark than the rest of its column')

    readings = [np.array([_value(text, mark) for text in given]) for mark in possible]
    # The test sees only the values' order, so two readings that agree on it are as good as one.
    orders = [np.argsort(reading, stable=True) for reading in readings]
    if not np.array_equal(orders[0], orders[-1]) and delimiter != ",":
        row = rows[given[int(np.argmax(readings[0] != readings[1]))]]
        raise BadCell(
            row,
            f'"{cells[row]}" may have a decimal mark or a thousands separator; '
            "save the column without separators, or with a fixed number of decimals",
        )
    if not np.isfinite(readings[0]).all():
        row = rows[given[int(np.argmin(np.isfinite(readings[0])))]]
        raise BadCell(row, f'"{cells[row]}" is too large')
    values = dict(zip(given, readings[0], strict=True))
    return np.array([values.get(_plain(cell), np.nan) for cell in cells])


def _value(text: str, decimal: str) -> float:
    if text.startswith("0x"):
        return float(int(text, 16)) if len(text) < 250 else np.inf
    group = "," if decimal == "." else "."
    return float(re.sub(f"[{group}{GROUP_MARKS}]", "", text).replace(decimal, "."))
