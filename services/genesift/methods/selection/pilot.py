"""The (α, λ) grid, fixed on a pilot half-sample before any selection is counted."""

from collections.abc import Sequence

import numpy as np

from genesift.arrays import Float64, Floats
from genesift.methods.selection.halves import Half
from genesift.methods.trait.covariate_fit import fit_covariates
from genesift.methods.trait.response import Response

# The pilot goes deeper in steps, since fits far past the wanted size are slow.
_PILOT_DEPTHS = (0.7, 0.5, 0.35, 0.25, 0.17, 0.11, 0.07, 0.04, 0.02)
_PILOT_POINTS = 8
_SHALLOWEST = 0.8
MODEL_SIZES = (100, 500)
_ASSOCIATED_P = 0.001
_NEGLIGIBLE_Z = 0.01


def default_model_size(locus_log_p: Floats) -> int:
    """Room for every locus that shows an association, so that a polygenic trait's all can enter."""
    return int(np.clip((locus_log_p < np.log(_ASSOCIATED_P)).sum(), *MODEL_SIZES))


def pilot_model_size(genes: int, response: Response, most: int) -> int:
    """How many genes the pilot selects at the grid's end: few beside the genes and samples."""
    samples = 2 * response.rarer_status if response.binary else len(response.y)
    return max(1, min(most, genes // 5, samples // 3))


def choose_lambdas(
    pilot: Half,
    response: Response,
    alphas: Sequence[float],
    count: int,
    model_size: int,
) -> Float64:
    """One log-spaced row for each α, from the first gene's entry to `model_size` genes.

    `response` is the pilot's, which the covariates must not separate.
    """
    mixes = np.asarray(alphas, np.float64)
    entry = pilot.entry_threshold()
    unit_z = float(fit_covariates(response).residual.std() / np.sqrt(len(response.y)))
    if entry <= _NEGLIGIBLE_Z * unit_z:
        # No gene can enter in the pilot, so start where a z of 3 would in another half-sample.
        entry = 3 * unit_z
    ends = np.full(len(mixes), _PILOT_DEPTHS[-1])
    open_rows = np.arange(len(mixes))
    for top, bottom in zip((1.0, *_PILOT_DEPTHS), _PILOT_DEPTHS, strict=False):
        depths = np.geomspace(top, bottom, _PILOT_POINTS + 1)[1:]
        lambdas = entry * np.outer(1 / mixes[open_rows], depths)
        coef = pilot.solve(mixes[open_rows], lambdas)[0]
        reached = (np.diff(coef.indptr) >= model_size).reshape(lambdas.shape)
        done = reached.any(axis=1)
        ends[open_rows[done]] = depths[reached.argmax(axis=1)[done]]
        open_rows = open_rows[~done]
        if not len(open_rows):
            break
    first = entry / mixes
    return np.geomspace(first, first * np.minimum(ends, _SHALLOWEST), count, axis=1)
