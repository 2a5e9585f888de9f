"""The images, and the test profile with every task in one."""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd
import pytest
from bed_reader import open_bed

from genesift.version import code_checksum
from support.containers import BLAS_VARIABLES, podman, run_in_image
from support.nextflow import PROJECT, profile_options, run_nextflow, tables

pytestmark = [pytest.mark.system, pytest.mark.xdist_group("containers")]

# The profiles run a task as whoever started Nextflow. In CI that is root, so name someone else.
USER = os.geteuid() or 12345
COMPILER = {"numba"}
READERS = {"numba", "bed_reader", "bgen", "boto3", "cyvcf2", "pgenlib", "python_calamine"}
FIGURES = {"jinja2", "matplotlib", "networkx"}
DRIVER = {"rich"}
UNCACHED_KERNELS = """
import importlib, pkgutil, pathlib, genesift, numba
for found in pkgutil.walk_packages(genesift.__path__, "genesift."):
    if found.name != "genesift.__main__":
        for name, kernel in vars(importlib.import_module(found.name)).items():
            if numba.extending.is_jitted(kernel) and kernel.targetoptions.get("inline") != "always":
                folder = pathlib.Path(kernel.stats.cache_path or "/none")
                if not any(folder.glob(f"*.{kernel.__name__}-*.nbi")):
                    print(found.name, name)
"""


@pytest.fixture
def folder():
    """A launch folder that the tasks' user can reach, with the test profile's inputs."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        shutil.copytree(PROJECT / "conf/test", Path(name, "inputs"), copy_function=shutil.copyfile)
        Path(name, "inputs").chmod(0o755)
        yield Path(name)


@pytest.fixture
def docker_host(folder):
    """A Docker API on a socket of our own, served by podman, for the real Docker client."""
    socket = folder / "docker.sock"
    with subprocess.Popen(
        ["podman", "system", "service", "--time=0", f"unix://{socket}"]
    ) as service:
        while not socket.exists() and service.poll() is None:
            time.sleep(0.1)
        yield f"unix://{socket}"
        service.terminate()


def run_in_containers(engine, folder, config="", env=None, study=None):
    """The run, and what the engine says of the container of each of its tasks.

    Without a `study`, it is the test profile's.
    """
    label = f"genesift-test={folder.name}"
    config += f"""
        process.containerOptions = '--user {USER}:{USER} --read-only --label {label}'
        env.TMPDIR = '/dev/shm'
        env.HOME = '/dev/shm'
        {engine}.remove = false
        {engine}.envWhitelist = '{",".join(BLAS_VARIABLES)}'
        env.NUMBA_DEBUG_CACHE = '1'
    """
    arguments = ["--registry", "localhost", "--shard_size", 45]
    for name, value in (study or profile_options()).items():
        arguments += [f"--{name}", str(value).replace(f"{PROJECT}/conf/test", "inputs")]
    listing = ("ps", "--all", "--quiet", "--filter", f"label={label}")
    try:
        run = run_nextflow(folder, *arguments, profile=engine, config=config, env=env, umask=0)
        return run, json.loads(podman("inspect", *podman(*listing).split()))
    finally:
        for container in podman(*listing).split():
            podman("rm", "--force", container)


def assert_every_task_was_confined(run, containers, images):
    assert sorted(container["ImageName"] for container in containers) == sorted(
        task["container"] for task in run.tasks
    )
    assert {task["container"] for task in run.tasks} == set(images.values()) - {images["all"]}
    assert {container["HostConfig"]["NetworkMode"] for container in containers} == {"none"}
    made = [path for task in run.tasks for path in Path(task["workdir"]).glob("*.arrow")]
    assert {path.stat().st_uid for path in made} == {USER}
    assert {path.stat().st_uid for path in run.outdir.glob("*.tsv")} == {USER}


def assert_no_task_compiled(run):
    logs = "".join(Path(task["workdir"], ".command.out").read_text() for task in run.tasks)
    assert "[cache] data loaded" in logs
    assert [line for line in logs.splitlines() if "[cache] data saved" in line] == []


def test_the_image_agrees_with_this_machine_but_for_the_last_digit(image_reference, reference):
    for name in tables(reference):
        ours, theirs = (pd.read_table(outdir / name) for outdir in (image_reference, reference))
        # These count fits, and a last digit can tip one.
        one_half_sample = 1.01 / int(profile_options()["replicates"])
        for column, step in ("score", 1e-3), ("selection_probability", one_half_sample):
            if column in ours:
                pd.testing.assert_series_equal(ours.pop(column), theirs.pop(column), atol=step)
        pd.testing.assert_frame_equal(ours, theirs, rtol=1e-4, atol=1e-6)


def gene_results(folder, result):
    for name in ("genes.tsv", "loci.tsv"):
        shutil.copy(result / name, folder)
    return {"gene_results": folder / "genes.tsv", "lead_variants": folder / "loci.tsv"}


def summary_statistics(folder, _):
    """The test cohort's own, in five files of one name, each beside an index."""
    bed = open_bed(profile_options()["genotypes"])
    trait = pd.read_table(profile_options()["phenotypes"], index_col="IID")["trait"][bed.iid]
    r = pd.DataFrame(bed.read(), trait.index).corrwith(trait)
    place = {"SNP": bed.sid, "CHR": bed.chromosome, "POS": bed.bp_position}
    table = pd.DataFrame(place | {"A1": bed.allele_1, "A2": bed.allele_2, "N": len(trait)})
    table["Z"] = r * len(trait) ** 0.5
    for number, part in table.groupby(5 * table.index // len(table)):
        (folder / f"part{number}").mkdir()
        part.to_csv(folder / f"part{number}/gwas.tsv", sep="\t", index=False)
        (folder / f"part{number}/gwas.tsv.tbi").touch()
    prefix = profile_options()["genotypes"].removesuffix(".bed")
    return {"summary_statistics": folder / "part*/gwas*", "ld_reference": prefix}


@pytest.mark.parametrize(("way_in", "extracts"), [(gene_results, 0), (summary_statistics, 2)])
def test_a_study_without_people_gives_the_same_tables(
    images, image_reference, folder, tmp_path, way_in, extracts
):
    shared = ("genes", "network", "gene_sets", "known_genes")
    study = way_in(folder / "inputs", image_reference) | {
        key: profile_options()[key] for key in shared
    }

    run, _ = run_in_containers("podman", folder, study=study)

    ours, theirs = (
        {path.name: path.read_text() for path in outdir.glob("*.tsv")}
        for outdir in (run.outdir, run_in_image(images, tmp_path, study, folder))
    )
    assert ours == theirs and "SIM0104" in ours["loci.tsv"]
    assert (len(run.tasks_of("EXTRACT")), run.tasks_of("FIT")) == (extracts, [])
    if extracts:
        assert_no_task_compiled(run)


def test_podman_gives_the_same_tables_after_a_task_runs_out_of_memory(
    images, image_reference, folder
):
    too_little = "process { withName: PLAN { memory = { task.attempt == 1 ? 24.MB : 1.GB } } }"
    run, containers = run_in_containers("podman", folder, too_little)
    assert tables(run.outdir) == tables(image_reference)
    assert_every_task_was_confined(run, containers, images)
    # CI's podman has no network by default, so also check that the profile asks for none.
    assert all("--network none" in " ".join(one["Config"]["CreateCommand"]) for one in containers)
    assert [task["exit"] for task in run.tasks_of("PLAN")] == ["137", "0"]
    assert_no_task_compiled(run)


def test_docker_gives_the_same_tables(images, image_reference, folder, docker_host):
    run, containers = run_in_containers("docker", folder, env={"DOCKER_HOST": docker_host})
    assert tables(run.outdir) == tables(image_reference)
    assert_every_task_was_confined(run, containers, images)


@pytest.mark.parametrize(
    ("stage", "extras"),
    [
        ("ingest", READERS | {"jinja2"}),
        ("extract", READERS | {"jinja2"}),
        ("plan", COMPILER),
        ("fit", COMPILER),
        ("reduce", COMPILER),
        ("report", FIGURES),
        ("all", READERS | FIGURES | DRIVER),
    ],
)
def test_an_image_has_this_code_only_its_own_libraries_and_no_root(images, stage, extras):
    script = f"""
import importlib.util, json, os, genesift.version
found = [name for name in {READERS | FIGURES | DRIVER} if importlib.util.find_spec(name)]
print(json.dumps([found, genesift.version.code_checksum(), os.getuid(), os.access(".", os.W_OK)]))
"""
    found, code, user, writable = json.loads(
        podman("run", "--rm", images[stage], "python", "-c", script)
    )
    assert (set(found), code, user, writable) == (extras, code_checksum(), 10001, True)


def test_the_libraries_are_the_locked_ones(images):
    installed = podman("run", "--rm", images["all"], "pip", "freeze", "--exclude", "genesift")
    lock = (PROJECT / "requirements/run.txt").read_text()
    locked = {line.split()[0] for line in lock.splitlines()}
    assert set(installed.lower().replace("_", "-").split()) <= locked


def test_every_kernel_is_in_the_built_in_cache(images):
    uncached = podman("run", "--rm", "--read-only", images["all"], "python", "-c", UNCACHED_KERNELS)
    assert uncached == "", "containers/warm_up.py must run these"
