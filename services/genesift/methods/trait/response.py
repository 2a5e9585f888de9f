"""What a model explains: the trait, its family, and the terms that are never penalised."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from genesift.arrays import Float64, Ints

Family = Literal["binomial", "gaussian", "huber", "conditional", "cox"]
UNMATCHED = ("binomial", "cox")
"""The families whose half-samples draw cases and controls apart."""


@dataclass(frozen=True)
class Response:
    y: Float64
    """0 or 1 for a status, or for whether an event was seen."""
    family: Family
    covariates: Float64
    """[samples, covariates], without an intercept. Constant or redundant columns do no harm."""
    sets: Ints | None = None
    """Each sample's matched set, which only the conditional family reads."""
    huber_threshold: float | None = None
    """Where Huber's loss turns linear. By default it follows from the covariate-only fit."""
    units: Ints | None = None
    """Labels of the families and matched sets that a half-sample or fold keeps whole."""
    times: Float64 | None = None
    """Until each sample's event or censoring, which only the cox family reads."""

    @property
    def independent_units(self) -> Ints:
        labels = self.sets if self.units is None else self.units
        return (
            np.arange(len(self.y)) if labels is None else np.unique(labels, return_inverse=True)[1]
        )

    @property
    def binary(self) -> bool:
        return self.family in (*UNMATCHED, "conditional")

    @property
    def rarer_status(self) -> int:
        """The number of cases or of controls, whichever is less."""
        return int(min(self.y.sum(), len(self.y) - self.y.sum()))

    @property
    def counts(self) -> dict[str, int]:
        y, sets = self.y, self.sets
        counts = {"samples": len(y)}
        if self.binary:
            counts |= {"cases": int(y.sum()), "controls": int(len(y) - y.sum())}
        return counts if sets is None else counts | {"matched_sets": len(np.unique(sets))}

    def take(self, rows: Ints) -> Self:
        times = None if self.times is None else self.times[rows]
        sets, units = (None if own is None else own[rows] for own in (self.sets, self.units))
        return replace(
            self,
            y=self.y[rows],
            covariates=self.covariates[rows],
            sets=sets,
            units=units,
            times=times,
        )
