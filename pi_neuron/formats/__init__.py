"""Reading and writing files: models as JSON, models imported from ONNX, and tables such as CSV."""
