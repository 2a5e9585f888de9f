"""Common autosomal markers from across the genome, on which PCs and kinship rest."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift.arrays import Bools, Float32, Floats, Ints
from genesift.methods.kernels.compiled import kernel
from genesift.methods.kernels.lanes import (
    LANES,
    fma,
    lane_array,
    load,
    store,
    store_at,
    two_bit_fields,
    where,
)
from genesift.methods.kernels.products import add_rows, dot_rows
from genesift.methods.signals.filters import CleanSites, clean_genotypes
from genesift.methods.signals.mapping import genome_order
from genesift.threads import in_parallel

Words = NDArray[np.uint32]
ReadBlocks = Callable[[Sequence[Ints]], Iterable[Float32]]

# 23 to 26 are autosomes in some organisms, but doing without them costs little.
_NOT_AUTOSOMES = ["", "X", "Y", "Z", "W", "MT", "23", "24", "25", "26"]
_COMMON_MARKERS, _MOST_CANDIDATES, _PILOT_MARKERS = 24_000, 600_000, 512
_MIN_MAF, _MIN_CALL_RATE = 0.05, 0.9
_MAX_R2, _LD_NEIGHBOURS, _LD_SAMPLES = 0.2, 128, 1000
_BLOCK = 128
_GAP, _IN_A_WORD = 3, 16
# So many markers and people are unpacked at a time, and stay in the cache.
_TILE_MARKERS, _TILE_PEOPLE, _MOST_SLICES = 48, 1024, 32


@dataclass(frozen=True)
class Markers:
    """Hard calls at two bits each, which is what lets a biobank's markers stay in memory."""

    packed: Words
    """[markers, words] of 16 people each. The last word is filled up with gaps."""
    levels: Float32
    """[markers, 2]: the standardised value of no allele, and what each allele adds."""
    samples: int
    chromosomes: NDArray[np.str_]
    """Empty for those that are never left out."""
    independent: Bools
    """Those that remain after pruning for LD."""

    def __len__(self) -> int:
        return len(self.packed)

    def standardised(self, rows: Ints) -> Float32:
        values = np.empty((len(rows), self.samples), np.float32)
        _unpack(self.packed, self.levels, rows, 0, values)
        return values

    def products(self, rows: Ints, vectors: Floats) -> Float32:
        """[vectors, rows]: each of `vectors` times the standardised markers of these rows."""
        lanes = _in_lanes(vectors)
        part = partial(_products, self.packed, self.levels, rows, lanes)
        return _from_lanes(reduce(np.add, in_parallel(part, self._slices)), len(vectors))

    def sums(self, rows: Ints, weights: Floats) -> Float32:
        """[weights, people]: the sums of those markers with each row of `weights`."""
        lanes = _in_lanes(weights)
        out = lane_array(len(lanes), self.samples, dtype=np.float32)
        deque(in_parallel(partial(_add, self.packed, self.levels, rows, lanes, out), self._slices))
        return _from_lanes(out, len(weights))

    @property
    def _slices(self) -> list[tuple[int, int]]:
        """Of the people, one for each piece of parallel work."""
        step = _TILE_PEOPLE * (1 + self.samples // (_TILE_PEOPLE * _MOST_SLICES))
        return [(start, min(start + step, self.samples)) for start in range(0, self.samples, step)]

    def in_blocks(self, rows: Ints) -> Iterator[Float32]:
        return map(self.standardised, _blocks(rows))


def read_markers(sites: pd.DataFrame, samples: int, read: ReadBlocks) -> Markers:
    """`read` gives new [rows, samples] dosages for each block of rows of `sites`.

    Walking along the genome, a marker is independent unless it repeats a recent one.
    """
    candidates = _candidates(sites, read)
    ld_samples = evenly(np.arange(samples), _LD_SAMPLES)
    recent = np.empty((0, len(ld_samples)), dtype=np.float32)
    # Pages that are never written cost no memory, and most candidates may be rare.
    most = min(len(candidates), 2 * _COMMON_MARKERS)
    packed = np.zeros((most, -(-samples // _IN_A_WORD)), dtype=np.uint32)
    levels = np.zeros((most, 2), dtype=np.float32)
    rows: list[int] = []
    independent: list[bool] = []
    blocks = _blocks(candidates)
    for block, (common, calls, own_levels, values) in zip(
        blocks, in_parallel(partial(_called, ld_samples), read(blocks)), strict=True
    ):
        room = most - len(rows)
        directions = values[:room]
        directions /= np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-12)
        unlinked = _prune(directions, recent)
        recent = np.concatenate([recent, directions[unlinked]])[-_LD_NEIGHBOURS:]
        places = slice(len(rows), len(rows) + len(directions))
        packed[places], levels[places] = calls[:room], own_levels[:room]
        rows += block[common[:room]].tolist()
        independent += unlinked.tolist()
    chromosomes = sites["chromosome"].iloc[rows].to_numpy(str)
    found = len(rows)
    return Markers(
        packed[:found], levels[:found], samples, chromosomes, np.array(independent, bool)
    )


def evenly(items: Ints, most: int) -> Ints:
    return items if len(items) <= most else items[np.arange(most) * len(items) // most]


def _blocks(rows: Ints) -> list[Ints]:
    return [rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK)]


def _common(block: Float32) -> CleanSites:
    return clean_genotypes(block, _MIN_CALL_RATE, _MIN_MAF, 0.5)


def _called(ld_samples: Ints, dosages: Float32) -> tuple[Ints, Words, Float32, Float32]:
    """A block's common rows: their places, their calls and levels, and some samples' values."""
    gaps = np.isnan(dosages)
    clean = _common(dosages)
    common = np.flatnonzero(clean.kept)
    packed = np.empty((len(common), -(-dosages.shape[1] // _IN_A_WORD)), np.uint32)
    levels = np.empty((len(common), 2), np.float32)
    for place, row in enumerate(common):
        _pack(clean.values[row], gaps[row], 2 * clean.frequency[row], packed[place], levels[place])
    return common, packed, levels, clean.values[np.ix_(common, ld_samples)]


def _candidates(sites: pd.DataFrame, read: ReadBlocks) -> Ints:
    """Evenly spread rows, in genome order: more of them where most variants are rare."""
    autosomal = np.flatnonzero(~sites["chromosome"].isin(_NOT_AUTOSOMES))
    rows = autosomal[genome_order(sites.iloc[autosomal])]
    if len(rows) <= _COMMON_MARKERS:
        return rows
    pilot = evenly(rows, _PILOT_MARKERS)
    common = sum(int(_common(dosages).kept.sum()) for dosages in read(_blocks(pilot)))
    return evenly(rows, min(_COMMON_MARKERS * len(pilot) // max(common, 1), _MOST_CANDIDATES))


def _prune(directions: Float32, recent: Float32) -> Bools:
    keep = np.asarray(((directions @ recent.T) ** 2 <= _MAX_R2).all(axis=1))
    unlinked = (directions @ directions.T) ** 2 <= _MAX_R2
    for row in range(len(keep)):
        if keep[row]:
            keep[row + 1 :] &= unlinked[row, row + 1 :]
    return keep


def _in_lanes(rows: Floats) -> Floats:
    """[groups, columns, LANES]"""
    lanes = lane_array(-(-len(rows) // LANES), rows.shape[1], dtype=np.float32)
    for group, start in zip(lanes, range(0, len(rows), LANES), strict=True):
        group[:, : len(rows) - start] = rows[start : start + LANES].T
    return lanes


def _from_lanes(lanes: Floats, rows: int) -> Float32:
    return np.ascontiguousarray(lanes.transpose(0, 2, 1).reshape(-1, lanes.shape[1])[:rows])


@kernel
def _pack(centred: Float32, gaps: Bools, mean: float, packed: Words, levels: Float32) -> None:
    codes = np.full(_IN_A_WORD * len(packed), _GAP, np.uint8)
    called = total = 0
    for sample in range(len(centred)):
        call = min(int(np.int32(centred[sample] + mean + 0.5)), 2)
        codes[sample] = _GAP if gaps[sample] else call
        called += not gaps[sample]
        total += 0 if gaps[sample] else call
    octets = packed.view(np.uint8)
    for byte, four in enumerate(codes.view(np.uint32)):
        octets[byte] = four | four >> 6 | four >> 12 | four >> 18
    levels[1] = 1 / np.sqrt(mean * (1 - mean / 2))
    levels[0] = -total / called * levels[1]


@kernel
def _unpack(packed: Words, levels: Float32, rows: Ints, start: int, values: Float32) -> None:
    """Fill `values` with the people from `start`, which begins a word."""
    people = values.shape[1]
    for place in range(len(rows)):
        words, out = packed[rows[place], start // _IN_A_WORD :], values[place]
        none, each = levels[rows[place], 0], levels[rows[place], 1]
        for word in range(-(-people // _IN_A_WORD)):
            calls = two_bit_fields(words[word])
            standardised = where(calls < _GAP, fma(calls, each, none), 0)
            if (word + 1) * _IN_A_WORD <= people:
                store_at(values, place, word * _IN_A_WORD, standardised)
            else:
                last = np.empty((1, LANES), np.float32)
                store_at(last, 0, 0, standardised)
                out[word * _IN_A_WORD :] = last[0, : people % _IN_A_WORD]


@kernel
def _products(
    packed: Words, levels: Float32, rows: Ints, vectors: Floats, people: tuple[int, int]
) -> Float32:
    out = np.zeros((len(vectors), len(rows), LANES), np.float32)
    part, places = np.empty((_TILE_MARKERS, LANES), np.float32), np.arange(_TILE_MARKERS)
    for start in range(people[0], people[1], _TILE_PEOPLE):
        tile = np.empty((_TILE_MARKERS, min(_TILE_PEOPLE, people[1] - start)), np.float32)
        for first in range(0, len(rows), _TILE_MARKERS):
            own = rows[first : first + _TILE_MARKERS]
            _unpack(packed, levels, own, start, tile)
            for group in range(len(vectors)):
                lanes = vectors[group, start : start + tile.shape[1]]
                dot_rows(tile, places[: len(own)], lanes, 1.0, part)
                for k in range(len(own)):
                    store(out[group], first + k, load(out[group], first + k) + load(part, k))
    return out


@kernel
def _add(
    packed: Words,
    levels: Float32,
    rows: Ints,
    weights: Floats,
    out: Floats,
    people: tuple[int, int],
) -> None:
    places = np.arange(_TILE_MARKERS)
    for start in range(people[0], people[1], _TILE_PEOPLE):
        tile = np.empty((_TILE_MARKERS, min(_TILE_PEOPLE, people[1] - start)), np.float32)
        for first in range(0, len(rows), _TILE_MARKERS):
            own = rows[first : first + _TILE_MARKERS]
            _unpack(packed, levels, own, start, tile)
            for group in range(len(weights)):
                coef = weights[group, first : first + len(own)]
                add_rows(tile, places[: len(own)], coef, out[group, start : start + tile.shape[1]])
