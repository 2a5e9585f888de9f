"""Rough time, memory and disk, from a study's size. They size shards and resource requests."""

from dataclasses import dataclass

from genesift.formats.annotation.network import MOST_EDGES
from genesift.methods.selection.pilot import MODEL_SIZES
from genesift.methods.selection.registry import selector_for
from genesift.methods.selection.sampling import half_sample_size
from genesift.methods.signals import MAX_CHUNK_SITES
from genesift.methods.trait.ancestry import DEFAULT_COUNT
from genesift.settings import StudySettings
from genesift.threads import MOST_THREADS
from genesift.work.study import Study

INTERPRETER_MB = 700
# For each person, of the blocks of 128 sites or genes that threads hold.
_THREADS_BYTES = 5 * 128 * (MOST_THREADS + 1)
_EDGE_BYTES, _SHORTEST_EDGE_LINE = 90, 12


def _megabytes(size: float) -> int:
    return INTERPRETER_MB + 100 * round(1.2 * size / 1e8)


def ingest_mb(
    settings: StudySettings, samples: int, variants: int, sources: int, text_bytes: dict[str, int]
) -> int:
    """`text_bytes` has the unpacked size of each input that is not genotypes, by its option."""
    pcs = DEFAULT_COUNT if settings.pcs is None else settings.pcs
    # The markers twice, at two bits; the threads' blocks; the vectors of the PCs and of the mixed
    # model; each file's sample IDs.
    each_sample = 16_000 + _THREADS_BYTES + 170 * pcs + 100 * sources
    edges = min(text_bytes.get("network", 0) / _SHORTEST_EDGE_LINE, MOST_EDGES)
    lists = sum(text_bytes.get(option, 0) for option in ("keep_sites", "remove_sites", "aliases"))
    # Of a large gene file, manifest or annotator's table, most columns are never kept.
    mapping = sum(text_bytes.get(option, 0) for option in ("genes", "probes", "annotations"))
    genes = min(12 * mapping, 1e9 + 500 * variants)
    # Summary statistics are streamed, and only those of the reference's variants are kept.
    each_variant = 500 if settings.summary_statistics else 400
    return _megabytes(
        samples * each_sample + each_variant * variants + _EDGE_BYTES * edges + 12 * lists + genes
    )


@dataclass(frozen=True)
class Costs:
    study: Study
    genes: int

    @property
    def _samples(self) -> int:
        return self.study.counts.get("reference_people") or self.study.counts.get("samples", 0)

    @property
    def _fitted_samples(self) -> int:
        if not self.study.settings.selector_kind.half_samples:
            return self._samples // 2
        return half_sample_size(self.study.counts, self.study.settings.controls_per_case)

    @property
    def _summed(self) -> bool:
        return not selector_for(self.study.settings).fits_read_signals(self.study.counts)

    @property
    def _network_bytes(self) -> int:
        return _EDGE_BYTES * self.study.counts["edges"]

    @property
    def _grid_points(self) -> int:
        return len(self.study.settings.alphas) * self.study.settings.lambdas

    @property
    def _signal_rows(self) -> int:
        rows = len(selector_for(self.study.settings).signal_rows)
        return self.study.settings.has_fits * rows * len(self.study.settings.signals)

    @property
    def replicate_seconds(self) -> float:
        if not self.study.settings.selector_kind.half_samples:
            return 0.05 + 1e-9 * self._samples * self.genes
        if self._summed:
            return 0.004 + 0.016 * self._grid_points / 600
        per_grid = 0.008 + 3e-6 * self.genes
        return per_grid * self._grid_points / 600 + 1.8e-9 * self._fitted_samples * self.genes

    @property
    def core_seconds(self) -> float:
        settings = self.study.settings
        replicates = len(settings.signals) * sum(selector_for(settings).replicates)
        counts = self.study.counts
        sites = counts["sites"] + counts["sites_between_genes"]
        values = self._samples * sites
        extract = (6e-9 + 6e-10 * self._signal_rows) * values + 2e-9 * self.disk_bytes
        extract += 2e-5 * sites  # With few people, the gene tests take the time.
        fits = replicates * self.replicate_seconds if self.study.settings.has_fits else 0
        return 5 + self.study.seconds + extract + fits

    @property
    def disk_bytes(self) -> int:
        stored_values = self.study.counts["sites"] if self.study.settings.methylation else 0
        return self._samples * (self._signal_rows * self.genes + 4 * stored_values)

    def extract_mb(self, pairs: int) -> int:
        blocks = (9 * 4 + self._signal_rows) * MAX_CHUNK_SITES
        return _megabytes(self._samples * blocks + 400 * pairs)

    @property
    def _leading_genes(self) -> int:
        return self.study.settings.model_size or MODEL_SIZES[1]

    @property
    def _setup_bytes(self) -> int:
        """Twice over, as it is read or joined."""
        return 8 * self.genes * (self.study.settings.replicates + self._leading_genes + 256)

    @property
    def _fit_bytes(self) -> int:
        if not self.study.settings.has_fits:
            return self._network_bytes
        if self._summed:
            return self._setup_bytes + self._grid_points * 8 * self.genes + self._network_bytes
        # A byte for each value, and four for each of those in use.
        signals = (self._samples + 4 * self._fitted_samples) * self.genes
        grid = self._grid_points * 16 * (2 * self._fitted_samples + self.genes)
        return signals + grid + self._network_bytes

    @property
    def fit_mb(self) -> int:
        return _megabytes(self._fit_bytes)

    @property
    def plan_mb(self) -> int:
        screened = self._signal_rows if selector_for(self.study.settings).screens_sites else 0
        size = self._fit_bytes + (30 + 16 * screened) * self.study.counts["sites"]
        if self.study.settings.has_fits and self._summed:
            # The leading genes' signals and the threads' tiles, and every signal's setup.
            size += self._samples * (5 * self._leading_genes + _THREADS_BYTES)
            size += self._setup_bytes * len(self.study.settings.signals) // 2
        return _megabytes(size)

    @property
    def reduce_mb(self) -> int:
        paths = self.genes * self._grid_points * 8 * (3 + len(self.study.settings.signals))
        return _megabytes(paths + 200 * self.study.counts["sites"])

    @property
    def report_mb(self) -> int:
        return _megabytes(self._network_bytes + 20_000 * self.genes)
