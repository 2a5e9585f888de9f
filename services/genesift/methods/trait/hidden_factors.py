"""Hidden confounders of methylation, such as the mixture of cells, as extra covariates."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth
from scipy.sparse.linalg import svds
from scipy.stats import median_abs_deviation

from genesift.arrays import Bools, Float64, Floats
from genesift.methods.evidence.normal import inflation

_INFLATED = 1.1
# In a smaller panel, the median statistic may be a true effect.
_FEWEST_PROBES = 200
_MOST_FACTORS = 50
_PEOPLE_PER_FACTOR = 10
# A factor that rests on a smaller share of the probes is a locus, and no confounder.
_NARROWEST = 0.02
_OUTLYING_Z = 3.5


@dataclass(frozen=True)
class HiddenFactors:
    columns: Float64
    """[people, factors], each of variance 1. There are none if nothing is inflated."""
    inflation_before: float
    """The probes' median χ² over its expected value."""
    inflation_after: float


def hidden_factors(
    m_values: Floats,
    covariates: Floats,
    trait: Floats,
    wanted: bool = True,
    too_many: Callable[[Float64], bool] = lambda _: False,
) -> HiddenFactors:
    """The broad principal components of `m_values` [probes, people], which has no missing values,
    beyond the `covariates` [people, columns]. While they are `too_many`, the weaker half goes."""
    people = len(trait)
    basis = _basis(covariates)
    values, residual = _adjusted(m_values, basis), _adjusted(trait[None], basis)[0]
    freedom = people - basis.shape[1]
    before = _inflation(values, residual, freedom)
    # Each case (or control, if fewer) counts as two people, as in a balanced study.
    worth = 2 * min(trait.sum(), people - trait.sum()) if np.isin(trait, (0, 1)).all() else people
    most = min(int(min(worth, freedom) // _PEOPLE_PER_FACTOR), _MOST_FACTORS)
    if before <= _INFLATED or len(values) < _FEWEST_PROBES or not (most and wanted):
        return HiddenFactors(np.empty((people, 0)), before, before)

    controls = _without_effects_of_their_own(values, residual, freedom, most)
    columns = _components(values[controls], freedom, most)[1].T * np.sqrt(people)
    while columns.size and too_many(columns):
        columns = columns[:, : columns.shape[1] // 2]
    basis = _basis(np.column_stack([covariates, columns]))
    after = _inflation(
        _adjusted(values, basis), _adjusted(trait[None], basis)[0], people - basis.shape[1]
    )
    return HiddenFactors(columns, before, after)


def _basis(covariates: Floats) -> Float64:
    design = np.column_stack([np.ones(len(covariates)), covariates - covariates.mean(axis=0)])
    lengths = np.linalg.norm(design, axis=0)
    return np.asarray(orth(design[:, lengths > 0] / lengths[lengths > 0]), np.float64)


def _adjusted(rows: Floats, basis: Float64) -> Float64:
    """The rows that vary beyond the basis, less their fit on it, at length 1."""
    adjusted = rows - rows @ basis @ basis.T
    lengths = np.linalg.norm(adjusted, axis=1)
    varies = lengths > 1e-6 * np.linalg.norm(rows, axis=1)
    unit: Float64 = adjusted[varies] / lengths[varies, None]
    return unit


def _inflation(values: Float64, residual: Float64, freedom: int) -> float:
    if not len(values):
        return 1.0
    return inflation(values @ residual * np.sqrt(freedom))


def _components(values: Float64, freedom: int, most: int) -> tuple[Float64, Float64]:
    """Loadings [probes, factors] and unit scores [factors, people] of the broad components that
    stand above the largest that noise would give (Marchenko and Pastur's edge)."""
    left, singular, right = svds(values, most, rng=0)
    left, variances, right = left[:, ::-1], singular[::-1] ** 2, right[::-1]
    earlier = np.arange(most)
    probes, people = len(values) - earlier, freedom - earlier
    noise = (np.square(values).sum() - np.cumsum(variances) + variances) / (probes * people)
    above = np.logical_and.accumulate(variances > noise * (np.sqrt(probes) + np.sqrt(people)) ** 2)
    kept = above & (1 / np.sum(left**4, axis=0) >= _NARROWEST * len(values))
    return (left * np.sqrt(variances))[:, kept], right[kept]


def _without_effects_of_their_own(
    values: Float64, residual: Float64, freedom: int, most: int
) -> Bools:
    """The probes whose tie to the trait follows their loadings, as a confounder's would.

    The others would make the trait itself a component, and adjusting for it would erase them.
    """
    effects = values @ residual
    loadings, _ = _components(values - np.outer(effects, residual), freedom - 1, most)
    unique = 1 - effects**2 - np.square(loadings).sum(axis=1)
    error = np.sqrt(np.maximum(unique, 1e-6) / freedom)
    effects, loadings = effects / error, loadings / error[:, None]
    controls = np.ones(len(values), bool)
    for _ in range(10):
        z = effects - loadings @ np.linalg.lstsq(loadings[controls], effects[controls])[0]
        controls = np.abs(z) <= _OUTLYING_Z * max(median_abs_deviation(z, scale="normal"), 1)
    return controls
