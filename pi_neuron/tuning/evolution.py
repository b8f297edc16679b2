"""An evolution strategy that adapts its covariance (CMA-ES). It needs no gradient, so a relay is no obstacle."""

from collections.abc import Callable

import numpy as np

from pi_neuron.network.numbers import Array

POPULATION = 48


def evolve(
    costs: Callable[[Array], Array], start: Array, spread: Array, generations: int, rng: np.random.Generator
) -> Array:
    """Find a point of low cost near `start`. `costs` takes a whole generation, with one candidate in each row."""
    size, parents = len(start), POPULATION // 2
    weights = np.log(parents + 0.5) - np.log(np.arange(1, parents + 1))
    weights /= weights.sum()
    mass = 1 / np.sum(weights**2)  # the effective number of parents
    path_rate = (mass + 2) / (size + mass + 5)
    # The covariance adapts at three times the usual rate, since the runs are short.
    shape_rate = min(0.3, 6 * (mass - 2 + 1 / mass) / ((size + 2) ** 2 + mass))
    mean, step, covariance, path = np.zeros(size), 1.0, np.eye(size), np.zeros(size)
    late_means = []
    for generation in range(generations):
        variances, axes = np.linalg.eigh(covariance)
        draws = rng.standard_normal((POPULATION, size))
        moves = draws * np.sqrt(np.maximum(variances, 1e-12)) @ axes.T
        best = np.argsort(costs(start + spread * (mean + step * moves)))[:parents]
        mean = mean + step * weights @ moves[best]
        covariance += shape_rate * (moves[best].T * weights @ moves[best] - covariance)
        # Steps that keep to one direction make the next ones longer, and steps that cancel make them shorter.
        path = (1 - path_rate) * path + np.sqrt(path_rate * (2 - path_rate) * mass) * axes @ (weights @ draws[best])
        step *= np.exp(min(0.3, path_rate / 1.5 * (np.linalg.norm(path) / np.sqrt(size - 0.5) - 1)))
        if generation >= 0.9 * generations - 1:
            late_means.append(mean)
    # Each generation meets other scenarios, so the mean of the last few is steadier than the very last.
    found: Array = start + spread * np.mean(late_means, axis=0)
    return found
