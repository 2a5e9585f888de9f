"""Tables as people save them: any common delimiter, with or without a title and a header."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import dropwhile, islice
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from genesift.errors import InputError
from genesift.formats.text.files import WORKBOOK_SUFFIXES, open_text
from genesift.formats.text.lines import (
    Rows,
    blocks,
    clean_cell,
    clean_cells,
    parse_columns,
    parse_rows,
    split_rows,
)

DELIMITERS = ("\t", ";", ",", " ")
_HEAD_LINES = 200
# Further down, a cell that looks like a column name is data.
_MOST_TITLE_ROWS = 8
# Spreadsheet errors, such as #N/A, start no comment. GEO's metadata starts with a "!".
_COMMENT_MARK = re.compile(r"#(?!N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?)|```|!(?i:series|sample)_")
_COMMENT = re.compile(f'\n"?(?:{_COMMENT_MARK.pattern})[^\n]*')

Row = tuple[int, list[str]]
NoteTest = Callable[[list[str]], bool]


def column_key(name: str) -> str:
    """What is compared of a column name: `#Sample ID` and `sample_id` are the same."""
    return re.sub(r"[\W_]+", "", clean_cell(name).casefold())


def examples(values: Iterable[object], limit: int = 5) -> str:
    shown = [str(value)[:80] for value in islice(values, limit + 1)]
    return ", ".join(shown[:limit]) + (" and more" if len(shown) > limit else "") or "none"


@dataclass(frozen=True)
class Table:
    """The layout of a table, found from its first lines."""

    path: Path
    delimiter: str
    columns: list[str]
    has_header: bool
    skip: int  # lines above the data
    head: list[Row]  # the first rows of data, with their line numbers
    preamble: str  # the text above the data
    end: re.Pattern[str] | None = None
    must_end: bool = False  # Without `end`, the file was cut short.

    def find(self, *names: str) -> int | None:
        """The position of the first of these columns that the table has."""
        if not self.has_header:
            return None
        for name in names:
            for spelling in (clean_cell, str.casefold, column_key):
                found = [i for i, c in enumerate(self.columns) if spelling(c) == spelling(name)]
                if len(found) > 1:
                    raise InputError(
                        f"{self.path.name} has {len(found)} columns named {name}. Rename all but "
                        "one."
                    )
                if found:
                    return found[0]
        return None

    def require(self, *names: str) -> int:
        found = self.find(*names)
        if found is None:
            raise InputError(f"{self.path.name} has no column {names[0]}. {self.list_columns()}")
        return found

    def list_columns(self) -> str:
        sheet = " Only its first sheet is read." * (self.path.suffix.lower() in WORKBOOK_SUFFIXES)
        if not self.has_header:
            return f"It has {len(self.columns)} columns and no header that genesift knows.{sheet}"
        return f"Its columns are: {examples(filter(None, self.columns), 60)}.{sheet}"

    def first_values(self, column: int) -> list[str]:
        return [cells[column] for _, cells in self.head if len(cells) > column and cells[column]]

    def from_row(self, row: int) -> "Table":
        """The same table, with its data starting at this row of `head`."""
        return replace(self, skip=self.head[row][0] - 1, head=self.head[row:])

    def error(self, line: object, problem: str) -> InputError:
        return InputError(f"{self.path.name}, line {line}: {problem}")

    def read(self, columns: Mapping[str, int], ragged: bool = False) -> pd.DataFrame:
        """These columns as trimmed text, indexed by line number, without empty rows.

        With `ragged`, a row may leave out its last cells.
        """
        frames = list(self.batches(columns, ragged))
        return pd.concat(frames) if frames else pd.DataFrame(columns=list(columns), dtype="str")

    def batches(self, columns: Mapping[str, int], ragged: bool = False) -> Iterator[pd.DataFrame]:
        """As `read`, a few megabytes at a time."""
        if (last := max(columns.values())) >= len(self.columns):
            raise InputError(f"{self.path.name} lacks column {last + 1} of its format.")
        return (self.cells(columns, first, block, ragged) for first, block in self.blocks())

    def cells(
        self, columns: Mapping[str, int], first: int, block: str, ragged: bool = False
    ) -> pd.DataFrame:
        """The batch that one of the `blocks` holds."""
        even = parse_columns(block, self.delimiter, len(self.columns), [*columns.values()])
        if even is None:
            rows = self._rows(block, first, ragged)
            cells, lines = [rows.column(at) for at in columns.values()], rows.lines
        else:
            cells = [even[str(at)].combine_chunks() for at in columns.values()]
            lines = np.arange(first, first + len(even))
        frame = pd.DataFrame(dict(zip(columns, map(clean_cells, cells), strict=True)))
        frame.index = pd.Index(lines)
        return self._without_empty_rows(frame, columns)

    def rows(self, ragged: bool = False, is_note: NoteTest | None = None) -> Iterator[Rows]:
        """The data, a block at a time. Blank rows and notes have no cells."""
        return (self._rows(block, first, ragged, is_note) for first, block in self.blocks())

    def blocks(self) -> Iterator[tuple[int, str]]:
        """The text of the data, each piece with the number of its first line."""
        for first, block in blocks(self.path, self.skip):
            end = self.end.search("\n" + block) if self.end else None
            if end:
                block = block[: end.start()] or "\n"
            if any(mark in block for mark in "#`!"):
                block = _COMMENT.sub("\n", "\n" + block)[1:]
            yield first, block
            if end:
                return
        if self.must_end:
            raise InputError(
                f"{self.path.name} lacks the closing line of its table. Copy it again."
            )

    def _rows(self, block: str, first: int, ragged: bool, is_note: NoteTest | None = None) -> Rows:
        width, named = len(self.columns), filled_width(self.columns)
        rows = parse_rows(block, self.delimiter, first, width)
        retyped: list[str] = []
        for at in np.flatnonzero(rows.lengths != width).tolist():
            cells = rows.row(at)
            filled = filled_width(cells)
            if self.delimiter == "\t" and len(words := " ".join(cells).split()) == width:
                # Spaces typed in place of tabs.
                rows.starts[at], rows.lengths[at] = len(rows.cells) + len(retyped), width
                retyped += words
            elif filled > width or (filled and len(cells) < named and not ragged):
                if not (is_note and is_note(cells)):
                    raise self.error(
                        rows.lines[at],
                        f"the row has {len(cells):,} cells, where the table has {named:,}. Fill "
                        "empty cells with NA, put quotes around text that holds the delimiter, and "
                        "delete notes below the table. If this is the last line, the file may be "
                        "cut short.",
                    )
                rows.lengths[at] = 0
        if not retyped:
            return rows
        return replace(
            rows, cells=pa.concat_arrays([rows.cells, pa.array(retyped, rows.cells.type)])
        )

    def _without_empty_rows(self, frame: pd.DataFrame, columns: Mapping[str, int]) -> pd.DataFrame:
        """Also drops the repeats of the header that joining files leaves."""
        empty = np.ones(len(frame), dtype=bool)
        header = np.full(len(frame), self.has_header)
        for name, at in columns.items():
            empty &= (frame[name] == "").to_numpy()
            header &= (frame[name] == self.columns[at]).to_numpy()
            if not (empty | header).any():
                return frame
        return frame.iloc[np.flatnonzero(~(empty | header))]


def filled_width(cells: list[str]) -> int:
    return next((at for at in range(len(cells), 0, -1) if cells[at - 1].strip()), 0)


def _is_comment(cells: list[str]) -> bool:
    return _COMMENT_MARK.match(cells[0]) is not None


class EmptyTableError(InputError):
    """A table without rows, which some callers accept."""


def open_table(
    path: Path, names: Collection[str] | None = (), at_least: int = 1, end: str | None = None
) -> Table:
    """Find a table's delimiter and header.

    The header is the line with most of `names`, if one has `at_least` of them. If the names cannot
    be known (None), it is the first full line. A line that starts with the pattern `end` closes
    the table.
    """
    closing = re.compile(f'\n"?(?:{end})') if end else None
    head = "".join(_first_lines(path))
    head = closing.split(head, maxsplit=1)[0] if closing else head
    keys = None if names is None else set(map(column_key, names)) - {""}
    # All the delimiters that do not occur give one reading. Spaces stand for tabs too.
    absent = [mark for mark in DELIMITERS if mark not in head and (mark != " " or "\t" not in head)]
    readings = (
        _reading(head, mark, keys, at_least) for mark in DELIMITERS if mark not in absent[1:]
    )
    _, delimiter, header, rows, width = max(readings, key=lambda reading: reading[0])
    rows = [row for row in rows if not _is_comment(row[1])]
    if not rows:
        raise EmptyTableError(f"{path.name} holds no data. Export or copy it again.")
    columns = header or [f"column {at + 1}" for at in range(width)]
    if not header:  # A title has a single cell.
        rows = list(dropwhile(lambda row: sum(map(bool, row[1])) < min(width, 2), rows)) or rows
    elif sum(filled_width(cells) == len(header) + 1 for _, cells in rows) > len(rows) / 2:
        columns = ["", *header]  # R writes no name above its row names.
    skip = rows[0][0] - 1
    preamble = "\n".join(head.split("\n", skip)[:skip])
    return Table(path, delimiter, columns, bool(header), skip, rows, preamble, closing)


def _first_lines(path: Path) -> Iterator[str]:
    """Enough lines to show the layout, however long the comments above them."""
    lines = characters = 0
    with open_text(path) as text:
        for line in text:
            yield line
            if not _COMMENT_MARK.match(line):
                lines, characters = lines + 1, characters + len(line)
            if lines >= _HEAD_LINES or (lines > 3 and characters > 1 << (18 if lines > 20 else 22)):
                return


def _reading(
    head: str, delimiter: str, keys: set[str] | None, at_least: int
) -> tuple[tuple[int, float], str, list[str], list[Row], int]:
    """How well a delimiter fits, and the header, the rows below it and the width that it gives."""
    rows = [row for row in split_rows(head, delimiter, clean=True) if any(row[1])]
    widths = [len(cells) for _, cells in rows if not _is_comment(cells)]
    counts = Counter(width for width in widths if width > 1)
    is_list = len(widths) > 1 and max(widths[-20:]) == 1
    width = 1 if is_list else max(counts, key=lambda w: (counts[w], w), default=1)
    # Titles and a few ragged rows must not tip the choice away from the order of preference.
    fit = min(counts[width] / len(widths), 0.7) if width > 1 else 0.3

    header, below, matches, full_rows = [], 0, 0, 0
    for at, (_, cells) in enumerate(rows):
        filled = sum(map(bool, cells))
        full_rows += filled >= width and not _is_comment(cells)
        if full_rows > _MOST_TITLE_ROWS:
            break
        if len(cells) < width - 1 or (delimiter == " " and len(cells) > width):
            continue  # A title is narrower than the table, or a sentence.
        if keys is None:  # Of several comments, only the last may be a header.
            in_comments = all(_is_comment(row[1]) for row in rows[at : at + 2])
            found = int(filled > width / 2 > 1 and not in_comments)
        else:
            found = len(keys.intersection(map(column_key, cells))) if keys else 0
        if found >= at_least and found > matches:
            header, below, matches = cells, at + 1, found
    if width == 1 and header and _is_split_below(header[0], head):
        header, below, matches = [], 0, 0
    return (matches, fit), delimiter, header, rows[below:], width


def _is_split_below(title: str, head: str) -> bool:
    """Whether most lines have a delimiter that this would-be header of one column lacks."""
    lines = [line.strip() for line in head.split("\n") if line.strip()]
    lacking = [delimiter for delimiter in DELIMITERS if delimiter not in title.lstrip("# ")]
    return any(sum(delimiter in line for line in lines) > len(lines) / 2 for delimiter in lacking)
