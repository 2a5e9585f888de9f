"""What the command line makes of its arguments, and what it says."""

import json
import os
import signal
import subprocess

import pandas as pd
import pytest
from click.testing import CliRunner

from genesift import InputError, select_genes
from genesift.cli import commands
from genesift.cli.options import settings_command
from genesift.settings import RunSettings
from genesift.simulate.demo import SMALL_DEMO
from genesift.simulate.files import write_cohort
from genesift.simulate.realistic import realistic_cohort
from support.runs import completed, ending, started, wait_for, write_study

STUDY = {"genotypes": "g.bed", "genes": "g", "phenotypes": "p", "trait": "y"}


def parsed(*arguments):
    given = [f"--{name}={value}" for name, value in STUDY.items()]
    command = settings_command(RunSettings, (seen := []).append)
    command.main([*given, *arguments], standalone_mode=False)
    return seen[0]


def said(*arguments):
    return CliRunner().invoke(commands, arguments, catch_exceptions=False).output


def test_repeated_lists_are_joined_and_the_last_number_wins():
    line = (
        "--covariates age --covariates sex,age --seed 2 --seed 3 --outdir o --outdir o --keep-work"
    )
    settings = parsed(*line.split())
    assert (settings.covariates, settings.seed, settings.keep_work) == (("age", "sex"), 3, True)


def test_flags_override_the_settings_file(tmp_path):
    (path := tmp_path / "s.json").write_text(
        '{"outdir": "o", "covariates": "a", "keep_work": true}'
    )
    settings = parsed("--settings", str(path), "--covariates", "b")
    assert (settings.outdir, settings.covariates, settings.keep_work) == ("o", ("b",), True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--remove a --remove b", r"--remove is given 2 times \(a, b\)"),
        ("--phenotypes q", "--phenotypes is given 2 times"),
        ("--settings a --settings b", "--settings is given 2 times"),
        ("--covariates age sex", "No option takes sex.*quotes.*commas"),
        ("--outdir=", "--outdir is empty"),
        ("--withdrawals=", "--withdrawals is empty"),
        ("--settings nope.json", r"^--settings nope.json is not an existing file\.$"),
        ("--window 10kb", "--window 10kb: give a whole number, in digits alone. Bases"),
        ("--fdr 5%", "--fdr 5%: give a number"),
        ("--fdr 5", "--fdr 5: it must be less than 1"),
        ("--alphas=", "--alphas takes a value"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(InputError, match=message):
        parsed(*arguments.split())


@pytest.mark.parametrize("option", ["genotypes", "trait"])
def test_a_table_in_place_of_a_value_is_not_printed(option):
    with pytest.raises(InputError, match=f"--{option} cannot be of the type DataFrame") as error:
        select_genes(**STUDY | {option: pd.DataFrame({"IID": ["PERSON1"]})})
    assert "PERSON1" not in str(error.value)
    assert ("Give a path" in str(error.value)) == (option == "genotypes")


def test_help_sets_the_stages_apart_and_cuts_nothing():
    for_users, stages = said("--help").split("Stages of the pipeline")
    assert "\n  run " in for_users and "\n  tally " in for_users and "\n  fit " in stages
    assert "..." not in for_users.split("Commands:")[1] + stages
    assert "..." not in said("study", "--help").split("Commands:")[1]


def test_tally_refuses_a_count_that_cannot_be_met(tmp_path):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "run.json").write_text("{}")
    with pytest.raises(InputError, match=r"--at-least 20 can never be met.* 2 results"):
        said("tally", f"--results={tmp_path}/*", "--at-least=20", f"--outdir={tmp_path}/tally")


def test_check_prints_no_empty_heading(tmp_path):
    options = write_cohort(realistic_cohort(SMALL_DEMO), str(tmp_path)) | {"covariates": "age"}
    output = completed("check", options)
    assert "Covariates: age\n" in output and "Would leave out" not in output


@pytest.fixture
def interruptible():
    """A background job ignores SIGINT, and so would the processes that it starts."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_then_a_resumed_run_that_shows_its_model_and_idle_lists(tmp_path):
    (nobody := tmp_path / "list.txt").write_text("STRANGER\n")
    options = write_study(tmp_path / "inputs") | {"replicates": 60, "shard_size": 1, "threads": 2}
    options |= {"withdrawals": nobody, "remove_sites": nobody}
    options |= {"outdir": tmp_path / "out", "workdir": tmp_path / "work"}
    with started("run", options) as process:
        wait_for(lambda: list(tmp_path.glob("work/*/counts.*")), process)
        os.killpg(process.pid, signal.SIGINT)
        code, output = ending(process)
    assert code == 130
    assert "same command to resume" in output and f"{tmp_path}/work; they hold" in output

    output = completed("run", options | {"threads": 1})
    assert "Trait: trait (binomial loss)\nCovariates: age, sex\n" in output
    assert "\nGenotype PCs: 0\n" in output
    notes = " ".join(json.loads((tmp_path / "out/run.json").read_text())["notes"])
    for text in (output, notes, (tmp_path / "out/report.html").read_text()):
        assert "--withdrawals left nobody out" in text and "--remove-sites left nothing out" in text
        assert "STRANGER" not in text


@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_during_the_first_imports_prints_nothing(tmp_path):
    (tmp_path / "click.py").write_text("import signal; signal.raise_signal(signal.SIGINT)")
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    ended = subprocess.run(["genesift", "--help"], env=environment, capture_output=True)
    assert (ended.returncode, ended.stderr) == (-signal.SIGINT, b"")
