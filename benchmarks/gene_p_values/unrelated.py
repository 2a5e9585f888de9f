"""The gene tests for unrelated people, from a plain regression on the covariates."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from bed_reader import open_bed
from scipy.special import expit, logit

from genesift.arrays import Bools, Float32, Float64, Floats, Ints
from genesift.methods.evidence.gene_tests import GeneTest, GeneTester
from genesift.methods.evidence.scores import ResidualLaw, SiteScores, site_tests

CHUNK = 512


def sequenced_sites(data: Path) -> Float32:
    """Minor allele counts [sites, people] of 3 Mb of chromosome 20 in 503 Europeans."""
    with open_bed(data / "1kg_eur_chr20_seq/eur503.bed", num_threads=1) as bed:
        counts = np.nan_to_num(bed.read().T)
    counts = np.where(counts.mean(axis=1, keepdims=True) > 1, 2 - counts, counts)
    return counts[counts.std(axis=1) > 0]


def fitted_risks(status: Floats, design: Float64) -> Float64:
    """Logistic regression of each row of `status` on `design`, whose first column is ones."""
    coef = np.zeros((len(status), design.shape[1]))
    coef[:, 0] = logit(status.mean(axis=1))
    pairs = (design[:, :, None] * design[:, None]).reshape(len(design), -1)
    for _ in range(30):
        risk = expit(coef @ design.T)
        hessian = ((risk * (1 - risk)) @ pairs).reshape(len(status), design.shape[1], -1)
        step = np.linalg.solve(hessian, ((status - risk) @ design)[:, :, None])[:, :, 0]
        if np.abs(step).max() < 1e-6:
            break
        coef += step / np.maximum(np.abs(step).max(axis=1, keepdims=True), 1)
    return risk


@dataclass(frozen=True)
class Unrelated:
    law: ResidualLaw
    design: Float64

    @classmethod
    def fit(cls, trait: Float64, design: Float64 | None = None) -> "Unrelated":
        design = np.ones((len(trait), 1)) if design is None else design
        if np.isin(trait, (0, 1)).all():
            risk = fitted_risks(trait[None], design)[0]
            return cls(ResidualLaw(trait - risk, risk), design)
        return cls(ResidualLaw(trait - design @ np.linalg.lstsq(design, trait)[0]), design)

    @cached_property
    def _variances(self) -> Float64:
        residual, risk = self.law.residual, self.law.risk
        if risk is None:
            freedom = len(residual) - self.design.shape[1]
            return np.full(len(residual), residual @ residual / freedom)
        # Matched sets have one case each, so a score's variance is that of the case's value.
        return risk * (1 - risk) if self.law.sets is None else risk

    def _adjusted(self, counts: Float32) -> Float32:
        if self.law.sets is not None:
            by_set = counts.reshape(len(counts), self.law.sets.max() + 1, -1)
            return (by_set - by_set.mean(axis=2, keepdims=True)).reshape(counts.shape)
        weighted = self.design.T * self._variances
        fit = np.linalg.solve(weighted @ self.design, weighted).astype(np.float32)
        return counts - (counts @ fit.T) @ self.design.T.astype(np.float32)

    def scores(self, counts: Floats) -> SiteScores:
        counts = np.asarray(counts, np.float32)
        values = self._adjusted(counts)
        directions = values * np.sqrt(self._variances, dtype=np.float32)
        deviation = np.linalg.norm(directions, axis=1)
        information = np.square(deviation, dtype=float)
        if self.law.risk is None:
            information /= self._variances[0] ** 2
        return SiteScores(
            z=(values @ self.law.residual.astype(np.float32) / deviation).astype(float),
            information=information,
            frequency=counts.mean(axis=1).astype(float) / 2,
            carriers=np.count_nonzero(counts, axis=1),
            directions=directions / deviation[:, None],
            values=values,
        )

    def test(
        self, counts: Floats, members: Bools | None = None, least_carriers: int = 0
    ) -> GeneTest:
        masks = 0 if members is None else len(members)
        tester = GeneTester(self.law, False, masks, least_carriers)
        rows: Ints
        for rows in np.array_split(np.arange(len(counts)), -(-len(counts) // CHUNK)):
            scores = self.scores(counts[rows])
            normal_z = site_tests(scores, self.law)[0]
            tester.add(scores, normal_z, None if members is None else members[:, rows])
        return GeneTester.finish_all([tester])[0]
