import numpy as np
import pytest

from genesift.methods.trait.block_diagonal import Blocks
from genesift.methods.trait.kinds import trait_of
from genesift.methods.trait.large_effects import large_effects
from genesift.methods.trait.mixed_model import MixedModel
from genesift.methods.trait.null_model import null_models, without_effects
from genesift.methods.trait.response import Response
from support.families import markers_of, siblings, standardised

PEOPLE = 1500


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_large_effects_count_as_covariates_of_the_other_chromosomes(family):
    rng = np.random.default_rng(0)
    dosages = siblings(rng, 1000, PEOPLE, 1)
    x, markers = standardised(dosages).astype(np.float32), markers_of(dosages, 2)
    y = 0.6 * x[3] - 0.5 * x[40] + 0.08 * x[700] + rng.normal(size=PEOPLE)
    y = 1.0 * (y > 0) if family == "binomial" else y
    trait = trait_of(Response(y, family, np.empty((PEOPLE, 0))))
    model = MixedModel(trait, Blocks(np.arange(PEOPLE)), [], np.zeros(0))
    plain = dict(zip("12", null_models(model, "12"), strict=True))

    effects = large_effects(markers, plain)
    adjusted = without_effects(model, plain, effects)
    assert list(effects) == ["1"]
    np.testing.assert_allclose(adjusted["1"].z(x[:500]), plain["1"].z(x[:500]), atol=1e-3)
    design = np.column_stack([np.ones(PEOPLE), x[3], x[40]])
    left = y - design @ np.linalg.lstsq(design, y)[0]
    expected = np.corrcoef(left, x[500:])[0, 1:] * np.sqrt(PEOPLE)
    np.testing.assert_allclose(adjusted["2"].z(x[500:]), expected, atol=0.03)
