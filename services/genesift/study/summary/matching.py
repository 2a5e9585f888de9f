"""Finding the variants of summary statistics among those of a reference, a batch at a time."""

from dataclasses import dataclass

import numba
import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from genesift.arrays import Bools, Ints
from genesift.formats.chromosomes import sex_chromosome_codes
from genesift.formats.variant_names import minimal_variants
from genesift.threads import in_parallel

_UNKNOWN, _NO_BASES, _INSERTION, _DELETION = -1, 0, ord("I"), ord("D")
_COMPLEMENTS = np.full(257, -2, np.int32)
_COMPLEMENTS[list(b"ACGT")] = list(b"TGCA")
_VARIANT = ["chromosome", "position", "allele", "other_allele"]
_SITES_AT_ONCE = 1 << 19


@dataclass(frozen=True)
class Matches:
    """Pairs of a batch's `row` and a reference's `site` whose alleles fit."""

    row: Ints
    site: Ints
    swapped: Bools
    """The effect allele is the site's other allele, if the strand is as `other_strand` says."""
    other_strand: Bools
    by_place: Bools
    moved: Bools
    """Found by ID, at another position."""
    located: Bools
    """For each row, whether any site has its ID or place, whatever the alleles."""
    chromosome: Ints
    """For each row, its place in the reference's `chromosomes`, or -1."""


class ReferenceIndex:
    """Ten million sites are too many for joins of text, so names and alleles become numbers."""

    def __init__(self, sites: pd.DataFrame) -> None:
        codes, self.chromosomes = pd.factorize(sites["chromosome"])
        self.chromosome = codes.astype(np.int32)
        self.position = sites["position"].to_numpy()
        starts = range(0, len(sites), _SITES_AT_ONCE)
        pieces = in_parallel(_coded, (sites.iloc[at : at + _SITES_AT_ONCE] for at in starts))
        names, self._allele, self._other, self._longer = map(
            np.concatenate, zip(*pieces, strict=True)
        )
        self._names, self._places = in_parallel(_Lookup, (names, _place_keys(codes, self.position)))
        self.is_indel = self._longer != 0
        self.is_palindrome = _complement(self._allele) == self._other

    def _chromosomes_of(self, batch: pd.DataFrame) -> Ints:
        codes, names = pd.factorize(batch["chromosome"])
        numbered = sex_chromosome_codes(names, self.chromosomes)
        known = {numbered.get(name, name): at for at, name in enumerate(self.chromosomes) if name}
        return np.array([known.get(numbered.get(name, name), -1) for name in names], int)[codes]

    def match(self, batch: pd.DataFrame) -> Matches:
        """By ID, which holds on any build, and else by place."""
        alleles, position = _allele_codes(batch), batch["position"].to_numpy()
        located = np.zeros(len(batch), bool)
        named = self._fitting(*self._names.find(_name_keys(batch["id"])), *alleles, located)
        places = _place_keys(chromosome := self._chromosomes_of(batch), position)
        places[named[0]] = 0
        # Without the base before it, an indel may be written one position on.
        dashed = ((batch["allele"] == "-") | (batch["other_allele"] == "-")).to_numpy(bool)
        found = [named] + [
            self._fitting(*self._places.find(keys), *alleles, located)
            for keys in (places, np.where(dashed & (places > 0), places - 1, 0))
        ]
        row, site, swapped, other_strand = map(np.concatenate, zip(*found, strict=True))
        by_place = np.arange(len(row)) >= len(named[0])
        moved = ~by_place & (position[row] > 0) & (np.abs(position[row] - self.position[site]) > 1)
        return Matches(row, site, swapped, other_strand, by_place, moved, located, chromosome)

    def _fitting(
        self, row: Ints, site: Ints, allele: Ints, other: Ints, located: Bools
    ) -> tuple[Ints, Ints, Bools, Bools]:
        located[row] = True
        allele, other = allele[row], other[row]
        first, second = self._allele[site], self._other[site]
        lettered = self.is_indel[site] & ((allele == _INSERTION) | (allele == _DELETION))

        def fits(allele: Ints, other: Ints) -> tuple[Bools, Bools]:
            same = (allele == first) & ((other == second) | (other == _UNKNOWN))
            return same, (allele == second) & ((other == first) | (other == _UNKNOWN))

        same, swapped = fits(allele, other)
        as_written = same | swapped | lettered | (allele == _UNKNOWN) & (other == _UNKNOWN)
        swapped |= lettered & ((allele == _INSERTION) != (self._longer[site] > 0))
        turned, turned_swapped = fits(_complement(allele), _complement(other))
        other_strand = (turned | turned_swapped) & ~np.isin(row, row[as_written], kind="table")
        fit = as_written | other_strand
        swapped = np.where(other_strand, turned_swapped, swapped)
        return row[fit], site[fit], swapped[fit], other_strand[fit]


class _Lookup:
    """Where each key is. The key 0 is nowhere."""

    def __init__(self, keys: Ints) -> None:
        self._order = np.argsort(keys).astype(np.int32)
        self._keys = keys[self._order]

    def find(self, keys: Ints) -> tuple[Ints, Ints]:
        wanted = np.flatnonzero(keys)
        wanted = wanted[np.argsort(keys[wanted])]  # Searching in order keeps the cache warm.
        first = np.searchsorted(self._keys, keys[wanted])
        counts = _repeats(self._keys, first, keys[wanted])
        places = np.arange(counts.sum()) + np.repeat(first - (np.cumsum(counts) - counts), counts)
        return np.repeat(wanted, counts), self._order[places]


def _coded(sites: pd.DataFrame) -> tuple[Ints, ...]:
    """The keys of the names, the codes of both alleles, and which of those is the longer."""
    lengths = (sites[column].str.len().to_numpy() for column in ("allele", "other_allele"))
    longer = np.sign(np.subtract(*lengths)).astype(np.int8)
    return _name_keys(sites["id"]), *_allele_codes(sites), longer


def _place_keys(chromosomes: Ints, positions: Ints) -> Ints:
    return np.where(
        (chromosomes >= 0) & (positions > 0), (np.int64(chromosomes) << 40) + positions, 0
    )


def _complement(codes: Ints) -> Ints:
    return np.asarray(_COMPLEMENTS[codes.clip(0, 256)])


def _buffers(text: "pd.Series[str]") -> tuple[NDArray[np.uint8], Ints]:
    array = pa.chunked_array(pa.array(text)).cast(pa.large_string()).combine_chunks()
    _, offsets, data = array.buffers()
    ends = np.frombuffer(offsets, np.int64)[array.offset : array.offset + len(array) + 1]
    return np.frombuffer(data or b"", np.uint8), ends


def _name_keys(names: "pd.Series[str]") -> Ints:
    return np.asarray(_keys(*_buffers(names)))


def _allele_codes(variants: pd.DataFrame) -> tuple[Ints, Ints]:
    """A base is its byte, and more bases a larger number, once the shared ones are trimmed."""

    def coded(table: pd.DataFrame, empty: int) -> Ints:
        keys = np.array([_name_keys(table[column]) for column in ("allele", "other_allele")])
        codes = np.where((keys < 0) | (keys > 255), keys % 2**30 + 256, keys)
        return np.where(keys == 0, empty, codes).astype(np.int32)

    codes = coded(variants, _UNKNOWN)
    longer = ((codes > 255) | (codes == ord("-"))).any(axis=0) & (codes != _UNKNOWN).all(axis=0)
    if longer.any():
        codes[:, longer] = coded(minimal_variants(variants.loc[longer, _VARIANT]), _NO_BASES)
    return codes[0], codes[1]


@numba.njit(cache=True, nogil=True)
def _repeats(keys: Ints, first: Ints, wanted: Ints) -> Ints:
    counts = np.zeros(len(first), np.int64)
    for row, start in enumerate(first):
        while start + counts[row] < len(keys) and keys[start + counts[row]] == wanted[row]:
            counts[row] += 1
    return counts


@numba.njit(cache=True, nogil=True)
def _keys(data: NDArray[np.uint8], ends: Ints) -> Ints:
    """0 for no name, the byte of a single letter, and else a hash. An rsID ends with its digits."""
    keys = np.zeros(len(ends) - 1, np.int64)
    for row in range(len(keys)):
        start, stop = ends[row], ends[row + 1]
        if stop - start == 1:
            keys[row] = 0 if data[start] == ord(".") else data[start]
        elif stop > start:
            is_rs = stop - start > 2 and data[start] | 32 == ord("r") and 48 <= data[start + 2] < 58
            is_rs = is_rs and data[start + 1] | 32 == ord("s")
            key = np.int64(-3750763034362895579)  # FNV-1a
            for at in range(start, stop):
                if is_rs and at > start + 2 and not 48 <= data[at] < 58:
                    break
                key = (key ^ np.int64(data[at] | 32)) * np.int64(1099511628211)
            keys[row] = key
    return keys
