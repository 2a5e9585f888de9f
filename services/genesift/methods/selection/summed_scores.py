"""All that a large cohort's fits need of its people, from two passes over the signals.

In a large half-sample the loss is nearly quadratic, and the genes correlate as in the whole cohort.
So half-samples differ only in their gradients. They are drawn from pools of people, and each
pool's sums are made once.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numba
import numpy as np

from genesift.arrays import Bools, Float32, Float64, Floats, Ints
from genesift.methods.selection.sampling import Sampler
from genesift.methods.signals.codes import Codes, decode
from genesift.methods.solver.quadratic import Correlations
from genesift.methods.trait.covariate_fit import fit_covariates
from genesift.methods.trait.response import Response
from genesift.threads import in_parallel

# Genes whose correlations with each other are all kept.
_TILE = 128
# The leading genes' components with less variance than this are mostly rounding.
_LEAST_VARIANCE = 1e-3
# A signal with less of its variance than this in a half-sample is constant there.
_CONSTANT = 1e-4


@dataclass(frozen=True)
class Leading:
    """The genes whose effects shift other genes' gradients, and a rough `coef` of each."""

    genes: Ints
    coef: Float32

    @classmethod
    def of(cls, z: Floats, demand: Floats, count: int) -> "Leading":
        genes = np.sort(np.argsort(-demand, kind="stable")[:count])
        # A half-sample's threshold, on the scale of the whole cohort.
        threshold = np.sqrt(2) * max(demand[genes].min(), 0)
        shrinking = np.maximum(demand[genes] - threshold, 0) / np.maximum(demand[genes], 1e-9)
        return cls(genes, (z[genes] * shrinking).astype(np.float32))


def summed_scores(
    response: Response,
    sampler: Sampler,
    replicates: Sequence[int],
    leading: Leading,
    stream: Callable[[], Iterable[Codes]],
) -> tuple[Float32, Correlations]:
    """Each replicate's gradients [replicates, genes], and the correlations.

    Those with the `leading` genes are exact, and so are those within a tile.
    """
    order = np.argsort(sampler.units, kind="stable")
    bounds = np.r_[0, sampler.members.cumsum()]
    # The last row is the mean half-sample.
    chosen = np.vstack([*map(sampler.chosen, replicates), sampler.chances[order[bounds[:-1]]]])
    chosen = chosen.astype(np.float32)
    heads = decode(_rows_of(stream(), leading.genes), order)
    variances, axes = np.linalg.eigh((heads @ heads.T).astype(np.float64) / len(order))
    kept = variances > _LEAST_VARIANCE
    whitening = (axes[:, kept] / np.sqrt(variances[kept])).astype(np.float32)

    # Half-samples differ by the noise that the leading genes leave. The rest is alike in all.
    score = np.empty(len(order))
    score[order] = leading.coef @ heads
    adjusted = replace(response, covariates=np.column_stack([response.covariates, score]))
    noise = _residuals(adjusted, sampler)[order].astype(np.float32)
    explained = (_residuals(response, sampler)[order] - noise) * sampler.chances[order]
    sizes = (chosen @ sampler.members)[:, None].astype(np.float32)
    mean_noise = chosen @ np.add.reduceat(noise, bounds[:-1])[:, None] / sizes

    def of_tile(codes: Codes) -> tuple[Float32, Float32, Float32]:
        x = decode(codes, order)
        means, squares, products = chosen @ _pool_sums(x, noise, bounds) / sizes
        variance = squares - means**2
        # A rare gene's share of the rest comes and goes with its carriers.
        shares = variance / np.maximum(variance[-1], _CONSTANT)
        products += shares * (x @ explained.astype(np.float32)) / sizes[-1] - means * mean_noise
        gradients = products * (variance > _CONSTANT) / np.sqrt(np.maximum(variance, _CONSTANT))
        loadings = x @ heads.T @ whitening / len(order)
        tile = np.zeros((len(x), _TILE), np.float32)
        tile[:, : len(x)] = x @ x.T / len(order) - loadings @ loadings.T
        return gradients[:-1].T, loadings, tile

    parts = zip(*in_parallel(of_tile, _in_tiles(stream())), strict=True)
    gradients, loadings, tiles = map(np.concatenate, parts)
    return gradients.T, Correlations(loadings, tiles)


def _residuals(response: Response, sampler: Sampler) -> Float64:
    """From fits in which cases are as common as in a half-sample: all, with a share of the rest."""
    shares = round(sampler.chances.max() / sampler.chances.min())
    always: Bools = sampler.chances == sampler.chances.max()
    residuals = np.zeros(len(always))
    turns = np.unique(sampler.units[~always], return_inverse=True)[1] % shares
    for turn in np.unique(np.r_[0, turns]):
        rows = np.sort(np.r_[np.flatnonzero(always), np.flatnonzero(~always)[turns == turn]])
        residuals[rows] += fit_covariates(response.take(rows)).residual
    residuals[always] /= turns.max(initial=0) + 1
    return residuals


def _rows_of(blocks: Iterable[Codes], genes: Ints) -> Codes:
    found, start = [], 0
    for block in blocks:
        found.append(block[genes[(start <= genes) & (genes < start + len(block))] - start])
        start += len(block)
    return np.concatenate(found)


def _in_tiles(blocks: Iterable[Codes]) -> Iterator[Codes]:
    waiting: list[Codes] = []
    for block in blocks:
        waiting.append(block)
        while sum(map(len, waiting)) >= _TILE:
            joined = np.concatenate(waiting)
            yield joined[:_TILE]
            waiting = [joined[_TILE:]]
    if sum(map(len, waiting)):
        yield np.concatenate(waiting)


@numba.njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _pool_sums(x: Float32, residual: Float32, bounds: Ints) -> Float32:
    """[3, pools, genes]: of x, its square, and its product with the residual."""
    sums = np.empty((3, len(x), len(bounds) - 1), np.float32)
    for gene in range(len(x)):
        row = x[gene]
        for pool in range(len(bounds) - 1):
            plain = squares = products = np.float32(0)
            for i in range(np.uint64(bounds[pool]), np.uint64(bounds[pool + 1])):
                plain += row[i]
                squares += row[i] * row[i]
                products += row[i] * residual[i]
            sums[0, gene, pool], sums[1, gene, pool], sums[2, gene, pool] = plain, squares, products
    return sums.transpose(0, 2, 1)
