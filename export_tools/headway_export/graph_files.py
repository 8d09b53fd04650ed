"""The network for each back end, and the float answers that a GPU is checked by."""

import numpy as np

from headway.runtime.backends.onnx_runtime import on_cpu
from headway.runtime.graphs import FP16, INT8, MODEL, PROBES
from headway.runtime.probes import Probes
from headway_export.bank import Bank
from headway_export.export import attach_head
from headway_export.networks import Networks
from headway_export.precisions import fp16, gpu_int8

FRAMES = 24
SAMPLES = 64


def graph_files(networks: Networks, bank: Bank) -> dict[str, bytes]:
    rows = bank.rows_of(networks.episodes).numpy()
    rows = np.random.default_rng(0).permutation(rows)
    # Successes and oddities are rare, and an engine must get those right too.
    rare = [rows[flag.numpy()[rows] == 1][: FRAMES // 4] for flag in (bank.success, bank.odd)]
    frames = list(bank.views[np.concatenate([*rare, rows])[:FRAMES]].numpy())
    samples = list(bank.views[rows[-SAMPLES:]].numpy())
    exact = on_cpu(attach_head(networks.exact, networks.committee))
    return {
        MODEL: networks.shipped,
        FP16: attach_head(fp16(networks.exact), networks.committee),
        INT8: attach_head(gpu_int8(networks.exact, samples), networks.committee),
        PROBES: Probes.of(exact, frames).pack(),
    }
