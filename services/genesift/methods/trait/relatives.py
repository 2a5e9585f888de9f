"""Finding close relatives and duplicates, and grouping them into families.

Relatedness is on the scale on which siblings have 0.5. It is twice KING's robust kinship
(Manichaikul et al. 2010), which shared ancestry does not raise.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.sparse import csgraph
from scipy.spatial.distance import squareform
from scipy.special import ndtri

from genesift.arrays import Float64, Ints
from genesift.methods.trait.king import MARKER_NOISE, close_pairs
from genesift.methods.trait.markers import Markers
from genesift.methods.trait.response import Response

# KING's bounds, halfway between the degrees on the log scale.
FIRST_DEGREE, SECOND_DEGREE = 2**-1.5, 2**-2.5
# Siblings and inbred relatives stay below this, and two assays of one person above it.
IDENTICAL = 0.9
# Average linkage needs a dense matrix, so a larger pedigree is cut at its weakest links first.
_LARGEST_PEDIGREE = 5000


@dataclass(frozen=True)
class Pairs:
    """The `first` and `second` of each pair of related people, and their `relatedness`."""

    first: Ints
    second: Ints
    relatedness: Float64

    @classmethod
    def of(cls, matrix: sparse.csr_array) -> Self:
        upper = sparse.triu(matrix, 1, format="coo")
        return cls(upper.row, upper.col, upper.data.astype(np.float64))

    @classmethod
    def within(cls, groups: Ints) -> Self:
        """Each person with the first of their group, more loosely in a larger group."""
        _, first, labels, sizes = np.unique(
            groups, return_index=True, return_inverse=True, return_counts=True
        )
        others = np.flatnonzero(first[labels] != np.arange(len(groups)))
        return cls(first[labels][others], others, 1 / sizes[labels][others])

    @classmethod
    def joined(cls, parts: "list[Pairs]") -> Self:
        none = np.empty(0, np.int64)
        return cls(
            np.concatenate([none, *(part.first for part in parts)]),
            np.concatenate([none, *(part.second for part in parts)]),
            np.concatenate([np.empty(0), *(part.relatedness for part in parts)]),
        )

    def __len__(self) -> int:
        return len(self.first)

    def above(self, least: float) -> "Pairs":
        kept = self.relatedness > least
        return Pairs(self.first[kept], self.second[kept], self.relatedness[kept])

    def among(self, people: Ints) -> "Pairs":
        """Renumbered by their places in `people`, which ascend."""
        kept = np.isin(self.first, people) & np.isin(self.second, people)
        first, second = np.searchsorted(people, [self.first[kept], self.second[kept]])
        return Pairs(first, second, self.relatedness[kept])

    def matrix(self, people: int) -> sparse.csr_array:
        return sparse.csr_array((self.relatedness, (self.first, self.second)), (people, people))

    def components(self, people: int, most_entries: float = np.inf) -> Ints:
        """A label for each person, shared with all who are joined to them.

        The weakest pairs are dropped until the groups' squared sizes sum to `most_entries` or less.
        """
        pairs = self
        while True:
            labels: Ints = csgraph.connected_components(pairs.matrix(people), directed=False)[1]
            if np.square(np.bincount(labels)).sum() <= max(most_entries, people):
                return labels
            pairs = pairs.above(float(np.quantile(pairs.relatedness, 0.25)))


def least_detectable(markers: Markers) -> float:
    """The least relatedness that the markers tell from chance, whichever chromosome is left out.

    In one region, strangers who share a haplotype look like siblings.
    """
    chromosomes = markers.chromosomes[markers.independent]
    largest = np.unique(chromosomes[chromosomes != ""], return_counts=True)[1].max(initial=0)
    return _beyond_chance(markers.samples, len(chromosomes) - largest)


def _beyond_chance(people: int, markers: int) -> float:
    """The relatedness that chance gives to no pair, in nine cohorts of ten."""
    pairs = max(people * (people - 1) / 2, 1)
    return float(-ndtri(0.1 / pairs) * MARKER_NOISE / np.sqrt(max(markers, 1)))


def find_relatives(markers: Markers) -> Pairs:
    """The pairs of the second degree or closer, as far as the markers tell them from chance."""
    if _beyond_chance(markers.samples, markers.independent.sum()) > IDENTICAL:
        return Pairs.joined([])
    least = min(max(least_detectable(markers), SECOND_DEGREE), IDENTICAL)
    first, second, relatedness = close_pairs(markers, least).T
    return Pairs(first.astype(np.int64), second.astype(np.int64), relatedness)


def repeated_records(pairs: Pairs, response: Response) -> Ints:
    """Those who repeat both the genotypes and the trait of someone before them.

    Twins and replicates of a strain have traits of their own, which may agree by chance. They stay,
    unless all agree or chance explains few of those that do.
    """
    twins = pairs.above(IDENTICAL)
    outcome = response.y if response.times is None else np.c_[response.y, response.times]
    _, kinds, counts = np.unique(outcome, axis=0, return_inverse=True, return_counts=True)
    agree = kinds[twins.first] == kinds[twins.second]
    by_chance = len(twins) * np.square(counts / len(kinds)).sum()
    return np.unique(twins.second[agree & (agree.all() or by_chance < 0.1 * agree.sum())])


def family_clusters(pairs: Pairs, people: int) -> list[Ints]:
    """Labels of the groups that are on average identical, of the first degree, and of the second.

    Chains of relatives can join a whole stock into one pedigree; average linkage does not chain.
    """
    labels = [np.arange(people) for _ in range(3)]
    pedigrees, matrix = pairs.components(people, _LARGEST_PEDIGREE**2), pairs.matrix(people)
    order, sizes = np.argsort(pedigrees, kind="stable"), np.bincount(pedigrees)
    for stop, size in zip(sizes.cumsum()[sizes > 1], sizes[sizes > 1], strict=True):
        members = order[stop - size : stop]
        related = squareform(matrix[members][:, members].toarray(), checks=False)
        tree = hierarchy.linkage(related.max() - related, "average")
        for own, degree in zip(labels, (IDENTICAL, FIRST_DEGREE, SECOND_DEGREE), strict=True):
            clusters = hierarchy.fcluster(tree, related.max() - degree, "distance")
            own[members] = members[clusters - 1]
    return list(labels)
