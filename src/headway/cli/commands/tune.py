"""Fine-tune the successvqa teacher on episodes of known outcome."""

import argparse
import logging
from pathlib import Path
from shlex import quote

from headway.cli import options
from headway.errors import HeadwayError
from headway.files.outputs import refuse_existing, staged
from headway_export.config import LABELLING, TEACHERS

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_data(parser)
    options.add_task(parser)
    options.add_model(parser, "SmolVLM-256M, or with --layers the teachers'")
    parser.add_argument(
        "--out", type=options.path, required=True, metavar="FILE", help="a .safetensors file"
    )
    parser.add_argument(
        "--size",
        type=options.whole(64, TEACHERS.image_size),
        metavar="PIXELS",
        help=f"the longest side of a frame (default: {TEACHERS.adapter_size}, or with --layers "
        f"{TEACHERS.image_size})",
    )
    parser.add_argument(
        "--layers",
        type=options.whole(0, 1000),
        metavar="N",
        help="tune the top N vision layers, or all with 0, as SuccessVQA's paper does, in place of "
        "a small adapter, which fits only a SmolVLM; this takes hours on a CPU",
    )
    parser.add_argument(
        "--steps",
        type=options.whole(1, 10**6),
        help=f"(default: {TEACHERS.adapter_steps}, or with --layers {TEACHERS.tuning_steps})",
    )


def run(arguments: argparse.Namespace) -> None:
    from headway.cli.terminal import Bars
    from headway.recordings.tasks import one_task
    from headway.recordings.truth import true_outcome
    from headway_export.teachers.clips import read_clips
    from headway_export.teachers.contract import Goal, instruction
    from headway_export.teachers.vlm.chat import CPU_MODEL, choose_model

    refuse_existing(arguments.out)
    task, episodes = one_task(options.episodes(arguments), arguments.task)
    task = instruction(Goal(task))
    known = [episode for episode in episodes if true_outcome(episode) in ("success", "failure")]
    with Bars() as bars:
        clips = list(read_clips(bars.track(known, description="Reading"), arguments.camera))
    good, bad = ([c for e, c in clips if e.outcome == kind] for kind in ("success", "failure"))
    if not good:
        raise HeadwayError(
            f"No episode in {arguments.data[0]} is marked as a success. "
            "Give some outcomes, of both kinds if you can, in episodes.csv."
        )
    if not bad:
        log.warning(
            "No episode is marked as a failure, so the teacher may take a failed ending for a "
            "success. Mark some in episodes.csv."
        )
    from headway_export.teachers.vlm.adapter_tuning import tune_adapter
    from headway_export.teachers.vlm.layer_tuning import tune_layers
    from headway_export.teachers.vlm.local_chat import LocalChat, is_smolvlm
    from headway_export.teachers.vlm.tuned_file import ADAPTER_FORMAT, LAYERS_FORMAT, save_tuned

    adapting = arguments.layers is None
    model = (arguments.model or CPU_MODEL) if adapting else choose_model(arguments.model, "")
    model = str(Path(model).resolve()) if Path(model).is_dir() else model
    with staged(arguments.out) as out, Bars(stages=True) as bars:
        if adapting and is_smolvlm(model):
            size = arguments.size or TEACHERS.adapter_size
            steps = arguments.steps or TEACHERS.adapter_steps
            adapter = tune_adapter(LocalChat(model, size), good, bad, task, steps, bars)
            save_tuned(out, ADAPTER_FORMAT, adapter.state_dict(), model, size, good + bad)
        else:
            size = arguments.size or TEACHERS.image_size
            layers, steps = arguments.layers or 0, arguments.steps or TEACHERS.tuning_steps
            weights = tune_layers(LocalChat(model, size), good, bad, task, layers, steps, bars)
            save_tuned(out, LAYERS_FORMAT, weights, model, size, good + bad)
    teacher = f"successvqa:tuned={arguments.out}"
    print(
        f"\nTuned on {len(good)} success(es) and {len(bad)} failure(s). To check it, mark the "
        f"outcomes of {LABELLING.fewest_known} more of each, and run:\n"
        f"headway label DATA --task {quote(task)} --teacher {quote(teacher)}"
    )
