"""A gene's score tests: a quadratic form, a burden and its best sites, for each mask."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy.special import log_ndtr

from genesift.arrays import Bools, Float64, Floats, Ints
from genesift.methods.evidence.normal import two_sided_log_p
from genesift.methods.evidence.scores import ResidualLaw, SiteScores
from genesift.methods.evidence.sums import LEAST_VARIANCE, Sums
from genesift.methods.evidence.tails import cauchy_log_p, cauchy_of_rows, quadratic_log_p
from genesift.methods.signals.adjusted import burden_weights

TESTS = ("ows", "bws", "ldprs")
VIEWS_BESIDE_SIGNALS = 3
# A score with fewer expected events is too coarse to pass for a normal in a quadratic form.
_LEAST_EVENTS = 1.0
# In a mask, sites with so few carriers are pooled whatever the trait, as in SAIGE-GENE+.
_ULTRA_RARE = 10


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
    if variance > LEAST_VARIANCE * (weights @ weights):
        burden = float(two_sided_log_p(weights @ z / np.sqrt(variance)))
    return _evenly([quadratic_log_p(z, correlation), burden, _evenly(two_sided_log_p(z))])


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
        self._burdens: Sums | None = None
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
        if self._groups > 1:
            shares[1:] = 0 if members is None else members
        inside = shares > 0
        burden = burden_weights(scores.frequency, self._methylation)
        if weights is not None:
            burden = burden * weights
        sums = Sums.of(np.concatenate([shares * burden, inside]), scores)
        self._burdens = sums if self._burdens is None else self._burdens + sums
        self._carriers.add(scores, inside)

        log_p = np.full((self._groups, 2), np.nan)
        known: dict[bytes, tuple[float, float]] = {}
        events, sizes = self._events(scores), inside.sum(axis=1)
        for group in sizes.nonzero()[0].tolist():
            rows = inside[group].nonzero()[0]
            pooled = events[rows] < _LEAST_EVENTS
            if group:
                pooled |= scores.carriers[rows] <= _ULTRA_RARE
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
        self._sizes.append(sizes)

    def _events(self, scores: SiteScores) -> Float64:
        if self._law is None or scores.values is None or self._methylation:
            return np.full(len(scores.z), np.inf)
        return self._law.events(scores.information, scores.carriers)

    def _quadratic(self, scores: SiteScores, normal_z: Float64, alone: Ints, pooled: Ints) -> float:
        correlation = scores.correlation
        if not len(pooled):
            whole = len(alone) == len(normal_z)
            return quadratic_log_p(
                normal_z[alone], correlation if whole else correlation[np.ix_(alone, alone)]
            )
        rare = scores.take(pooled)
        events = np.minimum(self._events(rare), rare.carriers / _ULTRA_RARE)
        weights = _pools(np.maximum(events, 1e-9), correlation[np.ix_(pooled, pooled)])
        pool_z = Sums.of(weights, rare).tests(np.arange(len(weights)), self._law)[0]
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

    @classmethod
    def finish_all(cls, testers: Sequence["GeneTester"]) -> list[GeneTest]:
        """Of one study. Neighbours with as many masks cost little more than one of them does."""
        runs = groupby(testers, lambda tester: tester._groups)
        return [test for _, alike in runs for test in cls._finish_alike([*alike])]

    @staticmethod
    def _finish_alike(testers: Sequence["GeneTester"]) -> list[GeneTest]:
        genes, groups, law = len(testers), testers[0]._groups, testers[0]._law
        chunks = max(len(tester._sizes) for tester in testers)
        sizes, log_p = np.zeros((genes, groups, chunks)), np.zeros((genes, groups, 2, chunks))
        for gene, tester in enumerate(testers):
            for chunk, own in enumerate(tester._sizes):
                sizes[gene, :, chunk], log_p[gene, ..., chunk] = own, tester._chunk_log_p[chunk]
        # Chunks are in LD with each other, which this combination need not know.
        quadratic, best = np.moveaxis(cauchy_of_rows(log_p, sizes[:, :, None]), 2, 0)

        # Each gene has a burden for each group, and then a plain count, for the effect.
        sums = Sums.stacked([tester._burdens for tester in testers if tester._burdens])
        rows = np.arange(genes * 2 * groups).reshape(genes, 2, groups)
        burdens = sums.tests(rows[:, 0].ravel(), law).reshape(-1, genes, groups)
        for gene, tester in enumerate(testers):
            tester._redeal(burdens[1, gene], burdens[5, gene])
        tests = np.stack([quadratic, burdens[1], best], axis=2)
        each = cauchy_of_rows(tests)
        found = dict(zip(TESTS, tests[:, 0].T, strict=True)) | {"combined": each[:, 0]}
        if groups > 1:
            found["masks"] = cauchy_of_rows(each[:, 1:])
            found["combined"] = cauchy_of_rows(np.column_stack([each[:, 0], found["masks"]]))

        every, carrying = np.arange(genes), np.where(np.isnan(each), np.inf, each).argmin(axis=1)
        reportable = np.array([tester._carriers.enough() for tester in testers])
        carrying *= reportable[every, carrying]
        unit = np.where(reportable[every, carrying], 1, np.nan)
        unit = sizes[:, 0].sum(axis=1) if testers[0]._methylation else unit
        effects = sums.tests(rows[every, 1, carrying], law)[2:4] * unit
        columns = np.column_stack([*found.values()]), *effects, carrying, burdens[4, :, 0]
        return [
            GeneTest(dict(zip(found, own, strict=True)), effect, error, n - 1 if n else None, z)
            for own, effect, error, n, z in zip(*(c.tolist() for c in columns), strict=True)
        ]

    def _redeal(self, log_p: Float64, z: Float64) -> None:
        """Replace the burdens' `log_p` by those of null draws, if the sites called for these."""
        if self._coarse and len(rows := np.flatnonzero(~np.isnan(z))):
            assert self._law and self._burdens and self._burdens.values is not None
            both, each = np.column_stack([log_p, log_p])[rows], np.eye(len(rows), dtype=bool)
            log_p[rows] = self._law.redealt(both, z[rows], self._burdens.values[rows], each)[:, 0]

    def mask_burdens(self) -> tuple[SiteScores, Float64]:
        """The masks' distinct burdens as if each were a rare site, and their normal z."""
        sums = self._burdens
        assert sums is not None
        rows = 1 + np.unique(sums.totals[0, 1 : self._groups], return_index=True)[1]
        normal_z = sums.tests(rows, self._law)[0]
        return sums.as_sites(rows[~np.isnan(normal_z)]), normal_z[~np.isnan(normal_z)]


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
        if self._most.min() < self._least:
            self._counts = self._counts + np.sqrt(carriers, dtype=np.float32) @ scores.directions

    def enough(self) -> Bools:
        """With c a person's count of sites, the carriers are at least (Σc)² / Σc²."""
        if self._most.min() >= self._least:
            return self._most >= self._least
        squares = np.maximum(np.vecdot(self._counts, self._counts), np.maximum(self._total, 1))
        enough: Bools = np.maximum(self._most, np.round(self._total**2 / squares)) >= self._least
        return enough
