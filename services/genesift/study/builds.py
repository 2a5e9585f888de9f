"""The genome build of genotypes and genes. Two different ones would give wrong genes."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import resources
from itertools import combinations
from typing import Protocol

import numpy as np
import pandas as pd

from genesift.errors import InputError
from genesift.formats.annotation.human_genes import HUMAN_BUILDS, human_intervals
from genesift.formats.assemblies import LENGTHS, normal_build
from genesift.methods.signals.mapping import sites_in_genes

_NEITHER = "a build other than GRCh37 and GRCh38"
_FEWEST_LANDMARKS = 4
# A landmark further away than this is another thing of the same name, as in simulated data.
_LONGEST_MOVE = 10_000_000
_MARKER_SLACK, _GENE_SLACK = 2, 5_000
# Arrays often hold a misplaced marker or two.
_FEWEST_PAST_END = 3
# Genes cover 40% of the genome, and nearly all of an exome.
_EXOME_SHARE, _FEWEST_EXOME_GENES, _EXOME_SAMPLE = 0.85, 50, 20_000

_MEND = (
    "Variants would be given to the wrong genes. Use a gene file from the genotypes' build, or "
    "correct the header or declaration if that is what is wrong."
)


class PlacedGenes(Protocol):
    @property
    def intervals(self) -> pd.DataFrame | None: ...
    @property
    def build(self) -> str | None: ...


@dataclass(frozen=True)
class _Clue:
    subject: str
    build: str
    source: str
    declared: bool = False

    def __str__(self) -> str:
        return f"the {self.subject} are on {self.build} ({self.source})"

    def contradicts(self, other: "_Clue") -> bool:
        builds = {self.build.casefold(), other.build.casefold()}
        if len(builds) == 1:
            return False
        if _NEITHER in (self.build, other.build):
            return self.build in HUMAN_BUILDS or other.build in HUMAN_BUILDS
        return (self.declared and other.declared) or {self.build, other.build} <= set(LENGTHS)


def check_builds(
    sites: pd.DataFrame,
    header_builds: Iterable[str | None],
    gene_map: PlacedGenes,
    genotype_build: str | None,
    gene_build: str | None,
) -> str | None:
    """The inputs' common build, if anything shows it. Raises InputError if they disagree.

    If `sites` has a column `file`, each file is also judged on its own.
    """
    if (genes := gene_map.intervals) is None:
        return normal_build(genotype_build) if genotype_build else None
    by_markers, by_genes = _marker_clues(sites), _gene_clues(genes)
    clues = [
        *_all_clues("genotypes", by_markers, header_builds, genotype_build, "--genotype-build"),
        *_all_clues("genes", by_genes, [gene_map.build], gene_build, "--gene-build"),
    ]
    for first, second in combinations(clues, 2):
        if first.contradicts(second):
            raise InputError(f"The genome builds differ: {first}, but {second}. {_MEND}")
    if known := next((clue for clue in clues if clue.build in LENGTHS), None):
        if not by_markers:
            _refuse_past_end("variants", sites["chromosome"], sites["position"], known)
        if not by_genes:
            _refuse_past_end("genes", genes["chromosome"], genes["start"], known)
        return known.build
    return next((clue.build for clue in clues if clue.declared), None)


def human_build(
    sites: pd.DataFrame, header_builds: Iterable[str | None], declared: str | None
) -> str:
    """The build whose built-in genes fit the genotypes. Raises InputError if there is none."""
    clues = _all_clues(
        "genotypes", _marker_clues(sites), header_builds, declared, "--genotype-build"
    )
    if build := next((clue.build for clue in clues if clue.build in HUMAN_BUILDS), None):
        return build
    if clues:
        raise InputError(
            f"The built-in genes are those of GRCh37 and GRCh38, but {clues[0]}. Give --genes."
        )
    raise InputError(
        "The genotypes do not show their genome build. If they are human, give --genotype-build "
        "GRCh37 or GRCh38, to use the built-in genes. Otherwise give --genes."
    )


def _all_clues(
    subject: str,
    measured: list[_Clue],
    headers: Iterable[str | None],
    declared: str | None,
    option: str,
) -> list[_Clue]:
    stated = [_Clue(subject, normal_build(name), "by the header") for name in headers if name]
    # A lift-over often leaves the old header behind, so positions outrank it.
    clues = measured + [clue for clue in stated if not any(map(clue.contradicts, measured))]
    if declared:
        clues.append(_Clue(subject, normal_build(declared), f"by {option}", declared=True))
    return list(dict.fromkeys(clues))


@cache
def _landmarks(name: str) -> pd.DataFrame:
    with (resources.files("genesift.study") / "landmarks" / f"{name}.tsv").open() as file:
        return pd.read_csv(file, sep="\t", dtype={"chromosome": str, "entrez": str})


def _marker_clues(sites: pd.DataFrame) -> list[_Clue]:
    markers = _landmarks("markers")
    named = sites[sites["id"].isin(markers["id"]) & (sites["position"] > 0)]
    found = named.assign(start=named["position"], end=named["position"])
    found = found.merge(markers, on="id", suffixes=("", "_known"))
    groups = [found, *(rows for _, rows in found.groupby("file"))] if "file" in found else [found]
    clues = [clue for rows in groups for clue in _by_name("genotypes", "SNPs", rows, _MARKER_SLACK)]
    return clues or _by_position(sites, markers) or _as_an_exome(sites)


def _gene_clues(genes: pd.DataFrame) -> list[_Clue]:
    known = _landmarks("genes").melt(["chromosome", *HUMAN_BUILDS], value_name="gene")
    unversioned = genes.assign(gene=genes["gene"].str.replace(r"\..*", "", regex=True))
    found = unversioned.merge(known, on="gene", suffixes=("", "_known"))
    # A gene may be given as its exons, or be repeated on an alternative contig.
    found = found[found["chromosome"].str.isdecimal()]
    spans = found.groupby(["gene", "chromosome", "chromosome_known", *HUMAN_BUILDS])
    whole = spans.agg(start=("start", "min"), end=("end", "max")).reset_index()
    return _by_name("genes", "genes", whole, _GENE_SLACK)


def _by_name(subject: str, kind: str, found: pd.DataFrame, slack: int) -> list[_Clue]:
    """Judge by where the landmarks that a file names lie."""
    if len(found) < _FEWEST_LANDMARKS:
        return []

    def within(build: str, distance: int) -> int:
        inside = found[build].between(found["start"] - distance, found["end"] + distance)
        return int((inside & (found["chromosome"] == found["chromosome_known"])).sum())

    hits = {build: within(build, slack) for build in HUMAN_BUILDS}
    other, best = sorted(hits, key=hits.__getitem__)
    if hits[best] >= 0.6 * len(found) and hits[best] > 2 * hits[other]:
        source = f"{hits[best]} of {len(found)} landmark {kind} lie at its positions"
        return [_Clue(subject, best, source)]
    if hits[best] <= 0.4 * len(found) and within(best, _LONGEST_MOVE) >= 0.8 * len(found):
        source = f"{len(found) - hits[best]} of {len(found)} landmark {kind} lie elsewhere"
        return [_Clue(subject, _NEITHER, source)]
    return []


def _by_position(sites: pd.DataFrame, markers: pd.DataFrame) -> list[_Clue]:
    """Without rsIDs, judge by which build's landmark positions hold far more variants."""
    hits = {}
    for build in HUMAN_BUILDS:
        near = sites.loc[sites["position"].isin(markers[build]), ["chromosome", "position"]]
        places = markers.rename(columns={build: "position"})
        hits[build] = len(near.drop_duplicates().merge(places, on=["chromosome", "position"]))
    other, best = sorted(hits, key=hits.__getitem__)
    # Dense variants of any organism hit some by chance, but those of both builds alike.
    if hits[best] < 4 * hits[other] + 10:
        return []
    return [_Clue("genotypes", best, f"{hits[best]} variants lie at its landmark positions")]


def _as_an_exome(sites: pd.DataFrame) -> list[_Clue]:
    """An exome holds few landmarks, but lies inside the genes of just one build."""
    sample = sites.iloc[:: len(sites) // _EXOME_SAMPLE + 1]
    sample = sample[sample["chromosome"].isin(LENGTHS["GRCh38"])]
    members = {b: sites_in_genes(sample, human_intervals(b), 0) for b in HUMAN_BUILDS}
    inside = {build: pairs["site"].nunique() for build, pairs in members.items()}
    other, best = sorted(inside, key=inside.__getitem__)
    telling = members[best][~members[best]["site"].isin(members[other]["site"])]
    if (
        inside[best] < _EXOME_SHARE * len(sample)
        or inside[other] > _EXOME_SHARE * inside[best]
        or telling["gene"].nunique() < _FEWEST_EXOME_GENES
    ):
        return []
    share = inside[best] / len(sample)
    return [_Clue("genotypes", best, f"{share:.0%} of the variants lie in its genes")]


def _refuse_past_end(
    kind: str, chromosomes: "pd.Series[str]", positions: "pd.Series[int]", clue: _Clue
) -> None:
    codes, names = pd.factorize(chromosomes)
    ends = np.array([LENGTHS[clue.build].get(name, np.inf) for name in names], float)[codes]
    past = np.flatnonzero(positions.to_numpy() > ends)
    if len(past) >= _FEWEST_PAST_END:
        row = past[0]
        raise InputError(
            f"The genome builds differ: {clue}, but {len(past):,} {kind} lie past the end of its "
            f"chromosomes, such as at {positions.iloc[row]:,} on chromosome "
            f"{chromosomes.iloc[row]}, which has {ends[row]:,.0f} bases. {_MEND}"
        )
