"""Which tasks a study has, and which files each of them needs and makes."""

import math
from collections.abc import Sequence

import pandas as pd

from genesift.formats.chromosomes import natural_key
from genesift.methods.selection.batch import Batch
from genesift.methods.selection.registry import selector_for
from genesift.report.files import reduced_tables, result_files
from genesift.settings import StudySettings
from genesift.stages.costs import Costs
from genesift.study.kinds import Filesets, SummaryStatistics
from genesift.work import names
from genesift.work.plan import Plan
from genesift.work.study import Study
from genesift.work.tasks import Task, TasksByStage

_START_UP_SHARE = 1 / 8
_FOR_THE_REPORT = [names.LOCI, names.LOCUS_SITES, names.PATHS, names.LEADING_SITES]
_ANNOTATION = [names.NETWORK, names.GENE_SETS, names.KNOWN_GENES]


def _signal_files(rows: Sequence[tuple[str, int]], parts: list[str]) -> list[str]:
    return [names.signals(signal, row, part) for signal, row in sorted(set(rows)) for part in parts]


def _summaries(parts: list[str]) -> list[str]:
    return [name(part) for part in parts for name in (names.evidence, names.sites, names.peaks)]


def _for_the_fits(study: Study, rows: Sequence[int], parts: list[str]) -> list[str]:
    if not study.settings.has_fits:
        return []
    signals = [(signal, row) for signal in study.settings.signals for row in rows]
    return [*_signal_files(signals, parts), *map(names.marginals, parts)]


def _shared_out(sizes: dict[str, int], tasks: int | None) -> list[list[str]]:
    """Parts for each task, the largest first, so that none is left running alone at the end."""
    shares: list[list[str]] = [[] for _ in range(min(tasks or len(sizes), len(sizes)))]

    def load(share: list[str]) -> int:
        return sum(sizes[part] for part in share)

    for part in sorted(sizes, key=lambda part: -sizes[part]):
        min(shares, key=load).append(part)
    return [sorted(share, key=natural_key) for share in sorted(shares, key=load, reverse=True)]


def extract_tasks(study: Study, members: pd.DataFrame, most: int | None) -> TasksByStage:
    selector, costs = selector_for(study.settings), Costs(study, study.counts["genes"])
    by_part = members.groupby("part", sort=False)["file"]
    sizes, files = {str(part): n for part, n in by_part.size().items()}, by_part.unique()
    extract = []
    for parts in _shared_out(sizes, most):
        if isinstance(study.data, Filesets):
            numbers = sorted({file for part in parts for file in files[part]})
            stored, inputs = (
                [],
                [file for number in numbers for file in study.data.filesets[number]],
            )
        else:
            stored, inputs = [names.values(part) for part in parts], []
        if isinstance(study.data, SummaryStatistics):
            stored.append(names.CONDITIONS)
        else:
            stored += map(names.null_model, parts)
        extract.append(
            Task(
                name="+".join(parts),
                options={"part": ",".join(parts)},
                needs=[names.STUDY, names.COHORT, *stored, *map(names.members, parts)],
                inputs=inputs,
                makes=_for_the_fits(study, selector.signal_rows, parts) + _summaries(parts),
                memory_mb=costs.extract_mb(max(sizes[part] for part in parts)),
            )
        )
    written = sorted({file for task in extract for file in task.needs} | set(_ANNOTATION))
    return _up_to_plan(study, written, extract)


def tasks_from_gene_tests(study: Study) -> TasksByStage:
    """For a study whose ingest has written the tests, which leaves nothing to extract."""
    written = [names.STUDY, *_ANNOTATION, *map(names.members, study.parts)]
    return _up_to_plan(study, written + _summaries(study.parts), [])


def _up_to_plan(study: Study, written: list[str], extract: list[Task]) -> TasksByStage:
    setup_rows = [] if selector_for(study.settings).screens_sites else [0]
    plan = Task(
        name="plan",
        needs=[
            names.STUDY,
            *[names.COHORT] * study.settings.has_fits,
            names.NETWORK,
            names.GENE_SETS,
            *_summaries(study.parts),
            *_for_the_fits(study, setup_rows, study.parts),
        ],
        makes=[
            *map(names.setup, study.settings.signals * study.settings.has_fits),
            names.PLAN,
            names.ANALYSED,
            names.PRIOR,
            names.WEIGHTED,
            names.as_json(names.FIT_TASKS),
            names.FIT_TASKS,
        ],
        memory_mb=Costs(study, study.counts["genes"]).plan_mb,
    )
    ingest = Task(name="ingest", needs=[], makes=written, memory_mb=0)  # It has run.
    return {"ingest": [ingest], "extract": extract, "plan": [plan]}


def default_shard_size(costs: Costs, workers: int, each: int, seconds: float) -> int:
    """Shards of at most `seconds`, made shorter, up to a point, so that a worker gets `each`."""
    settings = costs.study.settings
    total = len(settings.signals) * sum(selector_for(settings).replicates)
    longest = seconds / costs.replicate_seconds
    shortest = min(longest * _START_UP_SHARE, total / workers)
    size = max(min(longest, total / (workers * each)), shortest)
    rounds = math.ceil(total / (size * workers))
    return math.ceil(total / (rounds * workers))


def cut_shards(settings: StudySettings, size: int) -> dict[str, list[Batch]]:
    """Cut the sequence of all replicates of all signals and rows into runs of `size`."""
    shards: list[list[Batch]] = []
    room = 0
    for signal in settings.signals:
        for row, replicates in enumerate(selector_for(settings).replicates):
            first = 0
            while first < replicates:
                if not room:
                    shards.append([])
                    room = size
                stop = min(replicates, first + room)
                shards[-1].append(Batch(signal=signal, row=row, first=first, stop=stop))
                room, first = room - (stop - first), stop
    return {f"shard{number + 1}": batches for number, batches in enumerate(shards)}


def fit_tasks(study: Study, plan: Plan) -> TasksByStage:
    selector, costs = selector_for(study.settings), Costs(study, plan.genes)
    planned = [names.STUDY, names.PLAN, names.ANALYSED]
    fit = []
    for shard, batches in plan.shards.items():
        rows = [(batch.signal, selector.signal_row(batch.row)) for batch in batches]
        needs = [*planned, names.COHORT, names.NETWORK]
        needs += sorted({names.setup(batch.signal) for batch in batches})
        if selector.fits_read_signals(study.counts):
            needs += _signal_files(rows, study.parts)
        fit.append(
            Task(
                name=shard,
                options={"shard": shard},
                needs=needs,
                makes=[names.counts(shard)],
                memory_mb=costs.fit_mb,
            )
        )
    tables = [names.result(name) for name in reduced_tables(study.settings)]
    reduce = Task(
        name="reduce",
        needs=[*planned, names.PRIOR, names.WEIGHTED]
        + [names.members(part) for part in study.parts]
        + _summaries(study.parts)
        + [names.counts(shard) for shard in plan.shards],
        makes=tables + _FOR_THE_REPORT,
        memory_mb=costs.reduce_mb,
    )
    results = [names.result(name) for name in result_files(study.settings)]
    report = Task(
        name="report",
        needs=planned + _ANNOTATION + reduce.makes,
        makes=[name for name in results if name not in tables],
        memory_mb=costs.report_mb,
    )
    return {"fit": fit, "reduce": [reduce], "report": [report]}
