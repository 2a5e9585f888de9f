"""The page and the table that show the loci of several traits."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import pandas as pd

from genesift.report.genome_strip import GenomeStrip
from genesift.report.templating import templates
from genesift.report.wording import LIKELY
from genesift.results.publish import publish, write_run_record
from genesift.results.record import RESULT_FORMAT, RunRecord, read_record
from genesift.results.tables import headline, read_genes, read_loci, with_traits, write_tsv
from genesift.results.traits import ALL_LOCI, INDEX
from genesift.storage.uris import Folder, open_folder, scratch_directory

_MOST_LOCI, _GENES_OF_A_TRAIT = 2000, 4


def publish_index(
    outdir: Folder, folders: Mapping[str, str], exit_codes: Mapping[str, int]
) -> None:
    """`exit_codes` are those of the failed traits. Their messages may quote people's values."""
    # A mistyped option that fails them all must not retire the index of an earlier run.
    if folders.keys() - exit_codes.keys():
        with scratch_directory() as scratch, open_folder(str(scratch)) as index:
            _write_index(index, outdir, folders, exit_codes)
            publish(index, outdir)


def _write_index(
    index: Folder, outdir: Folder, folders: Mapping[str, str], exit_codes: Mapping[str, int]
) -> None:
    results = {t: outdir.child(folder) for t, folder in folders.items() if t not in exit_codes}
    records = {trait: read_record(result) for trait, result in results.items()}
    everything = with_traits({trait: read_loci(result) for trait, result in results.items()})
    with index.create(ALL_LOCI) as path:
        write_tsv(everything, path)
    page = _page(results, records, everything.drop_duplicates(["trait", "locus"]))
    text = templates().get_template(INDEX).render(page, folders=folders, exit_codes=exit_codes)
    index.write_bytes(INDEX, text.encode())
    traits = [
        {"trait": trait, "folder": folder, "exit_code": exit_codes.get(trait, 0)}
        | ({"study": records[trait].study} if trait in records else {})
        for trait, folder in folders.items()
    ]
    identity = hashlib.sha256(json.dumps(traits).encode()).hexdigest()[:24]
    summary = {"format": RESULT_FORMAT, "study": identity, "traits": traits}
    write_run_record(index, [INDEX, ALL_LOCI], summary)


def _page(
    results: Mapping[str, Folder], records: Mapping[str, RunRecord], loci: pd.DataFrame
) -> dict[str, Any]:
    """`loci` has each locus's likeliest gene."""
    first = next(iter(results))
    strip = GenomeStrip(read_genes(results[first]), loci)
    by_gene = loci.groupby("gene")
    loci = loci.assign(
        traits=by_gene["trait"].transform("nunique"),
        strongest=by_gene["q_value"].transform("min"),
        x=strip.places(loci),
        radius=strip.radii(loci["q_value"]),
    )
    own = dict(iter(loci.groupby("trait")))
    order = {"traits": False, "strongest": True, "gene": True, "q_value": True}
    shown = loci.sort_values(list(order), ascending=list(order.values())).head(_MOST_LOCI)
    shown = shown.astype(object).fillna({"chromosome": "", "lead_variant": "", "position": 0})
    return {
        "traits": [_row(t, results[t], records[t], own.get(t, loci[:0])) for t in results],
        "bands": strip.bands,
        "key": strip.radii(pd.Series({power: 10.0**-power for power in strip.KEY})).to_dict(),
        "genes": [rows.to_dict("records") for _, rows in shown.groupby("gene", sort=False)],
        "shown": len(shown),
        "total": len(loci),
        "named": int((loci["gene_probability"] > LIKELY).sum()),
        "likely": LIKELY,
        "shared": loci["gene"][loci["traits"] > 1].nunique(),
        "table": ALL_LOCI,
        "record": records[first],
    }


def _row(trait: str, result: Folder, record: RunRecord, loci: pd.DataFrame) -> dict[str, Any]:
    best = None
    if loci.empty:
        best = headline(read_genes(result)).sort_values("p_value").iloc[0]
    return {
        "trait": trait,
        "family": record.family,
        "counts": record.counts,
        "inflation": record.model and record.model.inflation,
        "notes": len(record.notes),
        "loci": len(loci),
        "genes": loci["gene"].head(_GENES_OF_A_TRAIT).tolist(),
        "marks": loci.dropna(subset="x").to_dict("records"),
        "best": best,
    }
