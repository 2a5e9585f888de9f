"""Validate every input, join samples and genes, and fit the null model."""

import time
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import Field

from genesift.arrays import Ints
from genesift.dropped import DropLog
from genesift.formats.annotation.genes import GeneMap
from genesift.formats.genotypes.filesets import open_genotypes
from genesift.formats.methylation.matrix import MethylationFile, open_methylation
from genesift.formats.source import SiteSource, keys_of
from genesift.methods.selection.separation import settle_controls_per_case
from genesift.settings import StudySettings
from genesift.stages import ThreadedOptions
from genesift.stages.ingest.annotation import read_annotation, read_gene_map, write_annotation
from genesift.stages.ingest.gene_results import ingest_gene_results
from genesift.stages.ingest.model import adjust_genotypes, adjust_methylation, write_null_models
from genesift.stages.ingest.notes import notes_on_settings
from genesift.stages.ingest.people import make_response
from genesift.stages.ingest.statistics import ingest_statistics
from genesift.stages.inputs import (
    Inputs,
    find_inputs,
    genotype_sources,
    local_copies,
    study_id,
    unchanged,
)
from genesift.stages.shared import Shared, sharing
from genesift.stages.task_lists import extract_tasks, tasks_from_gene_tests
from genesift.storage.uris import open_folder
from genesift.study.covariates import column_of
from genesift.study.kinds import Genotypes, Methylation
from genesift.study.layout import lay_out
from genesift.study.masks import Annotations
from genesift.study.membership import list_probes, list_variants
from genesift.study.quality.people import check_people, join_people
from genesift.threads import using_threads
from genesift.version import versions
from genesift.work import names
from genesift.work.arrow import Work
from genesift.work.cohort import write_cohort
from genesift.work.study import Study
from genesift.work.tasks import TasksByStage, write_tasks


class Options(ThreadedOptions, StudySettings):
    extract_tasks: int | None = Field(
        None, ge=1, description="Most tasks for extract. Default: one for each chromosome."
    )
    fingerprints: dict[str, str] = Field({}, description="Refuse inputs without these, by path.")


def run(options: Options, shared: Shared | None = None) -> None:
    """Check and join all inputs, and list the tasks of extract and plan."""
    settings = options.study()
    inputs = find_inputs(settings, options.fingerprints)
    with open_folder(options.work, private=True) as folder:
        work = Work(folder, study_id(settings, inputs))
        with unchanged(inputs), sharing(shared) as shared, using_threads(options.threads):
            tasks = _ingest(settings, inputs, work, options.extract_tasks, shared)
        # Until the list is there, no driver takes the other files for finished work.
        write_tasks(work, names.EXTRACT_TASKS, tasks)


def _ingest(
    settings: StudySettings, inputs: Inputs, work: Work, most_tasks: int | None, shared: Shared
) -> TasksByStage:
    if settings.summary_statistics:
        return ingest_statistics(settings, inputs, work, most_tasks)
    started = time.perf_counter()
    files = genotype_sources([file.path for file in inputs.get("genotypes", [])])
    log = DropLog()
    copies = shared.once("copies", partial(local_copies, inputs, shared.scratch))
    local = settings.model_copy(update=copies)
    if settings.gene_results:
        return tasks_from_gene_tests(ingest_gene_results(settings, local, inputs, work))
    # Listing a biobank's variants can take hours, so all that can fail without them goes first.
    genotypes: dict[str, SiteSource] = shared.once(
        "genotypes", lambda: {file: open_genotypes(file) for file, *_ in files}
    )
    # A copy, as `list_variants` respells its chromosomes.
    gene_map = deepcopy(shared.logged("genes", partial(read_gene_map, local), log))
    annotation = shared.logged("annotation", partial(read_annotation, local, gene_map), log)
    consequences = Annotations(local, gene_map, genotypes.values())
    matrix = shared.logged("matrix", partial(_open_matrix, local, gene_map, shared.scratch), log)
    people = join_people(local, [matrix] if matrix else [*genotypes.values()])
    make_response(local, people.cohort)
    shared = shared.among(people.source_rows)  # Their calls decide between repeated variants.

    if matrix:
        data = list_probes(local, matrix, gene_map.listed, log)
    else:
        data = list_variants(local, genotypes, gene_map, people.source_rows, log)
        data = consequences.add_to(data)
    layout = lay_out(local, data, gene_map.names, log)
    people = check_people(local, people, data, log)
    if matrix:
        adjusted = adjust_methylation(local, people, data, log)
    else:
        adjusted = adjust_genotypes(local, people, data, layout, log, shared)
    cohort, source_rows = people.cohort, adjusted.source_rows
    response = replace(adjusted.response, units=adjusted.relatedness.units)
    controls_per_case, sampling_notes = settle_controls_per_case(response, settings)
    notes = [*cohort.notes, *data.notes, *adjusted.notes, *sampling_notes]

    parts = list(pd.unique(layout.members["part"]))
    model = write_null_models(work, adjusted, parts)
    write_cohort(work, response, source_rows)
    edges = write_annotation(work, annotation, layout.genes, layout.members["gene"].unique())
    for part, members in layout.by_part():
        work.write(names.members(part), members, compress=True)
        if matrix:
            _store_values(work, part, members, matrix, source_rows[0])
    study = Study(
        id=str(work.study),
        settings=settings.model_copy(update={"controls_per_case": controls_per_case}),
        versions=versions(),
        inputs=inputs,
        family=response.family,
        covariates=list(dict.fromkeys(map(column_of, cohort.covariate_names))),
        window=0 if data.spans.empty else settings.window,
        counts=response.counts
        | layout.counts
        | {"genotype_pcs": adjusted.genotype_pcs, "edges": edges},
        dropped=log.entries(),
        notes=notes + notes_on_settings(settings, response.family, not data.spans.empty),
        data=Methylation() if matrix else Genotypes(filesets=files),
        parts=parts,
        masks=data.masks,
        build=data.build,
        listed_genes=len(layout.genes),
        readings=cohort.readings,
        model=model,
        seconds=time.perf_counter() - started,
    )
    work.write(names.STUDY, layout.genes, study.model_dump())
    return extract_tasks(study, layout.members, most_tasks)


def _open_matrix(
    settings: StudySettings, gene_map: GeneMap, scratch: Path, log: DropLog
) -> MethylationFile | None:
    if not settings.methylation:
        return None
    path, probes = Path(settings.methylation), set(gene_map.listed["site"].tolist())
    return open_methylation(path, probes, scratch, log, settings.max_detection_p)


def _store_values(
    work: Work, part: str, members: pd.DataFrame, matrix: MethylationFile, samples: Ints
) -> None:
    nothing = {"values": np.empty((0, len(samples)), np.float32)}
    blocks = members.drop_duplicates(["block", "site"]).sort_values("site").groupby("block")
    with work.writing(names.values(part), nothing) as append:
        for values in matrix.read(samples, [keys_of(block) for _, block in blocks]):
            append({"values": values})
