"""How often a rephrased instruction finds its task, and how often another is refused.

Change the rules by the tuning set alone. The cases are model-written.
"""

import argparse
from collections import Counter
from pathlib import Path

import yaml

from headway.runtime.instructions import Instructions

REFUSALS = ("opposite", "unknown", "ambiguous")


def count(cases: str) -> Counter[tuple[str, str]]:
    """For each kind of instruction, how many were accepted, refused and wrongly matched."""
    counts: Counter[tuple[str, str]] = Counter()
    for robot in yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())[cases]:
        asked = [("paraphrase", text, task) for task, own in robot["tasks"].items() for text in own]
        asked += [(kind, text, None) for kind in REFUSALS for text in robot[kind]]
        for kind, text, meant in asked:
            found = Instructions(robot["tasks"]).meanings(text)
            result = "refused" if len(found) != 1 else "accepted" if found == [meant] else "wrong"
            counts[kind, result] += 1
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", choices=["tuning", "test"])
    counts = count(parser.parse_args().cases)
    print("| Instruction | Accepted | Refused | Wrongly matched |\n| --- | --- | --- | --- |")
    for kind in ("paraphrase", *REFUSALS):
        cells = (str(counts[kind, result]) for result in ("accepted", "refused", "wrong"))
        print(f"| {kind} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
