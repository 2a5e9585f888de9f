"""The trait without the tested chromosome: its residuals, and the variance of a site's score."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from genesift.arrays import Bools, Float32, Float64, Ints
from genesift.methods.evidence.scores import ResidualLaw, SiteScores
from genesift.methods.kernels.wide import less, products, project_out
from genesift.methods.trait.block_diagonal import Blocks
from genesift.methods.trait.kinds import Trait, orthonormal
from genesift.methods.trait.mixed_model import MixedModel
from genesift.methods.trait.random_effects import WHOLE_GENOME, MarkerKinship

# A site with less of its variance left than this is the covariates over again.
_LEAST_UNEXPLAINED = 1e-5
# As in BOLT-LMM and SAIGE, about this many markers measure the variance ratio.
_TRIAL_MARKERS = 30


@dataclass(frozen=True)
class NullModel:
    """A score's variance is exact within the blocks of relatives. What kinship adds between the
    blocks is nearly the same factor for every site, and is part of `scale`."""

    trait: Trait
    blocks: Blocks
    whitener: Float32
    solved: Float32
    """P times the Pearson residuals."""
    ratio: float
    """A site's xᵀPx over its whitened sum of squares."""
    scale: float
    """The variance of a Pearson residual."""

    @cached_property
    def residual(self) -> Float32:
        """What relatives, the other chromosomes and the covariates leave of the trait."""
        return self.solved * self.trait.deviations

    @cached_property
    def law(self) -> ResidualLaw:
        return self.trait.law(self.residual)

    def z(self, centred: Float32) -> Float64:
        unknown = np.zeros(len(centred), int)
        scores, usable = self.scores(centred, unknown.astype(float), unknown)
        return scores.z[usable]

    def whitened(self, adjusted: Float32) -> Float32:
        whitened = self.blocks.times(self.whitener, adjusted)
        return project_out(self._whitened_basis, whitened)

    def scores(
        self, centred: Float32, frequency: Float64, carriers: Ints
    ) -> tuple[SiteScores, Bools]:
        """For `centred` [sites, people], and which sites vary beyond the covariates."""
        trait, terms = self.trait, len(self.trait.basis)
        centred, lost = trait.centred_in_strata(centred)
        sums = products(centred, self._probes)
        plain, whitened, score = sums[:, :terms], sums[:, terms:-1], sums[:, -1]
        adjusted = less(centred, plain, self._covariates)
        alone, among_relatives = self._weights
        directions = less(centred, whitened, self._whitened_basis, alone)
        self.blocks.add_products(among_relatives, centred, directions)
        squares = np.vecdot(directions, directions).astype(np.float64)
        usable = squares > _LEAST_UNEXPLAINED * (squares + np.vecdot(whitened, whitened) + lost)
        squares[~usable] = 1
        z = usable * score / np.sqrt(self.ratio * self.scale * squares)
        information = trait.slope**2 * self.ratio * squares / self.scale
        directions *= (squares**-0.5).astype(np.float32)[:, None]
        return SiteScores(z, information, frequency, carriers, directions, adjusted), usable

    @cached_property
    def _probes(self) -> Float32:
        """A site's products with these are all that its two projections and its score need."""
        whitened = self.blocks.times(self.whitener, self._whitened_basis, transposed=True)
        rows = np.vstack([self.trait.basis, whitened, self.solved])
        return np.asarray(rows * self.trait.deviations)

    @cached_property
    def _covariates(self) -> Float32:
        return self.trait.basis / self.trait.deviations

    @cached_property
    def _weights(self) -> tuple[Float32, Float32]:
        """The whitener, for sites that are not yet on the scale of the Pearson residuals."""
        entries = self.whitener * self.trait.deviations[self.blocks.places[1]]
        return self.blocks.of_loners(entries), entries

    @cached_property
    def _whitened_basis(self) -> Float32:
        return orthonormal(self.blocks.times(self.whitener, self.trait.basis))


def null_models(model: MixedModel, chromosomes: Sequence[str]) -> Iterator[NullModel]:
    """One for each of `chromosomes`, from one pass of conjugate gradients."""
    trait, kinship = model.trait, _marker_kinship(model)
    numbers = _numbers(kinship, chromosomes)
    left_out = [WHOLE_GENOME, *sorted(set(numbers) - {WHOLE_GENOME})]
    trials, trials_left_out = _trial_sites(model, kinship)
    residuals = np.tile(trait.pearson_residuals, (len(left_out), 1))
    rows = trait.without_covariates(np.vstack([residuals, trials]))
    solved = model.solve(rows, np.r_[left_out, trials_left_out])
    forms = np.vecdot(rows, solved).astype(np.float64)
    # A large effect on the chromosome that is left out adds to the residual variance.
    scales = forms / (forms[0] if trait.scale_is_known else trait.degrees_of_freedom)
    # Without a random effect, a block of relatives would only cost time.
    if not model.shares.any():
        model = MixedModel(trait, Blocks(np.arange(rows.shape[1])), [], np.zeros(0))
    whiteners = {number: model.whitener(number) for number in {*numbers, *trials_left_out.tolist()}}
    rough = 0.0
    for number in set(trials_left_out.tolist()):
        unscaled = NullModel(trait, model.blocks, whiteners[number], solved[0], 1, 1)
        own = rows[len(left_out) :][trials_left_out == number]
        rough += float(np.square(unscaled.whitened(own), dtype=np.float64).sum())
    ratio = float(forms[len(left_out) :].sum() / rough) if model.shares.any() else 1.0
    for number in numbers:
        row = left_out.index(number)
        scale = float(scales[row])
        yield NullModel(trait, model.blocks, whiteners[number], solved[row], ratio, scale)


def without_effects(
    model: MixedModel, nulls: Mapping[str, NullModel], effects: Mapping[str, Float32]
) -> dict[str, NullModel]:
    """Each null model, less the `effects` of the other chromosomes on the Pearson residuals."""
    trait = model.trait
    others = [sum(own for name, own in effects.items() if name != tested) for tested in nulls]
    rows = trait.without_covariates(np.array([trait.pearson_residuals - own for own in others]))
    solved = model.solve(rows, np.array(_numbers(_marker_kinship(model), list(nulls))))
    adjusted = {}
    for (name, null), row, own in zip(nulls.items(), rows, solved, strict=True):
        left = float(row @ own) / float(trait.pearson_residuals @ null.solved)
        adjusted[name] = replace(null, solved=own, scale=null.scale * left)
    return adjusted


def _numbers(kinship: MarkerKinship | None, chromosomes: Sequence[str]) -> list[int]:
    known = kinship.chromosomes if kinship else []
    return [known.index(name) if name in known else WHOLE_GENOME for name in chromosomes]


def _marker_kinship(model: MixedModel) -> MarkerKinship | None:
    pairs = zip(model.effects, model.shares, strict=True)
    return next((e for e, share in pairs if share > 0 and isinstance(e, MarkerKinship)), None)


def _trial_sites(model: MixedModel, kinship: MarkerKinship | None) -> tuple[Float32, Ints]:
    """Sites whose exact variance is worked out, and the chromosome to leave out for each."""
    deviations = model.trait.deviations
    if kinship is None:
        noise = np.random.default_rng(0).standard_normal((_TRIAL_MARKERS, len(deviations)))
        return (noise * deviations).astype(np.float32), np.full(_TRIAL_MARKERS, WHOLE_GENOME)
    numbers = np.arange(len(kinship.chromosomes))
    each = max(1, round(_TRIAL_MARKERS / len(numbers)))
    markers = np.vstack([kinship.some_markers(number, each) for number in numbers.tolist()])
    return markers * deviations, np.repeat(numbers, each)
