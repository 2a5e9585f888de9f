"""Finding records again, without an index, in a file that is plain, gzipped or block-gzipped."""

import gzip
import io
import zlib
from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from genesift.arrays import Ints
from genesift.formats.genotypes.excerpts import extents
from genesift.formats.source import Keys, damaged
from genesift.storage.blob import Blob
from genesift.storage.disk import scratch_directory, temporary_errors
from genesift.threads import in_parallel

_HEADER_BYTES = 18
_END_MARKER = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_BLOCK_BYTES = 1 << 16
_GZIP_WINDOW = 31
_BLOCKS_AT_ONCE = 32


class Plain:
    """A record's address is its offset."""

    def __init__(self, file: Blob) -> None:
        self.file = file

    @contextmanager
    def open(self, whole: bool = False) -> Iterator[tuple[io.BufferedReader, BinaryIO]]:
        """The unpacked bytes, and their file. If the `whole` is wanted, threads may work ahead."""
        with self.file.open() as stored, self._unpacked(stored, whole) as stream:
            yield stream, stored

    def _unpacked(self, stored: io.BufferedReader, whole: bool) -> io.BufferedReader:
        return stored

    def locate(self, offsets: Ints, lengths: Ints) -> dict[str, Ints]:
        """Fields of the keys of records in the unpacked bytes, once `open` has passed them."""
        return {"address": offsets}

    def records(self, keys: Keys) -> Iterator[bytes]:
        return self.file.pieces(extents(keys["address"], keys["length"]))


class Gzipped(Plain):
    """A record's address is its offset once unpacked. The only way to it is from the start."""

    def _unpacked(self, stored: io.BufferedReader, whole: bool) -> io.BufferedReader:
        return io.BufferedReader(gzip.GzipFile(fileobj=stored), _BLOCK_BYTES)

    def records(self, keys: Keys) -> Iterator[bytes]:
        """One pass. A record that is passed before its turn, or wanted again, waits on disk."""
        wanted = keys[["address", "length"]].tolist()
        uses, upcoming, codec = Counter(wanted), iter(sorted(set(wanted))), pa.Codec("lz4")
        with self.open() as (text, _), scratch_directory() as scratch:
            for turn in wanted:
                uses[turn] -= 1
                if (waiting := scratch / str(turn[0])).exists():
                    record = codec.decompress(waiting.read_bytes(), turn[1], asbytes=True)
                    if not uses[turn]:
                        waiting.unlink()
                else:
                    for offset, length in upcoming:
                        text.seek(offset)
                        record = text.read(length)
                        if uses[offset, length]:
                            with temporary_errors(scratch):
                                (scratch / str(offset)).write_bytes(codec.compress(record))
                        if offset == turn[0]:
                            break
                yield record


class BlockGzipped(Plain):
    """A record's address is that of the block in which it starts."""

    def __init__(self, file: Blob) -> None:
        super().__init__(file)
        # A file that is cut between blocks would decompress without any error.
        if file.read(max(file.size - len(_END_MARKER), 0), file.size) != _END_MARKER:
            raise damaged(file, "it lacks the end-of-file marker of bgzip")

    def _unpacked(self, stored: io.BufferedReader, whole: bool) -> io.BufferedReader:
        self._stream = _BlockStream(stored, whole)
        return io.BufferedReader(self._stream, _BLOCK_BYTES)

    def locate(self, offsets: Ints, lengths: Ints) -> dict[str, Ints]:
        stored, unpacked = map(np.array, (self._stream.stored, self._stream.unpacked))
        first = np.searchsorted(unpacked, offsets, side="right") - 1
        stop = np.searchsorted(unpacked, offsets + lengths)
        return {
            "address": stored[first],
            "stored": stored[stop] - stored[first],
            "skip": offsets - unpacked[first],
        }

    def records(self, keys: Keys) -> Iterator[bytes]:
        inflate = lru_cache(maxsize=2)(_inflate)  # Neighbouring records share a block.
        pieces = self.file.pieces(extents(keys["address"], keys["stored"]))
        for piece, (skip, length) in zip(pieces, keys[["skip", "length"]].tolist(), strict=True):
            yield b"".join(map(inflate, _blocks(io.BytesIO(piece))))[skip : skip + length]


def open_container(file: Blob) -> Plain:
    start = file.read(0, _HEADER_BYTES)
    if _is_block_header(start):
        return BlockGzipped(file)
    return Gzipped(file) if start[:2] == _END_MARKER[:2] else Plain(file)


def _is_block_header(start: bytes) -> bool:
    return start[:4] == _END_MARKER[:4] and start[10:16] == _END_MARKER[10:16]


def _blocks(stored: BinaryIO) -> Iterator[bytes]:
    while header := stored.read(_HEADER_BYTES):
        size = int.from_bytes(header[16:], "little") + 1
        if not _is_block_header(header) or size < len(_END_MARKER):
            raise zlib.error("a block of bgzip has no valid header")
        yield header + stored.read(size - _HEADER_BYTES)


def _inflate(block: bytes) -> bytes:
    if len(text := zlib.decompress(block, _GZIP_WINDOW, _BLOCK_BYTES)) > _BLOCK_BYTES:
        raise zlib.error("a block of bgzip is too long")
    return text


def _inflate_run(blocks: list[bytes]) -> tuple[list[bytes], bytes]:
    """In one call, so that the thread waits for the interpreter only once."""
    if max(sizes := [*map(_unpacked_size, blocks)]) > _BLOCK_BYTES:
        raise zlib.error("a block of bgzip is too long")
    return blocks, pa.Codec("gzip").decompress(b"".join(blocks), sum(sizes), asbytes=True)


def _unpacked_size(block: bytes) -> int:
    return int.from_bytes(block[-4:], "little")


class _BlockStream(io.RawIOBase):
    """Unpacks runs of blocks, and notes where each block ends in the file and once unpacked."""

    def __init__(self, stored: BinaryIO, whole: bool) -> None:
        blocks, count = _blocks(stored), _BLOCKS_AT_ONCE if whole else 1
        runs = iter(lambda: list(islice(blocks, count)), [])
        self._runs = in_parallel(_inflate_run, runs) if whole else map(_inflate_run, runs)
        self._rest = io.BytesIO()
        self.stored, self.unpacked = array("q", [0]), array("q", [0])

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._rest.readinto(buffer)) and (run := next(self._runs, None)):
            blocks, self._rest = run[0], io.BytesIO(run[1])
            for block in blocks:
                self.stored.append(self.stored[-1] + len(block))
                self.unpacked.append(self.unpacked[-1] + _unpacked_size(block))
        return count

    def close(self) -> None:
        self._runs = iter(())  # Ends the threads.
        super().close()
