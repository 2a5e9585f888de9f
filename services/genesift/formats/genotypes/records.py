"""From a file's records to sites, with what each record says of its own quality."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from genesift.arrays import Bools, Float32
from genesift.errors import InputError
from genesift.formats.source import KEY_COLUMNS, site_table
from genesift.storage.blob import Blob

# Text may be bytes. A format without the last three leaves them off.
Record = tuple[Any, ...]
_COLUMNS = (
    *("address", "length", "chromosome", "position", "id", "ref", "alt"),
    *("filter", "info", "failed_calls"),
)
# An annotated record's INFO can be kilobytes long.
_RECORDS_AT_ONCE = 32_768

# Minimac and MaCH, Beagle, IMPUTE and GLIMPSE, and STITCH. Not ER2, which scores a typed variant
# as if it had been imputed.
_SCORES = ("R2", "RSQ", "MACH_R2", "DR2", "INFO", "IMPINFO", "IMPUTE_INFO", "INFO_SCORE")
_OLDER_SCORE = "AR2"
_ALLELE_FILTERS = "AS_FILTERSTATUS"
QUALITY_KEYS = (*_SCORES, _OLDER_SCORE, _ALLELE_FILTERS)
_NO_SCORE = -1
# Minimac 3 writes in FILTER whether a variant was typed, and VCF 3.3 has 0 for a pass.
_PASSES = {
    *("", ".", "0", "PASS", "NA"),
    *("GENOTYPED", "GENOTYPED_ONLY", "TYPED", "TYPED_ONLY", "IMPUTED"),
}


def record_batches(records: Iterable[Record]) -> Iterator[pd.DataFrame]:
    """Millions of Python objects at once would take gigabytes."""
    stream = iter(records)
    while batch := list(islice(stream, _RECORDS_AT_ONCE)):
        columns = [_array([record[at] for record in batch]) for at in range(len(batch[0]))]
        yield pa.table(columns, names=_COLUMNS[: len(columns)]).to_pandas(use_threads=False)


def _array(values: list[Any]) -> pa.Array:
    if not isinstance(values[0], str | bytes):
        return pa.array(values, pa.int64())
    try:
        return pa.array(values, pa.large_binary()).cast(pa.large_string())
    except pa.ArrowInvalid:  # Annotators copy text in any encoding into INFO.
        return pa.array([value.decode(errors="replace") for value in values], pa.large_string())


def allele_sites(file: Blob, batches: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """A site for each alternative allele of each record. A record's alt has commas between them."""
    tables = [_allele_sites(records) for records in batches]
    if not tables:
        raise InputError(f"{file} holds no variants.")
    return pd.concat(tables, ignore_index=True)


def _allele_sites(records: pd.DataFrame) -> pd.DataFrame:
    records = records.reset_index(drop=True).assign(alt_number=1, alt_count=1)
    if records["alt"].astype("str").str.contains(",", regex=False).any():
        records["alt_count"] += records["alt"].str.count(",")
        records = records.assign(alt=records["alt"].str.split(",")).explode("alt")
        records["alt_number"] = records.groupby(level=0).cumcount().to_numpy() + 1
        records = records.reset_index(drop=True)
    failed = _has_failed(records["filter"]) if "filter" in records else np.False_
    info: Float32 | float = np.nan
    if "info" in records:
        failed = failed | _has_failed(_of_allele(records, [_ALLELE_FILTERS]))
        info = _imputation_scores(records)
    return site_table(
        chromosome=records["chromosome"],
        position=records["position"],
        id=records["id"],
        allele=records["alt"],
        other_allele=records["ref"],
        failed=failed,
        info=info,
        **{name: records[name] for name in KEY_COLUMNS if name in records},
    )


def _has_failed(filters: "pd.Series[str]") -> Bools:
    codes, distinct = pd.factorize(filters.fillna(""))
    return np.array([not set(text.upper().split(";")) <= _PASSES for text in distinct])[codes]


def _imputation_scores(records: pd.DataFrame) -> Float32:
    text = _of_allele(records, _SCORES).fillna(_of_allele(records, [_OLDER_SCORE]))
    is_number = text.str.fullmatch(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
    scores = pa.array(text.where(is_number), pa.large_string()).cast(pa.float32())
    values = scores.to_numpy(zero_copy_only=False)
    return np.where(values == _NO_SCORE, np.nan, values)


def _of_allele(records: pd.DataFrame, keys: Iterable[str]) -> "pd.Series[str]":
    """The value of an INFO key, which may list one for each alternative allele."""
    values = info_values(records["info"], keys)
    if not (several := values.str.contains(",", regex=False).to_numpy(bool)).any():
        return values
    alleles = records.loc[several, ["alt_number", "alt_count"]].to_numpy().tolist()
    values.array[several] = [
        parts[number - 1] if len(parts) == count else None
        for parts, (number, count) in zip(values[several].str.split(","), alleles, strict=True)
    ]
    return values


def info_values(info: "pd.Series[str]", keys: Iterable[str]) -> "pd.Series[str]":
    """The text of the first of these keys in each INFO column; NaN if it has none of them."""
    pattern = rf"(?i)(?:^|;)(?:{'|'.join(keys)})=(?P<value>[^;]*)"
    found = pc.extract_regex(pa.array(info, pa.large_string()), pattern)
    return pd.Series(pc.struct_field(found, "value"), info.index, dtype="str")
