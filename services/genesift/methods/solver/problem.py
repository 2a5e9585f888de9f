"""What all the grid points of one data set share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from genesift.arrays import Float32, Floats, Ints
from genesift.methods.kernels.lanes import lane_array
from genesift.methods.kernels.products import dot_rows
from genesift.methods.solver.penalty import Penalty
from genesift.methods.trait.covariate_fit import CovariateFit
from genesift.methods.trait.losses import Loss, make_loss
from genesift.methods.trait.response import Response

_FINGERPRINTS = 3
# Relative to a fingerprint's spread. It allows for the rounding of copies on different scales.
_SAME_FINGERPRINT = 3e-5


@dataclass(frozen=True)
class Problem:
    x: Float32
    basis: Float32
    """The unpenalised terms, as in CovariateFit."""
    loss: Loss
    penalty: Penalty
    residual: Float32
    """The null model's, and `gradient` is each gene's there."""
    gradient: Float32
    first_twin: Ints
    """For each gene, the first gene whose signal is the same, or the same but for its sign."""

    @classmethod
    def build(cls, x: Float32, response: Response, null: CovariateFit, penalty: Penalty) -> Self:
        x = np.require(x, np.float32, "C")
        genes, samples = x.shape
        vectors, products = lane_array(samples, dtype=x.dtype), lane_array(genes, dtype=x.dtype)
        # The pass for the gradient has lanes to spare, in which fixed noise tells genes apart.
        noise = np.random.default_rng(0).standard_normal((samples, _FINGERPRINTS))
        vectors[:, 0], vectors[:, 1 : 1 + _FINGERPRINTS] = null.residual, noise * np.sqrt(samples)
        dot_rows(x, np.arange(genes), vectors, 1.0 / samples, products)
        if not np.isfinite(products).all():
            raise ValueError("The signals or the trait hold a value that is not finite.")
        fingerprints = np.abs(products[:, 1 : 1 + _FINGERPRINTS].T, order="C")
        return cls(
            x=x,
            basis=null.basis.astype(np.float32, order="C"),
            loss=make_loss(replace(response, huber_threshold=null.huber_threshold), null.predictor),
            # The network alone could otherwise pull a constant gene into the model.
            penalty=penalty.barring(fingerprints.max(axis=0) == 0),
            residual=null.residual.astype(np.float32),
            gradient=products[:, 0].copy(),
            first_twin=_first_twins(fingerprints),
        )

    @cached_property
    def entry_threshold(self) -> float:
        return float(self.penalty.demand(self.gradient).max(initial=0.0))

    def twin_starts(self, genes: Ints) -> Ints:
        """The bounds of the runs of identical coordinates: the basis, then `genes`."""
        terms, first = len(self.basis), self.first_twin[genes]
        begins = np.ones(terms + len(genes) + 1, np.bool_)
        begins[terms + 1 : -1] = first[1:] != first[:-1]
        return begins.nonzero()[0]


def _first_twins(fingerprints: Floats) -> Ints:
    """Split the genes into runs of near-equal fingerprints, by one fingerprint after another."""
    genes = np.arange(fingerprints.shape[1])
    first, runs = genes.copy(), np.zeros(len(genes))
    for fingerprint in fingerprints:
        keys = 1e3 * runs + fingerprint[genes]
        order = np.argsort(keys)
        starts = np.diff(keys[order], prepend=-np.inf, append=np.inf) > _SAME_FINGERPRINT
        shared = ~(starts[:-1] & starts[1:])
        genes, runs = genes[order][shared], np.cumsum(starts[:-1])[shared]
    if len(genes):
        heads = np.flatnonzero(np.diff(runs, prepend=-1))
        first[genes] = np.repeat(
            np.minimum.reduceat(genes, heads), np.diff(heads, append=len(genes))
        )
    return first
