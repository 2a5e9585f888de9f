"""Gene signals as one byte a value.

A standardised signal z is kept as round(LEVELS_PER_UNIT · asinh z). The error is about 0.06% of
the variance whatever the distribution, so the far outliers of rare variants cost no precision.
"""

from collections.abc import Iterable

import numba
import numpy as np
from numpy.typing import NDArray

from genesift.arrays import Float32, Floats, Ints
from genesift.methods.standardise import standardise_row

Codes = NDArray[np.uint8]

_ZERO = 128
# No standardised value passes √samples, and this reaches past 1,000.
_LEVELS_PER_UNIT = 16.5
_VALUES = np.sinh((np.arange(256) - _ZERO) / _LEVELS_PER_UNIT).astype(np.float32)


def _codes_by_leading_bits() -> Codes:
    """The code of every float32, looked up by its first 16 bits: far quicker than asinh."""
    middles = ((np.arange(2**16, dtype=np.uint32) << 16) | 0x8000).view(np.float32)
    magnitudes = np.rint(_LEVELS_PER_UNIT * np.arcsinh(np.nan_to_num(middles)))
    codes: Codes = (_ZERO + np.clip(magnitudes, -127, 127)).astype(np.uint8)
    return codes


_CODES = _codes_by_leading_bits()


@numba.njit(cache=True)
def _encode(signals: Float32, table: Codes, codes: Codes) -> None:
    for row in range(len(signals)):
        standardise_row(signals[row])
        bits, out = signals[row].view(np.uint32), codes[row]
        for i in range(len(bits)):
            out[i] = table[bits[i] >> np.uint32(16)]


@numba.njit(cache=True, nogil=True)
def _decode(codes: Codes, samples: NDArray[np.uint32], values: Float32, signals: Float32) -> None:
    for gene in range(len(codes)):
        source, out = codes[gene], signals[gene]
        for i in range(len(samples)):
            out[i] = values[source[samples[i]]]
        standardise_row(out)


def encode(signals: Float32) -> Codes:
    """Standardise each row of `signals` in place, and return its codes."""
    codes = np.empty(signals.shape, np.uint8)
    _encode(signals, _CODES, codes)
    return codes


def decode(codes: Codes, samples: Ints | None = None, out: Float32 | None = None) -> Float32:
    """The signals [genes, samples] of these samples, standardised among them."""
    chosen = np.arange(codes.shape[1]) if samples is None else samples
    if out is None or out.shape != (len(codes), len(chosen)):
        out = np.empty((len(codes), len(chosen)), np.float32)
    # One array type, whether or not the codes come from a file, means one compilation.
    codes = np.ascontiguousarray(codes).view()
    codes.flags.writeable = False
    _decode(codes, chosen.astype(np.uint32), _VALUES, out)
    return out


def joined(blocks: Iterable[Codes], genes: int, samples: int) -> Codes:
    """Unlike a concatenation, this holds one block at a time beside the result."""
    codes, filled = np.empty((genes, samples), np.uint8), 0
    for block in blocks:
        codes[filled : filled + len(block)] = block
        filled += len(block)
    return codes


def marginal_z(standardised: Float32, residuals: Floats) -> Float32:
    """The score statistic of each row of signals, for that row of residuals."""
    products = np.vecdot(standardised, residuals)
    z: Float32 = (products / np.sqrt(np.vecdot(residuals, residuals))).astype(np.float32)
    return z
