"""The network's inner loop: sums of exponentials, in one pass of vector instructions."""

from __future__ import annotations

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

LOG2_E = math.log2(math.e)
LEAST_POWER = np.float32(-120)
TAYLOR_TERMS = tuple(np.float32(math.log(2) ** n / math.factorial(n)) for n in range(6, -1, -1))
"""Of 2^x, highest first. For x within a half of 0 they are right to single precision."""


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract", "nsz"})
def sum_exponentials(
    exponents: NDArray[np.float64], largest: NDArray[np.float64]
) -> NDArray[np.float32]:
    """For each row, the sum of exp(exponent - the row's largest), to single precision.

    Numba's own `exp` takes one number at a time, so this one splits 2^x into a whole power,
    which is written straight into a float's exponent bits, and a short series for the rest.
    """
    sums = np.empty(len(exponents), np.float32)
    for row in range(len(exponents)):
        total = np.float32(0)
        for column in range(exponents.shape[1]):
            power = np.float32((exponents[row, column] - largest[row]) * LOG2_E)
            power = power if power > LEAST_POWER else LEAST_POWER
            whole = np.rint(power)
            series = np.float32(0)
            for term in TAYLOR_TERMS:
                series = series * (power - whole) + term
            total += series * np.int32((np.int32(whole) + 127) << 23).view(np.float32)
        sums[row] = total
    return sums
