"""What the text in a column means: unknown, a number, a position or a label."""

import re
from string import ascii_lowercase
from typing import TypeAlias

import numpy as np
import pandas as pd

from genesift.arrays import Bools, Float64, Ints
from genesift.errors import InputError
from genesift.formats.chromosomes import normal_chromosomes
from genesift.formats.text.tables import Table

Text: TypeAlias = "pd.Series[str]"

_BLANK = [
    *("", ".", "-", "--", "?", "na", "n/a", "n.a.", "nan", "<na>", "null", "\\n"),
    *(f".{letter}" for letter in ascii_lowercase + "_"),  # Stata's and SAS's kinds of gap
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv", "#spill!"),
]
_NO_ANSWER = [
    *("unknown", "unk", "not known", "missing", "sysmis", "refused", "declined", "no answer"),
    *("not answered", "not asked", "not reported", "not recorded", "not available", "not stated"),
    # The words of UK Biobank and All of Us.
    *("do not know", "don't know", "don’t know", "dont know", "don't know/not sure", "skip"),
    *("prefer not to answer", "i prefer not to answer", "prefer not to say", "no matching concept"),
    *("pmi: skip", "pmi: dont know", "pmi: prefer not to answer"),
    "response removed due to invalid value",
]
# These may be real categories, such as no medication, but are never a number or a status.
_NO_VALUE = ["none", "nd", "n.d.", "not applicable"]
UNKNOWN_CODES = (-9, -99, -999, -9999)
# Labels of the rows and columns that a spreadsheet adds to the samples.
SUMMARY_LABELS = ("total", "totals", "grand total", "sum", "mean", "average")

_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_COMMA_GROUPS = r"[+-]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d*)?"
_POINT_GROUPS = r"[+-]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?"
_SPACED_GROUPS = r"[+-]?\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d*)?"
_ROUNDED_BY_SPREADSHEET = r"\d[.,]\d{1,2}E\+(?:0[6-9]|1\d)|\d[.,]\d{1,5}E\+1[1-9]"


def is_blank(cells: Text) -> Bools:
    return cells.str.lower().isin(_BLANK).to_numpy()


def is_unanswered(cells: Text) -> Bools:
    return cells.str.lower().isin(_BLANK + _NO_ANSWER).to_numpy()


def is_unknown(cells: Text) -> Bools:
    return cells.str.lower().isin(_BLANK + _NO_ANSWER + _NO_VALUE).to_numpy()


def looks_numeric(cell: str) -> bool:
    return re.fullmatch(r"[+-]?[.,]?\d[\d.,' ]*(?:[eE][+-]?\d+)?%?", cell) is not None


def mostly_numeric(cells: Text) -> bool:
    counts = cells[~is_unknown(cells)].iloc[:5000].value_counts()
    return bool(counts[[looks_numeric(str(c)) for c in counts.index]].sum() > counts.sum() / 2)


def refuse_cells(table: Table, cells: Text, wrong: Bools, problem: str) -> None:
    """Stop at the first wrong cell, naming its line, column and text."""
    if wrong.any():
        at = int(wrong.argmax())
        others = f" ({wrong.sum() - 1:,} more like it)" if wrong.sum() > 1 else ""
        raise table.error(
            cells.index[at], f'{cells.name} is "{cells.iloc[at][:60]}"{others}, {problem}'
        )


def refuse_rounded(table: Table, cells: Text) -> None:
    refuse_cells(
        table,
        cells,
        _matches(cells, _ROUNDED_BY_SPREADSHEET),
        "a long number that a spreadsheet has rounded. Export it again, formatted as text.",
    )


def _matches(cells: Text, pattern: str) -> Bools:
    return cells.str.fullmatch(f"(?:{pattern})").to_numpy(dtype=bool)


def _as_floats(cells: Text) -> Float64:
    return np.asarray(cells.astype("float64[pyarrow]"), dtype=np.float64)


def to_numbers(cells: Text) -> Float64:
    """Numbers with a decimal point, and NaN for other text. `50%` is 0.5, as in a spreadsheet."""
    if cells.str.isascii().all() and cells.str.isdecimal().all():
        return _as_floats(cells)
    digits = cells.str.removesuffix("%").str.rstrip()
    numbers = _as_floats(digits.where(_matches(digits, f"{_NUMBER}|[+-]?(?i:inf|infinity)"), "nan"))
    return numbers / np.where(cells.str.endswith("%"), 100, 1)


def read_numbers(table: Table, cells: Text, mend: str = "Write a number, or NA.") -> Float64:
    """A column of measurements, with NaN for unknown. Decimal commas are read if unambiguous."""
    known = ~is_unknown(cells)
    written = cells[known]
    text = written
    if _matches(text, _NUMBER).all():
        values = _as_floats(text)
    else:
        text = text.mask(_matches(text, _SPACED_GROUPS), text.str.replace("[ '’]", "", regex=True))
        text = _with_decimal_points(table, text)
        pattern = _NUMBER + " ?%" * bool(text.str.endswith("%").all())
        refuse_cells(table, written, ~_matches(text, pattern), f"which is not a number. {mend}")
        values = to_numbers(text)
    refuse_cells(table, written, ~np.isfinite(values), f"which is too large. {mend}")
    if table.delimiter == ";":
        _refuse_points_between_thousands(table, written, values)
    numbers = np.full(len(cells), np.nan)
    numbers[known] = values
    return numbers


_AMBIGUOUS = (
    "where the mark may set off thousands or decimals. Save the numbers with a decimal point and "
    "no thousands separator."
)


def _with_decimal_points(table: Table, text: Text) -> Text:
    commas = text.str.contains(",", regex=False).to_numpy(dtype=bool)
    if not commas.any():
        return text
    points = text.str.contains(".", regex=False).to_numpy(dtype=bool)
    if _matches(text[commas], _COMMA_GROUPS).all():
        if not points.any() and not (text.str.count(",") > 1).any():
            refuse_cells(table, text, commas, _AMBIGUOUS)
        return text.str.replace(",", "")
    if not _matches(text[points], _POINT_GROUPS).all():
        refuse_cells(table, text, commas, "but other rows have a decimal point. Use one or other.")
    return text.str.replace(".", "").str.replace(",", ".")


def _refuse_points_between_thousands(table: Table, text: Text, values: Float64) -> None:
    """Where semicolons are the custom, 987 may be followed by 1.234."""
    grouped = _matches(text, r"[1-9]\d{0,2}\.\d{3}")
    whole = _matches(text, r"\d{1,3}")
    if (grouped | whole).all() and whole.any() and values[whole].max() == values.max() >= 100:
        refuse_cells(table, text, grouped, _AMBIGUOUS)


def read_positions(table: Table, cells: Text) -> Ints:
    """A column of base-pair positions, with 0 for unknown."""
    if _matches(cells, r"\d{1,15}").all():
        return cells.astype("int64[pyarrow]").to_numpy(dtype=np.int64)
    refuse_rounded(table, cells)
    text = cells.mask(is_unknown(cells), "0")
    grouped = _matches(text, r"[1-9]\d{0,2}(?:[,.' ’]\d{3})+")
    text = text.mask(grouped, text.str.replace(r"\D", "", regex=True))
    text = text.mask(_matches(text, _COMMA_GROUPS), text.str.replace(",", ""))
    text = text.str.replace(",", ".")
    problem = "which is not a position. Write a whole number of bases."
    refuse_cells(table, cells, ~_matches(text, _NUMBER), problem)
    values = _as_floats(text)
    refuse_cells(table, cells, ~(np.abs(values) < 1e15) | (values != np.round(values)), problem)
    return np.maximum(values, 0).astype(np.int64)


def label_of(cell: str) -> str:
    """One spelling for each category: `1.0` is `1`, and `Male.` is `male`."""
    number = cell.replace(",", ".")
    if re.fullmatch(_NUMBER, number) and len(number) < 16:
        return f"{float(number) + 0.0:.15g}"
    return " ".join(cell.casefold().split()).rstrip(".")


def labels_of(cells: Text) -> Text:
    codes, spellings = pd.factorize(cells)
    labels = pd.array([label_of(spelling) for spelling in spellings], dtype="str")
    return pd.Series(labels.take(codes), index=cells.index, name=cells.name)


def numbers_of(labels: Text) -> Float64:
    """The labels that are numbers, and NaN for the others."""
    codes, distinct = pd.factorize(labels)
    return to_numbers(pd.Series(distinct, dtype="str"))[codes]


def read_chromosomes(cells: Text) -> Text:
    codes, distinct = pd.factorize(cells, use_na_sentinel=False)
    names = pd.Series(distinct)
    names = normal_chromosomes(labels_of(names.mask(is_blank(names), "")))
    return pd.Series(names.array.take(codes), index=cells.index)


def column_error(table: Table, cells: Text, problem: str) -> InputError:
    return InputError(f"{table.path.name}, column {cells.name}: {problem}")
