"""The power benchmark in small: the whole pipeline on a few seeded data sets."""

import pandas as pd
import pytest

from power.gene_tests import GENE_TESTS
from power.measure import QUICK, measure
from power.scenarios import SCENARIOS, simulated
from power.summary import false_share

NULL_SCENARIOS = [name for name in SCENARIOS if name.startswith("null-")]


def measured(scenario, data, folder, seeds, **settings):
    records = [
        record
        for seed in seeds
        for record in measure(scenario(data, folder, seed), **QUICK | settings, seed=seed)
    ]
    return dict(list(pd.DataFrame(records).groupby("method")))


def test_without_an_effect_few_data_sets_select_anything(data, tmp_path):
    combined = pd.concat(
        measured(SCENARIOS[name], data, tmp_path, (21, 22))["combined"] for name in NULL_SCENARIOS
    )
    assert (combined["false"] > 0).mean() <= 0.15
    assert combined["large_in_top_50"].mean() < 0.12


def test_a_causal_pathway_doubles_the_discoveries_at_an_honest_false_share(data, tmp_path):
    def pathway(data, folder, seed):
        return simulated(
            data,
            folder,
            seed,
            people=600,
            genes=3000,
            heritability=0.75,
            median_sites=6,
            trait_type="quantitative",
        )

    methods = measured(pathway, data, tmp_path, range(21, 41))
    combined, totals = methods["combined"], methods["combined"].sum(numeric_only=True)
    assert totals["true"] >= 2 * max(methods[test]["true"].sum() for test in GENE_TESTS)
    assert false_share(combined).mean() <= 0.13
    # Among so few false genes, one more is within chance.
    assert totals["false_large"] <= 2.5 * totals["false_large_by_chance"] + 1
    assert totals["false_hubs"] <= 2.5 * totals["false_hubs_by_chance"] + 1


def test_under_real_ld_one_association_is_one_locus(data, tmp_path):
    combined = measured(SCENARIOS["real-ld"], data, tmp_path, (21, 22, 23))["combined"]
    assert combined["true"].mean() >= 4
    assert false_share(combined).mean() <= 0.13


@pytest.mark.parametrize("signals", ["bws", "ows,bws"])
def test_null_genes_stay_unselected_when_strong_genes_fill_the_grid(data, tmp_path, signals):
    def strong(data, folder, seed):
        return simulated(
            data,
            folder,
            seed,
            causal="scattered",
            people=500,
            genes=1000,
            causal_genes=12,
            heritability=0.9,
            median_sites=1,
            trait_type="quantitative",
        )

    settings = {"replicates": 200, "model_size": 10, "alphas": (1,)}
    methods = measured(strong, data, tmp_path, (21,), signals=signals, **settings)
    for name, records in methods.items():
        if name not in GENE_TESTS:
            assert records["true"].item() >= 6
            assert records["false"].item() <= 2
