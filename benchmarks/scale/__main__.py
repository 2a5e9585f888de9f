"""Time a whole run, from files to report.

    cd benchmarks; python -m scale "$GENESIFT_TEST_DATA" SCRATCH COHORT [--set signals=ows]

The cohort is simulated into the scratch folder on first use. This needs Linux, for /proc.
"""

import argparse
import hashlib
import json
import os
import tempfile
from pathlib import Path

from scale.cohorts import COHORTS, cohort_options
from scale.exact import compare_with_exact
from scale.measure import run_locally, run_with_nextflow
from scale.peer import adelie_seconds
from scale.scans import plink2_seconds

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("data", type=Path, help="the folder of public test data")
parser.add_argument("scratch", type=Path)
parser.add_argument("cohort", choices=COHORTS)
parser.add_argument("--set", action="append", default=[], metavar="OPTION=VALUE")
parser.add_argument("--threads", type=int, default=2)
parser.add_argument("--nextflow", action="store_true", help="run under Nextflow")
parser.add_argument("--peer", type=int, default=0, help="half-samples on which to time adelie")
parser.add_argument("--plink2", action="store_true", help="time its linear scan")
parser.add_argument("--exact", type=int, default=0, help="half-samples to fit exactly as well")
arguments = parser.parse_args()

options = cohort_options(arguments.cohort, arguments.data.resolve(), arguments.scratch.resolve())
options |= dict(pair.split("=", 1) for pair in arguments.set)
with tempfile.TemporaryDirectory(dir=arguments.scratch.resolve()) as folder:
    load = os.getloadavg()[0]
    if arguments.nextflow:
        run = run_with_nextflow(options, Path(folder))
    else:
        run = run_locally(options, Path(folder), arguments.threads)
    record = json.loads((run.outdir / "run.json").read_text())
    print(f"{record['counts']}\nLoad: {load:.1f} before, {os.getloadavg()[0]:.1f} after.\n")
    print("| Stage | Seconds | CPU, s | Peak memory, GB | Asked, GB | Written, MB | TMPDIR, MB |")
    print("|---" * 7 + "|")
    for stage, row in (run.stages / [1, 1, 1e9, 1e9, 1e6, 1e6]).iterrows():
        print("| {} | {:.1f} | {:.1f} | {:.2f} | {:.1f} | {:.0f} | {:.0f} |".format(stage, *row))
    print(f"| all | {run.seconds:.1f} | {run.cpu_seconds:.1f} | | | | |\n")
    print("genes.tsv:", hashlib.sha256((run.outdir / "genes.tsv").read_bytes()).hexdigest()[:12])
    if arguments.plink2:
        scan = plink2_seconds(options, run.work, Path(folder), arguments.threads)
        print(f"plink2 --glm: {scan:.1f} s; we take {run.seconds / scan:.1f}× that.")
    if arguments.exact:
        compare_with_exact(run.work, arguments.exact)
    if arguments.peer:
        each = adelie_seconds(run.work, arguments.peer)
        paths, ours = each * record["settings"]["replicates"], run.seconds * arguments.threads
        print(
            f"adelie: {each:.2f} s a half-sample, {paths:.0f} s in all; that is "
            f"{paths / ours:.1f}× our {ours:.0f} core-seconds, and "
            f"{paths / run.cpu_seconds:.1f}× our CPU time."
        )
