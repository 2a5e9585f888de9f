"""The name of every work file and result."""

STUDY = "study.arrow"
COHORT = "cohort.arrow"
CONDITIONS = "conditions.arrow"
NETWORK = "network.arrow"
GENE_SETS = "gene_sets.arrow"
KNOWN_GENES = "known_genes.arrow"
PLAN = "plan.arrow"
ANALYSED = "analysed.arrow"
WEIGHTED = "weighted.arrow"
PRIOR = "prior.arrow"
LOCI = "loci.arrow"
LOCUS_SITES = "locus_sites.arrow"
PATHS = "paths.arrow"
LEADING_SITES = "leading_sites.arrow"

VERSIONS = "versions.json"
INGEST_TASKS = "tasks.ingest.json"
EXTRACT_TASKS = "tasks.extract.arrow"
FIT_TASKS = "tasks.fit.arrow"

RESULTS = "results"
GENES_ARROW = "genes.arrow"
GENES_TSV = "genes.tsv"
SITES_TSV = "sites.tsv"
LOCI_TSV = "loci.tsv"
RESULT_TABLES = (GENES_ARROW, GENES_TSV, LOCI_TSV, SITES_TSV)
LOCUS_VARIANTS_TSV = "locus_variants.tsv"
GWAS_SSF = "gwas-ssf.tsv.gz"
GWAS_SSF_METADATA = f"{GWAS_SSF}-meta.yaml"
RUN_JSON = "run.json"

SHARD_PREFIX = "counts."


def result(name: str) -> str:
    return f"{RESULTS}/{name}"


def as_json(name: str) -> str:
    return name.replace(".arrow", ".json")


# Each takes a part, but `signals` a signal, a row and a part, `setup` a signal, `counts` a shard.
members = "members.{}.arrow".format
values = "values.{}.arrow".format
signals = "signals.{}.{}.{}.arrow".format
evidence = "evidence.{}.arrow".format
sites = "sites.{}.arrow".format
peaks = "peaks.{}.arrow".format
marginals = "marginals.{}.arrow".format
null_model = "null_model.{}.arrow".format
setup = "setup.{}.arrow".format
counts = f"{SHARD_PREFIX}{{}}.arrow".format
