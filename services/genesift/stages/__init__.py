"""The pipeline's stages. Each reads files, calls the methods and writes files.

A stage's module has its `Options` and a function `run` that takes them.
"""

import importlib
from typing import Any

from pydantic import Field
from threadpoolctl import threadpool_limits

from genesift.settings.base import Location, Settings


class WorkOptions(Settings):
    work: Location = Field(description="The folder or s3:// prefix of this run's work files.")


class ThreadedOptions(WorkOptions):
    threads: int = Field(1, ge=1, description="Threads, which do not change the result.")


def run_stage(name: str, options: dict[str, Any], *more: object) -> None:
    stage = importlib.import_module(f"{__name__}.{name}")
    # With one thread, a sum has one order, whatever the machine's size.
    with threadpool_limits(1):
        stage.run(stage.Options.parse(options), *more)
