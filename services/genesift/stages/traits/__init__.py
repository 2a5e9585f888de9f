"""One job of several traits under Nextflow. It succeeds even if they fail, so that others go on."""

from collections.abc import Callable
from typing import Any

from pydantic import Field

from genesift.errors import StorageError
from genesift.settings import StudySettings
from genesift.stages import WorkOptions, run_stage
from genesift.stages.shared import sharing
from genesift.stages.traits import jobs
from genesift.stages.traits.failures import Failures
from genesift.stages.traits.groups import alike, has_room, joint_calls
from genesift.stages.traits.jobs import Job, job_of, work_folder
from genesift.storage.uris import Folder, open_folder
from genesift.work import names
from genesift.work.arrow import Work
from genesift.work.tasks import read_tasks

# The scheduler tries again, with more memory.
_RETRIED = (MemoryError, OSError, StorageError)
_MOST_JOINT_MB = 8000


class Options(WorkOptions):
    stage: str = Field(description="The stage to run.")
    job: Job = Field(description="As a task list has it.")
    options: dict[str, Any] = Field({}, description="The stage's own options.")


def run(options: Options) -> None:
    """Run a task of another stage for each of several traits."""
    stage, job, failures = options.stage, options.job, Failures(passing=_RETRIED)
    with open_folder(options.work, private=True) as work:
        jobs.read_outcomes(work, job.needs, job.traits, failures)
        places = {t: work.uri_of(work_folder(t)) for t in job.traits if t not in failures.messages}
        if stage == "ingest":
            _ingest(options.options, places, failures)
        else:
            due = _extract_together(work, job, places) if stage == "extract" else places
            for trait, place in due.items():
                with failures.isolating(trait):
                    run_stage(stage, options.options | job.options | {"work": place})
        if listing := _LISTS.get(stage):
            good = {t: Work(work.child(work_folder(t)), None) for t in places}
            listed = listing({t: own for t, own in good.items() if t not in failures.messages})
            jobs.write_jobs(work, jobs.list_name(stage, job), listed)
        jobs.write_outcome(work, jobs.outcome_name(stage, job.name), failures)
        # The scheduler insists on every file. No job reads these, as it reads the outcome first.
        for trait in failures.messages:
            for name in _missing(work, job, trait):
                work.write_bytes(name, b"")


def _missing(work: Folder, job: Job, trait: str) -> list[str]:
    own = (name for name in job.makes if name.startswith(f"{work_folder(trait)}/"))
    return [name for name in own if not work.exists(name)]


def _ingest(options: dict[str, Any], places: dict[str, str], failures: Failures) -> None:
    # Only the images that read users' files can import these.
    from genesift.stages.inputs import find_inputs, unchanged
    from genesift.study.columns.traits import several_traits

    settings = StudySettings.parse({name: options.get(name) for name in StudySettings.model_fields})
    with unchanged(find_inputs(settings, options.get("fingerprints"))):
        studies = several_traits(settings) or {}
    with sharing() as shared:
        for trait, place in places.items():
            with failures.isolating(trait):
                run_stage("ingest", options | studies[trait].model_dump() | {"work": place}, shared)


def _extract_together(work: Folder, job: Job, places: dict[str, str]) -> dict[str, str]:
    """Returns the traits that must be extracted alone, which lays a failure to the one with it."""
    if len(places) > 1:
        with Failures(passing=_RETRIED).isolating("all"):
            for call in joint_calls(dict.fromkeys(places.values(), job)):
                run_stage("extract.together", call)
            return {}
    return places


def _up_to_plan(works: dict[str, Work]) -> dict[str, list[Job]]:
    tasks = {trait: read_tasks(work, names.EXTRACT_TASKS) for trait, work in works.items()}
    groups: list[list[str]] = []
    for trait, work in works.items():
        if not groups or not has_room(work, len(groups[-1]) + 1, lambda mb: mb <= _MOST_JOINT_MB):
            groups.append([])
        groups[-1].append(trait)
    together = (alike({trait: tasks[trait]["extract"] for trait in group}) for group in groups)
    return {
        "extract": [job_of("extract", same) for group in together for same in group],
        "plan": [job_of("plan", {t: task}) for t, own in tasks.items() for task in own["plan"]],
    }


def _after_plan(works: dict[str, Work]) -> dict[str, list[Job]]:
    """A job of `plan` has one trait."""
    return {
        stage: [job_of(stage, {trait: task}) for task in tasks]
        for trait, work in works.items()
        for stage, tasks in read_tasks(work, names.FIT_TASKS).items()
    }


_LISTS: dict[str, Callable[[dict[str, Work]], dict[str, list[Job]]]] = {
    "ingest": _up_to_plan,
    "plan": _after_plan,
}
