"""A gene's score tests: a quadratic form, a burden and its best sites, for each mask."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import log_ndtr

from genesift.arrays import Bools, Float32, Float64, Floats, Ints
from genesift.methods.evidence.normal import two_sided_log_p
from genesift.methods.evidence.scores import ResidualLaw, SiteScores
from genesift.methods.evidence.tails import cauchy_log_p, quadratic_log_p
from genesift.methods.kernels import wide
from genesift.methods.signals.adjusted import burden_weights

TESTS = ("ows", "bws", "ldprs")
VIEWS_BESIDE_SIGNALS = 3
# A score with fewer expected events is too coarse to pass for a normal in a quadratic form.
_LEAST_EVENTS = 1.0
# In a mask, sites with so few carriers are pooled whatever the trait, as in SAIGE-GENE+.
_ULTRA_RARE = 10
# Of the sum of its parts' variances. With less, a burden's sites cancel, and it is rounding error.
_LEAST_VARIANCE = 1e-6


@dataclass(frozen=True)
class GeneTest:
    log_p: dict[str, float]
    """Of each of `TESTS` on all sites, of all "masks" together if the run has any (NaN if none
    holds a site of this gene), and "combined"."""
    effect: float
    """Per minor allele in the carrying mask, or else in the gene; or per unit of the mean M value.
    NaN if it would rest on too few carriers."""
    standard_error: float
    mask: int | None
    """The mask with the smallest p, if that is below the p of all sites and it may be named."""
    burden_z: float
    """On the normal scale, so that each of its tails is a one-sided test."""

    def signal_log_p(self, signal: str) -> float:
        return self.log_p[_test_of(signal)]

    def views(self, signals: Sequence[str]) -> list[float]:
        """The log p of each signal, of the masks, and of a burden that raises or lowers."""
        z = self.burden_z if "bws" in signals else np.nan
        others = self.log_p.get("masks", np.nan), *log_ndtr([-z, z]).tolist()
        return [*map(self.signal_log_p, signals), *others]

    def log_p_of(self, signals: Sequence[str]) -> float:
        """The combination of these signals' tests, and of the masks."""
        whole = _evenly([self.log_p[test] for test in sorted(set(map(_test_of, signals)))])
        return _evenly([whole, self.log_p["masks"]]) if "masks" in self.log_p else whole


def _test_of(signal: str) -> str:
    """The other signals sum many sites of either sign, as ows does."""
    return signal if signal in TESTS else "ows"


def _evenly(log_p: Floats | list[float]) -> float:
    return cauchy_log_p(np.array(log_p, np.float64), np.ones(len(log_p)))


def normal_log_p(
    z: Float64, correlation: Floats, information: Float64, frequency: Float64, methylation: bool
) -> float:
    """The combined log p of all sites, if their z are jointly normal."""
    correlation = np.asarray(correlation, np.float64)
    weights = burden_weights(frequency, methylation) * np.sqrt(information)
    variance, burden = weights @ correlation @ weights, np.nan
    if variance > _LEAST_VARIANCE * (weights @ weights):
        burden = float(two_sided_log_p(weights @ z / np.sqrt(variance)))
    return _evenly([quadratic_log_p(z, correlation), burden, _evenly(two_sided_log_p(z))])


class _Sums:
    """Weighted sums of a gene's sites, gathered over its chunks."""

    def __init__(self, weights: Float64, scores: SiteScores) -> None:
        """`weights` [sums, sites] are per allele or M value."""
        scaled = weights * np.sqrt(scores.information)
        self.scores = scaled @ scores.z if scores.signed else np.full(len(scaled), np.nan)
        self.parts = np.square(scaled).sum(axis=1)
        # Sites that cancel in a reference need not in the study: one turned allele undoes it.
        self.least_variance = self.parts * scores.borrowed_ld
        self.carriers = (weights != 0) @ scores.carriers
        self.information = (weights != 0) @ scores.information
        self.directions = wide.sums(scaled, scores.directions)
        self.values: Float32 | None = None
        if scores.values is not None:
            self.values = wide.sums(weights, scores.values)

    def add(self, other: "_Sums") -> None:
        for name, part in vars(other).items():
            if part is not None:
                setattr(self, name, getattr(self, name) + part)

    def tests(self, rows: Ints, law: ResidualLaw | None, redealt: int = 0) -> Float64:
        """[5, rows]: z on the normal scale, log p, the effect, its error, and z for a one-sided
        test; NaN for an empty sum. The sums before the row `redealt` get null draws."""
        directions = self.directions[rows]
        variance = np.maximum(np.vecdot(directions, directions), self.least_variance[rows])
        varies = variance > _LEAST_VARIANCE * self.parts[rows]
        rows, deviation = rows[varies], np.sqrt(variance[varies])
        z = normal_z = effect = one_sided = self.scores[rows] / deviation
        error = np.ones(len(z))
        if law is not None and self.values is not None:
            normal_z, effect, error, one_sided = law.tails(
                z, self.values[rows], self.carriers[rows], self.information[rows]
            )
        log_p = two_sided_log_p(normal_z)
        if (
            redealt
            and law is not None
            and self.values is not None
            and (own := rows < redealt).any()
        ):
            both, each = np.column_stack([log_p, log_p])[own], np.eye(own.sum(), dtype=bool)
            log_p[own] = law.redealt(both, z[own], self.values[rows[own]], each)[:, 0]
        result = np.full((5, len(varies)), np.nan)
        result[:, varies] = normal_z, log_p, effect / deviation, error / deviation, one_sided
        return result


def _pools(events: Float64, correlation: Float64) -> Float64:
    """Weights [pools, sites] that gather neighbours until each pool has enough events.

    Sites that share their carriers share one weight, so that each carrier counts about once.
    """
    shares = 1 / np.square(correlation).sum(axis=1)
    gathered = np.cumsum(np.minimum(events, _LEAST_EVENTS) * shares)
    count = max(int(gathered[-1] / _LEAST_EVENTS), 1)
    pool = np.minimum(gathered * count / gathered[-1] - 1e-9, count - 1).astype(int)
    weights: Float64 = (pool == np.unique(pool)[:, None]) * shares
    return weights


class GeneTester:
    """Tests one gene, chunk by chunk, in memory that does not grow with its sites."""

    def __init__(
        self, law: ResidualLaw | None, methylation: bool, masks: int = 0, least_carriers: int = 0
    ) -> None:
        self._law, self._methylation, self._least_carriers = law, methylation, least_carriers
        # The first group of sites is the whole gene, and the others are the masks.
        self._groups = 1 + masks
        self._burdens: _Sums | None = None
        self._coarse = False
        self._sizes: list[Ints] = []
        self._chunk_log_p: list[Float64] = []
        self._carriers = _CarrierBound(self._groups, least_carriers)

    def add(
        self,
        scores: SiteScores,
        normal_z: Float64,
        members: Bools | Floats | None = None,
        weights: Floats | None = None,
    ) -> None:
        """`normal_z` is from `site_tests`, `members` [masks, sites] says which sites each mask
        holds, or with what share in its burden, and `weights` [sites] multiply the burdens' own."""
        shares = np.ones((self._groups, len(normal_z)))
        shares[1:] = 0 if members is None else members
        inside = shares > 0
        burden = burden_weights(scores.frequency, self._methylation)
        if weights is not None:
            burden = burden * weights
        sums = _Sums(np.vstack([shares * burden, inside]), scores)
        if self._burdens is None:
            self._burdens = sums
        else:
            self._burdens.add(sums)
        self._carriers.add(scores, inside)

        log_p = np.full((self._groups, 2), np.nan)
        known: dict[bytes, tuple[float, float]] = {}
        for group in np.flatnonzero(inside.any(axis=1)).tolist():
            rows = np.flatnonzero(inside[group])
            pooled = self._pooled(scores, rows, masked=group > 0)
            key = rows.tobytes() + pooled.tobytes()
            if key not in known:
                known[key] = (
                    self._quadratic(scores, normal_z, rows[~pooled], rows[pooled]),
                    self._best_sites(normal_z[rows], scores.carriers[rows]),
                )
            log_p[group] = known[key]
        law, values = self._law, scores.values
        if (
            law is not None
            and values is not None
            and not self._methylation
            and law.is_coarse(scores)
        ):
            self._coarse = True
            log_p = law.redealt(log_p, scores.z, values, inside)
        self._chunk_log_p.append(log_p)
        self._sizes.append(inside.sum(axis=1))

    def _events(self, scores: SiteScores, rows: Ints) -> Float64:
        if self._law is None or scores.values is None or self._methylation:
            return np.full(len(rows), np.inf)
        return self._law.events(scores.information[rows], scores.carriers[rows])

    def _pooled(self, scores: SiteScores, rows: Ints, masked: bool) -> Bools:
        pooled: Bools = self._events(scores, rows) < _LEAST_EVENTS
        return pooled | (scores.carriers[rows] <= _ULTRA_RARE) if masked else pooled

    def _quadratic(self, scores: SiteScores, normal_z: Float64, alone: Ints, pooled: Ints) -> float:
        correlation = scores.correlation
        if not len(pooled):
            whole = len(alone) == len(normal_z)
            return quadratic_log_p(
                normal_z[alone], correlation if whole else correlation[np.ix_(alone, alone)]
            )
        rare = scores.take(pooled)
        events = np.minimum(self._events(scores, pooled), rare.carriers / _ULTRA_RARE)
        weights = _pools(np.maximum(events, 1e-9), correlation[np.ix_(pooled, pooled)])
        pool_z = _Sums(weights, rare).tests(np.arange(len(weights)), self._law)[0]
        loadings = np.zeros((len(alone) + len(weights), len(normal_z)))
        loadings[np.arange(len(alone)), alone] = 1
        loadings[len(alone) :, pooled] = weights * np.sqrt(rare.information)
        z = np.concatenate([normal_z[alone], pool_z])
        loadings, z = loadings[~np.isnan(z)], z[~np.isnan(z)]
        if not len(z):
            return np.nan
        covariance = loadings @ correlation @ loadings.T
        deviations = np.sqrt(covariance.diagonal())
        return quadratic_log_p(z, covariance / np.outer(deviations, deviations))

    def _best_sites(self, normal_z: Float64, carriers: Ints) -> float:
        """A site too rare ever to match the best one does not count against it (Tarone)."""
        log_p = two_sided_log_p(normal_z)
        if self._law is not None and not self._methylation:
            log_p = log_p[np.minimum(self._law.least_log_p(carriers), log_p) <= log_p.min()]
        return _evenly(log_p)

    def finish(self) -> GeneTest:
        assert self._burdens is not None
        sizes, chunks = np.array(self._sizes, np.float64), np.array(self._chunk_log_p)
        present = np.flatnonzero(sizes.any(axis=0))
        # The last is the gene's plain count, for its effect.
        sums = np.append(present, self._groups)
        found = self._burdens.tests(sums, self._law, self._groups * self._coarse)
        tests = np.full((self._groups, len(TESTS)), np.nan)
        for group, burden in zip(present, found[1, :-1], strict=True):
            # Chunks are in LD with each other, which this combination need not know.
            quadratic, best = (
                cauchy_log_p(column.copy(), sizes[:, group].copy()) for column in chunks[:, group].T
            )
            tests[group] = quadratic, burden, best
        each = np.array([_evenly(row) for row in tests])

        log_p = dict(zip(TESTS, tests[0].tolist(), strict=True))
        log_p["combined"] = float(each[0])
        if self._groups > 1:
            log_p["masks"] = _evenly(each[1:])
            log_p["combined"] = _evenly([each[0], log_p["masks"]])

        carrying = int(np.where(np.isnan(each), np.inf, each).argmin())
        reportable = self._carriers.enough()
        carrying *= bool(reportable[carrying])
        effect, error = found[2:4, -1]
        if carrying:
            effect, error = self._burdens.tests(sums[-1:] + carrying, self._law)[2:4, 0]
        unit = sizes[:, 0].sum() if self._methylation else 1.0 if reportable[carrying] else np.nan
        mask = carrying - 1 if carrying else None
        return GeneTest(log_p, float(effect * unit), float(error * unit), mask, float(found[4, 0]))

    def mask_burdens(self) -> tuple[SiteScores, Float64]:
        """The masks' distinct burdens as if each were a rare site, and their normal z."""
        sums = self._burdens
        assert sums is not None
        rows = 1 + np.unique(sums.scores[1 : self._groups], return_index=True)[1]
        normal_z = sums.tests(rows, self._law)[0]
        rows, normal_z = rows[~np.isnan(normal_z)], normal_z[~np.isnan(normal_z)]
        lengths = np.linalg.norm(sums.directions[rows], axis=1)
        z, directions = sums.scores[rows] / lengths, sums.directions[rows] / lengths[:, None]
        information, carriers = sums.information[rows], sums.carriers[rows]
        return SiteScores(z, information, np.zeros(len(z)), carriers, directions, None), normal_z


class _CarrierBound:
    """Whether enough people carry some site of each group. One person may carry many sites."""

    def __init__(self, groups: int, least: int) -> None:
        self._least = least
        self._most, self._total = np.zeros(groups), np.zeros(groups)
        self._counts: Floats = np.zeros((groups, 1), np.float32)

    def add(self, scores: SiteScores, inside: Bools) -> None:
        carriers = inside * scores.carriers
        self._most = np.maximum(self._most, carriers.max(axis=1))
        self._total += carriers.sum(axis=1)
        if (self._most < self._least).any():
            self._counts = self._counts + np.sqrt(carriers, dtype=np.float32) @ scores.directions

    def enough(self) -> Bools:
        """With c a person's count of sites, the carriers are at least (Σc)² / Σc²."""
        squares = np.maximum(np.vecdot(self._counts, self._counts), np.maximum(self._total, 1))
        enough: Bools = np.maximum(self._most, np.round(self._total**2 / squares)) >= self._least
        return enough
