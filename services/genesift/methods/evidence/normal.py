"""The tail and the median of a normal statistic. Stages without numba need them too."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_ndtr, ndtri

from genesift.arrays import Float64


def two_sided_log_p(z: Float64) -> Float64:
    log_p: Float64 = log_ndtr(-np.abs(z)) + math.log(2)
    return log_p


def never_zero(chances: ArrayLike) -> Float64:
    """For p-values and q-values in results, where the logarithm of 0 would break a plot."""
    return np.asarray(np.maximum(np.asarray(chances, float), np.finfo(float).tiny))


def inflation(z: Float64) -> float:
    """The median χ² over its expected value."""
    return float(np.median(np.square(z)) / ndtri(0.75) ** 2)
