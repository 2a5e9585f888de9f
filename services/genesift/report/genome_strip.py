"""The chromosomes end to end, on which the index marks each trait's loci."""

import numpy as np
import pandas as pd

from genesift.formats.chromosomes import natural_key

_MOST_CHROMOSOMES = 40
# Per cent of the strip that a character of a chromosome's name takes, where the strip is narrowest.
_LETTER_ROOM = 1.9


class GenomeStrip:
    """Places are in per cent of its width."""

    KEY = (2, 8, 20)
    """The values of −log q whose marks the legend shows."""

    def __init__(self, genes: pd.DataFrame, loci: pd.DataFrame) -> None:
        columns = (genes, "start"), (genes, "end"), (loci, "position")
        known = pd.concat(t.set_index("chromosome")[name].astype(float) for t, name in columns)
        spans = known[known > 0].groupby(level=0).agg(["min", "max"])
        spans["length"] = spans["max"] - spans["min"] + 1
        kept = {*spans["length"].nlargest(_MOST_CHROMOSOMES).index, *loci["chromosome"]}
        spans = spans.loc[sorted(kept & set(spans.index), key=natural_key)]
        spans["width"] = 100 * spans["length"] / spans["length"].sum()
        self._spans = spans.assign(x=spans["width"].cumsum() - spans["width"])

    @property
    def bands(self) -> list[dict[str, float | str]]:
        """Each chromosome's place, and its name unless that would touch the one before."""
        bands: list[dict[str, float | str]] = []
        taken = -np.inf
        for name, x, width in self._spans[["x", "width"]].itertuples():
            middle, half = x + width / 2, _LETTER_ROOM * len(name) / 2
            if has_room := middle - half >= taken:
                taken = middle + half + _LETTER_ROOM / 2
            bands.append({"name": name * bool(has_room), "x": x, "width": width})
        return bands

    def places(self, loci: pd.DataFrame) -> "pd.Series[float]":
        """NaN for a locus that has no position."""
        own = self._spans.reindex(loci["chromosome"]).set_axis(loci.index)
        along = (loci["position"].astype(float) - own["min"]) / own["length"]
        return (own["x"] + own["width"] * along).where(along >= 0)

    @staticmethod
    def radii(q_values: "pd.Series[float]") -> "pd.Series[float]":
        """In pixels. The area grows with −log q, up to the key's last."""
        strength = -np.log10(q_values.clip(10.0 ** -GenomeStrip.KEY[-1], 1).to_numpy())
        return pd.Series(np.sqrt(4 + 1.9 * strength), q_values.index)
