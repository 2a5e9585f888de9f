"""The covariance of a trait's Pearson residuals, and its estimate by REML.

It is V = I + Σ share · S (effect − I) S. S is 1 for a quantitative trait. For a binary one it
follows the root of each person's variance, as it does to first order in a logistic mixed model.
P is the inverse of V among vectors that are free of the covariates.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.optimize import nnls

from genesift.arrays import Float32, Float64, Ints
from genesift.errors import InputError
from genesift.methods.conjugate_gradients import solve_systems
from genesift.methods.trait.block_diagonal import Blocks
from genesift.methods.trait.kinds import Trait
from genesift.methods.trait.random_effects import WHOLE_GENOME, RandomEffect

# The traces' Monte Carlo error adds 1 / probes to the variance of the shares.
_PROBES = 15
# The information only steers the steps, and its error is the square of the solver's.
_SOLVED, _ROUGHLY_SOLVED, _MOST_SOLVER_STEPS = 2e-3, 0.03, 200
# REML stops when a step promises less log likelihood than this.
_SETTLED, _MOST_REML_STEPS = 0.05, 15
# Keeps V invertible in single precision for a Mendelian trait.
_MOST_EXPLAINED = 0.98


@dataclass(frozen=True)
class MixedModel:
    trait: Trait
    blocks: Blocks
    effects: Sequence[RandomEffect]
    shares: Float64

    @cached_property
    def spread(self) -> Float32:
        """S."""
        return np.asarray(self.trait.deviations / self.trait.deviations.max(), np.float32)

    def excess(self, effect: RandomEffect, rows: Float32, left_out: Ints | None = None) -> Float32:
        """S (effect − I) S times each row."""
        left_out = np.full(len(rows), WHOLE_GENOME) if left_out is None else left_out
        scaled = rows * self.spread
        return np.asarray((effect.times(scaled, left_out) - scaled) * self.spread, np.float32)

    def whitener(self, left_out: int) -> Float32:
        """Of V within the blocks."""
        rows, columns = self.blocks.places
        entries = np.float32(-self.shares.sum()) * self.blocks.identity
        for share, effect in self._active:
            entries += share * effect.within_blocks(left_out)
        if self.spread.min() < 1:
            entries *= self.spread[rows] * self.spread[columns]
        return self.blocks.whitener(entries + self.blocks.identity)

    def roughly_solve(self, rows: Float32) -> Float32:
        whitened = self.blocks.times(self._whitener, rows)
        return self.trait.without_covariates(self.blocks.times(self._whitener, whitened, True))

    def solve(
        self, rows: Float32, left_out: Ints | None = None, tolerance: float = _SOLVED
    ) -> Float32:
        """P times each row. The rows are free of the covariates."""

        def times(direction: Float32) -> Float32:
            image = direction.copy()
            for share, effect in self._active:
                image += share * self.excess(effect, direction, left_out)
            return self.trait.without_covariates(image)

        if not self._active:
            return rows
        return solve_systems(times, rows, tolerance, _MOST_SOLVER_STEPS, self.roughly_solve)

    @cached_property
    def _whitener(self) -> Float32:
        return self.whitener(WHOLE_GENOME)

    @cached_property
    def _active(self) -> list[tuple[np.float32, RandomEffect]]:
        pairs = zip(self.shares.astype(np.float32), self.effects, strict=True)
        return [(share, effect) for share, effect in pairs if share > 0]


def fit_mixed_model(trait: Trait, blocks: Blocks, effects: Sequence[RandomEffect]) -> MixedModel:
    """By average-information REML, with traces from random probes."""
    model = MixedModel(trait, blocks, effects, np.zeros(len(effects)))
    if not effects:
        return model
    residuals = trait.pearson_residuals
    signs = np.random.default_rng(0).choice(
        np.array([-1, 1], np.float32), (_PROBES, len(residuals))
    )
    rows = trait.without_covariates(np.vstack([residuals, signs]))
    probed = [model.excess(effect, rows[1:]) for effect in effects]
    solved = rows
    for _ in range(_MOST_REML_STEPS):
        traces = np.array([np.vdot(solved[1:], each) / _PROBES for each in probed], np.float64)
        shares, gain = _newton_step(model, solved[0], traces)
        if gain < _SETTLED:
            break
        model, solved = _moved_towards(model, shares, rows)
    return model


def _newton_step(model: MixedModel, solved: Float32, traces: Float64) -> tuple[Float64, float]:
    """The shares, none negative, that a quadratic likelihood would prefer, and by how much."""
    trait = model.trait
    freedom = trait.degrees_of_freedom
    scale = 1.0 if trait.scale_is_known else float(solved @ trait.pearson_residuals) / freedom
    images = np.vstack([model.excess(effect, solved[None]) for effect in model.effects])
    images = trait.without_covariates(images)
    forms = (images @ solved).astype(np.float64) / scale
    gradient = (forms - traces) / 2
    weighted = model.solve(images, tolerance=_ROUGHLY_SOLVED)
    information = (images @ weighted.T).astype(np.float64) / (2 * scale)
    if not trait.scale_is_known:
        information -= np.outer(forms, forms) / (2 * freedom)
    # Effects may repeat each other. A share is at most 1, which is one unit of information.
    values, vectors = np.linalg.eigh(information)
    root = np.sqrt(np.abs(values) + 1)[:, None] * vectors.T
    shares: Float64 = nnls(root, root @ model.shares + np.linalg.solve(root.T, gradient))[0]
    shares *= min(1, _MOST_EXPLAINED / max(shares.sum(), _MOST_EXPLAINED))
    step = shares - model.shares
    return shares, float(gradient @ step - np.square(root @ step).sum() / 2)


def _moved_towards(model: MixedModel, shares: Float64, rows: Float32) -> tuple[MixedModel, Float32]:
    """A kinship file cut at a threshold is no covariance, and allows only smaller shares."""
    for step in 0.5 ** np.arange(10):
        moved = replace(model, shares=model.shares + step * (shares - model.shares))
        try:
            return moved, moved.solve(rows)
        except np.linalg.LinAlgError:
            continue
    raise InputError("The values in --kinship do not form a covariance matrix. Check the file.")
