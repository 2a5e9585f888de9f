"""report.html: one file, with its figures, data, style and script inside."""

from typing import Any

import pandas as pd

from genesift.methods.inference.causal_genes import REACH
from genesift.report import wording
from genesift.report.outcome import Outcome
from genesift.report.overlaps import SMALLEST_SET, known_gene_overlap
from genesift.report.page_data import page_data
from genesift.report.subnetwork import drawn_network
from genesift.report.templating import templates
from genesift.settings.method import UNSUPERVISED_SIGNALS

_PATHWAYS_SHOWN = 10


def render_page(
    outcome: Outcome, figures: dict[str, str], narrow: dict[str, str], pathways: pd.DataFrame
) -> str:
    """`narrow` has a phone's version of some `figures`."""
    pathways = pathways[pathways["signal"] == outcome.headline_name]
    top = outcome.headline[outcome.top(outcome.headline_name)[outcome.headline.index]]
    loci = outcome.likeliest
    return (
        templates()
        .get_template("page.html")
        .render(
            outcome=outcome,
            settings=outcome.settings,
            record=outcome.record,
            counts=outcome.record.counts,
            terms=wording.Terms.of(outcome.record),
            titles=wording.SIGNAL_TITLES,
            unsupervised=UNSUPERVISED_SIGNALS,
            loci=loci.to_dict("records"),
            reach=f"{REACH // 1000} kb",
            likely=wording.LIKELY,
            named=loci["gene"][loci["gene_probability"] > wording.LIKELY].tolist(),
            best=outcome.tested.sort_values(["q_value", "p_value"]).iloc[0],
            figures=figures,
            narrow=narrow,
            network=drawn_network(outcome),
            top_count=len(top),
            pathways=pathways[pathways["overlap"] > 0].head(_PATHWAYS_SHOWN).to_dict("records"),
            pathways_tested=len(pathways),
            pathways_enriched=pathways["set"][pathways["enriched"]].tolist(),
            smallest_set=SMALLEST_SET,
            known=_known_genes(outcome, top),
            data=page_data(outcome),
        )
    )


def _known_genes(outcome: Outcome, top: pd.DataFrame) -> dict[str, Any]:
    overlap, named = known_gene_overlap(outcome), outcome.likeliest
    return {
        "listed": int(outcome.known.sum()),
        "tested": int(outcome.known[outcome.tested.index].sum()),
        "at_top": top["gene"][outcome.known[top.index]].tolist(),
        "expected": overlap.expected[0],
        "p_value": overlap.p_value[0],
        "named": named["gene"][outcome.known[named.index]].unique().tolist(),
    }
