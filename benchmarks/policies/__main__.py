"""Whether a learner solves more scenes on the demo bundle's reward than on a true, sparse one."""

import argparse

from benchmarks.policies.search import search
from headway import Monitor
from headway.shipped import DEMO_BUNDLE

SCENES = 10


def learning(monitor: Monitor | None, first_scene: int) -> str:
    runs = [search(first_scene + number, monitor) for number in range(SCENES)]
    solved = sum(max(tries, key=lambda each: each.reward).succeeded for tries in runs)
    exploits = [t.places.round(3) for tries in runs for t in tries if t.claimed > t.succeeded]
    return (
        f"{solved}/{SCENES} after {[len(tries) for tries in runs]} tries, "
        f"with false successes at {exploits}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.policies", description=__doc__)
    parser.add_argument("--tuning", action="store_true", help="one seed, on other scenes")
    tuning = parser.parse_args().tuning
    first = 4 * 10**9 + 2 * 10**6 * (not tuning)
    for seed in range(1 if tuning else 3):
        for name, monitor in (("sparse", None), ("Headway", Monitor.load(DEMO_BUNDLE))):
            print(f"seed {seed}, {name}: {learning(monitor, first + 1000 * seed)}", flush=True)


if __name__ == "__main__":
    main()
