"""What every selector does, in the order of the stages plan, fit and reduce.

A row is one fit of the trait: the first is to everyone's, and a selector may add more.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np
from scipy import sparse

from genesift.arrays import Float32, Float64, Floats, Ints
from genesift.methods.selection.batch import Batch
from genesift.methods.selection.sampling import assign_folds
from genesift.methods.signals.codes import Codes
from genesift.methods.trait.covariate_fit import fit_covariates
from genesift.methods.trait.response import Response
from genesift.settings.method import MethodOptions

# A signal's codes, some genes at a time.
LoadCodes = Callable[[str], Iterable[Codes]]


@dataclass(frozen=True)
class Fitting:
    """The trait as the fits see it, its covariate-only `residual`, and the genes' network."""

    response: Response
    residual: Float64
    folds: Ints
    adjacency: sparse.csr_array

    @classmethod
    def of(
        cls, response: Response, seed: int, adjacency: sparse.csr_array | None = None
    ) -> "Fitting":
        adjacency = sparse.csr_array((0, 0)) if adjacency is None else adjacency
        if not response.binary:
            # The quadratic penalty would otherwise depend on the trait's units.
            spread = fit_covariates(response).residual.std()
            response = replace(response, y=(response.y - np.median(response.y)) / spread)
        residual = fit_covariates(response).residual
        return cls(response, residual, assign_folds(response, seed), adjacency)


@dataclass(frozen=True)
class Marginals:
    """What is known of genes one by one: their signals' `z` [genes, signals], and their prior.

    `site_z` is [sites, rows], and empty for a selector that does not screen.
    """

    z: Floats
    log_odds: Floats
    locus_log_p: Floats
    site_z: Floats
    site_genes: Ints


@dataclass(frozen=True)
class Setup:
    """One signal's grid [α, λ]. Each selector's own kind adds arrays whose last axis is genes."""

    lambdas: Float64


S = TypeVar("S", bound=Setup)


@dataclass(frozen=True)
class FitSums:
    """Sums over replicates: `values` [genes, grid points], converged `fits`, held-out `loss`."""

    values: sparse.csr_array
    fits: Ints
    loss: Float64

    def unconverged(self, replicates: int) -> int:
        return int((replicates - self.fits).sum())

    def __add__(self, other: "FitSums") -> "FitSums":
        return FitSums(self.values + other.values, self.fits + other.fits, self.loss + other.loss)


@dataclass(frozen=True)
class Selection:
    """Each gene's `score` and `probability`, and the `paths` [genes, grid points] behind them."""

    score: Float64
    probability: Float64
    paths: Float32


class Selector(ABC, Generic[S]):
    setup_type: type[S]
    # Otherwise its setup loads the signals.
    screens_sites = False

    def __init__(self, options: MethodOptions) -> None:
        self.options = options

    @property
    @abstractmethod
    def replicates(self) -> list[int]:
        """How many replicates each row has."""

    def fits_read_signals(self, counts: Mapping[str, int]) -> bool:
        """In a study with these counts of samples. Otherwise the setup has all that they need."""
        return True

    def signal_row(self, row: int) -> int:
        """The row whose signals serve `row`."""
        return 0

    @property
    def signal_rows(self) -> list[int]:
        return sorted({self.signal_row(row) for row in range(len(self.replicates))})

    def residual_rows(self, residual: Floats, folds: Ints) -> Floats:
        """What weights the sites, for each of `signal_rows`."""
        return residual[None]

    @abstractmethod
    def set_up(self, fitting: Fitting, marginals: Marginals, load: LoadCodes) -> dict[str, S]: ...

    @abstractmethod
    def fit(self, fitting: Fitting, setup: S, codes: Codes, batch: Batch) -> FitSums: ...

    @abstractmethod
    def select(self, sums: Sequence[FitSums]) -> Selection:
        """From one signal's sums, a row each."""
