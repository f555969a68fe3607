"""Powers of a case's cost c = c_0 + sum over j of c_j b_j, from the powers of each cost term b_j.

`coefficients` has shape (..., terms). `powers` has shape (..., terms, 4), and holds b_j^p for p from 0 to 3, either
summed or averaged over cases. Products of two different terms are not in it. With at most one term that varies by
case there are none, and the results are exact.
"""

import numpy as np

from stakes.backends.table import Array


def mean_and_square(coefficients: Array, mean_powers: Array) -> tuple[Array, Array]:
    """The means of c and of c^2, taking the terms as uncorrelated."""
    constant, slopes, of_terms = coefficients[..., 0], coefficients[..., 1:], mean_powers[..., 1:, :]
    means = slopes * of_terms[..., 1]
    variances = np.maximum(slopes**2 * of_terms[..., 2] - means**2, 0)
    mean = constant + means.sum(axis=-1)
    return mean, mean**2 + variances.sum(axis=-1)


def cube(coefficients: Array, powers: Array) -> Array:
    """c^3, as c_0^3 + sum over j of (3 c_0^2 c_j b_j + 3 c_0 c_j^2 b_j^2 + c_j^3 b_j^3)."""
    constant, slopes, of_terms = coefficients[..., :1], coefficients[..., 1:], powers[..., 1:, :]
    by_term = (
        3 * constant**2 * slopes * of_terms[..., 1]
        + 3 * constant * slopes**2 * of_terms[..., 2]
        + slopes**2 * slopes * of_terms[..., 3]
    )
    return np.asarray(constant[..., 0] ** 2 * constant[..., 0] * powers[..., 0, 0] + by_term.sum(axis=-1))
