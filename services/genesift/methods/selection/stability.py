"""Stability selection under the network penalty (Cao et al. 2022)."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from genesift.arrays import Float32, Floats
from genesift.errors import InputError
from genesift.methods.selection.batch import Batch
from genesift.methods.selection.halves import ExactHalf, Half, SummedHalf
from genesift.methods.selection.pilot import choose_lambdas, default_model_size, pilot_model_size
from genesift.methods.selection.sampling import Sampler, in_pools, is_large
from genesift.methods.selection.selector import (
    FitSums,
    Fitting,
    LoadCodes,
    Marginals,
    Selection,
    Selector,
    Setup,
)
from genesift.methods.selection.separation import HalfSample, unseparated_half_sample
from genesift.methods.selection.signs import regression_signs, signs_of
from genesift.methods.selection.summed_scores import Leading, summed_scores
from genesift.methods.signals.codes import Codes, decode, joined
from genesift.methods.solver import Penalty
from genesift.methods.solver.quadratic import Correlations
from genesift.methods.trait.kinds import trait_of

# Beyond any real replicate, so that the pilot is a half-sample of its own.
_PILOT_REPLICATE = 2**30


def l1_factors(log_odds: Floats) -> Float32:
    """A gene enters when its z passes its factor, and is worth it when z²/2 passes −log prior."""
    cost = np.logaddexp(0, -log_odds)
    return np.asarray(np.sqrt(cost / cost.mean()), np.float32)


@dataclass(frozen=True)
class PenaltySetup(Setup):
    """All but the first two have no rows unless the cohort is large."""

    signs: NDArray[np.int8]
    l1_factors: Float32
    gradients: Float32
    """[replicates, genes]"""
    curvature: Float32
    """[1, genes], the same for all."""
    loadings: Float32
    tiles: Float32

    @classmethod
    def exact(cls, l1_factors: Float32) -> "PenaltySetup":
        none, signs = np.empty((0, len(l1_factors)), np.float32), np.ones(len(l1_factors), np.int8)
        return cls(np.empty(0), signs, l1_factors, none, none, none, none)

    @cached_property
    def correlations(self) -> Correlations:
        return Correlations(*map(np.ascontiguousarray, (self.loadings.T, self.tiles.T)))

    def summed_half(self, row: int, penalty: Penalty) -> Half:
        gradient, curvature = self.gradients[row].copy(), float(self.curvature[0, 0])
        return SummedHalf(gradient, curvature, self.correlations, penalty)


class StabilitySelector(Selector[PenaltySetup]):
    setup_type = PenaltySetup

    @property
    def replicates(self) -> list[int]:
        return [self.options.replicates] if self.options.replicates else []

    def fits_read_signals(self, counts: Mapping[str, int]) -> bool:
        return not is_large(counts, self.options.controls_per_case)

    def set_up(
        self, fitting: Fitting, marginals: Marginals, load: LoadCodes
    ) -> dict[str, PenaltySetup]:
        options, genes = self.options, len(marginals.log_odds)
        factors = l1_factors(np.zeros(genes) if options.penalty == "plain" else marginals.log_odds)
        if not (half := unseparated_half_sample(fitting.response, options, _PILOT_REPLICATE)):
            raise InputError(
                "The covariates predict the trait without error in every half-sample tried "
                "(separation). Use fewer --covariates or --pcs."
            )
        wanted = options.model_size or default_model_size(marginals.locus_log_p)
        size = pilot_model_size(genes, half.response, wanted)
        setups: dict[str, PenaltySetup] = {}
        for signal, z in zip(options.signals, marginals.z.T, strict=True):
            setup, stream = PenaltySetup.exact(factors), partial(load, signal)
            if self.fits_read_signals(fitting.response.counts):
                setup, pilot = self._exact_pilot(fitting, signal, setup, stream(), half)
            else:
                leading = Leading.of(z, self._penalty(fitting, signal, setup).demand(z), size)
                setup, pilot = self._summed_pilot(fitting, signal, setup, stream, half, leading)
            lambdas = choose_lambdas(pilot, half.response, options.alphas, options.lambdas, size)
            setups[signal] = replace(setup, lambdas=lambdas)
            del pilot  # Two signals need never be in memory together.
        return setups

    def _needs_signs(self, fitting: Fitting, signal: str) -> bool:
        return bool(fitting.adjacency.nnz) and not self.options.is_nonnegative(signal)

    def _exact_pilot(
        self,
        fitting: Fitting,
        signal: str,
        setup: PenaltySetup,
        blocks: Iterable[Codes],
        half: HalfSample,
    ) -> tuple[PenaltySetup, Half]:
        codes = joined(blocks, len(setup.signs), len(fitting.residual))
        if self._needs_signs(fitting, signal):
            setup = replace(setup, signs=regression_signs(codes, fitting.residual[None])[0])
        penalty = self._penalty(fitting, signal, setup)
        return setup, ExactHalf(decode(codes, half.samples), half.response, penalty, half.null)

    def _summed_pilot(
        self,
        fitting: Fitting,
        signal: str,
        setup: PenaltySetup,
        stream: Callable[[], Iterable[Codes]],
        half: HalfSample,
        leading: Leading,
    ) -> tuple[PenaltySetup, Half]:
        options, response, trait = self.options, fitting.response, trait_of(half.response)
        sampler = Sampler(in_pools(response, options.seed), options.seed, options.controls_per_case)
        replicates = [*range(options.replicates), _PILOT_REPLICATE]
        gradients, found = summed_scores(response, sampler, replicates, leading, stream)
        curvature = np.full_like(gradients[:1], trait.slope * trait.variances.mean())
        setup = replace(setup, gradients=gradients, curvature=curvature)
        setup = replace(setup, loadings=found.loadings.T, tiles=found.tiles.T)
        if self._needs_signs(fitting, signal):
            mean = gradients.mean(axis=0, keepdims=True)
            signs = signs_of(lambda v: found.times(sparse.csr_array(v)), mean, len(response.y))
            setup = replace(setup, signs=signs[0])
        return setup, setup.summed_half(-1, self._penalty(fitting, signal, setup))

    def fit(self, fitting: Fitting, setup: PenaltySetup, codes: Codes, batch: Batch) -> FitSums:
        """How often each gene is chosen at each grid point, among the fits that converge there."""
        counts = np.zeros((len(setup.signs), setup.lambdas.size), np.float32)
        fits = np.zeros(setup.lambdas.size, np.int64)
        for half in self._halves(fitting, setup, codes, batch):
            coef, converged = half.solve(np.array(self.options.alphas), setup.lambdas)
            points, genes = coef.nonzero()
            counts[genes, points] += converged[points]
            fits += converged
        return FitSums(sparse.csr_array(counts), fits, np.empty(0))

    def _halves(
        self, fitting: Fitting, setup: PenaltySetup, codes: Codes, batch: Batch
    ) -> Iterator[Half]:
        penalty, signals = self._penalty(fitting, batch.signal, setup), None
        for replicate in range(batch.first, batch.stop):
            if len(setup.gradients):
                yield setup.summed_half(replicate, penalty)
            # A replicate without a half-sample counts as fits that did not converge.
            elif half := unseparated_half_sample(fitting.response, self.options, replicate):
                signals = decode(codes, half.samples, out=signals)
                yield ExactHalf(signals, half.response, penalty, half.null)

    def select(self, sums: Sequence[FitSums]) -> Selection:
        """The paper's probability is the highest frequency. Their mean does not saturate."""
        frequencies = sums[0].values.toarray() / np.maximum(sums[0].fits, 1)
        return Selection(
            frequencies.mean(axis=1), frequencies.max(axis=1), frequencies.astype(np.float32)
        )

    def _penalty(self, fitting: Fitting, signal: str, setup: PenaltySetup) -> Penalty:
        adjacency = fitting.adjacency
        return Penalty.build(
            adjacency.shape[0],
            adjacency if adjacency.nnz else None,
            signs=setup.signs,
            l1_factors=setup.l1_factors,
            nonnegative=self.options.is_nonnegative(signal),
        )
