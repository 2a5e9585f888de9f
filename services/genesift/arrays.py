"""Names for the array types in use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Float32 = NDArray[np.float32]
Float64 = NDArray[np.float64]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]


def as_slice(rows: Ints) -> Ints | slice:
    """Consecutive rows as a slice, which copies nothing."""
    consecutive = len(rows) and rows.tolist() == list(range(rows[0], rows[0] + len(rows)))
    return slice(rows[0], rows[-1] + 1) if consecutive else rows
