"""Genes that pass 2.8e-6: for height beside LDAK-GBAT, and in simulations beside three tests.

python -m summary_statistics.power DATA [--data-sets N]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.allocator import keep_freed_blocks
from power.gene_tests import mean_chi_squared_p, smallest_p
from summary_statistics import own_cohort, robustness
from summary_statistics.population import GENES, write_bed

THRESHOLD, WINDOW = 2.8e-6, 10_000
CHROMOSOMES, EVERY = ("20", "21", "22"), 12
# Causal variants in a gene, and the z that they amount to.
ARCHITECTURES = {1: 5.2, 3: 5.4, 10: 5.4}


def height(data: Path) -> None:
    folder = data / "summary_statistics"
    ldak = pd.read_csv(folder / "ukb_height_chr22.ldak_gbat.tsv", sep="\t", index_col=0)
    inputs = {
        "summary_statistics": folder / "ukb_height_chr22.fastGWA.gz",
        "ld_reference": folder / "1000G_eur_chr22.bed",
    }
    with tempfile.TemporaryDirectory() as scratch:
        theirs = Path(scratch) / "genes.glist"
        spans = ldak.reset_index()[["Gene_Chr", "Gene_Start", "Gene_End", "Gene_Name"]]
        spans.to_csv(theirs, sep="\t", header=False, index=False)
        for name, options in ("defaults", {}), ("LDAK's spans", {"genes": theirs, "window": 0}):
            own = own_cohort.analyse(**inputs, **options).genes["p_value"]
            both = pd.concat({"genesift": own, "LDAK-GBAT": ldak["LRT_P_Perm"]}, axis=1).dropna()
            print(f"height, {name}, {len(both)} genes: {(both < THRESHOLD).sum().to_dict()}")


def peers(z: np.ndarray, counts: np.ndarray) -> dict[str, float]:
    varies = np.ptp(counts, axis=1) > 0
    z, correlation = z[varies], np.atleast_2d(np.corrcoef(counts[varies]))
    p = np.array([mean_chi_squared_p(z, correlation), smallest_p(z, correlation)]).clip(1e-15, 0.99)
    cauchy = np.arctan2(1, np.mean(1 / np.tan(np.pi * p))) / np.pi
    return {"mean chi-squared": p[0], "smallest p": p[1], "their combination": cauchy}


def simulated(data: Path, variants: int, seed: int) -> pd.DataFrame:
    """Each test's p for the causal genes."""
    rng, population = np.random.default_rng(seed), robustness.everyone(data, CHROMOSOMES)
    genes = pd.read_csv(data / GENES, sep=r"\s+", header=None, dtype={1: str})
    genes = genes[genes[1].isin(CHROMOSOMES)].drop_duplicates(5, keep=False).sort_values([1, 2])
    sites, members, causal, sizes = population.sites, {}, [], []
    for _, (_, chromosome, start, end, _, gene) in genes[rng.integers(EVERY) :: EVERY].iterrows():
        inside = sites["position"].between(start - WINDOW, end + WINDOW)
        if len(rows := np.flatnonzero(inside & (sites["chromosome"] == chromosome))) >= variants:
            members[gene], chosen = rows, rng.choice(rows, variants, replace=False)
            effects = rng.standard_normal(variants)
            effects /= np.sqrt(effects @ population.ld(chosen, chosen) @ effects)
            causal, sizes = [*causal, *chosen], [*sizes, *effects * ARCHITECTURES[variants]]
    gwas = population.gwas(rng, robustness.SAMPLES, np.array(causal), np.array(sizes))
    people, z = population.people(rng, robustness.PEOPLE), (gwas["BETA"] / gwas["SE"]).to_numpy()
    with tempfile.TemporaryDirectory() as folder:
        reference = write_bed(Path(folder) / "panel.bed", sites, people)
        own = robustness.analyse(data, CHROMOSOMES, gwas, reference)[0].set_index("gene")["p_value"]
    found = pd.DataFrame({gene: peers(z[rows], people[rows]) for gene, rows in members.items()})
    return found.T.assign(genesift=own)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--data-sets", type=int, default=3)
    options = parser.parse_args()
    keep_freed_blocks()
    height(options.data)
    for variants in ARCHITECTURES:
        seeds = range(1000 * variants, 1000 * variants + options.data_sets)
        passing = pd.concat(simulated(options.data, variants, seed) for seed in seeds) < THRESHOLD
        print(f"{variants} causal, {len(passing)} genes: {passing.sum().to_dict()}", flush=True)


if __name__ == "__main__":
    main()
