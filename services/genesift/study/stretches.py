"""The sites near genes but in none. They are tested in stretches, so that no signal is lost."""

import numpy as np
import pandas as pd

from genesift.methods.inference.causal_genes import REACH

_LENGTH = REACH // 2


def stretches(sites: pd.DataFrame, members: pd.DataFrame, genes: pd.DataFrame) -> pd.DataFrame:
    """A row for each such site: site, its stretch from 0 on, and the gene `before` that stretch.

    `genes` are in genome order, and `members` names them by their rows.
    """
    outside = sites[["chromosome", "position"]][
        np.isin(sites.index, members["site"], invert=True, kind="table")
    ]
    genes_on = genes.groupby("chromosome").indices
    found = [pd.DataFrame({"site": [], "before": [], "bin": []}, dtype=int)]
    tested = set(genes["chromosome"].iloc[members["gene"].unique()]) - {""}
    for chromosome, own in outside[outside["chromosome"].isin(tested)].groupby("chromosome"):
        rows, position = np.asarray(genes_on[chromosome]), own["position"].to_numpy()
        start, covered = (
            genes["start"].to_numpy()[rows],
            genes["end"].iloc[rows].cummax().to_numpy(),
        )
        last = np.searchsorted(start, position + REACH, side="right") - 1
        near = (last >= 0) & (covered[last] >= position - REACH)
        bins = position[near] // _LENGTH
        before = rows[np.maximum(np.searchsorted(start, bins * _LENGTH) - 1, 0)]
        found.append(pd.DataFrame({"site": own.index[near], "before": before, "bin": bins}))
    table = pd.concat(found, ignore_index=True)
    return table.assign(stretch=table.groupby(["before", "bin"]).ngroup()).drop(columns="bin")
