"""The name of the town that some sales or streets lie in."""

import re

import pandas as pd

_COLUMNS = ("nom_commune", "commune", "town", "city", "town/city", "municipality", "addr:city")
_MOST_OF_THEM = 0.8


def town_name(*frames: pd.DataFrame | None) -> str | None:
    """From the first frame that has a column of towns, in which one holds most of the rows."""
    for frame in frames:
        columns = {} if frame is None else {str(name).lower(): name for name in frame}
        if frame is None or not (found := [columns[name] for name in _COLUMNS if name in columns]):
            continue
        towns = frame[found[0]]
        counts = towns.dropna().astype(str).value_counts()
        # The French register calls each district a town: "Paris 11e Arrondissement", "PARIS 11".
        counts = counts.groupby(lambda name: re.sub(r"\s+\d.*", "", name).strip()).sum()
        for name in counts.index[counts >= _MOST_OF_THEM * len(towns)]:
            if name[:1].isalpha():  # a name, and not a code
                return name.title() if name.isupper() else name
    return None
