"""Which sites a name in a list or map means: by ID, or by chromosome, position and alleles."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from genesift.formats.chromosomes import normal_chromosomes, sex_chromosome_codes

NO_NAME = ("", ".")
_PLACE, _ALLELES = ["chromosome", "position"], ["other_allele", "allele"]
_ALLELE = r"(?:[ACGTN]+|[-*ID]|<[^<>]+>)"
_SPELLING = (
    r"(?i)^(?P<chromosome>.+?)[-:_ ](?:g\.)?(?P<position>\d{1,15})(?:\[\w+\])?"
    rf"(?:[-:_ ]?(?P<other_allele>{_ALLELE})[-:_ /,>](?P<allele>{_ALLELE}(?:[,/]{_ALLELE})*)"
    # GTEx adds the build, and EPACTS the rsID.
    r"(?:[:_].*)?|_b3\d)?$"
)


def match_variants(names: Iterable[str], sites: pd.DataFrame) -> pd.DataFrame:
    """A row for each match: the places of its `name` and its `site`, and whether the name has the
    site's alleles `swapped`.

    A name that is a site's ID means that site, as an ID may spell a place on an older build.
    `sites` may have a column `other_ids`, with semicolons between them.
    """
    given = _text(names).str.strip().str.replace(r"^(?i:rs)(\d)", r"rs\1", regex=True)
    spelt = parse_variants(given).rename_axis("name").reset_index()
    spelt = spelt[spelt["position"] > 0]
    if spelt["allele"].str.contains(",", regex=False).any():
        spelt = spelt.assign(allele=spelt["allele"].str.split(",")).explode("allele")
    by_id = _by_id(given, sites)
    if spelt.empty:
        found = by_id.assign(swapped=False)
    else:
        spelt = minimal_variants(spelt).assign(name=spelt["name"].to_numpy())
        places = minimal_variants(sites).assign(site=np.arange(len(sites)))
        unknown = spelt[~spelt["name"].isin(by_id["name"])]
        found = pd.concat([_narrowed(by_id, spelt, places), _by_place(unknown, places, sites)])
    return found.drop_duplicates(["name", "site"]).sort_values(["name", "site"], ignore_index=True)


def parse_variants(names: Iterable[str]) -> pd.DataFrame:
    """Each name's chromosome, position, other_allele and allele; "" and 0 for what it lacks."""
    parts = pc.extract_regex(pa.array(_text(names), pa.large_string()), _SPELLING)
    table = pd.DataFrame(
        {
            column: pd.Series(pc.struct_field(parts, column).fill_null(""), dtype="str")
            for column in (*_PLACE, *_ALLELES)
        }
    )
    return table.assign(
        chromosome=normal_chromosomes(table["chromosome"]),
        position=table["position"].replace("", "0").astype("int64[pyarrow]").astype(np.int64),
        allele=table["allele"].str.replace("/", ",", regex=False),
    )


def spell_variants(
    chromosome: Iterable[Any], position: Iterable[Any], ref: Iterable[Any], alt: Iterable[Any]
) -> "pd.Series[str]":
    names = _text(chromosome) + ":" + _text(position) + ":" + _text(ref) + ":" + _text(alt)
    return names.set_axis(chromosome.index) if isinstance(chromosome, pd.Series) else names


def site_names(sites: pd.DataFrame) -> "pd.Series[str]":
    """Each site's ID or, if it has none, its chromosome, position and alleles."""
    names, nameless = sites["id"].copy(), sites["id"].isin(NO_NAME).to_numpy()
    if nameless.any():
        names[nameless] = spell_variants(*(sites[c][nameless] for c in (*_PLACE, *_ALLELES))).array
    return names


def minimal_variants(variants: pd.DataFrame) -> pd.DataFrame:
    """Places and alleles without the bases that both alleles share, which one may then lack.

    A record with several alleles pads each to the longest, and VEP leaves out even the first base.
    """
    refs, ref_names = pd.factorize(variants["other_allele"])
    alts, alt_names = pd.factorize(variants["allele"])
    codes, pairs = pd.factorize(refs.astype(np.int64) * len(alt_names) + alts)
    ref_codes, alt_codes = np.divmod(pairs, max(len(alt_names), 1))
    distinct = map(_trimmed, ref_names.to_numpy()[ref_codes], alt_names.to_numpy()[alt_codes])
    trimmed = pd.DataFrame(distinct, columns=["shift", *_ALLELES])
    return pd.DataFrame(
        {
            "chromosome": variants["chromosome"].array,
            "position": variants["position"].to_numpy() + trimmed["shift"].to_numpy(int)[codes],
            **{name: trimmed[name].astype("str").array.take(codes) for name in _ALLELES},
        }
    )


def _trimmed(ref: str, alt: str) -> tuple[int, str, str]:
    ref, alt = ref.upper().strip("-"), alt.upper().strip("-")
    if ref == alt:
        return 0, ref, alt
    if len(ref) < 2 or len(alt) < 2:  # As nearly all are.
        return (1, ref[1:], alt[1:]) if ref[:1] == alt[:1] else (0, ref, alt)
    end = _shared_start(ref[:0:-1], alt[:0:-1])
    ref, alt = ref[: len(ref) - end], alt[: len(alt) - end]
    start = _shared_start(ref, alt)
    return start, ref[start:], alt[start:]


def _shared_start(first: str, second: str) -> int:
    shorter = min(len(first), len(second))
    return next((at for at in range(shorter) if first[at] != second[at]), shorter)


def _text(values: Iterable[Any]) -> "pd.Series[str]":
    column = values if isinstance(values, pd.Series | pd.Index | np.ndarray) else list(values)
    return pd.Series(column).astype("str").fillna("").reset_index(drop=True)


def _by_id(names: "pd.Series[str]", sites: pd.DataFrame) -> pd.DataFrame:
    ids = _text(sites["id"])
    others = _text(sites["other_ids"]) if "other_ids" in sites else ids.iloc[:0]
    lists = pd.concat([ids[ids.str.contains(";", regex=False)], others[others != ""]])
    ids = pd.concat([ids, lists.str.split(";").explode().astype("str")])
    # IMPUTE writes rs1:100:A:G.
    longer = ids[ids.str.match(r"rs\d+[:_]")]
    ids = pd.concat([ids, longer.str.replace(r"[:_].*", "", regex=True)])
    listed = pd.DataFrame({"id": names, "name": names.index})[~names.isin(NO_NAME)]
    found = listed.merge(pd.DataFrame({"id": ids.array, "site": ids.index}), on="id")
    return found[["name", "site"]]


def _narrowed(by_id: pd.DataFrame, spelt: pd.DataFrame, places: pd.DataFrame) -> pd.DataFrame:
    """The alleles of a record share its IDs, but an ID that spells one of them means that one."""
    pairs = by_id.merge(spelt[["name", *_ALLELES]], on="name", how="left")
    ref, alt = (places[column].array.take(pairs["site"].to_numpy()) for column in _ALLELES)
    same = (pairs["other_allele"] == ref) & (pairs["allele"] == alt)
    swapped = (pairs["other_allele"] == alt) & (pairs["allele"] == ref) & ~same
    fit = 2 * same + swapped
    best = fit == fit.groupby(pairs["name"]).transform("max")
    return pairs[["name", "site"]].assign(swapped=swapped).iloc[np.flatnonzero(best)]


def _by_place(spelt: pd.DataFrame, places: pd.DataFrame, sites: pd.DataFrame) -> pd.DataFrame:
    codes = sex_chromosome_codes(spelt["chromosome"].unique(), places["chromosome"].unique())
    spelt, places = (t.assign(chromosome=t["chromosome"].replace(codes)) for t in (spelt, places))
    bare = (spelt["other_allele"] == "") & (spelt["allele"] == "")
    as_written = places.assign(position=sites["position"].to_numpy())
    anywhere = _joined(spelt[bare], as_written, _PLACE)

    spelt, columns = spelt[~bare], [*_PLACE, *_ALLELES]
    same = _joined(spelt, places, columns)
    turned = spelt.rename(columns=dict(zip(_ALLELES, reversed(_ALLELES), strict=True)))
    swapped = _joined(turned[~turned["name"].isin(same["name"])], places, columns)
    # An insertion, swapped, reads as the deletion at its place, which may have a name of its own.
    is_indel = swapped["allele"].str.len() != swapped["other_allele"].str.len()
    swapped = swapped[~(is_indel & swapped["site"].isin(same["site"]))]
    found = [anywhere.assign(swapped=False), same.assign(swapped=False)]
    return pd.concat([*found, swapped.assign(swapped=True)])[["name", "site", "swapped"]]


def _joined(spelt: pd.DataFrame, places: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    near = places[places["position"].isin(spelt["position"])]
    return spelt.merge(near[[*columns, "site"]], on=columns)
