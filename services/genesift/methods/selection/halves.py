"""One half-sample as the solver gets it: its people, or only their summed scores."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import sparse

from genesift.arrays import Bools, Float32, Float64
from genesift.methods.solver import Penalty, entry_threshold, solve_grid
from genesift.methods.solver.quadratic import Correlations, solve_quadratic
from genesift.methods.trait.covariate_fit import CovariateFit
from genesift.methods.trait.response import Response


class Half(Protocol):
    def entry_threshold(self) -> float: ...

    def solve(self, alphas: Float64, lambdas: Float64) -> tuple[sparse.csr_array, Bools]:
        """The coefficients [points, genes], and whether each point converged."""


@dataclass(frozen=True)
class ExactHalf:
    signals: Float32
    response: Response
    penalty: Penalty
    null: CovariateFit | None = None

    def entry_threshold(self) -> float:
        return entry_threshold(self.signals, self.response, self.penalty)

    def solve(self, alphas: Float64, lambdas: Float64) -> tuple[sparse.csr_array, Bools]:
        fit = solve_grid(self.signals, self.response, self.penalty, alphas, lambdas, null=self.null)
        return fit.coef, fit.converged


@dataclass(frozen=True)
class SummedHalf:
    gradient: Float32
    curvature: float
    correlations: Correlations
    penalty: Penalty

    def entry_threshold(self) -> float:
        return float(np.max(self.penalty.demand(self.gradient), initial=0))

    def solve(self, alphas: Float64, lambdas: Float64) -> tuple[sparse.csr_array, Bools]:
        loss = self.gradient, self.curvature, self.correlations
        return solve_quadratic(*loss, self.penalty, alphas, lambdas)
