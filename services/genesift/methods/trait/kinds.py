"""The kinds of trait, as the null model sees them.

Each gives the residuals of the covariate-only fit, and their relative variances. All that allows
for relatives, and every score, is built on those two alone.
"""

from functools import cached_property

import numpy as np
from scipy import sparse

from genesift.arrays import Float32, Float64, Floats
from genesift.methods.evidence.scores import ResidualLaw
from genesift.methods.kernels.wide import project_out
from genesift.methods.trait.covariate_fit import fit_covariates
from genesift.methods.trait.losses import LEAST_WEIGHT, conditional_weights
from genesift.methods.trait.response import Family, Response

_RARE_EVENTS = 0.1


class Trait:
    """A quantitative trait under the squared loss, and the base of the other kinds."""

    scale_is_known = False

    def __init__(self, response: Response) -> None:
        self.response, self.fit = response, fit_covariates(response)

    @cached_property
    def variances(self) -> Float64:
        return np.ones(len(self.response.y))

    @property
    def slope(self) -> float:
        """The mean change in a residual for a unit of the linear predictor, over its variance."""
        return 1.0

    def law(self, residual: Floats) -> ResidualLaw:
        """Given the `residual` of the mixed model."""
        return ResidualLaw(residual.astype(np.float64), None, None)

    @cached_property
    def deviations(self) -> Float32:
        return np.sqrt(self.variances).astype(np.float32)

    @cached_property
    def pearson_residuals(self) -> Float32:
        return np.asarray(self.fit.residual / self.deviations, np.float32)

    @cached_property
    def basis(self) -> Float32:
        """Orthonormal rows that span the covariates, on the scale of the Pearson residuals."""
        return orthonormal(self._within_strata(self.fit.basis * self.deviations))

    @property
    def degrees_of_freedom(self) -> int:
        return len(self.response.y) - len(self.basis)

    def without_covariates(self, rows: Floats) -> Float32:
        """`rows` [rows, people] are on the scale of the Pearson residuals."""
        return project_out(self.basis, self._within_strata(rows))

    def centred_in_strata(self, sites: Float32) -> tuple[Float32, Floats]:
        """Also the weighted sum of squares that each site loses by it."""
        return sites, np.zeros(len(sites))

    def _within_strata(self, rows: Floats) -> Floats:
        return rows


class HuberTrait(Trait):
    @property
    def slope(self) -> float:
        """A clipped residual does not move."""
        return float(np.mean(np.abs(self.fit.residual) < (self.fit.huber_threshold or np.inf)))


class BinaryTrait(Trait):
    scale_is_known = True

    @cached_property
    def variances(self) -> Float64:
        return np.maximum(self.fit.fitted * (1 - self.fit.fitted), LEAST_WEIGHT)

    def law(self, residual: Floats) -> ResidualLaw:
        return ResidualLaw(self.fit.residual, self.fit.fitted, self.response.sets)


class SurvivalTrait(Trait):
    """Martingale residuals. Rare events are like cases, each with its expected number as its risk.
    Otherwise the tails are those of the observed residuals, as in SPACox."""

    scale_is_known = True

    @cached_property
    def variances(self) -> Float64:
        return np.maximum(self.fit.fitted, LEAST_WEIGHT)

    def law(self, residual: Floats) -> ResidualLaw:
        if self.response.y.mean() > _RARE_EVENTS:
            return super().law(residual)
        return ResidualLaw(self.fit.residual, -np.expm1(-self.fit.fitted))


class MatchedTrait(BinaryTrait):
    @cached_property
    def variances(self) -> Float64:
        assert self.response.sets is not None
        return conditional_weights(self.response.y, self.response.sets, self.fit.fitted)

    @property
    def degrees_of_freedom(self) -> int:
        return super().degrees_of_freedom - self._sets.shape[0]

    @cached_property
    def _sets(self) -> sparse.csr_array:
        """An orthonormal row for each set."""
        labels = np.unique(np.asarray(self.response.sets), return_inverse=True)[1]
        values = np.sqrt(self.variances / np.bincount(labels, self.variances)[labels])
        return sparse.csr_array((values.astype(np.float32), (labels, np.arange(len(labels)))))

    def centred_in_strata(self, sites: Float32) -> tuple[Float32, Floats]:
        weighted = sites * self.deviations
        within = self._within_strata(weighted)
        lost = np.vecdot(weighted, weighted) - np.vecdot(within, within)
        return np.asarray(within / self.deviations, np.float32), lost

    def _within_strata(self, rows: Floats) -> Floats:
        return np.asarray(rows - (self._sets.T @ (self._sets @ rows.T)).T)


_KINDS: dict[Family, type[Trait]] = {
    "gaussian": Trait,
    "huber": HuberTrait,
    "binomial": BinaryTrait,
    "conditional": MatchedTrait,
    "cox": SurvivalTrait,
}


def trait_of(response: Response) -> Trait:
    return _KINDS[response.family](response)


def orthonormal(rows: Floats) -> Float32:
    return np.ascontiguousarray(np.linalg.qr(rows.T).Q.T, np.float32)
