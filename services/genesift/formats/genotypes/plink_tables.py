"""PLINK's sample and variant tables: .fam, .psam, .bim and .pvar."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from genesift.arrays import Bools
from genesift.errors import InputError
from genesift.formats.source import blaming, sample_table
from genesift.formats.text.cells import to_numbers
from genesift.storage.blob import Blob
from genesift.threads import in_parallel

_BIM_COLUMNS = {
    6: ["CHROM", "ID", "CM", "POS", "ALT", "REF"],
    5: ["CHROM", "ID", "POS", "ALT", "REF"],
}
_VARIANT_COLUMNS = {
    "CHROM": "chromosome",
    "POS": "position",
    "ID": "id",
    "REF": "ref",
    "ALT": "alt",
}
_QUALITY_COLUMNS = {"FILTER": "filter", "INFO": "info"}
_CHARACTERS_AT_ONCE = 1 << 22


def read_samples(file: Blob) -> pd.DataFrame:
    header, first_row = read_header(file)
    if header and header[-1].startswith(("#FID", "#IID")):
        names = ["SEX" if name.upper() == "SEX" else name for name in header[-1][1:].split()]
    elif len(first_row) >= 5:
        names = ["FID", "IID", "PAT", "MAT", "SEX"]
    else:
        raise InputError(f"{file} should have PLINK's six columns, but has {len(first_row)}.")
    # The last column is read too, as a truncated line lacks it.
    wanted = {"IID", names[-1]} | ({"FID", "SEX"} & set(names))
    table = pd.concat(_read_columns(file, len(header), names, wanted))
    return sample_table(table["IID"], table.get("FID", ""), table.get("SEX", ""))


def read_variants(file: Blob) -> Iterator[pd.DataFrame]:
    """Batches of chromosome, position, id, ref, alt and perhaps filter and info, indexed by row."""
    header, first_row = read_header(file)
    if header and header[-1].startswith("#CHROM"):
        names = header[-1][1:].split()
    elif len(first_row) in _BIM_COLUMNS:
        names = _BIM_COLUMNS[len(first_row)]
    else:
        raise InputError(f"{file} should have PLINK's six columns, but has {len(first_row)}.")
    wanted = set(_VARIANT_COLUMNS) | (set(_QUALITY_COLUMNS) & set(names))
    for batch in _read_columns(file, len(header), names, wanted):
        table = batch.rename(columns=_VARIANT_COLUMNS | _QUALITY_COLUMNS)
        positions = to_numbers(table["position"])  # R writes 100000 as 1e+05.
        if len(
            wrong := table.index[~(np.abs(positions) < 2**53) | (positions != positions.round())]
        ):
            raise InputError(
                f"{file}, line {len(header) + wrong[0] + 1}: the position "
                f"{table['position'][wrong[0]]!r} is not a whole number of bases. "
                "Correct it, or write 0 if it is unknown."
            )
        yield table.assign(position=positions)


def read_header(file: Blob) -> tuple[list[str], list[str]]:
    """The leading lines that start with #, and the fields of the first row after them."""
    header: list[str] = []
    with blaming(file, OSError, UnicodeError), _open_text(file) as lines:
        for line in lines:
            if line.strip() and not line.startswith("#"):
                return header, line.split()
            header.append(line)
    raise InputError(f"{file} has no rows. Export the genotypes again.")


@contextmanager
def _open_text(file: Blob) -> Iterator[io.TextIOWrapper]:
    with file.open() as stored:
        stream = pa.input_stream(stored, "zstd") if file.name.endswith(".zst") else stored
        yield io.TextIOWrapper(stream, encoding="utf-8-sig")


def _read_columns(
    file: Blob, skip: int, names: list[str], wanted: set[str]
) -> Iterator[pd.DataFrame]:
    if absent := sorted(wanted - set(names)):
        raise InputError(f"{file} has no column {absent[0]}. It has {', '.join(names)}.")
    places = {name: names.index(name) for name in sorted(wanted, key=names.index)}
    last, rows = max(places.values()), 0

    def split(block: str) -> tuple[pd.DataFrame, Bools]:
        lines = pc.split_pattern(pa.array([block], pa.large_string()), "\n").flatten()
        lines = pc.ascii_trim_whitespace(lines)
        cells = pc.ascii_split_whitespace(lines.filter(pc.not_equal(lines, "")))
        short = np.asarray(pc.list_value_length(cells)) <= last
        starts, flat = np.asarray(cells.offsets)[:-1][~short], cells.values
        columns = {name: pd.array(flat.take(starts + at), "str") for name, at in places.items()}
        return pd.DataFrame(columns), short

    with blaming(file, OSError, ValueError), _open_text(file) as text:
        for _ in range(skip):
            text.readline()
        blocks = iter(lambda: text.read(_CHARACTERS_AT_ONCE) + text.readline(), "")
        for table, short in in_parallel(split, blocks):
            if short.any():
                raise InputError(
                    f"{file}, line {skip + rows + short.argmax() + 1}: the row has too few "
                    "columns. If the file is truncated, copy or export it again."
                )
            if len(table):
                yield table.set_axis(pd.RangeIndex(rows, rows := rows + len(table)))
