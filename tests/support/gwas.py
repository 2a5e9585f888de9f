"""A small GWAS, and its results as each program writes them."""

import numpy as np
import pandas as pd
from scipy.stats import norm

from genesift.formats.source import site_table

PAIRS = ("AG", "CT", "GA", "TG", "AC", "AT", "CG")


def made_gwas(variants=140, seed=0, samples=10_000):
    """The effect and the frequency are those of `alt`."""
    rng = np.random.default_rng(seed)
    frequency, z = rng.uniform(0.06, 0.94, variants), rng.normal(size=variants) * 1.5
    error = 1 / np.sqrt(2 * frequency * (1 - frequency) * samples)
    pairs = [PAIRS[number % len(PAIRS)] for number in range(variants)]
    return pd.DataFrame(
        {
            "chromosome": "1",
            "position": 1_000_000 + 300_000 * np.arange(variants),
            "id": [f"rs{number + 1}" for number in range(variants)],
            "ref": [pair[0] for pair in pairs],
            "alt": [pair[1] for pair in pairs],
            "frequency": frequency,
            "n": samples,
            "beta": z * error,
            "se": error,
            "z": z,
            "p": 2 * norm.sf(np.abs(z)),
        }
    )


def reference_of(gwas):
    columns = {name: gwas[name] for name in ("id", "chromosome", "position")}
    return site_table(**columns, allele=gwas["alt"], other_allele=gwas["ref"])


def dialects(g):
    """Each program's header, as its manual or its source gives it, and its delimiter."""
    place, logs = (g.chromosome, g.position), -np.log10(g.p)
    name = g.chromosome + "_" + g.position.astype(str) + "_" + g.ref + "_" + g.alt

    def table(header, *columns):
        return pd.DataFrame(dict(zip(header.split(), columns, strict=True)))

    def htp(model, scale, cases, controls):
        return table(
            "Name Chr Pos Ref Alt Trait Cohort Model Effect LCI_Effect UCI_Effect Pval AAF "
            "Num_Cases Cases_Ref Num_Controls Controls_Ref Info",
            *(g.id, *place, g.ref, g.alt, "Y", "ALL", model),
            *(scale(g.beta + width * g.se) for width in (0, -1.959964, 1.959964)),
            *(g.p, g.frequency, cases, 1, controls, "NA", "REGENIE_SE=0.1;MAC=20"),
        )

    return {
        "ssf": table(
            "chromosome base_pair_location effect_allele other_allele odds_ratio standard_error "
            "effect_allele_frequency neg_log_10_p_value ci_upper variant_id rsid ref_allele n",
            *(*place, g.alt, g.ref, np.exp(g.beta), g.se, g.frequency, logs, "#NA", name, g.id),
            *("OA", g.n),
        ),
        "harmonised": table(
            "hm_variant_id hm_rsid hm_chrom hm_pos hm_other_allele hm_effect_allele hm_beta "
            "hm_odds_ratio hm_effect_allele_frequency hm_code variant_id chromosome "
            "base_pair_location effect_allele other_allele beta z effect_allele_frequency "
            "standard_error p_value n",
            *(name, g.id, *place, g.ref, g.alt, g.beta, "NA", g.frequency, 11, g.id, g.chromosome),
            *(g.position + 77, g.ref, g.alt, -g.beta, -g.z, 1 - g.frequency, g.se, g.p, g.n),
        ),
        "regenie": table(
            "CHROM GENPOS ID ALLELE0 ALLELE1 A1FREQ INFO N TEST BETA SE CHISQ LOG10P EXTRA",
            *(*place, g.id, g.ref, g.alt, g.frequency, 1, g.n, "ADD", g.beta, g.se, g.z**2, logs),
            "NA",
        ),
        "regenie_no_split": table(
            "CHROM GENPOS ID ALLELE0 ALLELE1 A1FREQ N N_RR N_RA N_AA TEST BETA.Y1 SE.Y1 CHISQ.Y1 "
            "LOG10P.Y1 EXTRA",
            *(*place, g.id, g.ref, g.alt, g.frequency, g.n, 1, 2, 3, "ADD", g.beta, g.se, g.z**2),
            *(logs, "NA"),
        ),
        "regenie_htp": htp("ADD-WGR-LR", lambda effect: effect, g.n, "NA"),
        "regenie_htp_binary": htp("ADD-WGR-FIRTH", np.exp, 1000, g.n - 1000),
        "saige": table(
            "CHR POS MarkerID Allele1 Allele2 AC_Allele2 AF_Allele2 MissingRate BETA SE Tstat var "
            "p.value p.value.NA Is.SPA N_case N_ctrl",
            *("chr" + g.chromosome, g.position, g.id, g.ref, g.alt, 2 * g.n * g.frequency),
            *(g.frequency, 0, g.beta, g.se, g.z / g.se, g.se**-2, g.p, g.p / 2, "false", 1000),
            g.n - 1000,
        ),
        "plink2": table(
            "#CHROM POS ID REF ALT A1 A1_FREQ FIRTH? TEST OBS_CT OR LOG(OR)_SE Z_STAT P ERRCODE",
            *(*place, g.id, g.alt.where(g.index % 2 == 0, g.ref)),
            *(g.ref.where(g.index % 2 == 0, g.alt), g.alt, g.frequency, "N", "ADD", g.n),
            *(np.exp(g.beta), g.se, g.z, g.p, "."),
        ),
        "bolt": table(
            "SNP CHR BP GENPOS ALLELE1 ALLELE0 A1FREQ F_MISS BETA SE P_BOLT_LMM_INF P_BOLT_LMM",
            *(g.id, *place, 0.25, g.alt, g.ref, g.frequency, 0, g.beta, g.se, g.p**0.9, g.p),
        ),
        "fastgwa": table(
            "CHR SNP POS A1 A2 N AF1 BETA SE P",
            *(g.chromosome, g.id, g.position, g.alt, g.ref, g.n, g.frequency, g.beta, g.se, g.p),
        ),
        "metal": table(
            "MarkerName Allele1 Allele2 Freq1 FreqSE Effect StdErr log(P) Direction",
            *(name.str.replace("_", ":"), g.alt.str.lower(), g.ref.str.lower(), g.frequency, 0.01),
            *(g.beta, g.se, -logs, "+-?"),
        ),
        "metal_by_size": table(
            "MarkerName Allele1 Allele2 Weight Zscore P-value Direction",
            *(g.id, g.alt.str.lower(), g.ref.str.lower(), g.n, g.z, g.p, "+-"),
        ),
        "finngen": table(
            "#chrom pos ref alt rsids nearest_genes pval mlogp beta sebeta af_alt af_alt_cases",
            *(*place, g.ref, g.alt, g.id + ",rs999999", "A,B", g.p, logs, g.beta, g.se),
            *(g.frequency, 0.5),
        ),
        "ldsc": table("SNP A1 A2 Z N", g.id, g.alt, g.ref, g.z, g.n),
        "sign": table(
            "SNP A1 A2 P Direction", g.id, g.alt, g.ref, g.p, np.where(g.z > 0, "+", "-")
        ),
        "interval": table(
            "SNP A1 A2 OR L95 U95",
            *(g.id, g.alt, g.ref, np.exp(g.beta)),
            *(np.exp(g.beta - 1.959964 * g.se), np.exp(g.beta + 1.959964 * g.se)),
        ),
    }


def save(table, path, sep="\t"):
    table.to_csv(path, sep=sep, index=False, na_rep="NA")
    return path


def fastgwa(gwas, path):
    return save(dialects(gwas)["fastgwa"], path)
