"""Dense solvers that factor in low precision and refine to the accuracy of your arrays.

`solve`, `lstsq`, `lu_factor`, `lu_solve`, `cho_factor` and `cho_solve` stand in for those of
`scipy.linalg`. They also take hone's `Options` as keywords.
"""

from numpy.linalg import LinAlgError
from scipy.linalg import LinAlgWarning

from . import _hone, _threads, nn
from ._factor import cho_factor, cho_solve, lu_factor, lu_solve
from ._kept import Cholesky, LogDeterminant, Lu, Qr
from ._lazy import LazyArray
from ._lstsq import lstsq
from ._numbers import gemm, round_to
from ._options import Options, Progress
from ._plain import CholeskyFactors, LuFactors, QrFactors
from ._regress import Regression, regress
from ._report import Attempt, ColumnReport, Report
from ._solve import solve
from ._verdict import SolveError

__version__: str = _hone.version

__all__ = [
    "Attempt",
    "Cholesky",
    "CholeskyFactors",
    "ColumnReport",
    "LazyArray",
    "LinAlgError",
    "LinAlgWarning",
    "LogDeterminant",
    "Lu",
    "LuFactors",
    "Options",
    "Progress",
    "Qr",
    "QrFactors",
    "Regression",
    "Report",
    "SolveError",
    "cho_factor",
    "cho_solve",
    "gemm",
    "lstsq",
    "lu_factor",
    "lu_solve",
    "nn",
    "regress",
    "round_to",
    "solve",
]

_threads.register()
