"""The memory bank and its search, as the last part of a bundle's ONNX graph."""

import itertools
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from headway.core.arrays import Array
from headway.runtime.backends.network import INPUT
from headway.runtime.config import BANK
from headway.runtime.memory_bank import SCALE, SHADES, MemoryBank, neighbourhoods

_PREFIX = "bank."
_ZERO = 128
"""The patches are stored unsigned, as TensorRT takes an int8 constant for a quantised weight."""
_NEVER = -1e4
"""A likeness that no frame has."""


class _Graph:
    """Nodes in the order of their calls. An input that is no name becomes a constant."""

    def __init__(self) -> None:
        self.proto, self._numbers = onnx.GraphProto(), itertools.count()

    def store(self, name: str, values: Array) -> str:
        self.proto.initializer.append(numpy_helper.from_array(values, _PREFIX + name))
        return _PREFIX + name

    def __call__(self, operator: str, *inputs: Any, results: int = 1, **attributes: Any) -> str:
        """The name of the new node's last result."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        outputs = [f"{_PREFIX}{next(self._numbers)}" for _ in range(results)]
        self.proto.node.append(helper.make_node(operator, names, outputs, outputs[0], **attributes))
        return outputs[-1]

    def output(self, name: str, value: str, *shape: int) -> None:
        self("Reshape", value, [1, *shape])
        self.proto.node[-1].output[0] = name
        self.proto.output.append(
            helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, *shape])
        )

    def _constant(self, given: Any) -> str:
        values = np.asarray(given)
        floats = values.dtype.kind == "f"
        return self.store(str(next(self._numbers)), values.astype(np.float32) if floats else values)


def bank_graph(bank: MemoryBank, size: int) -> bytes:
    """The bytes to put after those of a network's graph, whose views are `size` pixels wide.

    Protocol Buffers read two messages in a row as one, so the three precisions share one file.
    """
    graph, (frames, cameras, side, _, _) = _Graph(), bank.patches.shape
    stored = {name: graph.store(name, values) for name, values in _arrays(bank).items()}
    # What depends on no frame is computed once, as the graph is loaded.
    exact = graph("Sub", graph("Cast", stored["patches"], to=TensorProto.FLOAT), float(_ZERO))
    likeness, patches = _likeness(graph, bank, exact), graph("Cast", exact, to=TensorProto.FLOAT16)
    maps, new = (cameras, side, side), graph("Reshape", "patches", [cameras, side**2, -1])
    around = graph("Gather", new, neighbourhoods(side)[0], axis=1)
    for name, allowed in (("to_stage", np.ones(frames, bool)), ("to_goal", bank.finished)):
        count = min(BANK.neighbours, int(allowed.sum()))
        nearest = graph("TopK", graph("Add", likeness, _NEVER * ~allowed), [count], results=2)
        graph.output(name, _distances(graph, bank, patches, nearest, around), *maps)
    graph.output("to_background", _from_background(graph, bank, new), *maps)
    graph.output("clutter", _clutter(graph, bank, size), *maps)
    graph.output("likeness", likeness, cameras, frames)
    return bytes(onnx.ModelProto(graph=graph.proto).SerializeToString())


def bank_of_graph(data: bytes) -> MemoryBank:
    tensors = onnx.load_from_string(data).graph.initializer
    stored = {each.name.removeprefix(_PREFIX): numpy_helper.to_array(each) for each in tensors}
    palettes = np.unpackbits(stored["palettes"].view(np.uint8), axis=-1) > 0
    patches = (stored["patches"] - np.uint8(_ZERO)).view(np.int8)
    return MemoryBank.of(stored | {"patches": patches, "palettes": palettes})


def _arrays(bank: MemoryBank) -> dict[str, Array]:
    """All of the bank, for `refine`. The search reads only the patches."""
    return bank.arrays | {
        "patches": bank.patches.view(np.uint8) + np.uint8(_ZERO),
        "progress": bank.progress.astype(np.float32),
        "episode": bank.episode.astype(np.int32),
        "palettes": np.packbits(bank.palettes, axis=-1).view(np.int32),
    }


def _likeness(graph: _Graph, bank: MemoryBank, stored: str) -> str:
    """Cameras x frames: how much each stored frame looks like the new one as a whole."""
    frames, cameras, side, _, width = bank.patches.shape
    half = side // 2

    def layouts(patches: str, count: int) -> str:
        even = graph("Slice", patches, [0, 0], [2 * half] * 2, [2, 3])
        rows = graph("ReduceSum", graph("Reshape", even, [-1, 2, 2 * half * width]), [1])
        blocks = graph("ReduceSum", graph("Reshape", rows, [-1, 2, width]), [1])
        return graph("Transpose", graph("Reshape", blocks, [count, cameras, -1]), perm=[1, 0, 2])

    known = layouts(stored, frames)
    known = graph("Transpose", graph("Div", known, graph("ReduceL2", known, [2])), perm=[0, 2, 1])
    return graph("Reshape", graph("MatMul", layouts("patches", 1), known), [cameras, frames])


def _distances(graph: _Graph, bank: MemoryBank, stored: str, nearest: str, around: str) -> str:
    """One less each patch's best cosine with the patches near it, in the `nearest` frames."""
    _, cameras, side, _, width = bank.patches.shape
    # Rows are gathered by place, as gathering whole frames would need a slow transposition.
    first = np.arange(cameras * side**2).reshape(cameras, -1, 1)
    offsets = graph("Mul", graph("Reshape", nearest, [cameras, 1, -1]), first.size)
    rows = graph("Gather", graph("Reshape", stored, [-1, width]), graph("Add", offsets, first))
    # Each stored place against the new patches `around` it, and then regrouped by new patch.
    products = graph(
        "MatMul",
        graph("Cast", rows, to=TensorProto.FLOAT),
        graph("Transpose", around, perm=[0, 1, 3, 2]),
    )
    by_place = graph("Reshape", graph("ReduceMax", products, [2]), [cameras, -1])
    best = graph("ReduceMax", graph("Gather", by_place, neighbourhoods(side)[1], axis=1), [2])
    return graph("Sub", 1.0, graph("Div", best, float(SCALE)))


def _from_background(graph: _Graph, bank: MemoryBank, new: str) -> str:
    """One less each patch's cosine with the median of the stored ones in its place."""
    _, cameras, side, _, _ = bank.patches.shape
    usual = np.median(bank.patches, axis=0).reshape(cameras, side**2, -1)
    usual /= np.linalg.norm(usual, axis=-1, keepdims=True).clip(min=1)
    return graph("Sub", 1.0, graph("ReduceSum", graph("Mul", new, usual), [2]))


def _clutter(graph: _Graph, bank: MemoryBank, size: int) -> str:
    """1 at and around the patches with colours that the task lacks, unless those are many."""
    _, cameras, side, _, _ = bank.patches.shape
    # Every other row tells as much, in half the time.
    rows = graph("Slice", graph("Cast", INPUT, to=TensorProto.FLOAT), [0], [size], [1], [2])
    pixels, height = graph("Reshape", rows, [cameras, -1]), -(-size // 2)
    gain = graph("Div", float(BANK.brightness), graph("Max", graph("ReduceMean", pixels, [1]), 1.0))
    step = 256 / SHADES
    scaled = graph("Add", graph("Mul", pixels, graph("Div", gain, step)), 0.5 / step)
    shades = graph("Floor", graph("Min", scaled, SHADES - 1.0))
    red, green, blue = (
        graph("Slice", shades, [colour], [3 * height * size], [1], [3]) for colour in range(3)
    )
    codes = graph("Add", graph("Mul", red, float(SHADES)), green)
    codes = graph("Add", graph("Mul", codes, float(SHADES)), blue)
    codes = graph("Add", codes, np.arange(cameras)[:, None] * float(SHADES**3))
    lacking = graph("Cast", (~bank.palette).ravel(), to=TensorProto.FLOAT)
    unseen = graph("Gather", lacking, graph("Cast", codes, to=TensorProto.INT32))
    patch = [-(-height // side), -(-size // side)]
    shares = graph(
        "AveragePool",
        graph("Reshape", unseen, [cameras, 1, height, size]),
        kernel_shape=patch,
        strides=patch,
        ceil_mode=1,
    )
    most = graph("MaxPool", shares, kernel_shape=[3, 3], pads=[1] * 4)
    clutter = graph("Cast", graph("Less", BANK.clutter_share, most), to=TensorProto.FLOAT)
    usual_light = graph("Less", graph("ReduceMean", clutter, [2, 3]), BANK.most_clutter)
    return graph("Mul", clutter, graph("Cast", usual_light, to=TensorProto.FLOAT))
