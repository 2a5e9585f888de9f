"""One pass over a cohort's releases: analyse those that are due, and report what changed."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

from genesift.errors import GenesiftError, InputChangedError, InputError, UnforeseenError
from genesift.formats.chromosomes import natural_key
from genesift.releases.changes import differences
from genesift.releases.manifest import IncompleteError, read_manifest, verified
from genesift.releases.migration import migrate, withhold_hashes
from genesift.releases.options import ReleasesSettings
from genesift.releases.order import oldest_first
from genesift.releases.state import RELEASE_JSON, ReleaseState
from genesift.releases.traits import History, forget_index, publish_release
from genesift.releases.withdrawals import (
    collect_withdrawals,
    file_to_apply,
    ledger_uri,
    refuse_shrunken,
    write_bundle,
)
from genesift.results.traits import read_index
from genesift.settings import RunSettings
from genesift.settings.base import flag
from genesift.storage.disk import printable, require_utf8
from genesift.storage.uris import BusyError, Folder, exists, is_s3, open_folder
from genesift.study.columns.traits import without_absent
from genesift.study.list_bundle import ListBundle
from genesift.work.names import RUN_JSON
from genesift.work.workdir import is_kept, mark_as_kept, owner_of

Driver = Callable[[RunSettings], object]
Say = Callable[[str], object]

# By custom the first two are links to, or copies of, a release that has a name of its own.
_NOT_RELEASES = {"latest", "current", "lost+found"}
_PIPELINE_INFO = "pipeline_info"


def analyse_releases(settings: ReleasesSettings, driver: Driver, say: Say) -> None:
    """Raises at the end if anything failed."""
    with ExitStack() as stack:
        releases = stack.enter_context(open_folder(settings.releases))
        outdir = stack.enter_context(open_folder(settings.outdir))
        workdir = stack.enter_context(open_folder(settings.workdir, private=True))
        if not is_s3(releases.uri) and not exists(releases.uri):
            raise InputError(f"--releases {releases.uri} does not exist.")
        try:
            stack.enter_context(outdir.lock("releases"))
        except BusyError:
            say(f"Another `genesift releases` is at work in {outdir.uri}, so this one stops.")
            return
        ledger = stack.enter_context(open_folder(ledger_uri(settings, outdir), private=True))
        _Pass(settings, driver, say, releases, workdir, outdir, ledger).run()


class _Pass:
    def __init__(
        self,
        settings: ReleasesSettings,
        driver: Driver,
        say: Say,
        releases: Folder,
        workdir: Folder,
        outdir: Folder,
        ledger: Folder,
    ) -> None:
        self._settings, self._driver = settings, driver
        self._say: Say = lambda text: say(printable(text))
        self._releases, self._workdir, self._outdir = releases, workdir, outdir
        self._ledger = ledger
        self._work_prefix = f"release-{owner_of(outdir, 12)}-"
        self._failed: dict[str, None] = {}
        self._with_bad_traits: list[str] = []
        self._failure = GenesiftError

    def run(self) -> None:
        if not (names := self._release_names()):
            self._say(f"{self._releases.uri} has no release yet.")
        # First, as a list that is seen must hold whatever fails or is killed afterwards.
        with self._isolated("the withdrawals"):
            self._withdrawals()
        self._migrate()
        for folder in self._workdir.subfolders():
            name = folder.removeprefix(self._work_prefix)
            if name != folder and name not in names:
                self._remove_work(name)
        states, dates = {}, {}
        for name in names:
            with self._isolated(name):
                (state := self._state_of(name)).follow_date()
                dates[name], states[name] = state.date(), state
        self._report_changes()
        # Retries go last, so that even a release that kills the process delays no newer one.
        for name in sorted(oldest_first(dates), key=lambda name: states[name].record.attempts):
            with self._isolated(name):
                self._bring_up_to_date(states[name])
        endings = {
            "The next run will try again what failed": [*self._failed],
            "Some traits have bad input, and will not be tried again, in": self._with_bad_traits,
        }
        if said := [f"{text}: {', '.join(jobs)}." for text, jobs in endings.items() if jobs]:
            raise self._failure(printable(" ".join(said)))

    def _release_names(self) -> list[str]:
        names = self._releases.subfolders()
        return sorted(
            (n for n in names if n.lower() not in _NOT_RELEASES and n[0] != "."), key=natural_key
        )

    def _state_of(self, name: str) -> ReleaseState:
        private = self._ledger.child(f"checksums/{owner_of(self._outdir, 12)}")
        return ReleaseState(name, self._releases, self._outdir, private)

    def _with_records(self) -> list[ReleaseState]:
        """By name. Of some, only the results remain."""
        names = sorted(self._outdir.subfolders(), key=natural_key)
        return [self._state_of(n) for n in names if self._outdir.child(n).exists(RELEASE_JSON)]

    def _work_of(self, name: str) -> Folder:
        return self._workdir.child(self._work_prefix + name)

    def _withdrawals(self) -> ListBundle:
        states = map(self._state_of, self._release_names())
        option = self._settings.withdrawals
        return collect_withdrawals(self._ledger.uri, option, states, self._outdir)

    def _migrate(self) -> None:
        """A failure stops the pass, as what is checked of the withdrawals depends on it."""
        latest, option = datetime.now(UTC), self._settings.withdrawals
        for state in reversed(self._with_records()):
            migrate(state, self._work_of(state.name), option, latest, self._say)
            latest = state.record.date.time if state.record.date else latest

    def _bring_up_to_date(self, state: ReleaseState) -> None:
        try:
            if state.is_done():
                self._say_done(state)
            else:
                is_done = self._analyse(state, self._work_of(state.name))
                self._report_changes()
                if not is_done:
                    return
        except IncompleteError as error:
            self._say(f"{state.name}: not complete yet ({error}).")
        self._remove_work(state.name)

    def _remove_work(self, name: str) -> None:
        """Work files hold individual-level data, so they stay only for a retry or on request."""
        with self._isolated(f"the removal of {name}'s work files"):
            if not is_kept(work := self._work_of(name)):
                work.remove_all()

    def _say_done(self, state: ReleaseState) -> None:
        other = differences(state.record.analysed_options, self._settings.study_options())
        flags = ", ".join(map(flag, other))
        advice = f", with another {flags}. To redo it, remove {state.results.uri_of(RELEASE_JSON)}"
        failed = ", ".join(entry.trait for entry in read_index(state.results) if entry.exit_code)
        without = f" but for {failed}" * bool(failed)
        self._say(f"{state.name}: already analysed{without}{advice if other else ''}.")

    def _analyse(self, state: ReleaseState, work: Folder) -> bool:
        """False if some of its traits are to be tried again."""
        settings, name, draft = self._settings, require_utf8(state.name), work.child("results")
        manifest, manifest_modified = read_manifest(state.release), state.manifest_modified()
        run = settings.for_release(state.release, work.uri_of("work"), draft.uri)
        try:
            with verified(state.release, manifest, state.checksum), work.lock():
                withhold_hashes(state)  # Its release.json may have been removed unmigrated.
                state.begin()
                mark_as_kept(work, False)
                withdrawals = self._to_withdraw(name, run, work)
                run, absent = without_absent(run)
                self._say(f"{name}: analysing." + f" It lacks {', '.join(absent)}." * bool(absent))
                self._drive(name, run.model_copy(update={"withdrawals": withdrawals}), draft)
        except InputChangedError as error:
            raise GenesiftError(f"It changed while it was analysed: {error}") from None
        publish_release(draft, state.results)
        _copy(draft.child(_PIPELINE_INFO), state.results.child(_PIPELINE_INFO))
        exit_codes = {entry.exit_code for entry in read_index(draft)} - {0}
        if UnforeseenError.exit_code in exit_codes:
            self._failure = UnforeseenError
        # A sealed release's bad input would only recur, and keep its work files for ever.
        if exit_codes - {InputError.exit_code}:
            self._failed[name] = None
            self._say(f"{name}: the other traits' results are in {state.results.uri}.")
            return False
        self._with_bad_traits += [name] * bool(exit_codes)
        mark_as_kept(work, settings.keep_work)
        state.note_analysed(manifest_modified, manifest.digest)
        state.finish(settings.study_options())
        left_out = f" Samples left out as withdrawn: {state.left_out():,}." * settings.has_people
        self._say(f"{name}: results are in {state.results.uri}.{left_out}")
        return True

    def _drive(self, name: str, run: RunSettings, draft: Folder) -> None:
        """Raises unless there is a result, if only of some of several traits."""
        forget_index(draft)
        try:
            self._driver(run)
        except GenesiftError as error:
            if not any(entry.exit_code for entry in read_index(draft)):
                raise
            self._say(f"{name}: {error}")

    def _to_withdraw(self, name: str, run: RunSettings, work: Folder) -> str | None:
        bundle = self._withdrawals()
        if not run.has_people:
            if bundle.sample_lists:
                where = " They apply to the LD reference." * bool(run.ld_reference)
                self._say(
                    f"{name}: withdrawals cannot be applied to results computed elsewhere.{where}"
                )
            # A list is optional here, but one that is named must not be overlooked.
            if not (run.ld_reference and run.withdrawals):
                is_wanted = run.ld_reference and bundle.sample_lists
                return write_bundle(bundle, work) if is_wanted else None
        refuse_shrunken(bundle, self._with_records())
        withdrawals = file_to_apply(str(run.withdrawals), bundle, work)
        if bundle.sample_lists:
            self._say(f"{name}: applying every withdrawal list in {self._ledger.uri}.")
        return withdrawals

    def _report_changes(self) -> None:
        """Every pair is checked, because a release that comes late has a successor already."""
        analysed = [state for state in self._with_records() if state.results.exists(RUN_JSON)]
        history = History(self._outdir, self._say)
        for name in oldest_first({state.name: state.record.date for state in analysed}):
            with self._isolated(f"the changes of {name}"):
                history.add(name)

    @contextmanager
    def _isolated(self, job: str) -> Iterator[None]:
        """Nothing that goes wrong with one release may stop the others."""
        try:
            yield
        except Exception as error:
            if isinstance(error, GenesiftError | OSError | MemoryError):
                problem = "Out of memory." if isinstance(error, MemoryError) else str(error)
            else:
                problem, self._failure = traceback.format_exc(), UnforeseenError
            self._say(f"{job}: failed. {problem}")
            self._failed[job] = None


def _copy(source: Folder, target: Folder) -> None:
    for name in source.names():
        target.write_bytes(name, source.read_bytes(name))
