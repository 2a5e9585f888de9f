"""The index that bgenix writes beside a BGEN file: an SQLite table with a row for each variant.

It may be of an earlier file, or of another, and its Metadata cannot show that: a lift-over keeps
both the size and the first 1,000 bytes. So it is compared with the records themselves.
"""

import sqlite3
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

import numpy as np
import pandas as pd

from genesift.formats.genotypes.excerpts import extents
from genesift.formats.genotypes.records import Record, record_batches
from genesift.storage.blob import Blob, Extent
from genesift.storage.disk import scratch_directory
from genesift.storage.uris import local_copy

# As qctool and IMPUTE write it.
NO_ID = ("", ".", "NA", "---")
_COMPARED = 256
# To fetch more of the records than this would take longer than to pass through the file.
_MOST_INCOMPLETE = 0.1
# The index has neither a variant's second ID nor its third allele: a row without an ID is fetched.
_QUERY = """
    SELECT file_start_position, size_in_bytes, chromosome, position,
        CASE number_of_alleles WHEN 2 THEN rsid ELSE '' END, allele1, coalesce(allele2, '')
    FROM Variant
"""


def checksum(chromosome: str, position: int, name: str, alleles: Sequence[str]) -> int:
    """Never 0, which stands for a record that was listed from the file itself."""
    return zlib.crc32(f"{chromosome} {position} {name} {' '.join(alleles)}".encode()) | 1


def indexed_records(
    index: Blob, span: Extent, count: int, fetch: Callable[[Iterator[Extent]], Iterator[Record]]
) -> pd.DataFrame | None:
    """The records, with their checksums as `stored`; or None if the index is of no use.

    The file's `count` records fill its `span` of bytes, and `fetch` gives some of them.
    """
    try:
        table = _read(index)
        starts, lengths = table["address"].to_numpy(), table["length"].to_numpy()
        incomplete = table["id"].isin(NO_ID).to_numpy()
        if (
            len(table) != count
            or not np.array_equal(np.r_[starts, span[1]], np.r_[span[0], starts + lengths])
            or lengths.min() <= 0
            or incomplete.mean() > _MOST_INCOMPLETE
        ):
            return None
        rows = np.union1d(np.linspace(0, count - 1, _COMPARED, dtype=int), incomplete.nonzero()[0])
        real = pd.concat(record_batches(fetch(extents(starts[rows], lengths[rows])))).set_axis(rows)
    except (sqlite3.Error, ValueError, TypeError):
        return None
    same = real == table.loc[rows, real.columns]
    if not (same.all(axis=1) | incomplete[rows] & same["length"]).all():
        return None
    if incomplete.any():
        table = pd.concat([table[~incomplete], real[incomplete[rows]].assign(stored=0)])
    return table.sort_index()


def _read(index: Blob) -> pd.DataFrame:
    with scratch_directory() as scratch:
        # So opened, SQLite takes no lock and writes nothing beside the file.
        address = local_copy(index.uri, scratch).resolve().as_uri() + "?mode=ro&immutable=1"
        with closing(sqlite3.connect(address, uri=True)) as database:
            checksums = []

            def noted(row: Record) -> Record:
                checksums.append(checksum(row[2], row[3], row[4], row[5:]))
                return row

            table = pd.concat(record_batches(map(noted, database.execute(_QUERY))))
    return table.assign(stored=np.array(checksums)).sort_values("address", ignore_index=True)
