"""A part's tests of sites and genes, and its loci. Nothing here needs a person's data."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from genesift.arrays import Ints
from genesift.dropped import DropLog, Dropped
from genesift.methods.evidence.gene_tests import VIEWS_BESIDE_SIGNALS, GeneTester
from genesift.methods.evidence.masks import NO_MASK, SHARE_OF_OTHER_CLASSES, sites_in_masks
from genesift.methods.evidence.scores import ResidualLaw
from genesift.methods.inference.loci import PROMISING_LOG_P, LdSketch
from genesift.methods.signals.filters import REASONS
from genesift.stages.extract.blocks import Block
from genesift.stages.extract.chunks import Chunk
from genesift.stages.extract.promising import Offered, Promising
from genesift.stages.extract.testable import overlaps, testable
from genesift.study.kinds import Methylation
from genesift.work.arrow import Columns
from genesift.work.study import Study

# Genes' tests are finished together, until their burdens have so many values.
_MOST_WAITING_VALUES = 2**17


@dataclass
class _Gene:
    row: int
    tester: GeneTester
    offered: Offered


class Evidence:
    """It grows chunk by chunk, and `finish_gene` closes each gene or stretch."""

    def __init__(
        self,
        study: Study,
        members: pd.DataFrame,
        law: ResidualLaw | None,
        sketch: LdSketch,
        scratch: Path,
    ) -> None:
        self._study, self._law = study, law
        self._methylation = isinstance(study.data, Methylation)
        self._least = study.settings.min_reported_carriers
        pairs = len(members)
        self._reasons = np.zeros(pairs, np.int8)
        self._sites: dict[str, NDArray[Any]] = {
            "gene": members["gene"].to_numpy(),
            "site": members["site"].to_numpy(),
            "flipped": np.zeros(pairs, bool),
            "carriers": np.zeros(pairs, np.int32),
            **{name: np.zeros(pairs, np.float32) for name in ("frequency", "z", *_SITE_TESTS)},
        }
        self._overlaps = overlaps(members)
        annotations = members.filter(["masks", "lof", "weight"])
        self._annotations = {name: annotations[name].to_numpy() for name in annotations}
        self._genes: list[tuple[int, int, bool, int, list[float]]] = []
        self._width = 3 + len(study.settings.signals) + VIEWS_BESIDE_SIGNALS
        self._promising = Promising(sketch, scratch, self._methylation)
        self._open: _Gene | None = None
        self._waiting: list[_Gene] = []
        self._used = self._waiting_values = 0

    def recording(self, blocks: Iterable[Block]) -> Iterator[Block]:
        for block in blocks:
            self._reasons[block.members] = block.clean.reason[block.rows]
            for name in ("frequency", "flipped", "carriers"):
                self._sites[name][block.members] = getattr(block.clean, name)[block.rows]
            tests = np.zeros((4, len(block.clean.reason)))
            tests[:, block.kept_rows] = block.scores.z, *block.tests
            for name, values in zip(("z", *_SITE_TESTS), tests, strict=True):
                self._sites[name][block.members] = values[block.rows]
            yield block
            self._test_waiting()  # They would keep the block in memory.

    def add(self, chunk: Chunk) -> None:
        self._used += len(chunk.rows)
        clean, rows = chunk.block.clean, chunk.block.kept_rows[chunk.rows]
        masks, weights = np.zeros((0, len(rows)), bool), None
        if self._study.is_stretch(chunk.gene):
            used = clean.carriers[rows] >= self._least
        else:
            if self._study.masks:
                bits = self._annotations["masks"][chunk.members]
                masks = sites_in_masks(self._study.masks, bits, clean.frequency[rows])
            used, masks = testable(clean, rows, masks, self._overlaps[chunk.members], self._least)
            if "weight" in self._annotations:
                weights = self._annotations["weight"][chunk.members[used]]
            elif self._study.masks:
                is_lof = self._annotations["lof"][chunk.members]
                masks = masks * np.where(is_lof, 1, SHARE_OF_OTHER_CLASSES)
        if not used.any():
            return
        rows = chunk.rows[used]
        scores, normal_z = chunk.block.scores.take(rows), chunk.block.tests[0, rows]
        offered = Offered.of(scores, normal_z, self._sites["site"][chunk.members[used]])
        if self._open is None:
            tester = GeneTester(self._law, self._methylation, len(masks), self._least)
            self._open = _Gene(len(self._genes), tester, offered)
            self._waiting_values += scores.directions.shape[1] * (1 + len(masks))
        else:
            self._open.offered = self._open.offered.best_with(offered)
        self._open.tester.add(scores, normal_z, masks[:, used], weights)

    def finish_gene(self, gene: int) -> None:
        self._genes.append((gene, self._used, False, NO_MASK, [np.nan] * self._width))
        self._waiting += [self._open] if self._open else []
        self._open, self._used = None, 0
        if self._waiting_values > _MOST_WAITING_VALUES:
            self._test_waiting()

    def _test_waiting(self) -> None:
        waiting, signals = self._waiting, self._study.settings.signals
        self._waiting, self._waiting_values = [], 0
        tests = GeneTester.finish_all([gene.tester for gene in waiting])
        for gene, test in zip(waiting, tests, strict=True):
            log_p, mask = test.log_p_of(signals), NO_MASK if test.mask is None else test.mask
            values = [log_p, test.effect, test.standard_error, *test.views(signals)]
            self._genes[gene.row] = (*self._genes[gene.row][:2], True, mask, values)
            if log_p < PROMISING_LOG_P:
                if not np.isnan(test.log_p.get("masks", np.nan)):
                    gene.offered = gene.offered.best_with(Offered.of(*gene.tester.mask_burdens()))
                self._promising.keep(gene.row, log_p, gene.offered)

    @property
    def kept_members(self) -> Ints:
        return np.flatnonzero(self._reasons == 0)

    def sites(self) -> Columns:
        return {name: values[self.kept_members] for name, values in self._sites.items()}

    def genes_and_peaks(self) -> tuple[Columns, Columns]:
        self._test_waiting()
        count, width = len(self._genes), self._width
        numbers = np.array([row[:4] for row in self._genes], int).reshape(count, 4)
        gene, sites, reported, mask = numbers.T
        values = np.array([row[4] for row in self._genes], float).reshape(count, width)
        lead, locus_log_p, peaks = self._promising.loci(gene, values[:, 0], self._study.tests)
        genes = {"gene": gene, "sites": sites, "reported": reported.astype(bool), "mask": mask}
        genes |= dict(zip(("log_p", "effect", "standard_error"), values.T, strict=False))
        genes |= {"views": values[:, 3:], "lead": lead, "locus_log_p": locus_log_p}
        return genes, peaks

    def dropped(self) -> list[Dropped]:
        log, reasons = DropLog(), self._reasons[np.unique(self._sites["site"], True)[1]]
        for code, reason in REASONS.items():
            log.add("sites", reason, (reasons == code).sum())
        return log.entries()


_SITE_TESTS = ("normal_z", "effect", "standard_error")
