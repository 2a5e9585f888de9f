"""VCF and BCF files, whose genotypes are decoded by cyvcf2 (htslib)."""

import io
import re
import struct
import zlib
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from functools import cached_property
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from cyvcf2 import VCF
from cyvcf2.cyvcf2 import set_htslib_log_level

from genesift.arrays import Float32, Ints
from genesift.errors import InputError
from genesift.formats.assemblies import header_build
from genesift.formats.genotypes.bgzf import open_container
from genesift.formats.genotypes.excerpts import (
    EXCERPT_BYTES,
    MOST_RECORDS,
    Batch,
    excerpt,
    read_in_batches,
)
from genesift.formats.genotypes.records import (
    QUALITY_KEYS,
    Record,
    allele_sites,
    info_values,
    record_batches,
)
from genesift.formats.genotypes.vcf_dosages import count_failed_calls, failed_calls, record_dosages
from genesift.formats.source import KEY, Keys, blaming, damaged, listed_once, sample_table
from genesift.storage.blob import Blob
from genesift.storage.disk import scratch_directory

_HTSLIB_ERRORS_ONLY = 1
_FIXED_COLUMNS = 9
_GENOTYPE_FIELDS = {"GT", "DS", "HDS", "GP"}
# Of VEP, SnpEff, bcftools csq and gnomAD.
_CONSEQUENCE_KEYS = ("CSQ", "ANN", "BCSQ", "vep")
# htslib would take an undeclared field for text. Of two declarations it keeps the first.
_DECLARATIONS = (
    b'##FORMAT=<ID=DS,Number=A,Type=Float,Description="">\n'
    b'##FORMAT=<ID=HDS,Number=.,Type=Float,Description="">\n'
    b'##FORMAT=<ID=FT,Number=1,Type=String,Description="">\n'
    b'##FORMAT=<ID=GP,Number=G,Type=Float,Description="">\n'
)
# A BCF starts with its magic and its header's length; a record, with those of its two parts.
_BCF_START, _BCF_RECORD = struct.Struct("<5sI"), struct.Struct("<II")
_SAMPLED_BYTES = 32 << 20


class VcfFile:
    """htslib parses every genotype that it passes, so it is given only the records wanted."""

    def __init__(self, file: Blob) -> None:
        set_htslib_log_level(_HTSLIB_ERRORS_ONLY)
        self._file, self._container = file, open_container(file)
        with self._blaming(), self._container.open() as (stream, _):
            start = stream.read(32).removeprefix(BOM_UTF8)
        self._binary = start.startswith(b"BCF")
        if not self._binary and not start.startswith(b"##fileformat=VCF"):
            raise damaged(file, "its first line is not ##fileformat=VCF")

    def _blaming(self) -> AbstractContextManager[None]:
        return blaming(self._file, OSError, EOFError, zlib.error, UnicodeError, struct.error)

    @cached_property
    def _header(self) -> bytes:
        with self._blaming(), self._container.open() as (stream, _):
            if self._binary:
                start = stream.read(_BCF_START.size)
                return start + stream.read(_BCF_START.unpack(start)[1])
            lines = [stream.readline(), *takewhile(_is_not_a_record, stream)]
            return b"".join(lines)

    @contextmanager
    def _htslib(self, records: Iterable[bytes], scratch: Path) -> Iterator[Any]:
        header = self._header.removeprefix(BOM_UTF8)
        if not self._binary:
            header = header.replace(b"\n", b"\n" + _DECLARATIONS, 1).rstrip(b"\r\n") + b"\n"
            records = (line if line.endswith(b"\n") else line + b"\n" for line in records)
            if header >= b"##fileformat=VCFv4.4":
                # A call may now start with a phase mark, which cyvcf2's htslib does not know.
                records = (re.sub(rb"\t[|/]", b"\t", line) for line in records)
        with excerpt(scratch, [header, *records]) as path:
            try:
                with closing(VCF(str(path))) as vcf:
                    yield vcf
            except Exception as error:
                # cyvcf2 reports what it cannot parse as a bare Exception.
                if type(error) not in (Exception, OSError, UnicodeDecodeError):
                    raise
                raise damaged(self._file, str(error).replace(str(path), "it")) from None

    @cached_property
    def _meta_and_samples(self) -> tuple[list[str], list[str]]:
        columns = self._header.rpartition(b"#CHROM")[2].rstrip(b"\r\n\0").split(b"\t")
        for name, count in Counter(columns[_FIXED_COLUMNS:]).most_common(1):
            if count > 1:
                raise InputError(
                    f"{self._file} has the sample {name.decode(errors='replace')} twice. "
                    "Rename or remove one."
                )
        with scratch_directory() as scratch, self._htslib([], scratch) as vcf:
            return vcf.raw_header.splitlines()[:-1], vcf.samples

    def _declared(self, kind: str) -> dict[str, str]:
        """The header's line for each INFO or FORMAT key."""
        pattern = re.compile(rf"##{kind}=<ID=([^,>]+).*")
        return {m[1]: m[0] for m in map(pattern.match, self._meta_and_samples[0]) if m}

    @cached_property
    def consequence_fields(self) -> dict[str, list[str]]:
        """For each INFO key that holds an annotator's consequences, the names of their fields."""
        lines = self._declared("INFO")
        lists = {key: re.search(r'[^:"]*\|[^"]*', lines.get(key, "")) for key in _CONSEQUENCE_KEYS}
        return {
            key: [name.strip(" '") for name in found[0].split("|")]
            for key, found in lists.items()
            if found
        }

    def info_text(self, key: str) -> Iterator[pd.DataFrame]:
        """Batches of chromosome, position, id, ref, alt and text, of the records with this key."""
        for batch in record_batches(self._scan([key], set())):
            texts = batch.assign(text=info_values(batch["info"], [re.escape(key)]))
            yield texts[["chromosome", "position", "id", "ref", "alt", "text"]].dropna()

    @cached_property
    def build(self) -> str | None:
        return header_build(self._meta_and_samples[0])

    @cached_property
    def samples(self) -> pd.DataFrame:
        if not (names := self._meta_and_samples[1]):
            raise InputError(f"{self._file} has no samples. Give a file with genotype columns.")
        return sample_table(names)

    @property
    def expected_variants(self) -> int:
        count = seen = 0
        with self._blaming(), self._container.open() as (stream, stored):
            for record in self._split(stream):
                count, seen = count + 1, seen + len(record)
                if seen > _SAMPLED_BYTES:
                    break
            return count * self._file.size // stored.tell()

    def _split(self, stream: io.BufferedReader) -> Iterator[bytes]:
        """The lines or binary records after the header."""
        stream.read(len(self._header))
        return self._binary_records(stream) if self._binary else stream

    def _binary_records(self, stream: io.BufferedReader) -> Iterator[bytes]:
        while start := stream.read(_BCF_RECORD.size):
            shared, individual = _BCF_RECORD.unpack(start)
            if len(rest := stream.read(shared + individual)) < shared + individual:
                raise damaged(self._file, "it ends inside a record")
            yield start + rest

    @listed_once
    def sites(self) -> pd.DataFrame:
        _ = self.samples
        keys = [key for key in self._declared("INFO") if key.upper() in QUALITY_KEYS]
        fields: set[str] = set()
        sites = allele_sites(self._file, record_batches(self._scan(keys, fields)))
        if not fields & _GENOTYPE_FIELDS:
            raise InputError(f"{self._file} holds no genotypes: no record has GT, DS, HDS or GP.")
        places = self._container.locate(sites["address"].to_numpy(), sites["length"].to_numpy())
        return sites.assign(**{name: found.astype(KEY[name]) for name, found in places.items()})

    def _scan(self, keys: list[str], fields: set[str]) -> Iterator[Record]:
        """Records whose INFO has at least these `keys`. Their FORMAT keys are added to `fields`."""
        with self._blaming(), self._container.open(whole=True) as (stream, _):
            if self._binary:
                yield from self._scan_bcf(self._split(stream), keys, fields)
            else:
                yield from self._scan_text(self._split(stream), fields)

    def _scan_bcf(
        self, records: Iterator[bytes], keys: list[str], fields: set[str]
    ) -> Iterator[Record]:
        offset, count = len(self._header), 1
        has_verdicts = "Type=String" in self._declared("FORMAT").get("FT", "")
        with scratch_directory() as scratch:
            while True:
                # Once a record has shown genotypes, only FT is of interest among them.
                whole = has_verdicts or not fields & _GENOTYPE_FIELDS
                batch = [
                    (len(record), record if whole else _without_genotypes(record))
                    for record in islice(records, count)
                ]
                if not batch:
                    return
                with self._htslib([record for _, record in batch], scratch) as vcf:
                    for (length, _), variant in zip(batch, vcf, strict=True):
                        failed = 0
                        if whole:
                            fields.update(own := variant.FORMAT)
                            if has_verdicts and "FT" in own:
                                failed = int(failed_calls(variant).sum())
                        yield _bcf_record(variant, keys, offset, length, failed)
                        offset += length
                count = MOST_RECORDS
                if has_verdicts or not fields & _GENOTYPE_FIELDS:
                    count = min(count, EXCERPT_BYTES // max(batch)[0] + 1)

    def _scan_text(self, lines: Iterator[bytes], fields: set[str]) -> Iterator[Record]:
        samples, offset = len(self._meta_and_samples[1]), len(self._header)
        expected = _FIXED_COLUMNS + samples if samples else _FIXED_COLUMNS - 1
        verdict_places: dict[bytes, int | None] = {}
        for number, line in enumerate(lines, self._header.count(b"\n") + 1):
            if not _is_not_a_record(line):
                columns = np.count_nonzero(np.frombuffer(line, np.uint8) == ord("\t")) + 1
                if columns < expected or (samples and columns > expected):
                    raise damaged(
                        self._file, f"line {number} has {columns} columns, not {expected}"
                    )
                row = (line if samples else line.rstrip() + b"\t\t").split(b"\t", _FIXED_COLUMNS)
                contig, position, name, ref, alts, _, flags, info, layout, cells = row
                if not position.isdigit() or len(position) > 15:
                    shown = position.decode(errors="replace")
                    raise damaged(self._file, f"line {number} has the position {shown!r}")
                if layout not in verdict_places:
                    fields.update(own := layout.decode().split(":"))
                    verdict_places[layout] = own.index("FT") if "FT" in own else None
                place = verdict_places[layout]
                failed = 0 if place is None else count_failed_calls(cells, place)
                yield offset, len(line), contig, int(position), name, ref, alts, flags, info, failed
            offset += len(line)

    def read(self, samples: Ints, blocks: Sequence[Keys]) -> Iterator[Float32]:
        return read_in_batches(blocks, samples, self._fetch, self._decode)

    def _fetch(self, keys: Keys) -> Iterator[bytes]:
        with self._blaming():
            yield from self._container.records(keys)

    def _decode(self, batch: Batch[bytes], samples: Ints, scratch: Path) -> Float32:
        block = np.empty((len(batch.keys), len(samples)), np.float32)
        with self._htslib(batch.records, scratch) as vcf:
            sites = zip(batch.each(vcf), batch.alleles, batch.keys["failed_calls"], strict=True)
            for values, (variant, allele, failed) in zip(block, sites, strict=True):
                values[:] = record_dosages(variant, allele, samples, self._file)
                if failed:
                    values[failed_calls(variant)[samples]] = np.nan
        return block


def _is_not_a_record(line: bytes) -> bool:
    return line.startswith(b"#") or line.isspace()


def _bcf_record(variant: Any, keys: list[str], offset: int, length: int, failed: int) -> Record:
    """As a line of text gives it, but with only these INFO keys."""
    info = ""
    for key in keys:
        if (value := variant.INFO.get(key)) is not None:
            info += f";{key}={','.join(map(str, value)) if isinstance(value, tuple) else value}"
    name, alts, flags = variant.ID or ".", ",".join(variant.ALT) or ".", variant.FILTER or "."
    return offset, length, variant.CHROM, variant.POS, name, variant.REF, alts, flags, info, failed


def _without_genotypes(record: bytes) -> bytes:
    return record[:4] + b"\0\0\0\0" + record[8 : 8 + _BCF_RECORD.unpack_from(record)[0]]
