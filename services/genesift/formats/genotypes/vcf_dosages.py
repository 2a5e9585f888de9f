"""The dosages in one VCF or BCF record, as cyvcf2 presents it."""

from itertools import count
from typing import Any

import numba
import numpy as np

from genesift.arrays import Bools, Float32, Ints
from genesift.errors import InputError
from genesift.formats.genotypes.probabilities import allele_counts
from genesift.storage.blob import Blob

_ROUNDING = 0.02
_SURE_GQ = 10
# htslib's codes for a missing integer, and for the end of a short list, lie below this.
_LEAST_INTEGER = np.iinfo(np.int32).min + 8
_TAB, _SPACE, _COLON, _DOT = b"\t :."
_PASS = tuple(b"PASS")


def record_dosages(variant: Any, allele: int, samples: Ints, file: Blob) -> Float32:
    """Each sample's DS, or else HDS, GP or GT, scaled as if diploid."""
    fields, alleles = variant.FORMAT, len(variant.ALT) + 1
    dosages = np.full(len(samples), np.nan, dtype=np.float32)
    ploidy = np.full(len(samples), 2, dtype=np.float32)
    calls = variant.format("GT", int) if "GT" in fields else None
    # A lone "." is a haploid gap, unless it stands for everyone.
    if calls is not None and calls.shape[1] == 1 and calls.max() <= 1:
        calls = None
    if calls is not None:
        if "DP" in fields:
            _blank_calls_without_reads(variant, calls)
        _count_calls(calls, samples.astype(np.int64, copy=False), allele, alleles, dosages, ploidy)
    stated = None
    if "DS" in fields:
        stated = _stated_dosages(variant, allele, samples, calls, ploidy, file)
    if stated is not None and not np.isnan(stated).any():
        return stated
    if "GP" in fields and allele < alleles:
        chances = _numbers(variant, "GP", samples)
        dosages = _where_known(_expected_dosages(chances, allele, alleles), dosages)
    if "HDS" in fields and alleles == 2:
        haplotypes = _numbers(variant, "HDS", samples)
        with np.errstate(invalid="ignore"):
            means = np.nansum(haplotypes, axis=1) / (~np.isnan(haplotypes)).sum(axis=1)
        dosages = _where_known(np.clip(2 * means, 0, 2).astype(np.float32), dosages)
    return dosages if stated is None else _where_known(stated, dosages)


def _blank_calls_without_reads(variant: Any, calls: Ints) -> None:
    """GLnexus, and some versions of GATK, write 0/0 with DP=0 where others write a gap."""
    depths = variant.format("DP")
    if depths is None or depths.dtype.kind not in "fi":
        return
    unread = (depths[:, 0] == 0).nonzero()[0]
    if not len(unread) or not (depths > 0).any():
        return
    # Relatives or a reference panel can make a call sure without any read.
    sureness = variant.format("GQ") if "GQ" in variant.FORMAT else None
    if sureness is not None and sureness.dtype.kind in "fi":
        unread = unread[~(sureness[unread, 0] >= _SURE_GQ)]
    calls[unread[calls[unread].max(axis=1) >> 1 == 1], 0] = 0


def _stated_dosages(
    variant: Any, allele: int, samples: Ints, calls: Ints | None, ploidy: Float32, file: Blob
) -> Float32 | None:
    if allele > (stated := _numbers(variant, "DS", samples)).shape[1]:
        return None
    counts = stated[:, allele - 1]
    if ((counts < -_ROUNDING) | (counts > np.maximum(ploidy, 2) + _ROUNDING)).any():
        raise InputError(
            f"{file}, {variant.CHROM}:{variant.POS}: DS holds values outside 0 to 2, so it is "
            "not a dosage. Remove the field to use GT."
        )
    if calls is not None and (haploid := ploidy == 1).any() and _is_doubled(variant, calls):
        ploidy = ploidy + haploid
    scaled: Float32 = np.clip(counts * 2 / ploidy, 0, 2)
    return scaled


def _is_doubled(variant: Any, calls: Ints) -> bool:
    """Whether haploid DS runs to 2. All samples decide, so that it is the same whoever is read."""
    haploid = np.flatnonzero((calls >= 0).sum(axis=1) == 1)
    return bool((_numbers(variant, "DS", haploid) > 1 + _ROUNDING).any())


def failed_calls(variant: Any) -> Bools:
    """Whether each sample's FT names a filter."""
    verdicts = variant.format("FT")
    return np.asarray((verdicts != "PASS") & (verdicts != ".") & (verdicts != ""))


def count_failed_calls(cells: bytes, field: int) -> int:
    """The same from a line's sample columns, whose FT has this place: far quicker than htslib."""
    return _count_failed(np.frombuffer(cells, np.uint8), field)


@numba.njit(cache=True)
def _count_failed(text: Ints, wanted: int) -> int:
    failed = field = start = 0
    for at in range(len(text) + 1):
        byte = text[at] if at < len(text) else _TAB
        # Tabs and line ends lie below the space.
        if byte == _COLON or byte < _SPACE:
            if field == wanted and at > start:
                absent = at - start == 1 and text[start] == _DOT
                passed = at - start == len(_PASS)
                for offset in range(len(_PASS) if passed else 0):
                    passed &= text[start + offset] == _PASS[offset]
                failed += not (absent or passed)
            field, start = field + 1 if byte == _COLON else 0, at + 1
    return failed


@numba.njit(cache=True)
def _count_calls(
    calls: Ints, samples: Ints, allele: int, alleles: int, dosages: Float32, ploidy: Float32
) -> None:
    """Fill in each call's ploidy and dosage: NaN if any copy is missing or names no allele.

    A call is in BCF's form: 2 × (allele + 1) + phase for each copy, and negative past the last.
    """
    for place, sample in enumerate(samples):
        copies = gaps = carried = 0
        for copy in range(calls.shape[1]):
            code = calls[sample, copy] >> 1
            copies += code >= 0
            gaps += (code == 0) | (code > alleles)
            carried += code == allele + 1
        if copies:
            ploidy[place] = copies
            dosages[place] = np.nan if gaps else carried if copies == 2 else 2 * carried / copies


def _numbers(variant: Any, field: str, samples: Ints) -> Float32:
    """[samples, values], with NaN for a missing one."""
    values = variant.format(field)
    if values is None or values.dtype.kind not in "fi":
        return np.empty((len(samples), 0), dtype=np.float32)
    if values.dtype.kind == "i":
        values = np.where(values < _LEAST_INTEGER, np.nan, values)
    # htslib marks its gaps with signalling NaNs, which arithmetic would warn of.
    values = values.take(samples, axis=0)
    return np.where(np.isnan(values), np.nan, values).astype(np.float32, copy=False)


def _where_known(better: Float32, fallback: Float32) -> Float32:
    return np.where(np.isnan(better), fallback, better)


def _expected_dosages(chances: Float32, allele: int, alleles: int) -> Float32:
    """NaN where GP does not sum to 1: before VCF 4.3 it could be on the phred scale."""
    dosages = np.full(len(chances), np.nan, np.float32)
    lengths, total = (~np.isnan(chances)).sum(axis=1), np.nansum(chances, axis=1)
    valid = np.abs(total - 1) <= _ROUNDING
    # The length of a sample's list shows its ploidy.
    for copies in count(1):
        counts = allele_counts(alleles, copies, False)[allele]
        rows = valid & (lengths == len(counts))
        if rows.any():
            dosages[rows] = chances[rows, : len(counts)] @ counts * (2 / copies) / total[rows]
        if len(counts) >= chances.shape[1]:
            break
    return dosages
