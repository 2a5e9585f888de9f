"""What makes people alike in a trait: a shared family, or shared genes.

Each effect is a matrix over people with about 1 on its diagonal. None is ever formed whole.
"""

from typing import Protocol

import numpy as np
from scipy import sparse

from genesift.arrays import Float32, Ints
from genesift.methods.trait.block_diagonal import Blocks
from genesift.methods.trait.markers import Markers
from genesift.threads import in_parallel

WHOLE_GENOME = -1


class RandomEffect(Protocol):
    """`left_out` is a chromosome's number, or WHOLE_GENOME."""

    def times(self, rows: Float32, left_out: Ints) -> Float32:
        """The matrix times each of `rows`, each of which has its own chromosome left out."""

    def within_blocks(self, left_out: int) -> Float32: ...


class SharedFamily:
    def __init__(self, families: Ints, blocks: Blocks) -> None:
        people = np.arange(len(families))
        self._members = sparse.csr_array((np.ones(len(people), np.float32), (families, people)))
        self._families = families
        rows, columns = blocks.places
        self._within = np.equal(families[rows], families[columns]).astype(np.float32)

    def times(self, rows: Float32, left_out: Ints) -> Float32:
        return np.asarray(self._members @ rows.T)[self._families].T

    def within_blocks(self, left_out: int) -> Float32:
        return self._within


class GivenKinship:
    source = "file"

    def __init__(self, matrix: sparse.csr_array, blocks: Blocks) -> None:
        self._matrix = matrix.astype(np.float32)
        self._within = np.asarray(self._matrix[blocks.places], np.float32)

    def times(self, rows: Float32, left_out: Ints) -> Float32:
        return np.asarray(self._matrix @ rows.T).T

    def within_blocks(self, left_out: int) -> Float32:
        return self._within


class MarkerKinship:
    """The mean product of standardised markers.

    Relatives are as alike without a chromosome as with it, so within blocks the share of a
    chromosome that is left out goes to the whole genome's kinship.
    """

    source = "genotypes"

    def __init__(self, markers: Markers, blocks: Blocks) -> None:
        self._markers, self._blocks = markers, blocks
        names, self._numbers = np.unique(markers.chromosomes, return_inverse=True)
        self.chromosomes: list[str] = names.tolist()
        # The last is the share of WHOLE_GENOME.
        self._shares = np.append(np.bincount(self._numbers) / len(markers), 0).astype(np.float32)
        self._parts = list(in_parallel(self._products, range(len(names))))
        self._within: Float32 = sum(self._parts[1:], self._parts[0])

    def some_markers(self, chromosome: int, count: int) -> Float32:
        rows = np.flatnonzero(self._numbers == chromosome)
        return self._markers.standardised(
            rows[(2 * np.arange(count) + 1) * len(rows) // (2 * count)]
        )

    def times(self, rows: Float32, left_out: Ints) -> Float32:
        every = np.arange(len(self._markers))
        along = self._markers.products(every, rows) / np.float32(len(every))
        along[left_out[:, None] == self._numbers] = 0
        product = self._markers.sums(every, along)
        if (shares := self._shares[left_out]).any():
            product += shares[:, None] * self._blocks.times(self._within, rows)
        return product

    def within_blocks(self, left_out: int) -> Float32:
        if left_out == WHOLE_GENOME:
            return self._within
        return np.asarray((1 + self._shares[left_out]) * self._within - self._parts[left_out])

    def _products(self, chromosome: int) -> Float32:
        total = np.zeros_like(self._blocks.identity)
        for values in self._markers.in_blocks(np.flatnonzero(self._numbers == chromosome)):
            total += self._blocks.products(values)
        return total / np.float32(len(self._markers))
