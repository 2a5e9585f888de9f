"""Run the pipeline and the gene tests on one data set, and count what each found."""

import time
from typing import Any

import numpy as np
import pandas as pd

import genesift
from power.data_sets import DataSet
from power.gene_tests import gene_test_p_values, ranked_by_test

FDR = 0.1
LOCUS_REACH = 500_000
# Ranks and q-values do not rest on the half-sample fits.
QUICK: dict[str, Any] = {"replicates": 0}


def measure(data_set: DataSet, **settings: Any) -> list[dict[str, Any]]:
    """One record for each signal and gene test."""
    started = time.process_time()
    table = genesift.select_genes(**data_set.options | settings, fdr=FDR, threads=1)
    seconds = time.process_time() - started

    rankings = {str(signal): rows for signal, rows in table.groupby("signal", sort=False)}
    if data_set.causal and data_set.simulated_genes is not None:
        p_values = gene_test_p_values(data_set.options, data_set.simulated_genes)
        rankings |= {test: ranked_by_test(p_values[test], FDR) for test in p_values}
    if data_set.loci_by_distance:
        places = data_set.simulated_genes
        rankings = {name: by_distance(ranked, places) for name, ranked in rankings.items()}
    genes = table.drop_duplicates("gene").set_index("gene")[["sites", "degree"]]
    extreme = genes > genes.quantile(0.95)
    return [
        {"method": method, "cpu_seconds": seconds} | count_loci(ranked, data_set.causal, extreme)
        for method, ranked in rankings.items()
    ]


def by_distance(ranked: pd.DataFrame, places: pd.DataFrame) -> pd.DataFrame:
    """A locus is the best gene left, and every gene left within `LOCUS_REACH` of it."""
    ranked = ranked[ranked["gene"].isin(places["gene"])]
    places = places.set_index("gene").loc[ranked["gene"]]
    chromosome, (start, end) = (
        pd.factorize(places["chromosome"])[0],
        places[["start", "end"]].T.values,
    )
    leads = np.full(len(ranked), -1)
    for gene in range(len(leads)):
        if leads[gene] < 0:
            gap = np.maximum(start - end[gene], start[gene] - end)
            leads[(leads < 0) & (chromosome == chromosome[gene]) & (gap <= LOCUS_REACH)] = gene
    return ranked.assign(locus=ranked["gene"].array.take(leads))


def count_loci(
    ranked: pd.DataFrame, causal: frozenset[str], extreme: pd.DataFrame
) -> dict[str, Any]:
    """A locus is true if it holds a causal gene. `ranked` has the best gene first.

    `extreme` marks the genes that are among the largest, and the best connected, 5%.
    """
    holds_causal = ranked["gene"].isin(causal).groupby(ranked["locus"]).transform("any")
    loci = ranked.assign(true=holds_causal).drop_duplicates("locus")
    selected = loci[loci["selected"]]
    false = extreme.reindex(selected["gene"][~selected["true"]], fill_value=False)
    found = loci["true"].to_numpy().cumsum()
    listed = np.arange(1, len(loci) + 1)
    top = extreme.reindex(ranked["gene"][:50], fill_value=False)
    return {
        "true": int(selected["true"].sum()),
        "false": len(false),
        "best_true_q": loci["q_value"][loci["true"]].min(),
        "false_large": int(false["sites"].sum()),
        "false_large_by_chance": len(false) * extreme["sites"].mean(),
        "false_hubs": int(false["degree"].sum()),
        "false_hubs_by_chance": len(false) * extreme["degree"].mean(),
        "causal_hubs": extreme["degree"][extreme.index.isin(causal)].mean(),
        "true_at_equal_false_share": int(found[listed - found <= FDR * listed].max(initial=0)),
        "large_in_top_50": top["sites"].mean(),
    }
