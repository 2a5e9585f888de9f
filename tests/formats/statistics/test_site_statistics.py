import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.special import log_ndtr

from genesift.dropped import DropLog
from genesift.errors import InputError
from genesift.formats.statistics.site_statistics import StatisticsFile
from support.gwas import dialects, fastgwa, made_gwas, save

GWAS = made_gwas()


def read(path, log=None, **options):
    batches = StatisticsFile(path).batches(lambda batch: batch, log or DropLog(), **options)
    return pd.concat(batches, ignore_index=True)


def typed(tmp_path, *lines):
    (path := tmp_path / "gwas.txt").write_text("\n".join(lines) + "\n")
    return path


@pytest.mark.parametrize("name", dialects(GWAS))
@pytest.mark.parametrize("ending, sep", [(".tsv.gz", "\t"), (".txt", " ")])
def test_each_program_gives_the_same_statistics(tmp_path, name, ending, sep):
    found = read(save(dialects(GWAS)[name], tmp_path / f"gwas{ending}", sep))
    assert found["z"].to_numpy() == pytest.approx(GWAS["z"], abs=1e-5)
    assert list(found["allele"] + found["other_allele"]) == list(GWAS["alt"] + GWAS["ref"])
    for own, true in ("error", "se"), ("frequency", "frequency"), ("samples", "n"):
        assert found[own].isna().all() or found[own].to_numpy() == pytest.approx(GWAS[true])
    assert found["position"].eq(0).all() or found["position"].equals(GWAS["position"])


def test_real_plink_output_keeps_only_the_additive_test(tmp_path, data):
    folder = data / "formats/regenie"
    command = ["plink2", "--bfile", folder / "example", "--pheno", folder / "phenotype.txt"]
    command += ["--covar", folder / "covariates.txt", "--glm", "log10", "--threads", "1"]
    subprocess.run([*command, "--out", tmp_path / "gwas"], check=True, capture_output=True)
    path, log = tmp_path / "gwas.Y1.glm.linear", DropLog()
    table = pd.read_csv(path, sep="\t").query("TEST == 'ADD'")
    assert read(path, log)["z"].to_numpy() == pytest.approx(table["T_STAT"], rel=0.01)
    assert log.total("values") == 3 * len(table)


def test_the_smallest_p_values_keep_their_size(tmp_path):
    rows = ["1e-500 1 NA", "2.5E-1000 -1 NA", "0 4.5 0.1", "1e-300 -6 0.1", "<2e-16 1.2 0.1"]
    path = typed(tmp_path, "SNP A1 A2 P BETA SE", *(f"rs1 A G {row}" for row in rows))
    z = read(path)["z"].to_numpy()
    log10_p = (log_ndtr(-np.abs(z[:2])) + np.log(2)) / np.log(10)
    assert log10_p == pytest.approx([-500, np.log10(2.5) - 1000])
    assert z[1] < 0
    assert z[2:] == pytest.approx([45, -60, 12])


def test_a_corrected_p_value_outranks_the_wald_test(tmp_path):
    path = typed(tmp_path, "SNP A1 A2 BETA SE LOG10P", "rs1 A G -9 1 1.30103", "rs2 A G 1 1 400")
    assert read(path)["z"].to_numpy() == pytest.approx([-1.96, 42.83], abs=0.01)


def test_p_alone_has_no_sign(tmp_path):
    path = save(GWAS[["id", "p", "n"]], tmp_path / "gwas.txt")
    assert not StatisticsFile(path).signed
    assert read(path)["z"].to_numpy() == pytest.approx(GWAS["z"].abs())


def test_unusable_rows_are_counted(tmp_path):
    rows = ["1 0.1 1e-23 1 NA", "NA NA NA 1 NA", "1 1 0.3 1 TEST_FAIL", "1 1 0.3 0.1 NA"]
    rows += ["0.00 0.001 1e-9 1 NA", "0.00 0.01 0.9 1 NA"]
    path = typed(tmp_path, "ID A1 A2 BETA SE P INFO EXTRA", *(f"rs1 A G {row}" for row in rows))
    assert len(read(path, log := DropLog(), min_info=0.3)) == 2
    assert [entry.count for entry in log.entries()] == [1, 2, 1]


def test_decimal_commas(tmp_path):
    path = tmp_path / "gwas.csv"
    dialects(GWAS)["fastgwa"].to_csv(path, sep=";", decimal=",", index=False)
    assert read(path)["z"].to_numpy() == pytest.approx(GWAS["z"])


@pytest.mark.parametrize("written", ["12.345", "12,345", "12'345", "12345.0", "1.2345e4"])
def test_sample_sizes_with_thousands(tmp_path, written):
    path = save(dialects(GWAS)["fastgwa"].assign(N=written), tmp_path / "gwas.tsv")
    assert set(read(path)["samples"]) == {12_345}


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda t: t.drop(columns=["A1", "A2"]), "which allele its BETA belongs to"),
        (lambda t: t.drop(columns=["SNP", "POS"]), "does not name its variants"),
        (lambda t: t.drop(columns=["P", "SE"]), "no test statistic"),
        (lambda t: t.assign(BETA=np.exp(t["BETA"])), "name it OR"),
        (lambda t: t.rename(columns={"BETA": "OR"}), "name it BETA"),
        (lambda t: t.assign(P=-np.log10(t["P"])), "name it LOG10P"),
        (lambda t: t.rename(columns={"P": "LOG10P"}), "are what their names say"),
        (lambda t: t.assign(SE=t["SE"] ** 2), "are what their names say"),
        (lambda t: t.assign(TEST="DOM"), "Give the additive test"),
    ],
)
def test_a_file_that_would_be_misread_is_refused(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        read(save(change(dialects(GWAS)["fastgwa"]), tmp_path / "gwas.tsv"))


@pytest.mark.parametrize("name", ["gwas.tsv", "gwas.tsv.gz"])
def test_a_truncated_file_is_refused(tmp_path, name):
    path = fastgwa(GWAS, tmp_path / name)
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(InputError, match="cut short"):
        read(path)


@pytest.mark.parametrize(
    "dialect, change, message",
    [
        ("regenie_no_split", {"LOG10P.Y2": 1}, "holds several traits"),
        ("regenie_htp", {"Model": "DOM-WGR-LR"}, "holds the test DOM-WGR-LR"),
    ],
)
def test_other_output_of_regenie_is_refused(tmp_path, dialect, change, message):
    with pytest.raises(InputError, match=message):
        read(save(dialects(GWAS)[dialect].assign(**change), tmp_path / "gwas.regenie"))
