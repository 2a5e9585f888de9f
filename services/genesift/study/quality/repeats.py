"""Variants that a file holds more than once, of which one record is kept."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pandas as pd

from genesift.arrays import Bools, Float32, Ints
from genesift.formats.variant_names import NO_NAME, minimal_variants
from genesift.methods.signals.filters import clean_genotypes

# Gives [rows, samples] values for each block of rows of a table of sites.
Reader = Callable[[pd.DataFrame, Sequence[Ints]], Iterator[Float32]]

_BLOCK = 128
_LEAST_CORRELATION = 0.9
_COMPLEMENTS = {"A": "T", "C": "G", "G": "C", "T": "A"}


def without_repeats(sites: pd.DataFrame, read: Reader) -> pd.DataFrame:
    """Keep each variant's record with the most calls. Its `other_ids` are those of the rest.

    The same bases at the same place are one variant. Where the alleles leave that open, the
    genotypes decide: the other strand, a symbolic allele, an insertion beside its deletion.
    """
    alike = _alike(sites)
    if alike.empty:
        return sites
    rows = alike.index.to_numpy()
    calls = [(~np.isnan(block)).sum(axis=1) for block in read(sites, in_blocks(rows))]
    ranked = alike.assign(gaps=-np.concatenate(calls), row=rows).sort_values(["gaps", "row"])
    kept = np.arange(len(sites))
    certain = ranked[ranked["variant"] != ""]
    kept[certain.index] = certain.groupby(["group", "variant"])["row"].transform("first")

    left = ranked[kept[ranked.index] == ranked.index].sort_values("group", kind="stable")
    best = left.groupby("group")["row"].transform("first")
    pairs = np.column_stack([best, left["row"]])[best != left["row"]]
    pairs = pairs[_agree(sites, pairs, read)]
    kept[pairs[:, 1]] = pairs[:, 0]
    kept = kept[kept]

    is_repeat, ids = kept != np.arange(len(sites)), sites["id"]
    named = is_repeat & ~ids.isin(NO_NAME).to_numpy() & (ids.array != ids.array.take(kept))
    if named.any():
        others = ids[named].groupby(kept[named]).agg(";".join)
        sites = sites.assign(other_ids=others.reindex(sites.index, fill_value="").astype("str"))
    return sites.iloc[np.flatnonzero(~is_repeat)].reset_index(drop=True)


def in_blocks(rows: Ints) -> list[Ints]:
    return [rows[start : start + _BLOCK] for start in range(0, len(rows), _BLOCK)]


def _alike(sites: pd.DataFrame) -> pd.DataFrame:
    """The rows that may restate others of their `group`, as those of one `variant` surely do."""
    positions = sites["position"].to_numpy(copy=True)
    longer = ((sites["allele"].str.len() > 1) | (sites["other_allele"].str.len() > 1)).to_numpy()
    positions[longer] = minimal_variants(sites[longer])["position"]
    places = (pd.factorize(sites["chromosome"])[0] << 40) + positions
    order = np.argsort(places, kind="stable")  # Quick, as they are nearly in order.
    twins = np.flatnonzero(np.diff(places[order]) == 0)
    rows = np.union1d(order[twins], order[twins + 1])
    rows = rows[sites["position"].to_numpy()[rows] > 0]
    table = minimal_variants(sites.iloc[rows]).set_axis(rows)

    ref, alt = table["other_allele"], table["allele"]
    either_way = _unordered(ref, alt)
    other_strand = _unordered(*(a.map(_COMPLEMENTS).astype("str") for a in (ref, alt)))
    table["alleles"] = either_way.mask(other_strand < either_way, other_strand)
    variant = either_way.where(ref.str.len() == alt.str.len(), ref + ">" + alt)
    table["variant"] = variant.where((ref + alt).str.fullmatch("[ACGT]+"), "")
    table["group"] = table.groupby(["chromosome", "position", "alleles"]).ngroup()
    return table.loc[table["group"].duplicated(keep=False), ["group", "variant"]]


def _unordered(first: "pd.Series[str]", second: "pd.Series[str]") -> "pd.Series[str]":
    return (first + "/" + second).where(first < second, second + "/" + first)


def _agree(sites: pd.DataFrame, pairs: Ints, read: Reader) -> Bools:
    found = [np.empty(0, bool)]
    for block in read(sites, in_blocks(pairs.ravel())):
        values = clean_genotypes(block, 0, 0, 0.5).values
        sizes = np.linalg.norm(values, axis=1)
        products = np.abs(np.vecdot(values[::2], values[1::2]))
        found.append(products > _LEAST_CORRELATION * sizes[::2] * sizes[1::2])
    return np.concatenate(found)
