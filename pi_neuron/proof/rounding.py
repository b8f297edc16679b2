"""How much rounding a proof allows for, in the real forward pass and in its own arithmetic."""

from typing import NamedTuple

from pi_neuron.network.model import Network

FLOAT64 = 2.0**-53
# Products of up to four numbers below LARGEST cannot overflow. Nothing is proved where a number may be larger.
LARGEST = 1e60
# What underflow can lose, even after it is multiplied by a number as large as LARGEST.
TINY = 1e-200


class Rounding(NamedTuple):
    of_sum: float  # the error of a weighted sum, as a share of the sum of its terms' sizes
    of_function: float  # the error of a curved transfer function, as a share of 1 + its value
    has_exact_sums: bool  # whether the simplest sums come out the same in the real pass as in float64


def rounding_of(network: Network) -> Rounding:
    """All that a proof assumes about the precision of the real pass. A pass in float32 needs a larger `unit`."""
    unit = FLOAT64
    # In any order of summing, a term is rounded once for each other term, and a few times in folding.
    roundings = max(max(layer.weights.shape) for layer in network.layers) + len(network.layers) + 16
    # The proof's own sums are as long, and it makes up to three of them for each one of the real pass.
    return Rounding(roundings * (unit + 3 * FLOAT64), 16 * (unit + FLOAT64), unit == FLOAT64)
