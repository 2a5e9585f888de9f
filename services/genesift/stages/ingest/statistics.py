"""Ingest for summary statistics: match them to the LD reference, and lay out its sites."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from genesift.dropped import DropLog
from genesift.errors import InputError
from genesift.formats.genotypes.filesets import open_genotypes
from genesift.formats.source import SiteSource
from genesift.formats.statistics.site_statistics import StatisticsFile, open_statistics
from genesift.methods.summary.conditioning import Signals
from genesift.settings import StudySettings
from genesift.stages.ingest.annotation import read_annotation, read_gene_map, write_annotation
from genesift.stages.inputs import Inputs, genotype_sources, local_copies
from genesift.stages.task_lists import extract_tasks
from genesift.storage.uris import scratch_directory
from genesift.study.conditions import note_on_conditions, read_conditions
from genesift.study.kinds import SummaryStatistics
from genesift.study.layout import lay_out
from genesift.study.masks import Annotations
from genesift.study.membership import SiteData, list_variants, take_rows
from genesift.study.summary.combining import Harmonised, harmonise, refuse_unusable
from genesift.study.summary.reference import Reference, open_reference
from genesift.threads import in_parallel
from genesift.version import versions
from genesift.work import names
from genesift.work.arrow import Work
from genesift.work.study import Study
from genesift.work.tasks import TasksByStage


class _Matcher:
    """Narrows the reference's sites to those with a statistic, and keeps what that showed."""

    found: Harmonised

    def __init__(
        self, settings: StudySettings, files: list[StatisticsFile], panel: Reference, log: DropLog
    ) -> None:
        self._settings, self._files, self._panel, self._log = settings, files, panel, log

    def __call__(self, sites: pd.DataFrame) -> pd.DataFrame:
        settings = self._settings
        found = harmonise(
            self._files,
            sites,
            partial(self._panel.frequencies, sites),
            self._panel.people,
            self._log,
            settings.meta_analysis,
            settings.sample_size,
            settings.min_info,
            settings.keep_failed,
        )
        self.found = replace(found, table=pd.DataFrame())
        if len(found.table) < len(sites):
            sites = take_rows(sites, found.table.index.to_numpy())
        return pd.concat([sites, found.table.add_prefix("gwas_").reset_index(drop=True)], axis=1)


def ingest_statistics(
    settings: StudySettings, inputs: Inputs, work: Work, most_tasks: int | None
) -> TasksByStage:
    started, log = time.perf_counter(), DropLog()
    filesets = genotype_sources([file.path for file in inputs["ld_reference"]])
    with scratch_directory() as scratch:
        local = settings.model_copy(update=local_copies(inputs, scratch))
        files = _open_files(local, inputs, scratch)
        sources: dict[str, SiteSource] = {file: open_genotypes(file) for file, *_ in filesets}
        gene_map = read_gene_map(local, log)
        annotation = read_annotation(local, gene_map, log)
        consequences = Annotations(local, gene_map, sources.values())
        panel = open_reference(local, [*sources.values()], log)
        matcher = _Matcher(local, files, panel, log)
        data = list_variants(local, sources, gene_map, panel.source_rows, log, matcher)
        data = replace(consequences.add_to(data), sites_read=sum(file.rows_read for file in files))
        if data.masks and not files[0].signed:
            raise InputError(
                f"{files[0].name} has no direction of effect, which masks need. Turn them off with "
                "--mask-frequencies 0."
            )
        work.write(names.CONDITIONS, vars(_conditions(local, panel, data)))
        layout = lay_out(local, data, gene_map.names, log)

    work.write(names.COHORT, {"source_rows": panel.source_rows.T.astype(np.int32)}, compress=True)
    edges = write_annotation(work, annotation, layout.genes, layout.members["gene"].unique())
    for _ in in_parallel(partial(_write_members, work), layout.by_part()):
        pass
    found = matcher.found
    study = Study(
        id=str(work.study),
        settings=settings,
        versions=versions(),
        inputs=inputs,
        window=0 if data.spans.empty else settings.window,
        counts=({"samples": found.samples} if found.samples else {})
        | layout.counts
        | {"reference_people": panel.people, "genotype_pcs": 0, "edges": edges},
        dropped=log.entries(),
        notes=[*found.notes, *_readings(settings, files, panel, found), *panel.notes, *data.notes],
        data=SummaryStatistics(
            filesets=filesets,
            people=panel.people,
            signed=files[0].signed,
            ld_noise=found.ld_noise,
            information_scale=found.information_scale,
        ),
        parts=list(pd.unique(layout.members["part"])),
        masks=data.masks,
        build=data.build,
        listed_genes=len(layout.genes),
        seconds=time.perf_counter() - started,
    )
    work.write(names.STUDY, layout.genes, study.model_dump())
    return extract_tasks(study, layout.members, most_tasks)


def _write_members(work: Work, part: tuple[str, pd.DataFrame]) -> None:
    work.write(names.members(part[0]), part[1], compress=True)


def _open_files(settings: StudySettings, inputs: Inputs, scratch: Path) -> list[StatisticsFile]:
    files = open_statistics((file.path for file in inputs["summary_statistics"]), scratch)
    refuse_unusable(files, settings.meta_analysis, settings.sample_size)
    if not files[0].signed and (
        settings.condition_on or settings.gwas_ssf or settings.signals == ("bws",)
    ):
        raise InputError(
            f"{files[0].name} has no direction of effect, which --condition-on, --gwas-ssf and "
            "the signal bws need."
        )
    return files


def _conditions(settings: StudySettings, panel: Reference, data: SiteData) -> Signals:
    if not settings.condition_on:
        nothing = np.empty(0)
        return Signals(nothing, nothing, nothing, np.empty((0, 2)), np.empty((0, 0), np.float32))
    among = "both the summary statistics and the LD reference"
    sites, clean = read_conditions(settings.condition_on, data, panel.source_rows, among)
    return Signals(
        np.where(clean.flipped, -1.0, 1.0) * sites["gwas_z"].to_numpy(),
        sites["gwas_share"].to_numpy(float),
        clean.frequency,
        sites[["gwas_place"] * 2].to_numpy(),
        clean.values / np.linalg.norm(clean.values, axis=1, keepdims=True),
    )


def _readings(
    settings: StudySettings, files: list[StatisticsFile], panel: Reference, found: Harmonised
) -> list[str]:
    distance = "" if found.fst is None else f", at an Fst of {found.fst:.4f} from the study"
    notes = [f"LD is that of {panel.people:,} people{distance}."]
    if files[0].signed:
        alleles = ", ".join(dict.fromkeys(str(file.column("allele")) for file in files))
        notes.append(f"Effects are taken to be those of the allele in the column {alleles}.")
    else:
        notes.append(
            "The statistics have no direction of effect. So the burden test (bws) is left out, no "
            "effect is shown, and a further locus must exceed all that the stronger ones could "
            "explain."
        )
    return notes + note_on_conditions(settings.condition_on)
