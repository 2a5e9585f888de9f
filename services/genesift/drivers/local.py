"""`genesift run`: the stages in order, redoing only what is missing."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Protocol

import pandas as pd

from genesift.drivers.finished import is_finished, note_finished
from genesift.drivers.machine import usable_cores
from genesift.drivers.pool import Pool
from genesift.errors import WorkError
from genesift.report.files import result_files
from genesift.results.publish import prepare_outdir, publish
from genesift.results.tables import read_genes
from genesift.settings import RunSettings
from genesift.stages import run_stage
from genesift.stages.inputs import Inputs, find_inputs, fingerprints, study_id
from genesift.storage.uris import Folder, open_folder, scratch_directory
from genesift.work import names
from genesift.work.arrow import Work
from genesift.work.study import Study
from genesift.work.tasks import Task, read_tasks
from genesift.work.workdir import mark_as_kept, open_work, remove_finished_work

# A pool's workers start only once, so many shards cost little.
_SHARDS_PER_WORKER = 12


class Progress(Protocol):
    def __call__(self, stage: str, done: int, total: int) -> None: ...


def silently(stage: str, done: int, total: int) -> None:
    pass


def run(settings: RunSettings, progress: Progress = silently) -> bool:
    """Bring the output folder up to date. False if it already was."""
    inputs = find_inputs(settings)
    with publishing(settings, inputs) as work:
        if work:
            with Pool(settings.threads or usable_cores()) as pool:
                mending_damage(work, partial(run_stages, settings, inputs, work, pool, progress))
    return work is not None


@contextmanager
def publishing(settings: RunSettings, inputs: Inputs) -> Iterator[Work | None]:
    """The work, whose result is published as the block ends. None if it is already."""
    study = settings.study()
    identity = study_id(study, inputs)
    with open_folder(settings.outdir) as outdir, outdir.lock():
        prepare_outdir(outdir, result_files(study), fingerprints(inputs))
        with open_folder(settings.workdir) as workdir:
            if is_finished(identity, outdir):
                yield None
            else:
                with open_work(workdir, outdir, identity) as work, work.lock():
                    if settings.keep_work:
                        mark_as_kept(work)
                    yield Work(work, identity)
                    # A result is of the files as they are now.
                    find_inputs(settings, fingerprints(inputs))
                    publish(work.child(names.RESULTS), outdir)
                note_finished(identity, outdir)
            remove_finished_work(workdir, outdir)


@contextmanager
def temporary_run(settings: RunSettings) -> Iterator[Folder]:
    """The work folder of a run without its report. Nothing is left on disk."""
    with (
        scratch_directory() as scratch,
        open_folder(str(scratch)) as folder,
        Pool(settings.threads or usable_cores()) as pool,
    ):
        run_stages(
            settings, find_inputs(settings), Work(folder, None), pool, silently, report=False
        )
        yield folder


def gene_table(settings: RunSettings) -> pd.DataFrame:
    with temporary_run(settings) as work:
        return read_genes(work.child(names.RESULTS))


def mending_damage(work: Work, attempt: Callable[[], None]) -> None:
    """A damaged or foreign work file is removed and made again, once."""
    removed = set()
    while True:
        try:
            return attempt()
        except WorkError as error:
            if error.file is None or error.file in removed:
                raise
            removed.add(error.file)
            work.folder.remove(error.file)


def missing(work: Work, tasks: list[Task]) -> list[Task]:
    present = set(work.folder.names())
    return [task for task in tasks if not present.issuperset(task.makes)]


def ingest(settings: RunSettings, inputs: Inputs, work: Work, *shared: object) -> None:
    """Unless it has been done. The stage is given what it has `shared` with other traits."""
    listed = names.EXTRACT_TASKS
    if (
        not work.folder.exists(listed)
        or missing(work, read_tasks(work, listed)["ingest"])
        # Inputs that have only moved keep their finished work, but must be read from the new place.
        or Study.model_validate(work.note(names.STUDY)).inputs != inputs
    ):
        # Ingest writes the list last, once it knows that it read the right bytes.
        work.folder.remove(listed)
        known = {"work": work.folder.uri, "fingerprints": fingerprints(inputs)}
        threads = {"threads": settings.threads or usable_cores()}
        run_stage("ingest", settings.study().model_dump() | known | threads, *shared)


def run_stages(
    settings: RunSettings,
    inputs: Inputs,
    work: Work,
    pool: Pool,
    progress: Progress,
    report: bool = True,
) -> None:
    def run_tasks(stage: str, listed: str, again: bool = False, **options: object) -> None:
        if not (tasks := read_tasks(work, listed).get(stage)):
            return
        wanted = tasks if again else missing(work, tasks)
        done = len(tasks) - len(wanted)
        progress(stage, done, len(tasks))
        calls = [task.options | options | {"work": work.folder.uri} for task in wanted]
        for _ in pool.run(stage, calls, max(task.memory_mb for task in tasks)):
            done += 1
            progress(stage, done, len(tasks))

    progress("ingest", 0, 1)
    ingest(settings, inputs, work)
    progress("ingest", 1, 1)
    listed = names.EXTRACT_TASKS
    run_tasks("extract", listed)
    sharding = {"shard_size": settings.shard_size, "workers": pool.workers, "threads": pool.workers}
    run_tasks("plan", listed, again=False, shards_per_worker=_SHARDS_PER_WORKER, **sharding)
    run_tasks("fit", names.FIT_TASKS)
    # These are quick, and their text files have no checksum that would show damage.
    for stage in ("reduce", "report") if report else ("reduce",):
        run_tasks(stage, names.FIT_TASKS, again=True)
