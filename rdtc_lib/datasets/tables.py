"""A spreadsheet as someone saved it, read as the clean table or refused with the reason."""

import os
import re
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from statistics import median_high

import pandas as pd

from rdtc_lib.datasets.table_columns import convert, number_pattern, tidy
from rdtc_lib.datasets.table_files import MAX_BYTES, Rows, check_size, read_sheet, read_text

SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|gesamt|average|mean)\W*", re.IGNORECASE)


def read_table(
    path: str | os.PathLike[str],
    *,
    encoding: str = "utf-8",
    decimal: str | None = None,
    sheet: str | None = None,
    header_line: int | None = None,
    text_columns: Collection[str] = (),
) -> pd.DataFrame:
    """A CSV, TSV or xlsx file as a DataFrame, or a ValueError that names the fix. Lesson 13.

    The options settle what a file leaves open. `decimal` is "." or ",", and makes the other mark
    a thousands separator. `text_columns` stay as typed. docs/tables.md has the rules and limits.
    """
    path = Path(path).expanduser()
    try:
        if decimal not in (None, ".", ","):
            raise ValueError(f'decimal must be "." or ",", not {decimal!r}.')
        check_size(path.stat().st_size, MAX_BYTES, "bytes")
        if path.suffix.lower() == ".xlsx":
            rows, trust_points = read_sheet(path, sheet, decimal or "."), False
        elif path.suffix.lower() in (".csv", ".tsv", ".txt"):
            rows, trust_points = read_text(path, encoding)
        else:
            raise ValueError("Save the table as a .csv, .tsv or .xlsx file.")
        cells = _cut_out_table(rows, header_line)
        as_typed = {text_columns} if isinstance(text_columns, str) else set(text_columns)
        if unknown := as_typed - set(cells):
            raise ValueError(f"text_columns has {unknown}, but the columns are {list(cells)}.")
        columns = {n: convert(cells[n], decimal, trust_points, n in as_typed) for n in cells}
        return pd.DataFrame(columns)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None


def _cut_out_table(rows: Rows, header_line: int | None) -> pd.DataFrame:
    """The cells under the header, indexed by line number."""
    filled = {n: sum(bool(cell.strip()) for cell in row) for n, row in islice(rows.items(), 200)}
    usual = median_high([count for count in filled.values() if count > 1] or [2])
    # A title is much narrower than the table, or a little narrower and set off by a blank line.
    wide = (n for n in filled if filled[n] >= (usual // 2 + 1 if n + 1 in rows else usual))
    top = header_line or next(wide, 0)
    names = [tidy(cell) for cell in rows.get(top, ())]
    body = {line: row for line, row in rows.items() if line > top and row != rows.get(top)}
    if not names or not body:
        raise ValueError(
            "Found no table. It needs a header and rows of two or more columns, separated by "
            "commas, semicolons or tabs."
        )
    if not header_line and (number := next(filter(number_pattern(".,").fullmatch, names), "")):
        raise ValueError(
            f"Line {top} has the number {number!r} where a column name should be. Add a header "
            f"that names every column, or pass header_line={top} if this is it."
        )
    lengths = set(map(len, body.values()))
    if len(lengths) > 1 or any(names[min(lengths) :]):
        line = next(line for line in body if len(body[line]) != len(names))
        raise ValueError(
            f"Line {line} has {len(body[line])} cells, {body[line][:12]}, but the header on line "
            f"{top} has {len(names)}. Give each column one cell, put quotes around a value that "
            "holds the separator, and delete notes."
        )
    cells = pd.DataFrame(list(body.values()), index=list(body), dtype=object)
    names = (names + [""] * cells.shape[1])[: cells.shape[1]]
    for place, name in enumerate(names):
        if name and name in names[:place]:
            raise ValueError(f"Line {top} names two columns {name!r}. Rename one.")
        if not name and (stray := {n: c for n, c in cells[place].items() if c.strip()}):
            numbering = ([str(start + i) for i in range(len(cells))] for start in (0, 1))
            if place or list(stray.values()) not in numbering:  # pandas and R number their rows
                raise ValueError(
                    f"Line {min(stray)} has {stray[min(stray)]!r} in column {place + 1}, which has "
                    f"no name on line {top}. Name or delete the column, or pass header_line=."
                )
    first, last = min(body), max(body)
    if not "".join(body[first]).strip("-–—= "):
        raise ValueError(
            f"Line {first} holds only dashes. Delete it, or move it down if it is data."
        )
    for line in cells.index[-3:]:
        label, *others = filter(str.strip, body[line])
        suspect = SUMMARY.fullmatch(tidy(label)) or (line == last and not others)
        if suspect and (cells == label).sum().sum() == 1:
            raise ValueError(
                f"Line {line}, {label!r}, looks like a total or a note. Delete it. If it is data, "
                "move it up, or write NA in its blank cells."
            )
    return cells.set_axis(names, axis=1).drop(columns="", errors="ignore")
