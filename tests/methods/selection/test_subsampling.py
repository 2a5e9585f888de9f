import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LinearRegression, Ridge

from genesift.methods.selection.halves import ExactHalf
from genesift.methods.selection.pilot import choose_lambdas
from genesift.methods.selection.sampling import assign_folds, half_sample
from genesift.methods.selection.selector import FitSums
from genesift.methods.selection.signs import regression_signs
from genesift.methods.selection.stability import StabilitySelector
from genesift.methods.signals.codes import decode, encode
from genesift.methods.solver import Penalty, solve_grid
from genesift.methods.trait.response import Response
from genesift.settings.method import MethodOptions
from genesift.study.layout import pack_blocks

NONE = np.empty((302, 0))
STATUS = Response((np.arange(302) < 41).astype(float), "binomial", NONE)


@pytest.mark.parametrize("seed", range(5))
def test_half_samples_are_stratified_complementary_and_repeatable(seed):
    first, second, third = (half_sample(STATUS, seed, replicate) for replicate in (6, 7, 8))
    assert [(len(half), STATUS.y[half].sum()) for half in (first, second)] == [(150, 20)] * 2
    assert not set(first) & set(second)
    assert 40 < len(set(first) & set(third)) < 110
    assert np.array_equal(first, half_sample(STATUS, seed, 6))
    assert not np.array_equal(first, half_sample(STATUS, seed + 1, 6))


def test_controls_can_be_undersampled():
    half = half_sample(STATUS, 1, 0, controls_per_case=2)
    assert (len(half), STATUS.y[half].sum()) == (60, 20)


def test_matched_sets_stay_whole():
    sets = np.random.default_rng(0).permutation(302) // 2
    response = Response(STATUS.y, "conditional", NONE, sets)
    for replicate, count in (2, 75), (3, 76):
        sizes = np.bincount(sets[half_sample(response, 1, replicate)])
        assert np.bincount(sizes)[1:].tolist() == [0, count]
    folds = assign_folds(response, 1, 10)
    assert len(set(zip(sets, folds, strict=True))) == 151


@pytest.mark.parametrize("family", ["binomial", "gaussian"])
@pytest.mark.parametrize("seed", range(5))
def test_families_stay_whole_in_complementary_halves_and_in_folds(family, seed):
    families = 7 * np.random.default_rng(seed).integers(0, 120, 302)
    response = Response(STATUS.y, family, NONE, units=families)
    first, second = (half_sample(response, seed, replicate) for replicate in (4, 5))
    assert not set(first) & set(second)
    for half in (first, second):
        assert np.array_equal(np.flatnonzero(np.isin(families, families[half])), half)
        assert abs(len(half) - 151) <= np.bincount(families).max()
    folds = assign_folds(response, seed, 10)
    assert len(set(zip(families, folds, strict=True))) == len(set(families))
    assert len(set(folds)) == 10


def test_folds_are_balanced_in_status():
    folds = assign_folds(STATUS, 1, 10)
    assert np.ptp(np.bincount(folds)) == np.ptp(np.bincount(folds, STATUS.y)) == 1


@pytest.mark.parametrize(("genes", "oracle"), [(40, LinearRegression()), (500, Ridge(alpha=200))])
def test_signs_are_those_of_least_squares_or_ridge(genes, oracle):
    random = np.random.default_rng(genes)
    codes = encode((random.normal(size=(genes, 200)) + random.normal(size=200)).astype(np.float32))
    residuals = random.normal(size=(3, 200))
    coef = oracle.fit(decode(codes).T, residuals.T).coef_
    clear = np.abs(coef) > 0.05 * coef.std()
    assert np.array_equal(regression_signs(codes, residuals)[clear], np.sign(coef)[clear])


def test_the_grid_runs_from_the_first_gene_to_the_model_size():
    random = np.random.default_rng(1)
    x = decode(encode(random.normal(size=(400, 302)).astype(np.float32)))
    edges = sparse.random_array((400, 400), density=0.01, rng=random) > 0
    penalty, alphas = Penalty.build(400, (edges + edges.T).astype(float)), np.array([0.05, 1.0])
    lambdas = choose_lambdas(ExactHalf(x, STATUS, penalty), STATUS, alphas, 20, 30)
    sizes = np.diff(solve_grid(x, STATUS, penalty, alphas, lambdas).coef.indptr).reshape(2, 20)
    assert (sizes[:, 0] <= 1).all() and (sizes[:, 1] >= 1).all()
    assert ((sizes[:, -1] >= 28) & (sizes[:, -1] < 45)).all()


def test_unconverged_fits_are_not_in_the_denominator():
    sums = FitSums(sparse.csr_array([[2.0, 3, 0]]), np.array([4, 3, 0]), np.empty(0))
    selection = StabilitySelector(MethodOptions()).select([sums])
    assert (selection.probability[0], selection.score[0]) == (1, 0.5)


@pytest.mark.parametrize("seed", range(5))
def test_blocks_are_bounded_and_split_only_large_genes(seed):
    random = np.random.default_rng(seed)
    sizes = random.integers(1, 40, 60)
    genes = np.repeat(np.arange(60), sizes)
    sites = np.concatenate([5 * gene + np.arange(size) for gene, size in enumerate(sizes)])
    blocks = pack_blocks(genes, sites, 16)
    assert (np.diff(blocks) >= 0).all()
    assert max(len(set(sites[blocks == block])) for block in set(blocks)) <= 16
    assert [len(set(blocks[genes == gene])) for gene in range(60)] == (-(-sizes // 16)).tolist()
