"""Copy a bundle without any picture of its recordings, to give to others."""

import argparse

from headway.cli import options
from headway.files.outputs import refuse_existing, staged
from headway.runtime.bundle import CARD, read_bundle, setup_folder
from headway.runtime.sharing import shared_files

_NO_START = (
    "It has no start view, so it neither corrects for a nudged camera nor notices a knocked one. "
    "Run `headway calibrate` on the robot that is to use it."
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_bundle(parser)
    parser.add_argument(
        "--out", type=options.path, required=True, metavar="COPY", help="the bundle to write"
    )


def run(arguments: argparse.Namespace) -> None:
    from headway.cli.terminal import Bars
    from headway.evaluation.calibration.false_alarm_rate import card_section

    refuse_existing(arguments.out)
    bundle = read_bundle(arguments.bundle)
    # The bundle's own card names episodes, and its owner may have put pictures in it.
    card = (
        "# A shared Headway bundle\n\nThis copy holds no picture of the recordings, so `headway "
        f"refine` needs the original. {_NO_START}\n\n"
    )
    with staged(arguments.out) as out, Bars() as bars:
        bars.add_task("Making test vectors", total=None)
        for number, setup in enumerate((bundle, *bundle.other_setups)):
            (folder := setup_folder(out, number)).mkdir(parents=True)
            own = (card + card_section(setup)).encode()
            for name, data in {**shared_files(setup), CARD: own}.items():
                (folder / name).write_bytes(data)
    print(f"Wrote {arguments.out}, which holds no picture of the recordings. {_NO_START}")
    print(
        "It still has their features, from which a blurred likeness of the scene can be computed."
    )
