"""A float encoder in fewer bits. The heads are small, and stay in float."""

import copy
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, numpy_helper
from onnxruntime import quantization

from headway.core.arrays import Views
from headway.files.outputs import writing
from headway.runtime.backends.network import INPUT
from headway_export.export.onnx_graphs import FEATURES, quiet


def cpu_int8(encoder: onnx.ModelProto, samples: Sequence[Views]) -> onnx.ModelProto:
    """The encoder for ONNX Runtime."""
    # The nodes before the first convolution only normalise the pixels, and the layers that are
    # joined at the end have no common scale.
    nodes = encoder.graph.node
    before = nodes[: [node.op_type for node in nodes].index("Conv")]
    after = [node for node in nodes if node.op_type in ("AveragePool", "Concat")]
    return _quantise(
        encoder,
        samples,
        # Without VNNI, x86 overflows on full 8-bit weights, and outputs would vary by CPU.
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
        nodes_to_exclude=[node.name for node in (*before, *after)],
    )


def gpu_int8(encoder: onnx.ModelProto, samples: Sequence[Views]) -> onnx.ModelProto:
    """The encoder for TensorRT: symmetric, and only on the convolutions' inputs and weights."""
    return _quantise(
        encoder,
        samples,
        activation_type=quantization.QuantType.QInt8,
        op_types_to_quantize=["Conv"],
        extra_options={
            "ActivationSymmetric": True,
            "OpTypesToExcludeOutputQuantization": ["Conv"],
            "QuantizeBias": False,
        },
    )


def fp16(encoder: onnx.ModelProto) -> onnx.ModelProto:
    model = copy.deepcopy(encoder)
    for tensor in model.graph.initializer:
        if tensor.data_type == TensorProto.FLOAT:
            values = numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(values, tensor.name))
    for node in model.graph.node:
        node.output[:] = ["half" if name == FEATURES else name for name in node.output]
        if node.op_type == "Cast":
            next(each for each in node.attribute if each.name == "to").i = TensorProto.FLOAT16
    model.graph.node.append(
        onnx.helper.make_node("Cast", ["half"], [FEATURES], "widen", to=TensorProto.FLOAT)
    )
    return model


def _quantise(encoder: onnx.ModelProto, samples: Sequence[Views], **how: Any) -> onnx.ModelProto:
    inputs = ({INPUT: views} for views in samples)
    with writing(Path(tempfile.gettempdir())), tempfile.TemporaryDirectory() as folder, quiet():
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(encoder, source)
        quantization.quantize_static(
            source,
            target,
            SimpleNamespace(get_next=lambda: next(inputs, None)),
            per_channel=True,
            weight_type=quantization.QuantType.QInt8,
            **how,
        )
        return onnx.load(target)
