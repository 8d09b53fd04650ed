"""The graph for each back end, the reference outputs, and each graph's check against them."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import onnx

from headway.errors import BackendMismatchError, HeadwayError
from headway.runtime.backends.graphs import FP16, INT8, MEMORY_BANK, MODEL, TEST_VECTORS
from headway.runtime.backends.network import Network
from headway.runtime.backends.onnx_runtime import as_written, on_cpu
from headway.runtime.backends.reference_outputs import OutputErrors, ReferenceOutputs
from headway_export.config import CHECKS
from headway_export.export.onnx_graphs import attach_head
from headway_export.export.precisions import fp16, gpu_int8
from headway_export.features.feature_cache import FeatureCache
from headway_export.heads.memory_bank import bank_files
from headway_export.heads.model import Model


def graph_files(model: Model, cache: FeatureCache) -> dict[str, bytes]:
    rows = np.concatenate([cache.rows_of([n])[: CHECKS.kept_views] for n in model.episodes])
    rows = np.random.default_rng(0).permutation(rows)
    # Successes and anomalies are rare, and an engine must get those right too.
    rare = [
        rows[flag[rows] == 1][: CHECKS.reference_frames // 4]
        for flag in (cache.success, cache.anomaly)
    ]
    frames = [cache.views[row] for row in np.concatenate([*rare, rows])[: CHECKS.reference_frames]]
    samples = [cache.views[row] for row in rows[-CHECKS.quantisation_samples :]]
    exact, heads = onnx.load_from_string(cache.float_encoder), model.heads
    files = bank_files(model.memory_bank, frames[0].shape[1])
    reference = on_cpu(attach_head(cache.float_encoder, heads) + files[MEMORY_BANK])
    return files | {
        MODEL: attach_head(model.encoder, heads),
        FP16: attach_head(fp16(exact).SerializeToString(), heads),
        INT8: attach_head(gpu_int8(exact, samples).SerializeToString(), heads),
        TEST_VECTORS: ReferenceOutputs.of(reference, frames).pack(),
    }


class Fidelity(NamedTuple):
    """How closely one exported graph follows the float network."""

    errors: OutputErrors
    """The means over the stored frames."""
    usable: bool


def check_fidelity(files: Mapping[str, bytes]) -> dict[str, Fidelity]:
    """Measure each graph, and refuse a poor CPU graph. The GPU's run on the CPU, as written."""
    reference = ReferenceOutputs.unpack(files[TEST_VECTORS])
    networks = {
        name: load(files[name] + files[MEMORY_BANK])
        for name, load in ((MODEL, on_cpu), (FP16, as_written), (INT8, as_written))
    }
    errors = {
        name: OutputErrors(*reference.gaps(each).mean(axis=0)) for name, each in networks.items()
    }
    if not max(errors[MODEL].progress, errors[MODEL].success) <= CHECKS.int8_tolerance:
        raise HeadwayError(
            f"The int8 network strays from the float one, by {errors[MODEL].progress:.2f} in "
            f"progress and {errors[MODEL].success:.2f} in success. Try another --seed or --encoder."
        )
    return {
        name: Fidelity(errors[name], name == MODEL or _passes(reference, network))
        for name, network in networks.items()
    }


def _passes(reference: ReferenceOutputs, network: Network) -> bool:
    try:
        reference.verify(network)
    except BackendMismatchError:
        return False
    return True
