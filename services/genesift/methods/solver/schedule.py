"""Dealing the paths' next points into blocks, and preparing each block's start."""

import math
from typing import NamedTuple

import numpy as np

from genesift.arrays import Ints
from genesift.methods.kernels.lanes import LANES, lane_array
from genesift.methods.solver.block import Start
from genesift.methods.solver.path import Path
from genesift.methods.solver.problem import Problem

# float32 cannot resolve a gradient below this share of the size of the residuals and predictors.
_FLOAT32_RESOLUTION = 2e-6


class Share(NamedTuple):
    """The points of one path that a block holds, and in which lanes."""

    path: Path
    points: Ints
    lanes: slice


def next_blocks(paths: list[Path]) -> list[list[Share]]:
    """Paths that do not fill a block share it with the next, so `paths` should be in α's order."""
    blocks: list[list[Share]] = []
    used = LANES
    for path in paths:
        points = path.next_points()
        if not len(points):
            continue
        if used + len(points) > LANES:
            blocks.append([])
            used = 0
        blocks[-1].append(Share(path, points, slice(used, used + len(points))))
        used += len(points)
    return blocks


def start_block(problem: Problem, shares: list[Share], tolerance: float) -> Start:
    l1, l2, stiffness = np.empty((3, LANES))
    wanted = np.zeros(len(problem.x), np.bool_)
    for path, points, lanes in shares:
        # Spare lanes repeat the last point.
        rest, lowest = slice(lanes.start, LANES), float(path.l1[points[-1]])
        l1[rest] = lowest
        l1[lanes] = path.l1[points]
        l2[rest], stiffness[rest] = path.ridge * l1[rest], path.stiffness
        path.mark_wanted(lowest, wanted)
    # Identical genes come in together, or one could take what they should share.
    wanted[problem.first_twin[wanted]] = True
    genes = wanted[problem.first_twin].nonzero()[0]
    genes = genes[problem.first_twin[genes].argsort(kind="stable")]

    middle = shares[len(shares) // 2]
    change = middle.path.guess_change(float(l1[(middle.lanes.start + middle.lanes.stop) // 2]))
    size = math.sqrt((change @ change + float(problem.residual @ problem.residual)) / len(change))
    precision = np.float32 if tolerance * l1.min() > _FLOAT32_RESOLUTION * size else np.float64
    coef, gradient = lane_array(2, len(problem.basis) + len(genes), dtype=precision)
    for path, _, lanes in shares:
        filled = slice(lanes.start, LANES) if path is shares[-1].path else lanes
        path.guess(genes, l1, filled, coef, gradient)
    correlated = any(share.path.correlated for share in shares)
    return Start(genes, l1, l2, stiffness, coef, gradient, change, correlated)
