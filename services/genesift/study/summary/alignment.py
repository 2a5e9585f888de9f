"""One cohort's statistics, each for one site of the reference and for that site's allele."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from genesift.arrays import Bools, Float64, Ints
from genesift.dropped import DropLog
from genesift.errors import InputError
from genesift.formats.statistics.site_statistics import StatisticsFile
from genesift.formats.text.tables import examples
from genesift.study.summary.matching import Matches, ReferenceIndex

# The reference's frequency of each of these sites' alleles.
Frequencies = Callable[[Ints], Float64]

_NUMBERS = ("z", "error", "frequency", "samples", "info")
_FLAGS = ("swapped", "other_strand", "by_place", "moved")
# A habit of the whole file, such as its strand, may have this share of exceptions.
_EXCEPTIONS = 0.02
_TELLING_FREQUENCY = 0.4
_LEAST_MATCHED, _WELL_MATCHED = 0.1, 0.5
_ENDS_EARLY = 0.9


@dataclass(frozen=True)
class Aligned:
    """`table` has site, z, error, frequency, samples, info and swapped, in order of site."""

    name: str
    table: pd.DataFrame
    notes: list[str]


@dataclass(frozen=True)
class _Read:
    """A file's candidate matches, and what it showed of itself."""

    file: StatisticsFile
    table: pd.DataFrame
    chromosomes: Bools
    comparable: int
    """Its rows on the reference's chromosomes, or on none."""
    shown: str


def align(
    files: Sequence[StatisticsFile],
    index: ReferenceIndex,
    frequencies: Frequencies,
    log: DropLog,
    min_info: float = 0.0,
    keep_failed: bool = False,
) -> Aligned:
    """The `files` are parts of one cohort's results, as for each chromosome."""
    notes: list[str] = []
    tables = []
    for file in files:
        read = _read(file, index, log, notes, min_info, keep_failed)
        _check_coverage(read, index, notes)
        tables.append(_by_indel_habit(read.table, index, log))
        del read
    return _aligned(files, tables, index, frequencies, log, notes)


def look_up(
    files: Sequence[StatisticsFile],
    index: ReferenceIndex,
    frequencies: Frequencies,
    log: DropLog,
    min_info: float,
) -> Aligned:
    """As `align`, for a few variants rather than a reference."""
    tables = [_read(file, index, log, [], min_info, False).table for file in files]
    if not any(map(len, tables)):
        raise InputError(
            f"{files[0].name} has none of the result's variants. Without rsIDs in both, they must "
            "be on one genome build."
        )
    return _aligned(files, tables, index, frequencies, log, [])


def _aligned(
    files: Sequence[StatisticsFile],
    tables: list[pd.DataFrame],
    index: ReferenceIndex,
    frequencies: Frequencies,
    log: DropLog,
    notes: list[str],
) -> Aligned:
    for number, table in enumerate(tables):
        several = np.bincount(table["row"])[table["row"]] > 1
        tables[number] = _without(table, several, "fits several variants of the LD reference", log)
    _refuse_overlap(files, tables, len(index.position))
    table = _once_each(pd.concat(tables, ignore_index=True), log)
    tables.clear()
    if files[0].column("allele"):
        table = _on_reference_strand(table, index, frequencies, files[0].signed, log, notes)
    turned = table["swapped"].to_numpy()
    table = table.assign(
        z=table["z"].mask(turned & files[0].signed, -table["z"]),
        frequency=table["frequency"].mask(turned, 1 - table["frequency"]),
    )
    name = files[0].name + f" and {len(files) - 1} more" * (len(files) > 1)
    return Aligned(name, table[["site", *_NUMBERS, "swapped"]].reset_index(drop=True), notes)


def _without(table: pd.DataFrame, unwanted: Bools, reason: str, log: DropLog) -> pd.DataFrame:
    """A row of the file is lost only once it has no candidate left."""
    if not unwanted.any():
        return table
    rows = table["row"].to_numpy()
    log.add("sites", reason, len(np.setdiff1d(rows[unwanted], rows[~unwanted], False)))
    return table[~unwanted]


def _read(
    file: StatisticsFile,
    index: ReferenceIndex,
    log: DropLog,
    notes: list[str],
    min_info: float,
    keep_failed: bool,
) -> _Read:
    def matched(batch: pd.DataFrame) -> tuple[pd.DataFrame, dict[str, np.ndarray], Matches]:
        found = index.match(batch)
        part = {name: batch[name].to_numpy(np.float32)[found.row] for name in _NUMBERS}
        return batch, part | {name: getattr(found, name) for name in (*_FLAGS, "site")}, found

    parts, rows, comparable, shown = [], 0, 0, ""
    covered = np.zeros(len(index.chromosomes) + 1, bool)
    for batch, part, found in file.batches(matched, log, min_info, keep_failed):
        parts.append(part | {"row": (found.row + rows).astype(np.int32)})
        lost = np.bincount(found.row, minlength=len(batch)) == 0
        log.add("sites", "not in the LD reference", (lost & ~found.located).sum())
        log.add("sites", "other alleles than in the LD reference", (lost & found.located).sum())
        covered[found.chromosome] = True
        comparable += int(((found.chromosome >= 0) | (batch["chromosome"] == "")).sum())
        rows, shown = rows + len(batch), shown or _examples(batch)
    if not rows:
        raise InputError(f"{file.name} has no usable row: each has failed, or lacks its statistic.")
    columns = {name: np.concatenate([part.pop(name) for part in parts]) for name in [*parts[0]]}
    table = pd.DataFrame(columns, copy=False)
    by_place = table["by_place"].to_numpy()
    if table["moved"].sum() > (~by_place).sum() / 2:
        notes.append(
            f"{file.name} is on another genome build than the LD reference. Its variants were "
            "found by ID, and are shown at the reference's positions."
        )
        table = _without(table, by_place, "not in the LD reference", log)
    covered[index.chromosome[table["site"]]] = True
    return _Read(file, table, covered, comparable, shown)


def _check_coverage(read: _Read, index: ReferenceIndex, notes: list[str]) -> None:
    file, table, comparable = read.file, read.table, read.comparable
    if not comparable:
        notes.append(f"The LD reference has none of the chromosomes of {file.name}.")
        return
    possible = min(comparable, int(read.chromosomes[index.chromosome].sum()) or comparable)
    if len(table) < _LEAST_MATCHED * possible:
        raise InputError(
            f"Only {len(table):,} of the {file.rows_read:,} variants of {file.name} ({read.shown}) "
            "are in the LD reference with the same alleles. Without rsIDs in both, they must be "
            "on one genome build. Use a reference of the same build that holds these variants."
        )
    if len(table) < _WELL_MATCHED * comparable:
        notes.append(
            f"The LD reference holds only {len(table) / comparable:.0%} of the variants of "
            f"{file.name} on its chromosomes. A denser one would use more of the evidence."
        )
    _check_the_end(file, table, index, notes)


def _examples(batch: pd.DataFrame) -> str:
    rows = batch.iloc[:2, :5].astype("str").to_numpy()
    return examples(" ".join(cell for cell in row if cell not in ("", "0")) for row in rows)


def _check_the_end(
    file: StatisticsFile, table: pd.DataFrame, index: ReferenceIndex, notes: list[str]
) -> None:
    """A file that is cut within its last cell, or between lines, still reads as a table."""
    last = table["site"].iloc[table["row"].argmax()]
    on_last = index.chromosome == index.chromosome[last]
    own = table["site"].to_numpy()[on_last[table["site"]]]
    reached = np.mean(index.position[on_last] <= index.position[own].max())
    begun = np.mean(index.position[on_last] < index.position[own].min())
    if reached < _ENDS_EARLY and begun < 1 - _ENDS_EARLY:
        found = (
            f"{file.name} ends at position {index.position[own].max():,} of chromosome "
            f"{index.chromosomes[index.chromosome[last]]}, before {1 - reached:.0%} of the LD "
            "reference's variants there"
        )
        if file.ends_within_a_line():
            raise InputError(
                f"{found}, and its last line has no end. It seems to be cut short: copy it again. "
                "If it is whole, add a line end."
            )
        notes.append(f"{found}. Unless that is meant, it is cut short: copy it again.")


def _is_rule(flags: Bools) -> bool | None:
    """Whether nearly all are true or nearly none, or else None."""
    share = flags.mean() if len(flags) else 0.0
    return None if _EXCEPTIONS < share < 1 - _EXCEPTIONS else bool(share > 0.5)


def _by_indel_habit(table: pd.DataFrame, index: ReferenceIndex, log: DropLog) -> pd.DataFrame:
    """Swapped, an insertion reads as the deletion at its place. Only the file's habit tells."""
    indel, swapped = index.is_indel[table["site"]], table["swapped"].to_numpy()
    if (habit := _is_rule(swapped[~indel])) is not None:
        reason = "other alleles than in the LD reference"
        table = _without(table, indel & (swapped != habit), reason, log)
    return table


def _refuse_overlap(
    files: Sequence[StatisticsFile], tables: list[pd.DataFrame], sites: int
) -> None:
    holder = np.full(sites, -1, np.int32)
    for number, table in enumerate(tables):
        earlier = holder[table["site"]]
        if (earlier >= 0).sum() > 5 * _EXCEPTIONS * len(table):
            raise InputError(
                f"{files[earlier.max()].name} and {files[number].name} hold the same variants. If "
                "they are different cohorts' results for one trait, add --meta-analysis. "
                "Otherwise make --summary-statistics match each variant once."
            )
        holder[table["site"]] = number
    if not (holder >= 0).any():
        raise InputError(
            f"No variant of {files[0].name} is in the LD reference: they share no chromosome."
        )


def _once_each(table: pd.DataFrame, log: DropLog) -> pd.DataFrame:
    """Of a variant's rows, those of the most samples count, if they agree."""
    table = table.assign(row=np.arange(len(table), dtype=np.int32))
    repeated = np.bincount(table["site"])[table["site"]] > 1
    if repeated.any():
        rows = table[repeated]
        samples = rows["samples"].fillna(0)
        rows = rows[samples == samples.groupby(rows["site"]).transform("max")]
        z = rows["z"].abs().groupby(rows["site"])
        agreeing = rows[z.transform("max") - z.transform("min") < 0.1].drop_duplicates("site")
        repeated[agreeing["row"]] = False
        known = table["site"].isin(agreeing["site"]).to_numpy()
        log.add("sites", "repeats another row", (repeated & known).sum())
        log.add("sites", "repeated with different results", (repeated & ~known).sum())
        table = table[~repeated]
    # Each site is now there once, so that no sort is needed.
    rows_of = np.full(table["site"].max() + 1 if len(table) else 0, -1, np.int32)
    rows_of[table["site"]] = np.arange(len(table))
    return table.take(rows_of[rows_of >= 0]).reset_index(drop=True)


def _on_reference_strand(
    table: pd.DataFrame,
    index: ReferenceIndex,
    frequencies: Frequencies,
    signed: bool,
    log: DropLog,
    notes: list[str],
) -> pd.DataFrame:
    """A/T and C/G read the same on both strands: they follow the rest, or else their frequency."""
    sites = table["site"].to_numpy()
    ambiguous = index.is_palindrome[sites]
    other_strand = table["other_strand"].to_numpy()[~ambiguous & ~index.is_indel[sites]]
    if other_strand.any():
        notes.append(f"{other_strand.sum():,} variants were read from the other strand.")
    swapped = table["swapped"].to_numpy(copy=True)
    if (turned := _is_rule(other_strand)) is not None:
        return table.assign(swapped=swapped ^ (ambiguous & turned))
    own = table["frequency"].to_numpy()
    telling = ambiguous & (np.minimum(own, 1 - own) < _TELLING_FREQUENCY)
    if np.nanmax(own, initial=0) <= 0.5:  # It may be the minor allele's.
        telling[:] = False
    reference = frequencies(sites[telling])
    swapped[telling] = (own[telling] < 0.5) != (reference < 0.5)
    telling[telling] = np.minimum(reference, 1 - reference) < _TELLING_FREQUENCY
    table = table.assign(swapped=swapped, frequency=np.where(ambiguous & ~telling, np.nan, own))
    return _without(table, ambiguous & ~telling & signed, "A/T or C/G of unknown strand", log)
