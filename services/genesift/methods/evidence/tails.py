"""Tails of normal statistics, and their combination. Every p-value is a natural log."""

import math
from functools import lru_cache

import numba
import numpy as np
import scipy.linalg
from scipy.special import log_ndtr

from genesift.arrays import Float32, Float64
from genesift.methods.evidence.normal import two_sided_log_p

# A p-value of 1, which a discrete score can give, has a Cauchy deviate of −∞.
_LARGEST_P = 0.99
# Below this log p, cot(πp) is 1 / (πp) to the last digit.
_FAR = -20.0
_FEW_SITES, _LEADING, _MINOR_SHARE = 128, 24, 0.2


@numba.njit(cache=True)
def cauchy_log_p(log_p: Float64, weights: Float64) -> float:
    """Liu and Xie's combination, whose tail holds however the tests are correlated.

    A test with no weight or a NaN is left out.
    """
    used = (weights > 0) & ~np.isnan(log_p)
    log_p, weights = log_p[used], weights[used]
    if not len(log_p):
        return math.nan
    # Deviates are summed times the smallest p, so that none overflows.
    least, total = log_p.min(), 0.0
    for value, weight in zip(log_p, weights):  # noqa: B905 (numba has no strict zip)
        if value < _FAR:
            total += weight * math.exp(least - value) / math.pi
        else:
            total += weight * math.exp(least) / math.tan(math.pi * min(math.exp(value), _LARGEST_P))
    total /= weights.sum()
    if total > 0 and least - math.log(total) < _FAR:
        return float(least - math.log(math.pi * total))
    return math.log(math.atan2(math.exp(least), total) / math.pi)


def cauchy_of_rows(log_p: Float64, weights: Float64 | float = 1.0) -> Float64:
    """The combination along the last axis."""
    flat = (np.array(a, np.float64, order="C") for a in np.broadcast_arrays(log_p, weights))
    return _each_row(*(a.reshape(-1, log_p.shape[-1]) for a in flat)).reshape(log_p.shape[:-1])


@numba.njit(cache=True)
def _each_row(log_p: Float64, weights: Float64) -> Float64:
    combined = np.empty(len(log_p))
    for row in range(len(log_p)):
        combined[row] = cauchy_log_p(log_p[row], weights[row])
    return combined


@numba.njit(cache=True)
def _quadratic_deviate(total: float, eigenvalues: Float64) -> float:
    # Newton's steps on 1 / slope, which is concave in the saddlepoint, fall to it from the pole.
    top = eigenvalues.max()
    weights, total = eigenvalues / top, max(total / top, 1e-12)
    mean = weights.sum()
    if abs(total - mean) < 1e-3:
        total = mean + 1e-3
    # The distance 1 − 2t to the pole, which keeps its digits in the far tail.
    distance = 1 / total
    for _ in range(100):
        terms = weights / (1 - weights + distance * weights)
        slope, square = terms.sum(), (terms * terms).sum()
        if abs(slope - total) < 1e-12 * total:
            break
        distance += slope * (slope / total - 1) / square
    deviance = (1 - distance) * slope + np.log(1 - weights + distance * weights).sum()
    root = math.copysign(math.sqrt(deviance), 1 - distance)
    return root + math.log((1 - distance) * math.sqrt(square / 2) / root) / root


def quadratic_log_p(z: Float64, correlation: Float64) -> float:
    """Kuonen's saddlepoint tail of Σz², a sum of χ² variables weighted by the eigenvalues."""
    if len(z) == 1:
        return float(two_sided_log_p(z)[0])
    return float(log_ndtr(-_quadratic_deviate(float(z @ z), _eigenvalues(correlation))))


def _eigenvalues(correlation: Float64) -> Float64:
    """Where the leading ones carry the variance, as among many sites in LD, equal ones with the
    same sum and sum of squares stand for the rest, as in fastSKAT."""
    if len(correlation) > _FEW_SITES:
        leading, squares = _leading_eigenvalues(correlation), np.vdot(correlation, correlation)
        rest, rest_squares = np.trace(correlation) - leading.sum(), squares - leading @ leading
        if rest_squares < _MINOR_SHARE * squares:
            size = max(rest_squares / max(rest, 1), rest / len(correlation), 1e-6)
            count, last = divmod(max(rest, 0), size)
            return np.concatenate([leading, np.full(int(count), size), [last]])
    return np.asarray(np.maximum(np.linalg.eigvalsh(correlation), 0))


def _leading_eigenvalues(correlation: Float64) -> Float64:
    single, basis = correlation.astype(np.float32), _random_columns(len(correlation))
    for _ in range(2):
        basis = scipy.linalg.qr(single @ (single @ basis), mode="economic", check_finite=False)[0]
    return np.asarray(np.maximum(np.linalg.eigvalsh(basis.T @ single @ basis), 0), np.float64)


@lru_cache(maxsize=1)
def _random_columns(rows: int) -> Float32:
    return np.random.default_rng(0).random((rows, _LEADING), np.float32) - np.float32(0.5)
