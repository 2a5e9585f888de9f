"""Reading what extract wrote for each part as if it were one file."""

from collections.abc import Callable, Iterator

import numpy as np

from genesift.methods.signals.codes import Codes, joined
from genesift.work import names
from genesift.work.arrow import Columns, Work
from genesift.work.study import Study


def read_parts(work: Work, study: Study, name: Callable[[str], str], *only: str) -> Columns:
    """All columns, unless some are named."""
    whole = (work.columns(name(part)) for part in study.parts)
    parts = [{column: part[column].copy() for column in only} or part for part in whole]
    # A file without rows has lost the width of its lists.
    filled = [part for part in parts if len(next(iter(part.values())))] or parts[:1]
    return {column: np.concatenate([part[column] for part in filled]) for column in filled[0]}


def stream_codes(work: Work, study: Study, signal: str, row: int, genes: int) -> Iterator[Codes]:
    """The signals [analysed genes, samples] made for one row of residuals, in blocks of genes."""
    seen = 0
    for part in study.parts:
        with work.reading(names.signals(signal, row, part)) as file:
            for block in file.blocks():
                if len(block["codes"]) and (seen := seen + len(block["codes"])) <= genes:
                    yield block["codes"]
    if seen != genes:
        raise work.error(names.signals(signal, row, "*"), f"holds {seen} of {genes} genes")


def read_codes(work: Work, study: Study, signal: str, row: int, genes: int) -> Codes:
    return joined(stream_codes(work, study, signal, row, genes), genes, study.counts["samples"])
