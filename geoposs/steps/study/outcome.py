"""The study's outcome, as tables, figures and advice."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from geoposs.errors import InputError, OutputError
from geoposs.io.files import PathLike, replacing
from geoposs.steps.study.contenders import CONTENDERS, REFERENCE
from geoposs.steps.study.learners import LEARNERS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ALL_SALES = "100%"
DEFAULT = "possibilistic, tempered"
_PAPER = "possibilistic, paper"
_SPLITS = {"blocks": "Spatial blocks", "random": "The paper's random split"}


@dataclass(frozen=True, repr=False, eq=False)
class Study:
    """What `streets.poss.study` returns.

    `predictions` has a row per tested segment and round, and a column per method. `counts` says
    how many sales the well-sampled segments keep at each thinning, and `plausibility` how
    possible their full-data median then is.
    """

    predictions: pd.DataFrame
    counts: pd.DataFrame
    plausibility: pd.DataFrame

    @cached_property
    def errors(self) -> pd.DataFrame:
        """The RMSD of each method, by split, thinning and seed."""
        rounds = self.predictions.set_index(["split", "thinning", "seed"])
        squares = rounds[list(CONTENDERS)].sub(rounds["actual"].to_numpy(), axis=0) ** 2
        return np.sqrt(squares.groupby(level=[0, 1, 2], sort=False).mean(skipna=False))

    def table(self, split: str = "blocks", *, ratio: bool = False) -> pd.DataFrame:
        """Mean RMSD by method and thinning; with `ratio`, over squared error's on all sales."""
        errors = self._of(split)
        if ratio:
            errors = errors.div(errors.loc[ALL_SALES][REFERENCE], axis=0, level="seed")
        return errors.groupby(level="thinning", sort=False).mean().T.rename_axis("method")

    def learners(self) -> pd.DataFrame:
        """The RMSD of four learners under the default loss, at the thinning nearest to 20%."""
        rows = self.predictions.rename(columns={DEFAULT: "XGBoost"}).dropna(subset=list(LEARNERS))
        squares = rows[[*LEARNERS, "XGBoost"]].sub(rows["actual"].to_numpy(), axis=0) ** 2
        return np.sqrt(squares.groupby(rows["split"].to_numpy()).mean()).T.rename_axis("learner")

    def advice(self) -> str:
        """Which method to trust here, at each thinning, on blocks if they were run."""
        split = "blocks" if "blocks" in self.errors.index else "random"
        lines = []
        for thinning, errors in self._of(split).drop(ALL_SALES).groupby(level=0, sort=False):
            means = errors.mean()
            best, learner = means.idxmin(), means.drop("neighbours' median").idxmin()
            line = f"With {thinning} of the sales, the lowest error is {means[best]:.2f}: {best}"
            if best != learner:
                line += f". From the metrics alone it is {means[learner]:.2f}: {learner}"
            lead = errors[DEFAULT] - errors[learner]
            if learner != DEFAULT and len(lead) > 1:
                side = "within" if lead.mean() <= 2 * lead.sem() else "beyond"
                line += f" (the default has {means[DEFAULT]:.2f}, {side} the noise over seeds)"
            lines.append(f"{line}.")
        return "\n".join(lines)

    def plot_errors(
        self, split: str = "blocks", *, ax: "Axes | None" = None, **options: Any
    ) -> "Axes":
        """Each method's error ratio as the sales thin out. `options` are as in `Valuation.plot`."""
        from geoposs.display.figures.study import error_ratios
        from geoposs.display.figures.style import Style

        ratios = self.table(split, ratio=True).filter(like="%").drop(columns=ALL_SALES)
        ratios, style = ratios.drop(index="constant"), Style.of(options)
        return error_ratios(ratios, [DEFAULT, _PAPER], _SPLITS[split], style.axes(ax), style)

    def plot_plausibility(self, *, ax: "Axes | None" = None, **options: Any) -> "Axes":
        """How possible the full-data median stays, per thinning."""
        from geoposs.display.figures.study import plausibility
        from geoposs.display.figures.style import Style

        style = Style.of(options)
        return plausibility(self.plausibility, style.axes(ax), style)

    def plot_predictions(
        self,
        split: str = "blocks",
        thinning: str | None = None,
        *,
        ax: "Axes | None" = None,
        **options: Any,
    ) -> "Axes":
        """The default's predictions against the full-data medians; by default at 20%."""
        from geoposs.display.figures.charts import predicted_against_actual
        from geoposs.display.figures.style import Style

        tried = list(self.table(split).columns.drop(ALL_SALES))
        thinning = thinning or ("20%" if "20%" in tried else tried[0])
        if thinning not in tried:
            raise InputError(f"thinning must be one of {tried}, got {thinning!r}.")
        rows = self.predictions.query("split == @split and thinning == @thinning")
        predicted, actual = rows[[DEFAULT, "actual"]].dropna().to_numpy().T
        title, style = f"The default, {thinning} of sales", Style.of(options)
        classes, ax = int(actual.max()), style.axes(ax)
        return predicted_against_actual(predicted, actual, classes, ax, style, title=title)

    def save(self, folder: PathLike, *, name: str = "study") -> Path:
        """Write a Markdown page, its figure and the errors as CSV. Returns the page's path."""
        page = Path(folder) / f"{name}.md"
        try:
            page.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(f"Cannot create {folder}: {error.strerror}.") from error
        self.save_figure(page.with_suffix(".png"))
        texts = {
            page: f"# Sparsity study\n\n{self.to_markdown(f'{name}.png')}",
            page.with_suffix(".csv"): self.errors.to_csv(),
        }
        for path, text in texts.items():
            with replacing(path) as draft:
                draft.write_text(text, encoding="utf-8")
        return page

    def save_figure(self, path: PathLike) -> None:
        """Write all the plots as one picture."""
        from matplotlib.figure import Figure

        splits = list(self.errors.index.unique("split"))
        heights = [4.2] * len(splits) + [3]
        figure = Figure(figsize=(14, sum(heights)), layout="constrained")
        *rows, last = figure.subfigures(len(heights), squeeze=False, height_ratios=heights).flat
        for split, row in zip(splits, rows, strict=True):
            errors, scatter = row.subplots(1, 2, width_ratios=[1.7, 1])
            self.plot_errors(split, ax=errors)
            self.plot_predictions(split, ax=scatter)
        self.plot_plausibility(ax=last.subplots())
        with replacing(path) as draft:
            figure.savefig(draft, dpi=80)

    def to_markdown(self, figure: str | None = None) -> str:
        """The advice and every table, under third-level headings."""
        parts = ["\n".join(f"- {line}" for line in self.advice().splitlines())]
        for split in self.errors.index.unique("split"):
            spread = self._of(split).groupby(level="thinning", sort=False).std().T
            cells = self.table(split).map("{:.2f}".format, na_action="ignore")
            cells += np.where(spread.isna(), "", spread.map(" ± {:.2f}".format))
            parts += [f"### {_SPLITS[split]}: RMSD, ± its deviation over seeds", _markdown(cells)]
        if "random" in self.errors.index:
            ratios = self.table("random", ratio=True).drop(columns=ALL_SALES)
            parts += [
                "### The paper's ratio: RMSD over that of squared error on all sales",
                _markdown(ratios.map("{:.3f}".format, na_action="ignore")),
            ]
        parts += [
            "### Learners under the same loss: RMSD",
            _markdown(self.learners().map("{:.2f}".format)),
            "### Segments by their number of pooled sales",
            _markdown(self.counts.map("{:,}".format)),
        ]
        if figure:
            parts.append(f"![Error ratios, predictions and plausibility]({figure})")
        return "\n\n".join(parts) + "\n"

    def __repr__(self) -> str:
        return f"{self.table(self.errors.index[-1][0]).round(2).to_string()}\n\n{self.advice()}"

    def _of(self, split: str) -> pd.DataFrame:
        if split not in self.errors.index.unique("split"):
            raise InputError(f"This study has no split {split!r}. Run it with splits=[{split!r}].")
        return self.errors.xs(split)


def _markdown(table: pd.DataFrame) -> str:
    flat = table.astype(object).fillna("").reset_index().astype(str)
    rule = ["---"] * table.index.nlevels + ["--:"] * table.shape[1]
    return "\n".join(f"| {' | '.join(row)} |" for row in [flat.columns, rule, *flat.to_numpy()])
