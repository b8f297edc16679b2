"""The jobs that explore a plant, and tune a controller for it."""
