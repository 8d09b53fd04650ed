"""Train on each real data set with default settings, and judge on its held-out episodes.

DATA holds cube, g1-can and cr5-banana; docs/figures.md says where they come from.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from headway.cli.terminal import print_table
from headway.evaluation.metrics import Verdict
from headway.evaluation.report import rows

HEADWAY = [sys.executable, "-m", "headway"]
# The folder and episodes to train on, then those to judge on.
SPLITS = {
    "cube": (("cube/demos", "*"), ("cube/runs", "*")),
    "g1-can": (("g1-can", "10-35"), ("g1-can", "36-43")),
    "cr5-banana": (("cr5-banana", "0-13"), ("cr5-banana", "14-19")),
}
CUBE_PARTS = {
    "Even layouts": "*[02468].mp4",
    "Odd layouts": "*[13579].mp4",
    "Policy 2": "policy2_*",
}


def train(arguments: list[str], bundle: Path) -> None:
    began = time.monotonic()
    command = [*HEADWAY, "train", *arguments, "--out", str(bundle)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"Training {bundle} failed.")
    print(f"Trained in {time.monotonic() - began:.0f} s and {usage.ru_maxrss * 1024 / 1e9:.1f} GB.")


def headway(*arguments: str) -> list[dict[str, Any]]:
    output = subprocess.check_output([*HEADWAY, *arguments, "--json"], text=True)
    return [json.loads(line) for line in output.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("--bundles", type=Path, default=Path("bundles"), help="kept and reused")
    arguments = parser.parse_args()

    def episodes(folder: str, selection: str) -> list[str]:
        return [str(arguments.data / folder), "--episodes", selection]

    for name, (training, held_out) in SPLITS.items():
        print(f"\n== {name}", flush=True)
        bundle = arguments.bundles / name
        if not bundle.exists():
            train(episodes(*training), bundle)
        [report] = headway("eval", str(bundle), *episodes(*held_out))
        verdicts = [Verdict(**verdict) for verdict in report["verdicts"]]
        columns = {
            "Headway": verdicts,
            "Clock": [Verdict(**v) for v in report["clock"]["verdicts"]],
        }
        for part, pattern in CUBE_PARTS.items() if name == "cube" else ():
            columns[part] = [
                verdict for verdict in verdicts if Path(verdict.episode).match(pattern)
            ]
        print_table(["", *columns], rows(*columns.values()))
        print(f"Largest gain when stopped: {max(v.stopped_gain or 0 for v in verdicts):.3f}")

        # The control for a wrong instruction: a bundle is one task, so show it the other tasks.
        others = [SPLITS[other][1] for other in SPLITS if other not in (name, "cube")]
        others += [("cube/runs", "policy4_*")] if name != "cube" else []
        runs = [run for other in others for run in headway("score", str(bundle), *episodes(*other))]
        fooled = sum(any(event["kind"] == "success" for event in run["events"]) for run in runs)
        unknown = sum(run["outcome"] == "unknown" for run in runs)
        print(
            f"Other tasks: {fooled} of {len(runs)} ever a success, {unknown} unknown.", flush=True
        )


if __name__ == "__main__":
    main()
