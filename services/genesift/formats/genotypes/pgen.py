"""PLINK 2 filesets, decoded by pgenlib."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, tee
from os import fsencode
from pathlib import Path

import numpy as np
import pandas as pd
import pgenlib

from genesift.arrays import Float32, Ints
from genesift.errors import InputError
from genesift.formats.assemblies import header_build
from genesift.formats.genotypes.excerpts import Batch, excerpt, read_in_batches
from genesift.formats.genotypes.pgen_index import Entry, PgenIndex
from genesift.formats.genotypes.plink_tables import read_header, read_samples, read_variants
from genesift.formats.genotypes.records import allele_sites
from genesift.formats.source import KEY, Keys, blaming, listed_once
from genesift.storage.blob import Blob

# A record, after the one that it is a difference from, if there is one.
_Chain = list[tuple[Entry, bytes]]


class PgenFile:
    """A record's address is its row in the .pvar."""

    def __init__(self, file: Blob, pvar: Blob, psam: Blob, index: Blob | None) -> None:
        self._file, self._pvar, self._psam, self._index_apart = file, pvar, psam, index

    @cached_property
    def samples(self) -> pd.DataFrame:
        return read_samples(self._psam)

    @cached_property
    def build(self) -> str | None:
        return header_build(read_header(self._pvar)[0])

    @cached_property
    def _index(self) -> PgenIndex:
        return PgenIndex(self._file, self._index_apart, len(self.samples))

    @property
    def expected_variants(self) -> int:
        return self._index.variants

    @listed_once
    def sites(self) -> pd.DataFrame:
        batches = (batch.assign(address=batch.index) for batch in read_variants(self._pvar))
        sites, index = allele_sites(self._pvar, batches), self._index
        rows = sites["address"].to_numpy()
        if (index.samples, index.variants) != (len(self.samples), rows[-1] + 1):
            raise InputError(
                f"{self._file} holds {index.samples:,} samples and {index.variants:,} variants, "
                f"but {self._psam.name} lists {len(self.samples):,} and {self._pvar.name} "
                f"{rows[-1] + 1:,}. One of the three is truncated, damaged or from another "
                "fileset."
            )
        return sites.assign(length=index.lengths()[rows].astype(KEY["length"]))

    def read(self, samples: Ints, blocks: Sequence[Keys]) -> Iterator[Float32]:
        return read_in_batches(blocks, samples, self._fetch, self._decode)

    def _fetch(self, keys: Keys) -> Iterator[_Chain]:
        chains, ahead = tee(map(self._index.needed_for, keys["address"].tolist()))
        pieces = self._file.pieces(entry.extent for entry in chain.from_iterable(ahead))
        return ([(entry, next(pieces)) for entry in entries] for entries in chains)

    def _decode(self, batch: Batch[_Chain], samples: Ints, scratch: Path) -> Float32:
        entries, records = zip(*chain.from_iterable(batch.records), strict=True)
        header = self._index.header_for([entry.kind for entry in entries], list(map(len, records)))
        rows = (np.cumsum(list(map(len, batch.records))) - 1)[batch.places]
        # Only the .pvar says how many alleles a record has, and it cannot be decoded without.
        alleles = np.full(len(records), 2, np.uintp)
        alleles[rows] = batch.keys["alt_count"] + 1
        offsets = np.concatenate([np.zeros(1, np.uintp), np.cumsum(alleles)])

        everyone = np.empty(self._index.samples, np.float32)
        block = np.empty((len(rows), len(samples)), np.float32)
        with (
            excerpt(scratch, [header, *records]) as path,
            blaming(self._file, RuntimeError),
            pgenlib.PgenReader(fsencode(path), len(everyone), allele_idx_offsets=offsets) as pgen,
        ):
            for values, row, allele in zip(block, rows, batch.alleles, strict=True):
                pgen.read_dosages(row, everyone, allele)
                # Any mode but the default writes straight into `values`.
                everyone.take(samples, out=values, mode="clip")
                if values.min() < 0:
                    values[values < 0] = np.nan
        return block
