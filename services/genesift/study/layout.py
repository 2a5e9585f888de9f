"""Dividing the genes into parts, one for each task of extract, and their sites into blocks."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse import csgraph

from genesift.arrays import Ints
from genesift.dropped import DropLog
from genesift.formats.chromosomes import natural_key
from genesift.formats.variant_names import site_names
from genesift.methods.signals import MAX_CHUNK_SITES
from genesift.settings import StudySettings
from genesift.study.limits import check_limits
from genesift.study.membership import SiteData, take_rows
from genesift.study.stretches import stretches

# Smaller scaffolds than these share one task.
_MOST_NAMED_PARTS = 40
_UNPLACED_GENES_IN_A_PART = 2500


@dataclass(frozen=True)
class Layout:
    """Every listed gene in genome order, and a row of `members` for each gene's sites.

    A row of `genes` is that gene's number in every later file. The stretches between genes take
    the numbers after them.
    """

    genes: pd.DataFrame
    members: pd.DataFrame
    counts: dict[str, int]
    parts_of_chromosomes: dict[str, str]
    sites: pd.DataFrame

    def by_part(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """Each part's members, with their sites' columns: for all at once, those take gigabytes."""
        for part, pairs in self.members.groupby("part", sort=False):
            own = self.sites.iloc[pairs["site"]].set_axis(pairs.index)
            members = pairs.drop(columns=["part", "file"]).join(own)
            yield str(part), members.assign(id=site_names(members))


def lay_out(settings: StudySettings, data: SiteData, listed: list[str], log: DropLog) -> Layout:
    pairs = data.members.reset_index(drop=True)
    members, places = pairs.copy(deep=False), data.sites[["chromosome", "position"]]
    spans = data.spans if len(data.spans) else _spans_of_sites(pairs.join(places, "site"), listed)
    codes, named = pd.factorize(members["gene"])
    genes, with_sites = _in_parts(spans, members, named), len(named)
    log.add("genes", "no site", len(genes) - with_sites)
    members["gene"] = pd.Index(genes["gene"]).get_indexer(named)[codes]
    check_limits(genes=with_sites, sites_in_a_gene=int(np.bincount(members["gene"]).max()))
    counts = {
        "genes": with_sites,
        "sites": int(np.count_nonzero(np.bincount(members["site"]))),
        "sites_read": data.sites_read,
    }

    between = stretches(data.sites if len(data.spans) else data.sites[:0], members, genes)
    counts |= {"sites_between_genes": len(between), "stretches": between["stretch"].nunique()}
    log.add("sites", "outside every gene, and far from them", data.outside_genes - len(between))
    between["gene"] = len(genes) + between.pop("stretch")
    between = between.assign(**dict.fromkeys(pairs.columns.drop(["gene", "site"]), 0))
    members = pd.concat([members.assign(before=members["gene"]), between])
    members = take_rows(members, np.lexsort([members[key] for key in ("site", "gene", "before")]))
    members["file"] = data.sites["file"].to_numpy()[members["site"]]
    members["part"] = pd.Categorical(genes["part"]).take(members.pop("before").to_numpy())
    members["block"] = np.concatenate(
        [
            pack_blocks(part["gene"].to_numpy(), part["site"].to_numpy(), MAX_CHUNK_SITES)
            for _, part in members.groupby("part", sort=False)
        ]
    )
    parts = dict(zip(genes["chromosome"], genes.pop("part"), strict=True))
    return Layout(genes, members, counts, parts, data.sites)


def _spans_of_sites(members: pd.DataFrame, listed: list[str]) -> pd.DataFrame:
    """A gene without coordinates of its own spans its sites on its main chromosome."""
    found = members.groupby(["gene", "chromosome"], as_index=False).agg(
        start=("position", "min"), end=("position", "max"), sites=("position", "size")
    )
    found["sites"] *= found["chromosome"] != ""
    main = found.sort_values("sites", ascending=False, kind="stable").drop_duplicates("gene")
    rest = pd.Index(listed).difference(pd.Index(main["gene"]))
    nowhere = pd.DataFrame({"gene": rest, "chromosome": "", "start": 0, "end": 0})
    return pd.concat([main.drop(columns="sites"), nowhere])


def _in_parts(genes: pd.DataFrame, members: pd.DataFrame, used: pd.Index) -> pd.DataFrame:
    with_sites = genes["chromosome"][genes["gene"].isin(used)]
    sizes = with_sites.value_counts().sort_index().sort_values(kind="stable")
    named, sharing = set(sizes.index[-_MOST_NAMED_PARTS:]), set(sizes.index[:-_MOST_NAMED_PARTS])
    # Those that share a task go last, so that every part is one run of genes.
    chromosomes = sorted(genes["chromosome"].unique(), key=natural_key)
    chromosomes.sort(key=lambda name: (name == "", name in sharing))
    order = genes["chromosome"].map({name: place for place, name in enumerate(chromosomes)})
    genes = genes.assign(order=order).sort_values(["order", "start", "gene"], ignore_index=True)
    parts = [_part_name(name, place, named) for place, name in enumerate(chromosomes)]
    genes["part"] = [parts[place] for place in genes.pop("order")]
    placed = genes["chromosome"] != ""
    return pd.concat([genes[placed], _divide_unplaced(genes[~placed], members)], ignore_index=True)


def _divide_unplaced(genes: pd.DataFrame, members: pd.DataFrame) -> pd.DataFrame:
    """Genes that share sites stay in one part, since loci are only found within a part."""
    if genes.empty:
        return genes
    rows = pd.Index(genes["gene"]).get_indexer(pd.Index(members["gene"]))
    sites = members["site"].to_numpy()
    pairs = rows[rows >= 0], sites[rows >= 0]
    holds = sparse.csr_array((np.ones(len(pairs[0])), pairs), (len(genes), sites.max() + 1))
    groups = csgraph.connected_components(holds @ holds.T)[1]
    groups[np.diff(holds.indptr) == 0] = len(genes)  # Genes without a site take no room in a part.
    order = np.argsort(groups, kind="stable")
    numbers = np.searchsorted(groups[order], groups[order]) // _UNPLACED_GENES_IN_A_PART + 1
    return genes.iloc[order].assign(part=[f"unplaced{number}" for number in numbers])


def _part_name(chromosome: str, place: int, named: set[str]) -> str:
    """Part names go into commands and file names, so they never hold free text."""
    if chromosome not in named:
        return "other"
    return f"chr{chromosome}" if re.fullmatch("[A-Z0-9]{1,8}", chromosome) else f"contig{place}"


def pack_blocks(genes: Ints, sites: Ints, most_sites: int) -> Ints:
    """A block number for each (gene, site) pair. Pairs come gene by gene.

    No block has more than `most_sites` different sites. A gene is split only if it is larger
    than that, and then into chunks that depend on no other gene.
    """
    blocks = np.empty(len(genes), np.int32)
    bounds = np.flatnonzero(np.diff(genes, prepend=-1, append=-1)).tolist()
    block, held = 0, set[int]()
    for first, stop in itertools.pairwise(bounds):
        for start in range(first, stop, most_sites):
            chunk = slice(start, min(start + most_sites, stop))
            wanted = set(sites[chunk].tolist())
            if len(held) + len(wanted - held) > most_sites:
                block, held = block + 1, set()
            held |= wanted
            blocks[chunk] = block
    return blocks
