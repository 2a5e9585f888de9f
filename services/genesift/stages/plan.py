"""Fit the prior; fix the grid, the signs, the L1 factors and the shards."""

import time
from functools import partial

import numpy as np
import pandas as pd
from pydantic import Field
from scipy import sparse

from genesift.dropped import DropLog
from genesift.errors import InputError
from genesift.methods.inference.architecture import weighted_log_p
from genesift.methods.inference.prior import Prior, fit_prior
from genesift.methods.selection.registry import selector_for
from genesift.methods.selection.selector import Fitting, Marginals, Setup
from genesift.settings.running import ShardOptions
from genesift.stages import ThreadedOptions
from genesift.stages.costs import Costs
from genesift.stages.task_lists import cut_shards, default_shard_size, fit_tasks
from genesift.study.kinds import GeneResults
from genesift.threads import using_threads
from genesift.work import names
from genesift.work.arrow import Columns, Work
from genesift.work.cohort import read_response
from genesift.work.genes import read_adjacency, read_gene_sets, read_gene_table
from genesift.work.parts import read_parts, stream_codes
from genesift.work.plan import Plan
from genesift.work.shards import write_setup
from genesift.work.study import Study, open_study
from genesift.work.tasks import write_tasks


class Options(ThreadedOptions, ShardOptions):
    shard_seconds: float = Field(30, gt=0, description="How long a shard should take at most.")
    workers: int = Field(1, ge=1, description="How many shards can run at once.")
    shards_per_worker: int = Field(
        3, ge=1, description="More keep all workers busy to the end, but each costs a start-up."
    )


def run(options: Options) -> None:
    """Fit the prior, fix the penalty grid and the shards, and list the remaining tasks."""
    started = time.perf_counter()
    with open_study(options.work) as (work, study), using_threads(options.threads):
        log, notes = DropLog(), [work.note(names.evidence(part)) for part in study.parts]
        for entry in (entry for note in notes for entry in note["dropped"]):
            log.add(**entry)
        every = read_parts(work, study, names.evidence)
        found = _analysed_genes(every, study, log)
        analysed = found["gene"]
        log.add("genes", "no site left after the filters", study.counts["genes"] - len(analysed))
        prior, adjacency = _fit_prior(work, found)

        setups, shards = {}, {}
        if study.settings.has_fits:
            setups = _set_up_fits(work, study, found, adjacency, prior)
            shard_size = options.shard_size or default_shard_size(
                Costs(study, len(analysed)),
                options.workers,
                options.shards_per_worker,
                options.shard_seconds,
            )
            shards = cut_shards(study.settings, shard_size)
        sites = read_parts(work, study, names.sites, "gene", "site")
        plan = Plan(
            genes=len(analysed),
            sites=len(np.unique(sites["site"][~study.is_stretch(sites["gene"])])),
            edges=adjacency.nnz // 2,
            dropped=log.entries(),
            lambdas={signal: setup.lambdas.tolist() for signal, setup in setups.items()},
            prior_strength=prior.strength,
            shards=shards,
            seconds={
                "extract": sum(note["seconds"] for note in notes),
                "plan": time.perf_counter() - started,
            },
        )
        work.write(names.ANALYSED, {"gene": analysed, "degree": np.diff(adjacency.indptr)})
        work.write(names.PRIOR, {"log_odds": prior.log_odds, "support": prior.support})
        work.write(names.WEIGHTED, _given_stronger_loci(every, study))
        for signal, setup in setups.items():
            write_setup(work, signal, setup)
        work.write(names.PLAN, {}, plan.model_dump())
        write_tasks(work, names.FIT_TASKS, fit_tasks(study, plan))


def _analysed_genes(found: Columns, study: Study, log: DropLog) -> Columns:
    genes = ~study.is_stretch(found["gene"])
    if not genes.any():
        reasons = "; ".join(f"{entry.reason}: {entry.count:,}" for entry in log.entries())
        raise InputError(f"No site in a gene can be used ({reasons}).")
    if not found["reported"][genes].any():
        raise InputError(
            f"No gene has {study.settings.min_reported_carriers} carriers, so none could be "
            "reported. Lower --min-reported-carriers."
        )
    return {name: values[genes] for name, values in found.items()}


def _given_stronger_loci(found: Columns, study: Study) -> Columns:
    """What ranks each row, overall and by signal. Each test keeps as much evidence as its gene."""
    own, given = found["log_p"], found["locus_log_p"]
    kept = np.divide(given, own, out=np.ones(len(own)), where=own < 0)
    views = found["views"] * kept[:, None]
    signals = views[:, : len(study.settings.signals)]
    if isinstance(study.data, GeneResults):
        return {"headline": given, "signals": signals}
    headline = weighted_log_p(np.column_stack([given, views]), found["lead"] == found["gene"])
    return {"headline": headline, "signals": signals}


def _fit_prior(work: Work, found: Columns) -> tuple[Prior, sparse.csr_array]:
    """For every listed gene, as one without a site can still be a locus's cause. Also the network
    among the analysed ones."""
    chromosomes = read_gene_table(work)["chromosome"]
    every = np.arange(len(chromosomes))
    log_p, (sites, located) = np.full(len(every), np.nan), np.zeros((2, len(every)))
    log_p[found["gene"]], sites[found["gene"]] = found["log_p"], found["sites"]
    located[found["gene"]] = found.get("located", 0)
    codes = pd.factorize(chromosomes.where(chromosomes != ""))[0]
    network = read_adjacency(work, every)
    prior = fit_prior(log_p, sites, codes, network, read_gene_sets(work, every)[1], located)
    return prior, network[found["gene"]][:, found["gene"]]


def _set_up_fits(
    work: Work, study: Study, found: Columns, adjacency: sparse.csr_array, prior: Prior
) -> dict[str, Setup]:
    selector, analysed = selector_for(study.settings), found["gene"]
    site_z, site_genes = np.empty((0, 1)), np.empty(0, int)
    if selector.screens_sites:
        sites = read_parts(work, study, names.sites, "screen_z", "gene")
        inside = ~study.is_stretch(sites["gene"])
        site_z, site_genes = sites["screen_z"][inside], sites["gene"][inside]
    marginals = Marginals(
        read_parts(work, study, names.marginals)["z"],
        prior.log_odds[analysed],
        found["locus_log_p"][found["lead"] == analysed],
        site_z,
        np.searchsorted(analysed, site_genes),
    )
    fitting = Fitting.of(read_response(work), study.settings.seed, adjacency)
    load = partial(stream_codes, work, study, row=0, genes=len(analysed))
    return selector.set_up(fitting, marginals, load)
