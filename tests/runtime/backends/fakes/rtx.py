"""A stand-in for TensorRT for RTX: the fake TensorRT, but that it needs no GPU to build."""

from enum import IntEnum
from types import SimpleNamespace

from tests.runtime.backends.fakes import trt
from tests.runtime.backends.fakes.gpu import require

__version__ = "1.7.1.116"
ILogger, OnnxParser = trt.ILogger, trt.OnnxParser
MemoryPoolType, BuilderFlag = trt.MemoryPoolType, trt.BuilderFlag
NetworkDefinitionCreationFlag = IntEnum("NetworkDefinitionCreationFlag", {"STRONGLY_TYPED": 0})


class Builder:
    def __init__(self, logger):
        pass

    def create_network(self, flags=0):
        require(flags == 1 << NetworkDefinitionCreationFlag.STRONGLY_TYPED, "weakly typed")
        return SimpleNamespace(model=None)

    def create_builder_config(self):
        return trt.IBuilderConfig()

    def build_serialized_network(self, network, config):
        trt.builds.append(network.model)
        return memoryview(__version__.encode() + network.model)


class Runtime(trt.Runtime):
    def _stamp(self):
        major, minor = trt.gpu.capability
        require(major >= 12 or (major == 8 and minor != 7), "not one of the default targets")
        return __version__.encode()
