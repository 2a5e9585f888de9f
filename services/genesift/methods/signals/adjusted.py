"""What every signal starts from: covariate-adjusted sites, and their scores."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from genesift.arrays import Float32, Float64, Floats, Ints, as_slice
from genesift.methods.kernels import wide
from genesift.methods.kernels.compiled import kernel
from genesift.methods.trait.response import Response


class _Groups(NamedTuple):
    """The `members` of the groups of several samples, one group after another."""

    members: Ints
    bounds: Ints
    sizes: Ints
    """Of each sample's group."""

    @classmethod
    def of(cls, labels: Ints) -> "_Groups":
        _, numbers, counts = np.unique(labels, return_inverse=True, return_counts=True)
        order = np.argsort(numbers, kind="stable")
        members = order[counts[numbers[order]] > 1].astype(np.uint32)
        return cls(members, np.r_[0, counts[counts > 1].cumsum()], counts[numbers])

    def totals(self, values: Floats, weights: Floats) -> Float32:
        totals = np.multiply(values, weights, dtype=np.float32, order="C")
        _share_totals(totals, self.members, self.bounds)
        return totals


@kernel
def _share_totals(rows: Float32, members: Ints, bounds: Ints) -> None:
    for row in rows:
        for group in range(len(bounds) - 1):
            total = np.float32(0)
            for place in range(np.uint64(bounds[group]), np.uint64(bounds[group + 1])):
                total += row[members[place]]
            for place in range(np.uint64(bounds[group]), np.uint64(bounds[group + 1])):
                row[members[place]] = total


class Residuals:
    """The residuals [rows, samples] that weight the sites, and what to adjust sites for."""

    def __init__(self, rows: Floats, response: Response, folds: Ints) -> None:
        self.rows = np.ascontiguousarray(rows, np.float32)
        self.variances = np.mean(np.square(self.rows), axis=1)
        self.folds = folds
        self._units = _Groups.of(response.independent_units)
        sets, covariates = response.sets, response.covariates
        self._sets = None if sets is None else _Groups.of(sets)
        centred = self._centre_within_sets(covariates.T - covariates.mean(axis=0)[:, None])
        self._basis = np.ascontiguousarray(np.linalg.qr(centred.T).Q.T, np.float32)

    @cached_property
    def deleted_residuals(self) -> Float32:
        """r / (1 − leverage). Times x, it is all that a sample adds to U, through the covariate
        fit too; with r alone, a null gene's z would grow with its sites and the covariates."""
        leverage = np.square(self._basis).sum(axis=0) + 1 / self.rows.shape[1]
        return np.asarray(self.rows / np.maximum(1 - leverage, 1e-3), np.float32)

    @cached_property
    def by_fold(self) -> list[tuple[Ints, Float32]]:
        """Each fold's samples, and their residuals."""
        folds = (np.flatnonzero(self.folds == fold) for fold in np.unique(self.folds))
        return [(samples, self.rows.take(samples, axis=1)) for samples in folds]

    @cached_property
    def grouped(self) -> bool:
        return bool(len(self._units.members))

    def unit_totals(self, values: Floats, weights: Floats) -> Float32:
        """For each sample, the weighted sum of `values` [rows, samples] over its unit."""
        return self._units.totals(values, weights)

    def _centre_within_sets(self, values: Floats) -> Floats:
        if self._sets is None:
            return values
        return values - self._sets.totals(values, 1 / self._sets.sizes)

    def adjust(self, centred: Float32) -> Float32:
        """Centred sites [sites, samples] less their least-squares fit on the covariates."""
        values = np.asarray(self._centre_within_sets(centred), np.float32)
        return wide.project_out(self._basis, values) if len(self._basis) else values


@dataclass(frozen=True)
class Sites:
    """Adjusted `values` [sites, samples], their sums of `squares`, and `scores` U [sites, rows].

    `burden_weights` are BWS's, which depend on the kind of site.
    """

    values: Float32
    squares: Float32
    scores: Float32
    burden_weights: Float32

    @classmethod
    def adjusted(cls, centred: Float32, burden_weights: Floats, residuals: Residuals) -> "Sites":
        values = residuals.adjust(centred)
        scores = wide.products(values, residuals.rows)
        return cls(values, np.vecdot(values, values), scores, burden_weights.astype(np.float32))

    def take(self, rows: Ints) -> "Sites":
        at = as_slice(rows)
        return Sites(self.values[at], self.squares[at], self.scores[at], self.burden_weights[at])

    @cached_property
    def gram(self) -> Float64:
        return wide.gram(self.values)

    def z(self, residuals: Residuals) -> Float32:
        """The score statistics T [sites, rows]."""
        z: Float32 = self.scores / np.sqrt(self.squares[:, None] * residuals.variances)
        return z


@dataclass(frozen=True)
class GeneSignal:
    """A gene's `values` [rows, samples], and its site `weights` for the first row.

    A signal that ignores the trait has one row of values.
    """

    values: Float32
    weights: Floats


def burden_weights(frequency: Floats, methylation: bool) -> Floats:
    return methylation_weights(frequency) if methylation else rare_variant_weights(frequency)


def rare_variant_weights(minor_frequency: Floats) -> Floats:
    """The squared Beta(1, 25) density, as in SKAT."""
    weights: Floats = (25 * (1 - minor_frequency) ** 24) ** 2
    return weights


def methylation_weights(mean_beta: Floats) -> Floats:
    """The squared Beta(½, ½) density, up to a constant."""
    weights: Floats = 1 / (mean_beta * (1 - mean_beta))
    return weights
