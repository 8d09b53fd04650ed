"""ONNX Runtime's CUDA provider, as a fake that speaks as onnxruntime-gpu 1.32 does."""

from types import SimpleNamespace

import onnxruntime as ort
import pytest

from headway import HeadwayError, Monitor
from headway.shipped import DEMO_BUNDLE

CUDA = "CUDAExecutionProvider"
NOT_LOADED = (
    "[ONNXRuntimeError] : 1 : FAIL : This session contains graph nodes that are assigned to the "
    "default CPU EP, but fallback to CPU EP has been explicitly disabled by the user."
)
SIGNATURE = "/onnxruntime_src/cuda_call.cc:121 " + "const char*, " * 20 + "[with T = void] "
NO_MEMORY = f"Exception: {SIGNATURE * 2}CUDA failure 2: out of memory ; GPU=0 ; hostname=robot"


@pytest.fixture
def provider(monkeypatch):
    fake = SimpleNamespace(driver=13000, error=NOT_LOADED, asked=None)

    def preload():
        print("Failed to load libcublas.so.13: cannot open shared object file")

    def session(model, options, providers, enable_fallback):
        fake.asked = providers
        raise RuntimeError(fake.error)

    monkeypatch.setattr(ort, "get_available_providers", lambda: [CUDA])
    monkeypatch.setattr(ort, "InferenceSession", session)
    monkeypatch.setattr(ort, "preload_dlls", preload, raising=False)
    monkeypatch.setattr("headway.runtime.backends.onnx_runtime.driver_version", lambda: fake.driver)
    return fake


@pytest.mark.parametrize(
    ("machine", "told"),
    [
        ({"driver": 0}, "There is no NVIDIA driver"),
        ({}, r"explicitly disabled.*cudnn\]'.*<1\.27"),
        ({"error": NO_MEMORY}, r"start\. CUDA failure 2: out of memory\."),
    ],
)
def test_it_says_why_it_did_not_start(provider, capfd, machine, told):
    vars(provider).update(machine)
    with pytest.raises(HeadwayError, match=told):
        Monitor.load(DEMO_BUNDLE, "cuda")
    assert capfd.readouterr().out == ""


def test_tf32_is_turned_off_and_a_release_that_cannot_is_refused(provider, monkeypatch):
    with pytest.raises(HeadwayError):
        Monitor.load(DEMO_BUNDLE, "cuda")
    assert provider.asked == [(CUDA, {"use_tf32": "0"})]
    monkeypatch.setattr(ort, "__version__", "1.17.1")
    with pytest.raises(HeadwayError, match=r"Install 1\.18"):
        Monitor.load(DEMO_BUNDLE, "cuda")
