from rich.console import Console
from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    TaskID,
    TimeElapsedColumn,
    TimeRemainingColumn,
)

from genesift.cli.options import settings_command
from genesift.cli.summary import plain_console, print_summary, print_traits
from genesift.drivers import local, traits
from genesift.settings import RunSettings
from genesift.stages.traits.failures import Failures
from genesift.storage.disk import printable
from genesift.storage.uris import absolute
from genesift.study.columns.traits import several_traits


def run(settings: RunSettings) -> None:
    """Rank the genes behind a trait. Run again after a crash, it redoes only what is missing."""
    console = Console(stderr=True, highlight=False)
    columns = BarColumn(), MofNCompleteColumn(), TimeElapsedColumn(), TimeRemainingColumn()
    rows: dict[str, TaskID] = {}
    bars = Progress(
        "{task.description:8}", *columns, console=console, disable=not console.is_terminal
    )

    def show(stage: str, done: int, total: int) -> None:
        if stage not in rows:
            rows[stage] = bars.add_task(stage)
        bars.update(rows[stage], completed=done, total=total)
        # A log gets a line as each stage starts, and about ten on the way through it.
        if bars.disable and (done == 0 or (total > 1 and done % max(total // 10, 1) == 0)):
            console.print(f"{stage} {done}/{total}" if total > 1 else stage)

    several = several_traits(settings)
    failures = Failures(lambda text: plain_console(stderr=True).print(printable(text)))
    try:
        with bars:
            if several:
                results = traits.run(settings, several, failures, show)
            else:
                changed = local.run(settings, show)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(
            "Run the same command to resume. Until it finishes, any work files stay in "
            f"{absolute(settings.workdir)}; they hold individual-level data."
        )
        raise
    if several:
        if results:
            print_traits(results, settings.outdir)
        return failures.raise_any(len(several))
    if not changed:
        console.print("The result is up to date, so nothing was redone.")
    print_summary(settings.outdir)


command = settings_command(RunSettings, run)
