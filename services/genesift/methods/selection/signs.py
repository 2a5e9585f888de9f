"""The signs S of the network penalty, from a regression on all genes at once."""

import numpy as np
from numpy.typing import NDArray

from genesift.arrays import Float32, Floats
from genesift.methods.conjugate_gradients import Times, solve_systems
from genesift.methods.signals.codes import Codes, decode

# On standardised signals and a mean loss. The small one only keeps identical genes solvable.
_RIDGE, _NEAR_LEAST_SQUARES = 1.0, 1e-3
_TOLERANCE, _MAX_STEPS = 1e-3, 60
_BLOCK_VALUES = 2**22


def signs_of(correlate: Times, gradients: Float32, samples: int) -> NDArray[np.int8]:
    """Signs [draws, genes]: by least squares with fewer genes than samples, else by ridge."""
    ridge = _NEAR_LEAST_SQUARES if gradients.shape[1] < samples else _RIDGE
    coef = solve_systems(lambda v: correlate(v) + ridge * v, gradients, _TOLERANCE, _MAX_STEPS)
    return np.where(coef < 0, -1, 1).astype(np.int8)


def regression_signs(codes: Codes, residuals: Floats) -> NDArray[np.int8]:
    genes, samples = codes.shape
    step = max(1, _BLOCK_VALUES // samples)
    blocks = [slice(start, start + step) for start in range(0, genes, step)]

    # Signals are decoded block by block, so that they never stand in memory as floats.
    def gradients(values: Float32) -> Float32:
        return np.asarray(np.hstack([values @ decode(codes[b]).T for b in blocks]) / samples)

    def correlate(coef: Float32) -> Float32:
        return gradients(np.asarray(sum(coef[:, b] @ decode(codes[b]) for b in blocks)))

    return signs_of(correlate, gradients(np.asarray(residuals, np.float32)), samples)
