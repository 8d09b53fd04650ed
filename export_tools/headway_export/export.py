"""From torch to ONNX."""

import copy
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import onnx
import torch
from torch import Tensor, nn

from headway.arrays import Views
from headway.runtime.network import INPUT, OUTPUTS

FEATURES = "features"
OPSET = 18


def export_encoder(encoder: nn.Module, views: Views) -> onnx.ModelProto:
    return _export(encoder, torch.from_numpy(views), INPUT, [FEATURES])


def export_head(head: nn.Module, features: Tensor) -> onnx.ModelProto:
    return _export(head, features.contiguous(), FEATURES, OUTPUTS)


def with_values(model: onnx.ModelProto, **values: Tensor) -> onnx.ModelProto:
    """A copy with other values for some of the module's buffers, which saves an export."""
    model = copy.deepcopy(model)
    stored = {tensor.name: tensor for tensor in model.graph.initializer}
    for name, value in values.items():
        stored[name].CopyFrom(onnx.numpy_helper.from_array(value.numpy(), name))
    return model


def attach_head(encoder: onnx.ModelProto, head: onnx.ModelProto) -> bytes:
    """One graph from views to evidence."""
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
    # The exporter notes stack traces, with this machine's paths, on everything it makes.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]
    del graph.value_info[:]
    # The oldest version that holds this opset, for the old ONNX Runtimes that robots have.
    model.ir_version = 8
    return model


@contextmanager
def quiet() -> Iterator[None]:
    """The exporter and the quantiser give advice that is meant for us, not for our users."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(before)
