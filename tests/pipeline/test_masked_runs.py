"""Masks and the built-in genes, from the files to the results."""

import numpy as np
import pandas as pd
import pytest

from genesift import InputError, select_genes
from genesift.results.tables import read_result
from genesift.simulate.files import site_ids, write_cohort
from masks import exomes

QUICK = {"replicates": 0, "pcs": 0, "threads": 1}


@pytest.fixture(scope="module")
def exome(tmp_path_factory):
    """Rare missense variants of one gene raise the trait. TWIN has the same sites and classes."""
    folder, cohort = tmp_path_factory.mktemp("exome"), exomes(1, size=1500, genes=12)
    gene, sites = cohort.genes["sites"].idxmax(), cohort.sites
    own, counts = sites[sites["gene"] == gene], cohort.values(gene)
    acts = (own["true"] == "missense").to_numpy() & (counts.sum(axis=1) <= 2)
    burden = counts[acts].sum(axis=0)
    cohort.phenotypes["y"] = cohort.phenotypes["null"] + 1.5 * burden
    rows = pd.DataFrame({"site": site_ids(sites), "gene": "G" + sites["gene"].astype(str)})
    rows["class"] = np.where(sites.index.isin(own.index[acts]), "LoF", "synonymous")
    rows["weight"] = 1.0
    rows = pd.concat([rows, rows.loc[own.index].assign(gene="TWIN")])
    options = write_cohort(cohort, folder) | QUICK | {"trait": "y", "genes": folder / "groups"}
    return options, rows, f"G{gene}", burden, cohort.phenotypes["y"]


def run(options, rows, **changes):
    rows.to_csv(options["genes"], sep="\t", header=False, index=False)
    return select_genes(**options | changes).set_index(["signal", "gene"])


def test_a_mask_carries_its_gene_and_is_one_locus_with_its_twin(exome, tmp_path):
    options, rows, gene, burden, y = exome
    genes = run(options, rows, outdir=tmp_path, mask_frequencies="0.01").loc["combined"]
    pair = genes.loc[[gene, "TWIN"]]
    assert genes["mask"].dropna().to_dict() == {gene: "lof:0.01", "TWIN": "lof:0.01"}
    assert pair["locus"].nunique() == 1
    assert pair["gene_probability"].sum() > 0.95
    assert pair["effect"].tolist() == pytest.approx([np.polyfit(burden, y, 1)[0]] * 2, rel=0.01)
    assert read_result(str(tmp_path))[1].masks == ["lof:0.01", "lof+missense:0.01"]
    unmasked = run(options, rows, mask_frequencies="0").loc["combined"]
    assert pair["p_value"].max() < unmasked.loc[gene, "p_value"] / 1000
    assert unmasked["mask"].isna().all()


def test_a_weight_counts_in_its_own_gene_alone(exome):
    options, rows, gene, *_ = exome
    weights = np.where((rows["gene"] == "TWIN") & (rows["class"] != "LoF"), 0.01, 1)
    p = run(options, rows.assign(weight=weights)).loc["bws", "p_value"]
    assert p["TWIN"] < p[gene] / 1000


def test_without_weights_a_loss_of_function_weighs_most_in_its_mask(exome, write):
    options, rows, gene, *_ = exome
    rows = rows.drop(columns="weight")
    rows.loc[rows["gene"].eq("TWIN").to_numpy(), "class"] = "synonymous"
    p = run(options, rows, masks=write("M LoF,synonymous")).loc["combined", "p_value"]
    assert p[gene] < p["TWIN"] / 1000


def test_masked_genes_are_tested_beside_the_stretches_between_them(exome, tmp_path):
    options, rows, gene, *_ = exome
    rows = rows[rows["gene"] != "TWIN"]
    spans = pd.read_csv(options["genes"].with_name("genes.glist"), sep="\t", header=None)
    spans[3] = "G" + spans.index.astype(str)
    # The last sites of each other gene now lie just outside it.
    spans.loc[spans[3] != gene, 2] -= 400_000
    spans.to_csv(tmp_path / "genes.glist", sep="\t", header=False, index=False)
    rows.iloc[:, :3].to_csv(tmp_path / "classes", sep="\t", header=False, index=False)
    given = {"genes": tmp_path / "genes.glist", "annotations": tmp_path / "classes"}
    genes = select_genes(**options | given, outdir=tmp_path / "out", mask_frequencies="0.01")
    assert read_result(str(tmp_path / "out"))[1].counts["stretches"]
    assert genes.set_index(["signal", "gene"]).loc[("combined", gene), "mask"] == "lof:0.01"


def test_methylation_takes_no_masks():
    given = dict.fromkeys(("methylation", "probes", "phenotypes", "annotations"), "a.tsv")
    with pytest.raises(InputError, match="for variants"):
        select_genes(**given, trait="y")


def test_human_genotypes_need_no_gene_file(data, write):
    genotypes = data / "1kg_eur_chr20_seq/eur503.bed"
    people = pd.read_csv(genotypes.with_suffix(".fam"), sep=r"\s+", header=None)[1]
    trait = np.random.default_rng(0).normal(size=len(people))
    options = {"phenotypes": write([["IID", "y"], *zip(people, trait, strict=True)]), "trait": "y"}
    genes = select_genes(genotypes=genotypes, min_maf=0.3, **options, **QUICK).set_index("gene")
    assert genes.loc[["OXT"], "start"].between(3_052_000, 3_053_000).all()
