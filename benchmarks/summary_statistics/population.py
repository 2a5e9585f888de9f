"""A population whose people are mosaics of real Europeans, and the results of a huge GWAS in it.

Two sites of a mosaic are of one source person with a chance that falls with their distance. So the
population's LD is the sources' times that chance, and a study's z can be drawn without its people.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from scipy.signal import lfilter

from genesift.formats.genotypes.filesets import open_genotypes
from genesift.formats.source import keys_of

PANEL, GENES = "1kg_eur_genome/eur496.pgen", "genes/NCBI37.3.gene.loc"
STEP, SEGMENT = 25_000, 1_000_000
STAYS = np.exp(-STEP / SEGMENT)
COHORTS = 5


@cache
def panel(data: Path, chromosomes: tuple[str, ...]) -> tuple[pd.DataFrame, np.ndarray]:
    """The sites, and their allele counts [sites, people]."""
    source = open_genotypes(data / PANEL)
    sites = source.sites[source.sites["chromosome"].isin(chromosomes)]
    blocks = np.array_split(keys_of(sites), len(sites) // 10_000 + 1)
    read = source.read(np.arange(len(source.samples)), blocks)
    counts = np.concatenate([np.nan_to_num(block, nan=-1).astype(np.int8) for block in read])
    usable = (counts >= 0).all(axis=1) & ~sites["id"].duplicated(keep=False).to_numpy()
    return sites[usable].reset_index(drop=True), counts[usable]


def rows_of(table: pd.DataFrame, header: bool) -> bytes:
    text = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), text, options)
    return ("\t".join(table.columns) + "\n").encode() * header + text.getvalue().to_pybytes()


def write_bed(path: Path, sites: pd.DataFrame, counts: np.ndarray) -> Path:
    """For counts without gaps. bed-reader's writer takes a tenth of a whole run."""
    codes = np.zeros((len(counts), -(-counts.shape[1] // 4) * 4), np.uint8)
    codes[:, : counts.shape[1]] = 3 - counts - (counts == 2)
    packed = codes[:, ::4] | codes[:, 1::4] << 2 | codes[:, 2::4] << 4 | codes[:, 3::4] << 6
    path.write_bytes(b"\x6c\x1b\x01" + packed.tobytes())
    columns = ["chromosome", "id", "cm", "position", "allele", "other_allele"]
    path.with_suffix(".bim").write_bytes(rows_of(sites.assign(cm=0)[columns], False))
    people = (f"0 iid{number + 1} 0 0 0 0\n" for number in range(counts.shape[1]))
    path.with_suffix(".fam").write_text("".join(people))
    return path


@dataclass(frozen=True)
class Population:
    sites: pd.DataFrame
    sources: np.ndarray

    @classmethod
    def of(cls, sites: pd.DataFrame, sources: np.ndarray) -> "Population":
        varies = np.ptp(sources, axis=1) > 0
        return cls(sites[varies].reset_index(drop=True), sources[varies])

    @cached_property
    def steps(self) -> np.ndarray:
        """Each site's step along the genome. Chromosomes lie 20 segments apart."""
        moves = np.diff(self.sites["position"].to_numpy() // STEP, prepend=0)
        first = ~self.sites["chromosome"].duplicated().to_numpy()
        return np.cumsum(np.where(first, 20 * SEGMENT // STEP, moves))

    @cached_property
    def directions(self) -> np.ndarray:
        centred = self.sources - self.sources.mean(axis=1, keepdims=True, dtype=np.float32)
        return centred / np.linalg.norm(centred, axis=1, keepdims=True)

    def people(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Allele counts [sites, people]."""
        switches = rng.random((self.steps[-1] + 1, count)) > STAYS
        segments = np.cumsum(switches, axis=0)
        copied = rng.integers(self.sources.shape[1], size=(segments.max() + 1, count))
        copied = np.take_along_axis(copied, segments, axis=0).astype(np.int16)
        return np.take_along_axis(self.sources, copied[self.steps], axis=1)

    def ld(self, sites: np.ndarray, others: np.ndarray | slice = slice(None)) -> np.ndarray:
        apart = np.abs(self.steps[sites, None] - self.steps[others])
        return self.directions[sites] @ self.directions[others].T * STAYS**apart

    @cached_property
    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        return self.sources.mean(axis=1), self.sources.var(axis=1)

    def null_z(self, rng: np.random.Generator) -> np.ndarray:
        noise = rng.standard_normal((self.steps[-1] + 1, self.sources.shape[1]), np.float32)
        walks = lfilter([np.sqrt(1 - STAYS**2)], [1, -STAYS], noise, axis=0).astype(np.float32)
        return np.vecdot(self.directions, walks[self.steps])

    def gwas(
        self,
        rng: np.random.Generator,
        samples: int,
        causal: np.ndarray,
        causal_z: np.ndarray,
        uneven: float = 0.0,
        flipped: float = 0.0,
    ) -> pd.DataFrame:
        """As fastGWA writes it. A share of the variants is `uneven`, and lacks one to four of five
        cohorts. A share is `flipped`: the effect is the other allele's, but not the frequency."""
        count = len(self.sites)
        mean = np.asarray(causal_z) @ self.ld(causal)
        cohorts = np.ones((COHORTS if uneven else 1, count), bool)
        if uneven:
            lacking = rng.integers(1, COHORTS, count) * (rng.random(count) < uneven)
            cohorts = rng.random(cohorts.shape).argsort(axis=0) >= lacking
        share = cohorts.mean(axis=0)
        noise = sum(has * self.null_z(rng) for has in cohorts) / np.sqrt(cohorts.sum(axis=0))
        z = (mean * np.sqrt(share) + noise) * np.where(rng.random(count) < flipped, -1, 1)
        size = np.rint(samples * share).astype(int)
        frequency = rng.binomial(2 * size, self.moments[0] / 2) / (2 * size)
        error = 1 / np.sqrt(size * self.moments[1])
        columns = {"CHR": "chromosome", "SNP": "id", "POS": "position", "A1": "allele"}
        table = pd.DataFrame({name: self.sites[column] for name, column in columns.items()})
        return table.assign(
            A2=self.sites["other_allele"], N=size, AF1=frequency, BETA=z * error, SE=error
        )
