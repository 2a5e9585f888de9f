"""The options of `genesift releases` and `genesift seal`."""

from pathlib import PurePosixPath
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from genesift.errors import InputError
from genesift.releases.manifest import Moment
from genesift.settings import RunSettings, StudySettings
from genesift.settings.base import Location, Settings, flag, input_file
from genesift.storage.folder import stays_inside
from genesift.storage.uris import Folder, absolute, is_s3


def is_shared(path: str) -> bool:
    """Whether all releases use this one file, rather than each its own."""
    return is_s3(path) or path.startswith(("/", "~"))


class SealSettings(Settings):
    release: Location = Field(description="The folder or s3:// prefix of one release.")
    date: Moment | None = Field(
        None, description="When it was released, such as 2027-01-31. Default: when first sealed."
    )


class ReinstateSettings(Settings):
    ledger: Location = Field(description="The ledger of `releases`.")
    people: Location = input_file("The list of those who have consented again.", default=...)


class ReleasesSettings(RunSettings):
    releases: Location = Field(
        description="The folder or s3:// prefix that has a subfolder for each release."
    )
    withdrawals: Location = input_file(
        "The list of everyone who has withdrawn so far. Every release needs one, and every "
        "list that was ever seen applies too.",
        default="withdrawals.txt",
    )
    ledger: Location | None = Field(
        None,
        description="A lasting, private folder or s3:// prefix for copies of the withdrawal lists. "
        "Default: in --workdir.",
    )
    driver: Literal["local", "nextflow"] = Field(
        "local", description="Analyse as `genesift run` does, or with `nextflow run`."
    )
    pipeline: Location | None = Field(None, description="The folder that holds main.nf.")
    profile: str | None = Field(None, description="Nextflow's profiles, such as docker or k8s.")
    nextflow_config: Location | None = Field(None, description="A further Nextflow config file.")

    @model_validator(mode="after")
    def _suits_the_driver(self) -> Self:
        if self.driver == "nextflow" and not self.pipeline:
            raise ValueError("--driver nextflow needs --pipeline, the folder that holds main.nf.")
        if self.driver == "local" and (self.pipeline or self.profile or self.nextflow_config):
            raise ValueError("--pipeline, --profile and --nextflow-config need --driver nextflow.")
        return self

    @model_validator(mode="after")
    def _places_are_distinct(self) -> Self:
        if absolute(self.releases).rstrip("/") == absolute(self.outdir).rstrip("/"):
            raise ValueError("--outdir must not be the --releases folder.")
        for option, path in self._files_of_a_release().items():
            if not stays_inside(path):
                raise ValueError(
                    f"{flag(option)} {path} leads out of the release. "
                    "Give a file that all releases share by its absolute path."
                )
        return self

    def study_options(self) -> dict[str, Any]:
        return self.model_dump(mode="json", include=set(StudySettings.model_fields))

    def for_release(self, release: Folder, workdir: str, outdir: str) -> RunSettings:
        if self.has_variants and set(release.uri) & set("*?[{"):
            raise InputError(
                f"{release.uri} would be read as a glob, which could match another release. "
                "Rename it without *, ?, [ and {."
            )
        options = self.model_dump(include=set(RunSettings.model_fields), exclude_unset=True)
        for option, path in self._files_of_a_release().items():
            options[option] = release.uri_of(str(PurePosixPath(path)))
        if self.ld_reference and "withdrawals" not in options and release.exists(self.withdrawals):
            options["withdrawals"] = release.uri_of(self.withdrawals)
        for option in StudySettings.file_options():
            if location := options.get(option):
                options[option] = absolute(location)
        return RunSettings.parse(options | {"workdir": workdir, "outdir": outdir})

    def _files_of_a_release(self) -> dict[str, str]:
        paths = {option: getattr(self, option) for option in StudySettings.file_options()}
        if not (self.has_people or (self.ld_reference and "withdrawals" in self.model_fields_set)):
            del paths["withdrawals"]
        return {option: path for option, path in paths.items() if path and not is_shared(path)}
