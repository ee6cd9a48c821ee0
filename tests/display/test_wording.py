from dataclasses import replace

import numpy as np
import pytest

from geoposs.display.page.places import Places
from geoposs.display.page.reasons import reasons
from geoposs.display.wording import span


@pytest.mark.parametrize(
    ("start", "end", "unit", "words"),
    [
        (18.2, 1304, "m", "from 18 to 1,300 m"),
        (-1e-19, 0.254, "share", "from 0% to 25%"),
        (0.5, 7, "%", "from 0.5% to 7%"),
        (0.00031, 1.26, "ratio", "from 0.00031 to 1.3"),
        (2, 3, "per 100 m", "from 2 to 3 per 100 m"),
    ],
)
def test_a_metric_is_said_as_people_say_it(start, end, unit, words):
    assert span(start, end, unit) == words


def test_a_card_gets_shares_in_per_cent_and_no_dust_for_zero(valuation):
    curve = valuation.effects.supported["fabric_height"]
    streets = valuation.streets.assign(
        fabric_coverage=np.resize([1e-19, 0.25, 0.5], len(valuation.streets))
    )
    effects = replace(valuation.effects, curves={"fabric_coverage": curve})
    places = Places(streets, valuation.layout, None, *np.ones((2, len(streets))))
    (reason,) = reasons(replace(valuation, streets=streets, effects=effects), places)
    assert (reason["unit"], reason["measure"][:3].tolist()) == ("%", [0, 25, 50])
