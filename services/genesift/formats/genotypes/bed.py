"""PLINK 1 filesets, decoded by bed-reader."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from bed_reader import open_bed

from genesift.arrays import Float32, Ints
from genesift.errors import InputError
from genesift.formats.genotypes.excerpts import Batch, excerpt, extents, read_in_batches
from genesift.formats.genotypes.plink_tables import read_samples, read_variants
from genesift.formats.source import Keys, damaged, listed_once, site_table
from genesift.storage.blob import Blob

_MAGIC = b"\x6c\x1b\x01"
_RUN_BYTES = 1 << 20


class BedFile:
    """A record's address is its offset in the file."""

    build = None

    def __init__(self, file: Blob, bim: Blob, fam: Blob) -> None:
        self._file, self._bim, self._fam = file, bim, fam
        start = file.read(0, len(_MAGIC))
        if start == b"\x6c\x1b\x00":
            raise InputError(f"{file} is sample-major. Rewrite it with plink --make-bed.")
        if start != _MAGIC:
            raise damaged(file, "it does not start as a PLINK bed file does")

    @cached_property
    def samples(self) -> pd.DataFrame:
        return read_samples(self._fam)

    @property
    def expected_variants(self) -> int:
        return self._file.size // self._site_bytes

    @listed_once
    def sites(self) -> pd.DataFrame:
        variants = pd.concat(read_variants(self._bim))
        size, expected = self._file.size, len(_MAGIC) + len(variants) * self._site_bytes
        if size != expected:
            raise InputError(
                f"{self._file} has {size:,} bytes, but the {len(self.samples):,} samples of "
                f"{self._fam.name} and {len(variants):,} variants of {self._bim.name} need "
                f"{expected:,}. One of the three is truncated or from another fileset."
            )
        return site_table(
            address=np.arange(len(_MAGIC), size, self._site_bytes),
            length=self._site_bytes,
            chromosome=variants["chromosome"],
            position=variants["position"],
            id=variants["id"],
            allele=variants["alt"],
            other_allele=variants["ref"],
        )

    @property
    def _site_bytes(self) -> int:
        return (len(self.samples) + 3) // 4

    def read(self, samples: Ints, blocks: Sequence[Keys]) -> Iterator[Float32]:
        return read_in_batches(blocks, samples, self._fetch, _decode)

    def _fetch(self, keys: Keys) -> Iterator[bytes]:
        """Neighbouring records are read together, as a small cohort's are a few bytes each."""
        size, addresses = int(keys["length"].max(initial=1)), keys["address"]
        breaks = (np.diff(addresses) != size) | (np.diff(addresses // _RUN_BYTES) != 0)
        firsts = np.flatnonzero(np.r_[True, breaks][: len(keys)])
        lengths = size * np.diff(firsts, append=len(keys))
        for run in self._file.pieces(extents(addresses[firsts], lengths)):
            yield from [run[start : start + size] for start in range(0, len(run), size)]


def _decode(batch: Batch[bytes], samples: Ints, scratch: Path) -> Float32:
    with excerpt(scratch, [_MAGIC, *batch.records]) as path:
        # Counting a row's padding as samples, which nobody asks for, saves reading the .fam.
        bed = open_bed(path, 4 * len(batch.records[0]), len(batch.records), num_threads=1)
        by_sample: Float32 = bed.read(np.s_[samples, batch.places], dtype="float32", order="F")
    return by_sample.T
