"""The tasks of several traits, for a scheduler that knows only what each needs and makes.

Each trait has a work folder of its own. A job does one task of a stage for one or more traits,
and its outcome, a file that it always makes, says which of them have failed so far.
"""

import hashlib
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

from pydantic import TypeAdapter

from genesift.errors import StorageError
from genesift.stages.traits.failures import Failures
from genesift.stages.traits.groups import MOST_TOGETHER, joint_mb
from genesift.storage.uris import Folder
from genesift.work.tasks import Task

OUTCOME = "outcome."
LOST = "One of its tasks was killed or lost at every attempt. Run again with -resume."

_OUTCOME = TypeAdapter(dict[str, tuple[str, int]])


class Job(Task, frozen=True):
    traits: list[str]


_JOBS = TypeAdapter(dict[str, list[Job]])


def work_folder(trait: str) -> str:
    """It also names the trait's jobs, so it is safe in a shell and in any locale."""
    letters = "_".join(re.findall(r"[A-Za-z0-9]+", trait))[:24]
    return f"{letters or 'trait'}-{hashlib.sha256(trait.encode()).hexdigest()[:10]}"


def list_name(stage: str, job: Job) -> str:
    return f"tasks.{stage}.{job.name}.json"


def outcome_name(stage: str, name: str) -> str:
    return f"{OUTCOME}{stage}.{name}.json"


def ingest_jobs(traits: Sequence[str], memory_mb: int) -> list[Job]:
    count = -(-len(traits) // MOST_TOGETHER)
    ends = [len(traits) * number // count for number in range(count + 1)]
    task = Task(name="ingest", needs=[], makes=[], memory_mb=memory_mb)
    groups = (traits[start:stop] for start, stop in pairwise(ends))
    return [
        job_of("ingest", dict.fromkeys(group, task)).model_copy(update={"memory_mb": memory_mb})
        for group in groups
    ]


def job_of(stage: str, tasks: Mapping[str, Task]) -> Job:
    """One job for a task that these traits have alike."""
    (trait, first), others = next(iter(tasks.items())), len(tasks) - 1
    name = work_folder(trait) + f"+{others}" * bool(others)
    name += f".{first.name}" * (first.name != stage)
    return Job(
        name=name,
        traits=list(tasks),
        options=first.options,
        needs=[f"{work_folder(t)}/{file}" for t, task in tasks.items() for file in task.needs],
        inputs=sorted({file for task in tasks.values() for file in task.inputs}),
        makes=[
            outcome_name(stage, name),
            *(f"{work_folder(t)}/{file}" for t, task in tasks.items() for file in task.makes),
        ],
        memory_mb=joint_mb([task.memory_mb for task in tasks.values()]),
    )


def write_jobs(work: Folder, name: str, jobs: Mapping[str, Sequence[Job]]) -> None:
    """In the stages' order. A job also needs the outcomes of those that make its files."""
    outcomes: dict[str, str] = {}
    linked: dict[str, list[Job]] = {}
    for stage, own in jobs.items():
        for job in own:
            earlier = sorted({outcomes[file] for file in job.needs if file in outcomes})
            makes = [*job.makes, *[list_name(stage, job)] * (stage == "plan")]
            update = {"needs": job.needs + earlier, "makes": makes}
            linked.setdefault(stage, []).append(job.model_copy(update=update))
            outcomes |= dict.fromkeys(job.makes, outcome_name(stage, job.name))
    work.write_bytes(name, _JOBS.dump_json(linked))


def write_outcome(work: Folder, name: str, failures: Failures) -> None:
    failed = {t: (message, failures.exit_codes[t]) for t, message in failures.messages.items()}
    work.write_bytes(name, _OUTCOME.dump_json(failed))


def read_outcomes(
    work: Folder, files: Iterable[str], traits: Sequence[str], failures: Failures
) -> None:
    """Add to `failures` what the outcomes among `files` say of these traits."""
    outcomes = [name for name in files if name.startswith(OUTCOME)]
    present = list(filter(work.exists, outcomes))
    for name in present:
        for trait, failure in _OUTCOME.validate_json(work.read_bytes(name)).items():
            if trait in traits:
                failures.add(trait, *failure)
    if present != outcomes:
        for trait in traits:
            failures.add(trait, LOST, StorageError.exit_code)
