"""The last stage: ONNX graphs for each back end."""
