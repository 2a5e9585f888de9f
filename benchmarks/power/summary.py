"""Means and standard errors over data sets."""

import numpy as np
import pandas as pd

from power.gene_tests import GENE_TESTS


def ratio(top: "pd.Series[float]", bottom: "pd.Series[float]") -> str:
    """A ratio of means over the same data sets, with its delta-method standard error."""
    if not bottom.sum():
        return "-"
    value = top.sum() / bottom.sum()
    return f"{value:.2f} ± {(top - value * bottom).sem() / bottom.mean():.2f}"


def mean(values: "pd.Series[float]", digits: int = 1) -> str:
    return f"{values.mean():.{digits}f} ± {values.sem():.{digits}f}"


def false_share(records: pd.DataFrame) -> "pd.Series[float]":
    return records["false"] / np.maximum(records["true"] + records["false"], 1)


def summarise(records: pd.DataFrame) -> pd.DataFrame:
    """One row for each method, from one scenario's records."""
    methods = {
        str(method): rows.set_index("seed")
        for method, rows in records.groupby("method", sort=False)
    }
    tests = [name for name in methods if name in GENE_TESTS]
    signals = [name for name in methods if name not in (*tests, "combined")]

    def against_best(rows: pd.DataFrame, column: str, rivals: list[str]) -> str:
        best = max((methods[name][column] for name in rivals), key=np.sum, default=None)
        return "-" if best is None else ratio(rows[column], best)

    def describe(rows: pd.DataFrame) -> dict[str, object]:
        common = {
            "data sets": len(rows),
            "false": rows["false"].sum(),
            "large, × chance": ratio(rows["false_large"], rows["false_large_by_chance"]),
            "hubs, × chance": ratio(rows["false_hubs"], rows["false_hubs_by_chance"]),
        }
        if not records["true_at_equal_false_share"].any():
            return common | {
                "any selected": mean(rows["false"].clip(upper=1), 3),
                "large in top 50": mean(rows["large_in_top_50"], 3),
            }
        return common | {
            "hubs among causal genes": mean(rows["causal_hubs"], 2),
            "false share": mean(false_share(rows), 3),
            "pooled false share": ratio(rows["false"], rows["true"] + rows["false"]),
            "exactly one locus": mean(rows["true"] + rows["false"] == 1, 2),
            "worst q of the best true": f"{rows['best_true_q'].fillna(1).max():.2g}",
            "true": mean(rows["true"]),
            "× best test": against_best(rows, "true", tests),
            "× best signal": against_best(rows, "true", signals),
            "true at equal share": mean(rows["true_at_equal_false_share"]),
            "× best test there": against_best(rows, "true_at_equal_false_share", tests),
        }

    return pd.DataFrame.from_dict({name: describe(rows) for name, rows in methods.items()}, "index")
