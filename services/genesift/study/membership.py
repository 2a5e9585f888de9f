"""Listing the variants or probes, and finding each gene's."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from genesift.arrays import Ints
from genesift.dropped import DropLog
from genesift.errors import InputError
from genesift.formats.annotation.genes import GeneMap, human_gene_map
from genesift.formats.chromosomes import natural_key, sex_chromosome_codes
from genesift.formats.genotypes.filesets import list_sites, read_jointly
from genesift.formats.methylation.matrix import MethylationFile, ProbeNames
from genesift.formats.source import SiteSource, forget_sites
from genesift.formats.variant_names import match_variants
from genesift.methods.evidence.masks import Mask
from genesift.methods.signals.mapping import genome_order, sites_in_genes
from genesift.settings import StudySettings
from genesift.study.builds import check_builds, human_build
from genesift.study.limits import check_limits
from genesift.study.quality.repeats import Reader, without_repeats
from genesift.study.quality.site_filters import usable_sites
from genesift.threads import in_parallel

_SPAN = ["gene", "chromosome", "start", "end"]


@dataclass(frozen=True)
class SiteData:
    """The usable `sites` of all `sources` in genome order, and their `members` [gene, site].

    `spans` places the genes where their file does. `outside_genes` counts the placed sites that
    are in no gene, on a chromosome that has some. `background` is what `sites` would be without
    the user's lists: those choose what is tested, and not what is known of the people.
    """

    sources: list[SiteSource]
    sites: pd.DataFrame
    background: pd.DataFrame
    members: pd.DataFrame
    spans: pd.DataFrame
    sites_read: int
    notes: tuple[str, ...] = ()
    outside_genes: int = 0
    build: str | None = None
    masks: tuple[Mask, ...] = ()


def list_variants(
    settings: StudySettings,
    files: dict[str, SiteSource],
    gene_map: GeneMap,
    source_rows: Ints,
    log: DropLog,
    narrow: Callable[[pd.DataFrame], pd.DataFrame] | None = None,
) -> SiteData:
    """`source_rows` has the cohort's rows in each file, whose calls decide between repeats.

    `narrow` may leave out usable sites, and add columns, before they are given to genes. It may
    use up the table that it is given.
    """
    sources = list(files.values())
    sites = list_sites(sources)
    if narrow:  # Each copy of a reference's ten million sites is a gigabyte.
        for source in sources:
            forget_sites(source)
    builds = [source.build for source in sources]
    if gene_map.built_in:
        gene_map = human_gene_map(human_build(sites, builds, settings.genotype_build))
    intervals = gene_map.intervals
    if intervals is not None:
        codes = sex_chromosome_codes(sites["chromosome"].unique(), intervals["chromosome"].unique())
        sites["chromosome"] = sites["chromosome"].replace(codes)
        intervals["chromosome"] = intervals["chromosome"].replace(codes)
    sites = take_rows(sites, genome_order(sites))
    _refuse_repeated_files(sites, list(files))
    build = check_builds(sites, builds, gene_map, settings.genotype_build, settings.gene_build)

    everything = sites
    read = partial(read_jointly, sources, list(source_rows))
    sites, notes = _usable_variants(settings, everything, read, log)
    unlisted = _without_lists(settings)
    background = _usable_variants(unlisted, everything, read, DropLog())[0] if unlisted else sites
    listed = len(everything)
    if intervals is not None:
        everything = everything.iloc[:0].copy()
    if narrow:
        sites = background = narrow(sites)

    if intervals is None:
        members, unmatched = _members_by_name(settings, sites, gene_map.listed)
        absent = len(unmatched) - match_variants(unmatched, everything)["name"].nunique()
        log.add("sites", "in the gene table but not in the genotypes", absent)
        spans = pd.DataFrame(columns=_SPAN)
    else:
        members = sites_in_genes(sites, intervals, settings.window, _check_sizes)
        spans = intervals.groupby("gene", as_index=False).agg(
            chromosome=("chromosome", "first"), start=("start", "min"), end=("end", "max")
        )
        if members.empty:
            raise InputError(
                f"No variant lies in a gene of {settings.genes or build}. The genotypes have the "
                f"chromosomes {_examples(sites['chromosome'])} and the genes have "
                f"{_examples(intervals['chromosome'])}. Check both, or widen --window."
            )
        notes.append(_note_on_build(build, gene_map.built_in))
    outside = _count_unmapped(sites, members, spans, log)
    return SiteData(
        sources, sites, background, members, spans, listed, tuple(notes), outside, build
    )


def take_rows(sites: pd.DataFrame, rows: Ints) -> pd.DataFrame:
    """It empties `sites` as it goes, so that no more than a column is held twice."""
    columns = (sites.pop(name) for name in sites.columns)
    taken = in_parallel(lambda column: (column.name, column.array.take(rows)), columns)
    return pd.DataFrame(dict(taken), copy=False)


def _usable_variants(
    settings: StudySettings, everything: pd.DataFrame, read: Reader, log: DropLog
) -> tuple[pd.DataFrame, list[str]]:
    sites, notes = usable_sites(settings, everything, log)
    if settings.keep_failed:
        sites["failed_calls"] = np.zeros_like(sites["failed_calls"])
    failed_calls = sites["failed_calls"][sites["alt_number"] == 1].sum()
    log.add("values", "call marked as failed by the file's FT", failed_calls)
    if not settings.keep_repeats:
        usable = len(sites)
        sites = without_repeats(sites, read)
        log.add("sites", "repeats another record", usable - len(sites))
    return sites, notes


def _without_lists(settings: StudySettings) -> StudySettings | None:
    """None if the settings have no list of sites."""
    if not (settings.keep_sites or settings.remove_sites):
        return None
    return settings.model_copy(update={"keep_sites": None, "remove_sites": None})


def _check_sizes(sizes: Ints) -> None:
    check_limits(pairs_of_a_gene_and_a_site=int(sizes.sum()))
    check_limits(sites_in_a_gene=int(sizes.max(initial=0)))


def _note_on_build(build: str | None, built_in: bool) -> str:
    if built_in:
        return f"The genes are the built-in protein-coding genes of the human build {build}."
    if build:
        return f"Positions are taken to be on the genome build {build}."
    return (
        "The files do not show whether the genotypes and genes are on one genome build. "
        "Declare it with --genotype-build and --gene-build."
    )


def list_probes(
    settings: StudySettings, matrix: MethylationFile, probes: pd.DataFrame, log: DropLog
) -> SiteData:
    found = probes.drop_duplicates("site").set_index("site").reindex(matrix.sites["id"])
    sites = matrix.sites.assign(
        file=0, **{name: found[name].array for name in ("chromosome", "position", "failed")}
    )
    every = sites.iloc[genome_order(sites)].reset_index(drop=True)
    sites, notes = usable_sites(
        settings, every, log, lambda names: ProbeNames(every["id"].tolist()).meant_by(names)
    )
    unlisted = _without_lists(settings)
    background = usable_sites(unlisted, every, DropLog())[0] if unlisted else sites
    members = _members_by_name(settings, sites, probes)[0]
    spans = pd.DataFrame(columns=_SPAN)
    return SiteData([matrix], sites, background, members, spans, matrix.probes_read, tuple(notes))


def _members_by_name(
    settings: StudySettings, sites: pd.DataFrame, listed: pd.DataFrame
) -> tuple[pd.DataFrame, "pd.Series[str]"]:
    """The members, and the distinct names that match no site."""
    found = match_variants(listed["site"], sites)
    if found.empty:
        raise InputError(
            f"No ID in {settings.genes or settings.probes} ({_examples(listed['site'])}) is among "
            f"those of {settings.genotypes or settings.ld_reference or settings.methylation} "
            f"({_examples(sites['id'])}), nor names the place and alleles of a site there."
        )
    members = found[["site"]].assign(gene=listed["gene"].array.take(found["name"].to_numpy()))
    unmatched = listed["site"].reset_index(drop=True).drop(found["name"]).drop_duplicates()
    return members[["gene", "site"]].drop_duplicates(), unmatched


def _refuse_repeated_files(sites: pd.DataFrame, files: list[str]) -> None:
    """A glob that also matches a merged or older copy would count each variant twice."""
    if len(files) == 1:
        return
    file, position = sites["file"].to_numpy(), sites["position"].to_numpy()
    chromosome = pd.factorize(sites["chromosome"])[0]
    same_place = (np.diff(position) == 0) & (np.diff(chromosome) == 0) & (position[1:] > 0)
    twins = np.flatnonzero(same_place & (np.diff(file) != 0))
    shared = np.bincount(file[np.union1d(twins, twins + 1)], minlength=len(files))
    shares = shared / np.maximum(np.bincount(file, minlength=len(files)), 1)
    if shares.max() > 0.5:
        twin = twins[(file[twins] == shares.argmax()) | (file[twins + 1] == shares.argmax())][0]
        raise InputError(
            f"{files[file[twin]]} and {files[file[twin + 1]]} hold the same variants. Make "
            "--genotypes match each variant once; files of different people must be merged first."
        )


def _count_unmapped(
    sites: pd.DataFrame, members: pd.DataFrame, spans: pd.DataFrame, log: DropLog
) -> int:
    """Count the sites that cannot be in a gene, and return how many others are in none."""
    outside = np.ones(len(sites), bool)
    outside[members["site"]] = False
    chromosomes = sites["chromosome"][outside]
    unplaced = chromosomes == ""
    skipped = ~unplaced & ~chromosomes.isin(spans["chromosome"].unique()) & (len(spans) > 0)
    log.add("sites", "no position", unplaced.sum())
    log.add("sites", "on a chromosome or contig without genes", skipped.sum())
    return int((~unplaced & ~skipped).sum())


def _examples(values: "pd.Series[str]") -> str:
    return ", ".join(sorted(values[values != ""].unique()[:30], key=natural_key)[:4]) or "none"
