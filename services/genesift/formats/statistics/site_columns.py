"""Which column of a GWAS's summary statistics is which, in the dialects of the usual programs."""

from pathlib import Path

from genesift.errors import InputError
from genesift.formats.statistics.p_values import LOG10_COLUMNS, P_COLUMNS
from genesift.formats.text.cells import looks_numeric
from genesift.formats.text.tables import Table, open_table

Columns = dict[str, int]

# For each role, the names in order of preference. Case and punctuation are ignored.
_NAMES: dict[str, tuple[str, ...]] = {
    "rsid": ("rsid", "rsids", "rs_number", "rs"),
    "id": (
        *("SNP", "ID", "MarkerID", "MarkerName", "variant_id", "SNPID", "variant", "marker"),
        "Predictor",
    ),
    "chromosome": ("chromosome", "CHROM", "CHR"),
    # GENPOS is regenie's position, but BOLT-LMM's centimorgans, beside BP.
    "position": ("base_pair_location", "POS", "BP", "position", "GENPOS"),
    "beta": ("beta", "Effect", "b", "effect_size", "log_odds", "logOR", "lnOR", "BETA.Y1"),
    "ratio": ("odds_ratio", "OR", "hazard_ratio", "HR"),
    "error": (
        "standard_error",
        "SE",
        "sebeta",
        "StdErr",
        "LOG(OR)_SE",
        "beta_se",
        "StdErrLogOR",
        "SE.Y1",
    ),
    "lower": ("ci_lower", "L95", "OR_95L"),
    "upper": ("ci_upper", "U95", "OR_95U"),
    "z": ("z", "z_score", "Z_STAT", "T_STAT", "STAT"),
    "sign": ("sign", "Direction"),
    "log10_p": (*LOG10_COLUMNS, "mlogp", "log(P)", "LOG10P.Y1"),
    "p": ("P_BOLT_LMM", "P_BOLT_LMM_INF", *P_COLUMNS, "P_LINREG"),
    "frequency": (
        *("effect_allele_frequency", "EAF", "A1FREQ", "AF1", "Freq1", "AF_Allele2", "FRQ"),
        *("freq", "AF", "MAF", "minor_AF"),
    ),
    "samples": (
        *("N", "OBS_CT", "NMISS", "TotalSampleSize", "sample_size", "n_total", "n_samples"),
        *("n_complete_samples", "Weight", "Neff"),
    ),
    "cases": ("N_case", "N_cases", "Nca", "num_cases"),
    "controls": ("N_ctrl", "N_control", "N_controls", "Nco", "num_controls"),
    "info": ("INFO", "imputationInfo", "MACH_R2", "Rsq"),
    "test": ("TEST",),
    "failure": ("ERRCODE", "EXTRA", "low_confidence_variant"),
    "converged": ("CONVERGE",),
}
_EFFECT_ALLELES = ("effect_allele", "EA", "tested_allele", "coded_allele", "ALLELE1", "A1")
_OTHER_ALLELES = (
    *("other_allele", "NEA", "non_effect_allele", "OA", "non_coded_allele"),
    *("ALLELE0", "A0", "ALLELE2", "A2"),
)
_SAIGE = ("AF_Allele2", "AC_Allele2", "p.value.NA", "Is.SPA", "MarkerID")
# The GWAS Catalog's older harmonised files keep the authors' columns too, for other alleles.
_HARMONISED = {
    "rsid": "hm_rsid",
    "id": "hm_variant_id",
    "chromosome": "hm_chrom",
    "position": "hm_pos",
    "allele": "hm_effect_allele",
    "other_allele": "hm_other_allele",
    "beta": "hm_beta",
    "ratio": "hm_odds_ratio",
    "lower": "hm_ci_lower",
    "upper": "hm_ci_upper",
    "frequency": "hm_effect_allele_frequency",
}
_HTP = {
    "id": "Name",
    "test": "Model",
    "lower": "LCI_Effect",
    "upper": "UCI_Effect",
    "frequency": "AAF",
}
SIGNED = ("beta", "ratio", "z", "sign")


def open_site_table(path: Path) -> tuple[Table, Columns]:
    names = [name for group in _NAMES.values() for name in group]
    table = open_table(path, [*names, *_EFFECT_ALLELES, *_OTHER_ALLELES], at_least=2)
    found = {role: table.find(*names) for role, names in _NAMES.items()} | _alleles(table)
    if table.find("hm_effect_allele") is not None:
        found |= {"z": None, "sign": None}
        found |= {role: table.find(name) for role, name in _HARMONISED.items()}
    if table.find("LCI_Effect") is not None:
        found |= _regenie_htp(table)
    if table.find("LOG10P.Y2") is not None:
        raise InputError(
            f"{path.name} holds several traits. Keep one trait's columns, and name them BETA, SE "
            "and LOG10P; or run regenie without --no-split."
        )
    columns = {role: at for role, at in found.items() if at is not None}
    if "info" in columns and any("=" in cell for cell in table.first_values(columns["info"])):
        del columns["info"]
    if "sign" in columns and _has_numbers(table, columns, "beta", "ratio", "z"):
        del columns["sign"]
    _refuse_incomplete(table, columns)
    return table, columns


def _regenie_htp(table: Table) -> dict[str, int | None]:
    """Only under linear regression is its Effect no ratio. Without controls, all are cases."""
    found = {role: table.find(name) for role, name in _HTP.items()}
    model = "".join(table.first_values(table.require("Model"))[:1])
    if "-LR" not in model:
        found |= {"beta": None, "ratio": table.find("Effect")}
    if "-LR" in model or "-POISSON" in model:
        found["samples"] = table.find("Num_Cases")
    return found


def _has_numbers(table: Table, columns: Columns, *roles: str) -> bool:
    cells = (
        cell for role in roles if role in columns for cell in table.first_values(columns[role])
    )
    return any(map(looks_numeric, cells))


def _alleles(table: Table) -> dict[str, int | None]:
    if table.find(*_SAIGE) is not None and table.find("Allele2") is not None:
        return {"allele": table.find("Allele2"), "other_allele": table.find("Allele1")}
    effect, other = table.find(*_EFFECT_ALLELES), table.find(*_OTHER_ALLELES)
    ref = table.find("REF", "reference_allele", "ref_allele")
    alt = table.find("ALT", "alternate_allele", "alt_allele")
    if effect is None and alt is not None:
        alleles = {"allele": alt, "other_allele": ref}
        frequency = table.find("af_alt", "alt_freq", "alt_af")
        return alleles if frequency is None else alleles | {"frequency": frequency}
    if effect is None and other is not None:
        return {"allele": ref, "other_allele": other}  # GWAMA's effect is the reference allele's.
    if other is None and alt is not None:
        return {"allele": effect, "other_allele": ref, "alt": alt}  # PLINK 2's A1 may be either.
    return {"allele": effect, "other_allele": ref if other is None else other}


def _refuse_incomplete(table: Table, columns: Columns) -> None:
    def refuse(lack: str, mend: str) -> InputError:
        return InputError(f"{table.path.name} {lack}. {mend} {table.list_columns()}")

    has = columns.keys()
    if not (has & {"rsid", "id"} or has >= {"chromosome", "position"}):
        raise refuse("does not name its variants", "It needs SNP, or CHR and POS.")
    sized = has & {"beta", "ratio"} and ("error" in has or has >= {"lower", "upper"})
    if not (sized or has & {"p", "log10_p", "z"}):
        raise refuse("has no test statistic", "It needs P, LOG10P, Z, or BETA or OR with SE.")
    if "allele" not in has and (signed := [role for role in SIGNED if role in has]):
        raise refuse(
            f"does not say which allele its {table.columns[columns[signed[0]]]} belongs to",
            "Name the alleles' columns effect_allele and other_allele. If there are none, keep "
            "only the variants, p-values and sample sizes, for the tests that need no sign.",
        )
