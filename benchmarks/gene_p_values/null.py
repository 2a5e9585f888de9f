"""How often null p-values fall below each level, on real sequence data, by gene size.

Usage: PYTHONPATH=benchmarks python -m gene_p_values.null "$GENESIFT_TEST_DATA" [SCENARIO ...]

Every gene meets many null traits. Cheap statistics rank them, and a trait is tested with a chance
that falls with its rank. Counting it by the inverse of that chance leaves the rates unbiased.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from gene_p_values.unrelated import Unrelated, fitted_risks, sequenced_sites
from genesift.arrays import Bools, Float32, Float64, Ints
from genesift.methods.evidence.scores import ResidualLaw
from genesift.methods.trait.cox import RiskSets

LEVELS = (0.5, 1e-2, 1e-3, 1e-4)
SURELY_TESTED = 12
TRAITS_AT_ONCE = 500


@dataclass(frozen=True)
class Traits:
    residuals: Float32
    """[traits, people]"""
    design: Float64
    binary: bool
    sets: Ints | None = None

    def model(self, trait: int) -> Unrelated:
        residual = self.residuals[trait].astype(float)
        risk = (residual > 0) - residual if self.binary else None
        return Unrelated(ResidualLaw(residual, risk, self.sets), self.design)


def cases(
    rng: np.random.Generator, traits: int, people: int, share: float, effect: float = 0.0
) -> Traits:
    """`effect` is a covariate's log odds ratio for each standard deviation."""
    design = np.column_stack([np.ones(people), rng.standard_normal(people)])[:, : 1 + bool(effect)]
    residuals = np.empty((traits, people), np.float32)
    for block in np.array_split(residuals, traits // TRAITS_AT_ONCE):
        liability = effect * design[:, -1] + rng.logistic(size=block.shape)
        status = liability > np.quantile(liability, 1 - share, axis=1, keepdims=True)
        block[:] = status - fitted_risks(status, design)
    return Traits(residuals, design, True)


def matched(rng: np.random.Generator, traits: int, people: int, size: int) -> Traits:
    case = rng.integers(size, size=(traits, people // size, 1))
    residuals = (case == np.arange(size)).reshape(traits, people) - np.float32(1 / size)
    return Traits(residuals, np.ones((people, 1)), True, np.arange(people) // size)


def quantitative(rng: np.random.Generator, traits: int, people: int, skewed: bool) -> Traits:
    values = rng.standard_normal((traits, people), np.float32)
    values = np.exp(values) if skewed else values
    values -= values.mean(axis=1, keepdims=True)
    return Traits(values / values.std(axis=1, keepdims=True), np.ones((people, 1)), False)


def survival(rng: np.random.Generator, traits: int, people: int, share: float) -> Traits:
    """Rare events' martingale residuals. Without covariates, a null trait is any order of them."""
    onset, censoring = rng.exponential(size=people), rng.uniform(0, 2 * share, people)
    event = (onset < censoring).astype(float)
    expected = RiskSets(event, np.minimum(onset, censoring)).expected_events(np.zeros(people))
    residual = np.float32(event - expected)
    return Traits(rng.permuted(np.tile(residual, (traits, 1)), axis=1), np.ones((people, 1)), True)


SCENARIOS: dict[str, tuple[int, Callable[..., Traits]]] = {
    "10-of-500": (500, partial(cases, share=0.02)),
    "60-of-3000": (3000, partial(cases, share=0.02)),
    "covariate": (1000, partial(cases, share=0.02, effect=1.5)),
    "survival": (3000, partial(survival, share=0.02)),
    "balanced": (500, partial(cases, share=0.5)),
    "matched": (500, partial(matched, size=5)),
    "normal": (500, partial(quantitative, skewed=False)),
    "log-normal": (500, partial(quantitative, skewed=True)),
}


def cohort(rng: np.random.Generator, sites: Float32, people: int) -> Float32:
    """A cohort larger than the real one takes each stretch of 250 sites from a random person."""
    if people <= sites.shape[1]:
        return sites[:, :people]
    stretches = np.array_split(sites, -(-len(sites) // 250))
    return np.vstack([part[:, rng.integers(sites.shape[1], size=people)] for part in stretches])


def chances(counts: Float32, traits: Traits, members: Bools | None) -> Float64:
    centred = counts - counts.mean(axis=1, keepdims=True)
    scores = traits.residuals @ centred.T
    z = scores / scores.std(axis=0)
    # Roughly normal scores: this tames a site's tail as far as it is skewed.
    skewness = np.abs((z[:5000] * np.square(z[:5000])).mean(axis=0))
    tamed = np.square(z) / (1 + skewness * np.maximum(z, 0) / 3)
    rare = (1 - counts.mean(axis=1) / 2) ** 48
    groups = np.vstack([np.ones(len(counts), bool), *([] if members is None else members)])
    burdens = scores @ (groups * rare).T.astype(np.float32)
    spread = tamed * (counts.sum(axis=1) * traits.residuals[0].var() > 1)
    statistics = [tamed.sum(axis=1), spread.sum(axis=1), tamed.max(axis=1), *np.abs(burdens.T)]
    rank = np.full(len(z), len(z))
    for statistic in statistics:
        order = np.argsort(-statistic)
        rank[order] = np.minimum(rank[order], np.arange(1, len(z) + 1))
    chance: Float64 = np.minimum(SURELY_TESTED / rank, 1)
    return chance


def rates(
    rng: np.random.Generator, counts: Float32, traits: Traits, masks: bool
) -> Iterator[dict[str, object]]:
    members = None
    if masks:
        # Classes that mean nothing, each under two frequency cut-offs.
        classes = rng.random(len(counts)) < np.array([[0.15], [0.6]])
        members = np.vstack([classes & (counts.mean(axis=1) <= 2 * top) for top in (0.01, 0.002)])
    chance = chances(counts, traits, members)
    tested = np.flatnonzero(rng.random(len(chance)) < chance)
    log_p = pd.DataFrame([traits.model(trait).test(counts, members).log_p for trait in tested])
    for name, column in log_p.dropna(axis=1, how="all").items():
        below = column.to_numpy()[:, None] <= np.log(LEVELS)
        shares = (1 / chance[tested]) @ below / len(chance)
        yield {"test": name} | dict(zip(map(str, LEVELS), shares / LEVELS, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description="Null rates as multiples of their levels.")
    parser.add_argument("data", type=Path)
    parser.add_argument("scenarios", nargs="*", default=list(SCENARIOS))
    parser.add_argument("--sizes", type=int, nargs="+", default=[5, 30, 200, 1000])
    parser.add_argument("--genes", type=int, default=20, help="of each size")
    parser.add_argument("--traits", type=int, default=40_000)
    parser.add_argument("--highest-frequency", type=float, default=0.01)
    parser.add_argument("--masks", action="store_true")
    parser.add_argument("--seed", type=int, default=20_001)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    sites = sequenced_sites(arguments.data)
    sites = sites[sites.mean(axis=1) <= 2 * arguments.highest_frequency]
    for scenario in arguments.scenarios:
        people, draw = SCENARIOS[scenario]
        traits, records = draw(rng, arguments.traits, people), []
        for size in arguments.sizes:
            for first in rng.integers(len(sites) - size, size=arguments.genes):
                counts = cohort(rng, sites[first : first + size], people)
                counts = counts[counts.any(axis=1)]
                found = rates(rng, counts, traits, arguments.masks)
                records += [{"sites": size} | record for record in found]
        table = pd.DataFrame(records).groupby(["sites", "test"]).mean().unstack()
        print(scenario, table.swaplevel(axis=1).sort_index(axis=1, level=0, sort_remaining=False)
              .round(2).to_string(), sep="\n", flush=True)  # fmt: skip


if __name__ == "__main__":
    main()
