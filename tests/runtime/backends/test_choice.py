import sys
from dataclasses import replace

import onnxruntime as ort
import pytest

from headway import HeadwayError, Monitor
from headway.runtime.backends.graphs import MEMORY_BANK, MODEL
from headway.runtime.bundle import read_bundle
from headway.shipped import DEMO_BUNDLE


@pytest.fixture(autouse=True)
def no_tensorrt(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    for module in ("tensorrt_rtx", "tensorrt_rtx_bindings"):
        monkeypatch.setitem(sys.modules, module, None)


@pytest.fixture
def no_cuda():
    if "CUDAExecutionProvider" in ort.get_available_providers():
        pytest.skip("this ONNX Runtime has the CUDA provider")


@pytest.mark.usefixtures("no_cuda")
def test_auto_says_why_it_runs_on_the_cpu(caplog):
    monitor = Monitor.load(DEMO_BUNDLE)
    assert (monitor.backend, caplog.text) == ("cpu", "")
    assert "Not tensorrt: TensorRT is not installed" in monitor.backend_reason
    assert "Not cuda: This ONNX Runtime has no CUDA provider" in monitor.backend_reason
    assert monitor.backend_error is None


@pytest.mark.usefixtures("no_cuda")
@pytest.mark.parametrize("backend", ["tensorrt", "tensorrt-int8", "tensorrt-rtx", "cuda"])
def test_a_named_back_end_never_falls_back(backend):
    with pytest.raises(HeadwayError, match=f"Not {backend}: "):
        Monitor.load(DEMO_BUNDLE, backend)


@pytest.mark.usefixtures("no_cuda")
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_cuda_provider_that_is_listed_but_would_use_the_cpu_is_refused(monkeypatch, capfd):
    monkeypatch.setattr(ort, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    with pytest.raises(HeadwayError, match="did not start"):
        Monitor.load(DEMO_BUNDLE, "cuda")
    assert capfd.readouterr().out == ""


def test_with_no_library_at_all_each_remedy_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    monkeypatch.delitem(sys.modules, "headway.runtime.backends.onnx_runtime", raising=False)
    with pytest.raises(HeadwayError, match=r"`gpu` extra.*pip install onnxruntime"):
        Monitor.load(DEMO_BUNDLE)


def test_the_command_says_what_it_lacks(headway, bundle):
    assert "TensorRT is not installed" in headway("engine", bundle).refusal()
    assert "`rtx` extra" in headway("engine", bundle, "--backend", "tensorrt-rtx").refusal()
    old = read_bundle(bundle)
    replace(
        old, checksums={name: old.checksums[name] for name in (MODEL, MEMORY_BANK)}
    ).save_manifest(bundle)
    assert "Train it again" in headway("engine", bundle).refusal()
    for backend in ("tensorrt", "cuda"):
        assert "Train it again" in headway("score", bundle, bundle, "--backend", backend).refusal()
