import gzip
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from genesift.errors import InputError
from genesift.formats.genotypes.filesets import open_genotypes
from genesift.formats.source import keys_of
from support.writers import random_genotypes, read_all, values_of, vcf_text, write, write_vcf_text

NAN = np.nan


def one_record(tmp_path, alt, cells, meta=""):
    fields, *calls = cells.split()
    samples = [f"s{number}" for number in range(len(calls))]
    path = tmp_path / "a.vcf"
    path.write_text(vcf_text(samples, [("X", 5, ".", "A", alt, fields, *calls)], meta))
    return path


@pytest.mark.parametrize(
    ("alt", "cells", "expected"),
    [
        ("G", "GT 0|1 1/1 ./. . ./1 0/0", [[1, 2, NAN, NAN, NAN, 0]]),
        ("G", "GT 1 0 0/1 .", [[2, 0, 1, NAN]]),
        ("G", "GT 1 0", [[2, 0]]),
        ("G", "GT 0/0/0/1 0/1", [[0.5, 1]]),
        ("G,T", "GT 0/2 1/2 1/1", [[0, 1, 2], [1, 1, 0]]),
        (".", "GT 0/0 0/0", [[0, 0]]),
        ("G", "GT:DS 0/1:1.25 1/1:. ./.:0.5 0/1", [[1.25, 2, 0.5, 1]]),
        ("G", "GT:DS 1:0.75 0/1:0.75 .:0.25", [[1.5, 0.75, 0.5]]),
        ("G", "GT:DS .:0.75 .:0.25", [[0.75, 0.25]]),
        ("G", "GT:DS 1:2 0:0.25 0/1:0.75", [[2, 0.25, 0.75]]),
        ("G", "GT:DS 0/1:. 1/1:.", [[1, 2]]),
        ("G", "DS 0.5 . 2", [[0.5, NAN, 2]]),
        ("G,T", "GT:DS 0/2:0.25,1 1/1:.", [[0.25, 2], [1, 0]]),
        ("G", "GT:GP 0/1:0.25,0.5,0.25 1/1:0,0.25,0.75 1:0.25,0.75", [[1, 1.75, 1.5]]),
        ("G", "GT:GP 0/1:30,0,50 1/1:90,12,0 ./.:0,0,0", [[1, 2, NAN]]),
        ("G", "DP:GT 4:0/1 9:1/1", [[1, 2]]),
        ("G,T", "GP 0,0.5,0,0,0.25,0.25 0,0.25,0.75 .", [[0.75, 0.5, NAN], [0.75, 1.5, NAN]]),
        ("G", "GP 0,0,0.5,0.5,0 0,1,0", [[1.25, 1]]),
        ("G", "GT:HDS 0|1:0.25,1 1:0.75 0|1:.", [[1.25, 1.5, 1]]),
        ("G", "GT 0/2 0/1", [[NAN, 1]]),
        ("G", "GT:FT 0/1:PASS 1/1:q10;s50 0/1:. 0/1 0/0:PASSED", [[1, NAN, 1, 1, NAN]]),
        ("G", "GT:FT:DS 0/1:low:0.9 1/1:PASS:1.9", [[NAN, 1.9]]),
        ("G", "GT:DP:GQ 0/0:0:0 0/0:9:27 0/0:0:40 0/0:.:. 0/1:0:3 0/0", [[NAN, 0, 0, 0, 1, 0]]),
        ("G,T", "GT:DP 0/0:0 0/2:0 0/1:8", [[NAN, 0, 1], [NAN, 1, 0]]),
        ("G", "GT:DP:DS 0/0:0:0.25 0/0:4:0", [[0.25, 0]]),
        ("G", "GT:DP 0/0:0 0/1:0", [[0, 1]]),
    ],
    ids=[
        "gaps are not reference",
        "males on X",
        "haploid",
        "tetraploid",
        "two alternatives",
        "no alternative",
        "DS before GT",
        "haploid DS",
        "no calls beside DS",
        "haploid DS already doubled",
        "DS all missing",
        "DS alone",
        "DS for each alternative",
        "GP",
        "GP on the phred scale",
        "GT not first",
        "GP of two alternatives",
        "tetraploid GP",
        "haplotype dosages",
        "an allele that the record lacks",
        "failed calls",
        "a failed call's dosage",
        "reference calls without a read",
        "no read, at two alternatives",
        "imputed without a read",
        "a depth that is never given",
    ],
)
def test_dosages(tmp_path, alt, cells, expected):
    meta = "".join(
        f'##FORMAT=<ID={k},Number=1,Type=Integer,Description="">\n' for k in ("DP", "GQ")
    )
    assert_allclose(read_all(one_record(tmp_path, alt, cells, meta)), expected, atol=1e-4)


@pytest.mark.parametrize(("other", "expected"), [("1:1.9", 0.4), ("1:0.9", 0.8), ("1/1:2", 0.8)])
def test_the_scale_of_haploid_dosages_does_not_depend_on_who_is_read(tmp_path, other, expected):
    source = open_genotypes(one_record(tmp_path, "G", f"GT:DS 0:0.4 {other}"))
    for samples in ([0], [0, 1]):
        (values,) = source.read(np.array(samples), [keys_of(source.sites)])
        assert values[0, 0] == pytest.approx(expected)


@pytest.mark.parametrize("declared", ["Number=1,Type=Integer", "Number=.,Type=String"])
def test_dosages_however_the_header_declares_them(tmp_path, declared):
    meta = f'##FORMAT=<ID=DS,{declared},Description="">\n'
    assert_array_equal(read_all(one_record(tmp_path, "G", "DS 1 . 2", meta)), [[1, NAN, 2]])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("GT:DS 0/1:35 0/0:0", "X:5: DS holds values outside"),
        ("GT A/G 0/0", r"a\.vcf is truncated, damaged"),
        ("DP 3 4", "no record has GT, DS, HDS or GP"),
    ],
)
def test_cells_that_are_no_genotypes_are_refused(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        read_all(one_record(tmp_path, "G", cells))


def test_windows_line_ends_and_ordinary_gzip(tmp_path):
    cohort = random_genotypes()
    text = write(tmp_path, "a", ".vcf", cohort).read_bytes().replace(b"\n", b"\r\n")
    (tmp_path / "b.vcf.gz").write_bytes(gzip.compress(text + b"\r\n"))
    assert_array_equal(read_all(tmp_path / "b.vcf.gz"), cohort.dosages)


def test_a_byte_order_mark_and_the_leading_phase_marks_of_4_4(tmp_path):
    path = one_record(tmp_path, "G", "GT |0|1 /1/1 |1 /./.")
    path.write_text("\ufeff" + path.read_text().replace("v4.2", "v4.4"))
    assert_array_equal(read_all(path), [[1, 2, 2, NAN]])


def test_a_repeated_sample_is_named(tmp_path):
    (tmp_path / "a.vcf").write_text(vcf_text("aba", [(1, 5, ".", "A", "G", "GT", *"010")]))
    with pytest.raises(InputError, match="has the sample a twice"):
        read_all(tmp_path / "a.vcf")


@pytest.mark.parametrize("samples", ["", "\tFORMAT\ts1"])
@pytest.mark.parametrize("name", ["a.vcf", "a.vcf.gz", "a.bcf"])
def test_consequences_are_handed_over_with_their_fields(tmp_path, name, samples):
    declared = {
        "CSQ": "Consequence annotations from Ensembl VEP. Format: Allele|Consequence|SYMBOL",
        "ANN": "Functional annotations: 'Allele | Annotation | CDS.pos / CDS.length' ",
        "OLD_CSQ": "",
    }
    lines = [
        *("##fileformat=VCFv4.2", "##contig=<ID=chr1>"),
        '##FORMAT=<ID=GT,Number=1,Type=String,Description="">',
        *(f'##INFO=<ID={k},Number=.,Type=String,Description="{v}">' for k, v in declared.items()),
        "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO" + samples,
        *(
            f"chr1\t{at}\t.\tA\tG,T\t.\t.\t{info}" + "\tGT\t0/1" * bool(samples)
            for at, info in enumerate(["OLD_CSQ=x", "OLD_CSQ=x;CSQ=G|stop|A,T||B", "."], 1)
        ),
    ]
    write_vcf_text(tmp_path / name, "\n".join(lines) + "\n")
    source = open_genotypes(tmp_path / name)
    assert source.consequence_fields == {
        "CSQ": ["Allele", "Consequence", "SYMBOL"],
        "ANN": ["Allele", "Annotation", "CDS.pos / CDS.length"],
    }
    (found,) = source.info_text("CSQ")
    assert found.to_numpy().tolist() == [["chr1", 2, ".", "A", "G,T", "G|stop|A,T||B"]]


def test_a_file_cut_between_blocks_is_refused(tmp_path):
    path = write(tmp_path, "a", ".vcf.gz", random_genotypes())
    path.write_bytes(path.read_bytes()[:-28])
    with pytest.raises(InputError, match="end-of-file marker"):
        open_genotypes(path)


def test_the_specifications_valid_files_are_read_or_truly_empty(data):
    outcomes = Counter()
    for path in (data / "formats" / "vcf_hts-specs").rglob("*.vcf"):
        lines = [line.split("\t") for line in path.read_text().splitlines() if line[:2] != "##"]
        samples, records = lines[0][9:], [line for line in lines[1:] if line != [""]]
        if not samples:
            outcome = "has no samples"
        elif not records:
            outcome = "holds no variants"
        elif not any("GT" in record[8] for record in records):
            outcome = "holds no genotypes"
        else:
            outcome = "read"
        outcomes[outcome] += 1
        if outcome == "read":
            sites = sum(record[4].count(",") + 1 for record in records)
            assert read_all(path).shape == (sites, len(samples))
        else:
            with pytest.raises(InputError, match=outcome):
                read_all(path)
    assert list(map(outcomes.get, sorted(outcomes))) == [28, 1, 3, 44]


def test_a_real_vcf_matches_its_conversions_by_plink2(data):
    folder = data / "1kg_eur_chr20_seq"
    source = open_genotypes(folder / "unphased.vcf.gz")
    rows = np.arange(0, len(source.sites), 7)
    (dosages,) = source.read(np.arange(203), [keys_of(source.sites)[rows]])
    for name in ("eur503.bed", "eur503.pgen"):
        converted = open_genotypes(folder / name)
        samples = converted.samples["iid"].isin(source.samples["iid"])
        assert_array_equal(values_of(converted)[rows][:, samples], dosages)
