"""Weighted sums of sites, such as burdens, and their tests."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from genesift.arrays import Float32, Float64, Ints
from genesift.methods.evidence.normal import two_sided_log_p
from genesift.methods.evidence.scores import ResidualLaw, SiteScores
from genesift.methods.kernels import wide

# Of the sum of its parts' variances. With less, a burden's sites cancel, and it is rounding error.
LEAST_VARIANCE = 1e-6


@dataclass(frozen=True)
class Sums:
    totals: Float64
    """[4, sums]: the score, and the sums of its parts' variances, carriers and information."""
    directions: Float32
    values: Float32 | None
    borrowed_ld: bool

    @classmethod
    def of(cls, weights: Float64, scores: SiteScores) -> "Sums":
        """`weights` [sums, sites] are per allele or M value."""
        scaled, totals = weights * np.sqrt(scores.information), np.empty((4, len(weights)))
        totals[0] = scaled @ scores.z if scores.signed else np.nan
        totals[1] = np.vecdot(scaled, scaled)
        totals[2:] = np.array([scores.carriers, scores.information]) @ (weights != 0).T
        values = None if scores.values is None else wide.sums(weights, scores.values)
        return cls(totals, wide.sums(scaled, scores.directions), values, scores.borrowed_ld)

    @classmethod
    def stacked(cls, parts: Sequence["Sums"]) -> "Sums":
        values = [part.values for part in parts if part.values is not None]
        return cls(
            np.hstack([part.totals for part in parts]),
            np.concatenate([part.directions for part in parts]),
            np.concatenate(values) if values else None,
            parts[0].borrowed_ld,
        )

    def __add__(self, other: "Sums") -> "Sums":
        """With the same sums over more sites."""
        values = None if self.values is None or other.values is None else self.values + other.values
        directions = self.directions + other.directions
        return Sums(self.totals + other.totals, directions, values, self.borrowed_ld)

    def tests(self, rows: Ints, law: ResidualLaw | None) -> Float64:
        """[6, rows]: z on the normal scale, log p, the effect, its error, z for a one-sided test,
        and the plain z; NaN for an empty sum."""
        score, parts, carriers, information = self.totals[:, rows]
        # Sites that cancel in a reference need not in the study: one turned allele undoes it.
        squares = np.vecdot(self.directions, self.directions)[rows]
        variance = np.maximum(squares, parts * self.borrowed_ld)
        varies = variance > LEAST_VARIANCE * parts
        deviation = np.sqrt(variance[varies])
        z = normal_z = effect = one_sided = score[varies] / deviation
        error = np.ones(len(z))
        if law is not None and self.values is not None:
            values = self.values[rows[varies]]
            normal_z, effect, error, one_sided = law.tails(
                z, values, carriers[varies].astype(np.int64), information[varies]
            )
        result = np.full((6, len(varies)), np.nan)
        log_p = two_sided_log_p(normal_z)
        result[:, varies] = normal_z, log_p, effect / deviation, error / deviation, one_sided, z
        return result

    def as_sites(self, rows: Ints) -> SiteScores:
        score, _, carriers, information = self.totals[:, rows]
        lengths = np.linalg.norm(self.directions[rows], axis=1)
        directions, rare = self.directions[rows] / lengths[:, None], np.zeros(len(rows))
        return SiteScores(
            score / lengths, information, rare, carriers.astype(int), directions, None
        )
