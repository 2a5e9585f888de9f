"""A large cohort's fits from summed scores, against the exact likelihood on the same people."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from genesift.methods.selection.batch import Batch
from genesift.methods.selection.sampling import in_pools, is_large
from genesift.methods.selection.selector import Fitting, Marginals
from genesift.methods.selection.stability import PenaltySetup, StabilitySelector
from genesift.methods.signals.codes import decode, encode, marginal_z
from genesift.methods.solver import Penalty, solve_grid
from genesift.methods.solver.quadratic import Correlations, solve_quadratic
from genesift.methods.standardise import standardise
from genesift.methods.trait.response import Response
from genesift.settings.method import MethodOptions

PEOPLE, GENES, REPLICATES = 12_000, 300, 16


def network(rng, genes):
    edges = sparse.random_array((genes, genes), density=2 / genes, rng=rng) > 0
    return sparse.csr_array(edges + edges.T, dtype=float)


@pytest.mark.parametrize("nonnegative", [False, True])
def test_a_quadratic_loss_gives_the_least_squares_fit(nonnegative):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(60, 400)) + rng.normal(size=(20, 400)).repeat(3, axis=0)
    x[7] = x[6]
    # The second of these shows only beside the first, so it is no candidate at the start.
    x[31] = x[30] + 0.8 * rng.normal(size=400)
    x = standardise(x).x
    y = x[6] + 2 * x[30] - 1.7 * x[31] + rng.normal(size=400)
    penalty = Penalty.build(60, network(rng, 60), nonnegative=nonnegative)
    alphas = np.array([0.2, 0.9])
    lambdas = np.geomspace(1, 0.15, 8) / alphas[:, None]
    exact = solve_grid(x, Response(y, "gaussian", np.empty((400, 0))), penalty, alphas, lambdas)
    correlations = Correlations(x / 20, np.zeros((60, 8), np.float32))
    coef, converged = solve_quadratic(x @ y / 100, 4, correlations, penalty, alphas, 4 * lambdas)
    assert converged.all() and (nonnegative or coef[:, [31]].nnz)
    np.testing.assert_allclose(coef.toarray(), exact.coef.toarray(), atol=0.02)


def study(family, case_share, major):
    rng = np.random.default_rng(2)
    x = rng.standard_normal((GENES, PEOPLE), "f")
    x[:200] += rng.standard_normal((50, PEOPLE), "f").repeat(4, axis=0)
    x[250:] = rng.random((50, PEOPLE)) < 0.005
    age = rng.normal(size=PEOPLE)
    # Adjusted for covariates, a signal varies a little even without its few carriers.
    x[275:] = (rng.random((25, PEOPLE)) < 3 / PEOPLE) + rng.normal(0, 5e-4, (25, PEOPLE))
    codes = encode(x)
    predictor = 0.05 * rng.choice([-1, 1], 20) @ x[::15] + major * x[101] + 0.7 * age
    y, sets, times = predictor + rng.normal(size=PEOPLE), None, None
    if family in ("binomial", "cox"):
        y = 1.0 * (rng.random(PEOPLE) < expit(2 * predictor + np.log(case_share)))
        times = rng.exponential(size=PEOPLE) if family == "cox" else None
    if family == "conditional":
        sets, urgency = np.arange(PEOPLE) // 3, 2 * predictor + rng.gumbel(size=PEOPLE)
        y = 1.0 * (urgency == urgency.reshape(-1, 3).max(axis=1)[sets])
    response = Response(y, family, age[:, None], sets, times=times)
    return codes, Fitting.of(response, 1, network(rng, GENES))


@pytest.mark.parametrize(
    ("family", "case_share", "major", "limit"),
    [
        ("gaussian", 0, 0, 10),
        ("gaussian", 0, 0.5, 10),
        ("huber", 0, 0, 10),
        ("binomial", 1, 0.3, 10),
        ("binomial", 0.21, 0, 2),
        ("cox", 0.2, 0, 10),
        ("conditional", 0, 0, 10),
    ],
)
def test_scores_are_those_of_the_exact_fits(family, case_share, major, limit):
    codes, fitting = study(family, case_share, major)
    assert is_large(fitting.response.counts, limit)
    options = {"alphas": (0.1, 1), "lambdas": 16, "model_size": 40, "controls_per_case": limit}
    selector = StabilitySelector(MethodOptions(signals=("bws",), replicates=REPLICATES, **options))
    z = marginal_z(decode(codes), fitting.residual)[:, None]
    marginals = Marginals(z, np.zeros(GENES), np.zeros(0), np.zeros((0, 1)), np.zeros(0, int))
    setup = selector.set_up(fitting, marginals, lambda _: np.array_split(codes, 7))["bws"]
    exact = replace(PenaltySetup.exact(setup.l1_factors), lambdas=setup.lambdas, signs=setup.signs)
    pooled = replace(fitting, response=in_pools(fitting.response, selector.options.seed))

    def scores(setup, first=0):
        batch = Batch("bws", 0, first, first + REPLICATES)
        return selector.select([selector.fit(pooled, setup, codes, batch)]).score

    summed, right, others = scores(setup), scores(exact), scores(exact, REPLICATES)
    assert np.corrcoef(summed, right)[0, 1] > 0.99
    assert np.linalg.norm(summed - right) < np.linalg.norm(others - right)
    assert summed.sum() == pytest.approx(right.sum(), rel=0.1)
