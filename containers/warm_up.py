"""Fill numba's cache while an image is built, by running a tiny study of every kind."""

import tempfile
from pathlib import Path
from typing import Any, get_args

import numpy as np
import pandas as pd

from genesift import select_genes
from genesift.formats.genotypes.filesets import open_genotypes
from genesift.formats.source import keys_of
from genesift.methods.solver.warm_up import warm_up
from genesift.settings.method import Signal
from genesift.simulate.cao import MethylationDesign, cao_cohort
from genesift.simulate.demo import SMALL_DEMO, write_demo
from genesift.simulate.files import write_cohort
from genesift.simulate.realistic import realistic_cohort

TINY = {"replicates": 2, "alphas": "0.5", "lambdas": 5, "model_size": 10}
VCF = """##fileformat=VCFv4.2
##contig=<ID=1>
##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">
##FORMAT=<ID=FT,Number=1,Type=String,Description="Filter">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tA\tB
1\t1\t.\tA\tC\t.\t.\t.\tGT:FT\t0/1:PASS\t1/1:PASS
"""


def read_a_vcf(path: Path) -> None:
    path.write_text(VCF)
    source = open_genotypes(path)
    samples = np.arange(2)
    for writeable in (True, False):  # numba compiles for each, and Arrow's arrays are read-only.
        samples.setflags(write=writeable)
        list(source.read(samples, [keys_of(source.sites)]))


def summary_statistics(study: dict[str, Any], path: Path) -> dict[str, Any]:
    sites = open_genotypes(study["genotypes"]).sites
    z = np.random.default_rng(0).normal(size=len(sites))
    table = sites[["id", "chromosome", "position", "other_allele"]].rename(columns={"id": "rsid"})
    table.assign(effect_allele=sites["allele"], z=z, n=1000).to_csv(path, index=False)
    return {"summary_statistics": path, "ld_reference": study["genotypes"], "genes": study["genes"]}


def studies(binary: dict[str, Any], folder: Path) -> list[dict[str, Any]]:
    quantitative = binary | {"trait": "age", "covariates": "sex"}
    table = pd.read_csv(binary["phenotypes"], sep="\t")
    table["pair"] = table.groupby("trait").cumcount()
    table.to_csv(binary["phenotypes"], sep="\t", index=False)
    design = MethylationDesign(cases=20, controls=20)
    # Enough markers to find relatives, and so few cases that the trait is dealt out again.
    families = SMALL_DEMO.model_copy(
        update={"chromosomes": 22, "variants": 8000, "relatives": 0.5, "case_share": 0.1}
    )
    large = SMALL_DEMO.model_copy(update={"people": 8200, "genes": 60, "module_size": 30})
    return [
        write_cohort(realistic_cohort(families), folder / "families") | {"replicates": 0},
        write_cohort(realistic_cohort(large), folder / "large"),
        binary | {"signals": get_args(Signal), "pcs": 2},
        binary | {"weights": "in-sample", "network": None, "covariates": None},
        binary | {"matched_sets": "pair"},
        quantitative | {"loss": "huber"},
        quantitative | {"selector": "gbpls1"},
        quantitative | {"selector": "gbpls2"},
        write_cohort(cao_cohort(design), folder / "methylation") | {"signals": "ows"},
    ]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        warm_up()
        read_a_vcf(folder / "calls.vcf")
        demo = write_demo(folder / "genotypes", small=True)
        select_genes(**summary_statistics(demo, folder / "gwas.csv"), threads=1)
        for study in studies(demo, folder):
            select_genes(**(TINY | study), threads=1)
