"""Exports torch modules to ONNX, and joins their graphs."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import prod

import onnx
import torch
from torch import Tensor, nn

from headway.core.arrays import Array, Views
from headway.runtime.backends.network import INPUT

FEATURES = "features"
OPSET = 18
LARGE_TENSOR = 4096
_HALF = ".half"


def export_encoder(encoder: nn.Module, views: Views) -> onnx.ModelProto:
    return _export(encoder, torch.from_numpy(views), INPUT, [FEATURES])


def export_head(head: nn.Module, features: Tensor, outputs: Sequence[str]) -> bytes:
    """The graph from the features to the heads' outputs.

    It computes in float32, but its large weights are stored in float16, as a bundle has 3 copies.
    """
    model = _export(head, features.contiguous(), FEATURES, outputs)
    for tensor in model.graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and prod(tensor.dims) > LARGE_TENSOR:
            name, values = tensor.name, onnx.numpy_helper.to_array(tensor).astype("float16")
            tensor.CopyFrom(onnx.numpy_helper.from_array(values, name + _HALF))
            cast = onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, cast)
    return bytes(model.SerializeToString())


def with_values(graph: bytes, **values: Array) -> bytes:
    """The graph with other values for some of its heads' tensors, which saves another export."""
    model = onnx.load_from_string(graph)
    stored = {t.name.removeprefix("head.").removesuffix(_HALF): t for t in model.graph.initializer}
    for name in values.keys() & stored.keys():  # An older graph lacks some layers.
        tensor, value = stored[name], values[name]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.data_type)
        tensor.CopyFrom(onnx.numpy_helper.from_array(value.astype(dtype), tensor.name))
    return bytes(model.SerializeToString())


def encoder_of(graph: bytes) -> bytes:
    """The part of a bundle's graph from the views to the features."""
    parts = onnx.utils.Extractor(onnx.shape_inference.infer_shapes(graph))
    return bytes(parts.extract_model([INPUT], [FEATURES]).SerializeToString())


def attach_head(encoder_graph: bytes, head_graph: bytes) -> bytes:
    """One graph from the views to the network's outputs."""
    encoder, head = map(onnx.load_from_string, (encoder_graph, head_graph))
    head = onnx.compose.add_prefix(head, "head.", rename_inputs=False, rename_outputs=False)
    head.graph.input[0].name = link = f"head.{FEATURES}"
    for node in head.graph.node:
        node.input[:] = [link if name == FEATURES else name for name in node.input]
    del head.opset_import[1:]
    return bytes(onnx.compose.merge_models(encoder, head, [(FEATURES, link)]).SerializeToString())


def _export(
    module: nn.Module, example: Tensor, name: str, outputs: Sequence[str]
) -> onnx.ModelProto:
    with quiet():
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
    # The exporter notes stack traces, with local paths, on everything it makes.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    del graph.value_info[:]
    # The oldest version that holds this opset, for the old ONNX Runtimes that robots have.
    model.ir_version = 8
    return model


@contextmanager
def quiet() -> Iterator[None]:
    """Silence the exporter and the quantiser, whose advice is for developers and not for users."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(before)
