"""At every grid point the optimality conditions hold within 1% of λα, in float64."""

import numpy as np
import pandas as pd
import pytest
from bed_reader import open_bed

from genesift import fit_grid
from genesift.methods.kernels.products import dot_rows
from genesift.methods.solver import screening
from methods.solver.oracles import kkt_violations
from methods.solver.problems import (
    FAMILIES,
    plain_problem,
    random_network,
    trait,
    with_every_option,
    with_grid,
)

pytestmark = pytest.mark.filterwarnings("error")
every_family = pytest.mark.parametrize("family", FAMILIES)


def assert_optimal(problem, within=0.01, **options):
    fit = fit_grid(**problem, **options)
    assert fit.converged.all()
    assert kkt_violations(fit, **problem).max() <= within
    return fit


def test_the_check_sees_a_missing_network_term():
    problem = with_grid(plain_problem(0))
    assert kkt_violations(fit_grid(**problem | {"adjacency": None}), **problem).max() > 0.2


@every_family
@pytest.mark.parametrize("nonnegative", [False, True])
def test_every_option(family, nonnegative):
    problem = with_every_option(plain_problem(1, family=family, correlation=0.5), 1, nonnegative)
    assert assert_optimal(with_grid(problem, points=100)).coef[[-1]].nnz > 20


@every_family
@pytest.mark.parametrize("correlation", [0.9, 0.9999])
def test_correlated_genes(family, correlation):
    assert_optimal(with_grid(plain_problem(2, genes=400, family=family, correlation=correlation)))


@every_family
def test_genes_that_all_share_a_few_factors(family):
    rng = np.random.default_rng(3)
    signals = rng.normal(size=(150, 3)) @ rng.normal(size=(3, 500)) + rng.normal(0, 0.3, (150, 500))
    assert_optimal(with_grid({"signals": signals} | trait(rng, signals, family), depth=0.01))


@every_family
@pytest.mark.parametrize("nonnegative", [False, True])
def test_identical_and_constant_genes(family, nonnegative):
    problem = with_every_option(plain_problem(4, genes=300, family=family), 4, nonnegative)
    signals = problem["signals"]
    signals[:, 20:200] = signals[:, np.random.default_rng(4).integers(20, size=180)]
    signals[:, 200:220] = -3 * signals[:, :20]
    # Gene 0 is the network's largest hub, so its neighbours pull on it.
    signals[:, [0, 250]] = 0.1
    assert assert_optimal(with_grid(problem)).coef[:, [0, 250]].nnz == 0


@every_family
def test_far_more_genes_than_samples(family):
    assert_optimal(with_grid(plain_problem(5, samples=60, genes=5000, family=family)))


@pytest.mark.parametrize("outlier_size", [500, 1e8])
def test_gross_outliers(outlier_size):
    problem = plain_problem(5, 400, 150, "huber", outlier_size=outlier_size)
    assert_optimal(with_grid(problem))


def test_outliers_that_the_genes_can_fit():
    assert_optimal(with_grid(plain_problem(5, 40, 300, "huber", outlier_size=500), depth=0.01))


@every_family
@pytest.mark.parametrize("correlation", [0, 0.9])
def test_genes_cleared_by_the_error_bound(family, correlation, monkeypatch):
    problem = with_every_option(plain_problem(19, 400, 3000, family, correlation), 19, True)
    problem, rows_read = with_grid(problem, depth=0.4, points=100), []

    def counting(x, rows, *arguments):
        rows_read.append(len(rows) * (x.shape == (3000, 400)))
        dot_rows(x, rows, *arguments)

    monkeypatch.setattr(screening, "dot_rows", counting)
    assert_optimal(problem)
    # Without the bound, each of at least 25 blocks would read nearly every gene.
    assert 0 < sum(rows_read) < 12 * 3000


def test_100_cases_against_900():
    problem = plain_problem(6, samples=1000, genes=600, case_share=0.1)
    assert problem["y"].sum() == 100
    assert_optimal(with_grid(problem, points=100))


def test_rare_variants_and_few_cases():
    rng = np.random.default_rng(7)
    signals = (rng.random((600, 500)) < 0.004).astype(np.float32)
    assert_optimal(with_grid({"signals": signals} | trait(rng, signals, case_share=0.03), 0.01))


def test_many_samples_sorted_by_status():
    problem = plain_problem(8, samples=30_000, genes=40, effect=0.1)
    order = np.argsort(problem["y"])
    problem |= {"signals": problem["signals"][order], "y": problem["y"][order]}
    assert_optimal(with_grid(problem, depth=0.01))


@pytest.mark.parametrize("family", ["binomial", "conditional"])
@pytest.mark.parametrize("depth", [1e-2, 1e-5])
def test_a_gene_that_separates(family, depth):
    problem = plain_problem(9, family=family)
    problem["signals"][:, 7] = problem["y"] + np.random.default_rng(9).uniform(0, 0.5, 150)
    assert assert_optimal(with_grid(problem, depth)).coef[-1, 7] > 5


def test_genes_that_separate_together():
    assert_optimal(with_grid(plain_problem(10, samples=80, genes=200, effect=5), depth=1e-3))


@pytest.mark.parametrize("family", ["binomial", "conditional"])
def test_a_covariate_that_separates_some_samples(family):
    problem = plain_problem(11, family=family)
    batch = (problem["y"] == 0) & (np.arange(150) < 60)
    fit = assert_optimal(with_grid(problem | {"covariates": batch[:, None].astype(float)}))
    assert fit.coef.nnz > 0


def test_a_covariate_that_separates_all_samples_leaves_nothing_to_select():
    problem = with_grid(plain_problem(12))
    assert assert_optimal(problem | {"covariates": problem["y"][:, None]}).coef.nnz == 0


@every_family
def test_constant_and_redundant_covariates(family):
    problem = plain_problem(13, family=family)
    fractions = np.random.default_rng(13).dirichlet(np.ones(4), 150)
    extra = [np.full(150, 0.1), np.zeros(150), 1e6 * fractions[:, 0], problem["signals"][:, 3]]
    if family == "conditional":
        extra.append(0.1 * problem["sets"])
    fit = assert_optimal(with_grid(problem | {"covariates": np.column_stack([*extra, fractions])}))
    assert not fit.covariate_coef[:, :2].any()
    assert fit.coef[-1, 3] == 0


@every_family
@pytest.mark.parametrize("steps", [[0.01], [3, 2], [1, 0.2, 0.2, 0.199, 0.003]])
def test_grids_that_are_not_smooth_paths(family, steps):
    problem = with_grid(plain_problem(14, genes=900, family=family, correlation=0.7))
    assert_optimal(problem | {"lambdas": problem["lambdas"][:, :1] * steps})


@every_family
def test_a_finer_tolerance_is_kept(family):
    problem = with_every_option(plain_problem(15, family=family, correlation=0.8), 15, False)
    assert_optimal(with_grid(problem, points=10), within=1.2e-4, tolerance=1e-4)


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_extreme_units(scale):
    problem = plain_problem(16, family="gaussian")
    problem |= {"signals": problem["signals"] / scale, "y": problem["y"] * scale}
    lambdas = with_grid(plain_problem(16, family="gaussian"), alphas=[1.0])["lambdas"] * scale
    assert assert_optimal(problem | {"alphas": [1.0], "lambdas": lambdas}).coef.nnz > 100


@pytest.mark.parametrize("seed", range(60))
def test_random_problems(seed):
    assert_optimal(random_problem(seed))


def random_problem(seed):
    rng = np.random.default_rng([17, seed])
    problem = plain_problem(
        seed,
        samples=rng.choice([12, 41, 130, 300]),
        genes=rng.choice([2, 7, 90, 700]),
        family=rng.choice(FAMILIES),
        correlation=rng.choice([0, 0.6, 0.99]),
        effect=rng.choice([0, 0.5, 4]),
        case_share=rng.choice([0.1, 0.5]),
    )
    if rng.random() < 0.4:
        cuts = np.quantile(problem["signals"], rng.choice([0.5, 0.97]), axis=0)
        problem["signals"] = (problem["signals"] > cuts).astype(float)
    if rng.random() < 0.6:
        problem = with_every_option(problem, seed, rng.random() < 0.5)
    alphas = rng.choice([0.001, 0.01, 0.1, 0.5, 0.99, 1.0], rng.integers(1, 5))
    return with_grid(problem, rng.choice([0.5, 0.05, 0.01]), rng.choice([2, 9, 50]), alphas)


@pytest.mark.parametrize("nonnegative", [False, True])
def test_related_mice_with_one_huge_effect(data, nonnegative):
    folder = data / "mouse_hs"
    with open_bed(folder / "mouse_hs1940.bed") as bed:
        albino = pd.read_csv(folder / "pheno.tsv", sep="\t", index_col="IID")["albino"][bed.iid]
        rows = np.flatnonzero(albino.notna())[::2]
        signals = np.nan_to_num(bed.read(np.s_[rows, np.isin(bed.chromosome, ["6", "7", "8"])]))
    problem = {
        "signals": signals,
        "y": (albino.to_numpy()[rows] == albino.max()).astype(float),
        "adjacency": random_network(np.random.default_rng(18), signals.shape[1]),
        "nonnegative": nonnegative,
    }
    assert_optimal(with_grid(problem, depth=0.01, points=100))
