"""Which files make up a set of genotypes, and which reader opens them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter
from pathlib import Path, PurePosixPath
from typing import TypedDict

import numpy as np
import pandas as pd

from genesift.arrays import Float32, Ints
from genesift.errors import InputError
from genesift.formats.chromosomes import natural_key
from genesift.formats.source import GenotypeFile, Keys, SiteSource, keys_of
from genesift.storage.blob import Blob
from genesift.storage.uris import exists, open_blob
from genesift.threads import in_parallel


class Sidecars(TypedDict):
    """Suffixes that replace the main file's. One of each required group must exist."""

    required: list[list[str]]
    optional: list[str]


SIDECARS: dict[str, Sidecars] = {
    ".bed": {"required": [[".bim"], [".fam"]], "optional": []},
    ".pgen": {
        "required": [[".pvar", ".pvar.zst", ".bim"], [".psam", ".fam"]],
        "optional": [".pgen.pgi"],
    },
    ".bgen": {"required": [], "optional": [".sample", ".bgen.bgi"]},
    ".vcf": {"required": [], "optional": []},
    ".vcf.gz": {"required": [], "optional": []},
    ".vcf.bgz": {"required": [], "optional": []},
    ".bcf": {"required": [], "optional": []},
}
_KINDS = ", ".join(SIDECARS)


def _suffix(name: str) -> str | None:
    return next((suffix for suffix in SIDECARS if name.lower().endswith(suffix)), None)


def genotype_files(uris: list[str], option: str = "--genotypes") -> list[str]:
    """The main files among a glob's matches, with chr2 before chr10."""
    files = sorted({uri for uri in uris if _suffix(uri)}, key=natural_key)
    if not files:
        found = f"It matches {', '.join(uris[:3])}. " if uris else ""
        raise InputError(f"{option} names no genotype file. {found}Give one of: {_KINDS}.")
    stems: dict[str, str] = {}
    for file in files:
        if (twin := stems.setdefault(file[: -len(_suffix(file) or "")], file)) != file:
            raise InputError(
                f"{option} matches both {twin} and {file}, which look like the same data in "
                "two formats. End the pattern with one suffix."
            )
    return files


def sidecars(uri: str) -> list[str]:
    """The files that belong with a main file, if they exist."""
    if (suffix := _suffix(uri)) is None:
        return []
    groups = [*SIDECARS[suffix]["required"], SIDECARS[suffix]["optional"]]
    return [uri[: -len(suffix)] + ending for group in groups for ending in group]


def open_genotypes(location: str | Path) -> GenotypeFile:
    """Check that a file and its sidecars exist, and load the one library that reads them."""
    uri = str(location)
    if (suffix := _suffix(uri)) is None:
        raise InputError(f"{uri} is not a genotype file. Give one of: {_KINDS}.")
    file, stem = open_blob(uri), uri[: -len(suffix)]
    required = [_required(file, stem, group) for group in SIDECARS[suffix]["required"]]
    optional = [_first_present(stem, [ending]) for ending in SIDECARS[suffix]["optional"]]
    if suffix == ".bed":
        from genesift.formats.genotypes.bed import BedFile

        return BedFile(file, *required)
    if suffix == ".pgen":
        from genesift.formats.genotypes.pgen import PgenFile

        return PgenFile(file, required[0], required[1], optional[0])
    if suffix == ".bgen":
        from genesift.formats.genotypes.bgen import BgenFile

        return BgenFile(file, optional[0], optional[1])
    from genesift.formats.genotypes.vcf import VcfFile

    return VcfFile(file)


def _first_present(stem: str, endings: list[str]) -> Blob | None:
    return next(map(open_blob, filter(exists, (stem + ending for ending in endings))), None)


def _required(file: Blob, stem: str, endings: list[str]) -> Blob:
    if sidecar := _first_present(stem, endings):
        return sidecar
    name = PurePosixPath(stem + endings[0]).name
    raise InputError(f"{file} needs {name} in the same folder, and it is not there.")


def list_sites(sources: Sequence[SiteSource]) -> pd.DataFrame:
    """All the files' sites, with their place in `sources` as `file`.

    Several files share the threads, and a single one has them all.
    """
    each = in_parallel if len(sources) > 1 else map
    tables: Iterable[pd.DataFrame] = each(attrgetter("sites"), sources)
    return pd.concat([table.assign(file=at) for at, table in enumerate(tables)], ignore_index=True)


def read_jointly(
    sources: Sequence[SiteSource],
    samples: Sequence[Ints],
    sites: pd.DataFrame,
    blocks: Sequence[Ints],
) -> Iterator[Float32]:
    """Read blocks of rows of a site table that spans several files.

    Its column `file` is a place in `sources`, and `samples` has the cohort's rows in each.
    """
    rows = np.concatenate([np.empty(0, int), *blocks])
    bounds = np.cumsum([len(block) for block in blocks])
    files = np.split(sites["file"].to_numpy()[rows], bounds)[:-1]
    keys = np.split(keys_of(sites.iloc[rows]), bounds)[:-1]
    shares: dict[int, list[Keys]] = defaultdict(list)
    for among, wanted in zip(files, keys, strict=True):
        for file in np.unique(among).tolist():
            shares[file].append(wanted[among == file])
    readers = {file: sources[file].read(samples[file], share) for file, share in shares.items()}

    def next_part(file: int) -> Float32:
        part = next(readers[file])
        unread[file] -= 1
        if not unread[file]:
            del readers[file]  # Frees its buffers and open files: there may be thousands.
        return part

    unread = {file: len(share) for file, share in shares.items()}
    for among in files:
        if len(needed := np.unique(among).tolist()) == 1:
            yield next_part(needed[0])
            continue
        block = np.empty((len(among), len(samples[0])), dtype=np.float32)
        for file in needed:
            block[among == file] = next_part(file)
        yield block
