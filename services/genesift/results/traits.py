"""An output folder of several traits: a result in a subfolder for each, and their index."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from contextlib import suppress

from pydantic import BaseModel, ValidationError

from genesift.results.publish import PREVIOUS
from genesift.storage.folder import Folder
from genesift.work.names import RUN_JSON

INDEX = "index.html"
ALL_LOCI = "all_loci.tsv"

_LONGEST = 60  # At four bytes a character, any file system takes it.
_PLAIN = re.compile(r"\w(?:[\w.-]*\w)?")
# What a result or a run puts in an output folder, and what Windows keeps for its devices.
_TAKEN = re.compile(
    rf"{PREVIOUS}|figures|pipeline_info|genesift-work|.*\.(?:arrow|graphml|gz|html|json|tsv|yaml)"
    r"|(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?"
)


class IndexEntry(BaseModel):
    trait: str
    folder: str
    exit_code: int


class _Index(BaseModel):
    traits: list[IndexEntry]


def read_index(outdir: Folder) -> list[IndexEntry]:
    """The traits that run.json lists: none, unless the folder has a result of several."""
    if outdir.exists(RUN_JSON):
        with suppress(ValidationError):
            return _Index.model_validate_json(outdir.read_bytes(RUN_JSON)).traits
    return []


def folder_names(traits: Collection[str]) -> dict[str, str]:
    """A trait's own name if that is safe, and distinct even where case and accents' codes are not.

    Otherwise its letters and digits, and after a ~ the start of its hash.
    """
    folded = {trait: unicodedata.normalize("NFKC", trait).casefold() for trait in traits}
    uses = Counter(folded.values())

    def name(trait: str) -> str:
        is_free = uses[folded[trait]] == 1 and not _TAKEN.fullmatch(folded[trait])
        if is_free and len(trait) <= _LONGEST and _PLAIN.fullmatch(trait):
            return trait
        words = "_".join(re.findall(r"\w+", trait))[:_LONGEST] or "trait"
        return f"{words}~{hashlib.sha256(trait.encode()).hexdigest()[:10]}"

    return {trait: name(trait) for trait in traits}
