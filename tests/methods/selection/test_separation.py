"""Covariates that separate half-samples, though not the cohort."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from bed_reader import to_bed
from scipy import sparse
from scipy.optimize import linprog

from genesift import InputError, select_genes
from genesift.methods.selection.batch import Batch
from genesift.methods.selection.halves import ExactHalf
from genesift.methods.selection.pilot import choose_lambdas
from genesift.methods.selection.registry import selector_for
from genesift.methods.selection.sampling import half_sample, half_sample_size
from genesift.methods.selection.selector import Fitting
from genesift.methods.selection.separation import (
    HalfSample,
    settle_controls_per_case,
    unseparated_half_sample,
)
from genesift.methods.selection.stability import PenaltySetup
from genesift.methods.signals.codes import decode, encode
from genesift.methods.solver import Penalty
from genesift.methods.trait.response import Response
from genesift.settings.method import MethodOptions
from genesift.stages import run_stage

DEFAULTS = MethodOptions.parse({})


def response_of(cases, controls, covariates, matched=False):
    y = (np.arange(cases + controls) < cases).astype(float)
    columns = np.random.default_rng(1).normal(size=(len(y), covariates))
    if matched:
        return Response(y, "conditional", columns, np.arange(len(y)) % cases)
    return Response(y, "binomial", columns)


def has_a_separating_plane(response):
    if response.sets is None:
        rows = np.c_[np.ones(len(response.y)), response.covariates] * (2 * response.y - 1)[:, None]
    else:
        case, control = np.nonzero(
            np.equal.outer(response.sets, response.sets) & np.greater.outer(response.y, response.y)
        )
        rows = response.covariates[case] - response.covariates[control]
    return linprog(np.zeros(rows.shape[1]), -rows, -np.ones(len(rows)), bounds=(None, None)).success


@pytest.mark.parametrize("design", [(10, 100, 16), (24, 24, 10), (24, 48, 8, True)])
def test_separation_agrees_with_a_linear_program_and_is_drawn_again(design):
    response, found = response_of(*design), []
    for replicate in range(30):
        first = HalfSample.of(response, half_sample(response, 1, replicate, 10))
        assert first.separated == has_a_separating_plane(first.response)
        used = unseparated_half_sample(response, DEFAULTS, replicate)
        assert not has_a_separating_plane(used.response)
        assert np.array_equal(used.samples, first.samples) != first.separated
        found.append(first.separated)
    assert 0 < sum(found) < 30


def test_a_category_without_cases_does_not_spoil_a_half_sample():
    y = response_of(20, 200, 0).y
    half = HalfSample.of(
        Response(y, "binomial", (np.arange(220) > 99)[:, None] * 1.0), np.arange(220)
    )
    assert half.null.separated and not half.separated


def test_a_half_sample_with_one_trait_value_is_drawn_again():
    response = Response(np.r_[1.0, 2, np.zeros(38)], "gaussian", np.empty((40, 0)))
    halves = [unseparated_half_sample(response, DEFAULTS, replicate) for replicate in range(20)]
    assert all(half.response.y.any() for half in halves)


def test_a_replicate_that_stays_separated_is_no_fit():
    fitting = Fitting.of(response_of(20, 20, 19), 1, sparse.csr_array((5, 5)))
    codes = encode(np.random.default_rng(2).normal(size=(5, 40)).astype(np.float32))
    setup = replace(PenaltySetup.exact(np.ones(5, np.float32)), lambdas=np.full((6, 2), 0.1))
    sums = selector_for(DEFAULTS).fit(fitting, setup, codes, Batch("bws", 0, 0, 2))
    assert sums.unconverged(2) == 24


def test_a_negligible_entry_does_not_set_the_grid():
    response = response_of(50, 50, 0)
    x = decode(encode(np.tile(np.float32([1, -1]), (1, 50))))
    x[0, 0] += 1e-4
    lambdas = choose_lambdas(ExactHalf(x, response, Penalty.build(1)), response, [1.0], 5, 1)
    assert lambdas[0, 0] == pytest.approx(3 * 0.5 / 10)


@pytest.mark.parametrize("design", [(100, 3000, 12), (60, 60, 5), (100, 200, 10, True)])
def test_an_ordinary_study_keeps_its_limit(design):
    assert settle_controls_per_case(response_of(*design), DEFAULTS) == (10, [])


@pytest.mark.parametrize(
    ("design", "options", "mend"),
    [
        ((20, 20, 12), {}, "--pcs.$"),
        ((20, 20, 8, True), {}, "--pcs.$"),
        ((20, 2000, 20), {"controls_per_case": 2}, "higher --controls-per-case"),
    ],
)
def test_mostly_separated_half_samples_are_refused(design, options, mend):
    response = response_of(*design)
    with pytest.raises(InputError, match=mend):
        settle_controls_per_case(response, MethodOptions.parse(options))
    assert settle_controls_per_case(response, MethodOptions.parse({"selector": "gbpls1"})) == (
        10,
        [],
    )


@pytest.mark.parametrize("limit", [0, 2.5, 10])
@pytest.mark.parametrize(("cases", "controls"), [(41, 261), (11, 3000), (300, 51)])
def test_the_size_follows_from_the_counts(cases, controls, limit):
    counts = {"samples": cases + controls, "cases": cases, "controls": controls}
    drawn = half_sample(response_of(cases, controls, 0), 1, 0, limit)
    assert half_sample_size(counts, limit) == len(drawn)
    for others in ({"samples": cases + controls}, counts | {"matched_sets": cases}):
        assert half_sample_size(others, limit) == (cases + controls) // 2


def few_cases(folder, cases, covariates):
    """3,000 people and 200 genes, of which G0, G10 and G20 decide who is a case."""
    rng, people = np.random.default_rng(1), [f"P{number}" for number in range(3000)]
    calls = rng.binomial(2, 0.3, (3000, 600)).astype(np.float32)
    places = {"chromosome": ["1"] * 600, "bp_position": 50 + 100_000 * np.arange(600)}
    to_bed(folder / "calls.bed", calls, places | {"iid": people})
    genes = (f"1\t{300_000 * g + 1}\t{300_000 * g + 299_000}\tG{g}\n" for g in range(200))
    (folder / "genes.glist").write_text("".join(genes))
    table = pd.DataFrame(rng.normal(size=(3000, covariates))).add_prefix("c")
    risk = calls[:, [0, 30, 60]].sum(axis=1) + rng.normal(0, 0.3, 3000)
    trait = (risk >= np.sort(risk)[-cases]).astype(int)
    table.assign(IID=people, trait=trait).to_csv(folder / "people.tsv", sep="\t", index=False)
    return {
        "genotypes": folder / "calls.bed",
        "genes": folder / "genes.glist",
        "phenotypes": folder / "people.tsv",
        "trait": "trait",
        "covariates": list(table),
        "pcs": 0,
        "signals": "ows",
    }


def test_few_cases_get_more_controls_and_the_right_genes(tmp_path):
    quick = {"replicates": 8, "lambdas": 10, "threads": 1}
    folders = {"outdir": tmp_path / "out", "workdir": tmp_path / "work"}
    genes = select_genes(**few_cases(tmp_path, 20, 30), **quick, **folders)
    genes = genes.drop_duplicates("locus")
    assert set(genes["gene"][:3]) == {"G0", "G10", "G20"} and genes["selected"][:3].all()
    record = json.loads((tmp_path / "out/run.json").read_text())
    assert record["counts"]["unconverged_fits"] == 0
    assert f"raised from 10 to {record['settings']['controls_per_case']:g}," in record["notes"][-1]


def test_too_few_cases_are_refused_at_ingest(tmp_path):
    with pytest.raises(
        InputError, match="20 cases and 2,980 controls are too few for 80 covariate"
    ):
        run_stage("ingest", few_cases(tmp_path, 20, 80) | {"work": tmp_path / "work"})
