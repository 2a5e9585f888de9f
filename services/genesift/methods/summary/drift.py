"""How far a reference is from a study, by their allele frequencies.

Sampling few people and drifting apart both redraw haplotypes. So the gaps in frequency, which can
be seen, also measure the errors in LD, which cannot.
"""

import numpy as np

from genesift.arrays import Bools, Float64, Floats
from genesift.methods.evidence.normal import inflation

# So little drift is the rounding of the reference's own frequencies.
_ROUNDING = 1e-6
# In radians: 0.35 against 0.65, or 0.01 against 0.15. Selection within Europe stays inside it.
_WIDEST_GAP = 0.6


def _gaps(study: Floats, reference: Floats) -> Float64:
    """On this scale, n people's frequency has the variance 1 / 2n, whatever its value."""
    return np.asarray(2 * (np.arcsin(np.sqrt(study)) - np.arcsin(np.sqrt(reference))), np.float64)


def drift(study: Floats, reference: Floats) -> float:
    """1 / n, for the n people whose frequencies would stray so far. Some may be plain wrong."""
    return 2 * inflation(_gaps(study, reference))


def fst(drift: float, people: int, samples: float) -> float:
    """Hudson's, from the drift that the two samples' sizes do not explain."""
    return max(drift - 1 / people - 1 / samples, 0) / 4


def ld_noise(drift: float | None, people: int, samples: float) -> float:
    """The variance of the error in a correlation. Even a part of the study differs from it all,
    though the study's frequencies may have been copied from the reference."""
    if drift is None:
        drift = 0 if samples == people else 1 / people + 1 / samples
    noise = max(drift, 1 / people - 1 / samples)
    return noise if noise > _ROUNDING else 0.0


def other_frequency(study: Floats, reference: Floats) -> Bools:
    """The sites whose frequency shows another allele or another variant."""
    return np.abs(_gaps(study, reference)) > _WIDEST_GAP


def heterozygosity(frequency: Floats) -> Float64:
    return np.asarray(2 * frequency * (1 - frequency), np.float64)


def minor_frequency(heterozygosity: Floats) -> Float64:
    return np.asarray((1 - np.sqrt(np.maximum(1 - 2 * heterozygosity, 0))) / 2, np.float64)
