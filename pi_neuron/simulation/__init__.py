"""The controller on recorded inputs, or in closed loop with a plant."""
