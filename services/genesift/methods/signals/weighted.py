"""Signals that are weighted sums with closed-form weights: OWS, PLS, LD-PRS and BWS."""

import numba
import numpy as np

from genesift.arrays import Float32
from genesift.methods.kernels.wide import sums
from genesift.methods.signals.adjusted import GeneSignal, Residuals, Sites

_LD_VARIANCE_KEPT = 0.999
_SAMPLES_IN_CACHE = 512


@numba.njit(cache=True, fastmath={"contract"})
def _sum_sites(
    scores: Float32,
    scales: Float32,
    residuals: Float32,
    own: Float32,
    summed: Float32,
    squared: bool,
    out: Float32,
) -> None:
    """out[d, i] = Σⱼ w · summed[j, i], or with `squared` Σⱼ w · |w| · summed[j, i].

    w = (scores[j, d] − residuals[d, i] · own[j, i]) · scales[j].
    """
    for start in range(0, out.shape[1], _SAMPLES_IN_CACHE):
        stop = start + _SAMPLES_IN_CACHE
        for row in range(len(out)):
            r, total = residuals[row, start:stop], out[row, start:stop]
            for site in range(len(own)):
                score, scale = scores[site, row], scales[site]
                x, carrier = own[site, start:stop], summed[site, start:stop]
                for i in range(len(total)):
                    weight = (score - r[i] * x[i]) * scale
                    total[i] += (weight * abs(weight) if squared else weight) * carrier[i]


def _score_weighted_sum(
    sites: Sites,
    residuals: Residuals,
    cross_fitted: bool,
    scales: Float32,
    summed: Float32,
    squared: bool = False,
) -> Float32:
    """Sum the rows of `summed`, each weighted by its site's scaled score."""
    rows = residuals.rows
    out = np.zeros_like(rows)
    if cross_fitted and residuals.grouped:
        # Relatives and matched samples share their noise, so the whole unit is left out.
        ones = np.ones_like(rows[:1])
        for row, residual in enumerate(residuals.deleted_residuals):
            own = residuals.unit_totals(sites.values, residual)
            scores = sites.scores[:, [row]].copy()
            _sum_sites(scores, scales, ones, own, summed, squared, out[row : row + 1])
    else:
        left_out = residuals.deleted_residuals if cross_fitted else np.zeros_like(rows)
        _sum_sites(sites.scores, scales, left_out, sites.values, summed, squared, out)
    return out


def ows(sites: Sites, residuals: Residuals, cross_fitted: bool) -> GeneSignal:
    """Each site weighted by its regression slope."""
    scales = np.reciprocal(sites.squares)
    values = _score_weighted_sum(sites, residuals, cross_fitted, scales, sites.values)
    return GeneSignal(values, sites.scores[:, 0] * scales)


def pls(sites: Sites, residuals: Residuals, cross_fitted: bool) -> GeneSignal:
    """Each site weighted by its covariance with the trait: the first PLS component."""
    scales = np.ones_like(sites.squares)
    values = _score_weighted_sum(sites, residuals, cross_fitted, scales, sites.values)
    return GeneSignal(values, sites.scores[:, 0])


def ldprs(sites: Sites, residuals: Residuals, cross_fitted: bool) -> GeneSignal:
    """LD-adjusted sites, each weighted by its signed, squared score statistic."""
    scales = np.reciprocal(np.sqrt(sites.squares))
    summed = _ld_adjusted(sites, scales)
    values = _score_weighted_sum(sites, residuals, cross_fitted, scales, summed, squared=True)
    z = sites.z(residuals)[:, 0]
    return GeneSignal(values / residuals.variances[:, None], z * np.abs(z))


def _ld_adjusted(sites: Sites, scales: Float32) -> Float32:
    """X·R^(−½), from the leading components of the sites' correlation matrix R."""
    if len(scales) == 1:
        return sites.values
    correlation = sites.gram * np.outer(scales, scales)
    eigenvalues, vectors = np.linalg.eigh(correlation)
    shares = np.cumsum(eigenvalues[::-1]) / eigenvalues.sum()
    kept = slice(-int(np.searchsorted(shares, _LD_VARIANCE_KEPT)) - 1, None)
    inverse_root = (vectors[:, kept] / np.sqrt(eigenvalues[kept])) @ vectors[:, kept].T
    return sums(inverse_root, sites.values)


def bws(sites: Sites, residuals: Residuals, cross_fitted: bool) -> GeneSignal:
    """Each site weighted by a beta density of its frequency."""
    return GeneSignal(sums(sites.burden_weights[None], sites.values), sites.burden_weights)
