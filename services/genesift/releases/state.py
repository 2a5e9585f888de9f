"""What is known of one release: beside its results, and for its checksums in the ledger."""

from contextlib import suppress
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any

from pydantic import BaseModel

from genesift.releases.json_files import read_fields, read_json, write_json
from genesift.releases.manifest import MANIFEST, IncompleteError, Manifest, read_manifest
from genesift.releases.options import is_shared
from genesift.releases.order import ReleaseDate, date_in
from genesift.results.traits import read_index
from genesift.storage.uris import Folder, fingerprint, modified, untouched
from genesift.study.sample_lists import WITHDREW
from genesift.work.names import RUN_JSON

RELEASE_JSON = "release.json"


class _Record(BaseModel):
    """It may be shared with the results, so it holds nothing made from a file's contents."""

    format: int = 2
    date: ReleaseDate | None = None
    attempts: int = 0  # Begun since the last success, killed ones too.
    manifest_modified: datetime | None = None  # Of the manifest whose files gave the results.
    analysed_options: dict[str, Any] = {}
    withdrawn_by_lost_lists: int = 0  # Lists that were gone before the ledger was begun.


class _Checksums(BaseModel):
    analysed_manifest: tuple[datetime, str] | None = None  # When it was modified, and its digest.
    files: dict[str, tuple[str, str]] = {}  # Name to fingerprint and SHA-256.


class ReleaseState:
    def __init__(self, name: str, releases: Folder, outdir: Folder, private: Folder) -> None:
        self.name, self.release, self.results = name, releases.child(name), outdir.child(name)
        self.private = private.child(name)
        # Without its records a release is only checked and run again.
        self.record = read_json(self.results, RELEASE_JSON, _Record) or _Record()
        self._checksums = read_json(self.private, RELEASE_JSON, _Checksums) or _Checksums()

    def manifest(self) -> Manifest | None:
        with suppress(IncompleteError):
            return read_manifest(self.release)
        return None

    def manifest_modified(self) -> datetime:
        return modified(self.release.uri_of(MANIFEST))

    def date(self) -> ReleaseDate | None:
        """The one that it was given, or else that of its first seal: mending it moves nothing."""
        manifest = self.manifest()
        if stated := (manifest and manifest.release_date) or date_in(self.name):
            return ReleaseDate(time=stated, is_stated=True)
        if self.record.date or not manifest:
            return self.record.date
        return ReleaseDate(time=manifest.sealed_at or self.manifest_modified())

    def follow_date(self) -> None:
        if self.record.date not in (None, date := self.date()):
            self.record.date = date
            self.save()

    def withdrawal_lists(self, option: str) -> set[str]:
        """Its list's name in the release, which may have been another when it was analysed."""
        paths = (self.record.analysed_options.get("withdrawals"), option)
        names = {str(PurePosixPath(path)) for path in paths if path and not is_shared(path)}
        return set(filter(self.release.exists, names))

    def is_done(self) -> bool:
        then = self.record.manifest_modified
        if then is None or not self.results.exists(RUN_JSON):
            return False
        if (manifest := self.manifest()) is None:
            return True  # Old releases get cleared away.
        noted, digest = self._checksums.analysed_manifest or (None, "")
        return manifest.digest == digest if noted == then else self.manifest_modified() == then

    def left_out(self) -> int:
        """How many samples its result, if it has one, left out as withdrawn: of any trait, most."""
        traits = [self.results.child(e.folder) for e in read_index(self.results) if not e.exit_code]
        records = [read_fields(r, RUN_JSON) for r in traits or [self.results] if r.exists(RUN_JSON)]
        counts = (
            sum(entry["count"] for entry in record["dropped"] if entry["reason"] == WITHDREW)
            for record in records
        )
        return max(counts, default=0)

    def checksum(self, name: str) -> str:
        """A file's SHA-256. It is remembered, so a retry does not read a biobank again."""
        then, sha256 = self._checksums.files.get(name, ("", ""))
        with untouched([uri := self.release.uri_of(name)]):
            if (now := fingerprint(uri)) == then:
                return sha256
            sha256 = self.release.checksum(name)
        self._checksums.files[name] = now, sha256
        write_json(self.private, RELEASE_JSON, self._checksums)
        return sha256

    def begin(self) -> None:
        self.record.date = self.date()
        self.record.attempts += 1
        self.save()

    def note_analysed(self, manifest_modified: datetime, digest: str) -> None:
        self._checksums.analysed_manifest = manifest_modified, digest
        write_json(self.private, RELEASE_JSON, self._checksums)
        self.record.manifest_modified = manifest_modified

    def finish(self, options: dict[str, Any]) -> None:
        self.record.attempts = 0
        self.record.analysed_options = options
        self.save()

    def save(self) -> None:
        write_json(self.results, RELEASE_JSON, self.record)
