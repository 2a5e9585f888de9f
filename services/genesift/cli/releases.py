import click

from genesift.cli.options import settings_command
from genesift.releases.options import ReleasesSettings


def releases(settings: ReleasesSettings) -> None:
    """Analyse each complete release not yet done, and report what changed since the last.

    Relative paths of input files are inside each release. Absolute and s3:// paths are shared.
    """
    from genesift.releases.backlog import Driver, analyse_releases

    driver: Driver
    if settings.driver == "nextflow":
        from genesift.releases.nextflow import NextflowDriver

        driver = NextflowDriver(settings)
    else:
        from genesift.drivers.traits import run_one_or_several

        driver = run_one_or_several
    analyse_releases(settings, driver, click.echo)


command = settings_command(ReleasesSettings, releases)
