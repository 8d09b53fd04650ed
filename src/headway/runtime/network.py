"""Runs a bundle's network on ONNX Runtime, on one CPU thread."""

from typing import NamedTuple

import onnxruntime as ort

from headway.arrays import Array, Views

INPUT = "views"
OUTPUTS = ("progress", "success", "stands", "novelty", "oddity")


def open_session(model: bytes, threads: int = 1) -> ort.InferenceSession:
    options = ort.SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class Answer(NamedTuple):
    """See `Evidence`."""

    progress: Array
    success: float
    stands: float
    novelty: float
    oddity: Array | None = None
    """Log-odds for each patch of each camera. Networks of format 1 give none."""


class Network:
    backend = "cpu"

    def __init__(self, model: bytes) -> None:
        self._session = open_session(model)
        self._outputs = OUTPUTS[: len(self._session.get_outputs())]

    def __call__(self, views: Views) -> Answer:
        outputs = self._session.run(self._outputs, {INPUT: views})
        progress, success, stands, novelty, *oddity = (output[0] for output in outputs)
        return Answer(progress, float(success), float(stands), float(novelty), *oddity)
