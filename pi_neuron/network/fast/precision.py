"""Where a large table may be worked in float32: only where the worst case keeps the promised accuracy.

The bound rests on the weights alone. A tanh forgives the rounding of a net input of any size, and what it
hands on lies between -1 and 1. A product with anything else, such as the model's inputs, stays in float64.
So no row, however wild, affects the precision of another.
"""

from collections.abc import Sequence

import numpy as np

from pi_neuron.network.fast.stage import Stage

# The promise is 1e-5. The rest is left for float64's rounding and for products of two errors.
BUDGET = 8e-6
ROUNDING = 2.0**-24
# Rounding the net input costs max(n tanh'(n)) < 0.5 roundings. numpy tests its own tanh to 2: allow twice that.
TANH_ERROR = 4.5 * ROUNDING
# These never move an output by more than the most that a net input moved.
_GENTLE = {"tanh", "linear", "relu", "satlin", "satlins", "softmax"}


def narrowed(stages: Sequence[Stage], output_scale: float) -> list[Stage]:
    """`stages`, with float32 in the places that cost least accuracy, until the budget is spent."""
    result, spent = list(stages), 0.0
    functions, products = _costs(stages, output_scale)
    for cost, index in sorted(functions):
        if spent + cost <= BUDGET:
            spent += cost
            result[index] = result[index]._replace(precision=np.float32)
    for cost, index in sorted(products):
        # Anywhere but between two float32 functions, converting would eat the gain.
        if spent + cost <= BUDGET and result[index - 1].precision is result[index].precision is np.float32:
            spent += cost
            result[index] = result[index]._replace(matrix=result[index].matrix.astype(np.float32))
    return result


def _costs(stages: Sequence[Stage], output_scale: float) -> tuple[list[tuple[float, int]], list[tuple[float, int]]]:
    """The most that float32 could move an output, and the stage: for each tanh, and each product after one."""
    functions, products = [], []
    amplification = output_scale
    for index, stage in reversed(list(enumerate(stages))):
        if stage.literal or any(group.function not in _GENTLE for group in stage.groups):
            break
        sizes = abs(stage.matrix)
        if stage.is_tanh:
            functions.append((amplification * TANH_ERROR, index))
        if index and stages[index - 1].is_tanh:
            # In any order of summing, a term is rounded as a weight, as a product and at most once for each other.
            roundings = sizes.shape[1] + 1
            products.append((amplification * roundings * ROUNDING * float(sizes.sum(axis=1).max()), index))
        amplification *= float(sizes[:, :-1].sum(axis=1).max())
    return functions, products
