import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2

from genesift.dropped import DropLog
from genesift.errors import InputError
from genesift.formats.statistics.site_statistics import StatisticsFile
from genesift.formats.text import lines
from genesift.methods.summary.meta_analysis import heterogeneity
from genesift.study.summary import matching
from genesift.study.summary.combining import harmonise
from genesift.threads import using_threads
from support.gwas import dialects, made_gwas, reference_of, save

GWAS = made_gwas(700)
COMPLEMENT = str.maketrans("ACGT", "TGCA")
AMBIGUOUS = (GWAS["ref"].str.translate(COMPLEMENT) == GWAS["alt"]).to_numpy()


@pytest.fixture
def run(tmp_path):
    def harmonised(*cohorts, panel=GWAS, dialect="fastgwa", without=(), people=500, **options):
        tables = [dialects(gwas)[dialect].drop(columns=list(without)) for gwas in cohorts]
        files = [StatisticsFile(save(t, tmp_path / f"{n}.tsv")) for n, t in enumerate(tables)]
        log, frequency = DropLog(), panel["frequency"].to_numpy()
        found = harmonise(files, reference_of(panel), frequency.__getitem__, people, log, **options)
        lost = {entry.reason: entry.count for entry in log.entries()}
        if not options.get("meta_analysis"):
            assert len(found.table) + sum(lost.values()) == sum(map(len, cohorts))
        return found, lost

    return harmonised


def swapped(gwas, rows):
    other = gwas.assign(ref=gwas["alt"], alt=gwas["ref"], frequency=1 - gwas["frequency"])
    return gwas.mask(pd.Series(rows), other.assign(beta=-gwas["beta"], z=-gwas["z"]), axis=0)


def on_other_strand(gwas, rows):
    alleles = {name: gwas[name].str.translate(COMPLEMENT) for name in ("ref", "alt")}
    return gwas.mask(pd.Series(rows), gwas.assign(**alleles), axis=0)


def some(share, seed):
    return np.random.default_rng(seed).random(len(GWAS)) < share


def assert_right(found, truth=GWAS):
    assert found.table["z"].to_numpy() == pytest.approx(truth["z"][found.table.index], abs=1e-4)


@pytest.mark.parametrize("dialect", dialects(GWAS))
def test_swapped_and_shuffled_rows_find_their_sites(run, dialect):
    found, lost = run(swapped(GWAS, some(0.5, 0)).sample(frac=1, random_state=0), dialect=dialect)
    assert not lost
    assert_right(found)


@pytest.mark.parametrize("without", [["SNP"], ["CHR", "POS"], ["AF1"]])
def test_a_whole_file_on_the_other_strand(run, without):
    found, lost = run(on_other_strand(swapped(GWAS, some(0.5, 1)), some(1, 0)), without=without)
    assert not lost
    assert_right(found)


def test_with_mixed_strands_only_frequency_places_an_ambiguous_pair(run):
    gwas = on_other_strand(swapped(GWAS, some(0.5, 1)), some(0.5, 2))
    found, lost = run(gwas)
    assert_right(found)
    unclear = AMBIGUOUS & GWAS["frequency"].between(0.4, 0.6)
    assert lost == {"A/T or C/G of unknown strand": unclear.sum()}
    assert run(gwas, without=["AF1"])[1] == {"A/T or C/G of unknown strand": AMBIGUOUS.sum()}


def test_indels_in_each_spelling(run):
    panel, gwas = GWAS.assign(id="."), GWAS.copy()
    panel.loc[:5, ["ref", "alt"]] = [["AT", "A"]] * 5 + [["A", "AT"]]
    panel.loc[5, "position"] = gwas.loc[5, "position"] = panel.loc[4, "position"]
    spelt = [["ATT", "AT"], ["T", "-"], ["I", "D"], ["A", "AT"], ["AT", "A"], ["A", "AT"]]
    gwas.loc[:5, ["ref", "alt"]] = spelt
    gwas.loc[1, "position"] += 1
    found, lost = run(gwas, panel=panel)
    assert_right(found)
    # In a file that never swaps alleles, the fourth is an insertion, which the panel lacks.
    assert lost == {"other alleles than in the LD reference": 1}
    assert run(swapped(gwas, some(0.5, 3)), panel=panel)[1] == {
        "fits several variants of the LD reference": 2
    }


def test_repeats_and_strangers_are_counted(run):
    extra = GWAS.iloc[:5].copy()
    extra.loc[1, ["p", "beta", "se"]] = 1e-9, 6.1, 1
    extra.loc[2, ["p", "n", "beta", "se"]] = 1e-9, 50, 6.1, 1
    extra.loc[3, "alt"] = "TT"
    extra.loc[4, ["id", "position"]] = "rs0", 5
    found, lost = run(pd.concat([GWAS, extra], ignore_index=True))
    assert_right(found)
    assert lost == {
        "not in the LD reference": 1,
        "other alleles than in the LD reference": 1,
        "repeats another row": 2,
        "repeated with different results": 2,
    }


def test_another_build_is_matched_by_id_alone_or_refused(run):
    moved = GWAS.assign(position=GWAS["position"] + 7 * 300_000)
    moved.loc[0, "id"] = "."
    found, lost = run(moved)
    assert_right(found)
    assert lost == {"not in the LD reference": 1}
    assert "another genome build" in found.notes[0]
    with pytest.raises(InputError, match="one genome build"):
        run(GWAS.assign(position=GWAS["position"] + 1234), without=["SNP"])


def drifted(fst):
    """Balding and Nichols's model. Hudson's Fst to the ancestor is half of its parameter."""
    size, frequency = 1 / (2 * fst) - 1, GWAS["frequency"]
    found = np.random.default_rng(0).beta(size * frequency, size * (1 - frequency))
    return GWAS.assign(frequency=found)


def test_ancestry_is_measured(run):
    same = run(GWAS, people=10_000)[0]
    assert (same.ld_noise, same.notes) == (pytest.approx(0, abs=1e-9), [])
    assert run(GWAS)[0].ld_noise == pytest.approx(1 / 500 - 1 / 10_000)
    near = run(GWAS, panel=drifted(0.01))[0]
    assert near.fst == pytest.approx(0.01, rel=0.25)
    assert "differs in ancestry" in near.notes[0]
    with pytest.raises(InputError, match="another ancestry"):
        run(GWAS, panel=drifted(0.1))
    assert "differs in ancestry" in run(GWAS, panel=drifted(0.1), without=["AF1"])[0].notes[0]
    assert not run(GWAS, without=["AF1"])[0].notes
    assert "Nothing in" in run(GWAS, dialect="ldsc")[0].notes[0]


def test_the_minor_or_the_other_alleles_frequency_is_no_other_ancestry(run):
    minor = GWAS.assign(frequency=np.minimum(GWAS["frequency"], 1 - GWAS["frequency"]))
    assert not run(minor)[0].notes
    assert "other allele" in run(GWAS.assign(frequency=1 - GWAS["frequency"]))[0].notes[0]


def test_a_file_cut_in_its_last_cell_or_between_lines_is_noticed(run, tmp_path):
    assert "cut short" in run(GWAS.iloc[:400])[0].notes[0]
    (path := tmp_path / "0.tsv").write_bytes(path.read_bytes()[:-8])
    with pytest.raises(InputError, match="cut short"):
        harmonise([StatisticsFile(path)], reference_of(GWAS), None, 500, DropLog())


def test_top_hits_alone_are_refused(run):
    with pytest.raises(InputError, match="only variants with small p-values"):
        run(GWAS[GWAS["p"] < 0.05])


def cohort(seed, samples):
    other = made_gwas(len(GWAS), seed)
    z, error = other["z"] / 1.5, GWAS["se"] * np.sqrt(10_000 / samples)
    return GWAS.assign(z=z, se=error, beta=z * error, p=chi2.sf(z**2, 1), n=samples)


def test_files_are_parts_or_cohorts(run):
    assert_right(run(GWAS.iloc[300:], GWAS.iloc[:300])[0])
    with pytest.raises(InputError, match="add --meta-analysis"):
        run(GWAS, cohort(1, 5000))
    with pytest.raises(InputError, match="same people"):
        run(GWAS, GWAS, meta_analysis=True)


@pytest.mark.parametrize("dialect", ["fastgwa", "ldsc"])
def test_meta_analysis_is_the_textbooks(run, dialect):
    cohorts = [cohort(1, 10_000), cohort(2, 30_000), cohort(3, 2000)]
    given = [cohorts[0], swapped(cohorts[1], some(0.5, 0)), cohorts[2].iloc[50:]]
    table = run(*given, meta_analysis=True, dialect=dialect)[0].table.iloc[50:]
    betas, weights = (np.array([c[name][50:] for c in cohorts]) for name in ("beta", "se"))
    weights = weights**-2
    mean = np.average(betas, axis=0, weights=weights)
    assert table["z"].to_numpy() == pytest.approx(mean * np.sqrt(weights.sum(axis=0)), abs=1e-4)
    log_p = chi2.logsf((weights * (betas - mean) ** 2).sum(axis=0), 2)
    assert heterogeneity(table["q"], table["cohorts"])[0] == pytest.approx(log_p, abs=1e-4)


def test_cohorts_that_share_people_are_not_counted_twice(run):
    common = cohort(1, 5000)["z"]
    halves = [(common + cohort(seed, 5000)["z"]) / np.sqrt(2) for seed in (2, 3)]
    cohorts = [GWAS.assign(beta=z * GWAS["se"], p=chi2.sf(z**2, 1)) for z in halves]
    found = run(*cohorts, meta_analysis=True)[0]
    assert found.table["z"].var() == pytest.approx(1, abs=0.12)
    assert "shared people" in found.notes[0]


def test_threads_and_batches_change_nothing(run, monkeypatch):
    gwas = swapped(GWAS, some(0.5, 0)).assign(beta=GWAS["beta"].mask(some(0.1, 1)))
    expected, lost = run(gwas, panel=GWAS[:-9])
    monkeypatch.setattr(lines, "_BLOCK_CHARACTERS", 3000)
    monkeypatch.setattr(matching, "_SITES_AT_ONCE", 50)
    with using_threads(3):
        found, own = run(gwas, panel=GWAS[:-9])
    assert found.table.equals(expected.table)
    assert own == lost != {}
