"""Fitting the field patch by patch, here or on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from geoposs.cluster import run_each
from geoposs.learning.threads import plain_algebra, solving_threads
from geoposs.market.field.bases import Levels, reads_the_place
from geoposs.market.field.likelihood import Observed, robust_weights
from geoposs.market.field.patches import Field, Patch, divide
from geoposs.market.field.regression import Regression, Variances
from geoposs.market.field.reml import Estimate, Solution, posterior_at, solved
from geoposs.market.field.sets import at_rows, spread_out
from geoposs.market.field.terms import OF_HOME, ROLES, Term, design, terms_for
from geoposs.market.ground import Ground
from geoposs.progress import report_progress

#: Draws of the field's error. With 64, a range's width is known to a twelfth.
DRAWS, _REGION_DRAWS = 64, 32
_OBSERVED = list(Observed._fields)
#: What chooses the terms of a patch, as `terms_for` does.
Terms = Callable[[pd.DataFrame, np.ndarray, Sequence[str]], list[Term]]


@dataclass(frozen=True)
class Site:
    """One patch while it is being fitted. `rows` are its sales, and it serves those it `owns`.

    A region's solutions would not fit in memory together, so only a lone site keeps its own.
    """

    number: int
    terms: list[Term]
    rows: np.ndarray
    owns: np.ndarray
    estimate: Estimate | None = None
    solution: Solution | None = None


class Fitted(NamedTuple):
    """`sales` has each one's robust ``weight``, and its left-out ``error`` and ``variance``.

    At first it also has ``of_home``, the part of the estimate that depends on the home and the
    date. A finished field has the left-out estimate's part of each role instead, ``ahead``, the
    ``residual`` of the fit, and the ``precision`` beside that of an ordinary sale.
    """

    field: Field
    sales: pd.DataFrame
    sites: list[Site]

    @property
    def variances(self) -> Variances:
        """The patches' mean."""
        each = [site.estimate.variances for site in self.sites if site.estimate]
        terms = pd.DataFrame([variances.terms for variances in each]).mean().to_dict()
        return Variances(terms, float(np.mean([variances.noise for variances in each])))


def fit_field(
    ground: Ground, sales: pd.DataFrame, client: Any = None, terms_for: Terms = terms_for
) -> Fitted:
    """The field's coefficients. `sales` has the columns of `Observed`, and those of the terms."""
    segment, local = sales["segment"].to_numpy(), _strongest_traits(sales)
    owner, reaches = divide(ground, np.bincount(segment, minlength=len(ground)))
    sites = []
    for number, segments in enumerate(reaches):
        rows = np.flatnonzero(np.isin(segment, segments))
        streets = ground.middle[segments if ground.has_streets else []]
        terms = terms_for(sales.iloc[rows], streets, local)
        sites.append(Site(number, terms, rows, owner[segment[rows]] == number))
    return _fitted(partial(_settled, len(sites) == 1), sites, owner, sales, client)


def finish_field(
    first: Fitted,
    sales: pd.DataFrame,
    form: np.ndarray,
    form_errors: np.ndarray | None,
    seed: int,
    client: Any = None,
) -> Fitted:
    """The field of what each segment's `form` leaves, with draws of its errors.

    The sales that are marked ``later`` are also estimated from the others alone, which gives their
    error ``ahead``.
    """
    is_lone = len(first.sites) == 1
    work = partial(_finished, DRAWS if is_lone else _REGION_DRAWS, form_errors, seed)
    sales = sales.assign(form=at_rows(form, sales))
    return _fitted(work, first.sites, first.field.patch_of_segment, sales, client)


def slope_of(first: Fitted, sales: pd.DataFrame, candidate: np.ndarray) -> tuple[float, float]:
    """The slope of the prices on a value of each segment, and its standard error.

    This is generalised least squares under the field's covariance, in the largest patch.
    """
    site = max(first.sites, key=lambda each: len(each.rows))
    sales, estimate = sales.iloc[site.rows], site.estimate
    assert estimate is not None
    if site.solution is not None:
        posterior = site.solution.posterior
    else:
        posterior = posterior_at(Regression.of(site.terms, sales), estimate)
    values = at_rows(candidate, sales)
    left = posterior.precision * (values - posterior.regression.design @ posterior.mean(values))
    information = left @ values + 1e-9
    return float(left @ estimate.seen.price / information), float(information**-0.5)


Job = tuple[Site, pd.DataFrame]
Done = tuple[Site, Patch, pd.DataFrame]


def _fitted(
    work: Callable[[Job], Done],
    sites: Sequence[Site],
    owner: np.ndarray,
    sales: pd.DataFrame,
    client: Any,
) -> Fitted:
    def job(site: Site) -> Job:
        return site, sales.iloc[site.rows].set_axis(site.rows)

    found: list[Done] = []
    with solving_threads() as threads:
        done: Iterator[Done]
        if len(sites) == 1:
            done = map(work, map(job, sites))
        elif client is None:
            done = threads.map(lambda site: work(job(site)), sites)
        else:
            done = run_each(client, partial(_on_one_core, work), map(job, sites))
        for each in done:
            found.append(each)
            report_progress("Fitting patches", len(found), len(sites))
    fitted, patches, tables = zip(*sorted(found, key=lambda each: each[0].number), strict=True)
    return Fitted(Field(list(patches), owner), pd.concat(tables).sort_index(), list(fitted))


def _on_one_core(work: Callable[[Job], Done], job: Job) -> Done:
    with plain_algebra():
        return work(job)


def _settled(is_lone: bool, job: Job) -> Done:
    site, sales = job
    observed, regression = _observed(sales), Regression.of(site.terms, sales)
    # A region's patches are solved again anyway, so their first variances may be rough.
    solution = solved(regression, observed, _start(sales, observed), is_rough=not is_lone)
    site = replace(site, estimate=solution.estimate, solution=solution if is_lone else None)
    patch = Patch(site.terms, solution.coefficients, np.empty((0, 0)))
    table, parts = _left_out(solution, sales), patch.parts(regression.design)
    table["of_home"] = parts[:, np.isin(ROLES, OF_HOME)].sum(axis=1)
    return site, patch, table[site.owns]


def _finished(draws: int, form_errors: np.ndarray | None, seed: int, job: Job) -> Done:
    site, sales = job
    form, solution = sales["form"].to_numpy(), site.solution
    assert site.estimate is not None
    if solution is None or form.any():
        regression = solution.posterior.regression if solution else Regression.of(site.terms, sales)
        start = replace(site.estimate, seen=site.estimate.seen.less(form))
        solution = solved(regression, _observed(sales).less(form), start)
    table = _left_out(solution, sales)
    table[list(ROLES)] = solution.posterior.left_out_parts(solution.coefficients, solution.errors)
    table["place"] += form
    table["precision"] = solution.posterior.precision * solution.estimate.variances.noise
    table["residual"] = solution.errors * (1 - solution.posterior.leverage)
    table["ahead"] = _errors_ahead(solution, sales)

    rng = np.random.default_rng([seed, site.number])
    terms, coefficients = site.terms, solution.coefficients
    errors = _drawn(solution, sales, draws, rng)
    if form_errors is not None:
        # The field takes up a part of the error of the form, and the rest stays with each segment.
        errors -= solution.posterior.mean(at_rows(form_errors, sales))
        terms = [
            Term("form", "place", 0.0, [Levels("segment", np.arange(len(form_errors)))]),
            *terms,
        ]
        coefficients = np.append(np.zeros(len(form_errors)), coefficients)
        errors = np.vstack([form_errors, errors])
    shared = sum(len(term) for term in terms if term.role != "address")
    patch = Patch(terms, coefficients, errors[:shared].astype(np.float16))
    return replace(site, estimate=solution.estimate, solution=None), patch, table[site.owns]


def _drawn(
    solution: Solution, sales: pd.DataFrame, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Posterior draws, whose variance within a street or zone is capped at that of its sales."""
    regression, widening = solution.posterior.regression, solution.widening
    errors = solution.posterior.errors(count, widening, rng)
    if "set" not in sales or not len(vague := sales[sales["set"].notna()]):
        return errors
    is_place = np.array(
        [t.role == "place" and reads_the_place(t.bases[0]) for t in regression.terms]
    )
    spots, means, which = spread_out(vague)
    terms = list(compress(regression.terms, is_place))
    drawn = design(terms, spots) @ errors[is_place[regression.term_of]]
    within = np.mean(means @ drawn**2 - (means @ drawn) ** 2, axis=1)[which].mean()
    if within <= (seen := np.mean(solution.errors[sales["set"].notna()] ** 2)):
        return errors
    narrowed = widening * np.where(np.append(is_place, False), seen / within, 1)
    return solution.posterior.errors(count, narrowed, rng)


def _observed(sales: pd.DataFrame) -> Observed:
    return Observed(*sales[_OBSERVED].to_numpy().T)


def _left_out(solution: Solution, sales: pd.DataFrame) -> pd.DataFrame:
    estimate = solution.estimate
    # A censored price's error is taken from its stand-in, and not from its Gaussian equivalent.
    stand_in = sales["price"].to_numpy() - np.asarray(sales.get("form", 0.0))
    error = solution.errors + stand_in - estimate.seen.price
    columns = {"weight": estimate.weights, "error": error, "variance": solution.error_variance}
    return pd.DataFrame(columns, sales.index)


def _errors_ahead(solution: Solution, sales: pd.DataFrame) -> np.ndarray:
    """Of the ``later`` sales, as the others value them at the date of the last of those."""
    later, posterior = sales["later"].to_numpy(), solution.posterior
    found, price = np.full(len(sales), np.nan), solution.estimate.seen.price
    if later.any() and not later.all():
        regression = posterior.regression
        earlier = regression.posterior(posterior.precision * ~later, posterior.variances)
        asked = design(regression.terms, sales[later].assign(time=sales["time"][~later].max()))
        paid = (sales["price"] - sales["form"]).to_numpy()
        found[later] = paid[later] - asked @ earlier.mean(price)
    return found


def _plain_fit(sales: pd.DataFrame) -> tuple[pd.Series, np.ndarray]:
    """The slopes and residuals of least squares on the traits that are numbers, and the date."""
    table = sales.filter(regex="^(size|time|number_)").assign(constant=1.0)
    slopes = np.linalg.lstsq(table.to_numpy(), sales["price"].to_numpy())[0]
    return pd.Series(slopes, table.columns), sales["price"].to_numpy() - table.to_numpy() @ slopes


def _start(sales: pd.DataFrame, observed: Observed) -> Estimate:
    """The noise and the weights that each sale's difference from its neighbours suggests."""
    place = np.lexsort((sales["x"], np.floor(sales["y"] / 150), np.floor(sales["x"] / 150)))
    residuals = pd.Series(_plain_fit(sales)[1][place], place)
    errors = residuals - residuals.rolling(9, min_periods=1, center=True).median()
    errors = errors.sort_index().to_numpy()
    noise = max(float(np.quantile(np.abs(errors), 0.68)) ** 2, 0.02**2)
    weights = robust_weights(errors, noise / 4, noise + observed.added)
    return Estimate(Variances({}, noise), weights, observed)


def _strongest_traits(sales: pd.DataFrame) -> list[str]:
    """The three numbers at most that move prices enough for their local worth to be measurable."""
    slopes, residuals = _plain_fit(sales)
    strength = slopes.filter(regex="^number_").abs() / (residuals.std() + 1e-12)
    return sorted(strength[strength > 0.15].nlargest(3).index)
