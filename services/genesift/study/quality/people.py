"""One cohort for all the files of genotypes, without the people whom they say too little of."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from genesift.arrays import Bools, Float32, Float64, Ints
from genesift.dropped import DropLog
from genesift.errors import InputError
from genesift.formats.genotypes.filesets import read_jointly
from genesift.formats.source import SiteSource
from genesift.settings import StudySettings
from genesift.study.cohort import Cohort, read_cohort
from genesift.study.limits import check_limits
from genesift.study.membership import SiteData
from genesift.study.quality.repeats import in_blocks
from genesift.study.quality.sex import SEX_CHROMOSOMES, evident_sex, is_explained, merged_sex

# A call rate of 90% then has a standard error of 0.7%.
_SAMPLED_SITES = 2048


@dataclass(frozen=True)
class People:
    cohort: Cohort
    samples: pd.DataFrame
    """Everyone who is in all the files. The cohort has some of these rows."""
    rows: Ints
    """[sources, samples]: their rows in each file."""
    losses: DropLog

    @property
    def source_rows(self) -> Ints:
        """[sources, cohort]"""
        return self.rows[:, self.cohort.rows]


def join_people(
    settings: StudySettings,
    sources: list[SiteSource],
    unusable: Mapping[str, Bools] | None = None,
    sex: Float64 | None = None,
) -> People:
    """All that can be settled before any site is read. `check_people` settles the rest."""
    losses = DropLog()
    samples, rows = shared_samples(sources, f"--genotypes {settings.genotypes}", losses)
    cohort = read_cohort(settings, samples[["fid", "iid"]], losses, unusable, sex)
    check_limits(samples=len(cohort.y))
    return People(cohort, samples, rows, losses)


def shared_samples(
    sources: list[SiteSource], given: str, losses: DropLog
) -> tuple[pd.DataFrame, Ints]:
    """Those who are in all the files, and their rows in each."""
    first = sources[0].samples
    rows = np.array([_rows_in(source.samples, first) for source in sources])
    everywhere = (rows >= 0).all(axis=0)
    most = max(len(source.samples) for source in sources)
    if 2 * everywhere.sum() < most:
        raise InputError(
            f"The files of {given} share only {everywhere.sum():,} of "
            f"{most:,} samples. Each must hold the same people; merge files of different people."
        )
    losses.add("samples", "not in every genotype file", most - everywhere.sum())
    return first.iloc[np.flatnonzero(everywhere)].reset_index(drop=True), rows[:, everywhere]


def _rows_in(samples: pd.DataFrame, wanted: pd.DataFrame) -> Ints:
    if samples[["fid", "iid"]].equals(wanted[["fid", "iid"]]):
        return np.arange(len(samples))
    by = ["iid"] if samples["iid"].is_unique and wanted["iid"].is_unique else ["fid", "iid"]
    index = pd.MultiIndex.from_frame(samples[by])
    if not index.is_unique:
        repeated = " ".join(samples[by][index.duplicated()].iloc[0]).strip()
        raise InputError(f"A genotype file has the sample {repeated} twice. Rename or remove one.")
    return index.get_indexer(pd.MultiIndex.from_frame(wanted[by]))


def check_people(settings: StudySettings, people: People, data: SiteData, log: DropLog) -> People:
    """Leave out the people with too few values, adjust for sex if need be, and count all losses."""
    unusable = {}
    if (few := _with_few_values(settings, people, data)).any():
        unusable["call rate below --min-sample-call-rate"] = few
        people = join_people(settings, data.sources, unusable)
    if not settings.ignore_sex and data.sites["chromosome"].isin(SEX_CHROMOSOMES).any():
        sex, note = _sex_to_adjust_for(settings, people, data)
        if sex is not None:
            reason = "their sex has only cases or only controls; see --ignore-sex"
            unusable[reason] = _in_one_sided_sex(people.cohort, sex)
            people = join_people(settings, data.sources, unusable, sex)
        if note:
            cohort = replace(people.cohort, notes=[*people.cohort.notes, note])
            people = replace(people, cohort=cohort)
    log.include(people.losses)
    return people


def _sample_of(rows: Ints, people: People, data: SiteData) -> Iterator[Float32]:
    """The cohort's values at some evenly spread of these sites."""
    count = min(len(rows), _SAMPLED_SITES)
    blocks = in_blocks(rows[np.arange(count) * len(rows) // max(count, 1)])
    return read_jointly(data.sources, list(people.source_rows), data.background, blocks)


def _with_few_values(settings: StudySettings, people: People, data: SiteData) -> Bools:
    least = settings.min_sample_call_rate
    least = settings.min_call_rate if least is None else least
    few = np.zeros(len(people.samples), bool)
    if not least:
        return few
    has_one_sex = data.background["chromosome"].isin(["Y", "W"]).to_numpy()
    rows = np.flatnonzero(~has_one_sex | has_one_sex.all())
    size = len(people.cohort.y)
    called = [np.packbits(~np.isnan(block), axis=1) for block in _sample_of(rows, people, data)]
    packed = np.concatenate(called)
    # Nobody is blamed for a site that many lack, as where two arrays have been merged. The
    # best sites set the standard, since people without any call lower all alike.
    calls = np.bitwise_count(packed).sum(axis=1)
    good = packed[(calls > 0) & (calls >= settings.min_call_rate * np.quantile(calls, 0.95))]
    counts = np.zeros(size, np.int32)
    for bits in good:
        counts += np.unpackbits(bits, count=size)
    few[people.cohort.rows] = counts / max(len(good), 1) < least if len(good) else False
    return few


def _in_one_sided_sex(cohort: Cohort, sex: Float64) -> Bools:
    """Given their sex, women say nothing of prostate cancer."""
    lost = np.zeros(len(sex), bool)
    if cohort.binary:
        by_sex = pd.Series(cohort.y).groupby(sex[cohort.rows], dropna=False)
        lost[cohort.rows] = by_sex.transform("nunique") == 1
        if cohort.times is not None:
            lost[cohort.rows] &= cohort.y == 0
    return lost


def _sex_to_adjust_for(
    settings: StudySettings, people: People, data: SiteData
) -> tuple[Float64 | None, str]:
    """A value for each of `people.samples`, unless there is no need or no way; and a note."""
    cohort = people.cohort

    def accounts() -> Iterator[Float64 | None]:
        yield people.samples["sex"].to_numpy()[cohort.rows]
        yield cohort.stated_sex
        if not settings.methylation:
            yield evident_sex(data.background, lambda rows: _sample_of(rows, people, data))

    sex = merged_sex(len(cohort.y), accounts())
    if np.isnan(sex).all():
        return None, (
            "Sex is neither stated nor evident, so genes on the sex chromosomes are not adjusted "
            "for it. If the trait differs by sex, add a column named sex to the phenotypes."
        )
    if is_explained(sex, cohort.covariates, cohort.sets):
        return None, ""
    everyone = np.full(len(people.samples), np.nan)
    everyone[cohort.rows] = sex
    return everyone, "Sex was added to the covariates, because the sex chromosomes are analysed."
