"""Every question, under the name that its answer bears in ``attrs["question"]``."""

import pandas as pd

from geoposs.display.answers import (
    audit,
    comparables,
    curves,
    drivers,
    homes,
    impact,
    kinds,
    land,
    partition,
    places,
    revisions,
    scenarios,
    time,
)
from geoposs.display.answers.question import Question
from geoposs.errors import InputError

QUESTIONS = {
    "homes": homes.HOMES,
    "land": land.LAND,
    "comparables": comparables.COMPARABLES,
    "compare": revisions.COMPARE,
    "under": places.UNDER,
    "summarise": places.SUMMARISE,
    "deciles": places.DECILES,
    "types": places.TYPES,
    "profiles": kinds.PROFILES,
    "change": time.CHANGE,
    "index": time.INDEX,
    "impact": impact.IMPACT,
    "partition": partition.PARTITION,
    "drivers": drivers.DRIVERS,
    "curve": curves.CURVE,
    "reasons": drivers.REASONS,
    "what_if": scenarios.WHAT_IF,
    "backtest": audit.BACKTEST,
    "ratio_study": audit.RATIO_STUDY,
}


def asked(answer: object) -> str | None:
    """The name of the method that gave this answer, if it says so."""
    return getattr(answer, "attrs", {}).get("question")


def question_of(answer: pd.DataFrame | pd.Series, name: str | None = None) -> Question:
    """The question of this name, or the answer's own, if the answer has the columns for it."""
    name = name or asked(answer)
    if name not in QUESTIONS:
        raise InputError(
            f"This {type(answer).__name__} does not say which question it answers. Give question= "
            f"one of {', '.join(QUESTIONS)}. To map a Series, give it as column=."
        )
    if absent := [column for column in QUESTIONS[name].columns if column not in answer]:
        raise InputError(f"This answer of {name} lacks {', '.join(absent)}. Keep those columns.")
    return QUESTIONS[name]
