"""A supernodal Cholesky factor of sparse normal equations, with solves and the selected inverse.

>>> import numpy as np
>>> from scipy import sparse
>>> rows = sparse.csr_array([[1.0, 0.0], [1.0, 1.0], [0.0, 2.0]])
>>> factor = factorise(dissect(rows, np.zeros((3, 2))), weights=np.ones(3))
>>> factor.solve(np.array([3.0, 6.0])).round(6).tolist()
[1.0, 1.0]
>>> float(factor.leverage().sum().round(6))
2.0
"""

from geoposs.cholesky.dissection import Fronts, dissect
from geoposs.cholesky.factor import Factor, SingularError, factorise

__all__ = ["Factor", "Fronts", "SingularError", "dissect", "factorise"]
