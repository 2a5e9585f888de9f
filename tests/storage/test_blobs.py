"""Inputs read in pieces, on a disk and on S3."""

import io
import random
import time

import numpy as np
import pytest
from botocore.exceptions import ResponseStreamingError
from botocore.response import StreamingBody
from numpy.testing import assert_allclose

from genesift.errors import InputError, StorageError
from genesift.formats.genotypes.filesets import open_genotypes
from genesift.formats.source import keys_of
from genesift.storage import s3_blob
from genesift.storage.uris import open_blob, open_folder
from support.s3 import recorded_gets
from support.writers import WRITERS, random_genotypes, values_of, write, write_bgen

CONTENT = random.Random(0).randbytes(300_000)


@pytest.fixture(autouse=True)
def small_requests(monkeypatch):
    monkeypatch.setattr(s3_blob, "_FIRST_REQUEST_BYTES", 500)
    monkeypatch.setattr(s3_blob, "_REQUEST_BYTES", 8000)
    monkeypatch.setattr(s3_blob, "_GAP_BYTES", 100)


def stored(place, content=CONTENT):
    open_folder(place).write_bytes("a.bin", content)
    return open_blob(f"{place}/a.bin")


@pytest.mark.parametrize("arrange", [list, sorted])
def test_pieces_in_any_order_that_may_overlap(place, arrange):
    rng = random.Random(1)
    starts = [rng.randrange(50_000) for _ in range(100)]
    extents = arrange((start, start + rng.choice([1, 70, 900, 20_000])) for start in starts)
    assert list(stored(place).pieces(extents)) == [CONTENT[a:b] for a, b in extents]


def test_a_stream_behaves_as_a_file_does(place):
    rng, oracle = random.Random(2), io.BytesIO(CONTENT)
    with stored(place).open() as stream:
        for _ in range(60):
            if rng.random() < 0.2:
                move = rng.randrange(len(CONTENT) + 5000), io.SEEK_SET
            else:
                move = rng.choice([0, 10, 3000]), io.SEEK_CUR
            assert stream.seek(*move) == oracle.seek(*move)
            size = rng.choice([1, 600, 20_000])
            assert stream.read(size) == oracle.read(size)
        stream.seek(0)
        assert stream.read() == CONTENT


def test_empty_pieces_alone_or_among_others(place):
    extents = [(5, 5), (9000, 9010), (9010, 9010), (len(CONTENT), len(CONTENT))]
    assert list(stored(place).pieces(extents)) == [b"", CONTENT[9000:9010], b"", b""]


def test_an_empty_file(place):
    blob = stored(place, b"")
    with blob.open() as stream:
        assert blob.read(0, 10) == stream.read() == b""


def test_a_file_that_shrinks_is_not_read_short(place):
    blob = stored(place)
    stored(place, CONTENT[:1000])
    with pytest.raises(InputError, match="changed during the run"):
        blob.read(500, 1500)


def test_a_file_that_is_replaced_is_not_mixed_with_its_successor(place):
    blob = stored(place)
    time.sleep(0.02)  # A file system's clock ticks every few milliseconds.
    stored(place, CONTENT[::-1])
    for read in (lambda: blob.read(0, 10), lambda: blob.open().read(9), lambda: blob.open().read()):
        with pytest.raises(InputError, match="changed during the run"):
            read()


@pytest.mark.system
def test_a_body_that_breaks_off_is_asked_for_again(bucket, monkeypatch):
    blob, read, breaks = stored(bucket), StreamingBody.read, [2]

    def flaky(body, *arguments):
        if breaks[0]:
            breaks[0] -= 1
            raise ResponseStreamingError(error="reset")
        return read(body, *arguments)

    monkeypatch.setattr(StreamingBody, "read", flaky)
    assert blob.read(5, 50) == CONTENT[5:50]
    breaks[0] = 99
    with pytest.raises(StorageError, match="Run again when the S3 server is back"):
        blob.read(5, 50)


@pytest.mark.system
@pytest.mark.parametrize("suffix", WRITERS)
def test_genotypes_on_s3_are_fetched_only_where_they_are_wanted(bucket, tmp_path, suffix):
    cohort = random_genotypes(samples=4000, variants=400)
    path = write(tmp_path, "a", suffix, cohort)
    for file in tmp_path.iterdir():
        open_folder(bucket).write_bytes(file.name, file.read_bytes())
    listed = open_genotypes(f"{bucket}/{path.name}")
    assert listed.samples["iid"].tolist() == cohort.samples.tolist()
    assert listed.sites["id"].tolist() == cohort.variants["id"].tolist()

    rows = np.r_[100:105, 190:195]
    with recorded_gets() as gets:
        source = open_genotypes(f"{bucket}/{path.name}")
        (block,) = source.read(np.arange(4000), [keys_of(listed.sites)[rows]])
    assert_allclose(block, cohort.dosages[rows], atol=1e-6)
    fetched = set().union(*(span for name, span in gets if name == path.name))
    assert len(fetched) < 0.3 * path.stat().st_size


def test_a_bgen_is_listed_by_its_index(place, tmp_path):
    (made := tmp_path / "made").mkdir()
    write_bgen(made / "a.bgen", cohort := random_genotypes(), indexed=True)
    for file in made.iterdir():
        open_folder(place).write_bytes(file.name, file.read_bytes())
    source = open_genotypes(f"{place}/a.bgen")
    assert source.sites["stored"].all()
    assert_allclose(values_of(source), cohort.dosages, atol=1e-4)
