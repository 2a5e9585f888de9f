"""BGEN files, decoded by the bgen library, and their .sample files."""

import io
import struct
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd
from bgen.reader import BgenReader, BgenVar

from genesift.arrays import Float32, Ints
from genesift.errors import InputError
from genesift.formats.genotypes.bgen_index import NO_ID, checksum, indexed_records
from genesift.formats.genotypes.excerpts import Batch, excerpt, extents, read_in_batches
from genesift.formats.genotypes.probabilities import allele_counts
from genesift.formats.genotypes.records import Record, allele_sites, record_batches
from genesift.formats.source import Keys, blaming, damaged, listed_once, sample_table
from genesift.storage.blob import Blob, Extent
from genesift.storage.disk import scratch_directory

# Where the records start, the header's length, the variants, the samples and the magic.
_START = struct.Struct("<IIII4s")
_FLAGS = struct.Struct("<I")
_HAS_SAMPLE_IDS = 1 << 31


class BgenFile:
    """A record's address is its offset in the file, so an index only saves a pass."""

    build = None

    def __init__(self, file: Blob, sample_file: Blob | None, index: Blob | None) -> None:
        self._file, self._sample_file, self._index = file, sample_file, index
        with self._blaming():
            start = _START.unpack(file.read(0, _START.size))
            offset, length, self.expected_variants, self._sample_count, magic = start
            if magic not in (b"bgen", bytes(4)) or not _START.size <= length <= offset < file.size:
                raise damaged(file, "it does not start as a BGEN file does")
            (self._flags,) = _FLAGS.unpack(file.read(length, length + _FLAGS.size))
        self._first_record, self._layout = offset + 4, self._flags >> 2 & 15
        if self._layout not in (1, 2):
            raise InputError(
                f"{file} has the layout {self._layout}; BGEN 1.1 to 1.3 have 1 or 2. "
                "Convert it with qctool."
            )

    def _blaming(self) -> AbstractContextManager[None]:
        errors = ValueError, IndexError, RuntimeError, OverflowError, struct.error
        return blaming(self._file, *errors)

    @contextmanager
    def _library(self, parts: Sequence[bytes], scratch: Path) -> Iterator[BgenReader]:
        with excerpt(scratch, parts) as path, self._blaming(), BgenReader(path) as bgen:
            yield bgen

    @cached_property
    def samples(self) -> pd.DataFrame:
        header = self._file.read(0, self._first_record)
        with scratch_directory() as scratch, self._library([header], scratch) as bgen:
            inside = bgen.samples if bgen.header.has_sample_ids else []
        if self._sample_file is None:
            if not inside or inside[0].startswith("(anonymous_sample_"):
                raise InputError(
                    f"{self._file} holds no sample IDs. Copy or link its .sample file to "
                    f"{Path(self._file.name).stem}.sample in the same folder."
                )
            return sample_table(inside)
        listed = _read_sample_file(self._sample_file)
        if len(listed) != self._sample_count:
            raise InputError(
                f"{self._sample_file} lists {len(listed):,} samples, but {self._file.name} holds "
                f"{self._sample_count:,}. Use the .sample file that was made with it."
            )
        for names in (listed["iid"].tolist(), (listed["fid"] + "_" + listed["iid"]).tolist()):
            if names != inside and set(names) == set(inside):
                raise InputError(
                    f"{self._sample_file} lists the samples of {self._file.name} in another order "
                    "than the IDs inside it. Remove it, or use the one that was made with it."
                )
        return listed

    @listed_once
    def sites(self) -> pd.DataFrame:
        if self._index:
            span, count = (self._first_record, self._file.size), self.expected_variants
            if (table := indexed_records(self._index, span, count, self._records_at)) is not None:
                return allele_sites(self._file, [table])
        with self._blaming():
            return allele_sites(self._file, record_batches(self._records()))

    def _record(self, stream: BinaryIO, start: int, offset: int) -> Record:
        """The one at `start`, where the stream stands. The library can walk only a local file."""
        is_layout_1, compressed, most = self._layout == 1, self._flags & 3, self._file.size
        read = stream.read

        def number(size: int) -> int:
            return int.from_bytes(read(size), "little")

        def text(size: int) -> str:
            return read(min(int.from_bytes(read(size), "little"), most)).decode()

        if is_layout_1:
            read(4)
        varid, rsid, chromosome, position = text(2), text(2), text(2), number(4)
        ref, *alts = [text(4) for _ in range(2 if is_layout_1 else number(2))]
        genotypes = 6 * self._sample_count if is_layout_1 and not compressed else number(4)
        length = stream.seek(genotypes, io.SEEK_CUR) - start
        if offset + length > most or not genotypes:
            raise damaged(self._file, "it ends inside a variant")
        name = rsid if rsid not in NO_ID else varid if varid not in NO_ID else "."
        return offset, length, chromosome, position, name, ref, ",".join(alts) or "."

    def _records_at(self, places: Iterator[Extent]) -> Iterator[Record]:
        wanted = list(places)
        for (start, _), piece in zip(wanted, self._file.pieces(wanted), strict=True):
            yield self._record(io.BytesIO(piece), 0, start)

    def _records(self) -> Iterator[Record]:
        offset, count = self._first_record, 0
        with self._file.open() as stream:
            stream.seek(offset)
            while offset < self._file.size:
                yield (record := self._record(stream, offset, offset))
                offset, count = offset + record[1], count + 1
        if count < self.expected_variants:
            raise damaged(self._file, f"it has {count:,} of {self.expected_variants:,} variants")

    def read(self, samples: Ints, blocks: Sequence[Keys]) -> Iterator[Float32]:
        return read_in_batches(blocks, samples, self._fetch, self._decode)

    def _fetch(self, keys: Keys) -> Iterator[bytes]:
        return self._file.pieces(extents(keys["address"], keys["length"]))

    def _decode(self, batch: Batch[bytes], samples: Ints, scratch: Path) -> Float32:
        counts = len(batch.records), self._sample_count
        header = _START.pack(_START.size, _START.size, *counts, b"bgen")
        flags = _FLAGS.pack(self._flags & ~_HAS_SAMPLE_IDS)
        block = np.empty((len(batch.keys), len(samples)), np.float32)
        with self._library([header, flags, *batch.records], scratch) as bgen:
            variants = batch.each(iter(bgen))
            sites = zip(variants, batch.alleles, batch.keys["stored"].tolist(), strict=True)
            for values, (variant, allele, stated) in zip(block, sites, strict=True):
                if stated:
                    self._confirm(variant, stated)
                _dosages(variant, allele, self._layout).take(samples, out=values, mode="clip")
        return block

    def _confirm(self, variant: BgenVar, stated: int) -> None:
        if stated != checksum(variant.chrom, variant.pos, variant.rsid, variant.alleles):
            raise InputError(
                f"{self._file}.bgi is out of date: it does not list {variant.rsid} as the file "
                "does. Delete it, or make it again with bgenix -index -clobber."
            )


def _dosages(variant: BgenVar, allele: int, layout: int) -> Float32:
    if layout == 1:
        # These probabilities may sum to less than 1, and the library gives the rest to one allele.
        none, one, two = variant.probabilities.T
        return np.asarray((one + 2 * two) / (none + one + two))
    alleles, ploidy = len(variant.alleles), variant.ploidy
    if alleles == 1:
        return np.zeros(len(ploidy), np.float32)
    if alleles == 2 and (ploidy == 2).all() and not variant.is_phased:
        return variant.alt_dosage
    probabilities = variant.probabilities
    dosages = np.full(len(ploidy), np.nan, dtype=np.float32)
    for copies in np.unique(ploidy[ploidy > 0]).tolist():
        counts = allele_counts(alleles, copies, variant.is_phased)[allele]
        rows = ploidy == copies
        dosages[rows] = probabilities[rows, : len(counts)] @ counts * (2 / copies)
    return dosages


def _read_sample_file(file: Blob) -> pd.DataFrame:
    """The older dialect starts with the columns ID_1 and ID_2, and the newer with one ID."""
    with blaming(file, ValueError), file.open() as stream:
        table = pd.read_csv(stream, sep=r"\s+", dtype=str, na_filter=False, index_col=False)
    if table.empty or table.iloc[0, 0] != "0":
        raise InputError(
            f"{file}, line 2: a .sample file has its column types here, starting with 0."
        )
    types, rows = table.iloc[0], table.iloc[1:]
    sex = next((rows[name] for name in table.columns if name.lower() in ("sex", "gender")), "")
    if len(types) > 1 and types.iloc[1] == "0" and table.columns[1].lower() != "missing":
        return sample_table(rows.iloc[:, 1], rows.iloc[:, 0], sex)
    return sample_table(rows.iloc[:, 0], sex=sex)
