"""adelie on a finished run's own half-samples."""

from pathlib import Path

import numpy as np

from genesift.methods.selection.sampling import half_sample
from genesift.methods.signals.codes import decode
from genesift.work import names
from genesift.work.cohort import read_response
from genesift.work.parts import read_codes
from genesift.work.plan import Plan
from genesift.work.study import open_study
from solver_speed import HERE, adelie_environment, time_peer


def adelie_seconds(work: Path, half_samples: int) -> float:
    """The mean CPU time of its six paths on the run's grid.

    It has the easier problem: no network, covariates, L1 factors or constraint.
    """
    command, times = [adelie_environment(), HERE / "solver_adelie.py"], []
    with open_study(str(next(work.iterdir()))) as (files, study):
        plan, response = Plan.model_validate(files.note(names.PLAN)), read_response(files)
        signal = study.settings.signals[0]
        codes = read_codes(files, study, signal, 0, plan.genes)
    for replicate in range(half_samples):
        samples = half_sample(response, study.settings.seed, replicate)
        problem = decode(codes, samples), response.y[samples], np.array(plan.lambdas[signal])
        times.append(time_peer(command, np.inf, *problem, response.family).seconds)
    return float(np.mean(times))
