"""Checking that no gene outside a block's working set would enter, in few passes over the genes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from genesift.arrays import Bools, Floats, Ints
from genesift.methods.kernels.compiled import kernel
from genesift.methods.kernels.lanes import (
    LANES,
    anywhere,
    fma,
    lane_array,
    load,
    maximum,
    store,
    zeros_like,
)
from genesift.methods.kernels.products import add_rows, dot_rows
from genesift.methods.solver.block import Block
from genesift.methods.solver.penalty import Links
from genesift.methods.solver.problem import Problem

# Error bounds, as shares of λα: enough as it is, worth a new pass, and of no use at all.
_GOOD_BOUND, _FAIR_BOUND, _USELESS_BOUND = 0.1, 0.5, 0.8
_MAX_RANK = 8 * LANES
# With fewer signal values than this, reading them all is quicker than keeping directions.
_LEAST_SIZE = 400_000


class Screened(NamedTuple):
    gradient: Floats
    """[genes, lanes]: the loss's. It is exact wherever the gene might enter."""
    entering: Ints
    clear: Bools
    """The lanes in which no gene would enter."""


class _Sketch(NamedTuple):
    """A block's residuals on the directions. What is `left`, and its size, are in units of λα."""

    weights: Floats
    left: Floats
    bound: Floats
    useful: bool


class Screen:
    """Keeps a few directions that nearly span the residuals, and each gene's products with them.

    A signal has mean square 1, so the root mean square of what the directions leave of a residual
    bounds the error in every gradient. Only genes that the bound cannot clear are read again.
    """

    def __init__(self, problem: Problem, tolerance: float) -> None:
        self._problem, self._tolerance = problem, tolerance
        length = float(np.linalg.norm(problem.residual)) or 1.0
        self._directions = problem.residual[None] / length
        self._products = problem.gradient[:, None] / length
        self._first_demand = problem.penalty.demand(problem.gradient)
        self._genes = np.arange(len(problem.x))
        self._buffers = lane_array(3, len(problem.x), dtype=np.float32)

    def check(self, blocks: list[Block]) -> Iterator[Screened]:
        """Each result holds only until the next is asked for."""
        if self._problem.x.size < _LEAST_SIZE:
            return (self._check(block, None) for block in blocks)
        sketches = [self._sketch(block) for block in blocks]
        if self._worth_a_pass(blocks, sketches):
            picked = _most_novel(np.hstack([sketch.left for sketch in sketches]))
            if picked.size:
                self._extend(picked)
                sketches = [self._sketch(block) for block in blocks]
        return map(self._check, blocks, sketches)

    def _check(self, block: Block, sketch: _Sketch | None) -> Screened:
        problem, terms = self._problem, len(self._problem.basis)
        if self._buffers.dtype != block.coef.dtype:
            self._buffers = lane_array(3, len(problem.x), dtype=block.coef.dtype)
        gradient, _, exact = self._buffers
        thresholds = problem.penalty.l1_factors + self._tolerance
        thresholds[block.genes] = np.inf
        if sketch and sketch.useful:
            dot_rows(self._products, self._genes, sketch.weights, 1.0, gradient)
            doubtful, _ = self._beyond(block, thresholds, sketch.bound)
        else:
            doubtful = (thresholds < np.inf).nonzero()[0]
        dot_rows(problem.x, doubtful, block.residual, 1.0 / len(block.residual), exact)
        gradient[doubtful] = exact[: len(doubtful)]
        gradient[block.genes] = block.gradient[terms:]
        entering, excess = self._beyond(block, thresholds, np.zeros(LANES))
        return Screened(gradient, entering, excess <= 0)

    def _beyond(self, block: Block, thresholds: Floats, bound: Floats) -> tuple[Ints, Floats]:
        penalty, (gradient, total, _) = self._problem.penalty, self._buffers
        values = np.array([block.l2, 1.0 / block.l1, bound, np.zeros(LANES)], total.dtype)
        total[:] = gradient
        coef = block.coef[len(self._problem.basis) :]
        found = np.empty(len(thresholds), np.int64)
        count = _find_beyond(
            total, block.genes, coef, penalty.links, thresholds, penalty.nonnegative, values, found
        )
        return found[:count], values[3]

    def _sketch(self, block: Block) -> _Sketch:
        rank, residual = len(self._directions), block.residual
        weights, left = lane_array(rank, dtype=residual.dtype), residual.copy()
        dot_rows(self._directions, np.arange(rank), residual, -1.0, weights)
        add_rows(self._directions, np.arange(rank), weights, left)
        np.negative(weights, out=weights)
        bound = (1.0 / block.l1).astype(left.dtype)
        _scale_and_measure(left, bound[None])
        # The stored products are float32, so their own error would exceed a finer tolerance.
        useful = bool(bound.max() < _USELESS_BOUND and left.dtype == np.float32)
        return _Sketch(weights, left, bound, useful)

    def _worth_a_pass(self, blocks: list[Block], sketches: list[_Sketch]) -> bool:
        """Going by how many genes the bounds would leave in doubt at the null model."""
        if len(self._directions) + LANES > _MAX_RANK or blocks[0].coef.dtype != np.float32:
            return False
        if max(sketch.bound.max() for sketch in sketches) <= _GOOD_BOUND:
            return False
        doubtful = 0
        for block, sketch in zip(blocks, sketches, strict=True):
            cleared = self._first_demand < (block.l1 * (1.0 - sketch.bound)).min()
            doubtful += len(cleared) - len(block.genes)
            doubtful -= int(np.count_nonzero(cleared)) if sketch.useful else 0
        return 2 * doubtful > len(self._genes)

    def _extend(self, columns: Floats) -> None:
        x, known, rows = self._problem.x, self._directions, columns.T.astype(np.float64)
        # Once is not enough, as these are small remainders that are full of rounding.
        for _ in range(2):
            rows -= (rows @ known.T) @ known
            rows = np.linalg.inv(np.linalg.cholesky(rows @ rows.T)) @ rows
        vectors, products = lane_array(x.shape[1], dtype=x.dtype), lane_array(len(x), dtype=x.dtype)
        vectors[:, : len(rows)] = rows.T
        dot_rows(x, self._genes, vectors, 1.0 / x.shape[1], products)
        self._directions = np.vstack([known, rows], dtype=np.float32)
        self._products = np.hstack([self._products, products[:, : len(rows)]])


@kernel
def _scale_and_measure(columns: Floats, scale: Floats) -> None:
    """Multiply each lane by its scale, which is then replaced by the lane's root mean square."""
    squares = zeros_like(load(scale, 0))
    for i in range(len(columns)):
        value = load(columns, i) * load(scale, 0)
        store(columns, i, value)
        squares += value * value
    store(scale, 0, squares)
    for lane in range(LANES):
        scale[0, lane] = np.sqrt(scale[0, lane] / len(columns))


def _most_novel(columns: Floats) -> Floats:
    """A pass's worth of columns, by pivoted Cholesky; none if they would leave too much."""
    gram = (columns.T @ columns).astype(np.float64) / len(columns)
    factor, pivots, rank, _ = lapack.dpstrf(gram, tol=1e-5 * gram.max(), lower=1)
    enough = rank <= LANES or factor[LANES, LANES] <= _FAIR_BOUND
    return columns[:, pivots[: min(rank, LANES) if enough else 0] - 1]


@kernel
def _find_beyond(
    gradient: Floats,
    genes: Ints,
    coef: Floats,
    links: Links,
    thresholds: Floats,
    nonnegative: bool,
    values: Floats,
    found: Ints,
) -> int:
    """Count and list the genes that may pass their threshold, with the network's pull added.

    The rows of `values` are λ(1−α), 1/λα, the error bound, and for the largest excess.
    """
    starts, neighbours, weights = links
    l2, scale, bound, largest = load(values, 0), load(values, 1), load(values, 2), load(values, 3)
    for place, gene in enumerate(genes):
        pull = l2 * load(coef, place)
        if anywhere(abs(pull) > 0):
            for link in range(starts[gene], starts[gene + 1]):
                neighbour = neighbours[link]
                store(gradient, neighbour, fma(weights[link], pull, load(gradient, neighbour)))
    count = 0
    for gene in range(len(gradient)):
        demand = load(gradient, gene) if nonnegative else abs(load(gradient, gene))
        excess = fma(demand, scale, bound) - thresholds[gene]
        largest = maximum(excess, largest)
        found[count] = gene
        count += anywhere(excess > 0)
    store(values, 3, largest)
    return count
