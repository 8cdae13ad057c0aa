"""A spreadsheet as someone saved it, read as the clean table or refused with the reason."""

import csv
import io
import os
import re
import unicodedata
import zipfile
from collections.abc import Collection
from contextlib import suppress
from itertools import filterfalse, islice, takewhile
from pathlib import Path
from statistics import median_high, mode

import numpy as np
import pandas as pd
from python_calamine import CalamineError

MAX_BYTES = 50_000_000
MAX_CELLS = 5_000_000
MISSING = {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "#N/A", "#DIV/0!"}
# Among words these may be real categories, so they are missing only among numbers.
NO_NUMBER = {"-", "--", "–", "—", ".", "na", "n/a", "n.a.", "nan", "none", "null"}
AMBIGUOUS = re.compile(r"[+−-]?[1-9]\d{0,2}[.,]\d{3}")
# A number, perhaps with a currency before it or a unit after it, but not 31.01.2024 or 1st.
QUANTITY = re.compile(
    r"(?!\d\d?\.\d\d?\.\d+$)(USD|EUR|GBP|CHF|INR|Rs|kr|[A-Z]{1,2}\$)?\W*"
    r"\d[\d.,'’ ]*([eE][+-]?\d+|/\d+)?(?!st\b|nd\b|rd\b|th\b)\D{0,20}(m[23])?"
)
SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|gesamt|average|mean)\W*", re.IGNORECASE)
Rows = dict[int, tuple[str, ...]]  # the cells of each line that is not blank, by line number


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
        _check_size(path.stat().st_size, MAX_BYTES, "bytes")
        if path.suffix.lower() == ".xlsx":
            rows, trust_points = _read_sheet(path, sheet, decimal or "."), False
        elif path.suffix.lower() in (".csv", ".tsv", ".txt"):
            rows, trust_points = _read_text(path, encoding)
        else:
            raise ValueError("Save the table as a .csv, .tsv or .xlsx file.")
        cells = _cut_out_table(rows, header_line)
        as_typed = {text_columns} if isinstance(text_columns, str) else set(text_columns)
        if unknown := as_typed - set(cells):
            raise ValueError(f"text_columns has {unknown}, but the columns are {list(cells)}.")
        columns = {n: _convert(cells[n], decimal, trust_points, n in as_typed) for n in cells}
        return pd.DataFrame(columns)
    except ValueError as error:
        raise ValueError(f"{path.name}: {error}") from None


def _check_size(size: int, limit: int, unit: str) -> None:
    if size > limit:
        raise ValueError(f"{size:,} {unit} is over the limit of {limit:,}. Save a smaller part.")


def _tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).replace("\u200b", "").split())


def _read_text(path: Path, encoding: str) -> tuple[Rows, bool]:
    """The rows, and whether the file comes from a place where 1.234 can only be a decimal."""
    try:
        text = path.read_text(encoding).replace("\ufeff", "")
        if "\0" in text:
            raise UnicodeError("it holds zero bytes")
    except UnicodeError as error:
        raise ValueError(
            f'The text is not {encoding} ({error}). Save it as "CSV UTF-8", or name its encoding, '
            'such as encoding="cp1252" or encoding="utf-16".'
        ) from None

    def lines_in_table(separator: str) -> int:
        sample = csv.reader(text[:100_000].split("\n"), delimiter=separator)
        widths = [len(row) for row in islice(filter(None, sample), 200)] or [1]
        start = widths.index(mode([width for width in widths if width > 1] or widths))
        return len(list(takewhile(lambda width: width > 1, widths[start:])))

    separator = max("\t;|,", key=lines_in_table)  # commas lose a tie: they may be decimal marks
    _check_size(text.count(separator) + text.count("\n"), MAX_CELLS, "cells")
    text = re.sub(rf'" +(?=[{separator}\n]|$)', '"', text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    rows, line = {}, 1
    try:
        for row in reader:
            if reader.line_num > line and any(cell.startswith(("\n", separator)) for cell in row):
                raise csv.Error("a ditto mark joins it to the next line")
            if "".join(row).strip():
                rows[line] = tuple(row)  # the garbage collector keeps rescanning lists
            line = reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f'Line {line} has an unmatched " ({error}). Close or remove it.') from None
    return rows, separator == "," and not re.search(r'"-?[\d.]+,\d+"', text)


def _read_sheet(path: Path, sheet: str | None, decimal: str) -> Rows:
    def as_text(cell: object) -> str:
        if not isinstance(cell, float):
            return str(cell).removesuffix(" 00:00:00")
        # A stored number is certain, and an extra zero keeps 1.234 from looking like thousands.
        text = str(cell).removesuffix(".0")
        return text.replace(".", decimal) + ("0" if AMBIGUOUS.fullmatch(text) else "")

    try:
        _check_workbook(path)
        with pd.ExcelFile(path, engine="calamine") as file:
            load = file.book.get_sheet_by_name
            found = {name: load(name, load_merged_cells=True) for name in file.sheet_names}
    except (zipfile.BadZipFile, CalamineError) as error:
        raise ValueError(f"Not a readable workbook ({error}). Save it again, unlocked.") from None
    tables = [found[name] for name in found if found[name].width > 1 and sheet in (None, name)]
    if len(tables) != 1:
        raise ValueError(f"Choose a sheet that holds a table with sheet=, from {list(found)}.")
    rows = [list(map(as_text, row)) for row in tables[0].to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in tables[0].merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:  # a merged cell is stored in its first row only
            row[left : left + 1] = rows[top][left : left + 1]
    return {n: tuple(row) for n, row in enumerate(rows, 1) if "".join(row).strip()}


def _check_workbook(path: Path) -> None:
    """A small xlsx can unpack to gigabytes, and one far cell makes the reader fill the gap."""
    with zipfile.ZipFile(path) as archive:
        _check_size(sum(part.file_size for part in archive.filelist), MAX_BYTES, "unpacked bytes")
        for xml in (archive.read(name) for name in archive.namelist() if "worksheets/" in name):
            if unsaved := re.search(rb'<c r="(\w+)"[ s="\d]*><f>[^<]*</f>(?!<v>[^<])', xml):
                cell = unsaved[1].decode()
                raise ValueError(f"The formula in {cell} has no result. Open and save the file.")
            if filled := re.findall(rb' r="([A-Z]+)(\d+)"[^>/]*>', xml):
                letters = max({column for column, _ in filled}, key=lambda c: (len(c), c)).decode()
                width = sum((ord(c) - 64) * 26**i for i, c in enumerate(reversed(letters)))
                height = int(filled[-1][1])
                _check_size(width * height, MAX_CELLS, f"cells (A1 to {letters}{height})")


def _cut_out_table(rows: Rows, header_line: int | None) -> pd.DataFrame:
    """The cells under the header, indexed by line number."""
    filled = {n: sum(bool(cell.strip()) for cell in row) for n, row in islice(rows.items(), 200)}
    usual = median_high([count for count in filled.values() if count > 1] or [2])
    # A title is much narrower than the table, or a little narrower and set off by a blank line.
    wide = (n for n in filled if filled[n] >= (usual // 2 + 1 if n + 1 in rows else usual))
    top = header_line or next(wide, 0)
    names = [_tidy(cell) for cell in rows.get(top, ())]
    body = {line: row for line, row in rows.items() if line > top and row != rows.get(top)}
    if not names or not body:
        raise ValueError(
            "Found no table. It needs a header and rows of two or more columns, separated by "
            "commas, semicolons or tabs."
        )
    if not header_line and (number := next(filter(_number_pattern(".,").fullmatch, names), "")):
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
        suspect = SUMMARY.fullmatch(_tidy(label)) or (line == last and not others)
        if suspect and (cells == label).sum().sum() == 1:
            raise ValueError(
                f"Line {line}, {label!r}, looks like a total or a note. Delete it. If it is data, "
                "move it up, or write NA in its blank cells."
            )
    return cells.set_axis(names, axis=1).drop(columns="", errors="ignore")


def _number_pattern(decimal: str, thousands: str = "") -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[ '’{thousands}][0-9]{{3}})+)"
    return re.compile(
        rf"[+−-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?\d+)?"
    )


def _convert(
    cells: pd.Series, decimal: str | None, trust_points: bool, as_typed: bool
) -> pd.Series:
    """One column as numbers, booleans or text."""

    def refusal(value: str, reason: str) -> ValueError:
        line = next(line for line, cell in cells.items() if _tidy(cell) == value)
        return ValueError(
            f"Line {line}, column {cells.name!r}: {value!r} {reason}. If the column holds "
            f"categories to keep as typed, pass text_columns=[{cells.name!r}]."
        )

    if as_typed:
        return pd.Series([_tidy(cell) or np.nan for cell in cells])
    if (numbers := _plain_numbers(cells, decimal, trust_points)) is not None:
        return numbers
    codes, spellings = pd.factorize(cells.to_numpy())
    values = [_tidy(cell) for cell in spellings]
    known = [value for value in values if value not in MISSING and value.lower() not in NO_NUMBER]
    joined = "\t".join(known)
    # A second separator, as in 1,234.5 or 1.234.567, shows that the first one groups thousands.
    if not decimal and (grouped := re.search(r"([.,])\d{3}[.,]\d", joined)):
        decimal = "." if grouped[1] == "," else ","
    mark = decimal or ("," if joined.count(",") > joined.count(".") else ".")
    thousands = {".": ",", ",": ".", None: ""}[decimal]
    strays = list(filterfalse(_number_pattern(mark, thousands).fullmatch, known))
    if known and not strays:
        if not decimal and _may_be_thousands(known, mark, trust_points):
            value = next(value for value in known if mark in value)
            raise refusal(value, 'may be a decimal or thousands. Pass decimal="." or decimal=","')
        plain = joined.translate(str.maketrans(mark + "−", ".-", " '’" + thousands)).split("\t")
        number_of = dict(zip(known, plain, strict=True))
        return _narrowest(np.array([number_of.get(value, "nan") for value in values], float)[codes])
    if strays and 4 * sum(bool(QUANTITY.fullmatch(value)) for value in known) >= len(known):
        raise refusal(
            strays[0],
            "is not a plain number, in a column that looks numeric. Remove words, units and "
            "thousands separators, use one decimal mark, and leave unknown values blank",
        )
    if {value.lower() for value in values} <= {"true", "false"}:
        return pd.Series(np.array([value.lower() == "true" for value in values])[codes])
    first_spelling: dict[str, str] = {}
    for value in known:
        key = unicodedata.normalize("NFKC", value).lower().rstrip(".")
        if (first := first_spelling.setdefault(key, value)) != value:
            raise refusal(value, f"is also written {first!r}. Use one spelling")
    words = pd.Series([np.nan if value in MISSING else value for value in values])
    return words.take(codes).reset_index(drop=True)


def _plain_numbers(cells: pd.Series, decimal: str | None, trust_points: bool) -> pd.Series | None:
    """The fast way through a column with nothing to tidy or to doubt, which most are."""
    values = ["nan" if cell in MISSING else cell for cell in cells.tolist()]
    joined = "\t".join(values)
    mark = decimal or ("," if "," in joined else ".")
    if not re.fullmatch(rf"[0-9eE\t{mark}+-]*", joined.replace("nan", "")):
        return None
    if decimal or not _may_be_thousands(values, mark, trust_points):
        with suppress(ValueError):
            points = values if mark == "." else [value.replace(",", ".") for value in values]
            return _narrowest(np.array(points, float))
    return None


def _may_be_thousands(values: list[str], mark: str, trust_points: bool) -> bool:
    if (trust_points and mark == ".") or not any(mark in value for value in values):
        return False
    return all(AMBIGUOUS.fullmatch(value) for value in values if mark in value)


def _narrowest(numbers: np.ndarray) -> pd.Series:
    whole = np.all((numbers == numbers.round()) & (abs(numbers) < 2**53))
    return pd.Series(numbers.astype(np.int64) if whole else numbers)
