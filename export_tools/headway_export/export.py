"""From torch to ONNX, and from float to int8."""

import logging
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn

from headway.arrays import Views
from headway.runtime.network import INPUT, OUTPUTS

FEATURES = "features"
OPSET = 18


def export_encoder(encoder: nn.Module, views: Views) -> onnx.ModelProto:
    return _export(encoder, torch.from_numpy(views), INPUT, [FEATURES])


def attach_head(encoder: onnx.ModelProto, head: onnx.ModelProto) -> bytes:
    """One graph from views to evidence."""
    head = onnx.compose.add_prefix(head, "head.", rename_inputs=False, rename_outputs=False)
    head.graph.input[0].name = link = f"head.{FEATURES}"
    for node in head.graph.node:
        node.input[:] = [link if name == FEATURES else name for name in node.input]
    del head.opset_import[1:]
    return bytes(onnx.compose.merge_models(encoder, head, [(FEATURES, link)]).SerializeToString())


def export_head(head: nn.Module, features: Tensor) -> onnx.ModelProto:
    return _export(head, features.contiguous(), FEATURES, OUTPUTS)


def quantise(encoder: onnx.ModelProto, samples: Sequence[Views]) -> tuple[onnx.ModelProto, float]:
    """The encoder in int8, and the step between the values that its features can take."""
    # The nodes before the first convolution only normalise the pixels.
    kinds = [node.op_type for node in encoder.graph.node]
    normalising = [node.name for node in encoder.graph.node[: kinds.index("Conv")]]
    with tempfile.TemporaryDirectory() as folder, _quiet():
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(encoder, source)
        quantization.quantize_static(
            source,
            target,
            _Samples(samples),
            per_channel=True,
            # Without VNNI, x86 overflows on full 8-bit weights, and answers would vary by CPU.
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            nodes_to_exclude=normalising,
        )
        model = onnx.load(target)
    last = next(node for node in model.graph.node if FEATURES in node.output)
    scale = next(tensor for tensor in model.graph.initializer if tensor.name == last.input[1])
    return model, float(onnx.numpy_helper.to_array(scale))


class _Samples:
    def __init__(self, samples: Sequence[Views]) -> None:
        self._remaining = iter(samples)

    def get_next(self) -> dict[str, Views] | None:
        views = next(self._remaining, None)
        return None if views is None else {INPUT: views}


def _export(
    module: nn.Module, example: Tensor, name: str, outputs: Sequence[str]
) -> onnx.ModelProto:
    with _quiet():
        program = torch.onnx.export(
            module.eval(),
            (example,),
            input_names=[name],
            output_names=list(outputs),
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    # The exporter notes stack traces, with this machine's paths, on everything it makes.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    del graph.value_info[:]
    # The oldest version that holds this opset, for the old ONNX Runtimes that robots have.
    model.ir_version = 8
    return model


@contextmanager
def _quiet() -> Iterator[None]:
    """The exporter and the quantiser give advice that is meant for us, not for our users."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(logging.NOTSET)
