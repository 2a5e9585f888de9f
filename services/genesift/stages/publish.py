"""The last task of the Nextflow pipeline."""

from pydantic import Field

from genesift.errors import GenesiftError, InputError, StorageError, TraitsError
from genesift.results.publish import locked, publish
from genesift.results.traits import folder_names
from genesift.stages import prepare
from genesift.stages.traits.failures import Failures
from genesift.stages.traits.jobs import LOST, read_outcomes, work_folder
from genesift.storage.uris import Folder, open_folder
from genesift.study.columns.traits import several_traits
from genesift.work import names


class Options(prepare.Options):
    fingerprints: dict[str, str] = Field({}, description="What `prepare` found of the inputs.")


def run(options: Options) -> None:
    """Put the finished result in the output folder, unless an input has changed."""
    traits = several_traits(options)
    if changed := prepare.fingerprints(options).items() ^ options.fingerprints.items():
        raise InputError(f"{min(changed)[0]} changed during the run. Run it again.")
    with open_folder(options.outdir) as outdir, open_folder(options.work) as work:
        if traits:
            _publish_traits([*traits], work, outdir, options.originals)
        else:
            publish(work.child(names.RESULTS), outdir, options.originals)
    print(f"The results are in {options.outdir}")


def _publish_traits(
    traits: list[str], work: Folder, outdir: Folder, inputs: tuple[str, ...]
) -> None:
    from genesift.report.index import publish_index

    failures, folders = Failures(passing=(OSError, StorageError)), folder_names(traits)
    read_outcomes(work, work.names(), traits, failures)
    with locked(outdir):
        for trait in [trait for trait in traits if trait not in failures.messages]:
            results = work.child(f"{work_folder(trait)}/{names.RESULTS}")
            if not results.exists(names.RUN_JSON):
                failures.add(trait, LOST, StorageError.exit_code)
                continue
            with failures.isolating(trait), open_folder(outdir.uri_of(folders[trait])) as own:
                publish(results, own, inputs)
        publish_index(outdir, folders, failures.exit_codes)
    try:
        failures.raise_any(len(traits))
    except TraitsError as error:
        if len(failures.messages) < len(traits):
            error = TraitsError(f"{error}\nThe others are in {outdir.uri}", error.exit_code)
        # With a lost task's exit code, this task would be retried in vain.
        raise GenesiftError(error) if error.exit_code == StorageError.exit_code else error from None
