"""Methylation matrices, in either orientation, parsed once into a scratch file of M values."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.arrays import Float32, Ints
from genesift.dropped import DropLog
from genesift.errors import InputError
from genesift.formats.methylation.detection import is_detection_p, pair_detection_p
from genesift.formats.methylation.scale import Scale, ValueSurvey, to_m_values
from genesift.formats.methylation.transpose import transpose_file
from genesift.formats.source import Keys, sample_table, site_table
from genesift.formats.text.cells import SUMMARY_LABELS, is_unknown, looks_numeric
from genesift.formats.text.matrices import Labels, Matrix, open_matrix
from genesift.formats.text.sample_ids import ID_COLUMNS
from genesift.formats.text.tables import column_key, examples

_EPIC_V2_SUFFIX = re.compile(r"_[tb][co][12]\d+$")
_GENOME_STUDIO_SUFFIX = re.compile(r"[._ ]AVG[._ ]Beta$", re.IGNORECASE)
_NOT_A_SAMPLE = re.compile(
    "|".join(map(column_key, SUMMARY_LABELS))
    + r"|(unnamed\d+|indexlevel\d+|index|chr|chrom|chromosome|pos|position|mapinfo|start|end)?"
)
_UNMAPPED = "probe is in no gene of the probe map"
_BLOCK_VALUES = 1 << 21


@dataclass(frozen=True)
class MethylationFile:
    """A site's address is its row in the scratch file."""

    samples: pd.DataFrame
    sites: pd.DataFrame
    scratch_file: Path
    probes_read: int
    build: str | None = None

    def read(self, samples: Ints, blocks: Sequence[Keys]) -> Iterator[Float32]:
        everyone = np.empty(len(self.samples), dtype=np.float32)
        with self.scratch_file.open("rb", buffering=0) as file:
            for keys in blocks:
                block = np.empty((len(keys), len(samples)), dtype=np.float32)
                for values, row in zip(block, keys["address"].tolist(), strict=True):
                    file.seek(row * everyone.nbytes)
                    file.readinto(everyone.data)
                    everyone.take(samples, out=values, mode="clip")
                yield block


class ProbeNames:
    """Finds the probe map's name for a probe, when only one side has EPICv2's suffixes."""

    def __init__(self, probes: Collection[str]) -> None:
        self.listed = sorted(probes)
        exact = {probe.lower(): probe for probe in self.listed}
        suffixed = [name for name in reversed(exact) if "_" in name]
        bare = {_EPIC_V2_SUFFIX.sub("", name): exact[name] for name in suffixed}
        self._names = bare | exact
        self._exact = exact

    def find(self, name: str) -> str | None:
        name = name.lower()
        return self._names.get(name) or self._exact.get(_EPIC_V2_SUFFIX.sub("", name))

    def meant_by(self, names: Iterable[str]) -> list[str]:
        """The probes that a list names. A name without a suffix means all its replicates."""
        found = {name.lower() for name in names}
        listed = (p for name, p in self._exact.items() if _EPIC_V2_SUFFIX.sub("", name) in found)
        return [*listed, *filter(None, map(self.find, found))]


@dataclass(frozen=True)
class _Layout:
    probes_in_rows: bool
    labels: list[int]
    """The column of probe names, or those of IID and perhaps FID."""
    values: list[int]
    """Detection p-values are among these."""


def open_methylation(
    path: Path, probes: Collection[str], scratch: Path, log: DropLog, max_detection_p: float = 1.0
) -> MethylationFile:
    """Parse the values of `probes`. The result reads from a file in the folder `scratch`."""
    matrix, names = open_matrix(path), ProbeNames(probes)
    with_p = max_detection_p < 1
    layout, dropped_before = _layout(path, matrix, names, with_p), log.total("sites")
    scratch.mkdir(parents=True, exist_ok=True)
    as_written, converted = scratch / "methylation.as-written", scratch / "methylation.m-values"
    rows, scale = _parse(matrix, layout, names, as_written, log)
    columns = [matrix.columns[at] for at in layout.values]
    people: list[Labels]
    if layout.probes_in_rows:
        written, people = [row[0] for row in rows], [(name,) for name in columns]
    else:
        written, people = columns, rows
    labels = [person[0] for person in people]
    arrays = [at for at, label in enumerate(labels) if not is_detection_p(label)]
    if not written or not arrays:
        raise InputError(
            f"{path.name} has no values for any probe of the probe map.\n"
            f"  Probes in the map: {examples(names.listed)}\n"
            f"  Rows of {path.name}: {examples(matrix.first_values(layout.labels[0]))}\n"
            f"  Its columns: {examples(matrix.columns)}\n"
            "Use the map of the array that was measured."
        )
    iid, *fid = map(list, zip(*(people[at] for at in arrays), strict=True))
    samples = sample_table([_GENOME_STUDIO_SUFFIX.sub("", name) for name in iid], *fid)
    detection = pair_detection_p(path, labels, max_detection_p) if with_p else None
    if not layout.probes_in_rows:
        transpose_file(as_written, len(labels), len(written))
    with converted.open("wb") as file:
        for start, values in _probe_blocks(as_written, len(written), len(labels)):
            if detection:
                detection.blank_failures(values)
            own = values if len(arrays) == len(labels) else values.take(arrays, axis=1)
            to_m_values(own, scale, path, written[start : start + len(own)], log).tofile(file)
    as_written.unlink()
    if detection:
        detection.report(path, log)
    ids = pd.Series([names.find(name) for name in written], dtype="str")
    _merge_replicates(converted, ids, log)
    first = ids.drop_duplicates()
    read = len(first) + log.total("sites") - dropped_before
    return MethylationFile(samples, site_table(address=first.index, id=first), converted, read)


def _layout(path: Path, matrix: Matrix, names: ProbeNames, with_p: bool) -> _Layout:
    columns = matrix.columns
    probes = [at for at, name in enumerate(columns) if names.find(name)]
    decimals = sum(re.fullmatch(r"-?\d[.,]\d+", name) is not None for name in columns[:50])
    if decimals > len(columns[:50]) / 2:
        raise InputError(
            f"{path.name} starts with values. Add a first line that names the columns."
        )
    if probes:
        return _Layout(False, _sample_columns(path, matrix, set(probes)), probes)
    text = [at for at in range(len(columns)) if _holds_text(matrix, at)] or [0]
    label = max(text, key=lambda at: sum(bool(names.find(v)) for v in matrix.first_values(at)))
    numbers = [
        at
        for at, name in enumerate(columns)
        if at not in text and not _NOT_A_SAMPLE.fullmatch(column_key(name))
    ]
    values = [at for at in numbers if not is_detection_p(columns[at])]
    betas = [at for at in values if _GENOME_STUDIO_SUFFIX.search(columns[at])]
    if not values:
        raise InputError(f"{path.name} has no column of values. It has {examples(columns)}.")
    p_values = set(numbers) - set(values) if with_p else set()
    return _Layout(True, [label], sorted({*(betas or values), *p_values}))


def _holds_text(matrix: Matrix, column: int) -> bool:
    cells = matrix.first_values(column)
    if not cells or any(map(looks_numeric, cells)):
        return False
    return not is_unknown(pd.Series(cells, dtype="str")).all()


def _sample_columns(path: Path, matrix: Matrix, probes: set[int]) -> list[int]:
    """IDs come first, or last where pandas has stored its index."""
    width = len(matrix.columns)
    edge = [at for at in range(width) if (at < 20 or at == width - 1) and at not in probes]
    keys = {column_key(matrix.columns[at]): at for at in reversed(edge)}
    if "iid" in keys:
        return [keys[name] for name in ("iid", "fid") if name in keys]
    named = [keys[key] for key in map(column_key, ID_COLUMNS) if key in keys]
    text = [at for at in edge if _holds_text(matrix, at)]
    unnamed = [at for key, at in keys.items() if not key or key.startswith("indexlevel")]
    ranked = named + [at for at in unnamed if at in text] + text + unnamed
    if not ranked and 0 in probes:
        raise InputError(f"{path.name} has no column of sample IDs. Add one, named IID.")
    return (ranked or [0])[:1]


def _parse(
    matrix: Matrix, layout: _Layout, names: ProbeNames, target: Path, log: DropLog
) -> tuple[list[Labels], Scale]:
    """Write the wanted values as they stand, and return their rows' labels and their scale."""

    def wanted(labels: Labels) -> bool:
        if labels[0].lower() in SUMMARY_LABELS:
            return False
        unmapped = layout.probes_in_rows and names.find(labels[0]) is None
        log.add("sites", _UNMAPPED, unmapped)
        return not unmapped

    if not layout.probes_in_rows:
        unused = sum(map(bool, matrix.columns[1:])) + 1 - len(layout.values) - len(layout.labels)
        log.add("sites", _UNMAPPED, unused)
    rows, survey = [], ValueSurvey()
    is_p = [layout.probes_in_rows and is_detection_p(matrix.columns[at]) for at in layout.values]
    with target.open("wb") as file:
        for labels, values in matrix.blocks(layout.labels, layout.values, wanted):
            rows += labels
            if not layout.probes_in_rows:
                survey.add(values[[not is_detection_p(label[0]) for label in labels]])
            else:
                survey.add(values.compress(np.logical_not(is_p), axis=1) if any(is_p) else values)
            values.tofile(file)
    return rows, survey.scale()


def _probe_blocks(path: Path, probes: int, samples: int) -> Iterator[tuple[int, Float32]]:
    step = max(_BLOCK_VALUES // samples, 1)
    with path.open("rb") as file:
        for start in range(0, probes, step):
            count = min(step, probes - start)
            yield start, np.fromfile(file, np.float32, count * samples).reshape(count, samples)


def _merge_replicates(converted: Path, ids: "pd.Series[str]", log: DropLog) -> None:
    """Put the mean of a CpG's several probes in the first of their rows."""
    repeated = ids[ids.duplicated(keep=False)]
    values = np.memmap(converted, np.float32, "r+").reshape(len(ids), -1)
    for _, group in repeated.groupby(repeated):
        # A mere copy counts once, and the order of the rows must not change the sum's last bit.
        rows = sorted({values[row].tobytes() for row in group.index})
        replicates = np.frombuffer(b"".join(rows), np.float32).reshape(len(rows), -1)
        values[group.index[0]] = np.ma.masked_invalid(replicates).mean(axis=0).filled(np.nan)
        log.add("sites", "repeated probe, merged into one site", len(group) - 1)
