"""A column of typed cells as numbers, booleans or categories, or refused with the reason."""

import re
import unicodedata
from contextlib import suppress
from itertools import filterfalse

import numpy as np
import pandas as pd

MISSING = {"", "?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "#N/A", "#DIV/0!"}
# Among words these may be real categories, so they are missing only among numbers.
NO_NUMBER = {"-", "--", "–", "—", ".", "na", "n/a", "n.a.", "nan", "none", "null"}
AMBIGUOUS = re.compile(r"[+−-]?[1-9]\d{0,2}[.,]\d{3}")
# A number, perhaps with a currency before it or a unit after it, but not 31.01.2024 or 1st.
QUANTITY = re.compile(
    r"(?!\d\d?\.\d\d?\.\d+$)(USD|EUR|GBP|CHF|INR|Rs|kr|[A-Z]{1,2}\$)?\W*"
    r"\d[\d.,'’ ]*([eE][+-]?\d+|/\d+)?(?!st\b|nd\b|rd\b|th\b)\D{0,20}(m[23])?"
)


def tidy(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFC", cell).replace("\u200b", "").split())


def number_pattern(decimal: str, thousands: str = "") -> re.Pattern[str]:
    whole = rf"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[ '’{thousands}][0-9]{{3}})+)"
    return re.compile(
        rf"[+−-]?(?:{whole}(?:[{decimal}][0-9]*)?|[{decimal}][0-9]+)(?:[eE][+-]?\d+)?"
    )


def convert(cells: pd.Series, decimal: str | None, trust_points: bool, as_typed: bool) -> pd.Series:
    """One column as numbers, booleans or text."""

    def refusal(value: str, reason: str) -> ValueError:
        line = next(line for line, cell in cells.items() if tidy(cell) == value)
        return ValueError(
            f"Line {line}, column {cells.name!r}: {value!r} {reason}. If the column holds "
            f"categories to keep as typed, pass text_columns=[{cells.name!r}]."
        )

    if as_typed:
        return pd.Series([tidy(cell) or np.nan for cell in cells])
    if (numbers := _plain_numbers(cells, decimal, trust_points)) is not None:
        return numbers
    codes, spellings = pd.factorize(cells.to_numpy())
    values = [tidy(cell) for cell in spellings]
    known = [value for value in values if value not in MISSING and value.lower() not in NO_NUMBER]
    joined = "\t".join(known)
    # A second separator, as in 1,234.5 or 1.234.567, shows that the first one groups thousands.
    if not decimal and (grouped := re.search(r"([.,])\d{3}[.,]\d", joined)):
        decimal = "." if grouped[1] == "," else ","
    mark = decimal or ("," if joined.count(",") > joined.count(".") else ".")
    thousands = {".": ",", ",": ".", None: ""}[decimal]
    strays = list(filterfalse(number_pattern(mark, thousands).fullmatch, known))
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
