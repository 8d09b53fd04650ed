"""Run a benchmark with each training seed, and print its tables as the mean and the range."""

import argparse
import re
import subprocess
import sys
from collections.abc import Sequence
from statistics import mean

SEEDS = (0, 1, 2)
_FIGURE = re.compile(r"([-+]?\d+(?:\.(\d+))?)(/\d+|%|)")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.seeds", description=__doc__)
    parser.add_argument("benchmark", help="its module in benchmarks, such as real.memory")
    parser.add_argument("words", nargs=argparse.REMAINDER, help="its arguments")
    arguments = parser.parse_args()
    command = [sys.executable, "-m", f"benchmarks.{arguments.benchmark}", *arguments.words]
    runs = [subprocess.check_output([*command, "--seed", str(n)], text=True) for n in SEEDS]
    print(merged_tables(runs))


def merged_tables(runs: Sequence[str]) -> str:
    """The runs' Markdown tables and their titles as one. Other lines are left out."""
    tables = ([line for line in run.splitlines() if line[:1] in ("|", "#", "")] for run in runs)
    rows = (
        zip(*(line.split("|") for line in lines), strict=True)
        for lines in zip(*tables, strict=True)
    )
    return "\n".join("|".join(map(_merged_cell, row)) for row in rows)


def _merged_cell(cells: Sequence[str]) -> str:
    """Cells that have no mean, such as counts of different totals, are listed."""
    if len(set(cells)) == 1:
        return cells[0]
    figures = [found for cell in cells if (found := _FIGURE.fullmatch(cell.strip()))]
    if len(figures) < len(cells) or len({each[3] for each in figures}) > 1:
        return f" {'; '.join(map(str.strip, cells))} "
    numbers = sorted((each[1] for each in figures), key=float)
    middle = f"{mean(map(float, numbers)):.{len(figures[0][2] or '0')}f}"
    return f" {middle}{figures[0][3]} ({numbers[0]} to {numbers[-1]}) "


if __name__ == "__main__":
    main()
