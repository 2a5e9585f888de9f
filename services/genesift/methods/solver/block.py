"""Solving neighbouring grid points together, one in each lane, on one working set of genes."""

from typing import NamedTuple

import numpy as np

from genesift.arrays import Bools, Float64, Floats, Ints
from genesift.methods.kernels.lanes import lane_array
from genesift.methods.kernels.products import add_rows, dot_rows
from genesift.methods.solver import descent
from genesift.methods.solver.descent import Model, State
from genesift.methods.solver.hessian import flat_hessian, tiled_hessian
from genesift.methods.solver.problem import Problem

_LD_TILE = 128
# A block that stays unsolved gets a new Hessian, with larger tiles, at these steps.
_FIRST_RENEWAL, _RENEWAL_INTERVAL, _WIDEST_TILE = 12, 20, 2048
# The first steps aim well inside the tolerance, as most blocks need few and they cost little.
_EAGER_STEPS, _EAGER_SHARE = 3, 0.2
_MAX_STEPS = 2000


class Start(NamedTuple):
    """The last axis of each array is the lanes. Coordinates are the basis, then `genes`."""

    genes: Ints
    """With identical genes side by side."""
    l1: Float64
    l2: Float64
    stiffness: Float64
    coef: Floats
    """A guess, which the solution overwrites."""
    gradient: Floats
    """The loss's, as well as it is known."""
    change: Float64
    """[samples]: a guess at a middle lane's change in the linear predictor from the null model."""
    correlated: bool


class Block(NamedTuple):
    """The solution with every other gene at zero. Arrays are as in Start."""

    genes: Ints
    l1: Float64
    l2: Float64
    stiffness: Float64
    coef: Floats
    gradient: Floats
    change: Floats
    residual: Floats
    converged: Bools
    correlated: bool
    """Whether tiles of the Hessian were worth their cost."""


def solve_block(problem: Problem, start: Start, tolerance: float) -> Block:
    genes, precision = start.genes, start.coef.dtype
    (terms, samples), size = problem.basis.shape, len(start.coef)
    state = _first_state(start, tolerance)
    values, twin_starts = state.values, problem.twin_starts(genes)
    plain = not start.correlated and len(twin_starts) > size
    flat = flat_hessian(problem, genes, start.change) if plain else None
    hessian = flat or tiled_hessian(problem, genes, twin_starts, start.change, _LD_TILE)
    factors = np.concatenate([np.zeros(terms), problem.penalty.l1_factors[genes]], dtype=precision)
    links = problem.penalty.links_among(genes, terms)
    model = Model(*hessian[:2], twin_starts, links, factors, terms, problem.penalty.nonnegative)
    descent.predict(model, state, start.gradient)

    change, residual = lane_array(2, samples, dtype=precision)
    gradient = lane_array(size, dtype=precision)
    for step in range(_MAX_STEPS):
        _evaluate(problem, genes, state.trial, change, residual, gradient)
        if step in (0, _EAGER_STEPS):
            values[descent.TOLERANCE] = (1.0 if step else _EAGER_SHARE) * tolerance * start.l1
        renewals, since = divmod(step - _FIRST_RENEWAL, _RENEWAL_INTERVAL)
        if not since and (renewals > 0 or flat or size <= _LD_TILE):
            slowest = np.argmax(values[descent.VIOLATION] / start.l1)
            tile = min(_LD_TILE << renewals, _WIDEST_TILE)
            at_slowest = change[:, slowest].astype(np.float64)
            hessian = tiled_hessian(problem, genes, twin_starts, at_slowest, tile)
            model = model._replace(gram=hessian.gram, tile_starts=hessian.tile_starts)
            if size <= tile:
                values[descent.STIFFNESS, slowest] = 1.0
        if not descent.advance(model, state, gradient, step == 0):
            break
    converged = values[descent.VIOLATION] <= (tolerance * start.l1).astype(precision)
    return Block(
        genes,
        start.l1,
        start.l2,
        values[descent.STIFFNESS].astype(np.float64),
        state.trial,
        gradient,
        change,
        residual,
        converged,
        hessian.informative,
    )


def _first_state(start: Start, tolerance: float) -> State:
    values = lane_array(descent.VALUES, dtype=start.coef.dtype)
    values[descent.L1], values[descent.L2] = start.l1, start.l2
    values[descent.TOLERANCE], values[descent.STIFFNESS] = tolerance * start.l1, start.stiffness
    others = lane_array(len(State._fields) - 2, len(start.coef), dtype=start.coef.dtype)
    return State(values, start.coef, *others)


def _evaluate(
    problem: Problem, genes: Ints, coef: Floats, change: Floats, residual: Floats, gradient: Floats
) -> None:
    """Fill in the linear predictor's change, the residual and the loss's gradient at `coef`."""
    terms, samples = problem.basis.shape
    basis_rows = np.arange(terms)
    change[:] = 0.0
    add_rows(problem.basis, basis_rows, coef[:terms], change)
    add_rows(problem.x, genes, coef[terms:], change)
    problem.loss.residual(change, out=residual)
    dot_rows(problem.basis, basis_rows, residual, 1.0 / samples, gradient[:terms])
    dot_rows(problem.x, genes, residual, 1.0 / samples, gradient[terms:])
