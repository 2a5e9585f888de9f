"""Time `fit_grid` on 600 grid points beside adelie and glmnet, and check every solver's answer.

    python benchmarks/solver_speed.py "$GENESIFT_TEST_DATA" [--only TEXT] [--adelie-python PYTHON]

Times are CPU seconds on one thread. The peers have no network, and get standardised signals in
their own layout for free. The exit status is 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

from genesift.arrays import Float32, Float64
from genesift.methods.selection.halves import ExactHalf
from genesift.methods.selection.pilot import choose_lambdas
from genesift.methods.solver import GridFit, Penalty, entry_threshold, fit_grid, solve_grid
from genesift.methods.solver.warm_up import warm_up
from genesift.methods.standardise import standardise
from genesift.methods.trait.response import Family, Response
from solver_data import Data, europeans, mice, simulated

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests"))
from methods.solver.oracles import kkt_violations  # noqa: E402

ADELIE = "adelie==1.1.52"
ALPHAS = np.array([0.01, 0.05, 0.1, 0.3, 0.6, 1.0])
SHALLOW, DEEP = 0.3, 0.05
PIPELINE_MODEL_SIZE = 200


@dataclass(frozen=True)
class Case:
    name: str
    load: Callable[[Path], Data]
    target: float
    """How many times as fast as the faster peer."""
    depths: tuple[float | None, ...] = (SHALLOW, DEEP)
    """The last λ as a share of the first, or None for a half-sample of `genesift run`."""
    family: Family = "binomial"
    with_glmnet: bool = True


def normal(samples: int, genes: int, family: str = "binomial") -> Callable[[Path], Data]:
    return partial(simulated, samples=samples, genes=genes, family=family)


CASES = [
    Case("normal", normal(500, 1_000), 2),
    Case("normal", normal(344, 10_000), 2),
    Case("1000 Genomes", europeans, 2),
    Case("mouse albino", partial(mice, trait="albino"), 2),
    Case("mouse ALP", partial(mice, trait="ALP"), 2),
    Case("normal", normal(5_000, 10_000), 10),
    Case(
        "squared loss", normal(5_000, 10_000, "gaussian"), 5, family="gaussian", with_glmnet=False
    ),
    Case("half-sample", normal(5_000, 18_000), 20, (None,), with_glmnet=False),
]


@dataclass(frozen=True)
class Timing:
    seconds: float
    violation: float
    """The worst violation of the optimality conditions, as a share of λα."""
    complete: bool = True

    def __str__(self) -> str:
        return f"{'' if self.complete else '> '}{self.seconds:.3g} s, {self.violation:.2%}"


def least_seconds(function: Callable[[], Any]) -> tuple[float, Any]:
    """The best of three calls, or of fewer if they are long, and what it returns."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 2:
        start = time.process_time()
        result = function()
        times.append(time.process_time() - start)
    return min(times), result


def time_fit_grid(data: Data, adjacency: Any, **keywords: Any) -> Timing:
    seconds, fit = least_seconds(lambda: fit_grid(data.signals, data.y, adjacency, **keywords))
    return Timing(seconds, kkt_violations(fit, data.signals, data.y, adjacency, **keywords).max())


def pipeline_lambdas(x: Float32, response: Response, penalty: Penalty) -> Float64:
    pilot = ExactHalf(x, response, penalty)
    return choose_lambdas(pilot, response, ALPHAS.tolist(), 100, PIPELINE_MODEL_SIZE)


def time_half_sample(data: Data, x: Float32) -> Timing:
    """As the fit stage calls the solver: standardised signals, and every feature in use."""
    rng = np.random.default_rng(2)
    covariates = rng.standard_normal((len(data.y), 13))
    response = Response(data.y, "binomial", covariates)
    factors = np.exp(-0.12 * rng.standard_normal(len(x)).clip(0, 5))
    penalty = Penalty.build(len(x), data.adjacency, l1_factors=factors, nonnegative=True)
    lambdas = pipeline_lambdas(x, response, penalty)
    seconds, _ = least_seconds(lambda: solve_grid(x, response, penalty, ALPHAS, lambdas))
    keywords = {"alphas": ALPHAS, "lambdas": lambdas, "covariates": covariates}
    keywords |= {"l1_factors": factors, "nonnegative": True}
    fit = fit_grid(data.signals, data.y, data.adjacency, **keywords)
    violations = kkt_violations(fit, data.signals, data.y, data.adjacency, **keywords)
    return Timing(seconds, violations.max())


def time_peer(
    command: list[Any], limit: float, x: Float32, y: Float64, lambdas: Float64, family: Family
) -> Timing:
    """A peer begins no further path once it has used `limit` seconds."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        files = {"x.f32": x, "y.f64": y, "alphas.f64": ALPHAS, "lambdas.f64": lambdas}
        for file, values in files.items():
            values.tofile(folder / file)
        threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        output = subprocess.check_output(
            [*command, folder, str(limit), family], env=os.environ | threads, text=True
        )
        times = [float(seconds) for seconds in output.split()]
        paths = [np.fromfile(folder / f"path{i}.f32", np.float32) for i in range(len(times))]
    rows = np.concatenate(paths, dtype=np.float64).reshape(-1, 1 + len(x))
    # A path that ends early has done less work, and only its own points are checked.
    reached = np.concatenate(
        [
            np.arange(len(path) // (1 + len(x))) + i * lambdas.shape[1]
            for i, path in enumerate(paths)
        ]
    )
    fit = GridFit(sparse.csr_array(rows[:, 1:]), rows[:, 0], rows[:, :0], reached >= 0)
    alphas, strengths = ALPHAS[reached // lambdas.shape[1]], lambdas.reshape(-1, 1)[reached]
    violations = kkt_violations(fit, x.T, y, alphas=alphas, lambdas=strengths, family=family)
    return Timing(sum(times), violations.max(), len(reached) == lambdas.size)


def measure(case: Case, data: Data, depth: float | None, options: argparse.Namespace) -> bool:
    x = standardise(data.signals.T).x
    response = Response(data.y, case.family, np.empty((len(data.y), 0)))
    plain = Penalty.build(len(x))
    if depth is None:
        lambdas = pipeline_lambdas(x, response, plain)
        network, no_network = time_half_sample(data, x), None
    else:
        lambdas = (
            entry_threshold(x, response, plain) * np.geomspace(1, depth, 100) / ALPHAS[:, None]
        )
        grid = {"alphas": ALPHAS, "lambdas": lambdas, "family": case.family}
        network = time_fit_grid(data, data.adjacency, **grid)
        no_network = time_fit_grid(data, None, **grid)

    problem = x, data.y, lambdas, case.family
    adelie = time_peer([options.adelie_python, HERE / "solver_adelie.py"], options.limit, *problem)
    # Only the faster peer counts, so glmnet stops once it is the slower.
    command = ["Rscript", HERE / "solver_glmnet.R"]
    glmnet = time_peer(command, adelie.seconds, *problem) if case.with_glmnet else None
    faster = glmnet if glmnet and glmnet.seconds < adelie.seconds else adelie
    ratio = faster.seconds / network.seconds
    met = ratio >= case.target and network.violation <= 0.01
    cells = [
        f"{case.name}, {len(data.y):,} × {len(x):,}",
        depth or f"{PIPELINE_MODEL_SIZE} genes",
        *(timing or "" for timing in (network, no_network, adelie, glmnet)),
        f"{'' if faster.complete else '> '}{ratio:.1f}×",
        f"{case.target}×{'' if met else ' MISSED'}",
    ]
    print("|", " | ".join(map(str, cells)), "|", flush=True)
    return met


def adelie_environment() -> Path:
    """adelie needs an older numpy than genesift does."""
    folder = Path.home() / ".cache" / "genesift-benchmarks" / ADELIE.replace("==", "-")
    python = folder / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", ADELIE], check=True)
    return python


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder of public test data")
    parser.add_argument("--only", default="", help="run the cases whose names hold this text")
    parser.add_argument("--adelie-python", type=Path, help="default: install adelie in ~/.cache")
    parser.add_argument(
        "--limit", type=float, default=40, help="seconds after which a peer begins no further path"
    )
    options = parser.parse_args()
    options.adelie_python = options.adelie_python or adelie_environment()
    threadpool_limits(1)
    warm_up()
    kernels = {str(library.get("architecture")) for library in threadpool_info()}
    print(f"BLAS kernel: {', '.join(sorted(kernels))}. Load: {os.getloadavg()[0]:.1f}.")
    print("Each cell: CPU time, and the worst violation of optimality as a share of λα.\n")
    print(
        "| Signals | Path to | genesift | without network | adelie | glmnet | Speed-up | Target |"
    )
    print("|---" * 8 + "|")
    met = []
    for case in CASES:
        if options.only in case.name:
            data = case.load(options.data)
            met += [measure(case, data, depth, options) for depth in case.depths]
    print(f"\nLoad: {os.getloadavg()[0]:.1f}.")
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
