"""The compiled steps of a block: coordinate descent on a quadratic model, and its safeguards.

Arrays are [coordinates, LANES], a grid point to a lane. The unpenalised terms come first among the
coordinates.

A gradient here is minus the derivative, so it points downhill.
"""

from typing import NamedTuple

import numpy as np

from genesift.arrays import Float32, Floats, Ints
from genesift.methods.kernels.compiled import kernel
from genesift.methods.kernels.lanes import (
    Lanes,
    anywhere,
    fma,
    load,
    maximum,
    minimum,
    store,
    where,
    zeros_like,
)
from genesift.methods.solver.penalty import Links


class Model(NamedTuple):
    """The penalty on a working set, and an approximate Hessian that the lanes share."""

    gram: Float32
    """[coordinates, widest tile]: each row of the Hessian, within its tile on the diagonal."""
    tile_starts: Ints
    twin_starts: Ints
    """Where each run of identical genes begins. Most runs are one gene, and none spans tiles."""
    links: Links
    l1_factors: Floats
    unpenalised: int
    nonnegative: bool


class State(NamedTuple):
    values: Floats
    """One number for each lane, in the rows named below."""
    trial: Floats
    """The coefficients to evaluate next, and in the end the solution."""
    step: Floats
    """The move by which coordinate descent reached the trial."""
    best: Floats
    best_gradient: Floats
    move: Floats
    """The last change in `best`; `bend` is the fall in the gradient that came with it."""
    bend: Floats
    older_move: Floats
    older_bend: Floats
    gradient: Floats
    """The objective's, apart from the L1 penalty."""
    model_gradient: Floats


L1, L2, TOLERANCE, VIOLATION = 0, 1, 2, 3
# The factor on the shared Hessian that matches the curvature met so far.
STIFFNESS = 4
# Of the last step: the slope at its start, the model's curvature, and the size of the leap before.
_SLOPE, _CURVATURE, _LEAP = 5, 6, 7
VALUES = 8

_MAX_SWEEPS = 50
_LONGEST_LEAP = 1.5
# The model is solved to this share of the tolerance, or of the present violation.
_ACCURACY, _FORCING = 0.25, 0.05


@kernel
def predict(model: Model, state: State, loss_gradient: Floats) -> None:
    """Improve extrapolated trials by the model, given the gradients extrapolated with them."""
    _add_ridge(model, state, loss_gradient, state.model_gradient)
    _descend(model, state, _ACCURACY * load(state.values, TOLERANCE))


@kernel
def advance(model: Model, state: State, loss_gradient: Floats, first: bool) -> bool:
    """Given the gradients at the trials, move the unsolved ones on. Returns whether any are."""
    values, trial, step, gradient = state.values, state.trial, state.step, state.gradient
    _add_ridge(model, state, loss_gradient, gradient)
    violation, accepted = _judge(model, state, first)
    unsolved = ~(violation <= load(values, TOLERANCE))
    if not anywhere(unsolved):
        return False
    _leap(model, state, accepted | ~unsolved, unsolved, first)
    tolerance = maximum(_FORCING * violation, _ACCURACY * load(values, TOLERANCE))
    # A trial that was thrown out says nothing about the violation where the descent now starts.
    tolerance = where(accepted, tolerance, _ACCURACY * load(values, TOLERANCE))
    _descend(model, state, where(unsolved, tolerance, np.inf))

    slope = curvature = zeros_like(violation)
    for j in range(len(trial)):
        made = load(trial, j) - load(step, j)
        store(step, j, made)
        slope += made * load(gradient, j)
        curvature += made * (load(gradient, j) - load(state.model_gradient, j))
    store(values, _SLOPE, slope)
    store(values, _CURVATURE, curvature)
    return True


@kernel
def _add_ridge(model: Model, state: State, loss_gradient: Floats, out: Floats) -> None:
    starts, neighbours, weights = model.links
    trial, l2 = state.trial, load(state.values, L2)
    for j in range(len(trial)):
        gradient = load(loss_gradient, j)
        if j >= model.unpenalised:
            pull = -load(trial, j)
            for link in range(starts[j], starts[j + 1]):
                pull = fma(weights[link], load(trial, neighbours[link]), pull)
            gradient = fma(l2, pull, gradient)
        store(out, j, gradient)


@kernel
def _shrink(value: Lanes, threshold: Lanes, nonnegative: bool) -> Lanes:
    above = maximum(value - threshold, 0)
    return above if nonnegative else above + minimum(value + threshold, 0)


@kernel
def _excess(coef: Lanes, gradient: Lanes, threshold: Lanes, nonnegative: bool) -> Lanes:
    """The part of a gradient that the L1 penalty does not balance. It is zero at the optimum."""
    below = where(coef < 0, gradient + threshold, _shrink(gradient, threshold, nonnegative))
    return where(coef > 0, gradient - threshold, below)


@kernel
def _judge(model: Model, state: State, first: bool) -> tuple[Lanes, Lanes]:
    """The trials' violation of optimality, and whether each lowered the objective."""
    values, trial, best = state.values, state.trial, state.best
    l1, slope = load(values, L1), load(values, _SLOPE)
    worst = squares = rise = zeros_like(l1)
    for j in range(len(trial)):
        coef, gradient = load(trial, j), load(state.gradient, j)
        threshold = l1 * model.l1_factors[j]
        if j < model.unpenalised:
            # The length bounds the gradient of every standardised covariate, whatever the basis.
            squares += gradient * gradient
        else:
            worst = maximum(worst, abs(_excess(coef, gradient, threshold, model.nonnegative)))
        slope -= load(state.step, j) * gradient
        # The trapezoid rule on gradients resolves changes that float32 losses would not.
        mean_gradient = 0.5 * (gradient + load(state.best_gradient, j))
        before = load(best, j)
        rise += threshold * (abs(coef) - abs(before)) - mean_gradient * (coef - before)
    tolerance = load(values, TOLERANCE)
    violation = maximum(worst, minimum(squares / tolerance, 2 * tolerance))
    violation = where(abs(rise) < np.inf, violation, np.inf)
    accepted = violation < np.inf if first else rise <= 0
    if not first:
        _adapt_stiffness(values, slope, accepted)
    store(values, VIOLATION, violation)
    return violation, accepted


@kernel
def _adapt_stiffness(values: Floats, true_curvature: Lanes, accepted: Lanes) -> None:
    """Follow the curvature that the last step met: up at once, and down by degrees.

    A failed step that had no leap to blame is at least halved, so the objective falls in the end.
    """
    curvature = load(values, _CURVATURE)
    met = where(curvature > 0, true_curvature / curvature, 0)
    after_success = minimum(maximum(maximum(met, 0.6 + 0.4 * met), 0.7), 4)
    after_failure = minimum(where(load(values, _LEAP) > 0, maximum(met, 1), maximum(met, 2)), 100)
    factor = where(accepted, after_success, after_failure)
    # A lane that was already solved has made no step.
    factor = where(load(values, VIOLATION) <= load(values, TOLERANCE), 1, factor)
    store(values, STIFFNESS, minimum(maximum(factor * load(values, STIFFNESS), 1e-3), 1e6))


@kernel
def _leap(model: Model, state: State, accepted: Lanes, unsolved: Lanes, first: bool) -> None:
    """Record the accepted trials, then go to the best place in the plane of the last two moves.

    Their gradients give the true curvature in that plane, which makes up for what the shared
    Hessian lacks, much as conjugate gradients would. After a failed trial there is no leap.
    """
    values, trial, step, best, best_gradient, moves, bends, older_moves, older_bends = state[:9]
    l1 = load(values, L1)
    continued = l1 < 0 if first else accepted
    newer = older = cross = along_newer = along_older = zeros_like(l1)
    for j in range(len(trial)):
        coef = where(accepted, load(trial, j), load(best, j))
        gradient = where(accepted, load(state.gradient, j), load(best_gradient, j))
        move = where(continued, coef - load(best, j), 0)
        bend = where(continued, load(best_gradient, j) - gradient, 0)
        older_move = where(continued, load(moves, j), 0)
        older_bend = where(continued, load(bends, j), 0)
        store(best, j, coef)
        store(best_gradient, j, gradient)
        store(moves, j, move)
        store(bends, j, bend)
        store(older_moves, j, older_move)
        store(older_bends, j, older_bend)
        bounded = model.nonnegative and j >= model.unpenalised
        excess = _excess(coef, gradient, l1 * model.l1_factors[j], bounded)
        newer += move * bend
        older += older_move * older_bend
        cross += move * older_bend + older_move * bend
        along_newer += move * excess
        along_older += older_move * excess

    alone, overlap = along_newer / newer, 0.5 * cross / newer
    apart = older - 0.5 * cross * overlap
    b = where((older > 0) & (apart > 0.01 * older), (along_older - 0.5 * cross * alone) / apart, 0)
    a = alone - b * overlap
    size = maximum(abs(a), abs(b))
    leaping = unsolved & (newer > 0) & (size < np.inf)
    restraint = minimum(_LONGEST_LEAP / size, 1)
    a, b = where(leaping, a * restraint, 0), where(leaping, b * restraint, 0)
    store(values, _LEAP, abs(a) + abs(b))
    for j in range(len(trial)):
        coef = load(best, j) + a * load(moves, j) + b * load(older_moves, j)
        gradient = load(best_gradient, j) - a * load(bends, j) - b * load(older_bends, j)
        store(trial, j, coef)
        store(step, j, coef)
        store(state.gradient, j, gradient)
        store(state.model_gradient, j, gradient)


@kernel
def _descend(model: Model, state: State, tolerance: Lanes) -> None:
    """Minimise the model from the trials by coordinate descent, keeping its gradient current."""
    gram, tile_starts, twin_starts, links, factors, unpenalised, nonnegative = model
    starts, neighbours, weights = links
    coefs, gradients = state.trial, state.model_gradient
    l1, l2 = load(state.values, L1), load(state.values, L2)
    stiffness, zero = load(state.values, STIFFNESS), zeros_like(l1)
    targets = np.empty((gram.shape[1], coefs.shape[1]), coefs.dtype)
    for _ in range(_MAX_SWEEPS):
        settled, tile = True, 0
        for group in range(len(twin_starts) - 1):
            begin, end = twin_starts[group], twin_starts[group + 1]
            tile += begin >= tile_starts[tile + 1]
            penalised = begin >= unpenalised
            bounded, ridge = nonnegative and penalised, l2 if penalised else zero
            moving = worst = zero
            for j in range(begin, end):
                coef = load(coefs, j)
                excess = abs(_excess(coef, load(gradients, j), l1 * factors[j], bounded))
                if bounded:
                    excess = where(coef < 0, np.inf, excess)
                moving += where(excess > 0, 1, zero)
                worst = maximum(worst, excess)
            due = worst > (tolerance if penalised else tolerance / unpenalised)
            if not anywhere(due):
                continue
            settled = False
            first, last = tile_starts[tile], tile_starts[tile + 1]
            # Identical genes move at once, each a share of the way, so that none gets in first.
            curvature = moving * stiffness * gram[begin, begin - first]
            curvature += where(moving > 1, 1.5 * ridge, ridge)
            for j in range(begin, end):
                coef = load(coefs, j)
                target = _shrink(fma(coef, curvature, load(gradients, j)), l1 * factors[j], bounded)
                store(targets, j - begin, where(due, target / curvature, coef))
            for j in range(begin, end):
                move = load(targets, j - begin) - load(coefs, j)
                store(coefs, j, load(targets, j - begin))
                push, pull = -stiffness * move, ridge * move
                store(gradients, j, load(gradients, j) - pull)
                for k in range(np.uint64(last - first)):
                    place = np.uint64(first) + k
                    store(
                        gradients, place, fma(gram[np.uint64(j), k], push, load(gradients, place))
                    )
                for link in range(starts[j], starts[j + 1]):
                    neighbour = neighbours[link]
                    store(
                        gradients, neighbour, fma(weights[link], pull, load(gradients, neighbour))
                    )
        if settled:
            break
