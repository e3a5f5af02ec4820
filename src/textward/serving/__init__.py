"""The HTTP service, and exporting to ONNX."""
