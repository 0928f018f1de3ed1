"""A model as ONNX, SQL or a scorecard."""
