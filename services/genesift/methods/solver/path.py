"""One α's path: which points come next, which genes they need, and where to start them."""

import math
from typing import NamedTuple

import numpy as np

from genesift.arrays import Bools, Float64, Floats, Ints
from genesift.methods.kernels.compiled import kernel
from genesift.methods.kernels.lanes import LANES
from genesift.methods.solver.block import Block
from genesift.methods.solver.penalty import Links
from genesift.methods.solver.problem import Problem
from genesift.methods.solver.screening import Screened

# Both are ratios of λ: between neighbouring points, and between a block's first and last.
_WIDEST_STEP, _WIDEST_BLOCK = 0.75, 0.76
# A gene joins the working set if it is expected to come this close to entering.
_NEAR = 0.92
_MIN_GROWTH = 256
_MAX_REACH = 3.0


class Knot(NamedTuple):
    """A point solved on its working set. `coef` and `gradient` hold the basis, then every gene."""

    l1: float
    coef: Float64
    gradient: Float64
    change: Float64


class Path:
    """Extrapolates in log λ from two knots. A point stays open until a block solves it in full."""

    def __init__(self, problem: Problem, alpha: float, lambdas: Float64, first_row: int) -> None:
        self._problem, self._terms = problem, len(problem.basis)
        entry = problem.entry_threshold
        self.l1, self.rows = _with_stepping_stones(alpha * lambdas, entry, first_row)
        self.ridge, self._open = (1.0 - alpha) / alpha, self.l1 < entry
        gradient = np.concatenate([np.zeros(self._terms), problem.gradient])
        null = Knot(entry, np.zeros_like(gradient), gradient, np.zeros(problem.x.shape[1]))
        self._latest = self._earlier = null
        self._required: Ints = np.arange(0)
        self.stiffness, self.correlated = 1.0, False

    def next_points(self) -> Ints:
        """A block's worth, or where λ falls fast, a half, a quarter or an eighth of one."""
        points, count = self._open.nonzero()[0][:LANES], LANES
        while len(points) > 2 and self.l1[points[-1]] < _WIDEST_BLOCK * self.l1[points[0]]:
            count //= 2
            points = points[:count]
        return points

    def mark_wanted(self, l1: float, wanted: Bools) -> None:
        """Mark the genes that the path is likely to use down to `l1`."""
        penalty, demand = self._problem.penalty, np.empty(len(wanted))
        used = _expect_demand(
            self._latest,
            self._earlier,
            _reach(self._latest, self._earlier, l1),
            self.ridge * l1,
            penalty.links,
            penalty.l1_factors,
            penalty.nonnegative,
            demand,
        )
        likely, room = demand > _NEAR * l1, used + max(_MIN_GROWTH, 2 * used)
        if np.count_nonzero(likely) > room:
            likely &= demand >= np.partition(demand, -room)[-room]
        wanted |= likely
        wanted[self._required] = True

    def guess(self, genes: Ints, l1: Float64, lanes: slice, coef: Floats, gradient: Floats) -> None:
        """Fill `lanes` with the coefficients and gradients expected at their `l1`."""
        _extrapolate(
            self._latest, self._earlier, genes, l1, lanes.start, lanes.stop, coef, gradient
        )

    def guess_change(self, l1: float) -> Float64:
        new, old = self._latest, self._earlier
        return new.change + (new.change - old.change) * _reach(new, old, l1)

    def learn(self, points: Ints, lanes: slice, block: Block, screened: Screened) -> None:
        """Take in a block, whose `lanes` held this path's `points`."""
        last, solved = lanes.stop - 1, points[screened.clear[lanes]]
        self._open[solved] = False
        self._required = screened.entering if len(solved) < len(points) else np.arange(0)
        if not len(solved):
            # The set only grows until a point is solved, so every path ends.
            self._required = np.concatenate([self._required, block.genes])
        self.stiffness = min(max(sum(block.stiffness[lanes].tolist()) / len(points), 0.8), 8.0)
        self.correlated = block.correlated

        size = len(self._latest.coef)
        change = block.change[:, last].astype(np.float64)
        knot = Knot(float(block.l1[last]), np.zeros(size), np.empty(size), change)
        _record(block.genes, block.coef, block.gradient, screened.gradient, last, knot)
        # Knots that lie close together would magnify their errors.
        if math.log(self._latest.l1 / knot.l1) > 0.3 * math.log(self._earlier.l1 / knot.l1):
            self._earlier = self._latest
        self._latest = knot


def _with_stepping_stones(l1: Float64, entry: float, first_row: int) -> tuple[Float64, Ints]:
    """The values of λα, with more wherever the gap is wide, and their rows; −1 for those added."""
    before = np.minimum(np.concatenate([[entry], l1[:-1]]), entry)
    ratios = l1 / np.maximum(before, l1)
    counts = 1 + (np.log(ratios) / math.log(_WIDEST_STEP)).astype(np.int64)
    ends = counts.cumsum() - 1
    steps_left = ends.repeat(counts) - np.arange(ends[-1] + 1)
    rows = np.full(len(steps_left), -1)
    rows[ends] = first_row + np.arange(len(l1))
    return l1.repeat(counts) / (ratios ** (1 / counts)).repeat(counts) ** steps_left, rows


@kernel
def _reach(new: Knot, old: Knot, l1: float) -> float:
    """How far `l1` lies past the new knot, in units of the distance between the knots."""
    if old.l1 <= new.l1:
        return 0.0
    return min(max(math.log(new.l1 / l1) / math.log(old.l1 / new.l1), -1.0), _MAX_REACH)


@kernel
def _expect_demand(
    new: Knot,
    old: Knot,
    reach: float,
    l2: float,
    links: Links,
    factors: Float64,
    nonnegative: bool,
    demand: Float64,
) -> int:
    """Fill in the λα at which each gene would enter, infinite for those in use; count those."""
    starts, neighbours, weights = links
    terms, used = len(new.coef) - len(demand), 0
    new_gradient, old_gradient = new.gradient[terms:], old.gradient[terms:]
    for gene in range(len(demand)):
        demand[gene] = new_gradient[gene] + reach * (new_gradient[gene] - old_gradient[gene])
    new_coef, old_coef = new.coef[terms:], old.coef[terms:]
    for gene in range(len(demand)):
        if new_coef[gene] != 0.0 or old_coef[gene] != 0.0:
            used += 1
            demand[gene] = np.inf
            pull = l2 * (new_coef[gene] + reach * (new_coef[gene] - old_coef[gene]))
            for link in range(starts[gene], starts[gene + 1]):
                demand[neighbours[link]] += pull * weights[link]
    for gene in range(len(demand)):
        demand[gene] = (demand[gene] if nonnegative else abs(demand[gene])) / factors[gene]
    return used


@kernel
def _extrapolate(
    new: Knot,
    old: Knot,
    genes: Ints,
    l1: Float64,
    first: int,
    last: int,
    coef: Floats,
    gradient: Floats,
) -> None:
    terms, reach = len(coef) - len(genes), np.empty(LANES)
    for lane in range(first, last):
        reach[lane] = _reach(new, old, l1[lane])
    for j in range(len(coef)):
        row = j if j < terms else terms + genes[j - terms]
        coef_trend = new.coef[row] - old.coef[row]
        gradient_trend = new.gradient[row] - old.gradient[row]
        for lane in range(np.uint64(first), np.uint64(last)):
            coef[j, lane] = new.coef[row] + reach[lane] * coef_trend
            gradient[j, lane] = new.gradient[row] + reach[lane] * gradient_trend


@kernel
def _record(
    genes: Ints, coef: Floats, gradient: Floats, all_gradients: Floats, lane: int, knot: Knot
) -> None:
    terms = len(coef) - len(genes)
    for gene in range(len(all_gradients)):
        knot.gradient[terms + gene] = all_gradients[gene, lane]
    for j in range(len(coef)):
        row = j if j < terms else terms + genes[j - terms]
        knot.coef[row], knot.gradient[row] = coef[j, lane], gradient[j, lane]
