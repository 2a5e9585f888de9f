import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import genesift
from genesift.cli import main
from genesift.drivers import local, traits
from genesift.errors import InputError
from genesift.report.genome_strip import GenomeStrip
from genesift.results.publish import is_published
from genesift.results.traits import folder_names
from genesift.settings import RunSettings
from genesift.simulate.cao import MethylationDesign, cao_cohort
from genesift.simulate.files import write_cohort
from genesift.stages import ingest
from genesift.stages.extract import blocks, signals
from genesift.stages.ingest import model
from genesift.stages.traits.failures import Failures
from genesift.storage.uris import expand, open_folder
from genesift.study.columns.traits import as_list, several_traits
from support.runs import run_here, tables_in
from support.studies import command_line
from support.writers import load_bed, write

ODD = "=<b>level</b>, ../raw"
GOOD = ["first", ODD, "same_people"]


@pytest.fixture(scope="module")
def biobank(study, tmp_path_factory):
    """Two kinds of trait with different gaps, one for the first one's people, and a bad one."""
    table = pd.read_csv(study["phenotypes"], sep="\t", dtype="str")
    status, rng = table.pop(study["trait"]).astype(float), np.random.default_rng(1)
    table["first"] = status.mask(table.index < 15)
    table["bad"] = ["secret-a", "secret-b", "secret-c"] * (len(table) // 3)
    table[ODD] = (status + rng.normal(0, 0.2, len(table))).mask(table.index % 9 == 4)
    table["same_people"] = table["first"] + rng.normal(0, 0.2, len(table))
    path = tmp_path_factory.mktemp("biobank") / "traits.tsv"
    table.to_csv(path, sep="\t", index=False, na_rep="NA")
    return study | {"phenotypes": str(path), "trait": "*", "pcs": 2}


def counting(patch, *functions):
    calls = Counter()

    def count(module, name):
        original = getattr(module, name)
        patch.setattr(module, name, lambda *a: calls.update([name]) or original(*a))

    for function in functions:
        count(*function)
    return calls


def run_traits(options):
    settings, failures = RunSettings.parse(options), Failures()
    traits.run(settings, several_traits(settings), failures)
    return failures


@pytest.fixture(scope="module")
def together(biobank, tmp_path_factory):
    folder = tmp_path_factory.mktemp("together")
    options = biobank | {"outdir": folder / "out", "workdir": folder / "work"}
    with pytest.MonkeyPatch.context() as patch:
        calls = counting(
            patch,
            *((ingest, name) for name in ("open_genotypes", "read_annotation")),
            *((model, name) for name in ("find_relatives", "genotype_pcs")),
            (blocks, "read_jointly"),
        )
        return options, run_traits(options), calls


@pytest.mark.parametrize("trait", GOOD[1:])
def test_a_result_is_that_of_a_run_on_its_own(together, trait, tmp_path):
    options = together[0]
    run_here(options | {"trait": trait, "outdir": tmp_path / "alone"})
    shared = options["outdir"] / folder_names([trait])[trait]
    assert tables_in(shared) == tables_in(tmp_path / "alone")
    ids = {genesift.open_result(place).run["study"] for place in (shared, tmp_path / "alone")}
    assert len(ids) == 1


def test_three_traits_of_two_groups_read_two_chromosomes_once(together):
    once = {"open_genotypes": 2, "read_jointly": 2, "read_annotation": 1}
    assert together[2] == once | {"find_relatives": 2, "genotype_pcs": 2}
    assert not list(together[0]["workdir"].iterdir())


def test_the_index_has_every_trait_as_text_and_nobodys_values(together):
    outdir, failures = together[0]["outdir"], together[1]
    assert failures.exit_codes == {"bad": 2} and "secret-a" in failures.messages["bad"]
    page, record = (outdir / "index.html").read_text(), (outdir / "run.json").read_text()
    assert "secret" not in page + record and "<b>level" not in page
    assert "&lt;b&gt;level" in page and "Failed with exit code 2" in page
    listed = {entry["trait"]: entry for entry in json.loads(record)["traits"]}
    assert list(listed) == ["first", "bad", *GOOD[1:]] and is_published(open_folder(str(outdir)))
    long = pd.read_csv(outdir / "all_loci.tsv", sep="\t")
    for trait in GOOD:
        own = pd.read_csv(outdir / listed[trait]["folder"] / "loci.tsv", sep="\t")
        rows = long[long["trait"] == "'" * (trait == ODD) + trait].reset_index(drop=True)
        assert len(own) and rows.drop(columns="trait").equals(own)
    with pytest.raises(InputError, match="holds several traits"):
        genesift.open_result(outdir)


def test_a_rerun_redoes_only_what_is_missing(together, monkeypatch, capsys):
    options, outdir = together[0], together[0]["outdir"]
    before = tables_in(outdir / "first")
    (outdir / "first/genes.tsv").unlink()
    calls = counting(monkeypatch, (local, "run_stages"))
    with pytest.raises(SystemExit) as end:
        main(command_line("run", **options)[3:])
    assert end.value.code == 2 and "1 of 4 traits failed.\nbad: " in capsys.readouterr().err
    assert calls == {"run_stages": 1} and tables_in(outdir / "first") == before
    assert not (outdir / "previous").exists()

    genes = genesift.select_genes(**options | {"trait": GOOD})
    assert list(genes["trait"].unique()) == GOOD and calls == {"run_stages": 1}
    assert "Failed" in next(outdir.glob("previous/*/index.html")).read_text()
    assert "Failed" not in (outdir / "index.html").read_text()


def test_a_fault_while_reading_together_costs_only_its_trait(together, biobank, monkeypatch):
    original = signals.Signals.__init__

    def fail(self, study, *arguments):
        assert study.settings.trait != "first"
        original(self, study, *arguments)

    monkeypatch.setattr(signals.Signals, "__init__", fail)
    with pytest.raises(InputError, match=r"1 of 2 traits failed\.\nfirst: Traceback") as end:
        genesift.select_genes(**biobank | {"trait": "first,same_people"})
    expected = genesift.open_result(together[0]["outdir"] / "same_people").genes
    assert end.value.exit_code == 70 and set(end.value.genes.pop("trait")) == {"same_people"}
    pd.testing.assert_frame_equal(end.value.genes, expected)


def assert_each_is_as_alone(options, folder, **together):
    """The second of two traits, which is the one that gets what the first has read."""
    table = pd.read_csv(options["phenotypes"], sep="\t", dtype="str")
    status = table[options["trait"]]
    table = table.assign(a=status.mask(table.index % 7 == 0), b=status.mask(table.index % 5 == 0))
    table.to_csv(folder / "two.tsv", sep="\t", index=False)
    options = options | {"phenotypes": folder / "two.tsv", "replicates": 0, "threads": 1}
    genes = genesift.select_genes(**options | {"trait": "a,b"} | together).set_index("trait")
    alone = genesift.select_genes(**options | {"trait": "b"})
    pd.testing.assert_frame_equal(genes.loc["b"].reset_index(drop=True), alone, check_exact=True)


def test_workers_read_files_whose_people_are_in_different_orders(study, tmp_path):
    rng = np.random.default_rng(0)
    for bed, suffix in zip(expand(study["genotypes"]), (".vcf.gz", ".pgen"), strict=True):
        part = load_bed(Path(bed))
        part = part.take_samples(rng.permutation(len(part.samples)))
        write(tmp_path, f"part{len(suffix)}", suffix, part)
    assert_each_is_as_alone(study | {"genotypes": tmp_path / "part*"}, tmp_path, threads=2)


def test_methylation_is_parsed_once(tmp_path, monkeypatch):
    options = write_cohort(cao_cohort(MethylationDesign(cases=40, controls=40)), tmp_path)
    calls = counting(monkeypatch, (ingest, "open_methylation"))
    assert_each_is_as_alone(options | {"signals": "ows"}, tmp_path)
    assert calls == {"open_methylation": 2}  # For both traits, and for the one alone.


def test_an_index_needs_no_locus(biobank, tmp_path):
    options = {"trait": "first,", "fdr": 1e-200, "replicates": 0, "outdir": tmp_path / "out"}
    assert run_traits(biobank | options | {"workdir": tmp_path / "work"}).messages == {}
    assert "<em>0 loci</em> in 1 trait" in (tmp_path / "out/index.html").read_text()
    assert pd.read_csv(tmp_path / "out/all_loci.tsv", sep="\t").empty


def test_the_strip_places_loci_by_chromosome_and_skips_those_without_a_position():
    genes = pd.DataFrame(
        {"chromosome": ["10", "2", ""], "start": [1, 101, 0], "end": [100, 400, 0]}
    )
    loci = pd.DataFrame({"chromosome": ["2", "10", None], "position": [201, 51, None]})
    strip = GenomeStrip(genes, loci)
    assert [(band["name"], band["x"]) for band in strip.bands] == [("2", 0), ("10", 75)]
    np.testing.assert_allclose(strip.places(loci), [25, 87.5, np.nan])
    nowhere = GenomeStrip(genes[2:], loci[2:])
    assert nowhere.bands == [] and nowhere.places(loci[2:]).isna().all()


def test_a_file_of_the_users_stops_the_run_before_any_work(biobank, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(InputError, match=r"index\.html is not part of"):
        run_traits(biobank | {"outdir": tmp_path, "workdir": tmp_path / "work"})
    assert [path.name for path in tmp_path.iterdir()] == ["index.html"]


def test_check_goes_on_after_a_bad_trait(biobank, capsys):
    with pytest.raises(SystemExit) as end:
        main(command_line("check", **biobank | {"trait": "bad,first"})[3:])
    said = capsys.readouterr()
    assert end.value.code == 2 and "Trait: first" in said.out and "bad: traits.tsv" in said.err


def named(tmp_path, trait, **options):
    columns = ["FID", "IID", "Sex", "age", "bmi", "bmi_2", "Weight, kg", "pain?", "height [cm]"]
    (path := tmp_path / "t.tsv").write_text("\t".join(columns) + "\n" + "\t".join("123456789"))
    given = {"genotypes": "g.bed", "phenotypes": path, "covariates": "age", "outdir": "out"}
    return several_traits(RunSettings.parse(given | {"trait": trait} | options))


@pytest.mark.parametrize(
    "trait", ["bmi", "Weight, kg", "weight,kg", "pain?", "height [cm]", "bmi?"]
)
def test_a_name_with_a_comma_or_a_wildcard_is_one_trait(tmp_path, trait):
    assert named(tmp_path, trait) is None


@pytest.mark.parametrize(
    ("trait", "columns"),
    [
        ("*", ["bmi", "bmi_2", "Weight, kg", "pain?", "height [cm]"]),
        ("BMI*", ["bmi", "bmi_2"]),
        ("bmi, Sex,BMI", ["bmi", "Sex"]),
        ('height [cm],"Weight, kg"', ["height [cm]", "Weight, kg"]),
        (as_list(["Weight, kg"]), ["Weight, kg"]),
    ],
)
def test_lists_and_patterns(tmp_path, trait, columns):
    assert list(named(tmp_path, trait)) == columns


@pytest.mark.parametrize("trait", ["bmi,wieght", "x*", ",", "ag*"])
def test_a_mistyped_name_is_refused_at_once(tmp_path, trait):
    with pytest.raises(InputError, match="Its columns are"):
        named(tmp_path, trait)


def test_each_trait_has_its_own_unknown_codes(tmp_path):
    found = named(tmp_path, "bmi*", unknown_codes="bmi=99,age=999")
    assert [study.unknown_codes for study in found.values()] == [
        ("bmi=99", "age=999"),
        ("age=999",),
    ]


def test_folders_are_safe_and_distinct():
    odd = [
        "..",
        "a/b",
        "a b",
        "BMI",
        "bmi",
        "Previous",
        "run.json",
        ".genesift-x",
        "nul",
        "é" * 300,
    ]
    folders = folder_names([*odd, "a_b", "21001-0.0"])
    assert [folders.pop(name) for name in ("a_b", "21001-0.0")] == ["a_b", "21001-0.0"]
    assert len({folder.casefold() for folder in folders.values()}) == len(odd)
    for folder in folders.values():
        assert "~" in folder and not set(folder) & set("/. ") and len(folder.encode()) <= 255
