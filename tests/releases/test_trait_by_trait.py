"""Releases of several traits."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from genesift import open_result
from genesift.drivers import local
from genesift.drivers.traits import run_one_or_several
from genesift.errors import GenesiftError, StorageError
from genesift.releases.backlog import analyse_releases
from genesift.releases.manifest import write_manifest
from genesift.releases.options import ReleasesSettings
from genesift.storage.uris import open_folder
from support.nextflow import profile_options

TABLE = pd.read_table(profile_options()["phenotypes"])
SIGNAL, NOISE, BAD = TABLE["trait"], TABLE.index % 11, ["secret-a", "secret-b", "secret-c"] * 100


class Cohort:
    def __init__(self, root):
        self.root, self.out, self.said = root, root / "outdir", []

    def release(self, name, withdrawn=(), **traits):
        (folder := self.root / "releases" / name).mkdir(parents=True)
        TABLE[["IID"]].assign(**traits).to_csv(folder / "traits.tsv", sep="\t", index=False)
        (folder / "withdrawals.txt").write_text("\n".join(TABLE["IID"][list(withdrawn)]))
        write_manifest(open_folder(str(folder)))

    def tick(self, trait, driver=run_one_or_several, **more):
        options = {name: profile_options()[name] for name in ("genotypes", "genes")}
        options |= {name: self.root / name for name in ("releases", "outdir", "workdir")}
        options |= {"phenotypes": "traits.tsv", "trait": trait, "replicates": 0, "threads": 1}
        self.said.clear()
        analyse_releases(ReleasesSettings.parse(options | more), driver, self.said.append)

    def changes(self, name):
        return json.loads((self.out / name / "all_changes.json").read_text())

    def samples(self, place):
        return open_result(self.out / place).run["counts"]["samples"]


@pytest.fixture
def cohort(tmp_path):
    return Cohort(tmp_path)


def test_traits_come_and_go_and_withdrawals_hold_for_all(cohort):
    cohort.release("v1", [0, 1], A=SIGNAL)
    cohort.tick("a")
    cohort.release("v2", [2], b=NOISE, c=BAD)
    cohort.release("v3", A=NOISE, b=SIGNAL)
    with pytest.raises(GenesiftError, match=r"will not be tried again, in: v2\.$"):
        cohort.tick("a,b,c", unknown_codes="c=99")
    assert "v2: analysing. It lacks a." in cohort.said
    assert [cohort.samples(place) for place in ("v2/b", "v3/A", "v3/b")] == [297] * 3

    lists = [cohort.changes("v2")[f"{kind}_traits"] for kind in ("new", "gone", "failed")]
    assert lists == [["b"], ["a"], ["c"]] and cohort.changes("v2")["traits"] == {}
    genes = {place: open_result(cohort.out / place).ranking for place in ("v1", "v3/b")}
    was, now = (set(table["gene"][table["selected"]]) for table in genes.values())
    a, b = cohort.changes("v3")["traits"].values()
    assert was and (a["previous_release"], set(a["lost"])) == ("v1", was)
    assert now and (b["previous_release"], set(b["gained"])) == ("v2", now)
    assert json.loads((cohort.out / "v3/b/changes.json").read_text()) == b
    table = pd.read_table(cohort.out / "v3/all_changes.tsv")
    assert set(table.query("trait == 'b' and change == 'gained'")["gene"]) == now
    assert not list(cohort.root.glob("workdir/release-*"))
    for file in filter(Path.is_file, cohort.out.rglob("*")):
        assert b"secret" not in file.read_bytes() and b"P00000" not in file.read_bytes(), file

    cohort.tick("a,b,c", driver=None, unknown_codes="c=99")
    assert cohort.said[1:] == ["v2: already analysed but for c.", "v3: already analysed."]


def test_a_trait_is_tried_again_and_never_from_before_a_withdrawal(cohort, monkeypatch):
    original = local.run_stages

    def disk_fails_for_b(study, *arguments):
        if study.trait == "b":
            raise StorageError("No disk.")
        original(study, *arguments)

    def stop(_):
        raise GenesiftError("Nextflow ended with status 1.")

    cohort.release("v1", a=SIGNAL, b=NOISE)
    monkeypatch.setattr(local, "run_stages", disk_fails_for_b)
    with pytest.raises(GenesiftError, match=r"try again what failed: v1\.$"):
        cohort.tick("*")
    assert cohort.samples("v1/a") == 300 and not (cohort.out / "v1/b").exists()

    monkeypatch.undo()
    shutil.rmtree(cohort.out / "v1")
    (cohort.root / "releases/v2").mkdir()
    (cohort.root / "releases/v2/withdrawals.txt").write_text(TABLE["IID"][0])
    with pytest.raises(GenesiftError, match=r"try again what failed: v1\.$"):
        cohort.tick("*", stop)
    assert not (cohort.out / "v1/a").exists()
    cohort.tick("*")
    assert cohort.samples("v1/a") == cohort.samples("v1/b") == 299
