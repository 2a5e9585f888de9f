"""Products of chosen rows of a float32 matrix with one vector for each lane.

BLAS would need the rows copied together, and then copies them again into its own layout, which
costs more than the arithmetic does at this width. These read each row once, where it lies.
They take six rows at a time, which is as many as the registers of AVX2 hold.
"""

import numpy as np

from genesift.arrays import Float32, Floats, Ints
from genesift.methods.kernels.compiled import kernel
from genesift.methods.kernels.lanes import anywhere, fma, load, prefetch, store, zeros_like

# Samples taken at a time, so that their vectors stay in the cache.
_SPAN = 6144
# Values in a cache line. The next rows are fetched a line at a time while these are worked on.
_LINE = 16


@kernel
def dot_rows(x: Float32, rows: Ints, vectors: Floats, scale: float, out: Floats) -> None:
    """out[k] = scale · Σᵢ x[rows[k], i] · vectors[i]. Equal rows give equal bits."""
    last = len(rows) - 1
    for begin in range(0, len(vectors), _SPAN):
        end = min(begin + _SPAN, len(vectors))
        for k in range(0, len(rows), 6):
            r0, r1, r2, r3, r4, r5 = _six(rows, k, last)
            s0 = s1 = s2 = s3 = s4 = s5 = zeros_like(load(vectors, 0))
            ahead = _six(rows, k + 6, last)
            for line in range(begin, end, _LINE):
                for row in ahead:
                    prefetch(x, row, line)
                for i in range(np.uint64(line), np.uint64(min(line + _LINE, end))):
                    vector = load(vectors, i)
                    s0, s1 = fma(x[r0, i], vector, s0), fma(x[r1, i], vector, s1)
                    s2, s3 = fma(x[r2, i], vector, s2), fma(x[r3, i], vector, s3)
                    s4, s5 = fma(x[r4, i], vector, s4), fma(x[r5, i], vector, s5)
            sums = s0, s1, s2, s3, s4, s5
            for j in range(min(6, len(rows) - k)):
                total = sums[j] * scale
                store(out, k + j, total + load(out, k + j) if begin else total)


@kernel
def add_rows(x: Float32, rows: Ints, coef: Floats, out: Floats) -> None:
    """out[i] += Σₖ x[rows[k], i] · coef[k]"""
    used, used_rows, count = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64), 0
    for k in range(len(rows)):
        used[count], used_rows[count] = k, rows[k]
        count += anywhere(abs(load(coef, k)) > 0)
    for begin in range(0, len(out), _SPAN):
        end = min(begin + _SPAN, len(out))
        for k in range(0, count, 6):
            r0, r1, r2, r3, r4, r5 = _six(used_rows, k, count - 1)
            k0, k1, k2, k3, k4, k5 = _six(used, k, count - 1)
            # A last group of fewer than six repeats its last row, with no weight.
            c0, c1 = load(coef, k0), load(coef, k1) * int(k1 > k0)
            c2, c3 = load(coef, k2) * int(k2 > k1), load(coef, k3) * int(k3 > k2)
            c4, c5 = load(coef, k4) * int(k4 > k3), load(coef, k5) * int(k5 > k4)
            ahead = _six(used_rows, k + 6, count - 1)
            for line in range(begin, end, _LINE):
                for row in ahead:
                    prefetch(x, row, line)
                for i in range(np.uint64(line), np.uint64(min(line + _LINE, end))):
                    total = fma(x[r1, i], c1, fma(x[r0, i], c0, load(out, i)))
                    total = fma(x[r3, i], c3, fma(x[r2, i], c2, total))
                    store(out, i, fma(x[r5, i], c5, fma(x[r4, i], c4, total)))


@kernel
def _six(values: Ints, k: int, last: int) -> tuple[np.uint64, ...]:
    """Unsigned, so that numba does not test them for being negative."""
    return (
        np.uint64(values[min(k, last)]),
        np.uint64(values[min(k + 1, last)]),
        np.uint64(values[min(k + 2, last)]),
        np.uint64(values[min(k + 3, last)]),
        np.uint64(values[min(k + 4, last)]),
        np.uint64(values[min(k + 5, last)]),
    )
