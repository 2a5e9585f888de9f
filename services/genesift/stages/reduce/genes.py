"""The rows of genes.tsv. Their index is the gene's number."""

import numpy as np
import pandas as pd

from genesift.arrays import Ints
from genesift.methods.evidence.normal import never_zero
from genesift.methods.inference.q_values import Ranking
from genesift.methods.selection.selector import Selection
from genesift.results.tables import COMBINED
from genesift.settings import StudySettings
from genesift.stages.reduce.loci import NamedLoci
from genesift.stages.reduce.tests import Tests, p_values

_ALWAYS_LEADING, _MOST_LEADING = 50, 1000


def gene_table(
    settings: StudySettings,
    tests: Tests,
    genes: pd.DataFrame,
    loci: NamedLoci,
    selections: dict[str, Selection],
    analysed: "pd.Index[int]",
) -> pd.DataFrame:
    listed = _listed(tests, genes, loci)
    fitted = {
        signal: pd.DataFrame(
            {"selection_probability": own.probability, "score": own.score}, analysed
        )
        for signal, own in selections.items()
    }
    headline = _with_likeliest_genes(_ranked(tests, tests.headline, listed.index), tests, loci)
    listed["locus"] = _locus_names(headline, listed["gene"], loci)
    signals = () if settings.gene_results else settings.signals
    rankings: dict[str, pd.DataFrame] = {signals[0] if len(signals) == 1 else COMBINED: headline}
    if len(signals) > 1:
        for place, signal in enumerate(signals):
            own = pd.Series(tests.signal_log_p[:, place], tests.rows.index)
            rankings[signal] = _ranked(tests, tests.of_signal(place), listed.index, own)
        if fitted:
            merged = pd.concat(fitted.values()).groupby(level=0)
            fitted[COMBINED] = merged.agg({"selection_probability": "max", "score": "mean"})

    tables = []
    unfitted = pd.DataFrame(columns=["selection_probability", "score"], dtype=float)
    for name, ranked in rankings.items():
        table = ranked.sort_values("order").join([listed, fitted.get(name, unfitted)])
        if not settings.selector_kind.half_samples:
            table = table.sort_values("score", ascending=False, kind="stable")
        tables.append(table.assign(signal=name, rank=np.arange(len(table)) + 1))
    table = pd.concat(tables)
    return table.assign(
        p_value=p_values(table["log_p"]),
        q_value=never_zero(table["q_value"]),
        selected=table["q_value"] <= settings.fdr,
    )


def _listed(tests: Tests, genes: pd.DataFrame, loci: NamedLoci) -> pd.DataFrame:
    """The reported genes, and those without a site that are in a locus's credible set."""
    candidates = loci.candidates
    credible = candidates["in_credible_set"] | ~candidates["lead"].duplicated()
    wanted = genes.index.isin(tests.rows.index) | genes.index.isin(candidates["gene"][credible])
    listed = genes[wanted & ~genes["withheld"]].drop(columns="log_p")
    placed = listed["chromosome"] != ""
    in_none = (1 - candidates["gene_probability"]).groupby(candidates["gene"]).prod()
    return listed.assign(
        chromosome=listed["chromosome"].where(placed),
        start=listed["start"].astype("Int64").where(placed),
        end=listed["end"].astype("Int64").where(placed),
        degree=listed["degree"].fillna(0).astype(int),
        gene_probability=1 - in_none.reindex(listed.index, fill_value=1),
    )


def _ranked(
    tests: Tests, ranking: Ranking, listed: pd.Index, log_p: "pd.Series[float] | None" = None
) -> pd.DataFrame:
    rows = tests.rows[["lead", "log_p"]].assign(
        q_value=ranking.q_value, order=np.argsort(ranking.order).astype(float)
    )
    rows = (rows if log_p is None else rows.assign(log_p=log_p)).reindex(listed)
    alone = pd.Series(listed, listed)
    return rows.assign(
        lead=rows["lead"].fillna(alone).astype(int),
        order=rows["order"].fillna(len(ranking.order) + alone),
    )


def _with_likeliest_genes(ranked: pd.DataFrame, tests: Tests, loci: NamedLoci) -> pd.DataFrame:
    """A locus's likeliest gene goes first in it, unless it belongs to another selected locus."""
    likeliest = loci.candidates.drop_duplicates("lead")
    own = ranked["lead"].loc[likeliest["gene"]].to_numpy()
    free = (own == likeliest["lead"]) | ~np.isin(own, loci.names.index)
    moved = likeliest[free].drop_duplicates("gene").set_index("gene")
    places = (
        pd.Series(np.argsort(tests.headline.order)).groupby(tests.rows["lead"].to_numpy()).min()
    )
    moved["order"] = moved["lead"].map(places) - 0.5
    for name in ("lead", "q_value", "order"):
        ranked.loc[moved.index, name] = moved[name]
    return ranked


def _locus_names(
    ranked: pd.DataFrame, genes: "pd.Series[str]", loci: NamedLoci
) -> "pd.Series[str]":
    """A locus that is not selected is named after its best gene."""
    best = ranked.groupby("lead")["order"].idxmin().map(genes)
    return ranked["lead"].map(loci.names.combine_first(best)).astype("str")


def leading_genes(table: pd.DataFrame) -> Ints:
    """The genes that head any ranking, or that were selected or always chosen."""
    chosen = table["selected"] | (table["selection_probability"] == 1)
    leads = (table["rank"] <= _ALWAYS_LEADING) | (chosen & (table["rank"] <= _MOST_LEADING))
    return np.unique(table.index[leads])
