"""One cohort, written in each genotype format."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pgenlib
from bed_reader import open_bed, to_bed
from bgen import BgenWriter
from cyvcf2 import VCF, Writer

from genesift.formats.genotypes.filesets import open_genotypes
from genesift.formats.source import keys_of


@dataclass(frozen=True)
class Genotypes:
    samples: np.ndarray
    variants: pd.DataFrame  # chromosome, position, id, ref, alt
    dosages: np.ndarray  # [variants, samples] of alt

    def take_variants(self, rows):
        variants = self.variants.iloc[rows].reset_index(drop=True)
        return replace(self, variants=variants, dosages=self.dosages[rows])

    def take_samples(self, rows):
        return replace(self, samples=self.samples[rows], dosages=self.dosages[:, rows])

    def swap_alleles(self, swapped):
        ref, alt = self.variants["ref"], self.variants["alt"]
        variants = self.variants.assign(ref=ref.mask(swapped, alt), alt=alt.mask(swapped, ref))
        dosages = np.where(swapped[:, None], 2 - self.dosages, self.dosages)
        return replace(self, variants=variants, dosages=dosages)


def random_genotypes(samples=37, variants=60, seed=0, fractional=False):
    rng = np.random.default_rng(seed)
    frequencies = rng.uniform(0.05, 0.95, (variants, 1))
    dosages = rng.binomial(2, frequencies, (variants, samples)).astype(np.float32)
    if fractional:
        dosages = np.clip(dosages + rng.normal(0, 0.2, dosages.shape), 0, 2).astype(np.float32)
    dosages[rng.random(dosages.shape) < 0.03] = np.nan
    table = pd.DataFrame(
        {
            "chromosome": np.sort(rng.choice(["1", "2", "X"], variants)),
            "position": 1000 * np.arange(1, variants + 1),
            "id": [f"v{number}" for number in range(variants)],
            "ref": "A",
            "alt": "G",
        }
    )
    return Genotypes(np.array([f"00{number}" for number in range(samples)]), table, dosages)


def load_bed(path):
    bed = open_bed(path)
    variants = pd.DataFrame(
        {
            "chromosome": bed.chromosome,
            "position": bed.bp_position,
            "id": bed.sid,
            "ref": bed.allele_2,
            "alt": bed.allele_1,
        }
    )
    return Genotypes(bed.iid, variants, bed.read(num_threads=1).T)


def write_bed(path, cohort):
    variants = cohort.variants
    properties = {
        "fid": cohort.samples,
        "iid": cohort.samples,
        "chromosome": variants["chromosome"].tolist(),
        "bp_position": variants["position"].tolist(),
        "sid": variants["id"].tolist(),
        "allele_1": variants["alt"].tolist(),
        "allele_2": variants["ref"].tolist(),
    }
    to_bed(path, np.asfortranarray(cohort.dosages.T), properties, num_threads=1)


def write_pvar_and_psam(path, samples, variants):
    header = ["#CHROM", "POS", "ID", "REF", "ALT"]
    variants.to_csv(path.with_suffix(".pvar"), sep="\t", index=False, header=header)
    path.with_suffix(".psam").write_text("#IID\n" + "".join(f"{name}\n" for name in samples))


def write_pgen(path, cohort):
    write_pvar_and_psam(path, cohort.samples, cohort.variants)
    dosages = np.ascontiguousarray(np.nan_to_num(cohort.dosages, nan=-9))
    counts = len(cohort.samples), len(dosages)
    with pgenlib.PgenWriter(bytes(path), *counts, False, dosage_present=True) as pgen:
        pgen.append_dosages_batch(dosages)


def write_bgen(path, cohort, bit_depth=16, indexed=False, **options):
    options.setdefault("samples", cohort.samples.tolist())
    with BgenWriter(path, len(cohort.samples), **options) as bgen:
        for variant, dosages in zip(cohort.variants.itertuples(), cohort.dosages, strict=True):
            chances = np.maximum(1 - np.abs(dosages[:, None].astype(float) - np.arange(3)), 0)
            names = variant.id, variant.id, variant.chromosome
            alleles = [variant.ref, variant.alt]
            bgen.add_variant(*names, variant.position, alleles, chances, bit_depth=bit_depth)
    if not indexed:
        path.with_suffix(".bgen.bgi").unlink(missing_ok=True)


def vcf_text(samples, rows, meta=""):
    """Each row is (chromosome, position, id, ref, alt, format, *calls)."""
    contigs = "".join(f"##contig=<ID={name}>\n" for name in dict.fromkeys(row[0] for row in rows))
    fixed = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO", "FORMAT"]
    lines = [[*fixed, *samples], *([*map(str, row[:5]), ".", ".", ".", *row[5:]] for row in rows)]
    genotype = '##FORMAT=<ID=GT,Number=1,Type=String,Description="">\n'
    body = "".join("\t".join(line) + "\n" for line in lines)
    return "##fileformat=VCFv4.2\n" + meta + contigs + genotype + body


def write_vcf(path, cohort):
    """Plain, block-gzipped or BCF, by the name."""
    codes = np.nan_to_num(np.rint(cohort.dosages), nan=3).astype(int)
    calls = np.array(["0/0", "0/1", "1/1", "./."], dtype=object)[codes]
    fields, meta = "GT", ""
    if np.nanmax(cohort.dosages % 1) > 0:
        calls += np.where(codes == 3, ":.", np.char.mod(":%.5f", cohort.dosages)).astype(object)
        fields, meta = "GT:DS", '##FORMAT=<ID=DS,Number=A,Type=Float,Description="">\n'
    variants = cohort.variants.itertuples(index=False)
    rows = [(*variant, fields, *row) for variant, row in zip(variants, calls.tolist(), strict=True)]
    write_vcf_text(path, vcf_text(cohort.samples, rows, meta))


def write_vcf_text(path, text):
    plain = path if path.suffix == ".vcf" else path.with_name("plain.tmp")
    plain.write_text(text)
    if plain != path:
        source = VCF(str(plain))
        target = Writer(str(path), source, mode="wb" if path.suffix == ".bcf" else "wz")
        for variant in source:
            target.write_record(variant)
        target.close()
        plain.unlink()


WRITERS = {
    ".bed": write_bed,
    ".pgen": write_pgen,
    ".bgen": write_bgen,
    ".vcf": write_vcf,
    ".vcf.gz": write_vcf,
    ".bcf": write_vcf,
}


def write(folder, name, suffix, cohort):
    path = folder / (name + suffix)
    WRITERS[suffix](path, cohort)
    return path


def values_of(source):
    (values,) = source.read(np.arange(len(source.samples)), [keys_of(source.sites)])
    return values


def read_all(path):
    return values_of(open_genotypes(path))
