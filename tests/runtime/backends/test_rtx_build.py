"""The back end's own calls on the real TensorRT for RTX. No engine is run."""

import onnx
import pytest
from onnx import TensorProto, helper

from headway.errors import BackendError
from headway.runtime.backends.cuda_driver import driver_version
from headway.runtime.backends.graphs import MEMORY_BANK, Graphs
from headway.runtime.backends.registry import RTX, engine_of
from headway.runtime.bundle import read_bundle
from headway.shipped import DEMO_BUNDLE, DEMO_CLIPS
from tests.runtime.backends.rtx import GPU_GRAPHS, build, trt

pytestmark = pytest.mark.filterwarnings("error::DeprecationWarning")


def graph_of(operator, shape):
    """A valid graph of one standard operator, from a 3x3 matrix to `shape`."""
    graph = helper.make_graph(
        [helper.make_node(operator, ["x"], ["y"])],
        operator,
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [1, 3, 3])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, shape)],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    onnx.checker.check_model(model, full_check=True)
    return model.SerializeToString()


def whole(name):
    return (DEMO_BUNDLE / name).read_bytes() + (DEMO_BUNDLE / MEMORY_BANK).read_bytes()


@pytest.mark.parametrize("name", GPU_GRAPHS)
def test_the_demos_gpu_graphs_build(name):
    assert build(whole(name))


def test_an_operator_that_tensorrt_lacks_is_refused():
    assert build(graph_of("Relu", [1, 3, 3]))
    with pytest.raises(BackendError, match="Det"):
        build(graph_of("Det", [1]))


@pytest.mark.skipif(driver_version(), reason="this machine has NVIDIA's driver")
def test_the_command_keeps_an_engine_with_no_gpu_and_says_that_it_is_not_verified(headway):
    result = headway("engine", DEMO_BUNDLE, "--backend", RTX)
    assert (result.code, "not verified" in result.out) == (0, True)
    engine = engine_of(RTX, Graphs(DEMO_BUNDLE, read_bundle(DEMO_BUNDLE).checksums))
    plan = engine.path.read_bytes()[64:]
    runtime = trt.Runtime(engine.library._log)
    malformed = int(trt.EngineInvalidityDiagnostics.MALFORMED_ENGINE)
    assert not runtime.get_engine_validity(plan)[1] & malformed
    assert runtime.get_engine_validity(plan[64:])[1] & malformed
    with pytest.raises(BackendError, match=r"could not load the engine: .*(?i:cuda)"):
        engine.library.load(plan)
    assert (
        "no NVIDIA driver" in headway("score", DEMO_BUNDLE, DEMO_CLIPS, "--backend", RTX).refusal()
    )
