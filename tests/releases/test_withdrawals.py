"""Once a withdrawal has been seen, it holds until it is revoked."""

import random
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest

from genesift.cli.reinstate import reinstate
from genesift.errors import GenesiftError, InputError
from genesift.releases.backlog import analyse_releases
from genesift.releases.manifest import write_manifest
from genesift.releases.options import ReinstateSettings, ReleasesSettings
from genesift.storage.local import LocalFolder
from genesift.storage.uris import open_folder
from genesift.study.list_bundle import lists_in
from support.biobank import Killed, raising


def consent_again(biobank, people):
    (path := biobank.root / "again.txt").write_text(people)
    reinstate(ReinstateSettings(ledger=biobank.ledger, people=path))


def test_a_release_without_a_withdrawal_list_is_not_analysed(biobank):
    folder = biobank.release("v1", seal=False)
    (folder / "withdrawals.txt").rename(folder / "withdrawn.csv")
    write_manifest(open_folder(str(folder)))
    with pytest.raises(GenesiftError, match="v1"):
        biobank.tick()
    assert biobank.analysed == []
    assert "withdrawals.txt does not exist" in biobank.said[-1]
    assert biobank.tick(withdrawals="withdrawn.csv") == ["v1"]


def test_an_earlier_list_is_found_under_the_name_that_it_had(biobank):
    biobank.release("v1", withdrawn="A")
    biobank.tick()
    folder = biobank.release("v2", seal=False)
    (folder / "withdrawals.txt").rename(folder / "gone.csv")
    write_manifest(open_folder(str(folder)))
    assert biobank.tick(withdrawals="gone.csv") == ["v2"]
    assert biobank.left_out["v2"] == {"A"}


def test_a_withdrawal_outlasts_its_releases_failure_and_deletion(biobank):
    folder = biobank.release("r2", withdrawn="PERSON1\nPERSON2\nPERSON3\n")
    biobank.trouble["r2"] = raising(InputError("bad"))
    with pytest.raises(GenesiftError, match=r"failed: r2\.$"):
        biobank.tick()
    shutil.rmtree(folder)
    shutil.rmtree(biobank.root / "outdir/r2")
    biobank.release("r3", withdrawn="PERSON1\n")
    assert biobank.tick() == ["r3"]
    assert biobank.left_out["r3"] == {"PERSON1", "PERSON2", "PERSON3"}
    published = [path for path in (biobank.root / "outdir").rglob("*") if path.is_file()]
    assert not any(b"PERSON" in path.read_bytes() for path in published)
    assert "PERSON" not in "".join(biobank.said)
    assert Path(biobank.ledger).stat().st_mode & 0o077 == 0


def test_it_holds_for_an_older_release_that_is_analysed_later(biobank):
    biobank.release("Nov2026", withdrawn="A")
    biobank.release("Feb2027", withdrawn="B", seal=False)
    biobank.release("May2027")
    biobank.trouble["Nov2026"] = lambda: biobank.release("meanwhile", withdrawn="C", seal=False)
    biobank.tick()
    assert biobank.left_out == {"Nov2026": {"A", "B"}, "May2027": {"A", "B", "C"}}


@pytest.mark.parametrize("start", ["ID1\nID2", "ID1\nID2\0\0"])
def test_an_id_that_an_upload_cut_short_withdraws_nobody(biobank, start):
    biobank.release("v1", withdrawn=start, seal=False)
    biobank.tick()
    biobank.release("v1", withdrawn="ID1\nID23")
    biobank.tick()
    assert biobank.left_out["v1"] == {"ID1", "ID23"}
    biobank.release("v1", withdrawn="ID1\nID234")
    biobank.tick()
    assert biobank.left_out["v1"] == {"ID1", "ID23", "ID234"}


def test_only_an_explicit_step_revokes_and_a_later_list_withdraws_again(biobank):
    shared = biobank.root / "withdrawn.txt"

    def left_out(name, listed):
        shared.write_text(listed)
        biobank.release(name)
        assert biobank.tick(withdrawals=shared) == [name]
        return biobank.left_out[name]

    assert left_out("v1", "A\nB\n") == left_out("v2", "") == {"A", "B"}
    consent_again(biobank, "A\n")
    assert left_out("v3", "") == {"B"}
    assert left_out("v4", "A\nB\n") == {"A", "B"}
    consent_again(biobank, "A\n")
    assert left_out("v5", "A\nB\n") == left_out("v6", "") == {"A", "B"}
    with pytest.raises(InputError, match="lists nobody"):
        consent_again(biobank, "")
    with pytest.raises(InputError, match="holds no withdrawals"):
        reinstate(ReinstateSettings(ledger=biobank.root / "typo", people=shared))


@pytest.mark.parametrize("lost", ["", "lists"])
def test_a_lost_ledger_is_made_again_or_else_stops_every_analysis(biobank, lost):
    first = biobank.release("v1", withdrawn="A")
    biobank.tick()
    shutil.rmtree(ledger := Path(biobank.ledger, lost))
    biobank.release("v2")
    assert biobank.tick() == ["v2"] and biobank.left_out["v2"] == {"A"}

    shutil.rmtree(first)
    backup = ledger.rename(biobank.root / "backup")
    biobank.release("v3")
    for _ in range(2):
        with pytest.raises(GenesiftError, match="v3"):
            biobank.tick()
        assert biobank.analysed == [] and "v1/withdrawals.txt are no longer" in biobank.said[-1]
    shutil.copytree(backup, ledger, dirs_exist_ok=True)
    assert biobank.tick() == ["v3"] and biobank.left_out["v3"] == {"A"}


@pytest.mark.parametrize("option", ["workdir", "outdir", "releases"])
def test_the_ledger_is_found_when_a_place_changes(biobank, option):
    folder = biobank.release("v1", withdrawn="A")
    biobank.tick()
    shutil.rmtree(folder)
    biobank.release("v2")
    shutil.copytree(biobank.root / "releases", biobank.root / "other/releases")
    assert biobank.tick(**{option: biobank.root / "other" / option}) == ["v2"]
    assert biobank.left_out["v2"] == {"A"}


def test_the_ledger_may_not_lie_among_the_results(biobank):
    biobank.release("v1", withdrawn="A")
    inside = {"workdir": biobank.root / "outdir/work"}
    with pytest.raises(InputError, match="may not lie in --outdir"):
        biobank.tick(**inside)
    assert biobank.tick(**inside, ledger=biobank.root / "outdir2") == ["v1"]


class History:
    """Random events, and the people whom a correct scheduler must by now know to leave out."""

    def __init__(self, biobank, seed, monkeypatch):
        self.biobank, self.rng, self.monkeypatch = biobank, random.Random(seed), monkeypatch
        self.numbers, self.seen, self.ever, self.analyses = count(), set(), set(), 0
        self.is_ledger_wiped = False
        (biobank.root / "releases").mkdir()

    def folders(self):
        return sorted((self.biobank.root / "releases").iterdir())

    def listed(self):
        return {p for f in self.folders() for p in (f / "withdrawals.txt").read_text().split()}

    def name(self):
        return f"{self.rng.choice(['Nov', 'Feb', 'v', 'z'])}{self.rng.randrange(9)}"

    def arrive(self):
        """A name may be used again, with a list that forgets anyone."""
        people = self.rng.sample(sorted(self.ever), self.rng.randint(0, min(2, len(self.ever))))
        people += [f"P{next(self.numbers)}" for _ in range(self.rng.randrange(3))]
        self.ever.update(people)
        text = "".join(f"{person}\n" for person in people)
        self.biobank.release(self.name(), withdrawn=text, seal=self.rng.random() < 0.8)

    def on_one(self, action):
        if folders := self.folders():
            action(self.rng.choice(folders))

    def delete(self):
        self.on_one(shutil.rmtree)

    def rename(self):
        if not (new := self.biobank.root / "releases" / self.name()).exists():
            self.on_one(lambda folder: folder.rename(new))

    def delete_results(self):
        self.on_one(lambda f: shutil.rmtree(self.biobank.root / "outdir" / f.name, True))

    def wipe_workdir(self):
        self.is_ledger_wiped = True
        shutil.rmtree(self.biobank.root / "workdir", ignore_errors=True)

    def tick(self, calm=False):
        biobank, rng, due = self.biobank, self.rng, self.seen | self.listed()
        troubles = [] if calm else rng.sample(self.folders(), min(2, len(self.folders())))
        errors = [InputError("bad"), Killed(), ZeroDivisionError()]
        biobank.trouble = {
            f.name: raising(rng.choice(errors)) for f in troubles[: rng.randrange(3)]
        }
        writes, last = count(), -1 if calm or rng.random() < 0.6 else rng.randrange(25)
        rename, was_killed = LocalFolder._rename, True

        def rename_or_die(*arguments):
            if next(writes) == last:
                raise Killed
            rename(*arguments)

        with self.monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(LocalFolder, "_rename", rename_or_die)
            with suppress(GenesiftError):
                biobank.tick()
            was_killed = False
        for name in biobank.analysed:
            assert due <= biobank.left_out[name] <= self.ever
        self.analyses += len(biobank.analysed)
        # A run that is killed at its very start has seen nothing.
        if biobank.analysed or not was_killed:
            self.seen = due
        if not was_killed:
            assert set(biobank.work_folders()) <= {folder.name for folder in self.folders()}


@pytest.mark.parametrize("seed", range(12))
def test_no_history_brings_anyone_back(biobank, monkeypatch, seed):
    monkeypatch.setattr("genesift.storage.local._flush", lambda _: None)
    history = History(biobank, seed, monkeypatch)
    events = [history.arrive, history.tick] * 3
    events += [history.delete, history.rename, history.delete_results]
    for step in range(40):
        history.rng.choice(events + [history.wipe_workdir] * (step > 25 and seed % 2))()
    biobank.release("last")
    history.tick(calm=True)
    assert history.seen and history.analyses
    assert (biobank.root / "outdir/last/run.json").exists() or history.is_ledger_wiped


@pytest.mark.parametrize("named", [None, "gone.txt", "/shared/gone.txt"])
def test_an_ld_reference_loses_those_on_the_releases_own_list(biobank, named):
    """As in a study of people, no reinstatement undoes it, and a list that is named must exist."""
    biobank.release("v1", withdrawn="a")
    options = {"summary_statistics": "ranks", "ld_reference": "chr1.bed", "withdrawals": named}
    options |= {name: biobank.root / name for name in ("releases", "outdir", "workdir")}
    said, left_out = [], []

    def drive(run):
        left_out[:] = [
            (path.read_text(), entry.reinstates) for path, entry in lists_in(Path(run.withdrawals))
        ]
        raise InputError("Far enough.")

    def tick():
        with pytest.raises(GenesiftError):
            analyse_releases(ReleasesSettings.parse(options), drive, said.append)

    tick()
    if named:
        assert not left_out and "gone.txt does not exist" in said[-1]
        return
    consent_again(biobank, "a")
    tick()
    assert left_out == [("a", True), ("a", False)]
