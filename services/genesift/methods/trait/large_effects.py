"""Markers whose effects are too large for the polygenic background, which shrinks all alike.

What they explain is taken out of the trait when other chromosomes are tested.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from genesift.arrays import Float32, Float64, Ints
from genesift.methods.trait.markers import Markers
from genesift.methods.trait.null_model import NullModel

# Of a chromosome's markers, so many with the largest scores are tested.
_CANDIDATES = 64
# With less of its variance left, a marker repeats those that are taken.
_LEAST_UNEXPLAINED = 0.1


def large_effects(markers: Markers, nulls: Mapping[str, NullModel]) -> dict[str, Float32]:
    """For each chromosome that has any: what they add to the Pearson residuals."""
    bonferroni, found = -ndtri(0.025 / len(markers)), {}
    for chromosome, null in nulls.items():
        if not len(rows := np.flatnonzero(markers.chromosomes == chromosome)):
            continue
        sizes = np.abs(markers.products(rows, null.residual[None])[0])
        values = markers.standardised(rows[np.argsort(-sizes, kind="stable")[:_CANDIDATES]])
        # A copy, so that its tables go with this chromosome.
        scores, _ = replace(null).scores(values, np.zeros(len(values)), np.zeros(len(values), int))
        if len(taken := _stepwise(scores.z, scores.correlation, bonferroni)):
            joint = np.linalg.solve(scores.correlation[np.ix_(taken, taken)], scores.z[taken])
            effects = joint / np.sqrt(scores.information[taken]) * null.trait.slope
            found[chromosome] = np.asarray(effects @ values[taken] * null.trait.deviations, "f")
    return found


def _stepwise(z: Float64, covariance: Float64, least: float) -> Ints:
    """The best marker given those before it, for as long as its z passes `least`."""
    taken: list[int] = []
    while True:
        variances = covariance.diagonal()
        sizes = np.abs(z) / np.sqrt(np.where(variances > _LEAST_UNEXPLAINED, variances, np.inf))
        if sizes[best := int(sizes.argmax())] < least:
            return np.array(taken, np.int64)
        taken.append(best)
        slopes = covariance[best] / variances[best]
        z, covariance = z - slopes * z[best], covariance - np.outer(slopes, covariance[best])
