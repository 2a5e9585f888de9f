"""Several traits: each is a study of its own, and they share what they can of the reading."""

from collections.abc import Callable, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from functools import partial

import pandas as pd

from genesift.drivers import local
from genesift.drivers.machine import usable_cores, workers_that_fit
from genesift.drivers.pool import Pool
from genesift.results.publish import prepare_outdir
from genesift.results.tables import read_genes, with_traits
from genesift.results.traits import ALL_LOCI, INDEX, folder_names
from genesift.settings import RunSettings
from genesift.stages.inputs import Inputs, find_inputs, fingerprints
from genesift.stages.shared import sharing
from genesift.stages.traits.failures import Failures
from genesift.stages.traits.groups import alike, has_room, joint_calls, joint_mb
from genesift.storage.uris import open_folder, scratch_directory
from genesift.study.columns.traits import several_traits
from genesift.work import names
from genesift.work.arrow import Work
from genesift.work.tasks import read_tasks

# Gives a trait's work, or None if there is nothing to do. It takes the result as the block ends.
Place = Callable[[RunSettings], AbstractContextManager[Work | None]]


def run_one_or_several(settings: RunSettings) -> None:
    if traits := several_traits(settings):
        run(settings, traits, failures := Failures())
        failures.raise_any(len(traits))
    else:
        local.run(settings)


def run(
    settings: RunSettings,
    traits: dict[str, RunSettings],
    failures: Failures,
    progress: local.Progress = local.silently,
) -> dict[str, str]:
    """Bring each trait's folder and the index up to date. Returns the folders of the results."""
    from genesift.report.index import publish_index  # One trait leaves drawing to the workers.

    inputs, folders = find_inputs(settings), folder_names(traits)
    with open_folder(settings.outdir) as outdir, outdir.lock():
        prepare_outdir(outdir, [INDEX, ALL_LOCI], fingerprints(inputs))
        places = {trait: outdir.uri_of(folder) for trait, folder in folders.items()}
        studies = [traits[t].model_copy(update={"outdir": place}) for t, place in places.items()]
        _analyse(studies, inputs, partial(local.publishing, inputs=inputs), failures, progress)
        publish_index(outdir, folders, failures.exit_codes)
    return {trait: place for trait, place in places.items() if trait not in failures.messages}


def gene_tables(settings: RunSettings, traits: dict[str, RunSettings]) -> pd.DataFrame:
    """Every trait's genes. Without an `outdir` there are no reports, and nothing is left."""
    failures, tables = Failures(), {}

    @contextmanager
    def temporarily(study: RunSettings) -> Iterator[Work]:
        with scratch_directory() as scratch, open_folder(str(scratch)) as folder:
            yield Work(folder, None)
            tables[study.trait] = read_genes(folder.child(names.RESULTS))

    if settings.outdir:
        for trait, place in run(settings, traits, failures).items():
            with open_folder(place) as folder:
                tables[trait] = read_genes(folder)
    else:
        studies, inputs = list(traits.values()), find_inputs(settings)
        _analyse(studies, inputs, temporarily, failures, local.silently, report=False)
    genes = with_traits(tables) if tables else pd.DataFrame()
    failures.raise_any(len(traits), genes)
    return genes


def _analyse(
    studies: list[RunSettings],
    inputs: Inputs,
    place: Place,
    failures: Failures,
    progress: local.Progress,
    report: bool = True,
) -> None:
    """Ingest some traits, extract them together, finish each; and so on."""
    ended = 0

    def steps(study: RunSettings) -> Generator[Work]:
        """It pauses after ingest."""
        nonlocal ended
        with failures.isolating(study.trait), place(study) as work:
            if work:
                local.mending_damage(work, partial(local.ingest, study, inputs, work, shared))
                yield work
                rest = partial(local.run_stages, study, inputs, work, pool, progress, report)
                with pool.settling():
                    local.mending_damage(work, rest)
        ended += 1
        progress("traits", ended, len(studies))

    def fits(task_mb: int) -> bool:
        # One worker always starts, so it is asked for two of half the size.
        return workers_that_fit(2 * pool.workers, task_mb // 2) == 2 * pool.workers

    progress("traits", 0, len(studies))
    with Pool(studies[0].threads or usable_cores()) as pool, sharing() as shared:
        waiting = map(steps, studies)
        while ended < len(studies):
            with ExitStack() as stack:
                paused: list[tuple[Work, Generator[Work]]] = []
                for trait in waiting:
                    if work := next(stack.enter_context(closing(trait)), None):
                        paused.append((work, trait))
                        if not has_room(work, len(paused) + 1, fits):
                            break
                _extract_together([work for work, _ in paused], pool, progress)
                for _, trait in paused:
                    next(trait, None)


def _extract_together(works: list[Work], pool: Pool, progress: local.Progress) -> None:
    if len(works) < 2:
        return
    due = alike(
        {
            work.folder.uri: local.missing(work, read_tasks(work, names.EXTRACT_TASKS)["extract"])
            for work in works
        }
    )
    calls = [call for tasks in due for call in joint_calls(tasks)]
    task_mb = max((joint_mb([t.memory_mb for t in tasks.values()]) for tasks in due), default=1)
    # Each trait then does alone what is missing, so a failure is laid to the one that has it.
    with Failures().isolating("all"), pool.settling():
        for done, _ in enumerate(pool.run("extract.together", calls, task_mb), 1):
            progress("extract", done, len(calls))
