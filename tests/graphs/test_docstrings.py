import doctest

import pytest

from geoposs import graphs
from geoposs.valuation.dependencies import dependencies

PUBLIC = [*(getattr(graphs, name) for name in graphs.__all__), dependencies]


@pytest.mark.parametrize("thing", PUBLIC, ids=lambda thing: thing.__name__)
def test_each_public_name_has_an_example_that_runs_by_itself(thing):
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(thing, globs={}):
        runner.run(example)
    assert runner.tries > 0
    assert runner.failures == 0
