"""The record of what an analysis leaves out, and why."""

from collections.abc import Iterable
from typing import Literal, get_args

from pydantic import BaseModel

Kind = Literal["samples", "sites", "genes", "edges", "covariates", "values"]

CONSTANT = "the same value in every sample"
_PLAUSIBLY_CONSTANT = 0.15
CONTRADICTED = "z contradicts those of the variants in LD with it"
OTHER_FREQUENCY = "frequency far from that in the LD reference"
_PLAUSIBLY_AT_ODDS = 0.01


class Dropped(BaseModel, frozen=True):
    """One reason for leaving something out. It is published, so it never names a sample."""

    kind: Kind
    reason: str
    count: int


class DropLog:
    """Counts of what was left out, summed by reason."""

    def __init__(self) -> None:
        self._counts: dict[tuple[Kind, str], int] = {}

    def add(self, kind: Kind, reason: str, count: int) -> None:
        if count:
            self._counts[kind, reason] = self._counts.get((kind, reason), 0) + int(count)

    def include(self, other: "DropLog") -> None:
        for (kind, reason), count in other._counts.items():
            self.add(kind, reason, count)

    def total(self, kind: Kind) -> int:
        return sum(count for (own, _), count in self._counts.items() if own == kind)

    def entries(self) -> list[Dropped]:
        return [
            Dropped(kind=kind, reason=reason, count=count)
            for wanted in get_args(Kind)
            for (kind, reason), count in self._counts.items()
            if kind == wanted
        ]


def notes_on_constant_sites(dropped: Iterable[Dropped], sites: int) -> list[str]:
    """`sites` is how many had their values read, whether or not they were then kept."""
    constant = sum(entry.count for entry in dropped if entry.reason == CONSTANT)
    if constant <= _PLAUSIBLY_CONSTANT * sites:
        return []
    return [
        f"{constant:,} of {sites:,} sites ({constant / sites:.0%}) do not vary at all. That is "
        "usual only for rare variants in a small part of a cohort. Otherwise the file is damaged, "
        "as one that is half downloaded is: check it against its checksum."
    ]


def notes_on_contradictions(dropped: Iterable[Dropped], sites: int) -> list[str]:
    at_odds = sum(e.count for e in dropped if e.reason in (CONTRADICTED, OTHER_FREQUENCY))
    if at_odds <= _PLAUSIBLY_AT_ODDS * sites:
        return []
    return [
        f"{at_odds:,} of {sites:,} variants ({at_odds / sites:.1%}) contradict the LD reference, "
        "and were left out. So many mean that it is of another ancestry, or that the statistics' "
        "alleles are mixed up. Until that is mended, do not trust these results."
    ]
