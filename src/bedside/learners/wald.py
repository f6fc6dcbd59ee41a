"""Any regression's equation, with Wald's intervals and tests."""

from dataclasses import replace

import numpy as np
from scipy.special import stdtr, stdtrit

from bedside.fitted.encoding import Encoding
from bedside.fitted.features import Features
from bedside.learners.equation import IMPUTED_AS_KNOWN, Equation
from bedside.learners.findings import Coefficients


def wald_equation(
    found: Coefficients | None, encoding: Encoding, features: Features
) -> Equation | None:
    """None unless there is one coefficient for each term."""
    if found is None or found.values.size != len(found.intercepts) + encoding.owners.size:
        return None
    names = encoding.columns.all_names
    equation = Equation(
        (*found.intercepts, *encoding.term_names()),
        (*(None for _ in found.intercepts), *(names[at] for at in encoding.owners.tolist())),
        found.values,
        encoding,
    )
    if found.covariance is None:
        return equation
    variance = found.covariance.diagonal()
    se = np.sqrt(np.where(variance > 0, variance, np.nan))
    df = found.pooled.df if found.pooled else found.df
    low, high = found.values + np.outer([-1, 1], stdtrit(df, 0.975) * se)
    p = 2 * stdtr(df, -np.abs(found.values) / se)
    method = found.method or "Wald intervals"
    if np.isnan(features.values).any():
        method += IMPUTED_AS_KNOWN
    equation = replace(equation, se=se, low=low, high=high, p=p, method=method)
    return replace(equation, covariance=found.covariance, df=found.df, pooled=found.pooled)
