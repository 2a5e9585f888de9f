"""Several traits: their jobs one by one, each with only the files that it needs, and Nextflow."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from genesift.drivers.traits import run_one_or_several
from genesift.errors import GenesiftError, InputChangedError, TraitsError
from genesift.results.publish import is_published
from genesift.results.traits import folder_names, read_index
from genesift.settings import RunSettings
from genesift.stages import extract, fit, run_stage
from genesift.stages.traits.jobs import ingest_jobs, work_folder
from genesift.storage.uris import open_folder
from support.nextflow import profile_options, run_nextflow

ODD = "$(touch injected) <b>é"
GOOD = ["trait", ODD]
QUICK = {"replicates": 4, "lambdas": 5, "signals": "ows"}


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    table = pd.read_table(profile_options()["phenotypes"])
    table["bad"] = ["secret-a", "secret-b", "secret-c"] * 100
    table[ODD] = (table["trait"] + table.index % 7 / 9).mask(table.index % 9 == 4)
    table.to_csv(path := tmp_path_factory.mktemp("traits") / "traits.tsv", sep="\t", index=False)
    return profile_options() | QUICK | {"phenotypes": str(path), "trait": "*"}


@pytest.fixture(scope="module")
def expected(options, tmp_path_factory):
    folder = tmp_path_factory.mktemp("local")
    places = {"outdir": folder / "out", "workdir": folder / "work", "threads": 1}
    with pytest.raises(TraitsError, match="1 of 3 traits failed"):
        run_one_or_several(RunSettings.parse(options | places))
    return folder / "out"


def contents(outdir):
    """Without the two files of each trait that record the inputs' paths and the timings."""
    files = {str(p.relative_to(outdir)): p for p in outdir.rglob("*") if p.is_file()}
    return {
        name: None if name.endswith(("run.json", "report.html")) else path.read_bytes()
        for name, path in files.items()
        if not name.startswith("pipeline_info")
    }


def exit_codes(outdir):
    return {entry.trait: entry.exit_code for entry in read_index(open_folder(str(outdir)))}


def schedule(options, folder, lost=lambda stage, job: False):
    """What lib/Study.groovy does. Returns the message that the run ends with."""
    made = {}

    def run(stage, settings, needs=()):
        (work := folder / f"task{len(list(folder.iterdir()))}").mkdir()
        for name in filter(made.get, needs):
            (work / name).parent.mkdir(parents=True, exist_ok=True)
            (work / name).symlink_to(made[name])
        run_stage(stage, settings | {"work": work})
        own = (path for path in work.rglob("*") if path.is_file() and not path.is_symlink())
        made.update({str(path.relative_to(work)): path for path in own})

    run("prepare", options | {"outdir": folder / "out"})
    study = options | {"fingerprints": json.loads(made["fingerprints.json"].read_text())}
    run("survey", options)
    for stage in ("ingest", "extract", "plan", "fit", "reduce", "report"):
        lists = [json.loads(made[name].read_text()) for name in made if name.startswith("tasks.")]
        for job in (job for listed in lists for job in listed.get(stage, [])):
            if not lost(stage, job):
                own = {"ingest": study | {"extract_tasks": 1}}.get(stage, {})
                run("traits", {"stage": stage, "job": job, "options": own}, job["needs"])
                assert made.keys() >= set(job["makes"])
    results = [name for name in made if re.match(r"[^/]+/results/|outcome\.", name)]
    with pytest.raises(GenesiftError) as end:
        run("publish", study | {"outdir": folder / "out"}, results)
    return end.value


def test_the_jobs_read_together_and_give_the_folder_of_genesift_run(
    options, expected, tmp_path, monkeypatch
):
    monkeypatch.delattr(extract, "run")
    error = schedule(options, tmp_path)
    assert error.exit_code == 2 and str(error).startswith("1 of 3 traits failed.\nbad: ")
    assert contents(tmp_path / "out") == contents(expected)


def test_a_fault_in_a_later_stage_costs_only_its_trait(options, tmp_path, monkeypatch):
    original = fit.run

    def faulty(own):
        assert work_folder(ODD) not in own.work, "The cause."
        original(own)

    monkeypatch.setattr(fit, "run", faulty)
    error = schedule(options, tmp_path)
    assert error.exit_code == 70 and "The cause." in str(error)
    assert exit_codes(tmp_path / "out") == {"trait": 0, "bad": 2, ODD: 70}


@pytest.mark.parametrize("stage", ["ingest", "fit"])
def test_a_task_that_is_lost_for_good_is_no_success(options, tmp_path, stage):
    error = schedule(options, tmp_path, lambda at, job: at == stage and ODD in job["traits"])
    assert error.exit_code == 1 and "Run again with -resume" in str(error)
    codes = {} if stage == "ingest" else {"trait": 0, "bad": 2, ODD: 104}
    assert exit_codes(tmp_path / "out") == codes


def test_a_changed_input_stops_every_trait(options, tmp_path):
    own = options | {"fingerprints": {options["phenotypes"]: "sha256:0"}}
    (job,) = ingest_jobs(GOOD, 1)
    with pytest.raises(InputChangedError):
        run_stage("traits", {"work": tmp_path, "stage": "ingest", "job": job, "options": own})


def test_many_traits_are_shared_evenly_among_ingests():
    traits = [f"t{number}" for number in range(35)]
    jobs = ingest_jobs(traits, 900)
    assert [(len(job.traits), job.memory_mb) for job in jobs] == [(11, 900), (12, 900), (12, 900)]
    assert [trait for job in jobs for trait in job.traits] == traits


@pytest.mark.system
def test_nextflow_outlives_a_lost_task_and_resumes_to_the_same_folder(options, expected, tmp_path):
    arguments = [part for name, value in options.items() for part in (f"--{name}", value)]
    arguments += ["--shard_size", 100]
    script = "job.name =~ /^trait/ ? 'exit 137' : ''"
    kill = "process { withName: REPORT { beforeScript = { " + script + " } } }"
    env = {"LC_ALL": "C.UTF-8"}
    first = run_nextflow(tmp_path, *arguments, config=kill, env=env, check=False)
    assert first.exit_code != 0 and "2 of 3 traits failed" in first.output, first.output
    assert exit_codes(first.outdir) == {"trait": 104, "bad": 2, ODD: 0}
    assert len(first.tasks_of("INGEST")) == 1
    assert all("+1." in task["name"] for task in first.tasks_of("EXTRACT"))

    # Other cores for ingest are no reason to run it again.
    one_core = "process { withName: INGEST { cpus = 1 } }"
    run = run_nextflow(tmp_path, *arguments, "-resume", config=one_core, env=env, check=False)
    assert run.exit_code != 0 and "1 of 3 traits failed" in run.output and "secret-a" in run.output
    redone = [task["name"].split(":")[1] for task in run.tasks if task["status"] != "CACHED"]
    assert [name.split()[0] for name in redone] == ["PREPARE", "SURVEY", "REPORT", "PUBLISH"]
    found = {name: file for name, file in contents(run.outdir).items() if "previous/" not in name}
    assert found == contents(expected)
    for folder in ("", *folder_names(GOOD).values()):
        assert is_published(open_folder(str(run.outdir / folder)))
    for file in filter(Path.is_file, run.outdir.rglob("*")):
        assert b"secret-a" not in file.read_bytes(), file
    assert not list(tmp_path.rglob("injected"))
