"""What shards are given, and the sums that they return."""

from collections.abc import Iterator
from dataclasses import asdict, fields

import numpy as np
from scipy import sparse

from genesift.methods.selection.batch import Batch
from genesift.methods.selection.selector import FitSums, S, Setup
from genesift.work import names
from genesift.work.arrow import Work
from genesift.work.plan import Plan


def _arrays(kind: type[Setup]) -> list[str]:
    return [field.name for field in fields(kind)[len(fields(Setup)) :]]


def write_setup(work: Work, signal: str, setup: Setup) -> None:
    work.write(names.setup(signal), {name: getattr(setup, name).T for name in _arrays(type(setup))})


def read_setup(work: Work, plan: Plan, signal: str, kind: type[S]) -> S:
    columns = work.columns(names.setup(signal))
    return kind(np.array(plan.lambdas[signal]), *(columns[name].T for name in _arrays(kind)))


def write_shard(work: Work, plan: Plan, shard: str, sums: list[FitSums], seconds: float) -> None:
    """The batches' sparse values are stored one below the other."""
    stacked = sparse.vstack([own.values for own in sums], format="coo")
    note = {
        "batches": [asdict(batch) for batch in plan.shards[shard]],
        "fits": [own.fits.tolist() for own in sums],
        "loss": [own.loss.tolist() for own in sums],
        "seconds": seconds,
    }
    columns = {"row": stacked.row, "point": stacked.col, "value": stacked.data}
    work.write(names.counts(shard), columns, note, compress=True)


def read_shards(work: Work, plan: Plan) -> Iterator[tuple[list[tuple[Batch, FitSums]], float]]:
    """Each shard's sums and seconds. A missing, repeated or foreign shard is refused."""
    found = {name for name in work.folder.names() if name.startswith(names.SHARD_PREFIX)}
    planned = {names.counts(shard): batches for shard, batches in plan.shards.items()}
    for name in sorted(found - set(planned)):
        work.note(name)
        raise work.error(name, "is foreign: it is not in the plan")
    if missing := sorted(set(planned) - found):
        others = f", as are {len(missing) - 1} more shards" if missing[1:] else ""
        raise work.error(missing[0], f"is missing{others}")
    for name, batches in planned.items():
        with work.reading(name) as file:
            note, columns = file.note, file.columns()
        if [Batch(**batch) for batch in note["batches"]] != batches:
            raise work.error(name, "is foreign: it follows another plan")
        shape = (plan.genes * len(batches), len(note["fits"][0]))
        stacked = sparse.csr_array((columns["value"], (columns["row"], columns["point"])), shape)
        sums = [
            FitSums(stacked[i * plan.genes : (i + 1) * plan.genes], np.array(fits), np.array(loss))
            for i, (fits, loss) in enumerate(zip(note["fits"], note["loss"], strict=True))
        ]
        yield list(zip(batches, sums, strict=True)), note["seconds"]
