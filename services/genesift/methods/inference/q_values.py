"""q-values that count loci: Benjamini–Hochberg, with each gene's share set by its prior."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import erfcx, ndtr

from genesift.arrays import Float64, Floats, Ints
from genesift.methods.inference.prior import TYPICAL_EFFECT, evidence

# This much of the weight is spread evenly, for the causal genes that no network knows of. No
# prior can then make a p-value count for less than a tenth of what it would without one.
EVEN_SHARE = 0.1
# The weights are the best for a list in which this many false loci are expected.
_ALL_LEVELS = 0.1


@dataclass(frozen=True)
class Ranking:
    """All but `order` have one entry for each row."""

    order: Ints
    """The rows, best first; untested ones last."""
    q_value: Float64
    """The lowest false discovery rate of loci at which the row itself passes; NaN if untested."""
    locus_q_value: Float64
    """That of the best row in its locus."""
    false_chance: Float64
    """The local false discovery rate: the chance that this very locus is a false one."""


def locus_q_values(log_p: Floats, lead: Ints, log_odds: Floats) -> Ranking:
    """A row is a gene, or a stretch between genes, whose `log_odds` are NaN.

    `log_p` is given the stronger loci, and NaN if untested. Rows of one locus share a `lead`, which
    is the number of one of them. Any tested row could be a false locus, but a locus is found once.
    """
    rows, tested = len(log_p), ~np.isnan(log_p)
    if not tested.any():
        return Ranking(np.arange(rows), *np.full((3, rows), np.nan))
    weights = _weights(log_odds[tested])
    # The log of the false loci expected in a list that ends at each row.
    log_false = np.full(rows, np.nan)
    log_false[tested] = log_p[tested] + np.log(_null_weight(log_p[tested], weights) / weights)
    order = np.argsort(log_false, kind="stable")
    ranked = order[: tested.sum()]

    false = np.exp(log_false[ranked])
    opens_locus = np.zeros(len(ranked), bool)
    opens_locus[np.unique(lead[ranked], return_index=True)[1]] = True
    rate = false / np.maximum(np.cumsum(opens_locus), false)
    q_value = np.full(rows, np.nan)
    q_value[ranked] = np.minimum.accumulate(rate[::-1])[::-1]

    best = ranked[opens_locus]
    of_locus = np.full((2, rows), np.nan)
    of_locus[:, lead[best]] = q_value[best], _false_chance(q_value[best], evidence(log_p[best]))
    return Ranking(order, q_value, *of_locus[:, lead])


def _false_chance(q_value: Float64, z: Float64) -> Float64:
    """A q-value is the odds of a false locus beyond z. The ratio of hazards gives those at z."""
    false, true = (1 / erfcx(x / np.sqrt(2)) for x in (z, z - TYPICAL_EFFECT))
    return np.asarray(q_value * false / (q_value * false + true))


def _weights(log_odds: Floats) -> Float64:
    """Each row's significance level over the mean, if all must reach one posterior."""
    known = ~np.isnan(log_odds)
    weights = np.ones(len(log_odds))
    if known.any():
        head_start = (log_odds[known] - log_odds[known].max()) / TYPICAL_EFFECT
        z = brentq(lambda z: ndtr(head_start - z).sum() - _ALL_LEVELS, -10, 10)
        levels = ndtr(head_start - z)
        weights[known] = EVEN_SHARE + (1 - EVEN_SHARE) * levels / levels.mean()
    return weights


def _null_weight(log_p: Floats, weights: Float64) -> float:
    """Storey's estimate of the null rows' total weight, from the p-values over a half."""
    return float(min(2 * (weights[log_p > np.log(0.5)].sum() + weights.max()), weights.sum()))
