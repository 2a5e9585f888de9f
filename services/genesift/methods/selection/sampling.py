"""Half-samples and folds. Each depends on its seed and numbers alone, never on who draws it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from genesift.arrays import Bools, Float64, Ints
from genesift.methods.trait.response import UNMATCHED, Response

_HALF_SAMPLE_STREAM, _FOLD_STREAM, _POOL_STREAM = 101, 102, 103
FOLDS = 10
_LARGE_HALF_SAMPLE = 4000
# The spread of a gene's score over half-samples then has an error of 2%.
_POOLS = 1024


def _strata(response: Response, units: Ints) -> list[Ints]:
    """The units to draw from: those with a case and then the others, or all together."""
    if response.family not in UNMATCHED:
        return [np.arange(units.max() + 1)]
    has_case = np.bincount(units, response.y) > 0
    return [np.flatnonzero(has_case), np.flatnonzero(~has_case)]


def _halved(strata: Sequence[int], controls_per_case: float | None) -> list[int]:
    sizes = [size // 2 for size in strata]
    if controls_per_case and len(sizes) == 2:
        sizes[1] = min(sizes[1], round(controls_per_case * sizes[0]))
    return sizes


def half_sample_size(counts: Mapping[str, int], controls_per_case: float | None) -> int:
    """The samples in a half-sample, from a study's counts; with matched sets, about that many."""
    unmatched = "cases" in counts and "matched_sets" not in counts
    strata = [counts["cases"], counts["controls"]] if unmatched else [counts["samples"]]
    return sum(_halved(strata, controls_per_case))


def is_large(counts: Mapping[str, int], controls_per_case: float | None) -> bool:
    """Whether the half-samples are fitted from summed scores."""
    return half_sample_size(counts, controls_per_case) >= _LARGE_HALF_SAMPLE


class Sampler:
    """Half of each stratum's people, in whole `units`."""

    def __init__(self, response: Response, seed: int, controls_per_case: float | None) -> None:
        self.units, self._seed = response.independent_units, seed
        self._strata, self.members = _strata(response, self.units), np.bincount(self.units)
        self._people = [int(self.members[stratum].sum()) for stratum in self._strata]
        self._sizes = _halved(self._people, controls_per_case)

    def chosen(self, replicate: int, attempt: int = 0) -> Bools:
        """Of the units. Replicates 2k and 2k + 1 share none in one attempt."""
        pair, side = divmod(replicate, 2)
        random = np.random.default_rng([self._seed, _HALF_SAMPLE_STREAM, pair, attempt])
        chosen = np.zeros(len(self.members), np.bool_)
        for stratum, size in zip(self._strata, self._sizes, strict=True):
            order = random.permutation(stratum)
            middles = self.members[order].cumsum() - self.members[order] / 2
            chosen[order] = (side * size <= middles) & (middles < (side + 1) * size)
        return chosen

    @cached_property
    def chances(self) -> Float64:
        """Of each person to be in a half-sample."""
        chances = np.zeros(len(self.members))
        for stratum, size, people in zip(self._strata, self._sizes, self._people, strict=True):
            chances[stratum] = max(size, 1) / max(people, 1)
        return chances[self.units]


def half_sample(
    response: Response,
    seed: int,
    replicate: int,
    controls_per_case: float | None = None,
    attempt: int = 0,
) -> Ints:
    """Its people, ascending."""
    sampler = Sampler(response, seed, controls_per_case)
    return np.flatnonzero(sampler.chosen(replicate, attempt)[sampler.units])


def in_pools(response: Response, seed: int) -> Response:
    """With each stratum's units dealt into pools, which take their place."""
    random, units = np.random.default_rng([seed, _POOL_STREAM]), response.independent_units
    pools = np.empty(units.max() + 1, np.int64)
    for number, stratum in enumerate(strata := _strata(response, units)):
        count = _POOLS // len(strata)
        pools[random.permutation(stratum)] = number * count + np.arange(len(stratum)) % count
    return replace(response, units=pools[units])


def assign_folds(response: Response, seed: int, count: int = FOLDS) -> Ints:
    """Each sample's fold. Folds are balanced in status, and keep units whole."""
    random, units = np.random.default_rng([seed, _FOLD_STREAM]), response.independent_units
    order = np.concatenate([random.permutation(stratum) for stratum in _strata(response, units)])
    folds: Ints = (np.argsort(order) % count)[units]
    return folds
