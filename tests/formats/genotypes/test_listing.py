"""Listing a file's variants by its index, and on several threads."""

import sqlite3
import struct
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from bgen import BgenWriter
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from genesift.errors import InputError
from genesift.formats.genotypes import bgen_index, bgzf, plink_tables
from genesift.formats.genotypes.filesets import list_sites, open_genotypes
from genesift.threads import using_threads
from support.writers import WRITERS, random_genotypes, read_all, values_of, write

VARIANTS = 30


def write_indexed(path, first_position=70_000):
    """The bgen library writes the index. One variant has only its other ID, and one 3 alleles."""
    with BgenWriter(path, 3, samples=["a", "b", "c"]) as bgen:
        for number in range(VARIANTS):
            alleles = ["A", "GT", "C"][: 3 if number == 9 else 2]
            names = f"chip{number}", "." if number == 4 else f"rs{number}", "02"
            chances = np.eye(3, 6 if number == 9 else 3)
            bgen.add_variant(*names, first_position - number, alleles, chances)
    return path


def assert_as_without_index(path, tmp_path, used):
    (alone := tmp_path / "alone.bgen").write_bytes(path.read_bytes())
    found, expected = open_genotypes(path), open_genotypes(alone)
    assert found.sites["stored"].any() == used
    assert_frame_equal(found.sites.assign(stored=np.uint32(0)), expected.sites)
    return found, expected


def alter(path, statement):
    with closing(sqlite3.connect(f"{path}.bgi")) as index, index:
        index.execute(statement)


def test_the_index_of_bgenix_lists_what_the_file_holds(data, tmp_path):
    assert_as_without_index(data / "formats/regenie/example.bgen", tmp_path, used=True)


def test_what_an_index_lacks_comes_from_the_file(tmp_path):
    path = write_indexed(tmp_path / "a?b #1.bgen")
    found, expected = assert_as_without_index(path, tmp_path, used=True)
    assert found.sites["id"][4] == "chip4"
    assert list(found.sites["allele"][9:11]) == ["GT", "C"]
    assert_allclose(values_of(found), values_of(expected))


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE Variant SET position = position + 1",
        "UPDATE Variant SET allele1 = allele2, allele2 = allele1",
        "UPDATE Variant SET chromosome = '3' WHERE rsid = 'rs7'",
        "UPDATE Variant SET size_in_bytes = size_in_bytes - 1",
        "UPDATE Variant SET file_start_position = 'nowhere' WHERE rsid = 'rs7'",
        "UPDATE Variant SET rsid = '.'",
        "UPDATE Variant SET size_in_bytes = size_in_bytes + 3 * (rsid = 'rs7') - 3 * (rsid = 'rs8')"
        ", file_start_position = file_start_position + 3 * (rsid = 'rs8')",
        "DELETE FROM Variant WHERE rsid = 'rs7'",
        "DELETE FROM Variant",
        "DROP TABLE Variant",
    ],
)
def test_an_index_that_does_not_fit_is_passed_over(tmp_path, statement):
    alter(path := write_indexed(tmp_path / "a.bgen"), statement)
    assert_as_without_index(path, tmp_path, used=False)


def test_an_edit_that_the_sample_misses_stops_the_read(tmp_path, monkeypatch):
    monkeypatch.setattr(bgen_index, "_COMPARED", 2)
    path = write_indexed(tmp_path / "a.bgen")
    path.write_bytes(path.read_bytes().replace(*(struct.pack("<I", at) for at in (69_993, 5))))
    with pytest.raises(InputError, match=r"a\.bgen\.bgi is out of date: .* rs7"):
        read_all(path)


def test_an_index_does_not_hide_a_truncated_file(tmp_path):
    path = write_indexed(tmp_path / "a.bgen")
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(InputError, match="truncated"):
        read_all(path)


@pytest.mark.parametrize("suffix", WRITERS)
def test_threads_list_the_same_sites(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(bgzf, "_BLOCKS_AT_ONCE", 2)
    monkeypatch.setattr(plink_tables, "_CHARACTERS_AT_ONCE", 200)
    cohort = random_genotypes(samples=1500)
    path = write(tmp_path, "a", suffix, cohort)
    expected = list_sites([open_genotypes(path)])
    assert list(expected["id"]) == list(cohort.variants["id"])
    with using_threads(3):
        assert_frame_equal(list_sites([source := open_genotypes(path)]), expected)
        several = list_sites([open_genotypes(path) for _ in range(3)])
    copies = [expected.assign(file=file) for file in range(3)]
    assert_frame_equal(several, pd.concat(copies, ignore_index=True))
    assert_allclose(values_of(source), cohort.dosages, atol=1e-4)
