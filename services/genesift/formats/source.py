"""The one interface to every file of genotypes or methylation."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from genesift.arrays import Float32, Ints
from genesift.errors import InputError
from genesift.formats.chromosomes import normal_chromosomes
from genesift.storage.blob import Blob

# All that a reader needs to find a site again, without an index or a second pass.
KEY = np.dtype(
    [
        ("address", np.int64),  # Of its record, in the format's own terms.
        ("length", np.uint32),  # Of the record, in bytes, unpacked.
        # Under bgzip, the bytes of the blocks that hold the record, and where in the first of them
        # it starts. For BGEN, `stored` is a checksum of what an index said of the record.
        ("stored", np.uint32),
        ("skip", np.uint16),
        ("alt_number", np.uint16),  # 1 is the first alternative allele.
        ("alt_count", np.uint16),
        ("failed_calls", np.uint32),  # By the record's FT. Unless this is 0, they are read as gaps.
    ]
)
KEY_COLUMNS = list(KEY.names or ())
Keys = NDArray[np.void]

_IS_MALE = {"1": 1, "M": 1, "MALE": 1, "2": 0, "F": 0, "FEMALE": 0}


class SiteSource(Protocol):
    """A matrix of sites by samples. Each property is read on first use."""

    @property
    def samples(self) -> pd.DataFrame:
        """The columns fid ("" where the format has none), iid and sex; see `sample_table`."""

    @property
    def sites(self) -> pd.DataFrame:
        """One row per probe or alternative allele; see `site_table`."""

    @property
    def build(self) -> str | None:
        """The genome build, if the file's header shows it."""

    def read(self, samples: Ints, blocks: Sequence[Keys]) -> Iterator[Float32]:
        """A new [sites, samples] array for each block, of M values or of dosages from 0 to 2.

        NaN is missing. Samples and sites may come in any order, and sites may repeat.
        """


class GenotypeFile(SiteSource, Protocol):
    @property
    def expected_variants(self) -> int:
        """Roughly, without reading much of the file."""


class listed_once:
    """As cached_property, whose one lock in Python 3.11 would let only one file list its sites."""

    def __init__(self, method: Callable[[Any], pd.DataFrame]) -> None:
        self._method = method

    def __get__(self, source: object, _: type | None = None) -> pd.DataFrame:
        if source is None:
            return cast(pd.DataFrame, self)
        vars(source)["sites"] = sites = self._method(source)
        return sites


def forget_sites(source: SiteSource) -> None:
    vars(source).pop("sites", None)


def sample_table(iid: ArrayLike, fid: ArrayLike = "", sex: ArrayLike = "") -> pd.DataFrame:
    """Sex becomes 1 for a male, 0 for a female, and NaN for any other text."""
    table = pd.DataFrame({"fid": fid, "iid": iid, "sex": sex}, dtype="str").reset_index(drop=True)
    return table.assign(sex=table["sex"].str.upper().map(_IS_MALE).astype(float))


def site_table(
    *,
    id: ArrayLike,
    chromosome: ArrayLike = "",
    position: ArrayLike = 0,
    allele: ArrayLike = "",
    other_allele: ArrayLike = "",
    failed: ArrayLike = False,
    info: ArrayLike = np.nan,
    **key: ArrayLike,
) -> pd.DataFrame:
    """Sites in normal form. An unplaced site has the chromosome "" and the position 0.

    `allele` is the one that dosages count. `failed` and the imputation score `info` are as the
    file states them. `key` has those fields of KEY that the format uses.
    """
    text = {"chromosome": chromosome, "id": id, "allele": allele, "other_allele": other_allele}
    table = pd.DataFrame(text, dtype="str").reset_index(drop=True)
    chromosomes = normal_chromosomes(table["chromosome"])
    positions = np.asarray(position, dtype=np.int64)
    placed = (chromosomes != "").to_numpy() & (positions > 0)
    table["chromosome"] = chromosomes.where(placed, "")
    table.insert(1, "position", np.where(placed, positions, 0))
    table["failed"] = np.full(len(table), np.asarray(failed), bool)
    table["info"] = np.full(len(table), np.asarray(info), np.float32)
    for name in KEY_COLUMNS:
        table[name] = np.full(len(table), np.asarray(key.get(name, 0)), KEY[name])
    return table


def keys_of(sites: pd.DataFrame) -> Keys:
    return np.asarray(sites[KEY_COLUMNS].to_records(index=False), KEY)


def damaged(file: Blob | Path, cause: object) -> InputError:
    detail = str(cause).strip().rstrip(".")
    return InputError(
        f"{file} is truncated, damaged or not what its name says: {detail}. "
        "Copy or export it again."
    )


@contextmanager
def blaming(file: Blob | Path, *errors: type[Exception]) -> Iterator[None]:
    """Turn the errors by which a library rejects a file into a message that names the file."""
    try:
        yield
    except InputError:
        raise
    except errors as error:
        raise damaged(file, error) from None
