"""The tests of genes and stretches, ranked with their prior."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from genesift.arrays import Float64, Ints
from genesift.methods.evidence.masks import NO_MASK
from genesift.methods.evidence.normal import never_zero
from genesift.methods.inference.prior import Prior
from genesift.methods.inference.q_values import Ranking, locus_q_values
from genesift.work import names
from genesift.work.arrow import Columns, Work
from genesift.work.parts import read_parts
from genesift.work.study import Study


@dataclass(frozen=True)
class Tests:
    """`rows` has a row of the evidence files for each gene or stretch, indexed by its number."""

    rows: pd.DataFrame
    signal_log_p: Float64
    # The log p that rank the rows: "headline", and "signals".
    weighted: Columns
    log_odds: Float64

    @cached_property
    def headline(self) -> Ranking:
        return locus_q_values(self.weighted["headline"], self._leads, self.log_odds)

    def of_signal(self, place: int) -> Ranking:
        return locus_q_values(self.weighted["signals"][:, place], self._leads, self.log_odds)

    def beside(self, genes: pd.DataFrame) -> pd.DataFrame:
        """The table of all listed genes, with what is known of each."""
        own = self.rows.reindex(genes.index)
        return genes.assign(
            sites=own["sites"].fillna(0).astype(int),
            withheld=own["reported"].eq(False),
            **{name: own[name] for name in ("log_p", "effect", "standard_error", "mask")},
        )

    @cached_property
    def _leads(self) -> Ints:
        return self.rows.index.get_indexer(pd.Index(self.rows["lead"]))


def read_tests(work: Work, study: Study, prior: Prior) -> Tests:
    found = dict(read_parts(work, study, names.evidence))
    numbers, signal_log_p = found.pop("gene"), found.pop("views")
    log_odds = np.asarray(pd.Series(prior.log_odds).reindex(numbers), np.float64)
    rows = pd.DataFrame({"mask": NO_MASK} | found, index=numbers)
    rows["mask"] = rows["mask"].map(dict(enumerate(map(str, study.masks)))).astype("str")
    return Tests(rows, signal_log_p, work.columns(names.WEIGHTED), log_odds)


def p_values(log_p: "Float64 | pd.Series[float]") -> Float64:
    return never_zero(np.exp(np.asarray(log_p, float)))
