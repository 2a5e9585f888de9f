"""Loci: a further locus needs an association that remains given the stronger ones.

The strongest association leads a locus. Every other gene is tested again given the leads that it
is in LD with, and either leads a locus of its own or joins the lead that explains it.
"""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri_exp

from genesift.arrays import Float32, Float64, Floats, Ints
from genesift.methods.evidence.gene_tests import normal_log_p
from genesift.methods.evidence.normal import two_sided_log_p
from genesift.methods.inference.fine_mapping import Z_ERROR
from genesift.methods.kernels.wide import gram
from genesift.methods.signals.adjusted import burden_weights

# A weaker gene is a locus of its own, and is not tested again.
PROMISING_LOG_P = float(np.log(0.05))
# A lead is allowed for where it moves some site's z by this many standard deviations.
_NOTABLE_SHIFT = 1.0
# Keeps sites that repeat a lead solvable in single precision.
_RIDGE = 1e-3
_MOST_SITES_OF_A_LEAD = 10


@dataclass(frozen=True)
class Association:
    """A gene's `log_p`, and its sites: their scores `z`, and `normal_z` with the true tails."""

    log_p: float
    sites: Ints
    z: Float64
    normal_z: Float64
    information: Float64
    frequency: Float64

    @property
    def strength(self) -> float:
        """Lower is stronger. By its best site, the gene that holds a causal variant goes first."""
        return min(self.log_p, float(two_sided_log_p(self.normal_z).min()))


@dataclass(frozen=True)
class Peak:
    """The sites of a locus, their z given the stronger loci, and their r² with the best one."""

    sites: Ints
    z: Float64
    r2: Float64


@dataclass(frozen=True)
class Loci:
    """For each association, the one that `leads` its locus and its `log_p` given stronger loci."""

    leads: Ints
    log_p: Float64
    peaks: dict[int, Peak]


class Leads:
    """The directions of the leads' associations, their z, and whose each is."""

    def __init__(self, ld_noise: float) -> None:
        self._ld_noise = ld_noise
        self._directions = np.empty((0, 0), np.float32)
        self._z: list[float] = []
        self._owners: list[int] = []

    def __len__(self) -> int:
        return len(self._z)

    def add(self, owner: int, sums: Float64, own: Association, directions: Float32) -> None:
        summed = sums.astype(np.float32) @ directions
        lengths = np.sqrt(np.vecdot(summed, summed) + _RIDGE * np.vecdot(sums, sums))
        if len(self) + len(sums) > len(self._directions):
            spare = np.empty((len(self) + len(sums), summed.shape[1]), np.float32)
            self._directions = np.vstack([self._directions, spare]) if len(self) else spare
        self._directions[len(self) : len(self) + len(sums)] = summed / lengths[:, None]
        self._z += (sums @ own.z / lengths).tolist()
        self._owners += [owner] * len(sums)

    def condition(
        self, own: Association, directions: Float32, first: int | None = None
    ) -> tuple[Float64, Float64, int | None]:
        """z and its covariance given the `first` directions, and the lead that matters most."""
        z, covariance = own.z, gram(directions)
        lead_z, owners = np.array(self._z[:first]), np.array(self._owners[:first], np.int64)
        if not len(lead_z):
            return z, covariance, None
        ld = directions @ self._directions[: len(lead_z)].T
        shifts = np.abs(ld * lead_z).max(axis=0)
        used = np.flatnonzero(np.isin(owners, owners[shifts > _NOTABLE_SHIFT]))
        if not len(used):
            return z, covariance, None
        among = self._directions[used] @ self._directions[used].T + _RIDGE * np.eye(len(used))
        slopes = np.linalg.solve(among, ld[:, used].T).T
        shift, remaining = slopes @ lead_z[used], covariance - slopes @ ld[:, used].T
        explained = lead_z[used] @ np.linalg.solve(among, lead_z[used])
        # An error in LD is an error in the shift, and is shared by sites as their noise is.
        remaining *= 1 + self._ld_noise * explained
        remaining += np.outer(shift, shift) * Z_ERROR**2 + _RIDGE * np.eye(len(z))
        return z - shift, remaining, int(owners[shifts.argmax()])


def find_loci(
    associations: Sequence[Association],
    load: Callable[[int], Float32],
    methylation: bool,
    tests: int,
    known: Leads | None = None,
) -> Loci:
    """The loci of one chromosome, in a study of so many `tests`.

    `load` gives an association's directions: unit rows, whose products are the correlations of
    its sites' z. `known`, still empty, allows for the errors in those.
    """
    beyond_doubt = PROMISING_LOG_P - np.log(tests)
    leads, known = np.arange(len(associations)), Leads(0.0) if known is None else known
    log_p = np.array([association.log_p for association in associations])
    stronger: dict[int, int] = {}
    queue = [(each.strength, number, 0) for number, each in enumerate(associations)]
    heapq.heapify(queue)
    while queue:
        _, number, seen = heapq.heappop(queue)
        own, directions = associations[number], load(number)
        z, covariance, owner = known.condition(own, directions)
        given = own if owner is None else _given(own, z, covariance, directions, methylation)
        if seen < len(known) and queue and given.strength > queue[0][0]:
            heapq.heappush(queue, (given.strength, number, len(known)))
        elif owner is not None and given.log_p > max(own.log_p / 2, beyond_doubt):
            leads[number] = owner
            if log_p[owner] > associations[owner].log_p:
                log_p[number] = max(own.log_p, log_p[owner])
        else:
            log_p[number], stronger[number] = given.log_p, len(known)
            sums = _carrying_sums(own, z, covariance, methylation, beyond_doubt)
            known.add(number, sums, own, directions)
    peaks = {
        lead: _peak(associations, load, known, first, lead, np.flatnonzero(leads == lead))
        for lead, first in stronger.items()
    }
    return Loci(leads, log_p, peaks)


def _normal_z(own: Association, z: Float64, covariance: Float64) -> Float64:
    """What remains of a site's z is taken to have tails as heavy as all of it."""
    heaviness = np.divide(own.normal_z, own.z, out=np.ones(len(z)), where=np.abs(own.z) > 1)
    return np.asarray(heaviness * z / np.sqrt(covariance.diagonal()))


def _given(
    own: Association, z: Float64, covariance: Float64, directions: Float32, methylation: bool
) -> Association:
    """The gene keeps the share of its evidence that its sites keep. It never gains any."""
    variances, normal_z = covariance.diagonal(), _normal_z(own, z, covariance)
    correlation = covariance / np.sqrt(np.outer(variances, variances))
    before = normal_log_p(
        own.normal_z, gram(directions), own.information, own.frequency, methylation
    )
    after = normal_log_p(
        normal_z, correlation, own.information * variances, own.frequency, methylation
    )
    kept = 1.0 if after <= before else after / before
    return replace(own, log_p=own.log_p * kept, normal_z=normal_z)


def _carrying_sums(
    own: Association, z: Float64, covariance: Float64, methylation: bool, beyond_doubt: float
) -> Float64:
    """Weights [sums, sites] of what each test sees: the best sites, a burden, and z itself."""
    burden = burden_weights(own.frequency, methylation) * np.sqrt(own.information)
    sums = [burden, z + _RIDGE]
    certain = -ndtri_exp(beyond_doubt - np.log(2 * len(z)))
    for step in range(min(_MOST_SITES_OF_A_LEAD, len(z))):
        sizes = np.abs(_normal_z(own, z, covariance))
        best = int(sizes.argmax())
        if step and sizes[best] < certain:
            break
        sums.append(np.arange(len(z)) == best)
        slopes = covariance[best] / covariance[best, best]
        z = z - slopes * z[best]
        covariance = covariance - np.outer(slopes, covariance[best]) + _RIDGE * np.eye(len(z))
    return np.array(sums, np.float64)


def _peak(
    associations: Sequence[Association],
    load: Callable[[int], Float32],
    known: Leads,
    stronger: int,
    lead: int,
    members: Ints,
) -> Peak:
    best, parts = None, []
    for number in [lead, *members[members != lead].tolist()]:
        own, directions = associations[number], load(number)
        z = _normal_z(own, *known.condition(own, directions, stronger)[:2])
        best = directions[np.abs(z).argmax()] if best is None else best
        parts.append((own.sites, z, np.square(directions @ best, dtype=np.float64)))
    sites, z, r2 = map(np.concatenate, zip(*parts, strict=True))
    once = np.unique(sites, return_index=True)[1]
    return Peak(sites[once], z[once], r2[once].clip(max=1))


class LdSketch:
    """Shortens directions over many people by adding people together with random signs.

    Unlike a sample of the people, that keeps every carrier of a rare variant.
    """

    MOST_COLUMNS = 8192

    def __init__(self, people: int) -> None:
        self.columns = min(people, self.MOST_COLUMNS)
        self.noise = 1 / self.columns - 1 / people
        self._signs = np.random.default_rng(0).choice(np.array([-1, 1], np.float32), people)

    def leads(self) -> Leads:
        return Leads(self.noise)

    def __call__(self, directions: Floats) -> Float32:
        short = np.array(directions[:, : self.columns], np.float32)
        for start in range(self.columns, directions.shape[1], self.columns):
            more = slice(start, start + self.columns)
            short[:, : len(self._signs[more])] += directions[:, more] * self._signs[more]
        return np.asarray(short / np.sqrt(np.vecdot(short, short))[:, None])
