"""Which traits are extracted together."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from genesift.work import names
from genesift.work.arrow import Work
from genesift.work.study import Study
from genesift.work.tasks import Task, read_tasks

K = TypeVar("K")

# Traits that are read together have their work files on the disk at the same time.
MOST_TOGETHER, _MOST_WORK_BYTES = 16, 20e9


def has_room(like: Work, traits: int, fits: Callable[[int], bool]) -> bool:
    """Whether so many traits of this size can be extracted together. `fits` takes a task's MB."""
    from genesift.stages.costs import Costs  # It loads numba, which the workers should not await.

    study = Study.model_validate(like.note(names.STUDY))
    task_mb = max(task.memory_mb for task in read_tasks(like, names.EXTRACT_TASKS)["extract"])
    return (
        not study.settings.methylation  # Its values are already in each trait's work files.
        and traits <= MOST_TOGETHER
        and traits * Costs(study, study.counts["genes"]).disk_bytes <= _MOST_WORK_BYTES
        and fits(joint_mb([task_mb] * traits))
    )


def joint_mb(each: Sequence[int]) -> int:
    """The memory of tasks that share a process."""
    from genesift.stages.costs import INTERPRETER_MB

    # Each request was rounded to 100 MB.
    return sum(each) - (len(each) - 1) * (INTERPRETER_MB - 50)


def alike(tasks: Mapping[K, Sequence[Task]]) -> list[dict[K, Task]]:
    """Of each trait's extract tasks, those that read the same genotypes."""
    found: dict[str, dict[K, Task]] = {}
    for trait, own in tasks.items():
        for task in own:
            found.setdefault(task.name, {})[trait] = task
    return list(found.values())


def joint_calls(tasks: Mapping[str, Task]) -> list[dict[str, object]]:
    """The options of `extract.together` for tasks that are alike, by their work folders."""
    options = next(iter(tasks.values())).options
    return [{**options, "part": part, "works": [*tasks]} for part in options["part"].split(",")]
