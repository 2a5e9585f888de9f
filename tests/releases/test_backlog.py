"""The scheduler's decisions."""

import json
import os
import shutil
from datetime import datetime

import pytest

from genesift.errors import GenesiftError, InputError, UnforeseenError
from genesift.releases.options import SealSettings
from support.biobank import Biobank, Killed, raising


def test_each_release_is_analysed_once_with_its_own_files(biobank):
    for name in ("v9", "v10", ".upload"):
        folder = biobank.release(name)
    (folder.parent / "latest").symlink_to("v10")
    assert biobank.tick() == ["v9", "v10"]
    assert biobank.tick() == []
    run, v9 = biobank.runs[0], folder.parent / "v9"
    assert (run.genotypes, run.genes) == (f"{v9}/chr*.bed", "/shared/genes")
    assert run.withdrawals == f"{v9}/withdrawals.txt"
    assert biobank.changes("v10")["previous_release"] == "v9"
    assert biobank.work_folders() == []


def test_no_partial_upload_is_taken_for_a_release(biobank):
    folder = biobank.release("v1")
    for path in sorted(folder.iterdir()):
        whole = path.read_bytes()
        path.unlink()
        assert biobank.tick() == []
        for length in range(len(whole.rstrip())):
            # Some tools extend a file as it arrives, and others fill one of the final size.
            for partial in (whole[:length], whole[:length].ljust(len(whole), b"\0")):
                path.write_bytes(partial)
                assert biobank.tick() == []
                assert "not complete yet" in biobank.said[-1]
        path.write_bytes(whole)
    (folder / "chr2.bed").write_text("unlisted")
    assert biobank.tick() == []
    (folder / "chr2.bed").rename(folder / ".DS_Store")
    assert biobank.tick() == ["v1"]


@pytest.mark.parametrize("error", [InputError("bad"), MemoryError(), ZeroDivisionError()])
def test_a_failed_release_blocks_none_and_takes_its_place_when_it_succeeds(biobank, error):
    for name, ranking in {"v1": "A* B C", "v2": "B* A C", "v3": "B* C* A"}.items():
        biobank.release(name, ranking)
    biobank.trouble["v2"] = raising(error)
    with pytest.raises(GenesiftError, match=r"failed: v2\.$") as failure:
        biobank.tick()
    assert isinstance(failure.value, UnforeseenError) == isinstance(error, ZeroDivisionError)
    assert biobank.analysed == ["v1", "v2", "v3"]
    assert (biobank.changes("v3")["gained"], biobank.changes("v3")["lost"]) == (["B", "C"], ["A"])

    biobank.trouble.clear()
    assert biobank.tick() == ["v2"]
    keys = ("previous_release", "gained", "lost", "kept")
    assert [biobank.changes("v2")[key] for key in keys] == ["v1", ["B"], ["A"], []]
    assert [biobank.changes("v3")[key] for key in keys] == ["v2", ["C"], [], ["B"]]


def test_a_release_that_kills_the_process_every_time_blocks_no_newer_one(biobank):
    biobank.release("v1")
    biobank.release("v2")
    biobank.trouble["v1"] = raising(Killed())
    for expected in (["v1"], ["v2", "v1"], ["v1"]):
        with pytest.raises(Killed):
            biobank.tick()
        assert biobank.analysed == expected


def test_the_change_table_is_exact_and_safe_in_a_spreadsheet(biobank):
    biobank.release("v1", "A* B* gone* NA =1+1")
    biobank.release("v2", "=1+1* B* new A NA fresh")
    biobank.tick()
    lines = (biobank.root / "outdir/v2/changes.tsv").read_text().splitlines()
    assert [" ".join(line.split("\t")[:5]) for line in lines] == [
        "gene change previous_rank rank rank_shift",
        "'=1+1 gained 5 1 4",
        "A lost 1 4 -3",
        "gone lost 3 NA NA",
        "B kept 2 2 0",
        "new unselected NA 3 NA",
        "NA unselected 4 5 -1",
        "fresh unselected NA 6 NA",
    ]
    changes = biobank.changes("v2")
    assert changes["counts"] == {"samples": {"previous": 500, "current": 600, "change": 100}}
    assert changes["changed_options"] == []


def test_a_release_sealed_again_is_analysed_again_and_its_old_result_kept(biobank):
    biobank.release("v1", "A* B")
    biobank.release("v2", "A* B")
    biobank.tick()
    biobank.release("v1", "B* A", seal=False)
    assert biobank.tick() == []
    biobank.release("v1", "B* A")
    assert biobank.tick() == ["v1"]
    assert biobank.changes("v2")["gained"] == ["A"]
    assert len(list(biobank.root.glob("outdir/v1/previous/*/genes.tsv"))) == 1


@pytest.mark.parametrize(
    ("name", "texts"),
    [("chr1.bed", ["GENOTYPES"]), ("chr1.bed", ["other", "genotypes"]), ("chr2.bed", ["more"])],
)
def test_a_release_that_changes_during_its_analysis_gives_no_result(biobank, name, texts):
    folder = biobank.release("v1")
    biobank.trouble["v1"] = lambda: [(folder / name).write_text(text) for text in texts]
    with pytest.raises(GenesiftError):
        biobank.tick()
    assert "changed while it was analysed" in biobank.said[-1]
    assert not (biobank.root / "outdir/v1/genes.tsv").exists()


def test_new_options_apply_to_new_releases_and_are_reported(biobank):
    biobank.release("v1")
    biobank.tick()
    biobank.release("v2")
    assert biobank.tick(trait="z") == ["v2"]
    assert "v1: already analysed, with another --trait" in biobank.said[0]
    assert biobank.changes("v2")["changed_options"] == ["trait"]
    (biobank.root / "outdir/v1/release.json").unlink()
    assert biobank.tick(trait="z") == ["v1"]
    assert biobank.changes("v2")["changed_options"] == []


def test_a_release_whose_data_is_gone_is_still_compared_with(biobank):
    folder = biobank.release("v1")
    biobank.tick()
    shutil.rmtree(folder)
    biobank.release("v2")
    assert biobank.tick() == ["v2"]
    assert biobank.changes("v2")["previous_release"] == "v1"


def test_a_releases_name_is_never_read_as_a_glob(biobank):
    biobank.release("v1")
    biobank.release("v[1]")
    with pytest.raises(GenesiftError, match=r"failed: v\[1\]"):
        biobank.tick()
    assert biobank.analysed == ["v1"]


def test_a_second_copy_stops_without_failing(biobank):
    biobank.release("v1")
    second = Biobank(biobank.root)
    biobank.trouble["v1"] = second.tick
    assert biobank.tick() == ["v1"]
    assert second.analysed == []
    assert "Another `genesift releases` is at work" in second.said[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"network": "../network.tsv"}, "leads out of the release"),
        ({"driver": "nextflow"}, "needs --pipeline"),
        ({"profile": "docker"}, "need --driver nextflow"),
        ({"releases": "same", "outdir": "./same/"}, "must not be"),
        ({}, "releases does not exist"),
    ],
)
def test_wrong_options_are_refused(biobank, options, message):
    with pytest.raises(InputError, match=message):
        biobank.tick(**options)


def test_sealing_keeps_someone_elses_manifest(biobank):
    (biobank.release("v1", seal=False) / "manifest.json").write_text('{"theirs": 1}')
    with pytest.raises(InputError, match="not a genesift manifest"):
        biobank.release("v1")


def predecessors(biobank):
    reports = biobank.root.glob("outdir/*/changes.json")
    return {path.parent.name: json.loads(path.read_text())["previous_release"] for path in reports}


def test_releases_are_ordered_by_their_first_seal_and_not_by_name(biobank):
    for name in ("winter", "spring", "autumn"):
        biobank.release(name)
    assert biobank.tick() == ["winter", "spring", "autumn"]
    biobank.release("winter", "B* A")
    assert biobank.tick() == ["winter"]
    assert predecessors(biobank) == {"spring": "winter", "autumn": "spring"}


@pytest.mark.parametrize(("first", "second"), [("Nov2026", "Feb2027"), ("v9", "v10")])
def test_a_name_that_tells_the_time_outranks_the_seals(biobank, first, second):
    biobank.release(second)
    biobank.tick()
    biobank.release(first)
    biobank.tick()
    assert predecessors(biobank) == {second: first}


def test_a_date_that_is_given_or_is_the_name_decides(biobank):
    biobank.release("2020-07")
    biobank.release("2019-12-31")
    biobank.release("late", date=datetime.fromisoformat("2020-01-05T00:00Z"))
    assert biobank.tick() == ["2019-12-31", "late", "2020-07"]
    biobank.release("late", date=datetime(2001, 1, 1))
    assert biobank.tick() == []
    assert predecessors(biobank) == {"2019-12-31": "late", "2020-07": "2019-12-31"}


def test_a_date_is_never_taken_for_seconds(biobank):
    assert SealSettings.parse({"release": "r", "date": "20270331"}).date.year == 2027
    with pytest.raises(InputError, match="2027: it must be a date"):
        SealSettings.parse({"release": "r", "date": "2027"})
    path = biobank.release("v1") / "manifest.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"release_date": "spring"}))
    assert biobank.tick() == [] and "not valid, at release_date" in biobank.said[-1]


def test_another_tools_manifest_is_dated_by_its_file(biobank):
    for name, seconds in {"a": 2e9, "b": 1e9}.items():
        path = biobank.release(name) / "manifest.json"
        path.write_text(json.dumps({"files": json.loads(path.read_text())["files"]}))
        os.utime(path, (seconds, seconds))
    assert biobank.tick() == ["b", "a"]


def test_neither_the_same_seal_again_nor_a_wiped_workdir_repeats_an_analysis(biobank):
    biobank.release("v1")
    biobank.release("v2")
    biobank.tick()
    shutil.rmtree(biobank.root / "workdir")
    assert biobank.tick() == []
    biobank.release("v2", "B* A")
    assert biobank.tick() == ["v2"]
    biobank.release("v2", "B* A")
    assert biobank.tick() == []


@pytest.mark.parametrize(
    "clear_away",
    [
        shutil.rmtree,
        lambda folder: folder.rename(folder.with_name(".old")),
        lambda folder: (folder / "chr1.bed").unlink(),
    ],
)
def test_a_killed_releases_work_goes_with_the_release(biobank, clear_away):
    biobank.release("kept")
    biobank.tick(keep_work=True)
    folder = biobank.release("v1")
    biobank.trouble["v1"] = raising(Killed())
    with pytest.raises(Killed):
        biobank.tick(keep_work=True)
    assert sorted(biobank.work_folders()) == ["kept", "v1"]
    clear_away(folder)
    shutil.rmtree(folder.with_name("kept"))
    biobank.tick()
    assert biobank.work_folders() == ["kept"]


def test_a_name_that_is_not_utf8_is_refused_but_its_withdrawals_hold(biobank):
    odd = os.fsdecode(b"caf\xe9")
    (biobank.release("v1", seal=False) / odd).write_text("x")
    with pytest.raises(InputError, match=r"^caf\\xe9 is not valid UTF-8"):
        biobank.release("v1")
    biobank.release("v2", withdrawn="A").rename(biobank.root / "releases" / odd)
    biobank.release("v3")
    with pytest.raises(GenesiftError, match=r"failed: caf\\xe9\.$"):
        biobank.tick()
    assert biobank.left_out == {"v3": {"A"}}
