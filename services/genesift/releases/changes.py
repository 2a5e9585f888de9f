"""What changed from one release's results to the next's."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from genesift.releases.json_files import read_fields, read_json, write_json
from genesift.releases.state import RELEASE_JSON
from genesift.results.tables import headline, read_genes, write_tsv
from genesift.settings import StudySettings
from genesift.storage.uris import Folder
from genesift.work.names import RUN_JSON

CHANGES_TSV = "changes.tsv"
CHANGES_JSON = "changes.json"


class Count(BaseModel):
    previous: int
    current: int
    change: int


class Changes(BaseModel):
    release: str
    previous_release: str
    study: str
    previous_study: str
    gained: list[str]
    lost: list[str]
    kept: list[str]
    counts: dict[str, Count]
    changed_options: list[str]
    changed_versions: list[str]

    def __str__(self) -> str:
        unit = "samples" if "samples" in self.counts else "genes"
        size = self.counts[unit]
        return (
            f"{self.release} against {self.previous_release}: genes gained {len(self.gained)}, "
            f"lost {len(self.lost)}, kept {len(self.kept)}; "
            f"{unit} {size.current:,} ({size.change:+,})."
        )


def compare_genes(previous: pd.DataFrame, current: pd.DataFrame) -> pd.DataFrame:
    """A row for each gene of either headline ranking: gained, lost, kept, then the others."""
    before, after = (headline(genes).set_index("gene") for genes in (previous, current))
    genes = before.index.union(after.index).rename("gene")
    was, now = (genes.isin(table.index[table["selected"]]) for table in (before, after))
    kinds = {"gained": now & ~was, "lost": was & ~now, "kept": was & now, "unselected": ~was & ~now}
    order = np.argmax(list(kinds.values()), axis=0)
    table = pd.DataFrame({"change": np.array(list(kinds))[order], "order": order}, index=genes)
    table["previous_rank"] = before["rank"].astype("Int64")
    table["rank"] = after["rank"].astype("Int64")
    table["rank_shift"] = table["previous_rank"] - table["rank"]
    for column in ("score", "q_value"):
        table[f"previous_{column}"], table[column] = before[column], after[column]
    return table.sort_values(["order", "rank", "previous_rank"]).drop(columns="order").reset_index()


def update_changes(
    before: Folder, after: Folder, previous_release: str, release: str
) -> tuple[Changes, bool]:
    """The report of two results, and whether it had to be written."""
    old, new = (read_fields(folder, RUN_JSON) for folder in (before, after))
    wanted = previous_release, old["study"], new["study"]
    if (kept := _report_in(after)) and (
        (kept.previous_release, kept.previous_study, kept.study) == wanted
    ):
        return kept, False
    table = compare_genes(read_genes(before), read_genes(after))
    genes = {kind: rows["gene"].tolist() for kind, rows in table.groupby("change")}
    changes = Changes(
        release=release,
        previous_release=previous_release,
        study=new["study"],
        previous_study=old["study"],
        gained=genes.get("gained", []),
        lost=genes.get("lost", []),
        kept=genes.get("kept", []),
        counts={
            name: Count(previous=then, current=now, change=now - then)
            for name, now in new["counts"].items()
            if isinstance(now, int) and isinstance(then := old["counts"].get(name), int)
        },
        changed_options=differences(old["settings"], new["settings"], StudySettings.file_options()),
        changed_versions=differences(old["versions"], new["versions"]),
    )
    # The summary vouches for the table, so it goes first and comes back last.
    after.remove(CHANGES_JSON)
    with after.create(CHANGES_TSV) as path:
        write_tsv(table, path)
    write_json(after, CHANGES_JSON, changes)
    return changes, True


def remove_changes(first: Folder, outdir: Folder) -> None:
    """The first release's report is wrong if it looks back at a release that now follows it."""
    if (changes := _report_in(first)) and has_results(outdir, changes.previous_release):
        first.remove(CHANGES_TSV)
        first.remove(CHANGES_JSON)


def has_results(outdir: Folder, release: str) -> bool:
    return all(map(outdir.child(release).exists, (RUN_JSON, RELEASE_JSON)))


def differences(
    old: Mapping[str, Any], new: Mapping[str, Any], ignored: Collection[str] = ()
) -> list[str]:
    """The keys that both have, with different values."""
    return [key for key in new if key in old and key not in ignored and old[key] != new[key]]


def _report_in(results: Folder) -> Changes | None:
    return read_json(results, CHANGES_JSON, Changes) if results.exists(CHANGES_TSV) else None
