"""KING's robust estimate for all pairs of people, most of which are given up early."""

from functools import partial
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic
from numpy.typing import NDArray

from genesift.arrays import Float32, Float64, Ints
from genesift.methods.kernels.compiled import kernel
from genesift.methods.trait.markers import Markers
from genesift.threads import in_parallel

# The standard deviation of the estimate from one marker, averaged over common frequencies.
MARKER_NOISE = 1.45
# A pair is given up once it is this many deviations short. Each stage has 2,048 markers.
_HOPELESS, _WORDS = 3.0, 32
# A tile of people fits the nearest cache, and a batch of others the next.
_TILE, _BATCH = 64, 1024

Bits = NDArray[np.uint64]


def close_pairs(markers: Markers, least: float) -> Float64:
    """A row of both people and their relatedness, for each pair with at least so much."""
    # Each stage draws its markers from across the genome, the independent ones first.
    shuffled = np.random.default_rng(0).permutation(len(markers))
    order = shuffled[np.argsort(~markers.independent[shuffled], kind="stable")]
    stages = np.split(order, range(0, len(order), 64 * _WORDS))[1:]
    planes = np.empty((len(stages), markers.samples, 2, _WORDS), np.uint64)
    calls = markers.packed.view(np.uint8)
    list(in_parallel(lambda n: _set_bits(calls, stages[n], planes[n]), range(len(stages))))
    seen = np.minimum(np.cumsum([len(stage) for stage in stages]), markers.independent.sum())
    bounds = least - _HOPELESS * MARKER_NOISE / np.sqrt(seen)

    low, high = planes[0, :, 0], planes[0, :, 1]
    heterozygous, gaps = (np.bitwise_count(low & bits).sum(axis=1) for bits in (~high, high))
    called = (64 * _WORDS - gaps) / len(stages[0])
    allowed = np.array([(1 - bounds[0]) * heterozygous, called], np.float32)
    bounds[-1] = least
    batches = range(0, markers.samples, _BATCH)
    found = np.concatenate([*in_parallel(partial(_compare, planes, allowed, bounds), batches)])
    return found[np.lexsort((found[:, 1], found[:, 0]))]


@kernel
def _set_bits(calls: NDArray[np.uint8], rows: Ints, plane: Bits) -> None:
    """[people, 2, words]: the low and the high bit of each call. Spare places hold gaps."""
    bits = np.empty((2, 4, _BATCH // 4), np.uint64)
    for start in range(0, len(plane), _BATCH):
        for word in range(_WORDS):
            own = rows[64 * word : 64 * (word + 1)]
            bits[:] = ~np.uint64(0) << np.uint64(len(own)) if len(own) < 64 else np.uint64(0)
            for place, row in enumerate(own):
                source = calls[row, start // 4 : (start + _BATCH) // 4]
                for shift in range(8):
                    target = bits[shift % 2, shift // 2]
                    for byte in range(len(source)):
                        bit = np.uint64(source[byte]) >> np.uint64(shift) & np.uint64(1)
                        target[byte] |= bit << np.uint64(place)
            for person in range(min(_BATCH, len(plane) - start)):
                for side in range(2):
                    plane[start + person, side, word] = bits[side, person % 4, person // 4]


def _population_count(context: Any, word: Any) -> Any:
    return numba.int64(word), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


_count_bits: Any = intrinsic(_population_count)


@numba.njit(cache=True, inline="always")
def _differences(a_low: int, a_high: int, b_low: int, b_high: int) -> tuple[int, int]:
    """Where both are called: how often they differ by one allele, and by two."""
    by_one = (a_low ^ b_low) & ~(a_low & a_high) & ~(b_low & b_high)
    return _count_bits(by_one), _count_bits(~(a_low | b_low) & (a_high ^ b_high))


@kernel
def _relatedness(planes: Bits, first: int, second: int, bounds: Float64) -> float:
    """NaN if it falls below any stage's bound."""
    squares = heterozygous = shared = 0
    for stage in range(len(bounds)):
        a, b = planes[stage, first], planes[stage, second]
        for word in range(_WORDS):
            by_one, by_two = _differences(a[0, word], a[1, word], b[0, word], b[1, word])
            both = _count_bits(a[0, word] & b[0, word] & ~(a[1, word] | b[1, word]))
            squares, heterozygous = squares + by_one + 4 * by_two, heterozygous + by_one + 2 * both
            shared += _count_bits(~(a[0, word] | b[0, word]))
        if squares > (1 - bounds[stage]) * heterozygous:
            return np.nan
    # Inbred twins have no heterozygous call; people without calls are no twins.
    return 1 - squares / max(heterozygous, 1) if heterozygous or shared else np.nan


@kernel
def _screen(tile: Bits, other: Bits, squares: Ints) -> None:
    """Σ (a − b)² of one person with each of a tile [words, 2, people]."""
    squares[:] = 0
    for start in range(0, _WORDS, 4):
        for place in range(len(squares)):
            total = 0
            for offset in range(4):
                word = np.uint64(start + offset)
                by_one, by_two = _differences(
                    other[0, word], other[1, word], tile[word, 0, place], tile[word, 1, place]
                )
                total += by_one + 4 * by_two
            squares[place] += total


@kernel
def _compare(planes: Bits, allowed: Float32, bounds: Float64, batch: int) -> Float64:
    """The pairs whose second person is in the batch that starts at `batch`.

    `allowed` has each person's share of the squares at the first bound, and their call rate.
    """
    stop, found = min(batch + _BATCH, planes.shape[1]), []
    tile, squares = np.zeros((_WORDS, 2, _TILE), np.uint64), np.empty(_TILE, np.int64)
    for start in range(0, stop, _TILE):
        own, called = allowed[0, start : start + _TILE], allowed[1, start : start + _TILE]
        for place in range(len(own)):
            tile[:, :, place] = planes[0, start + place].T
        for second in range(max(batch, start + 1), stop):
            _screen(tile, planes[0, second], squares)
            others, others_called = allowed[0, second], allowed[1, second]
            for place in range(min(len(own), second - start)):
                if squares[place] <= own[place] * others_called + others * called[place]:
                    relatedness = _relatedness(planes, start + place, second, bounds)
                    if not np.isnan(relatedness):
                        found.append((start + place, second, relatedness))
    table = np.empty((len(found), 3))
    for row, pair in enumerate(found):
        table[row, 0], table[row, 1], table[row, 2] = pair
    return table
