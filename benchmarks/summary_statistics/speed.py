"""Time and memory for ten million variants, beside LDAK-GBAT.

python -m summary_statistics.speed DATA FOLDER [--chromosomes 21,22] [--ldak PROGRAM]

The reference repeats 3 Mb of 503 Europeans' sequence data along the whole genome. Every fourth
repeat has a causal variant.
"""

import argparse
import resource
import shutil
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from bed_reader import open_bed
from scipy.special import ndtr

from genesift.formats.assemblies import LENGTHS
from summary_statistics.population import GENES, rows_of

SOURCE, SPAN, SITES, SAMPLES = "1kg_eur_chr20_seq/eur503", 3_000_000, 10_500, 200_000


def write_inputs(data: Path, folder: Path, chromosomes: list[str]) -> None:
    with open_bed(data / f"{SOURCE}.bed", num_threads=1) as bed:
        counts, position = bed.read(dtype="float32").T, bed.bp_position % SPAN + 1
        first, second = bed.allele_1, bed.allele_2
    rows = np.argsort(-counts.var(axis=1), kind="stable")[:SITES]
    rows = rows[np.unique(position[rows], return_index=True)[1]]
    frequency, centred = counts[rows].mean(axis=1) / 2, counts[rows] - counts[rows].mean(1)[:, None]
    directions = centred / np.linalg.norm(centred, axis=1, keepdims=True)
    error = 1 / np.sqrt(SAMPLES * centred.var(axis=1))
    packed = np.fromfile(data / f"{SOURCE}.bed", np.uint8, offset=3).reshape(len(counts), -1)[rows]
    shutil.copyfile(data / f"{SOURCE}.fam", folder / "panel.fam")
    starts = [(c, at) for c in chromosomes for at in range(0, LENGTHS["GRCh37"][c] - SPAN, SPAN)]
    rng = np.random.default_rng(0)
    with (
        (folder / "panel.bed").open("wb") as bed,
        (folder / "panel.bim").open("wb") as bim,
        pa.output_stream(folder / "gwas.tsv") as gwas,
    ):
        bed.write(b"\x6c\x1b\x01")
        for repeat, (chromosome, start) in enumerate(starts):
            signal = directions[rng.integers(len(rows))] * rng.uniform(4, 15) * (repeat % 4 == 0)
            z = directions @ (rng.standard_normal(len(signal), np.float32) + signal)
            # Far above the real rsIDs, which would show that these lie in the wrong places.
            names = pd.Series(10**10 + repeat * SITES + np.arange(len(rows))).astype("str")
            table = pd.DataFrame({"CHR": chromosome, "SNP": "rs" + names, "CM": 0})
            table = table.assign(POS=start + position[rows], A1=first[rows], A2=second[rows])
            bed.write(packed.tobytes())
            bim.write(rows_of(table, False))
            own = rng.binomial(2 * SAMPLES, frequency) / (2 * SAMPLES)
            numbers = {"AF1": own, "BETA": z * error, "SE": error, "P": 2 * ndtr(-np.abs(z))}
            table = table.drop(columns="CM").assign(N=SAMPLES, **pd.DataFrame(numbers, dtype="f4"))
            gwas.write(rows_of(table, repeat == 0))
    print(f"{len(starts) * len(rows):,} variants")


def timed(name: str, *commands: list[object]) -> None:
    started, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    for command in commands:
        subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    print(f"{name}: {time.perf_counter() - started:.0f} s, {cpu:.0f} CPU s")


def time_ldak(program: Path, data: Path, folder: Path, threads: int) -> None:
    """With its recommended settings. Its input is converted first, and that is not timed."""
    with (folder / "gwas.ldak").open("wb") as out:
        chunks = pd.read_csv(folder / "gwas.tsv", sep="\t", chunksize=10**6)
        for number, table in enumerate(chunks):
            table = table.assign(
                Predictor=table["SNP"], n=table["N"], Z=table["BETA"] / table["SE"]
            )
            out.write(rows_of(table[["Predictor", "A1", "A2", "n", "Z"]], number == 0))
    genes = pd.read_csv(data / GENES, sep=r"\s+", header=None, dtype=str)
    genes = genes[genes[1].str.isdigit()].astype({1: int, 2: int}).sort_values([1, 2])
    genes[[0, 1, 2, 3]].to_csv(folder / "genes.ldak", sep=" ", header=False, index=False)
    out, common = folder / "ldak", ["--bfile", folder / "panel", "--max-threads", threads]
    cut = ["--genefile", folder / "genes.ldak", "--gene-buffer", 10_000]
    test = ["--summary", folder / "gwas.ldak", "--power", -0.25, "--allow-ambiguous", "YES"]
    timed(
        "LDAK-GBAT",
        [program, "--cut-genes", out, *common, *cut],
        [program, "--calc-genes-reml", out, *common, *test],
        [program, "--join-genes-reml", out],
    )


def main() -> None:
    from scale.measure import run_locally

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("folder", type=Path, help="the inputs are kept here for later runs")
    parser.add_argument("--chromosomes", default=",".join(map(str, range(1, 23))))
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--ldak", type=Path)
    options = parser.parse_args()
    data, folder = options.data.resolve(), options.folder.resolve()
    if not (folder / "gwas.tsv").exists():
        folder.mkdir(parents=True, exist_ok=True)
        write_inputs(data, folder, options.chromosomes.split(","))
    shutil.rmtree(folder / "run", ignore_errors=True)
    (folder / "run").mkdir()
    inputs = {"summary_statistics": folder / "gwas.tsv", "ld_reference": folder / "panel.bed"}
    found = run_locally(inputs | {"genes": data / GENES}, folder / "run", options.threads)
    print(f"genesift: {found.seconds:.0f} s, {found.cpu_seconds:.0f} CPU s")
    found.stages.to_csv(sys.stdout, sep="\t", float_format="%.3g")
    if options.ldak:
        time_ldak(options.ldak, data, folder, options.threads)


if __name__ == "__main__":
    main()
