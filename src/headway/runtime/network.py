"""Runs a bundle's network on ONNX Runtime, on one CPU thread."""

import onnxruntime as ort

from headway.arrays import Array, Views

INPUT = "views"
OUTPUTS = ("progress", "success", "stands", "novelty")


def open_session(model: bytes, threads: int = 1) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class Network:
    backend = "cpu"

    def __init__(self, model: bytes) -> None:
        self._session = open_session(model)

    def __call__(self, views: Views) -> tuple[Array, float, float, float]:
        """The first fields of `Evidence`."""
        progress, success, stands, novelty = self._session.run(OUTPUTS, {INPUT: views})
        return progress[0], float(success[0]), float(stands[0]), float(novelty[0])
