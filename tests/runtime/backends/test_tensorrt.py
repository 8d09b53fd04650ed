"""Our TensorRT logic, against fakes. It proves nothing about a GPU."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest

from headway import HeadwayError, Monitor
from headway.doctor.installation import check_versions
from headway.runtime.backends.graphs import FP16, INT8, checksum
from headway.runtime.bundle import read_bundle
from headway.shipped import DEMO_BUNDLE
from tests.runtime.backends.fakes import trt
from tests.runtime.backends.fakes.gpu import Error
from tests.scenes import clip

pytestmark = pytest.mark.usefixtures("gpu")


def load(backend="tensorrt", bundle=DEMO_BUNDLE):
    return Monitor.load(bundle, backend)


def run(monitor, part=slice(None)):
    return [monitor.step(image, t) for t, image in clip("success")[part]]


def swap_graph(bundle, data):
    (bundle / FP16).write_bytes(data)
    old = read_bundle(bundle)
    replace(old, checksums={**old.checksums, FP16: checksum(data)}).save_manifest(bundle)


def test_a_frame_is_one_launch_and_allocates_nothing(gpu):
    monitor = load("auto")
    gpu.calls.clear()
    run(monitor, slice(10))
    assert monitor.backend == "tensorrt"
    assert gpu.calls == {"cudaGraphLaunch": 10, "cudaStreamSynchronize": 10}


def test_closing_releases_everything(gpu):
    monitor = load()
    assert gpu.held
    assert trt.alive
    monitor.close()
    assert not gpu.held
    assert not trt.alive
    with pytest.raises(HeadwayError, match="closed"):
        run(monitor)


@pytest.mark.parametrize(
    "call",
    [
        *("cudaGetDevice", "build_serialized_network", "deserialize_cuda_engine"),
        *("create_execution_context", "cudaHostAlloc", "cudaMalloc", "cudaStreamCreateWithFlags"),
        *("set_tensor_address", "execute_async_v3", "cudaMemcpyAsync", "cudaGraphLaunch"),
    ],
)
def test_any_failure_in_loading_is_told_and_leaks_nothing(gpu, cache, call):
    gpu.failing[call] = 0
    with pytest.raises(HeadwayError, match=r"LaunchFailure|out of luck"):
        load()
    assert not gpu.held
    assert not cache.exists()


@pytest.mark.parametrize(
    "failing", [{"cudaStreamBeginCapture": 0}, {"cudaGraphInstantiate": 0}], ids=str
)
def test_without_a_cuda_graph_it_runs_and_says_so(gpu, caplog, failing):
    gpu.failing = dict(failing)
    assert run(load())[-1].succeeded
    assert "without a CUDA graph" in caplog.text


def test_a_failed_capture_is_told_by_its_first_error(gpu, caplog, monkeypatch):
    def once(call, fails=gpu.fails):
        failed = fails(call)
        gpu.failing = {} if failed else gpu.failing
        return failed

    monkeypatch.setattr(gpu, "fails", once)
    gpu.failing["execute_async_v3"] = 1
    assert load().backend == "tensorrt"
    assert "execute_async_v3 is out of luck" in caplog.text


@pytest.mark.parametrize(
    ("call", "error", "driver", "told"),
    [
        ("cudaGetDevice", "InsufficientDriver", 0, "There is no NVIDIA driver"),
        ("cudaGetDevice", "InsufficientDriver", 12060, r"InsufficientDriver\. Update the driver"),
        ("cudaGetDevice", "NoDevice", 13000, r"cudaErrorNoDevice\. .*CUDA_VISIBLE_DEVICES"),
        ("cudaMalloc", "MemoryAllocation", 13000, r"MemoryAllocation\. Stop another program"),
        ("cudaGraphLaunch", "IllegalAddress", 13000, r"IllegalAddress\. Restart"),
        ("start", "Unknown", 12060, "could not start: CUDA initialization failure with error: 35"),
    ],
)
def test_a_cuda_error_names_its_cause_and_remedy(gpu, call, error, driver, told):
    gpu.failing[call], gpu.error, gpu.driver = 0, getattr(Error, f"cudaError{error}"), driver
    with pytest.raises(HeadwayError, match=told):
        load()


def test_jetpack_6_0_is_refused_with_the_remedy_before_cuda_is_missed(headway, monkeypatch):
    monkeypatch.setattr(trt, "__version__", "8.6.2")
    monkeypatch.setitem(sys.modules, "cuda.bindings", None)
    assert "upgrade to JetPack 6.1" in headway("engine", DEMO_BUNDLE).refusal()
    assert "upgrade to JetPack 6.1" in load("auto").backend_reason
    assert any("upgrade to JetPack 6.1" in finding.detail for finding in check_versions())


def test_an_engine_is_built_once_for_a_graph_a_gpu_and_a_tensorrt(gpu, monkeypatch, bundle):
    load()
    load(bundle=bundle)
    assert len(trt.builds) == 1
    swap_graph(bundle, (bundle / INT8).read_bytes())
    load(bundle=bundle)
    assert len(trt.builds) == 2
    gpu.name = b"Another GPU"
    load()
    monkeypatch.setattr(trt, "__version__", "11.4.0.106")
    load()
    assert len(trt.builds) == 4


@pytest.mark.parametrize("kept", [0, 0.5])
def test_damaged_caches_are_made_again(cache, kept):
    load()
    for file in cache.glob("engines/*/*"):
        file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    load()
    load()
    assert len(trt.builds) == 2


def test_a_cache_that_cannot_be_written_stops_only_the_command(headway, cache, caplog):
    cache.touch()
    assert load().backend == "tensorrt"
    assert "built again at each start" in caplog.text
    assert "HEADWAY_CACHE" in headway("engine", DEMO_BUNDLE).err


@pytest.mark.parametrize(
    "output", ["progress", "success", "stands", "novelty", "oddity", "patches"]
)
@pytest.mark.parametrize(
    "spoil", [lambda x: x * np.nan, lambda x: 0.7 * x + 0.03], ids=["nan", "off"]
)
def test_an_engine_with_other_outputs_is_neither_used_nor_kept(
    monkeypatch, cache, caplog, output, spoil
):
    monkeypatch.setattr(trt, "spoil", lambda name, x: spoil(x) if name == output else x)
    monitor = load("auto")
    assert monitor.backend != "tensorrt"
    name = {"stands": "goal_state", "oddity": "anomaly"}.get(output, output)
    assert f"Not tensorrt: Its {name} output differs" in monitor.backend_reason
    assert "Passing over the back end tensorrt" in caplog.text
    assert not cache.exists()


def test_an_engine_that_is_far_off_on_one_frame_alone_is_refused(monkeypatch):
    errors = iter([0, 0, 0.3])  # Over the 24 frames, that is within the limit of the mean.
    monkeypatch.setattr(trt, "spoil", lambda name, x: x + (name == "success" and next(errors, 0)))
    with pytest.raises(HeadwayError, match=r"success output differs.*0\.01\d on average"):
        load()


def test_no_engine_is_built_in_mid_run(gpu, cache, monkeypatch):
    monkeypatch.setattr("headway.runtime.backends.choice.RETRY_AFTER", 0)
    monitor = load()
    shutil.rmtree(cache)
    gpu.failing = {"cudaGraphLaunch": 0}
    run(monitor, slice(1))
    gpu.failing = {}
    assert run(monitor, slice(1, 3))[-1].cause == "backend_error"
    assert len(trt.builds) == 1


def test_a_batch_that_is_not_a_number_falls_back(monkeypatch):
    monitor, image = load("auto"), clip("success")[0][1]
    monkeypatch.setattr(trt, "spoil", lambda _, x: x * np.nan)
    readings = Monitor.step_batch([monitor.fork(), monitor.fork()], [image] * 2, [0, 0])
    assert monitor.backend != "tensorrt"
    assert all(0 <= reading.progress < 0.2 for reading in readings)


def test_the_parsers_complaints_are_passed_on(bundle):
    model = onnx.load(bundle / FP16)
    model.graph.node[1].op_type = "Unheard"
    swap_graph(bundle, model.SerializeToString())
    with pytest.raises(HeadwayError, match="no importer for Unheard"):
        load(bundle=bundle)


def test_a_damaged_graph_is_named(bundle):
    shutil.copy(bundle / FP16, bundle / INT8)
    with pytest.raises(HeadwayError, match=f"{INT8} does not match"):
        load("tensorrt-int8", bundle)


@pytest.mark.parametrize("fault", ["error", "nan"])
def test_after_an_error_in_mid_run_auto_goes_on_without_losing_a_frame(gpu, monkeypatch, fault):
    monitor = load("auto")
    run(monitor, slice(20))
    if fault == "error":
        gpu.failing["cudaGraphLaunch"] = 0
    else:
        monkeypatch.setattr(trt, "spoil", lambda _, x: x * np.nan)
    rest = run(monitor, slice(20, None))
    assert rest[-1].succeeded
    assert not any(reading.blind for reading in rest)
    assert monitor.backend != "tensorrt"
    assert "tensorrt is out of use" in monitor.backend_error
    assert not gpu.held


def test_after_an_error_in_mid_run_a_named_back_end_is_blind_until_it_works(gpu, monkeypatch):
    monkeypatch.setattr("headway.runtime.backends.choice.RETRY_AFTER", 0)
    monitor = load()
    before = run(monitor, slice(20))[-1]
    gpu.failing = {"cudaGraphLaunch": 0, "cudaMalloc": 0}
    during = run(monitor, slice(20, 24))[-1]
    assert (during.cause, during.progress) == ("backend_error", before.progress)
    assert monitor.backend == "tensorrt"
    gpu.error = Error.cudaErrorMemoryAllocation
    run(monitor, slice(24, 25))
    assert re.search("LaunchFailure.*On reopening.*MemoryAllocation", monitor.backend_error)
    gpu.failing = {}
    assert run(monitor, slice(25, None))[-1].succeeded
    assert monitor.backend_error is None
    assert len(trt.builds) == 1


@pytest.mark.parametrize(
    ("options", "backend"),
    [
        ("", "tensorrt"),
        ("--backend tensorrt-int8", "tensorrt-int8"),
        ("--backend tensorrt-rtx", "tensorrt-rtx"),
    ],
)
def test_the_command_builds_ahead_of_time(headway, options, backend):
    out = headway("engine", DEMO_BUNDLE, *options.split()).out
    assert "passes the bundle's 24 test vectors" in out
    assert ("Fake GPU" in out) == (backend != "tensorrt-rtx")
    load(backend)
    assert len(trt.builds) == 1


@pytest.mark.slow
def test_the_doctor_runs_the_self_test(headway, monkeypatch):
    monkeypatch.setattr("headway.doctor.installation.check_ros", list)

    def verdicts():
        result = headway("doctor", "--json")
        found = {x["subject"]: x["verdict"] for x in map(json.loads, result.out.splitlines())}
        return result.code, found["tensorrt"], found["tensorrt-int8"]

    assert verdicts() == (0, "ok", "ok")
    monkeypatch.setattr(trt, "spoil", lambda _, x: 0 * x)
    assert verdicts() == (2, "FAILED", "absent")


@pytest.mark.slow
def test_it_needs_no_onnx_runtime():
    script = f"""
import sys, types
from tests.runtime.backends.fakes import gpu, trt
trt.gpu = gpu.Gpu()
bindings = types.SimpleNamespace(runtime=trt.gpu)
sys.modules.update({{"tensorrt": trt, "cuda.bindings": bindings, "onnxruntime": None}})
import headway.ros.node
from tests.scenes import clip
monitor = headway.Monitor.load({str(DEMO_BUNDLE)!r})
print(monitor.backend, monitor.step(clip("success")[0][1], 0).blind)
"""
    out = subprocess.check_output([sys.executable, "-c", script], cwd=DEMO_BUNDLE.parents[1])
    assert out == b"tensorrt False\n"
