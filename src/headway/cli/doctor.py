"""Check the libraries, the bundle, each back end and ROS on this machine."""

import argparse
import json

from headway.cli import options
from headway.errors import HeadwayError
from headway.shipped import DEMO_BUNDLE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_bundle(parser, " (default: the demo's)", default=DEMO_BUNDLE)
    options.add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    from headway.doctor import check_bundle, check_ros, check_versions

    failed = []
    for findings in (check_versions(), check_bundle(arguments.bundle), check_ros()):
        for finding in findings:
            line = f"{finding.verdict:6}  {finding.subject:13}  {finding.detail}"
            print(json.dumps(finding._asdict()) if arguments.json else line, flush=True)
            failed += [finding.subject] * (finding.verdict == "FAILED")
    if failed:
        raise HeadwayError(
            f"These checks failed: {', '.join(dict.fromkeys(failed))}. Their lines say what to do."
        )
