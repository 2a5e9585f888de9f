#!/usr/bin/env python3
"""Run one stage in a Nextflow task: `run_stage.py STAGE [--stub | THREADS]`.

Its job is JSON on standard input, so that no text of the user's meets a shell. Nextflow stages
the job's files as staged/file1, staged/file2, ...; "names" says what the stage knows them as.
"""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

STAGED = Path("staged")
ONLINE = Path("online.json")  # The AWS settings of a task that publishes to S3.
# A stub run has one task for each stage, and these are the files that they make.
STUB_OUTPUTS = {
    "prepare": ["fingerprints.json"],
    "survey": ["tasks.ingest.json", "versions.json"],
    "ingest": ["tasks.extract.json"],
    **{stage: [f"{stage}.json"] for stage in ("extract", "plan", "fit", "reduce", "report")},
}
BAD_INPUT = 2


def link_files(names: list[str]) -> None:
    for number, name in enumerate(map(Path, names), start=1):
        name.parent.mkdir(parents=True, exist_ok=True)
        name.unlink(missing_ok=True)
        name.symlink_to(os.path.relpath(STAGED / f"file{number}", name.parent))


def run(stage: str, job: dict[str, Any], threads: list[str]) -> None:
    name, options, arguments = stage, job["settings"], job["arguments"]
    if threads:  # They are no part of the job, so that a task is reused whatever their number.
        options["threads"] = int(threads[0])
    if job["several"]:
        name, arguments = "traits", []
        options = {"stage": stage, "job": job["several"], "options": options}
    STAGED.mkdir(exist_ok=True)
    settings = STAGED / "settings.json"
    settings.write_text(json.dumps(options))
    command = ["genesift", name, "--work", ".", "--settings", str(settings), *arguments]
    os.environ.update(job["variables"])
    if ONLINE.exists():
        os.environ.update(json.loads(ONLINE.read_bytes()))
    if stage in ("prepare", "publish"):
        # Results get the user's usual permissions, which a container knows only from this folder.
        os.umask(~Path().stat().st_mode & 0o777)
    try:
        os.execvp(command[0], command)
    except FileNotFoundError:
        mend = "Install it, or use -profile docker or podman."
        print(f"Error: genesift is not on PATH. {mend}", file=sys.stderr)
        sys.exit(BAD_INPUT)


def stub(stage: str) -> None:
    task = {"name": "stub", "arguments": [], "needs": [], "inputs": [], "memory_mb": 256}
    listed = {"survey": ["ingest"], "ingest": ["extract", "plan", "fit", "reduce", "report"]}
    tasks = {name: [task | {"makes": STUB_OUTPUTS[name]}] for name in listed.get(stage, [])}
    for output in STUB_OUTPUTS[stage]:
        Path(output).write_text(json.dumps(tasks if output.startswith("tasks.") else {}))


def main() -> None:
    os.umask(0o077)  # Work files hold individual-level data.
    job = json.load(sys.stdin)
    with suppress(OSError):  # The job has the inputs' checksums, but may belong to another user.
        Path(".command.in").chmod(0o600)
    link_files(job["names"])
    if sys.argv[2:] == ["--stub"]:
        stub(sys.argv[1])
    else:
        run(sys.argv[1], job, sys.argv[2:])


if __name__ == "__main__":
    main()
