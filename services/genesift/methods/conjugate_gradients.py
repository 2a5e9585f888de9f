"""Many linear systems at once, whose matrices are known only by their products."""

from collections.abc import Callable

import numpy as np

from genesift.arrays import Float32

Times = Callable[[Float32], Float32]


def solve_systems(
    times: Times,
    targets: Float32,
    tolerance: float,
    most_steps: int,
    roughly_solve: Times = np.copy,
) -> Float32:
    """A solution for each row of `targets`, until its remainder has shrunk by `tolerance`."""
    solution, remainder = np.zeros_like(targets), targets.copy()
    direction = roughly_solve(remainder)
    size = np.vecdot(remainder, direction)
    goal, tiny = np.maximum(tolerance**2 * size, 1e-20), np.finfo(np.float32).tiny
    for _ in range(most_steps):
        if not (unsolved := size > goal).any():
            break
        image = times(direction)
        curvature = np.vecdot(direction, image)
        if (curvature[unsolved] <= 0).any():
            raise np.linalg.LinAlgError("The matrix is not positive definite.")
        length = (unsolved * size / (np.abs(curvature) + tiny))[:, None]
        solution += length * direction
        remainder -= length * image
        rough = roughly_solve(remainder)
        size, previous = np.vecdot(remainder, rough), size
        direction = rough + (unsolved * size / (np.abs(previous) + tiny))[:, None] * direction
    return solution
