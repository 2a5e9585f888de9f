"""The one way in which the kernels' loops are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile on first use, and cache on disk.

    There is no fastmath, so sums keep their order whatever the vector width. numba notices only
    changes to a kernel's own file, so after an edit here, delete the callers' caches.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
