from pydantic import Field

from genesift.cli.options import settings_command
from genesift.cli.summary import describe_cohort, plain_console, print_dropped, print_model
from genesift.drivers.machine import usable_cores, workers_that_fit
from genesift.settings import RunSettings
from genesift.settings.base import Location
from genesift.stages import run_stage
from genesift.stages.costs import Costs
from genesift.stages.shared import Shared, sharing
from genesift.stages.traits.failures import Failures
from genesift.storage.uris import scratch_directory
from genesift.study.columns.traits import several_traits
from genesift.work import names
from genesift.work.study import open_study
from genesift.work.tasks import read_tasks


class Options(RunSettings):
    outdir: Location = Field("", description="Unused, so that a run's own options can be checked.")


def check(options: Options) -> None:
    """Read every input as `run` would; show what it would analyse, leave out and need."""
    if not (traits := several_traits(options)):
        return _check(options)
    failures = Failures()
    with sharing() as shared:
        for trait, study in traits.items():
            with failures.isolating(trait):
                _check(study, shared)
                plain_console().print()
    failures.raise_any(len(traits))


def _check(options: Options, shared: Shared | None = None) -> None:
    with scratch_directory() as scratch:
        run_stage("ingest", options.study().model_dump() | {"work": scratch}, shared)
        with open_study(str(scratch)) as (work, study):
            tasks = read_tasks(work, names.EXTRACT_TASKS)
    console, costs = plain_console(), Costs(study, study.counts["genes"])
    console.print(
        f"Would analyse {describe_cohort(study.counts)}, {study.counts['edges']:,} edges."
    )
    print_model(console, options.trait, study)
    for note in study.notes:
        console.print(note)
    if study.dropped:
        besides = ", besides sites that fail the call-rate and frequency filters"
        console.print(f"Would leave out{besides * bool(study.counts['sites'])}:")
        print_dropped(console, study.dropped)
    task_mb = max(task.memory_mb for stage in tasks.values() for task in stage)
    workers = workers_that_fit(options.threads or usable_cores(), task_mb)
    console.print(
        f"Expect about {_duration(costs.core_seconds / workers)} with {workers} "
        f"worker{'s' * (workers > 1)}, {task_mb / 1e3:.1f} GB of memory for each, and "
        f"{max(costs.disk_bytes / 1e9, 0.1):.1f} GB of work files."
    )


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"


command = settings_command(Options, check)
