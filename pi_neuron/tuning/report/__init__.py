"""What tuning found and predicts, as text, as JSON and as a plot."""
