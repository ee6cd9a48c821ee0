import doctest
import inspect

import pytest

from geoposs import PossibilisticRegressor, possibility

PUBLIC = [
    *(thing for name, thing in vars(possibility).items() if name[0] != "_" and callable(thing)),
    PossibilisticRegressor,
    PossibilisticRegressor.fit,
    PossibilisticRegressor.predict,
    PossibilisticRegressor.score,
]


@pytest.mark.parametrize("thing", PUBLIC, ids=lambda thing: thing.__name__)
def test_each_public_name_has_an_example_that_runs_by_itself(thing):
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(thing), {}, "example", None, 0)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted > 0
    assert outcome.failed == 0
