"""Filters, gap filling and centring. Each site is treated on its own, whatever its block."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy.special import expit

from genesift import dropped
from genesift.arrays import Bools, Float32, Float64, Ints

KEPT, LOW_CALL_RATE, CONSTANT, TOO_RARE, TOO_COMMON, EXPLAINED, POORLY_IMPUTED = range(7)
NOT_IN_REFERENCE, OTHER_FREQUENCY, FEW_SAMPLES, CONTRADICTED = range(7, 11)
REASONS = {
    LOW_CALL_RATE: "call rate below --min-call-rate",
    CONSTANT: dropped.CONSTANT,
    POORLY_IMPUTED: "imputation score of the dosages below --min-info",
    TOO_RARE: "minor allele frequency below --min-maf",
    TOO_COMMON: "minor allele frequency above --max-maf",
    EXPLAINED: "no variation beyond the covariates",
    NOT_IN_REFERENCE: "does not vary in the LD reference",
    OTHER_FREQUENCY: dropped.OTHER_FREQUENCY,
    FEW_SAMPLES: "far fewer samples than the other variants",
    CONTRADICTED: dropped.CONTRADICTED,
}

# Dosages are rounded to PGEN's steps. Sums of these are exact, and so is swapping the alleles.
DOSAGE_STEPS = 16384


@dataclass(frozen=True)
class CleanSites:
    """A block of sites, one entry or row each."""

    values: Float32
    """Centred, so that a gap is 0. A dropped site's row is all 0."""
    frequency: Float64
    """The minor allele frequency, or the mean beta."""
    reason: Ints
    """KEPT, or a key of REASONS."""
    flipped: Bools
    """Whether `values` counts the other allele, that being the minor one."""
    carriers: Ints
    """How many people a site's statistics rest on: those who do not have its commonest genotype,
    a dosage counting as the nearest one, or for methylation all who have a value."""

    @property
    def kept(self) -> Bools:
        return np.equal(self.reason, KEPT)

    def some_carriers(self, rows: Ints, enough: int) -> set[int]:
        """The samples that carry any of these variants; no more are sought than `enough`."""
        found: set[int] = set()
        for row in rows[np.argsort(-self.carriers[rows])]:
            if self.carriers[row] >= enough:
                return set(range(enough))
            values = self.values[row]
            found.update(np.flatnonzero(np.abs(values - np.median(values)) > 0.5).tolist())
            if len(found) >= enough:
                break
        return found


def clean_genotypes(
    block: Float32, min_call_rate: float, min_maf: float, max_maf: float, min_info: float = 0.0
) -> CleanSites:
    """Turn [sites, samples] dosages into centred minor allele counts, in place."""
    block = np.ascontiguousarray(block, dtype=np.float32)
    sites = len(block)
    reason, flipped = np.zeros(sites, np.int8), np.zeros(sites, np.bool_)
    clean = CleanSites(block, np.zeros(sites), reason, flipped, np.zeros(sites, np.int64))
    limits = float(min_call_rate), float(min_maf), float(max_maf), float(min_info)
    _clean_dosages(block, *limits, clean.frequency, reason, flipped, clean.carriers)
    return clean


def clean_methylation(block: Float32, min_call_rate: float) -> CleanSites:
    """Centre [sites, samples] M values, in place."""
    block = np.ascontiguousarray(block, dtype=np.float32)
    called = ~np.isnan(block)
    counts = called.sum(axis=1)
    reason = np.full(len(block), KEPT, dtype=np.int8)
    reason[np.fmin.reduce(block, axis=1) == np.fmax.reduce(block, axis=1)] = CONSTANT
    reason[(counts == 0) | (counts / block.shape[1] < min_call_rate)] = LOW_CALL_RATE

    def mean(values: Float32) -> Float64:
        sums = np.where(called, values, 0).sum(axis=1, dtype=np.float64)
        return np.asarray(sums / np.maximum(counts, 1))

    mean_beta = mean(expit(block * np.float32(np.log(2))))
    block -= mean(block)[:, None]
    block[~called | (reason != KEPT)[:, None]] = 0
    return CleanSites(block, mean_beta, reason, np.zeros(len(block), np.bool_), counts)


@numba.njit(cache=True, inline="always")
def _in_steps(dosage: np.float32) -> np.int32:
    return np.int32(np.rint(dosage * np.float32(DOSAGE_STEPS)))


@numba.njit(cache=True)
def _tally(row: Float32) -> tuple[int, int, int, int]:
    """The number of calls, their sum and sum of squares in steps, and the number of carriers."""
    calls = total = squares = at_least_one = two = 0
    for sample in range(len(row)):
        called = row[sample] == row[sample]
        steps = int(_in_steps(row[sample] if called else np.float32(0)))
        calls += called
        total += steps
        squares += steps * steps
        # A tie goes to the homozygote, whichever allele was counted.
        at_least_one += steps > DOSAGE_STEPS // 2
        two += steps >= 3 * DOSAGE_STEPS // 2
    return calls, total, squares, calls - max(calls - at_least_one, at_least_one - two, two)


@numba.njit(cache=True)
def _is_poorly_imputed(row: Float32, calls: int, total: int, squares: int, least: float) -> bool:
    """By MaCH's r²: the dosages' variance, over that of true genotypes of their frequency."""
    mean = total / calls / DOSAGE_STEPS
    variance = squares / calls / DOSAGE_STEPS**2 - mean**2
    if variance >= least * mean * (1 - mean / 2):
        return False
    # Hard calls are certain, however far from Hardy-Weinberg equilibrium.
    return bool(least > 0 and (np.rint(row * np.float32(DOSAGE_STEPS)) % DOSAGE_STEPS > 0).any())


@numba.njit(cache=True)
def _first_homozygote_carries(row: Float32) -> bool:
    """Breaks the tie at a frequency of one half, the same way whichever allele was counted."""
    for dosage in row:
        if dosage == dosage and _in_steps(dosage) != DOSAGE_STEPS:
            return bool(dosage > 1)
    return False


@numba.njit(cache=True)
def _centre(row: Float32, mean: np.float32, flip: bool) -> None:
    origin, step = np.float32(2 if flip else 0), np.float32((-1 if flip else 1) / DOSAGE_STEPS)
    for sample in range(len(row)):
        dosage = row[sample]
        centred = origin + step * np.rint(dosage * np.float32(DOSAGE_STEPS)) - mean
        row[sample] = centred if dosage == dosage else np.float32(0)


@numba.njit(cache=True, nogil=True)
def _clean_dosages(
    block: Float32,
    min_call_rate: float,
    min_maf: float,
    max_maf: float,
    min_info: float,
    frequency: Float64,
    reason: Ints,
    flipped: Bools,
    carriers: Ints,
) -> None:
    for site in range(len(block)):
        row = block[site]
        calls, total, squares, carriers[site] = _tally(row)
        alleles = 2 * DOSAGE_STEPS * calls
        minor = min(total, alleles - total)
        frequency[site] = minor / max(alleles, 1)
        if calls == 0 or calls / len(row) < min_call_rate:
            reason[site] = LOW_CALL_RATE
        elif total % calls == 0 and squares == total * (total // calls):
            reason[site] = CONSTANT
        elif _is_poorly_imputed(row, calls, total, squares, min_info):
            reason[site] = POORLY_IMPUTED
        elif frequency[site] < min_maf:
            reason[site] = TOO_RARE
        elif frequency[site] > max_maf:
            reason[site] = TOO_COMMON
        if reason[site] == KEPT:
            tied = 2 * total == alleles
            flipped[site] = _first_homozygote_carries(row) if tied else minor < total
            _centre(row, np.float32(2 * frequency[site]), flipped[site])
        else:
            row[:] = 0
