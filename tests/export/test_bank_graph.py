"""The search of the memory bank: in the graph, and in NumPy for format 4."""

from dataclasses import replace

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from headway.runtime.backends.network import INPUT, NetworkOutput
from headway.runtime.backends.onnx_runtime import open_session
from headway.runtime.config import BANK
from headway.runtime.legacy.bank_search import NEIGHBOURS, searched
from headway.runtime.memory_bank import SCALE, SHADES, MemoryBank, colour_codes
from headway_export.export.bank_graph import bank_graph, bank_of_graph
from headway_export.export.onnx_graphs import OPSET

BLANK = NetworkOutput(np.ones(1), 0.0, 0.0, 0.0)


def in_the_graph(bank, patches, views):
    inputs = [
        helper.make_tensor_value_info("patches", TensorProto.FLOAT, [1, *patches.shape]),
        helper.make_tensor_value_info(INPUT, TensorProto.UINT8, views.shape),
    ]
    before = helper.make_model(
        helper.make_graph([], "network", inputs, []),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=8,
    )
    whole = before.SerializeToString() + bank_graph(bank, views.shape[1])
    onnx.checker.check_model(whole, full_check=True)
    session = open_session(whole)
    outputs = session.run(None, {"patches": patches[None], INPUT: views})
    names = (each.name for each in session.get_outputs())
    return BLANK._replace(**{name: each[0] for name, each in zip(names, outputs, strict=True)})


def in_numpy(bank, patches, views):
    return searched(bank, BLANK._replace(patches=patches), views, ending=True)


@pytest.fixture(params=[in_the_graph, in_numpy])
def search(request):
    def run(bank, patches, views=None):
        cameras, side, *_ = patches.shape
        black = np.zeros((cameras, 8 * side, 8 * side, 3), np.uint8)
        return request.param(bank, patches, black if views is None else views)

    return run


def unit(*shape, seed=0):
    vectors = np.random.default_rng(seed).normal(size=(*shape, 32)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def bank_of(frames):
    numbers = np.arange(len(frames))
    codes = np.rint(SCALE * frames).astype(np.int8)
    palettes = np.ones((3, frames.shape[1], SHADES**3), bool)
    return MemoryBank(codes, numbers / len(frames), numbers == numbers[-1], numbers % 3, palettes)


@pytest.mark.parametrize("side", [3, 5, 12])
def test_a_distance_is_to_the_best_stored_patch_within_reach(search, side):
    bank, patches = bank_of(unit(BANK.neighbours, 2, side, side)), unit(2, side, side, seed=1)
    found = search(bank, patches).to_stage
    for camera, row, column in np.ndindex(found.shape):
        rows, columns = (
            slice(max(at - BANK.reach, 0), at + BANK.reach + 1) for at in (row, column)
        )
        best = (bank.patches[:, camera, rows, columns] @ patches[camera, row, column]).max()
        assert found[camera, row, column] == pytest.approx(1 - best / SCALE, abs=1e-5)


def test_a_patch_from_another_stage_stands_out_though_the_bank_has_it(search):
    early, late = unit(2, 1, 12, 12)
    bank = bank_of(np.repeat([early, late], NEIGHBOURS, axis=0))
    mixed = late.copy()
    mixed[0, 3, 7] = early[0, 3, 7]
    assert np.argwhere(search(bank, mixed).to_stage > 0.1).tolist() == [[0, 3, 7]]
    found = search(bank, early)
    assert found.to_stage.max() < 0.02 < found.to_goal.min()
    assert found.likeness.argmax() < NEIGHBOURS


def test_a_thing_of_a_new_colour_is_clutter_but_a_moved_object_or_another_light_is_not(search):
    def table(*things):
        view = np.full((96, 96, 3), (150, 120, 70), np.uint8)
        for at, colour in things:
            view[at : at + 8, at : at + 8] = colour
        return view

    red, blue = (200, 20, 20), (20, 20, 200)
    palettes = np.zeros((3, 2, SHADES**3), bool)
    palettes[0, 0, colour_codes(table((8, red)))] = True
    palettes[1, 1, colour_codes(table((8, red), (30, blue)))] = True
    bank = replace(bank_of(unit(3, 2, 12, 12)), palettes=palettes)

    def clutter(view):
        return search(bank, unit(2, 12, 12), np.array([view, view])).clutter

    assert not clutter(table((64, red)))[0].any()
    assert not clutter(table((8, red))[..., ::-1]).any()
    first, second = clutter(table((8, red), (64, blue)))
    assert (np.argwhere(first).min(), np.argwhere(first).max(), second.any()) == (7, 9, False)


def test_a_stored_bank_reads_back_whole_and_can_forget_an_episode(search):
    frames = unit(6, 1, 4, 4)
    whole = replace(bank_of(frames), palettes=unit(3, 1, SHADES**2).reshape(3, 1, -1) > 0)
    bank = bank_of_graph(bank_graph(whole, 32))
    for name, values in whole.arrays.items():
        np.testing.assert_allclose(bank.arrays[name], values, atol=1e-6)
    assert search(bank, frames[1]).to_stage.max() < 0.02
    assert search(bank.without([1]), frames[1]).to_stage.min() > 0.1


def test_the_background_is_what_most_frames_show_in_a_place():
    table, thing = unit(2, 1, 6, 6)
    frames = np.repeat([table], 5, axis=0)
    frames[0, 0, 1, 1] = frames[1, 0, 4, 4] = thing[0, 0, 0]
    found = in_the_graph(bank_of(frames), frames[0], np.zeros((1, 48, 48, 3), np.uint8))
    assert np.argwhere(found.to_background > 0.05).tolist() == [[0, 1, 1]]
