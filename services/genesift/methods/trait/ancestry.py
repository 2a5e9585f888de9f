"""Principal components of the independent markers."""

from dataclasses import dataclass

import numpy as np

from genesift.arrays import Bools, Float64, Ints
from genesift.errors import InputError
from genesift.methods.trait.markers import Markers

DEFAULT_COUNT = 10
# With fewer, each PC soaks up a sizeable part of the very markers under test.
ENOUGH_MARKERS = 1000
_SAMPLES_PER_PC = 10

_SPARE_DIRECTIONS, _KRYLOV_STEPS = 6, 5
_LOCUS_MARKERS, _LOCUS_SHARE, _LOCUS_ROUNDS = 200, 0.4, 3


@dataclass(frozen=True)
class Ancestry:
    scores: Float64
    """[samples, PCs], each of unit variance."""
    markers: int
    """How many independent markers they rest on."""
    reason: str = ""
    """Why there are no PCs, if the default found that it could not estimate them."""


def genotype_pcs(markers: Markers, count: int | None) -> Ancestry:
    """`count` PCs; for None, the default number if there are enough markers and else none."""
    samples, found = markers.samples, int(markers.independent.sum())
    none = np.empty((samples, 0))
    if count == 0:
        return Ancestry(none, 0)
    if count is None:
        count = min(DEFAULT_COUNT, samples // _SAMPLES_PER_PC)
        if found < ENOUGH_MARKERS:
            reason = f"{found:,} common, independent markers; {ENOUGH_MARKERS:,} are needed"
            return Ancestry(none, found, f"there are only {reason}")
        if count == 0:
            return Ancestry(none, found, f"there are only {samples} samples")
    elif 2 * count > min(found, samples):
        raise InputError(
            f"--pcs {count} needs at least {2 * count} samples and as many common, independent "
            f"autosomal markers, but there are {samples:,} and {found:,}. Ask for fewer PCs."
        )
    return _genome_wide_pcs(markers, count)


def _genome_wide_pcs(markers: Markers, count: int) -> Ancestry:
    """Many weakly linked markers, as in an inversion, outlast pruning and can still make a PC."""
    rows = np.flatnonzero(markers.independent)
    scores, loadings = _leading_components(markers, rows, count)
    for _ in range(_LOCUS_ROUNDS if len(rows) >= ENOUGH_MARKERS else 0):
        if not (local := _in_dominant_locus(loadings)).any():
            break
        rows = rows[~local]
        scores, loadings = _leading_components(markers, rows, count)
    scores *= np.sign(scores[np.abs(scores).argmax(axis=0), np.arange(count)])
    return Ancestry((scores - scores.mean(axis=0)) / scores.std(axis=0), len(rows))


def _in_dominant_locus(loadings: Float64) -> Bools:
    """The heavy markers of any short stretch that carries much of one PC."""
    markers = len(loadings)
    width = min(_LOCUS_MARKERS, markers // 20)
    local = np.zeros(markers, dtype=np.bool_)
    for shares in loadings.T**2:
        stretches = np.convolve(shares, np.ones(width), mode="valid")
        start = stretches.argmax()
        if stretches[start] > _LOCUS_SHARE:
            local[start : start + width] |= shares[start : start + width] > 2 / markers
    return local


def _leading_components(markers: Markers, rows: Ints, count: int) -> tuple[Float64, Float64]:
    """Unit scores and loadings, by block Krylov iteration from a fixed start."""
    width = min(count + _SPARE_DIRECTIONS, markers.samples - 1, len(rows))
    steps = min(_KRYLOV_STEPS, min(markers.samples - 1, len(rows)) // width)
    random = np.random.default_rng(0).standard_normal((len(rows), width), dtype=np.float32)
    image = markers.sums(rows, random.T).T.astype(np.float64)
    basis = np.empty((markers.samples, 0))
    projections = np.empty((len(rows), steps * width))
    for step in range(steps):
        for _ in range(2):  # The second round removes what rounding left of the first.
            image = np.linalg.qr(image - basis @ (basis.T @ image)).Q
        basis = np.hstack([basis, image])
        along = markers.products(rows, image.T)
        projections[:, step * width : (step + 1) * width] = along.T
        if step + 1 < steps:
            image = markers.sums(rows, along).T.astype(np.float64)
    loadings, _, rotation = np.linalg.svd(projections, full_matrices=False)
    return basis @ rotation[:count].T, loadings[:, :count]
