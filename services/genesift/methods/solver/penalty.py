"""The penalty λα Σ factor·|β| + ½λ(1−α) βᵀSLSβ, apart from λ and α."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from genesift.arrays import Bools, Float64, Floats, Ints
from genesift.methods.kernels.compiled import kernel


class Links(NamedTuple):
    """I − SLS as compressed sparse rows: how strongly each gene pulls on its neighbours."""

    starts: Ints
    neighbours: Ints
    weights: Float64


@dataclass(frozen=True)
class Penalty:
    links: Links
    l1_factors: Float64
    nonnegative: bool

    @classmethod
    def build(
        cls,
        genes: int,
        adjacency: Any = None,
        signs: Any = None,
        l1_factors: Any = None,
        nonnegative: bool = False,
    ) -> Self:
        """`adjacency` is symmetric and may be weighted; its diagonal is ignored."""
        edges = sparse.csr_array((genes, genes) if adjacency is None else adjacency, dtype=float)
        ends = np.repeat(np.arange(genes), np.diff(edges.indptr))
        kept = (ends != edges.indices) & (edges.data != 0)
        ends, neighbours, weights = ends[kept], edges.indices[kept], edges.data[kept]
        degrees = np.bincount(ends, weights, minlength=genes)
        scale = 1.0 / np.sqrt(np.where(degrees > 0, degrees, 1.0))
        if signs is not None:
            scale *= np.where(np.asarray(signs) < 0, -1.0, 1.0)
        links = Links(
            np.searchsorted(ends, np.arange(genes + 1)).astype(np.int64),
            neighbours.astype(np.uint32),
            weights * scale[ends] * scale[neighbours],
        )
        factors = np.ones(genes) if l1_factors is None else np.array(l1_factors, dtype=np.float64)
        return cls(links, factors, bool(nonnegative))

    def barring(self, genes: Bools) -> Self:
        factors = self.l1_factors.copy()
        factors[genes] = np.inf
        return replace(self, l1_factors=factors)

    def demand(self, gradient: Floats) -> Float64:
        """The λα below which each gene, now at zero, would enter."""
        return (gradient if self.nonnegative else np.abs(gradient)) / self.l1_factors

    def pull(self, coef: sparse.csr_array) -> Float64:
        """Of each gene's neighbours, for each row of coefficients."""
        starts, neighbours, weights = self.links
        pulls = sparse.csr_array((weights, neighbours, starts), (len(starts) - 1,) * 2)
        return np.asarray((coef @ pulls).toarray())

    def among(self, genes: Ints) -> Self:
        """With all other genes at zero."""
        return replace(self, links=self.links_among(genes, 0), l1_factors=self.l1_factors[genes])

    def links_among(self, genes: Ints, first: int) -> Links:
        """The links within `genes`, which are renumbered from `first`."""
        return Links(*_links_among(self.links, genes, first))


@kernel
def _links_among(links: Links, genes: Ints, first: int) -> tuple[Ints, Ints, Float64]:
    # Zero marks a gene that is not among them.
    places, most = np.zeros(len(links.starts), np.uint32), 0
    for place, gene in enumerate(genes):
        places[gene] = first + place + 1
        most += links.starts[gene + 1] - links.starts[gene]
    starts, count = np.zeros(first + len(genes) + 1, np.int64), 0
    neighbours, weights = np.empty(most, np.uint32), np.empty(most)
    for gene in genes:
        for link in range(links.starts[gene], links.starts[gene + 1]):
            if places[links.neighbours[link]]:
                neighbours[count] = places[links.neighbours[link]] - 1
                weights[count] = links.weights[link]
                count += 1
        starts[places[gene]] = count
    return starts, neighbours, weights
