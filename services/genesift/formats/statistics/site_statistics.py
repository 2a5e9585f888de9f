"""A GWAS's summary statistics, a batch of variants at a time, as signed z."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import ndtri, ndtri_exp

from genesift.arrays import Bools, Float64
from genesift.dropped import DropLog
from genesift.errors import InputError
from genesift.formats.statistics.p_values import read_log_p
from genesift.formats.statistics.site_columns import SIGNED, open_site_table
from genesift.formats.text.cells import (
    Text,
    column_error,
    read_chromosomes,
    read_numbers,
    read_positions,
    refuse_cells,
)
from genesift.formats.text.files import COLUMNAR_FORMATS, GZIP_SUFFIXES, WORKBOOK_SUFFIXES
from genesift.formats.variant_names import parse_variants
from genesift.storage.uris import local_copy
from genesift.threads import in_parallel

T = TypeVar("T")

_GAPS = ("", ".", "NA", "#NA", "na", "nan", "NaN", "-nan", "null")
_INFINITE = ("inf", "-inf", "Inf", "-Inf", "INF", "-INF")
_THOUSANDS = r"[1-9]\d{0,2}(?:[,.' ]\d{3})+"
_ADDITIVE = r"(?i)ADD(-(WGR|LR|LOG|SPA|FIRTH|POISSON|COX|CONDTL))*\.*"
_FAILURES = r"(?i)true|[A-Z_]*(FAIL|CONST|CORR|VIF|INVALID|SEPARATION|UNFINISHED|RANK|SAMPLE_CT).*"
# Programs put a floor under p here, or let it fall to 0.
_LEAST_P = 1e-300
# By genomic control, or a saddlepoint, p may rightly differ a little from effect / error.
_MOST_DISAGREEMENT = 1.35
_FEWEST_TO_JUDGE = 20


class StatisticsFile:
    """Opening one checks its columns. `log` counts the rows that hold no usable statistic."""

    def __init__(self, path: Path) -> None:
        self.name = path.name
        self._table, self._columns = open_site_table(path)
        self.rows_read = 0

    @property
    def signed(self) -> bool:
        return any(role in self._columns for role in SIGNED)

    def column(self, role: str) -> str | None:
        return self._table.columns[self._columns[role]] if role in self._columns else None

    def ends_within_a_line(self) -> bool:
        """Packed files have ends of their own, which reading them has checked."""
        path = self._table.path
        if path.suffix.lower() in (*GZIP_SUFFIXES, *WORKBOOK_SUFFIXES, *COLUMNAR_FORMATS):
            return False
        with path.open("rb") as file:
            file.seek(-2, os.SEEK_END)
            return not set(file.read()) & set(b"\r\n")

    def batches(
        self,
        use: Callable[[pd.DataFrame], T],
        log: DropLog,
        min_info: float = 0.0,
        keep_failed: bool = False,
    ) -> Iterator[T]:
        """What `use` makes, on any thread, of each batch. That has the columns id, chromosome,
        position, allele (that of the effect) and other_allele, with "" or 0 for unknown; and z,
        error, frequency, samples and info, with NaN for unknown.

        z is the p-value's, with the effect's sign: that keeps any Firth or saddlepoint correction.
        """

        def read(block: tuple[int, str]) -> tuple[int, list[T], DropLog]:
            losses = DropLog()
            cells = self._additive(self._table.cells(self._columns, *block), losses)
            usable = self._usable(cells, losses, min_info, keep_failed) if len(cells) else cells
            return len(cells), [use(usable)] if len(usable) else [], losses

        self.rows_read = 0
        for rows, made, losses in in_parallel(read, self._table.blocks()):
            if losses.total("values") and not rows + self.rows_read:
                tests = self._table.first_values(self._columns["test"]) or ["without a name"]
                raise InputError(
                    f"{self.name} holds the test {tests[0]}. Give the additive test, ADD."
                )
            self.rows_read += rows
            log.include(losses)
            yield from made

    def _usable(
        self, cells: pd.DataFrame, log: DropLog, min_info: float, keep_failed: bool
    ) -> pd.DataFrame:
        found = pd.DataFrame(self._variants(cells) | self._statistics(cells), copy=False)
        kept = np.ones(len(found), bool)
        for reason, unwanted in {
            "marked as failed by the GWAS": _failed(cells) & (not keep_failed),
            "no statistic, or no direction of effect": found["z"].isna().to_numpy(),
            "imputation score below --min-info": found["info"].to_numpy() < min_info,
        }.items():
            log.add("sites", reason, (kept & unwanted).sum())
            kept &= ~unwanted
        return found if kept.all() else found[kept].reset_index(drop=True)

    def _additive(self, cells: pd.DataFrame, log: DropLog) -> pd.DataFrame:
        if "test" not in cells:
            return cells
        additive = _matching(cells["test"], _ADDITIVE)
        log.add("values", "row of a covariate or of another test than ADD", (~additive).sum())
        return cells if additive.all() else cells[additive]

    def _cells(self, cells: pd.DataFrame, role: str) -> Text:
        return cells[role].rename(self.column(role))

    def _variants(self, cells: pd.DataFrame) -> dict[str, object]:
        nothing = pd.Series("", index=cells.index, dtype="str")
        rsid, name, allele, other = (
            _blanked(cells[role]) if role in cells else nothing
            for role in ("rsid", "id", "allele", "other_allele")
        )
        allele, other = allele.str.upper(), other.str.upper()
        if "alt" in cells:
            other = other.mask(other == allele, cells["alt"].str.upper())
        if "chromosome" in cells and "position" in cells:
            chromosome = read_chromosomes(cells["chromosome"])
            position = read_positions(self._table, _blanked(self._cells(cells, "position"), "0"))
        else:
            spelt = parse_variants(name.mask(name == "", rsid))
            chromosome, position = spelt["chromosome"], spelt["position"].to_numpy()
        ids = rsid.mask(rsid == "", name) if "rsid" in cells else name
        texts = {"id": ids, "chromosome": chromosome}
        texts |= {"allele": allele, "other_allele": other}
        return {name: text.array for name, text in texts.items()} | {"position": position}

    def _numbers(self, cells: pd.DataFrame, role: str) -> Float64:
        if role not in cells:
            return np.full(len(cells), np.nan)
        if (numbers := self._plain_numbers(cells[role])) is not None:
            return np.where(np.isfinite(numbers), numbers, np.nan)
        text = self._cells(cells, role)
        return read_numbers(self._table, text.mask(text.isin(_GAPS + _INFINITE), ""))

    def _counts(self, cells: pd.DataFrame, role: str) -> Float64:
        """In a count of people, 12.345 and 12,345 both have thousands."""
        if role in cells and cells[role].iloc[:100].str.fullmatch(_THOUSANDS).mean() > 0.9:
            return read_positions(self._table, _blanked(self._cells(cells, role))).astype(float)
        return self._numbers(cells, role)

    def _plain_numbers(self, cells: Text) -> Float64 | None:
        """Many times quicker than reading numbers as people write them."""
        if self._table.delimiter != ";":
            text = pa.array(cells)
            with suppress(pa.ArrowInvalid):
                return np.asarray(text.cast(pa.float64()))
            with suppress(pa.ArrowInvalid):
                known = pc.if_else(pc.is_in(text, pa.array(_GAPS, text.type)), None, text)
                return np.asarray(known.cast(pa.float64()).fill_null(np.nan))
        return None

    def _statistics(self, cells: pd.DataFrame) -> dict[str, Float64]:
        effect, error = self._effects(cells)
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = effect / error
            stated = np.where(np.isnan(ratio), self._numbers(cells, "z"), ratio)
            size, is_bound = self._sizes(cells)
            self._refuse_disagreement(cells, size, np.abs(stated))
            size = np.where((is_bound | np.isnan(size)) & ~np.isnan(stated), np.abs(stated), size)
            if "error" not in cells:
                error = np.where(np.isnan(error) & (size > 0.5), np.abs(effect) / size, error)
        sign = np.sign(np.where(np.isnan(effect), stated, effect))
        if "sign" in cells or not self.signed:
            sign = self._signs(cells) if self.signed else np.ones(len(cells))
        # An effect that was rounded to 0 has lost its sign, which matters unless z is small.
        sign = np.where(sign == 0, np.where(size < 1, 1, np.nan), sign)
        samples = self._counts(cells, "samples")
        if "samples" not in cells:
            samples = self._counts(cells, "cases") + self._counts(cells, "controls")
        frequency = self._numbers(cells, "frequency")
        return {
            "z": sign * size,
            "error": np.where(error > 0, error, np.nan),
            "frequency": np.where((frequency > 0) & (frequency < 1), frequency, np.nan),
            "samples": np.where(samples > 0, samples, np.nan),
            "info": np.abs(self._numbers(cells, "info")),
        }

    def _effects(self, cells: pd.DataFrame) -> tuple[Float64, Float64]:
        """Betas or log ratios, and their standard errors."""
        beta, ratio, error, lower, upper = (
            self._numbers(cells, role) for role in ("beta", "ratio", "error", "lower", "upper")
        )
        known = beta[~np.isnan(beta)]
        if len(known) >= _FEWEST_TO_JUDGE and known.min() > 0 and 0.9 < np.median(known) < 1.1:
            problem = "its values lie around 1, as odds ratios do. If they are, name it OR."
            raise column_error(self._table, self._cells(cells, "beta"), problem)
        if "ratio" in cells:
            problem = "which is no ratio. If the column holds log odds, name it BETA."
            refuse_cells(self._table, self._cells(cells, "ratio"), ratio < 0, problem)
        with np.errstate(divide="ignore", invalid="ignore"):
            of_ratio = (lower > 0) & (lower <= ratio) & (ratio <= upper)
            width = np.where(of_ratio, np.log(upper / lower), upper - lower)
            error = np.where(error > 0, error, np.where(width > 0, width, np.nan) / 3.919928)
            return np.where(np.isnan(beta) & (ratio > 0), np.log(ratio), beta), error

    def _signs(self, cells: pd.DataFrame) -> Float64:
        text = cells["sign"].str.lower()
        up = text.str.fullmatch(r"\+[+?]*|\+?1(\.0)?|pos.*|up").to_numpy(bool)
        down = text.str.fullmatch(r"-[-?]*|-1(\.0)?|neg.*|down").to_numpy(bool)
        return np.asarray(up - down.astype(float))

    def _sizes(self, cells: pd.DataFrame) -> tuple[Float64, Bools]:
        """|z| by the p-value, and where that is only a lower bound."""
        size, is_bound = np.full(len(cells), np.nan), np.zeros(len(cells), bool)
        for role in ("log10_p", "p"):
            if role in cells and np.isnan(size).any():
                found, bound = self._sizes_by(cells, role)
                size, is_bound = np.where(np.isnan(size), [found, bound], [size, is_bound])
        return size, is_bound.astype(bool)

    def _sizes_by(self, cells: pd.DataFrame, role: str) -> tuple[Float64, Bools]:
        values = self._plain_numbers(cells[role])
        size, is_bound = np.full(len(cells), np.nan), np.zeros(len(cells), bool)
        unusual = np.ones(len(cells), bool)
        if values is not None:
            with np.errstate(over="ignore"):
                p = values if role == "p" else 10 ** -(values * np.sign(np.nansum(values) or 1))
            unusual = (p <= _LEAST_P) | (p > 1)
            size = -ndtri(p / 2)
            if role != "p" and (p > 1).any():
                unusual[:] = True
        if unusual.any():
            text = _blanked(self._cells(cells, role)[unusual])
            # So named, the table's one column is read as p-values or as their logs.
            alone = replace(self._table, columns=["P" if role == "p" else "LOG10P"])
            log_p = read_log_p(alone, text)
            size[unusual] = -ndtri_exp(log_p - np.log(2))
            bounds = r"(?i)[<≤].*|0([.,]0*)?(e[+-]?0+)?|-?inf.*|.*e-3[0-2]\d"
            is_bound[unusual] = text.str.fullmatch(bounds)
        return size, is_bound

    def _refuse_disagreement(self, cells: pd.DataFrame, size: Float64, stated: Float64) -> None:
        both = (size > 0.5) & (size < 6) & (stated > 0)
        if both.sum() >= _FEWEST_TO_JUDGE:
            ratio = np.median(stated[both] / size[both])
            if not 1 / _MOST_DISAGREEMENT < ratio < _MOST_DISAGREEMENT:
                roles = ("beta", "ratio", "error", "z", "log10_p", "p")
                raise InputError(
                    f"{self.name}: near line {cells.index[0]}, the effects give a z that is "
                    f"{ratio:.2g} times that of the p-values. Check that "
                    f"{', '.join(filter(None, map(self.column, roles)))} are what their names "
                    "say, and of one test, or remove the column that is not."
                )


def open_statistics(uris: Iterable[str], scratch: Path) -> list[StatisticsFile]:
    files = []
    for number, uri in enumerate(uris):
        # Cohorts' files may differ only in their folders.
        (own := scratch / f"statistics{number}").mkdir()
        files.append(StatisticsFile(local_copy(uri, own)))
    return files


def _blanked(cells: Text, blank: str = "") -> Text:
    gaps = cells.isin(_GAPS)
    return cells.mask(gaps, blank) if gaps.any() else cells


def _matching(cells: Text, pattern: str) -> Bools:
    codes, texts = pd.factorize(cells)
    return np.asarray(np.asarray(texts.str.fullmatch(pattern), bool)[codes])


def _failed(cells: pd.DataFrame) -> Bools:
    failed = np.zeros(len(cells), bool)
    if "failure" in cells:
        failed |= _matching(cells["failure"], _FAILURES)
    if "converged" in cells:
        failed |= cells["converged"].isin(["0", "0.0"]).to_numpy()
    return failed
