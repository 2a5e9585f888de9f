"""Programs that scan the same files, with the same covariates and threads."""

import subprocess
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from genesift.storage.uris import expand
from genesift.work.cohort import read_response
from genesift.work.study import open_study


def _write_people(options: dict[str, Any], work: Path, path: Path) -> list[str]:
    """The run's covariates, its PCs included, and a quantitative trait. Returns the covariates."""
    with open_study(str(next(work.iterdir()))) as (files, _):
        response = read_response(files)
    people = pd.read_csv(options["phenotypes"], sep="\t")[["FID", "IID"]]
    covariates = pd.DataFrame(response.covariates).add_prefix("C")
    assert len(people) == len(covariates)
    trait = response.y + 1e-3 * np.random.default_rng(0).standard_normal(len(people))
    people.join(covariates).assign(y=trait).to_csv(path, sep="\t", index=False)
    return list(covariates)


def _filesets(options: dict[str, Any]) -> list[str]:
    return [file.removesuffix(".bed") for file in expand(options["genotypes"])]


def plink2_seconds(options: dict[str, Any], work: Path, folder: Path, threads: int) -> float:
    """Linear regression of each variant. It takes one fileset, so merging them is not timed."""
    covariates, merged = _write_people(options, work, folder / "people"), folder / "merged"
    stems = _filesets(options)
    with merged.with_suffix(".bed").open("wb") as bed:
        for number, stem in enumerate(stems):
            bed.write(Path(f"{stem}.bed").read_bytes()[3 * bool(number) :])
    merged.with_suffix(".bim").write_text("".join(Path(f"{s}.bim").read_text() for s in stems))
    command = ["plink2", "--bed", f"{merged}.bed", "--bim", f"{merged}.bim"]
    command += ["--fam", f"{stems[0]}.fam", "--pheno", "people", "--pheno-name", "y"]
    command += ["--covar", "people", "--covar-name", *covariates, "--covar-variance-standardize"]
    command += ["--glm", "hide-covar", "--threads", str(threads)]
    times = []
    for _ in range(2):
        started = time.perf_counter()
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - started)
    return min(times)
