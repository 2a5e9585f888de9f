"""A cohort's own statistics, whole and in two halves, against the run on its people.

python -m summary_statistics.own_cohort DATA [--chromosomes 22] [--data-sets N]
"""

import argparse
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.allocator import keep_freed_blocks
from genesift.drivers.local import temporary_run
from genesift.results.tables import headline, read_genes, read_loci
from genesift.settings import RunSettings
from summary_statistics.population import GENES, Population, panel, write_bed


@dataclass(frozen=True)
class Result:
    genes: pd.DataFrame
    loci: pd.DataFrame

    @property
    def leads(self) -> set[str]:
        return set(self.loci["lead_variant"])


def analyse(save_ssf: Path | None = None, **options: Any) -> Result:
    options |= {"outdir": "", "threads": 1, "replicates": 0, "gwas_ssf": bool(save_ssf)}
    with temporary_run(RunSettings.parse(options)) as work:
        results = work.child("results")
        if save_ssf:
            save_ssf.write_bytes(results.read_bytes("gwas-ssf.tsv.gz"))
        return Result(headline(read_genes(results)).set_index("gene"), read_loci(results))


def write_people(
    folder: Path, population: Population, people: int, causal: np.ndarray, z: np.ndarray, seed: int
) -> dict[str, Any]:
    """The columns y and case hold all, and y1 and y2 a half each."""
    rng = np.random.default_rng(seed)
    counts = population.people(rng, people)
    own = counts[causal].astype(float)
    y = z / np.sqrt(people) / own.std(axis=1) @ own + rng.standard_normal(people)
    first = np.arange(people) < people // 2
    table = pd.DataFrame({"IID": [f"iid{number + 1}" for number in range(people)], "y": y})
    table = table.assign(case=1 * (y > np.quantile(y, 0.7)))
    table = table.assign(y1=table["y"].where(first), y2=table["y"].mask(first))
    table.to_csv(folder / "people.tsv", sep="\t", index=False, na_rep="NA")
    bed = write_bed(folder / "people.bed", population.sites, counts)
    return {"genotypes": bed, "phenotypes": folder / "people.tsv"}


def agreement(first: Result, second: Result) -> dict[str, float]:
    logs = np.log(pd.concat([first.genes["p_value"], second.genes["p_value"]], axis=1).dropna())
    return {
        "r": logs.corr().iloc[0, 1],
        "loci": len(first.leads),
        "its_loci": len(second.leads),
        "same_lead": len(first.leads & second.leads),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--chromosomes", default="22")
    parser.add_argument("--people", type=int, default=2000)
    parser.add_argument("--data-sets", type=int, default=3)
    options = parser.parse_args()
    keep_freed_blocks()
    population = Population.of(*panel(options.data, tuple(options.chromosomes.split(","))))
    genes = {"genes": options.data / GENES}
    for seed in range(1000, 1000 + options.data_sets):
        rng = np.random.default_rng(seed)
        common = np.flatnonzero(population.sources.var(axis=1) > 0.1)
        causal = rng.choice(common, len(common) // 1000, replace=False)
        with tempfile.TemporaryDirectory() as name:
            folder, z = Path(name), rng.uniform(4, 10, len(causal))
            people = write_people(folder, population, options.people, causal, z, seed) | genes
            statistics = genes | {"ld_reference": people["genotypes"]}
            for trait in ("case", "y"):
                whole = analyse(path := folder / "whole.tsv.gz", **people, trait=trait)
                own = analyse(**statistics, summary_statistics=path)
                print(seed, trait, agreement(whole, own), flush=True)
            for trait in ("y1", "y2"):
                analyse(folder / f"{trait}.tsv.gz", **people, trait=trait)
            halves = analyse(**statistics, summary_statistics=folder / "y?.*", meta_analysis=True)
            print(seed, "halves", agreement(whole, halves), flush=True)


if __name__ == "__main__":
    main()
