"""Bringing an output folder of 0.2.0 up to date. Its tables and figures stay as they are."""

import hashlib
import json
from collections.abc import Callable
from datetime import datetime
from pathlib import PurePosixPath

from pydantic import BaseModel

from genesift.releases.changes import CHANGES_JSON, Changes
from genesift.releases.json_files import read_fields, read_json, write_json
from genesift.releases.order import ReleaseDate
from genesift.releases.state import RELEASE_JSON, ReleaseState
from genesift.report.files import PAGE
from genesift.results.fingerprints import WITHHELD, without_secrets
from genesift.results.publish import PREVIOUS
from genesift.storage.uris import Folder, modified
from genesift.work.names import RUN_JSON
from genesift.work.workdir import mark_as_kept


class _FirstRecord(BaseModel):
    """What release.json held in format 1 and holds no more."""

    analysed_manifest: str | None
    work_to_remove: bool


def migrate(
    state: ReleaseState, work: Folder, option: str, latest: datetime, say: Callable[[str], object]
) -> None:
    """Safe to repeat after a kill. `latest` is the date of the release after it, by name."""
    if (old := read_json(state.results, RELEASE_JSON, _FirstRecord)) is None:
        return
    withhold_hashes(state)
    _forget_ids(state.results)
    if old.analysed_manifest and state.results.exists(RUN_JSON):
        analysed, manifest = modified(state.results.uri_of(RELEASE_JSON)), state.manifest()
        is_same = manifest and manifest.digest == old.analysed_manifest
        state.note_analysed(
            state.manifest_modified() if is_same else analysed, old.analysed_manifest
        )
        state.record.date = state.date() or ReleaseDate(time=min(analysed, latest))
        if not (old.work_to_remove or state.record.attempts) and work.names():
            mark_as_kept(work)
    if not state.withdrawal_lists(option):
        state.record.withdrawn_by_lost_lists = state.left_out()
        say(
            f"{state.name}: it has no withdrawal list of its own at hand, so see that the lists "
            "that remain name everyone who had withdrawn by then. Only their number can be checked."
        )
    state.save()


def withhold_hashes(state: ReleaseState) -> None:
    """From every result of a release, earlier ones too."""
    for name in state.results.names():
        if name == RUN_JSON or PurePosixPath(name).match(f"{PREVIOUS}/*/{RUN_JSON}"):
            _rewrite_result(state, name)


def _rewrite_result(state: ReleaseState, name: str) -> None:
    """Its id was made from the fingerprints, so it goes too. The ledger keeps the old run.json."""
    results, page = state.results, name.removesuffix(RUN_JSON) + PAGE
    record = read_fields(results, name)
    if "traits" in record:  # An index has no fingerprints.
        return
    checksums = record["files"]
    shown = without_secrets(record, {file: checksums[file] for file in checksums.keys() - {PAGE}})
    if shown["inputs"] == record["inputs"]:
        return
    state.private.write_bytes(name, results.read_bytes(name))
    old_id, new_id = record["study"].encode(), shown["study"].encode()
    record |= shown
    # The page shows the id, so even the checksum that the page had would confirm a guess.
    sha256, checksums[PAGE] = checksums[PAGE], WITHHELD
    if results.exists(page):
        as_written = results.read_bytes(page).replace(new_id, old_id)  # After a kill, too.
        results.write_bytes(page, as_written.replace(old_id, new_id))
        if hashlib.sha256(as_written).hexdigest() == sha256:
            checksums[PAGE] = results.checksum(page)
    results.write_bytes(name, f"{json.dumps(record, indent=2, ensure_ascii=False)}\n".encode())


def _forget_ids(results: Folder) -> None:
    """The report is then written again, if the earlier release still has results."""
    if changes := read_json(results, CHANGES_JSON, Changes):
        changes.study = changes.previous_study = WITHHELD
        write_json(results, CHANGES_JSON, changes)
