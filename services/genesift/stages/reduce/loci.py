"""The selected loci: their variants, their candidate genes and their names."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from genesift.methods.evidence.normal import never_zero, two_sided_log_p
from genesift.methods.inference.causal_genes import name_genes
from genesift.methods.inference.fine_mapping import causal_probabilities
from genesift.methods.inference.prior import Prior
from genesift.results.tables import LOCI_TYPES
from genesift.stages.reduce.sites import read_listed_sites
from genesift.stages.reduce.tests import Tests, p_values
from genesift.study.kinds import GeneResults
from genesift.work import names
from genesift.work.arrow import Work
from genesift.work.parts import read_parts
from genesift.work.study import Study


@dataclass(frozen=True)
class NamedLoci:
    """`names` and the column `lead` go by the number of the gene or stretch that leads a locus."""

    names: "pd.Series[str]"
    candidates: pd.DataFrame
    """Of `name_genes`, with genes as numbers and each locus's q_value."""
    table: pd.DataFrame
    """loci.tsv"""
    sites: pd.DataFrame
    """Each locus's listed sites: their z given the stronger loci, r² and probability."""


def name_loci(
    work: Work, study: Study, tests: Tests, genes: pd.DataFrame, prior: Prior
) -> NamedLoci:
    ranking, rows = tests.headline, tests.rows
    found = rows[["lead"]].assign(q_value=ranking.locus_q_value, false_chance=ranking.false_chance)
    found = found.iloc[ranking.order].drop_duplicates("lead")
    given = _given_variants(work, study)
    loci = found[(found["q_value"] <= study.settings.fdr) | found["lead"].isin(given.index)]
    loci = loci.set_index("lead")
    inside = rows[rows["lead"].isin(loci.index)]
    sites, mapped = _fine_mapped(work, study, inside)
    best = sites.loc[sites["z"].abs().groupby(sites["lead"]).idxmax()].set_index("lead")
    best["log_p"] = two_sided_log_p(best["z"].to_numpy(float))
    best = (best if given.empty else given).reindex(loci.index)
    loci = loci.assign(
        lead_variant=best["site"],
        chromosome=best["chromosome"].fillna(genes["chromosome"]),
        position=best["position"].fillna(0).astype(int),
        log_p=best["log_p"],
    )
    members = inside[~study.is_stretch(inside.index.to_numpy())].rename_axis("gene").reset_index()
    by_masks = isinstance(study.data, GeneResults) and study.data.by_masks
    members["masked"] = members["mask"].notna() | by_masks
    members["mapped"] = members["gene"].map(mapped).fillna(0)
    candidates = name_genes(
        loci.rename_axis("locus").reset_index(),
        sites.rename(columns={"lead": "locus"}).fillna({"position": 0}),
        members.assign(locus=members["lead"], log_p=members["locus_log_p"]),
        # Without a place, a withheld gene is near no locus.
        genes.assign(end=genes["end"].where(~genes["withheld"], 0)),
        prior,
    ).rename(columns={"locus": "lead"})
    candidates = candidates.join(loci, "lead")
    likeliest = candidates.drop_duplicates("lead").set_index("lead")["gene"].map(genes["gene"])
    locus_names = _distinct(
        likeliest.reindex(loci.index).fillna(loci["lead_variant"]).astype("str")
    )
    own = genes.loc[candidates["gene"]].set_axis(candidates.index)
    table = candidates.assign(
        locus=candidates["lead"].map(locus_names).astype("str"),
        chromosome=candidates["chromosome"].where(candidates["chromosome"] != ""),
        position=candidates["position"].astype("Int64").where(candidates["position"] > 0),
        q_value=never_zero(candidates["q_value"]),
        gene=own["gene"],
        p_value=p_values(own["log_p"]),
        support=own["support"],
    )
    sites = sites.assign(locus=sites.pop("lead").map(locus_names).astype("str"))
    return NamedLoci(locus_names, candidates, table[list(LOCI_TYPES)].astype(LOCI_TYPES), sites)


def _given_variants(work: Work, study: Study) -> pd.DataFrame:
    """Those of --lead-variants. Each leads a locus, whatever its q-value."""
    if not study.settings.lead_variants:
        return pd.DataFrame()
    (part,) = study.parts
    return work.frame(names.members(part)).assign(site=lambda own: own["id"]).set_index("gene")


def _fine_mapped(
    work: Work, study: Study, inside: pd.DataFrame
) -> tuple[pd.DataFrame, "pd.Series[float]"]:
    """The loci's sites, and for each gene the probability of its own in its locus."""
    peaks = pd.DataFrame(read_parts(work, study, names.peaks)).rename(columns={"site": "number"})
    listed = read_listed_sites(work, study, inside.index)[0]
    known = listed.drop_duplicates("number")
    peaks = peaks[peaks["lead"].isin(inside["lead"])]
    sites = peaks.merge(known.drop(columns=["gene", "z"]), on="number")
    probability = np.empty(len(sites))
    for rows in sites.groupby("lead").indices.values():
        probability[rows] = causal_probabilities(sites["z"].to_numpy()[rows])
    sites["probability"] = probability
    owners = listed[["gene", "number"]].join(inside["lead"], "gene")
    mapped = owners.merge(sites, on=["lead", "number"]).groupby("gene")["probability"].sum()
    return sites.drop(columns="number"), mapped


def _distinct(genes: "pd.Series[str]") -> "pd.Series[str]":
    """A gene that is likeliest in several loci gives the later ones a number."""
    earlier = genes.groupby(genes).cumcount()
    return genes.where(earlier == 0, genes + " (" + (earlier + 1).astype("str") + ")")
