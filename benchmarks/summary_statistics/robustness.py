"""False loci when a small reference stands in for a study of 200,000.

python -m summary_statistics.robustness DATA [--data-sets N] [--first-seed N] [--only NAME,NAME]
"""

import argparse
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from scipy import sparse
from scipy.sparse.csgraph import maximum_bipartite_matching
from scipy.special import log_ndtr

from genesift.allocator import keep_freed_blocks
from genesift.drivers.local import temporary_run
from genesift.results.tables import headline, read_genes, read_loci
from genesift.settings import RunSettings
from summary_statistics.population import GENES, Population, panel, write_bed

SAMPLES, PEOPLE = 200_000, 500
SITES_PER_LOCUS, WEAKEST_Z, STRONGEST_Z = 1500, 4, 40
LEAST_R2, NEAR = 0.1, 50_000


@dataclass(frozen=True)
class Scenario:
    causal: bool = True
    faults: bool = False
    """1% of the alleles are flipped, and 30% of the variants lack some cohorts."""
    strangers: bool = False
    """The study descends from half of the real people, and the other 248 are the reference."""
    signed: bool = True


SCENARIOS = {
    "null": Scenario(causal=False),
    "null_faults": Scenario(causal=False, faults=True),
    "null_strangers": Scenario(causal=False, faults=True, strangers=True),
    "loci": Scenario(),
    "loci_faults": Scenario(faults=True),
    "loci_strangers": Scenario(faults=True, strangers=True),
    "loci_p_alone": Scenario(faults=True, signed=False),
}


@cache
def everyone(data: Path, chromosomes: tuple[str, ...]) -> Population:
    return Population.of(*panel(data, chromosomes))


def causal_variants(rng: np.random.Generator, sites: int) -> tuple[np.ndarray, np.ndarray]:
    """A third of the loci have a second variant close by."""
    first = rng.choice(np.arange(30, sites - 30), sites // SITES_PER_LOCUS, replace=False)
    second = first[::3] + rng.choice([-1, 1], len(first[::3])) * rng.integers(
        1, 30, len(first[::3])
    )
    causal = np.r_[first, second]
    sizes = np.exp(rng.uniform(np.log(WEAKEST_Z), np.log(STRONGEST_Z), len(causal)))
    return causal, sizes * rng.choice([-1, 1], len(causal))


def analyse(
    data: Path, chromosomes: tuple[str, ...], gwas: pd.DataFrame, reference: Path
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The genes and the loci."""
    path, genes = reference.with_name("gwas.csv"), reference.with_name("genes.loc")
    lines = (data / GENES).read_text().splitlines(keepends=True)
    genes.write_text("".join(line for line in lines if line.split()[1] in chromosomes))
    pyarrow.csv.write_csv(pa.Table.from_pandas(gwas, preserve_index=False), path)
    options = {"summary_statistics": path, "ld_reference": reference, "genes": genes}
    with temporary_run(RunSettings.parse(options | {"outdir": "", "threads": 1})) as work:
        return headline(read_genes(work.child("results"))), read_loci(work.child("results"))


def true_loci(population: Population, leads: np.ndarray, causal: np.ndarray) -> np.ndarray:
    """A causal variant vouches for one locus at most, whose lead is in LD with it or beside it."""
    if not len(leads) or not len(causal):
        return np.zeros(len(leads), bool)
    position, steps = population.sites["position"].to_numpy(), population.steps
    near = np.abs(position[leads, None] - position[causal]) < NEAR
    near &= np.abs(steps[leads, None] - steps[causal]) < 10
    linked = near | (population.ld(leads, causal) ** 2 > LEAST_R2)
    return maximum_bipartite_matching(sparse.csr_array(linked), perm_type="column") >= 0


def measure(
    data: Path, chromosomes: tuple[str, ...], scenario: Scenario, seed: int
) -> dict[str, float]:
    rng, population = np.random.default_rng(seed), everyone(data, chromosomes)
    sites = population.sites
    if scenario.strangers:
        own, others = np.split(rng.permutation(population.sources.shape[1]), 2)
        people = population.sources[:, others]
        population = Population.of(sites, population.sources[:, own])
    else:
        people = population.people(rng, PEOPLE)
    causal, z = causal_variants(rng, len(population.sites) * scenario.causal or 61)
    gwas = population.gwas(rng, SAMPLES, causal, z, *np.multiply([0.3, 0.01], scenario.faults))
    if not scenario.signed:
        logs = -(log_ndtr(-np.abs(gwas["BETA"] / gwas["SE"])) + np.log(2)) / np.log(10)
        gwas = gwas[["SNP", "N"]].assign(LOG10P=logs)
    with tempfile.TemporaryDirectory() as folder:
        reference = write_bed(Path(folder) / "panel.bed", sites, people)
        genes, loci = analyse(data, chromosomes, gwas, reference)
    leads = pd.Index(population.sites["id"]).get_indexer(
        loci.drop_duplicates("locus")["lead_variant"]
    )
    true = true_loci(population, leads, causal)
    p = genes["p_value"].dropna()
    return {
        "any": len(true) > 0,
        "causal": len(causal),
        "true": true.sum(),
        "false": (~true).sum(),
        "false_share": (~true).sum() / max(len(true), 1),
        "p<0.05": (p < 0.05).mean(),
        "p<0.001": (p < 0.001).mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--chromosomes", default="20,21,22")
    parser.add_argument("--data-sets", type=int, default=30)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--only", default=",".join(SCENARIOS))
    options = parser.parse_args()
    keep_freed_blocks()
    chromosomes = tuple(options.chromosomes.split(","))
    for name in options.only.split(","):
        first = options.first_seed + 10_000 * list(SCENARIOS).index(name)
        seeds = range(first, first + options.data_sets)
        found = pd.DataFrame(measure(options.data, chromosomes, SCENARIOS[name], s) for s in seeds)
        cells = (f"{key} {own.mean():.4g} ± {own.sem():.2g}" for key, own in found.items())
        print(f"{name} ({len(found)}): {', '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
