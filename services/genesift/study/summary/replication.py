"""A result's loci, looked up in a second cohort's summary statistics."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from genesift.dropped import DropLog
from genesift.errors import InputError
from genesift.formats.source import site_table
from genesift.formats.statistics.site_statistics import StatisticsFile
from genesift.methods.evidence.normal import never_zero
from genesift.methods.summary.drift import drift
from genesift.methods.summary.replication import one_sided_p, replicated
from genesift.study.summary.alignment import look_up
from genesift.study.summary.matching import ReferenceIndex

_FEWEST_FREQUENCIES = 10


def replicate(
    variants: pd.DataFrame, files: Sequence[StatisticsFile], min_info: float
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each locus of locus_variants.tsv, by its first variant that the files have; and
    notes."""
    if unsigned := [file.name for file in files if not file.signed]:
        raise InputError(f"{unsigned[0]} has no direction of effect. It needs BETA, OR or Z.")
    keys = ["variant", "chromosome", "position", "allele", "other_allele"]
    codes = variants.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
    distinct = variants.drop_duplicates(keys).fillna({"chromosome": "", "position": 0})
    sites = site_table(id=distinct["variant"], **{name: distinct[name] for name in keys[1:]})
    frequency = distinct["frequency"].to_numpy()
    found = look_up(files, ReferenceIndex(sites), frequency.__getitem__, DropLog(), min_info)
    second = found.table.set_index("site").reindex(codes).set_axis(variants.index)

    notes, known = found.notes, second["frequency"].notna()
    own, first = second["frequency"][known].to_numpy(), variants["frequency"][known].to_numpy()
    if len(own) >= _FEWEST_FREQUENCIES and drift(1 - own, first) < drift(own, first) / 4:
        notes.append(
            f"The frequencies of {found.name} are those of the other allele. If its effects are "
            "too, every direction here is reversed."
        )
    table = variants[["locus", *keys, "r2", "effect", "standard_error", "p_value"]].assign(
        second_effect=second["z"] * second["error"],
        second_standard_error=second["error"],
        second_z=second["z"],
    )
    best = table["second_z"].notna().groupby(table["locus"], sort=False).idxmax()
    table = table.loc[best].reset_index(drop=True)
    p = one_sided_p(table["effect"].to_numpy(float), table["second_z"].to_numpy(float))
    return table.assign(
        same_direction=pd.Series(p < 0.5, dtype="boolean").mask(np.isnan(p)),
        second_p=never_zero(p),
        replicated=pd.Series(replicated(p), dtype="boolean").mask(np.isnan(p)),
    ), notes
