"""What ingest refuses, it refuses before the work that would be long."""

import os

import pytest

from genesift.errors import InputError
from genesift.formats.genotypes.bed import BedFile
from genesift.stages import run_stage
from genesift.study import limits
from support.studies import listed_tasks, small_study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return small_study(tmp_path_factory.mktemp("study"))


def never(*_):
    raise AssertionError("The long work began.")


@pytest.mark.parametrize("limit", limits.LIMITS)
def test_input_past_a_limit_is_refused_before_a_genotype_is_read(
    study, tmp_path, monkeypatch, limit
):
    monkeypatch.setitem(limits.LIMITS, limit, 5)
    monkeypatch.setattr(BedFile, "read", never)
    with pytest.raises(InputError, match=f"{limit.replace('_', ' ')}; the limit is 5"):
        run_stage("ingest", study | {"work": tmp_path})


@pytest.mark.parametrize(
    "mistake", [{"trait": "absent"}, {"covariates": "trait"}, {"network": None}]
)
def test_other_inputs_are_checked_before_the_variants_are_listed(
    study, tmp_path, monkeypatch, mistake
):
    (tmp_path / "other.tsv").write_text("a\tb\nX1\tX2\n")
    mistake = {name: value or tmp_path / "other.tsv" for name, value in mistake.items()}
    monkeypatch.setattr(BedFile, "sites", property(never))
    with pytest.raises(InputError):
        run_stage("ingest", study | mistake | {"work": tmp_path})


def test_too_many_samples_are_refused_before_the_variants_are_listed(study, tmp_path, monkeypatch):
    monkeypatch.setitem(limits.LIMITS, "samples", 5)
    monkeypatch.setattr(BedFile, "sites", property(never))
    with pytest.raises(InputError, match="samples; the limit is 5"):
        run_stage("ingest", study | {"work": tmp_path})


def asked_for_ingest(study, work):
    run_stage("survey", study | {"work": work})
    return listed_tasks(work)["ingest"][0]["memory_mb"]


def test_ingests_memory_follows_the_variants_and_the_samples(study, tmp_path):
    """The survey reads no variant, so files that are all holes will do."""
    asked = {}
    for samples, variants in [(400, 1000), (400, 10_000_000), (200_000, 1000)]:
        bed = tmp_path / f"{samples}x{variants}.bed"
        bed.with_suffix(".fam").write_text("".join(f"f {i} 0 0 1 1\n" for i in range(samples)))
        bed.with_suffix(".bim").touch()
        bed.write_bytes(b"\x6c\x1b\x01")
        os.truncate(bed, 3 + variants * samples // 4)
        asked[samples, variants] = asked_for_ingest(study | {"genotypes": bed}, tmp_path / "work")
    # Ingest needs about 400 bytes a variant.
    assert asked[400, 1000] < 1000
    assert 3800 < asked[400, 10_000_000] < 7000
    # The 24,000 markers alone take 2,400 MB here, as they are held twice at two bits.
    assert 3600 < asked[200_000, 1000] < 6600
