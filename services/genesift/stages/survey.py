"""Size up the inputs without reading them, so that a scheduler can give ingest its memory."""

import json

from genesift.formats.genotypes.filesets import open_genotypes
from genesift.formats.text.lines import GZIP_SUFFIXES
from genesift.settings import StudySettings
from genesift.stages import WorkOptions
from genesift.stages.costs import ingest_mb
from genesift.stages.inputs import GENOTYPE_OPTIONS, find_files, genotype_sources
from genesift.stages.traits.jobs import ingest_jobs, write_jobs
from genesift.storage.uris import open_blob, open_folder
from genesift.study.columns.traits import several_traits
from genesift.version import versions
from genesift.work import names
from genesift.work.tasks import Task, tasks_as_json

_USUAL_COMPRESSION = 6


class Options(WorkOptions, StudySettings):
    pass


def run(options: Options) -> None:
    """Work out the memory that ingest needs."""
    settings = options.study()
    files = find_files(settings)
    genotypes = [file for option in GENOTYPE_OPTIONS for file in files.pop(option, [])]
    sources = [file for file, *_ in genotype_sources(genotypes)]
    memory_mb = ingest_mb(
        settings,
        samples=len(open_genotypes(sources[0]).samples) if sources else 0,
        variants=sum(open_genotypes(file).expected_variants for file in sources),
        sources=len(sources),
        text_bytes={option: sum(map(_unpacked_size, own)) for option, own in files.items()},
    )
    task = Task(name="ingest", needs=[], makes=[], memory_mb=memory_mb)
    with open_folder(options.work, private=True) as work:
        work.write_bytes(names.VERSIONS, json.dumps(versions()).encode())
        if traits := several_traits(settings):
            write_jobs(work, names.INGEST_TASKS, {"ingest": ingest_jobs([*traits], memory_mb)})
        else:
            work.write_bytes(names.INGEST_TASKS, tasks_as_json({"ingest": [task]}))


def _unpacked_size(uri: str) -> int:
    return open_blob(uri).size * (_USUAL_COMPRESSION if uri.lower().endswith(GZIP_SUFFIXES) else 1)
