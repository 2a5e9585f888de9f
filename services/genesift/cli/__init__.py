"""The command line. Each stage, and each module's `command`, is loaded only when used."""

import atexit
import gc
import importlib
import io
import os
import pkgutil
import sys
import traceback
from typing import Any

import click

from genesift.allocator import keep_freed_blocks
from genesift.cli.options import settings_command
from genesift.errors import OUT_OF_MEMORY_EXIT_CODE, GenesiftError, StorageError, UnforeseenError
from genesift.settings.running import SINGLE_THREADED
from genesift.storage.disk import printable

_NOT_COMMANDS = {"options", "summary"}
_STAGES = (
    *("prepare", "survey", "ingest", "extract", "plan", "fit", "reduce", "report", "publish"),
    "traits",
)
_MAIN_COMMANDS = ("demo", "check", "run")
_INTERRUPTED_EXIT_CODE = 130


def _load(name: str) -> click.Command:
    if name in _STAGES:
        stage = importlib.import_module(f"genesift.stages.{name}")
        return settings_command(stage.Options, stage.run)
    command: click.Command = importlib.import_module(f"{__name__}.{name}").command
    return command


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = {module.name for module in pkgutil.iter_modules(__path__)}
        return sorted(modules.union(_STAGES) - _NOT_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        # Sweeping the libraries' many objects, on import and at exit, is much of a short task.
        gc.disable()
        command = _load(cmd_name)
        gc.freeze()
        gc.enable()
        atexit.register(gc.freeze)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        names = self.list_commands(ctx)
        sections = {
            "Commands": _MAIN_COMMANDS,
            "More commands": [name for name in names if name not in _MAIN_COMMANDS + _STAGES],
            "Stages of the pipeline, which `run` and Nextflow call for you": _STAGES,
        }
        for heading, listed in sections.items():
            found = {name: self.get_command(ctx, name) for name in listed}
            rows = [
                (n, c.short_help or c.help or "") for n, c in found.items() if c and not c.hidden
            ]
            with formatter.section(heading):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt as interrupt:
            # Left to click, this would exit with 1, which means that the fits did not converge.
            advice = getattr(interrupt, "__notes__", [])
            click.echo(" ".join(["\nInterrupted.", *advice]), err=True)
            sys.exit(_INTERRUPTED_EXIT_CODE)
        except EOFError as error:  # click would take it for Ctrl-D, and also exit with 1.
            raise RuntimeError("A file ended too soon.") from error


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="genesift")
def commands() -> None:
    """Find the genes behind a trait. Start with `genesift demo`, then `genesift run --help`."""


def main(arguments: list[str] | None = None) -> None:
    os.environ.update(SINGLE_THREADED)
    keep_freed_blocks()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        commands(arguments, prog_name="genesift")
    except GenesiftError as error:
        _fail(str(error), error.exit_code)
    except MemoryError:
        _fail("Out of memory. Use fewer --threads, or a larger machine.", OUT_OF_MEMORY_EXIT_CODE)
    except OSError as error:
        _fail(str(error), StorageError.exit_code)
    except Exception:
        traceback.print_exc()
        _fail("genesift did not foresee this. Please report it.", UnforeseenError.exit_code)


def _fail(message: str, exit_code: int) -> None:
    click.echo(f"Error: {printable(message)}", err=True)
    sys.exit(exit_code)
