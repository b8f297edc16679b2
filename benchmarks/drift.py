"""Generated recordings in which the inputs that do not matter have moved by the time that the model is used."""

import numpy as np


def wander(random: np.random.Generator, rows: int, columns: int, memory: int) -> np.ndarray:
    """Columns of standard normal noise that stays correlated for about `memory` rows."""
    fading = np.exp(-np.arange(4 * memory) / memory)
    noise = random.normal(size=(columns, rows + len(fading) - 1))
    return np.column_stack([np.convolve(column, fading / np.linalg.norm(fading), "valid") for column in noise])


def drifting(seed: int, learnt: int, later: int) -> tuple[np.ndarray, np.ndarray]:
    """Five inputs and a slow disturbance. The last three inputs drift, and jump after the first `learnt` rows."""
    random, rows = np.random.default_rng(seed), learnt + later
    causes, weather = wander(random, rows, 2, 40), wander(random, rows, 3, 800)
    weather[learnt:] += random.choice([-2, 2], 3)
    first, second, third = weather.T
    inputs = np.column_stack([causes, first + 0.4 * causes[:, 0], second, second + 0.5 * first + 0.1 * third])
    return inputs, wander(random, rows, 1, 100)[:, 0]
