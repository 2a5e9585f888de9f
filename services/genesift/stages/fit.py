"""Solve the whole grid on each half-sample of one shard."""

import time
from itertools import groupby

import numpy as np
from pydantic import Field

from genesift.errors import InputError
from genesift.methods.selection.registry import selector_for
from genesift.methods.selection.selector import Fitting
from genesift.stages import WorkOptions
from genesift.work import names
from genesift.work.cohort import read_response
from genesift.work.genes import read_adjacency
from genesift.work.parts import read_codes
from genesift.work.plan import Plan
from genesift.work.shards import read_setup, write_shard
from genesift.work.study import open_study

_NO_CODES = np.empty((0, 0), np.uint8)


class Options(WorkOptions):
    shard: str = Field(description="The shard to fit, as tasks.fit.json names it.")


def run(options: Options) -> None:
    """Count one shard's selections."""
    started = time.perf_counter()
    with open_study(options.work) as (work, study):
        selector = selector_for(study.settings)
        plan = Plan.model_validate(work.note(names.PLAN))
        if options.shard not in plan.shards:
            raise InputError(
                f"--shard {options.shard} is not one of the {len(plan.shards)} planned."
            )
        adjacency = read_adjacency(work, work.columns(names.ANALYSED)["gene"])
        fitting, sums = Fitting.of(read_response(work), study.settings.seed, adjacency), []
        for (signal, source), batches in groupby(
            plan.shards[options.shard], lambda b: (b.signal, selector.signal_row(b.row))
        ):
            setup, codes = read_setup(work, plan, signal, selector.setup_type), _NO_CODES
            if selector.fits_read_signals(study.counts):
                codes = read_codes(work, study, signal, source, plan.genes)
            sums += [selector.fit(fitting, setup, codes, batch) for batch in batches]
            del codes  # Two signals need never be in memory together.
        write_shard(work, plan, options.shard, sums, time.perf_counter() - started)
