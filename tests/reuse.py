"""Slow work that many tests would repeat on the same input, done once by the real code."""

import fcntl
from copy import deepcopy
from functools import lru_cache
from hashlib import sha256

import pytest

from headway.runtime.backends import onnx_runtime
from headway.runtime.camera_check import trained_view


def once(path, make):
    """The bytes that `make` gives, made by the first test process that asks for this path."""
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            path.write_bytes(make())
    return path.read_bytes()


class RememberingSession:
    """An ONNX Runtime session that runs each distinct input once."""

    def __init__(self, session):
        self._session, self._outputs = session, {}

    def __getattr__(self, name):
        return getattr(self._session, name)

    def run(self, names, inputs):
        digests = ((x.shape, x.dtype, sha256(x.tobytes()).digest()) for x in inputs.values())
        key = repr(names), *inputs, *digests
        if key not in self._outputs:
            self._outputs[key] = self._session.run(names, inputs)
        return deepcopy(self._outputs[key])


@lru_cache(maxsize=4)
def _session(model, open_session=onnx_runtime.open_session):
    return RememberingSession(open_session(model))


_fits = {}


def _remembered_fit(aligner, picture, pose, fit=trained_view._fit):
    arrays = aligner._reference, aligner._mask, picture, pose
    key = tuple(sha256(each.tobytes()).digest() for each in arrays)
    if key not in _fits:
        _fits[key] = fit(aligner, picture, pose)
    return deepcopy(_fits[key])


def share_networks(patch: pytest.MonkeyPatch):
    """Load each graph once, run it once on each frame, and search each frame for its pose once."""
    patch.setattr(onnx_runtime, "open_session", _session)
    patch.setattr(trained_view, "_fit", _remembered_fit)


def share_exports(patch: pytest.MonkeyPatch, folder):
    """Export the encoder and the heads once for each shape. Other heads only replace the values."""
    import onnx

    from headway_export.export.onnx_graphs import export_encoder, export_head, with_values

    def exported_head(head, features, outputs):
        values = {name: tensor.numpy() for name, tensor in head.state_dict().items()}
        shapes = repr([features.shape, *(each.shape for each in values.values())])
        path = folder / f"heads-{sha256(shapes.encode()).hexdigest()}.onnx"
        return with_values(once(path, lambda: export_head(head, features, outputs)), **values)

    def exported(encoder, views):
        name = "-".join(map(str, (encoder.fingerprint, *encoder.widths, *views.shape)))
        graph = once(
            folder / f"{name}.onnx", lambda: export_encoder(encoder, views).SerializeToString()
        )
        return onnx.load_from_string(graph)

    patch.setattr("headway_export.features.feature_cache.export_encoder", exported)
    patch.setattr("headway_export.heads.cross_validation.export_head", exported_head)
