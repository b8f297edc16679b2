"""How much rounding a proof allows for, in the real forward pass and in its own arithmetic."""

from typing import NamedTuple

from pi_neuron.network.model import Network

FLOAT64, FLOAT32 = 2.0**-53, 2.0**-24
# Products of up to four numbers below LARGEST cannot overflow. Nothing is proved where a number may be larger.
LARGEST = 1e60
# What underflow can lose, even after it is multiplied by a number as large as LARGEST.
TINY = 1e-200

# LARGEST for float32, whose range ends near 3e38. The real pass multiplies at most three such numbers.
LARGEST_IN_FLOAT32 = 1e12


class Rounding(NamedTuple):
    of_sum: float  # the error of a weighted sum, as a share of the sum of its terms' sizes
    of_function: float  # the error of a curved transfer function, as a share of 1 + its value
    of_scaling: float  # like `of_sum`, for scaling the outputs, which is done in float64
    is_float32: bool  # if so, not even the simplest sum comes out the same in the real pass as in the proof
    largest: float  # nothing is proved where a number may be larger
    least_size: float  # every sum counts as at least this large, so that its rounding also covers underflow


def rounding_of(network: Network) -> Rounding:
    """All that a proof assumes about the precision of the real pass."""
    is_float32 = network.precision == "float32"
    unit = FLOAT32 if is_float32 else FLOAT64
    # In any order of summing, a term is rounded once for each other term, and a few times in folding.
    roundings = max(max(layer.weights.shape) for layer in network.layers) + len(network.layers) + 16
    return Rounding(
        # Errors compound, which the divisor allows for. The proof makes up to three sums for each of the real pass.
        of_sum=roundings * (unit / (1 - roundings * unit) + 3 * FLOAT64),
        of_function=16 * (unit + FLOAT64),
        of_scaling=roundings * 4 * FLOAT64,
        is_float32=is_float32,
        largest=LARGEST_IN_FLOAT32 if is_float32 else LARGEST,
        # Underflow loses under 1e-45 of a weight, and a scaled input is below twice the square of `largest`.
        least_size=1 / LARGEST_IN_FLOAT32 if is_float32 else 0.0,
    )
