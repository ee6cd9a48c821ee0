"""The market as it would be without a few of its sales, which differ from home to home.

The variances, the robust weights and the corrections' shares stay as they were fitted. Given
those, the field is exactly the one that the other sales give.
"""

import numpy as np
import pandas as pd
from scipy import sparse

from geoposs.market.deletion import inflated, members, packed
from geoposs.market.distributions import Prices
from geoposs.market.field.terms import ROLES, design
from geoposs.market.keys import FOLDS
from geoposs.market.resolving import Resolved, Solved
from geoposs.market.vagueness import has_point

_IS_SHARED = np.array(ROLES) != "address"


def homes_without(
    resolved: Resolved, spots: pd.DataFrame, encoded: np.ndarray, time: np.ndarray, own: np.ndarray
) -> Prices:
    """`Market.homes`, each without its group of `own` sales, which are labels of the sales."""
    market, own = resolved.market, resolved.positions(own)
    rows = unsold(market.home_rows(spots, encoded, time), own)
    rows = rows.assign(case=np.arange(len(rows)), in_building=True)
    table, variance = _features_without(resolved, own, rows)
    return market.priced(rows, table, encoded, time, variance)


def unsold(rows: pd.DataFrame, own: np.ndarray) -> pd.DataFrame:
    """Some `home_rows`, with their `own` sales no longer counted at their address."""
    return rows.assign(sold_here=(rows["sold_here"] - (own >= 0).sum(axis=1)).clip(lower=0))


def estimates_without(resolved: Resolved, groups: np.ndarray, rows: pd.DataFrame) -> np.ndarray:
    """An `Estimate` in which each case lacks its group of sales, which are positions."""
    return _features_without(resolved, groups, rows)[0]["estimate"].to_numpy(float)


def _features_without(
    resolved: Resolved, groups: np.ndarray, rows: pd.DataFrame
) -> tuple[pd.DataFrame, np.ndarray]:
    cases, case = np.unique(rows["case"], return_inverse=True)
    groups, estimator = groups[cases], resolved.market.estimator
    parts, variance = field_without(resolved, rows, case, groups)

    # The boosters that saw none of the sales take over the others' shares.
    in_fold = members(resolved.sales["fold"].to_numpy()[:, None] == np.arange(FOLDS), groups)
    is_blind = in_fold.sum(axis=1) == (groups >= 0).sum(axis=1, keepdims=True)
    boosters = FOLDS * is_blind / is_blind.sum(axis=1, keepdims=True).clip(1)
    in_building = rows["in_building"].to_numpy()
    table = estimator.corrected(rows, parts, of_homes=in_building, boosters=boosters[case])
    if members(resolved.sales["ridge_weight"].to_numpy(), groups).any():
        corrections = estimator.corrections
        has_one = has_point(rows) & in_building
        table["estimate"] -= corrections.owed_to(resolved.ridges, groups, case, table, has_one)
    return table, variance


def field_without(
    resolved: Resolved, rows: pd.DataFrame, case: np.ndarray, groups: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """`Field.parts` of each row without the sales ``groups[case]``, which are positions.

    Also returns what that adds to `Field.variance`.
    """
    parts, variance = np.empty((len(rows), len(ROLES))), np.zeros(len(rows))
    patch = np.where(groups.max(axis=1)[case] >= 0, resolved.patch_of(rows), -1)
    for number in np.unique(patch):
        chosen = patch == number
        if number < 0:
            parts[chosen] = resolved.market.estimator.field.parts(rows[chosen])
            continue
        solved, (cases, which) = resolved.solved(number), np.unique(case[chosen], False, True)
        within = pd.Index(solved.rows).get_indexer(groups[cases].ravel()).reshape(len(cases), -1)
        asked = design(solved.posterior.regression.terms, rows[chosen])
        parts[chosen], variance[chosen] = _patch_without(solved, asked, which, packed(within))
    # Rounded as in `Posterior.left_out_parts`.
    return pd.DataFrame(parts.round(9), rows.index, list(ROLES)), variance


def _patch_without(
    solved: Solved, asked: sparse.csr_array, case: np.ndarray, groups: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The formulas are those of `deletion`."""
    posterior, regression = solved.posterior, solved.posterior.regression
    of_member, slot = np.nonzero(groups >= 0)
    sale, root = groups[of_member, slot], np.sqrt(posterior.precision)
    deleted = regression.design[sale]
    member = np.full(groups.shape, -1)
    member[of_member, slot] = np.arange(len(sale))

    # A⁻¹ x of a deleted sale is needed wherever a row of its case has an entry.
    owner = np.append(case, of_member)
    by_case = sparse.csr_array((np.ones(len(owner)), (owner, np.arange(len(owner)))))
    needed = by_case @ abs(sparse.vstack([asked, deleted], "csr"))
    covariance = posterior.covariance(sale, needed[of_member])

    def reach(matrix: sparse.csr_array, case: np.ndarray) -> np.ndarray:
        """x' A⁻¹ X' for each row x, by slot and role."""
        found = np.zeros((len(case), groups.shape[1], len(ROLES)))
        for slot, theirs in enumerate(member[case].T):
            rows = theirs >= 0
            found[rows, slot] = matrix[rows].multiply(covariance[theirs[rows]]) @ regression.roles
        return found * members(root, groups)[case, :, None]

    hat = np.zeros((*groups.shape, groups.shape[1]))
    hat[of_member, slot] = root[sale, None] * reach(deleted, of_member).sum(axis=2)
    errors, pulls = inflated(hat, members(root * solved.residuals, groups)), reach(asked, case)
    fitted = asked @ (solved.coefficients[:, None] * regression.roles)
    shared = pulls @ _IS_SHARED
    variance = np.sum(shared * inflated(hat[case], shared), axis=1)
    return fitted - np.einsum("isr,is->ir", pulls, errors[case]), variance
