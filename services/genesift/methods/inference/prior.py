"""The odds that a gene is causal, from the genes that resemble it on other chromosomes.

Two genes resemble each other if they, or their neighbours, share network neighbours or gene sets. A
ridge regression on that likeness predicts each gene's evidence, and a likelihood says what the
prediction is worth.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse
from scipy.special import expit, log_expit, ndtri_exp

from genesift.arrays import Bools, Float32, Float64, Floats, Ints
from genesift.methods.conjugate_gradients import solve_systems

# The z of a causal gene near the limit of detection.
TYPICAL_EFFECT = 3.0
# A gene with this z counts half as much as a certain one, as an example to learn from.
_HALF_CONVINCING = 4.0
# It shares that credit with this many genes on either side.
_RIVALS = 5
# The penalty: about this many genes that are just alike move a prediction half-way.
_RIDGE = 25.0
# The support is used if it makes the data this many times as likely.
_LEAST_LIKELIHOOD_RATIO = 100.0

# The best connected share of the genes, whose support counts for 70% or less.
_HUBS = 0.05

_MOST_FOLDS = 24
_TOLERANCE, _MOST_STEPS = 0.02, 50

# Multiplies [genes, folds] by the genes' likeness, a matrix that is too large to hold.
_Likeness = Callable[[Float32], Float32]


@dataclass(frozen=True)
class Prior:
    log_odds: Float64
    support: Float64
    """What the network and gene sets say of each gene, in standard deviations."""
    strength: float
    """The log odds that one unit of tempered support adds; 0 if they say nothing of this trait."""


def evidence(log_p: Floats) -> Float64:
    """The one-sided z of each p-value. A p-value of 1 says no more than one of 0.999."""
    z: Float64 = -ndtri_exp(np.minimum(log_p, -1e-3, dtype=float))
    return z


def log_likelihood_ratio(log_p: Floats) -> Float64:
    """Of a causal gene against a null one."""
    return TYPICAL_EFFECT * evidence(log_p) - TYPICAL_EFFECT**2 / 2


def tempered(support: Float64) -> Float64:
    """Support has a long tail. Taken as it is, a few genes of a pathway would get all the odds."""
    return 2 * np.arcsinh(support / 2)


def fit_prior(
    log_p: Floats,
    sites: Ints | Floats,
    chromosome: Ints,
    adjacency: sparse.csr_array | None,
    gene_sets: sparse.csr_array | None = None,
    located: Floats | float = 0.0,
) -> Prior:
    """Genes are in genome order. `log_p` is NaN for an untested gene, which still gets a prior.

    `chromosome` is negative for a gene with no position. `gene_sets` is [sets, genes].
    `located` is each gene's chance of being the cause of a locus, as judged without a prior.
    """
    z = evidence(log_p)
    tested = ~np.isnan(z)
    support = np.zeros(len(z))
    patterns = _patterns(adjacency, gene_sets)
    folds = _folds(chromosome)
    if patterns and len(np.unique(folds[tested])) > 1:
        size = np.column_stack([np.ones(len(z)), np.log1p(sites)])
        counts = np.column_stack([np.log1p(np.diff(pattern.indptr)) for pattern in patterns])
        examples = _examples(z, chromosome) + located
        support = _predict(_likeness(patterns, adjacency), examples, size, counts, folds)
        # Less than this is rounding, as when every example is the same.
        support = support / support.std() if support.std() > 1e-9 else np.zeros(len(z))
    heard = tempered(support) / _crowding(adjacency)
    intercept, strength = _fit_odds(log_likelihood_ratio(log_p)[tested], heard[tested])
    return Prior(intercept + strength * heard, support, strength)


def _crowding(adjacency: sparse.csr_array | None) -> Float64 | float:
    """A hub borders on every pathway. Undamped, hubs would be the false loci of every trait."""
    if adjacency is None or not adjacency.nnz:
        return 1.0
    degrees = np.diff(adjacency.indptr)
    return np.asarray(np.sqrt(1 + degrees / max(np.quantile(degrees, 1 - _HUBS), 1)))


def _examples(z: Float64, chromosome: Ints) -> Float64:
    """How far each gene counts as causal. LD lifts runs of genes, which then share the credit."""
    credit = expit(z - _HALF_CONVINCING)
    known, rivals = np.nan_to_num(credit), np.zeros(len(z))
    for step in range(1, _RIVALS + 1):
        linked = (chromosome[step:] == chromosome[:-step]) & (chromosome[step:] >= 0)
        rivals[step:] += linked * known[:-step]
        rivals[:-step] += linked * known[step:]
    examples: Float64 = credit / (1 + rivals)
    return examples


def _patterns(
    adjacency: sparse.csr_array | None, gene_sets: sparse.csr_array | None
) -> list[sparse.csr_array]:
    """[genes, groups] for each source. In the network, a group is a gene and its neighbours."""
    patterns = []
    if adjacency is not None and adjacency.nnz:
        itself = sparse.diags_array(np.diff(adjacency.indptr) > 0, dtype=bool)
        patterns.append(sparse.csr_array(adjacency.astype(bool) + itself))
    if gene_sets is not None and gene_sets.nnz:
        patterns.append(sparse.csr_array(gene_sets.T.astype(bool)))
    return patterns


def _likeness(patterns: list[sparse.csr_array], adjacency: sparse.csr_array | None) -> _Likeness:
    """A gene's features are the mean of its own and its neighbours'.

    Its own have one length, so that a hub has no more say than other genes.
    """
    own = sparse.hstack([_scaled(pattern, 0.5) for pattern in patterns], format="csr")
    own *= np.float32(len(patterns) ** -0.5)
    blend = sparse.eye_array(own.shape[0], dtype=np.float32, format="csr")
    if adjacency is not None and adjacency.nnz:
        blend = (blend + _scaled(adjacency, 1)) / 2
    return lambda values: blend @ (own @ (own.T @ (blend.T @ values)))


def _scaled(pattern: sparse.csr_array, power: float) -> sparse.csr_array:
    """Each entry is one over a power of the number in its row."""
    counts = np.diff(pattern.indptr)
    values = np.repeat(counts, counts).astype(np.float32) ** -power
    return sparse.csr_array((values, pattern.indices, pattern.indptr), pattern.shape)


def _folds(chromosome: Ints) -> Ints:
    """A fold holds whole chromosomes. Genes with no position are dealt out in runs."""
    placed = chromosome >= 0
    folds = np.empty(len(chromosome), np.int64)
    folds[placed] = np.unique(chromosome[placed], return_inverse=True)[1] % _MOST_FOLDS
    folds[~placed] = np.linspace(0, _MOST_FOLDS, int(np.sum(~placed)), endpoint=False)
    return np.unique(folds, return_inverse=True)[1]


def _predict(
    likeness: _Likeness, examples: Float64, size: Float64, counts: Float64, folds: Ints
) -> Float64:
    """Each gene's example as the other folds predict it, from its likes and from its `counts` of
    neighbours and sets. Large genes show more for any trait, so what `size` explains is left out.
    """
    training = (folds[:, None] != np.arange(folds.max() + 1)) & ~np.isnan(examples)[:, None]
    plain = np.column_stack([size, counts])
    slopes = [np.linalg.lstsq(plain[rows], examples[rows])[0] for rows in training.T]
    explained = plain @ np.transpose(slopes)
    targets = np.where(training, examples[:, None] - explained, 0).astype(np.float32)
    fitted = explained + _ridge(likeness, targets, training)
    fitted -= size @ np.linalg.lstsq(size, fitted)[0]
    return np.asarray(fitted[np.arange(len(folds)), folds])


def _ridge(likeness: _Likeness, targets: Float32, training: Bools) -> Float32:
    """Fitted values [genes, folds] of every fold's regression."""

    def times(rows: Float32) -> Float32:
        return np.asarray((likeness(rows.T) * training).T + _RIDGE * rows)

    return likeness(solve_systems(times, targets.T, _TOLERANCE, _MOST_STEPS).T)


def _fit_odds(log_ratio: Float64, support: Float64) -> tuple[float, float]:
    """The intercept and slope of the log odds, in a mixture of null and causal genes."""

    def loss(weights: Float64) -> tuple[float, Float64]:
        intercept, slope = weights
        log_odds = intercept + slope * support
        gain = np.sum(log_expit(-log_odds) + np.logaddexp(0, log_odds + log_ratio))
        excess = expit(log_odds + log_ratio) - expit(log_odds)
        # One imaginary gene of each kind, and a standard normal on the slope, keep both finite.
        gain += log_expit(intercept) + log_expit(-intercept) - slope**2 / 2
        gradient = [excess.sum() + 1 - 2 * expit(intercept), excess @ support - slope]
        return -float(gain), -np.array(gradient)

    def best(start: list[float], steepest: float) -> optimize.OptimizeResult:
        bounds = [(-np.inf, np.inf), (0, steepest)]
        return optimize.minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds)

    flat = best([-3, 0], 0)
    sloped = best([flat.x[0], 0.5], np.inf)
    chosen = sloped if flat.fun - sloped.fun > np.log(_LEAST_LIKELIHOOD_RATIO) else flat
    return float(chosen.x[0]), float(chosen.x[1])
