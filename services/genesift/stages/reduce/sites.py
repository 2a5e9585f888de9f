"""The rows of sites.tsv."""

import numpy as np
import pandas as pd
import pyarrow as pa

from genesift.methods.evidence.normal import two_sided_log_p
from genesift.stages.reduce.tests import p_values
from genesift.work import names
from genesift.work.arrow import Columns, Work
from genesift.work.study import Study

_COLUMNS = ["gene", "site", "chromosome", "position", "allele", "other_allele", "frequency", "z"]
_TESTS = ["effect", "standard_error", "p_value"]


def read_listed_sites(work: Work, study: Study, genes: pd.Index) -> tuple[pd.DataFrame, int]:
    """The sites of these genes or stretches, and how many more are withheld because their
    statistics would reveal their few carriers' traits."""
    found = _read_sites(work, study, genes)
    listed = found["carriers"] >= study.settings.min_reported_carriers
    withheld, found = found["site"][~listed].nunique(), found[listed].reset_index(drop=True)
    placed, flipped = found["chromosome"] != "", found["flipped"]
    sites = found[["gene", "frequency", "z", "effect", "standard_error", "spacing"]].assign(
        number=found["site"],
        site=found["id"],
        chromosome=found["chromosome"].where(placed),
        position=found["position"].astype("Int64").where(placed),
        allele=found["allele"].where(~flipped, found["other_allele"]),
        other_allele=found["other_allele"].where(~flipped, found["allele"]),
        p_value=p_values(two_sided_log_p(found["normal_z"].to_numpy(float))),
    )
    return sites.join(found.filter(regex=r"^(weight\.|gwas_q$|gwas_cohorts$)")), withheld


def _read_sites(work: Work, study: Study, genes: pd.Index) -> pd.DataFrame:
    """Each part's files are narrowed to these genes before the next is read."""
    tests: list[Columns] = []
    members = []
    for part in study.parts:
        columns = work.columns(names.sites(part))
        wanted = np.isin(columns["gene"], genes)
        if tests and not wanted.any():
            continue
        own = {name: values[wanted] for name, values in columns.items() if values.ndim == 1}
        for place, signal in enumerate(study.settings.signals):
            weighted = "weights" in columns and wanted.any()
            unknown = np.full(wanted.sum(), np.nan, np.float32)
            own[f"weight.{signal}"] = columns["weights"][wanted, place] if weighted else unknown
        tests.append(own)
        with work.reading(names.members(part)) as file:
            table = pa.Table.from_batches(file.batches)
        positions = np.unique(table["position"])
        gaps = np.gradient(positions) if len(positions) > 1 else np.zeros(len(positions))
        table = table.filter(np.isin(table["gene"], genes))
        spacing = gaps[np.searchsorted(positions, table["position"])]
        members.append(table.append_column("spacing", [spacing]))
    found = pd.DataFrame({name: np.concatenate([own[name] for own in tests]) for name in tests[0]})
    return found.merge(pa.concat_tables(members).to_pandas(), "left", ["gene", "site"])


def site_table(work: Work, study: Study, leading: "pd.Series[str]") -> tuple[pd.DataFrame, int]:
    """The leading genes' sites for each signal, by the size of their weight; and those withheld."""
    # They are withheld before ranking, since a gap in the ranks would show the size of a weight.
    sites, withheld = read_listed_sites(work, study, leading.index)
    tables = []
    for signal in study.settings.signals:
        # The slopes of ows are largest for the rarest sites. On standardised sites they go with z.
        weights = sites["z"] if signal == "ows" else sites[f"weight.{signal}"]
        order = np.lexsort((-weights.fillna(sites["z"]).abs(), sites["gene"]))
        table = sites[_COLUMNS].assign(weight=weights).join(sites[_TESTS]).iloc[order]
        table.insert(0, "signal", signal)
        table.insert(2, "rank", table.groupby("gene").cumcount() + 1)
        tables.append(table.assign(gene=table["gene"].map(leading).astype("str")))
    return pd.concat(tables, ignore_index=True), withheld
