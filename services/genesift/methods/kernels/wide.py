"""Products of matrices with few, very long rows: some sites or covariates, by all the people.

At these shapes BLAS spends most of its time copying the rows into its own layout. These kernels
read them where they lie. No entry depends on the rows beside it.
"""

import numpy as np

from genesift.arrays import Float32, Float64, Floats
from genesift.methods.kernels.compiled import kernel
from genesift.methods.kernels.lanes import (
    LANES,
    Lanes,
    fma,
    load_at,
    store_at,
    total,
    zeros_like,
)

# With more rows than this, BLAS's copying pays.
_FEW_ROWS = 96
# So many people at a time for products, and values of the summed rows, stay in the cache.
_PRODUCT_SPAN, _SUMMED_VALUES = 2048, 2**17
_NONE = np.empty((0, 0), np.float32)

_Three = tuple[Lanes, Lanes, Lanes]


def products(rows: Floats, others: Floats) -> Float32:
    """rows · othersᵀ"""
    if not _suits(others):
        return np.asarray(rows @ others.T, np.float32)
    return _products(_plain(rows), _plain(others), False).astype(np.float32)


def gram(rows: Floats) -> Float64:
    """rows · rowsᵀ"""
    if not _suits(rows):
        return np.asarray(rows @ rows.T, np.float64)
    return _products(_plain(rows), _plain(rows), True)


def sums(weights: Floats, rows: Floats) -> Float32:
    """weights · rows"""
    if not _suits(rows):
        return np.asarray(weights.astype(np.float32) @ rows, np.float32)
    return _sums(_plain(weights), _plain(rows), _NONE, _NONE)


def less(rows: Floats, weights: Floats, basis: Floats, scale: Floats | None = None) -> Float32:
    """rows · diag(scale) − weights · basis"""
    if not _suits(basis):
        fitted = sums(weights, basis)
        return np.subtract(rows if scale is None else rows * scale, fitted, out=fitted)
    scales = _NONE if scale is None else _plain(scale[None])
    return _sums(_plain(-weights), _plain(basis), _plain(rows), scales)


def project_out(basis: Float32, rows: Floats) -> Float32:
    """The rows of `basis` are orthonormal."""
    return less(rows, products(rows, basis), basis)


def _suits(rows: Floats) -> bool:
    return 0 < len(rows) <= _FEW_ROWS and rows.shape[1] >= LANES


def _plain(array: Floats) -> Float32:
    """One type of array means one compilation."""
    array = np.ascontiguousarray(array, np.float32)
    return array if array.flags.writeable else array.copy()


@kernel
def _add(value: Lanes, three: _Three, to: _Three) -> _Three:
    return fma(value, three[0], to[0]), fma(value, three[1], to[1]), fma(value, three[2], to[2])


@kernel
def _products(a: Float32, b: Float32, symmetric: bool) -> Float64:
    people, last_a, last_b = a.shape[1], len(a) - 1, len(b) - 1
    out, whole = np.zeros((len(a) + 3, len(b) + 2)), people - people % LANES
    # The last vector ends with the rows, and these weights hide what the one before it has had.
    unseen = (np.arange(people - LANES, people) >= whole).astype(np.float32).reshape(1, LANES)
    zero = zeros_like(load_at(unseen, 0, 0))
    for begin in range(0, whole, _PRODUCT_SPAN):
        end = min(begin + _PRODUCT_SPAN, whole)
        for i in range(0, len(a), 4):
            i1, i2, i3 = min(i + 1, last_a), min(i + 2, last_a), min(i + 3, last_a)
            for j in range(0, min(i + 4, len(b)) if symmetric else len(b), 3):
                j1, j2 = min(j + 1, last_b), min(j + 2, last_b)
                s0 = s1 = s2 = s3 = zero, zero, zero
                for at in range(begin, end + (end == whole), LANES):
                    p = min(at, people - LANES)
                    x = load_at(b, j, p), load_at(b, j1, p), load_at(b, j2, p)
                    if at == whole:
                        x = _add(load_at(unseen, 0, 0), x, (zero, zero, zero))
                    s0, s1 = _add(load_at(a, i, p), x, s0), _add(load_at(a, i1, p), x, s1)
                    s2, s3 = _add(load_at(a, i2, p), x, s2), _add(load_at(a, i3, p), x, s3)
                for row, three in enumerate((s0, s1, s2, s3)):
                    for column in range(3):
                        out[i + row, j + column] += total(three[column])
    for i in range(len(a) * symmetric):
        out[:i, i] = out[i, :i]
    return out[: len(a), : len(b)].copy()


@kernel
def _start(base: Float32, scale: Float32, row: int, places: tuple[int, int, int]) -> _Three:
    p, q, r = places
    x, y, z = load_at(base, row, p), load_at(base, row, q), load_at(base, row, r)
    if len(scale):
        return x * load_at(scale, 0, p), y * load_at(scale, 0, q), z * load_at(scale, 0, r)
    return x, y, z


@kernel
def _sums(weights: Float32, rows: Float32, base: Float32, scale: Float32) -> Float32:
    """A `base` or a `scale` without rows is left out. The last rows and people are done twice."""
    people, last = rows.shape[1], len(weights) - 1
    out, zero = np.empty((len(weights), people), np.float32), zeros_like(load_at(rows, 0, 0))
    span = _SUMMED_VALUES // len(rows) // (3 * LANES) * 3 * LANES
    for begin in range(0, people, span):
        for i in range(0, len(weights), 4):
            i1, i2, i3 = min(i + 1, last), min(i + 2, last), min(i + 3, last)
            for at in range(begin, min(begin + span, people), 3 * LANES):
                end = people - LANES
                places = p, q, r = min(at, end), min(at + LANES, end), min(at + 2 * LANES, end)
                s0 = s1 = s2 = s3 = zero, zero, zero
                if len(base):
                    s0, s1 = _start(base, scale, i, places), _start(base, scale, i1, places)
                    s2, s3 = _start(base, scale, i2, places), _start(base, scale, i3, places)
                for k in range(np.uint64(len(rows))):
                    x = load_at(rows, k, p), load_at(rows, k, q), load_at(rows, k, r)
                    s0, s1 = _add(weights[i, k], x, s0), _add(weights[i1, k], x, s1)
                    s2, s3 = _add(weights[i2, k], x, s2), _add(weights[i3, k], x, s3)
                for row, three in ((i, s0), (i1, s1), (i2, s2), (i3, s3)):
                    store_at(out, row, p, three[0])
                    store_at(out, row, q, three[1])
                    store_at(out, row, r, three[2])
    return out
