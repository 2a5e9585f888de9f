"""The genes that may share a locus. Their LD waits on disk until the whole part is tested."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from genesift.arrays import Float32, Float64, Ints
from genesift.methods.evidence.scores import SiteScores
from genesift.methods.inference.loci import Association, LdSketch, find_loci
from genesift.methods.signals import MAX_CHUNK_SITES
from genesift.storage.disk import temporary_errors
from genesift.work.arrow import Columns

_NO_SITE = -1


@dataclass(frozen=True)
class Offered:
    """A gene's sites. `values` has the rows z, normal z, information and frequency."""

    sites: Ints
    values: Float64
    directions: Float32

    @classmethod
    def of(cls, scores: SiteScores, normal_z: Float64, sites: Ints | None = None) -> "Offered":
        """Masks' burdens are no `sites`, but count as such: their own may show nothing singly."""
        values = np.array([scores.z, normal_z, scores.information, scores.frequency])
        sites = np.full(len(normal_z), _NO_SITE) if sites is None else sites
        return cls(sites, values, scores.directions)

    def best_with(self, other: "Offered") -> "Offered":
        """Of a large gene, the best sites stand for all."""
        values = np.hstack([self.values, other.values])
        best = np.sort(np.argsort(-np.abs(values[1]), kind="stable")[:MAX_CHUNK_SITES])
        directions = np.vstack([self.directions, other.directions])[best]
        return Offered(np.r_[self.sites, other.sites][best], values[:, best], directions)


class Promising:
    """`scratch` is a private directory."""

    def __init__(self, sketch: LdSketch, scratch: Path, methylation: bool) -> None:
        self._sketch, self._scratch, self._methylation = sketch, scratch, methylation
        self._path = scratch / "directions"
        self._associations: list[Association] = []
        self._rows: list[int] = []

    def keep(self, row: int, log_p: float, offered: Offered) -> None:
        with temporary_errors(self._scratch), self._path.open("ab") as file:
            file.write(self._sketch(offered.directions).astype(np.float16).tobytes())
        self._associations.append(Association(log_p, offered.sites, *offered.values))
        self._rows.append(row)

    def loci(self, genes: Ints, log_p: Float64, tests: int) -> tuple[Ints, Float64, Columns]:
        """For each row, the gene that leads its locus and its log p there; and the loci's sites."""
        lead, log_p, rows = genes.copy(), log_p.copy(), np.array(self._rows, int)
        parts = [(np.empty(0, int), np.empty(0, int), np.empty(0), np.empty(0))]
        if len(rows):
            bounds = np.cumsum([0, *(len(each.sites) for each in self._associations)])
            spool = np.memmap(self._path, np.float16, "r").reshape(bounds[-1], -1)
            found = find_loci(
                self._associations,
                lambda number: np.array(spool[bounds[number] : bounds[number + 1]], np.float32),
                self._methylation,
                tests,
                self._sketch.leads(),
            )
            lead[rows], log_p[rows] = genes[rows[found.leads]], found.log_p
            for number, peak in found.peaks.items():
                real = peak.sites != _NO_SITE
                leads = np.full(real.sum(), genes[rows[number]])
                parts.append((leads, peak.sites[real], peak.z[real], peak.r2[real]))
        columns = map(np.concatenate, zip(*parts, strict=True))
        return lead, log_p, dict(zip(("lead", "site", "z", "r2"), columns, strict=True))
