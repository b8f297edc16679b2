"""The real or simulated board under the drivers."""
