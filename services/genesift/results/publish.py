"""Putting a finished result in the output folder, without harm to what is there.

A result is run.json and the files that it lists. The new one is first copied to a hidden
subfolder, so a full disk or a lost connection leaves the old one in place. From then on only
renames remain, and whoever next takes the folder's lock completes them.
"""

import errno
import json
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path, PurePosixPath
from shutil import copyfile
from typing import Any

from pydantic import BaseModel, ValidationError

from genesift.errors import InputError, StorageError, WorkError
from genesift.storage.folder import INTERNAL, LOCK_PREFIX, Folder
from genesift.storage.local import checksum
from genesift.storage.uris import is_s3
from genesift.work.names import RUN_JSON

PREVIOUS = "previous"
_INCOMING = f"{INTERNAL}incoming"
_RETIREMENT = f"{INTERNAL}retirement.json"


class _Result(BaseModel):
    """The part of run.json that says which result this is."""

    study: str
    files: dict[str, str]  # Name to SHA-256.


class _Retirement(BaseModel):
    """Where the earlier result is going. It holds that result's run.json while the files move."""

    destination: str
    run_record: str


def write_run_record(results: Folder, names: Iterable[str], record: dict[str, Any]) -> None:
    """Complete a result: write `record`, which has a "study", with the files' checksums."""
    files = {name: results.checksum(name) for name in sorted(names) if name != RUN_JSON}
    text = json.dumps(record | {"files": files}, indent=2, ensure_ascii=False)
    results.write_bytes(RUN_JSON, f"{text}\n".encode())


def is_published(outdir: Folder, study: str | None = None) -> bool:
    """Whether the folder holds a whole, unaltered result: of this study, if one is named."""
    result = _read_result(outdir)
    if result is None or study not in (None, result.study):
        return False
    return all(_is_intact(outdir, name, sha256) for name, sha256 in result.files.items())


def prepare_outdir(outdir: Folder, names: Iterable[str], inputs: Iterable[str] = ()) -> None:
    """Complete an interrupted publication, then refuse to displace any file of the user's.

    Call it before long work, with the names that the result will have and the run's input files.
    """
    with locked(outdir):
        _prepare(outdir, names, inputs)


def publish(results: Folder, outdir: Folder, inputs: Iterable[str] = ()) -> None:
    """Copy a result to `outdir`. An earlier, different one moves whole to previous/<time>/."""
    result = _read_result(results)
    if result is None:
        raise WorkError(f"{results.uri_of(RUN_JSON)} is missing or damaged.")
    with locked(outdir):
        _prepare(outdir, result.files, inputs)
        if is_published(outdir, result.study):
            return
        incoming = outdir.child(_INCOMING)
        try:
            for name, sha256 in result.files.items():
                with results.fetch(name) as source, incoming.create(name) as copy:
                    if checksum(copyfile(source, copy)) != sha256:
                        raise WorkError(f"{results.uri_of(name)} changed after it was written.")
            if outdir.exists(RUN_JSON):
                incoming.write_bytes(_RETIREMENT, _plan_retirement(outdir))
        except (InputError, WorkError):
            incoming.remove_all()
            raise
        incoming.write_bytes(RUN_JSON, results.read_bytes(RUN_JSON))
        _complete_publication(outdir)


@contextmanager
def locked(outdir: Folder) -> Iterator[None]:
    """Wait for the folder's lock."""
    with ExitStack() as stack:
        try:
            stack.enter_context(outdir.lock(wait=True))
        except StorageError as error:
            # Some clusters' file systems have no locks.
            code = getattr(error.__cause__, "errno", None)
            if code not in (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP):
                raise
            outdir.remove(f"{LOCK_PREFIX}run")
            print(f"Warning: {error} Give runs that overlap different output folders.")
        yield


def _prepare(outdir: Folder, names: Iterable[str], inputs: Iterable[str]) -> None:
    _complete_publication(outdir)
    earlier = _read_result(outdir)
    replaceable = {RUN_JSON, *earlier.files} if earlier else set()
    needed = {RUN_JSON, *names, *([PREVIOUS] if earlier else [])}
    needed |= {str(folder) for name in needed for folder in PurePosixPath(name).parents[:-1]}
    for name in sorted(needed - replaceable):
        if outdir.exists(name):
            raise _in_the_way(outdir, name)
    displaced = {_identity(outdir.uri_of(name)) for name in replaceable}
    for uri in inputs:
        if _identity(uri) in displaced:
            raise InputError(
                f"{uri} is an input, and the new result would displace it. "
                "Use a copy of it, or choose another --outdir."
            )


def _plan_retirement(outdir: Folder) -> bytes:
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H-%M-%SZ")
    taken = outdir.child(PREVIOUS).subfolders()
    candidates = (now if number == 1 else f"{now}-{number}" for number in count(1))
    retirement = _Retirement(
        destination=f"{PREVIOUS}/{next(name for name in candidates if name not in taken)}",
        run_record=outdir.read_bytes(RUN_JSON).decode(),
    )
    return retirement.model_dump_json().encode()


def _complete_publication(outdir: Folder) -> None:
    """Install the incoming result if it arrived whole, else discard it. Safe to repeat."""
    incoming = outdir.child(_INCOMING)
    if result := _read_result(incoming):
        if incoming.exists(_RETIREMENT):
            _retire(outdir, _Retirement.model_validate_json(incoming.read_bytes(_RETIREMENT)))
            incoming.remove(_RETIREMENT)
        for name in filter(incoming.exists, [*result.files, RUN_JSON]):
            if outdir.exists(name) and outdir.checksum(name) != incoming.checksum(name):
                raise _in_the_way(outdir, name)
            outdir.move(f"{_INCOMING}/{name}", name)
    incoming.remove_all()


def _retire(outdir: Folder, retirement: _Retirement) -> None:
    """Move the earlier result so that neither place has a run.json without its files."""
    run_record = retirement.run_record.encode()
    if outdir.exists(RUN_JSON) and outdir.read_bytes(RUN_JSON) != run_record:
        raise _in_the_way(outdir, RUN_JSON)
    outdir.remove(RUN_JSON)
    for name in filter(outdir.exists, _Result.model_validate_json(run_record).files):
        outdir.move(name, f"{retirement.destination}/{name}")
    outdir.write_bytes(f"{retirement.destination}/{RUN_JSON}", run_record)


def _read_result(folder: Folder) -> _Result | None:
    if not folder.exists(RUN_JSON):
        return None
    try:
        return _Result.model_validate_json(folder.read_bytes(RUN_JSON))
    except ValidationError:
        return None


def _is_intact(folder: Folder, name: str, sha256: str) -> bool:
    return folder.exists(name) and folder.checksum(name) == sha256


def _identity(uri: str) -> str:
    return uri if is_s3(uri) else str(Path(uri).expanduser().resolve())


def _in_the_way(outdir: Folder, name: str) -> InputError:
    return InputError(
        f"{outdir.uri_of(name)} is not part of a complete genesift result, and the new result "
        "needs its name. Move it, or choose another --outdir."
    )
