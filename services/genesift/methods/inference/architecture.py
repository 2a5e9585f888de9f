"""Which test suits the trait: one causal site a gene, many, or rare ones that all act one way.

Combining the tests evenly multiplies the best one's p by their number. The other loci show which
test tends to be the best, and a gene is ranked by a combination with those weights.
"""

import numpy as np

from genesift.arrays import Bools, Float64
from genesift.methods.evidence.tails import cauchy_of_rows
from genesift.methods.inference.prior import log_likelihood_ratio
from genesift.methods.inference.q_values import EVEN_SHARE

_FOLDS, _STEPS = 10, 100


def weighted_log_p(tests: Float64, leads: Bools) -> Float64:
    """`tests` are log p [genes in genome order, tests], the first being their even combination.

    The weights are learnt from the `leads` of loci in the other folds, so each p stays valid.
    """
    folds = np.arange(len(tests)) * _FOLDS // len(tests)
    learnt = leads & ~np.isnan(tests[:, 0])
    weights = _weights(tests[learnt], folds[learnt, None] != np.arange(_FOLDS))
    return cauchy_of_rows(tests, weights[folds])


def _weights(tests: Float64, training: Bools) -> Float64:
    """[folds, tests], by EM: each gene is null, or causal and seen by one of the tests."""
    # The first column is the null's. A test that a gene lacks says nothing.
    log_ratios = np.column_stack([np.zeros(len(tests)), np.nan_to_num(log_likelihood_ratio(tests))])
    ratios = np.exp(log_ratios - log_ratios.max(axis=1, keepdims=True))
    # One imaginary gene is null, and one is seen best by the even combination.
    imaginary = (np.arange(ratios.shape[1]) < 2).astype(float)
    counts = np.ones((training.shape[1], ratios.shape[1]))
    counts[:, 0] += len(tests)
    for _ in range(_STEPS):
        counts = imaginary + counts * ((training / (ratios @ counts.T + 1e-300)).T @ ratios)
    weights: Float64 = (1 - EVEN_SHARE) * counts[:, 1:] / counts[:, 1:].sum(axis=1, keepdims=True)
    weights[:, 0] += EVEN_SHARE
    return weights
