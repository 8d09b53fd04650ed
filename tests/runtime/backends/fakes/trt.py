"""A strict stand-in for TensorRT, which runs the ONNX file. It has only what 10.3 and 11 share."""

import weakref
from enum import IntEnum
from functools import cache
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime as ort

from tests.runtime.backends.fakes.gpu import require

OPERATORS = {
    *("Add", "Cast", "Clip", "Concat", "Conv", "DequantizeLinear", "Div", "Expand", "Gather"),
    *("Gemm", "MatMul", "MaxPool", "Mul", "QuantizeLinear", "ReduceL2", "ReduceMax", "ReduceMean"),
    *("ReduceSum", "Relu", "Reshape", "Sigmoid", "Slice", "Softmax", "Squeeze", "Sub"),
    *("AveragePool", "Floor", "Less", "Max", "Min", "Reciprocal", "TopK", "Transpose", "Unsqueeze"),
}
"""Those of onnx-tensorrt's docs/operators.md that our graphs may use."""

__version__ = "10.3.0"
gpu = None
spoil = None
"""What a bad engine does to its outputs, by name."""
alive = weakref.WeakSet()
builds = []
"""The graph of each build."""

NetworkDefinitionCreationFlag = IntEnum("NetworkDefinitionCreationFlag", {"STRONGLY_TYPED": 1})
MemoryPoolType = IntEnum("MemoryPoolType", {"WORKSPACE": 0})
BuilderFlag = IntEnum("BuilderFlag", {"TF32": 6})


class ILogger:
    Severity = IntEnum("Severity", ["INTERNAL_ERROR", "ERROR", "WARNING"], start=0)

    def __init__(self):
        self._initialised = True


def _refused(logger, call):
    require(logger._initialised, "the logger's base was not initialised")
    if refused := gpu.fails(call):
        logger.log(ILogger.Severity.ERROR, f"{call} is out of luck")
        for _ in range(3):
            logger.log(ILogger.Severity.ERROR, "an assertion failed as a result")
    return refused


def _start_cuda(logger):
    if gpu.fails("start"):
        logger.log(ILogger.Severity.WARNING, "CUDA initialization failure with error: 35")
        raise TypeError("pybind11::init(): factory function returned nullptr")


def _complaints(model):
    values = {each.name: onnx.numpy_helper.to_array(each) for each in model.graph.initializer}
    if model.opset_import[0].version > 20:
        yield "the opset is too new"
    for node in model.graph.node:
        if node.op_type not in OPERATORS:
            yield f"no importer for {node.op_type}"
        if model.graph.input[0].name in node.input and node.op_type != "Cast":
            yield "uint8 must be cast first"
        if node.op_type.endswith("Linear"):
            zero = values[node.input[2]]
            if zero.dtype != np.int8 or zero.any():
                yield "quantisation must be symmetric int8"


class OnnxParser:
    def __init__(self, network, logger):
        self._network, self._errors = network, []

    def parse(self, model):
        self._errors = sorted(set(_complaints(onnx.load_from_string(model))))
        self._network.model = None if self._errors else model
        return not self._errors

    @property
    def num_errors(self):
        return len(self._errors)

    def get_error(self, index):
        return self._errors[index]


class IBuilderConfig:
    tf32 = True

    def set_memory_pool_limit(self, pool, pool_size):
        require(isinstance(pool, MemoryPoolType) and pool_size > 0, "no such limit")

    def clear_flag(self, flag):
        require(isinstance(flag, BuilderFlag), "no such flag")
        self.tf32 = False


class Builder:
    def __init__(self, logger):
        _start_cuda(logger)
        self._logger = logger

    def create_network(self, flags=0):
        require(flags == 1 << NetworkDefinitionCreationFlag.STRONGLY_TYPED, "weakly typed")
        return SimpleNamespace(model=None)

    def create_builder_config(self):
        return IBuilderConfig()

    def build_serialized_network(self, network, config):
        require(network.model, "nothing was parsed")
        require(not config.tf32, "TF32 would round the float layers")
        if _refused(self._logger, "build_serialized_network"):
            return None
        builds.append(network.model)
        return memoryview(_stamp() + network.model)


def _stamp():
    return __version__.encode() + gpu.name


class Runtime:
    def __init__(self, logger):
        _start_cuda(logger)
        self._logger = logger
        alive.add(self)

    def deserialize_cuda_engine(self, serialized_engine):
        require(serialized_engine.startswith(self._stamp()), "built for another GPU or TensorRT")
        if _refused(self._logger, "deserialize_cuda_engine"):
            return None
        return ICudaEngine(self, serialized_engine.removeprefix(self._stamp()))

    def _stamp(self):
        return _stamp()


@cache
def _session(model):
    options = ort.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    # Fused, int8 would overflow on some CPUs as it does not on a GPU.
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_DISABLE_ALL
    return ort.InferenceSession(model, options, providers=["CPUExecutionProvider"])


@cache  # Every load runs the same test vectors.
def _outputs(session, pixels):
    [source] = session.get_inputs()
    return session.run(None, {source.name: np.frombuffer(pixels, np.uint8).reshape(source.shape)})


class ICudaEngine:
    def __init__(self, runtime, model):
        self._runtime, self._session = runtime, _session(model)
        tensors = *self._session.get_inputs(), *self._session.get_outputs()
        self._tensors = {tensor.name: tensor for tensor in tensors}

    @property
    def num_io_tensors(self):
        return len(self._tensors)

    def get_tensor_name(self, index):
        return list(self._tensors)[index]

    def get_tensor_shape(self, name):
        return self._tensors[name].shape

    def create_execution_context(self):
        refused = _refused(self._runtime._logger, "create_execution_context")
        return None if refused else IExecutionContext(self)


class IExecutionContext:
    def __init__(self, engine):
        self._engine, self._addresses, self._warm = engine, {}, False

    def set_tensor_address(self, name, memory):
        require(memory % 256 == 0, "misaligned")
        self._addresses[name] = memory
        return not _refused(self._engine._runtime._logger, "set_tensor_address")

    def execute_async_v3(self, stream_handle):
        require(type(stream_handle) is int, "the handle is no integer")
        require(set(self._addresses) == set(self._engine._tensors), "a tensor has no address")
        stream = gpu.stream(stream_handle)
        require(self._warm or stream.captured is None, "the first run was captured")
        if _refused(self._engine._runtime._logger, "execute_async_v3"):
            return False
        self._warm, context = True, weakref.proxy(self)
        stream.add(lambda: context._run())
        return True

    def _run(self):
        source, *outputs = self._engine._tensors
        results = _outputs(self._engine._session, self._array(source).tobytes())
        for name, result in zip(outputs, results, strict=True):
            self._array(name)[:] = spoil(name, result) if spoil else result

    def _array(self, name):
        tensor = self._engine._tensors[name]
        kind = np.dtype({"tensor(uint8)": np.uint8, "tensor(float)": np.float32}[tensor.type])
        size = int(np.prod(tensor.shape)) * kind.itemsize
        return gpu.memory(gpu.device, self._addresses[name], size).view(kind).reshape(tensor.shape)
