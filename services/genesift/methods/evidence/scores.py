"""Sites' scores, the law of the residuals behind them, and the test of each site."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, log_ndtr, logit, ndtri, ndtri_exp

from genesift.arrays import Bools, Float32, Float64, Ints, as_slice
from genesift.methods.evidence.redealing import MOST_DRAWS, Deal, beaten, deal_of
from genesift.methods.evidence.saddlepoint import PersonLaws, saddlepoints, uncentre_sets
from genesift.methods.kernels.wide import gram

_LEVELS_PER_LOG_ODDS = 4
_LEAST_RISK = 1e-12
_ATOMS_PER_TAIL = 32
# Null draws are for genes with a site of a greater squared skewness, and traits of so few events.
_COARSE = 0.5
_MOST_EVENTS = 1000
# With fewer draws beating it, a statistic is out of their reach, and theory may say more.
_FEWEST_DRAWS = 3


@dataclass(frozen=True)
class SiteScores:
    """Some sites of one gene."""

    z: Float64
    """The score over its null standard deviation, relatives allowed for."""
    information: Float64
    """The score's null variance: the effect of an allele or M value is about z / √information."""
    frequency: Float64
    """The minor allele's frequency, or the mean beta."""
    carriers: Ints
    """For methylation, everyone."""
    directions: Float32
    """[sites, m]: unit rows, whose products are the null correlations of z."""
    values: Float32 | None
    """[sites, people], adjusted for the covariates: among unrelated people the score is their
    product with the residual. Summary statistics have none."""
    borrowed_ld: bool = False
    """The directions are those of other people than the scores are."""
    signed: bool = True
    """Otherwise z is only a size, and no sum of sites can be tested."""

    def take(self, rows: Ints | slice) -> "SiteScores":
        rows = rows if isinstance(rows, slice) else as_slice(rows)
        return SiteScores(
            self.z[rows],
            self.information[rows],
            self.frequency[rows],
            self.carriers[rows],
            self.directions[rows],
            None if self.values is None else self.values[rows],
            self.borrowed_ld,
            self.signed,
        )

    @cached_property
    def correlation(self) -> Float64:
        return gram(self.directions)


@dataclass(frozen=True)
class ResidualLaw:
    """What tails rest on. They are found as if people were unrelated, for the score rescaled to
    its true variance. Make one for many genes: it caches its tables."""

    residual: Float64
    """Of the null model: the status less the risk, or a quantitative trait's."""
    risk: Float64 | None = None
    """Each person's fitted risk, for a binary trait; within their matched set, if any."""
    sets: Ints | None = None

    @cached_property
    def _people(self) -> PersonLaws:
        people, residual = len(self.residual), self.residual
        if self.risk is None:
            residual = (residual - residual.mean()) / residual.std()
            atoms, masses = _atoms(residual)
            tilts = np.zeros(people)
            cumulants = np.outer([1, np.mean(residual**3), np.mean(residual**4) - 3], tilts + 1)
        else:
            atoms, masses = np.array([0.0, 1.0]), np.ones(2)
            risk = self.risk.clip(_LEAST_RISK, 1 - _LEAST_RISK)
            tilts = logit(risk)
            variance = risk * (1 - risk)
            cumulants = variance * [np.ones(people), 1 - 2 * risk, 1 - 6 * variance]
        levels = np.unique(np.round(tilts * _LEVELS_PER_LOG_ODDS), return_inverse=True)[1]
        single = (np.ascontiguousarray(array, np.float32) for array in (cumulants, residual))
        return PersonLaws(atoms, np.log(masses), tilts, levels, *single)

    @cached_property
    def _set_numbers(self) -> Ints | None:
        if self.sets is None or self.risk is None:
            return None
        return np.unique(self.sets, return_inverse=True)[1]

    @cached_property
    def _case_share(self) -> float:
        assert self.risk is not None
        return float(self.risk.mean())

    @cached_property
    def _deal(self) -> Deal | None:
        laws, sets = self._people, self._set_numbers
        cumulants = laws.cumulants[:2].astype(float)
        if self.risk is None:
            outcome, expected, strata = laws.residual.astype(float), laws.tilts, laws.levels
        else:
            outcome, expected = (self.residual > 0).astype(float), expit(laws.tilts)
            strata = np.unique(np.round(laws.tilts - laws.tilts.mean()), return_inverse=True)[1]
        if sets is not None:
            strata, sizes = sets, np.bincount(sets)[sets]
            cumulants[0] *= sizes / np.maximum(sizes - 1, 1)
        deal = deal_of(outcome, expected, strata, cumulants)
        return deal if 0 < len(deal.events) <= _MOST_EVENTS else None

    def is_coarse(self, scores: SiteScores) -> bool:
        """Whether these sites call for null draws, and these would be cheap."""
        lopsided = 1.0 if self.risk is None else (1 - 2 * self._case_share) ** 2
        events = self.events(scores.information, scores.carriers)
        return bool(lopsided > _COARSE * events.min()) and self._deal is not None

    def redealt(self, log_p: Float64, z: Float64, values: Float32, members: Bools) -> Float64:
        """Theory's `log_p` [groups, 2], of the sum and the best of each group of rows, replaced
        by that of null draws as far as they reach."""
        wanted = log_p > -np.log(10 * MOST_DRAWS)
        if self._deal is None or not wanted.any():
            return log_p
        values = np.ascontiguousarray(values, np.float32)
        counts, draws = beaten(values, np.array(z, np.float64), members, wanted, self._deal)
        drawn = np.log((counts + 0.5) / (draws + 1))
        return np.where(wanted & ((counts >= _FEWEST_DRAWS) | (drawn < log_p)), drawn, log_p)

    def events(self, information: Float64, carriers: Ints) -> Float64:
        """The mean of the Poisson count that is as far from normal as each site's score."""
        if self.risk is not None:
            return information
        _, skewness, kurtosis = self._people.cumulants[:, 0]
        return carriers / max(float(skewness**2), float(kurtosis), 1e-9)

    def least_log_p(self, carriers: Ints) -> Float64:
        """About the smallest p that a site with so many carriers can give."""
        share = 1 / len(self.residual)
        if self.risk is not None:
            share = min(self._case_share, 1 - self._case_share)
        least: Float64 = carriers * np.log(share) - np.log(2)
        return least

    def tails(
        self, z: Float64, values: Float32, carriers: Ints, information: Float64
    ) -> tuple[Float64, Float64, Float64, Float64]:
        """z on the normal scale; the effect and its standard error, each times √information; and
        z for a one-sided test."""
        values = np.ascontiguousarray(values, np.float32)
        if self._set_numbers is not None:
            values = uncentre_sets(values, self._set_numbers)
        one_sided, slope, error = saddlepoints(values, np.array(z, np.float64), self._people)
        if self.risk is None:
            return one_sided, z, np.ones(len(z)), one_sided
        # The mid-p of the likeliest count is not 1, but 1 less half of its chance.
        likeliest = 1 / np.sqrt(1 + 2 * np.pi * information)
        deviate = np.copysign(np.maximum(np.abs(one_sided), ndtri(0.5 + likeliest / 4)), z)
        return self._one_sided_if_rare(deviate, carriers, information), slope, error, one_sided

    def _one_sided_if_rare(self, deviate: Float64, carriers: Ints, information: Float64) -> Float64:
        """With few cases, not even a lack of them among the carriers may be as rare as their
        excess. The p-value then has one tail, and doubling it would waste half of the level."""
        people, share = len(self.residual), self._case_share
        few, excess = people * min(share, 1 - share), deviate * np.sign(0.5 - share)
        carrying = np.maximum(carriers / people, information / few).clip(max=1 - 1e-9)
        log_tail = log_ndtr(-excess)
        alone = log_tail < few * np.log1p(-carrying) - np.log(2)
        if alone.any():
            deviate[alone] = np.copysign(ndtri_exp(log_tail[alone] - np.log(2)), deviate[alone])
        return deviate


def _atoms(residual: Float64) -> tuple[Float64, Float64]:
    """The residuals in bins that narrow to single values at the ends, with their variance kept."""
    ordered, people = np.sort(residual), len(residual)
    ranks = np.geomspace(1, people / 2, _ATOMS_PER_TAIL).astype(int)
    edges = np.unique([0, *ranks, *(people - ranks), people])
    # Tied values share a bin, so that the atoms' gaps are the trait's own steps.
    edges = np.unique([*np.searchsorted(ordered, ordered[edges[:-1]]), people])
    masses = np.diff(edges) / people
    atoms = np.add.reduceat(ordered, edges[:-1]) / np.diff(edges)
    return atoms / np.sqrt(masses @ atoms**2), masses


def site_tests(scores: SiteScores, law: ResidualLaw | None) -> tuple[Float64, Float64, Float64]:
    """Each site's z on the normal scale, its effect and the effect's standard error."""
    unit = 1 / np.sqrt(scores.information)
    if law is None or scores.values is None:
        return scores.z, scores.z * unit, unit
    z, effect, error, _ = law.tails(scores.z, scores.values, scores.carriers, scores.information)
    return z, effect * unit, error * unit
