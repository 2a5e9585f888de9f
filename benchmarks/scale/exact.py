"""A large cohort's scores, against the exact likelihood's and against another seed's."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from genesift.arrays import Float64
from genesift.methods.selection.batch import Batch
from genesift.methods.selection.sampling import in_pools
from genesift.methods.selection.selector import Fitting
from genesift.methods.selection.stability import PenaltySetup, StabilitySelector
from genesift.work import names
from genesift.work.cohort import read_response
from genesift.work.genes import read_adjacency
from genesift.work.parts import read_codes
from genesift.work.plan import Plan
from genesift.work.shards import read_setup
from genesift.work.study import open_study


def compare_with_exact(work: Path, half_samples: int) -> None:
    """The exact fits are of the first half-samples. The later ones stand for other seeds."""
    with open_study(str(next(work.iterdir()))) as (files, study):
        plan, settings = Plan.model_validate(files.note(names.PLAN)), study.settings
        adjacency = read_adjacency(files, files.columns(names.ANALYSED)["gene"])
        fitting = Fitting.of(in_pools(read_response(files), settings.seed), 0, adjacency)
        selector = StabilitySelector(settings)

        def scores(signal: str, setup: PenaltySetup, first: int) -> Float64:
            codes = read_codes(files, study, signal, 0, plan.genes)
            batch = Batch(signal, 0, first, first + half_samples)
            return selector.select([selector.fit(fitting, setup, codes, batch)]).score

        for signal in settings.signals:
            setup = read_setup(files, plan, signal, PenaltySetup)
            exact = scores(signal, replace(setup, gradients=setup.gradients[:0]), 0)
            summed, others = scores(signal, setup, 0), scores(signal, setup, half_samples)
            # Two seeds differ less with all the half-samples than with these few.
            seeds = np.linalg.norm(summed - others) * np.sqrt(half_samples / settings.replicates)
            print(
                f"{signal}: r = {np.corrcoef(summed, exact)[0, 1]:.4f}; the difference is "
                f"{np.linalg.norm(summed - exact) / seeds:.2f}× that of two seeds"
            )
