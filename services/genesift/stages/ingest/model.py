"""The null model: PCs or hidden factors, relatives, and a mixed model for each part."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from genesift.arrays import Float64, Ints
from genesift.dropped import DropLog
from genesift.formats.genotypes.filesets import read_jointly
from genesift.methods.evidence.normal import inflation
from genesift.methods.selection.separation import nears_separation
from genesift.methods.signals.filters import clean_methylation
from genesift.methods.trait.ancestry import genotype_pcs
from genesift.methods.trait.hidden_factors import hidden_factors
from genesift.methods.trait.kinds import trait_of
from genesift.methods.trait.large_effects import large_effects
from genesift.methods.trait.markers import Markers, evenly, read_markers
from genesift.methods.trait.mixed_model import fit_mixed_model
from genesift.methods.trait.null_model import null_models, without_effects
from genesift.methods.trait.random_effects import MarkerKinship
from genesift.methods.trait.relatedness import Relatedness, relate
from genesift.methods.trait.relatives import IDENTICAL, Pairs, find_relatives, repeated_records
from genesift.methods.trait.response import Response
from genesift.results.model_summary import ModelSummary
from genesift.settings import StudySettings
from genesift.stages.ingest.people import make_response, with_more_covariates
from genesift.stages.shared import Shared
from genesift.study.cohort import Cohort
from genesift.study.conditions import note_on_conditions, read_conditions
from genesift.study.layout import Layout
from genesift.study.membership import SiteData
from genesift.study.quality.people import People
from genesift.work.arrow import Work
from genesift.work.cohort import write_null_model

# The inflation factor then has a standard error of 0.03.
_SAMPLED_SITES = 6000
# Relatives and PCs are small, so they are kept for more groups of people than the markers are.
_GROUPS_KEPT = 8
_FAR_INFLATED = 2
_STILL_INFLATED = (
    "The trait is tied to a large share of the probes, and no hidden factor could take that up. "
    "If the cause is a batch or the mixture of cells, the selected genes reflect it."
)


@dataclass(frozen=True)
class Adjusted:
    """Those who are analysed, with all that is adjusted for as a fixed effect."""

    response: Response
    source_rows: Ints
    markers: Markers | None
    relatedness: Relatedness
    summary: ModelSummary
    genotype_pcs: int = 0
    notes: tuple[str, ...] = ()


def adjust_genotypes(
    settings: StudySettings,
    people: People,
    data: SiteData,
    layout: Layout,
    log: DropLog,
    shared: Shared,
) -> Adjusted:
    def among(rows: Ints) -> Shared:
        return shared.among(people.source_rows[:, rows])

    def markers_of(rows: Ints) -> Markers:
        return among(rows).once("markers", partial(read_markers_of, rows))

    def read_markers_of(rows: Ints) -> Markers:
        read = partial(
            read_jointly, data.sources, list(people.source_rows[:, rows]), data.background
        )
        markers = read_markers(data.background, len(rows), read)
        # A chromosome is left out with its part. Those in no part are never left out.
        parts = pd.Series(markers.chromosomes).map(layout.parts_of_chromosomes).fillna("")
        return replace(markers, chromosomes=parts.to_numpy(str))

    response, rows = make_response(settings, people.cohort), np.arange(len(people.cohort.y))
    pairs = among(rows).once("relatives", lambda: find_relatives(markers_of(rows)), _GROUPS_KEPT)
    repeats = repeated_records(pairs, response)
    if len(repeats):
        log.add("samples", "repeats the genotypes and trait of another sample", len(repeats))
        rows = np.delete(rows, repeats)
        response, pairs = response.take(rows), pairs.among(rows)

    markers, given = markers_of(rows), response.covariates.shape[1]
    ancestry = among(rows).once("PCs", partial(genotype_pcs, markers, settings.pcs), _GROUPS_KEPT)
    response = with_more_covariates(settings, response, ancestry.scores, "genotype PC", log)
    pcs = response.covariates.shape[1] - given
    notes = [f"No genotype PCs were used: {ancestry.reason}."] * bool(ancestry.reason)
    if named := settings.condition_on:
        clean = read_conditions(named, data, people.source_rows[:, rows], "the genotypes")[1]
        kind = "variant of --condition-on"
        response = with_more_covariates(settings, response, clean.values.T.astype(float), kind, log)
        notes += note_on_conditions(named)
    return Adjusted(
        response,
        people.source_rows[:, rows],
        markers,
        _relate(people.cohort, rows, markers, pairs),
        ModelSummary(markers=len(markers), duplicates=len(repeats)),
        pcs,
        tuple(notes),
    )


def adjust_methylation(
    settings: StudySettings, people: People, data: SiteData, log: DropLog
) -> Adjusted:
    response = make_response(settings, people.cohort)
    sampled = [evenly(np.arange(len(data.background)), _SAMPLED_SITES)]
    (values,) = read_jointly(data.sources, list(people.source_rows), data.background, sampled)
    clean = clean_methylation(values, settings.min_call_rate)
    found = hidden_factors(
        clean.values[clean.kept],
        response.covariates,
        response.y,
        wanted=settings.pcs != 0,
        too_many=partial(nears_separation, response),
    )
    given = response.covariates.shape[1]
    response = with_more_covariates(settings, response, found.columns, "hidden factor", log)
    summary = ModelSummary(
        inflation=found.inflation_after,
        hidden_factors=response.covariates.shape[1] - given,
        inflation_without_factors=found.inflation_before,
    )
    relatedness = _relate(people.cohort, np.arange(len(response.y)), None, Pairs.joined([]))
    notes = (_STILL_INFLATED,) if found.inflation_after > _FAR_INFLATED else ()
    return Adjusted(response, people.source_rows, None, relatedness, summary, notes=notes)


def _relate(cohort: Cohort, rows: Ints, markers: Markers | None, found: Pairs) -> Relatedness:
    given = None if cohort.kinship is None else cohort.kinship[rows][:, rows]
    sets = None if cohort.sets is None else cohort.sets[rows]
    return relate(markers, found, given, cohort.families[rows], sets)


def write_null_models(work: Work, adjusted: Adjusted, parts: list[str]) -> ModelSummary:
    related, markers = adjusted.relatedness, adjusted.markers
    model = fit_mixed_model(trait_of(adjusted.response), related.blocks, related.effects)
    z: list[Float64] = [np.empty(0)]
    nulls = dict(zip(parts, null_models(model, parts), strict=True))
    genome_wide = isinstance(related.kinship, MarkerKinship)
    if markers and genome_wide and (effects := large_effects(markers, nulls)):
        nulls = without_effects(model, nulls, effects)
    for part in parts:
        null = nulls.pop(part)
        write_null_model(work, part, null)
        if markers is not None:
            sampled = evenly(np.arange(len(markers)), _SAMPLED_SITES)
            own = sampled[markers.chromosomes[sampled] == part]
            z += [null.z(values) for values in markers.in_blocks(own)]
    pairs, shares = related.relatives, model.shares.tolist()
    found = {
        "kinship": related.kinship and related.kinship.source,
        "relatives": len(np.union1d(pairs.first, pairs.second)),
        "related_pairs": len(pairs),
        "twins": len(pairs.above(IDENTICAL)),
        "family_ids": related.family_ids,
        "heritability": shares.pop(0) if related.kinship else None,
        "family_share": sum(shares) if related.families else None,
    }
    if len(every_z := np.concatenate(z)):
        found["inflation"] = inflation(every_z)
    return adjusted.summary.model_copy(update=found)
