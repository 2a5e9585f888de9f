"""Releases with several traits: their results, and what changed in each trait."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import pandas as pd
from pydantic import BaseModel

from genesift.formats.text.tables import column_key
from genesift.releases.changes import (
    CHANGES_JSON,
    CHANGES_TSV,
    Changes,
    has_results,
    remove_changes,
    update_changes,
)
from genesift.releases.json_files import read_fields, read_json, write_json
from genesift.results.publish import prepare_outdir, publish
from genesift.results.tables import write_tsv
from genesift.results.traits import ALL_LOCI, INDEX, read_index
from genesift.storage.uris import Folder
from genesift.work.names import RUN_JSON

ALL_CHANGES_JSON = "all_changes.json"
ALL_CHANGES_TSV = "all_changes.tsv"


class AllChanges(BaseModel):
    release: str
    previous_release: str
    new_traits: list[str]
    gone_traits: list[str]
    failed_traits: list[str]
    traits: dict[str, Changes]

    def __str__(self) -> str:
        gained, lost = (
            sum(len(getattr(own, kind)) for own in self.traits.values())
            for kind in ("gained", "lost")
        )
        return (
            f"{self.release} against {self.previous_release}: traits compared {len(self.traits)}, "
            f"new {len(self.new_traits)}, gone {len(self.gone_traits)}, "
            f"failed {len(self.failed_traits)}; genes gained {gained}, lost {lost}."
        )


def forget_index(draft: Folder) -> None:
    """So that an index that is there after an attempt is that attempt's, with its withdrawals."""
    prepare_outdir(draft, [])
    if read_index(draft):
        for name in (INDEX, ALL_LOCI, RUN_JSON):
            draft.remove(name)


def publish_release(draft: Folder, results: Folder) -> None:
    index = read_index(draft)
    for entry in index:
        if not entry.exit_code:
            publish(draft.child(entry.folder), results.child(entry.folder))
    publish(draft, results)
    # An earlier analysis of the release may have had the other kind of report.
    for name in (CHANGES_JSON, CHANGES_TSV) if index else (ALL_CHANGES_JSON, ALL_CHANGES_TSV):
        results.remove(name)


@dataclass(frozen=True)
class _Release:
    name: str
    results: dict[str, Folder]
    """Of each trait that has one."""
    failed: list[str]
    has_index: bool

    def find(self, trait: str, later: "_Release") -> Folder | None:
        """The result to compare with a `later` release's. A column may have been respelt."""
        if not (self.has_index or later.has_index):
            return next(iter(self.results.values()))
        if trait in self.results:
            return self.results[trait]
        others = self.results.keys() - {*later.results, *later.failed}
        alike = [name for name in others if column_key(name) == column_key(trait) != ""]
        return self.results[alike[0]] if len(alike) == 1 else None


@dataclass
class History:
    """Compares each trait of a release with the nearest earlier release that has its result."""

    outdir: Folder
    say: Callable[[str], object]
    _releases: list[_Release] = field(default_factory=list)

    def add(self, name: str) -> None:
        """Call it for the oldest first."""
        earlier, release = self._releases[::-1], _open(name, self.outdir.child(name))
        self._releases.append(release)
        compared = {}
        for trait, after in release.results.items():
            found = ((old, before) for old in earlier if (before := old.find(trait, release)))
            if (nearest := next(found, None)) is None:
                remove_changes(after, self.outdir)
                continue
            compared[trait], is_new = update_changes(nearest[1], after, nearest[0].name, name)
            if is_new and not release.has_index:
                self.say(str(compared[trait]))
        if release.has_index:
            self._summarise(release, earlier[0] if earlier else None, compared)

    def _summarise(
        self, release: _Release, previous: _Release | None, compared: dict[str, Changes]
    ) -> None:
        results = self.outdir.child(release.name)
        old = read_json(results, ALL_CHANGES_JSON, AllChanges)
        if previous is None:
            if old and has_results(self.outdir, old.previous_release):
                results.remove(ALL_CHANGES_TSV)
                results.remove(ALL_CHANGES_JSON)
            return
        stayed = [previous.find(trait, release) for trait in (*release.results, *release.failed)]
        new = AllChanges(
            release=release.name,
            previous_release=previous.name,
            new_traits=[trait for trait in release.results if trait not in compared],
            gone_traits=[trait for trait, own in previous.results.items() if own not in stayed],
            failed_traits=release.failed,
            traits=compared,
        )
        if new != old or not results.exists(ALL_CHANGES_TSV):
            results.remove(ALL_CHANGES_JSON)  # It vouches for the table.
            with results.create(ALL_CHANGES_TSV) as path:
                write_tsv(_long_table(compared), path)
            write_json(results, ALL_CHANGES_JSON, new)
            self.say(str(new))


def _open(name: str, results: Folder) -> _Release:
    if index := read_index(results):
        folders = {e.trait: results.child(e.folder) for e in index if not e.exit_code}
        present = {trait: own for trait, own in folders.items() if own.exists(RUN_JSON)}
        return _Release(name, present, [e.trait for e in index if e.exit_code], True)
    return _Release(name, {read_fields(results, RUN_JSON)["settings"]["trait"]: results}, [], False)


def _long_table(compared: Mapping[str, Changes]) -> pd.DataFrame:
    rows = [
        (trait, gene, change, changes.previous_release)
        for trait, changes in compared.items()
        for change in ("gained", "lost", "kept")
        for gene in getattr(changes, change)
    ]
    return pd.DataFrame(rows, columns=["trait", "gene", "change", "previous_release"], dtype="str")
