"""The first task of the Nextflow pipeline."""

import json

from pydantic import Field

from genesift.errors import InputError
from genesift.report.files import result_files
from genesift.results.publish import prepare_outdir
from genesift.results.traits import ALL_LOCI, INDEX, folder_names
from genesift.settings import StudySettings
from genesift.settings.base import Location
from genesift.stages import WorkOptions
from genesift.stages.inputs import find_inputs
from genesift.storage.uris import open_folder
from genesift.study.columns.traits import several_traits


class Options(WorkOptions, StudySettings):
    outdir: Location = Field(description="The folder or s3:// prefix for the results.")
    originals: tuple[str, ...] = Field((), description="Where the staged inputs really lie.")


def run(options: Options) -> None:
    """Check that the output folder can take the result, and fingerprint the inputs."""
    for place in (options.outdir, *options.originals):
        if "\N{REPLACEMENT CHARACTER}" in place:  # Java has put it for the bytes.
            raise InputError(f"{place} is not valid UTF-8, or Nextflow's locale is not. Rename it.")
    traits = several_traits(options)
    with open_folder(options.outdir) as outdir, open_folder(options.work, private=True) as work:
        files = result_files(options)
        prepare_outdir(outdir, [INDEX, ALL_LOCI] if traits else files, options.originals)
        for folder in folder_names(traits or {}).values():
            with open_folder(outdir.uri_of(folder)) as own:
                prepare_outdir(own, files, options.originals)
        work.write_bytes("fingerprints.json", json.dumps(fingerprints(options)).encode())


def fingerprints(options: Options) -> dict[str, str]:
    found = find_inputs(options).values()
    return {file.path: file.fingerprint for files in found for file in files}
