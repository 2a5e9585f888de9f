"""A quadratic loss, known only by its gradient and the genes' correlations.

Few genes can enter. Their correlations are those of some made-up samples, one more than there are
genes, and the grid is solved for these by least squares.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.linalg import lapack, solve_triangular

from genesift.arrays import Bools, Float32, Float64, Floats, Ints
from genesift.methods.solver.grid import TOLERANCE, solve_grid
from genesift.methods.solver.penalty import Penalty
from genesift.methods.trait.response import Response

# A gene is a candidate if it is expected to come this close to entering.
_NEAR = 0.8
# With less of its variance left, a gene repeats the others.
_REPEATED = 1e-5


@dataclass(frozen=True)
class Correlations:
    """The sum of a part of low rank, and of tiles on the diagonal."""

    loadings: Float32
    """[genes, rank]"""
    tiles: Float32
    """[genes, width]: each gene's row of its tile. Tiles start at multiples of the width."""

    def among(self, genes: Ints) -> Float32:
        own, (tile, place) = self.loadings[genes], np.divmod(genes, self.tiles.shape[1])
        return np.asarray(own @ own.T + (tile[:, None] == tile) * self.tiles[genes][:, place])

    def times(self, rows: sparse.csr_array) -> Float32:
        near = (rows @ self._within_tiles).toarray()[:, : len(self.tiles)]
        return np.asarray(near + (self.loadings @ (rows @ self.loadings).T).T)

    @cached_property
    def _within_tiles(self) -> sparse.csr_array:
        genes, width = self.tiles.shape
        columns = (np.arange(genes, dtype=np.int32) // width * width)[:, None]
        columns = columns + np.arange(width, dtype=np.int32)
        starts = np.arange(genes + 1, dtype=np.int32) * width
        entries = self.tiles.ravel(), columns.ravel(), starts
        return sparse.csr_array(entries, (genes, genes + width))


def solve_quadratic(
    gradient: Floats,
    curvature: float,
    correlations: Correlations,
    penalty: Penalty,
    alphas: Float64,
    lambdas: Float64,
) -> tuple[sparse.csr_array, Bools]:
    """As `solve_grid`, for the loss ½ curvature · βᵀ correlations β − gradient · β.

    The genes that are no candidates are checked at each α's last λ.
    """
    l1, l2 = (alphas * lambdas[:, -1])[:, None], ((1 - alphas) * lambdas[:, -1])[:, None]
    excess = np.maximum(penalty.demand(gradient) - l1, 0) * penalty.l1_factors
    guess = sparse.csr_array(np.copysign(excess, gradient) / (curvature + l2))
    demand = penalty.demand(gradient + l2 * penalty.pull(guess)) / l1
    wanted = np.asarray(((demand > _NEAR) | (excess > 0)).any(axis=0))
    wanted[np.argmax(demand) % len(wanted)] = True
    while True:
        genes = np.flatnonzero(wanted)
        x, response = _made_up_samples(correlations.among(genes), gradient[genes] / curvature)
        solution = solve_grid(x, response, penalty.among(genes), alphas, lambdas / curvature)
        own = solution.coef
        entries = np.asarray(own.data, np.float32), genes[own.indices], own.indptr
        coef = sparse.csr_array(entries, (lambdas.size, len(wanted)))
        last = coef[lambdas.shape[1] - 1 :: lambdas.shape[1]]
        left = gradient - curvature * correlations.times(last) + l2 * penalty.pull(last)
        demand = (penalty.demand(left) / l1).max(axis=0)
        if not (demand[~wanted] > 1 + TOLERANCE).any():
            return coef, solution.converged
        wanted |= demand > _NEAR


def _made_up_samples(correlation: Floats, gradient: Floats) -> tuple[Float32, Response]:
    """Standardised signals with these correlations, and a trait with these products with them."""
    factor, pivots, rank, _ = lapack.dpstrf(correlation, tol=_REPEATED, lower=1)
    factor, pivots = np.tril(factor[:, :rank]), pivots - 1
    rows = np.zeros((len(factor) + 1, rank + 1))
    rows[pivots, 1:] = factor
    rows[-1, 1:] = solve_triangular(
        factor[:rank], gradient[pivots[:rank]], lower=True, check_finite=False
    )
    # This reflection turns the empty first column into the mean of each row.
    mirror = np.full(rank + 1, -((rank + 1) ** -0.5))
    mirror[0] += 1
    rows -= np.outer(rows @ mirror, mirror / max(mirror[0], _REPEATED))
    rows *= np.sqrt(rank + 1)
    return rows[:-1].astype(np.float32), Response(rows[-1], "gaussian", np.empty((rank + 1, 0)))
