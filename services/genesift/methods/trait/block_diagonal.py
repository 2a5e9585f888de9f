"""Matrices over people that are zero except within groups of relatives.

Such a matrix is one flat array of entries, so that sums and products with numbers are numpy's.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from scipy.linalg import lapack

from genesift.arrays import Float32, Floats, Ints
from genesift.methods.kernels.compiled import kernel

# From this size on, LAPACK's triangular routines beat numpy's batched general ones.
_LARGE = 64
# Below this size, plain loops beat gathering the members for BLAS.
_SMALL = 12


class Blocks:
    """People with the same label form a block. Blocks of one size are computed together."""

    def __init__(self, labels: Ints) -> None:
        self.labels = labels
        sizes = np.bincount(labels)[labels]
        order = np.lexsort((labels, sizes))
        self._members = [order[sizes[order] == size].reshape(-1, size) for size in np.unique(sizes)]

    @cached_property
    def places(self) -> tuple[Ints, Ints]:
        """The row and the column of each entry."""
        rows = [np.repeat(members, members.shape[1]) for members in self._members]
        columns = [np.tile(members, members.shape[1]).ravel() for members in self._members]
        return np.concatenate(rows).astype(np.int32), np.concatenate(columns).astype(np.int32)

    @cached_property
    def identity(self) -> Float32:
        return np.equal(*self.places).astype(np.float32)

    def products(self, rows: Float32) -> Float32:
        """The entries of rowsᵀ · rows."""
        parts = []
        for members in self._members:
            if members.shape[1] == 1:
                parts.append(np.einsum("ij,ij->j", rows, rows)[members[:, 0]])
            elif members.shape[1] < _SMALL:
                parts.append(_small_products(members, np.ascontiguousarray(rows)).ravel())
            else:
                values = rows.T[members]
                parts.append((values @ values.transpose(0, 2, 1)).ravel())
        return np.concatenate(parts)

    def times(self, entries: Float32, rows: Floats, transposed: bool = False) -> Float32:
        """The matrix times each of `rows`, [rows, people]."""
        rows = np.require(rows, np.float32, ["C", "W"])
        product = rows * self.of_loners(entries)
        self.add_products(entries, rows, product, transposed)
        return product

    def of_loners(self, entries: Float32) -> Float32:
        """The diagonal of the blocks of one, and 0 for other people."""
        diagonal, first = np.zeros(len(self.labels), np.float32), self._members[0]
        if first.shape[1] == 1:
            diagonal[first[:, 0]] = entries[: len(first)]
        return diagonal

    def add_products(
        self, entries: Float32, rows: Float32, out: Float32, transposed: bool = False
    ) -> None:
        """Add what the larger blocks make of `rows`."""
        for members, matrices in self._matrices(entries):
            matrices = matrices.transpose(0, 2, 1) if transposed else matrices
            if members.shape[1] >= _SMALL:
                out.T[members] += matrices @ rows.T[members]
            elif members.shape[1] > 1:
                _add_small(members, np.require(matrices, None, ["C", "W"]), rows, out)

    def whitener(self, entries: Float32) -> Float32:
        """The inverse of a positive definite matrix's lower Cholesky factor."""
        parts = []
        for members, matrices in self._matrices(entries):
            if members.shape[1] < _LARGE:
                parts.append(np.linalg.inv(np.linalg.cholesky(matrices)).ravel())
                continue
            for matrix in matrices:
                upper, failed = lapack.spotrf(matrix.T)
                if failed:
                    raise np.linalg.LinAlgError("The matrix is not positive definite.")
                parts.append(lapack.strtri(upper, overwrite_c=True)[0].T.ravel())
        return np.concatenate(parts)

    def _matrices(self, entries: Float32) -> Iterator[tuple[Ints, Float32]]:
        start = 0
        for members in self._members:
            count, size = members.shape
            stop = start + count * size * size
            yield members, entries[start:stop].reshape(count, size, size)
            start = stop


@kernel
def _add_small(members: Ints, matrices: Float32, rows: Float32, out: Float32) -> None:
    for row in range(len(rows)):
        source, target = rows[row], out[row]
        for block in range(len(members)):
            for i in range(members.shape[1]):
                total = np.float32(0)
                for j in range(members.shape[1]):
                    total += matrices[block, i, j] * source[np.uint64(members[block, j])]
                target[np.uint64(members[block, i])] += total


@kernel
def _small_products(members: Ints, rows: Float32) -> Float32:
    count, size = members.shape
    out = np.zeros((count, size, size), np.float32)
    for row in rows:
        for block in range(count):
            for i in range(size):
                value = row[np.uint64(members[block, i])]
                for j in range(size):
                    out[block, i, j] += value * row[np.uint64(members[block, j])]
    return out
