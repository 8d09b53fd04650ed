"""Check the libraries, the bundle, each back end and ROS on this machine, or the live cameras."""

import argparse
import json

from headway.cli import options
from headway.errors import HeadwayError
from headway.files.outputs import free_name, refuse_existing
from headway.shipped import DEMO_BUNDLE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_bundle(parser, " (default: the demo's)", default=DEMO_BUNDLE)
    parser.add_argument(
        "--live", action="store_true", help="check the robot's cameras against the bundle instead"
    )
    parser.add_argument(
        "--topic",
        action="append",
        default=[],
        help="for --live: each camera's topic, in order or as NAME=TOPIC (default: the node's)",
    )
    parser.add_argument(
        "--out",
        type=options.path,
        metavar="PNG",
        help="for --live (default: headway-cameras.png, numbered if that exists)",
    )
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    from headway.doctor.installation import check_bundle, check_ros, check_versions

    checks = [check_versions(), check_bundle(arguments.bundle), check_ros()]
    if arguments.live:
        from headway.doctor.cameras import check_cameras

        out = arguments.out or free_name("headway-cameras", ".png")
        refuse_existing(out)
        checks = [check_cameras(arguments.bundle, arguments.topic, out, arguments.ros_args)]
    elif arguments.topic or arguments.out:
        raise HeadwayError("--topic and --out are for checking cameras. Add --live.")
    failed = []
    for findings in checks:
        for finding in findings:
            line = f"{finding.verdict:6}  {finding.subject:18}  {finding.detail}"
            print(json.dumps(finding._asdict()) if arguments.json else line, flush=True)
            failed += [finding.subject] * (finding.verdict == "FAILED")
    if failed:
        raise HeadwayError(
            f"These checks failed: {', '.join(dict.fromkeys(failed))}. Their lines say what to do."
        )
