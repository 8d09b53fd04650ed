"""Rounds of run, log and refine in the simulated closed loop, with recovery on and no labels."""

import argparse
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.closed_loop import TRIES
from benchmarks.real.figures import HEADER, cells
from benchmarks.suite.renders import Render
from benchmarks.suite.simulated import Suite
from benchmarks.suite.tables import table
from benchmarks.suite.workers import worker_pool
from headway import Monitor, Session
from headway.cli.main import main as headway
from headway.core.alarms.signals import stall_limits
from headway.demo.trials import FIRST_SEED, Robot, Trial, alternating_takes
from headway.evaluation.metrics import Verdict, basic_verdict
from headway.evaluation.replay import replay
from headway.sim.take import Take

TASK = "place"


def trial(session: Session, take: Take) -> Trial:
    """One episode under the demo's rule: halt at an alarm, go home, and try again."""
    robot, home = Robot(take), list[None]()

    def step() -> bool:
        robot.advance()
        reading = session.step(robot.camera.capture(), robot.seconds)
        return reading.failing or reading.stalled

    session.start()
    while not robot.finished:
        if step():
            robot.halt()
            if (tries := len(home)) == TRIES:
                break
            session.pause(cause="recovery")
            robot.go_home(lambda: home.append(None))
            while len(home) == tries:
                step()
            robot.go()
            session.retry()
            session.resume(cause="recovery")
    return robot.trial(session.stop())


def judged(monitor: Monitor, render: Render) -> Verdict:
    readings = [reading for _, reading in replay(monitor, render.episode.frames(render.cameras))]
    truth = "success" if render.truth.succeeded else "failure"
    return basic_verdict(render.path.stem, truth, readings, render.truth.onset)


def in_the_loop(trials: Sequence[Trial]) -> list[str]:
    clean = [each for each in trials if not each.fault]
    return [
        f"{sum(each.succeeded for each in trials)}/{len(trials)}",
        f"{sum(bool(each.halts) for each in clean)}/{len(clean)}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.rounds", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--episodes", type=int, default=18, help="in each round")
    parser.add_argument("--cache", type=Path, default=Path(".suite_cache"))
    given = parser.parse_args()
    suite = Suite(given.cache, "reporting", quick=False)
    demos = [render for group, render in suite.renders(TASK) if group == "demo"]
    takes = alternating_takes(36 + given.rounds * given.episodes, FIRST_SEED + 2 * 10**6)
    tests = [Render(demos[0].folder, take) for take in takes[:36]]
    with worker_pool() as pool:
        list(pool.map(Render.ensure, demos + tests))
    trained = suite.cached_bundle(TASK)
    trained.train()
    bundle, rows, made = trained.folder, [], "Demonstrations"
    with TemporaryDirectory() as work:
        for number in range(given.rounds + 1):
            monitor, logs = Monitor.load(bundle), Path(work, "logs")
            figures = cells([judged(monitor, each) for each in tests if each.as_meant])[:-1]
            row = [made, *figures, f"{max(stall_limits(monitor.bundles[0].profile)):.1f}"]
            with Session(monitor, log=logs) as session:
                own = takes[36 + number * given.episodes :][: given.episodes]
                trials = [trial(session, take) for take in own]
            rows.append(row + (in_the_loop(trials) if trials else ["", ""]))
            print(rows[-1], file=sys.stderr, flush=True)
            if trials:
                new = Path(work, str(number))
                with redirect_stdout(sys.stderr):
                    refused = headway(["refine", str(bundle), str(logs), "--out", str(new)])
                bundle, made = bundle if refused else new, f"Round {number + 1}"
                made += ", refused" * bool(refused)
    header = [*HEADER[:-1], "Stall, s", "Then in the loop: successes", "Clean ones interrupted"]
    print(table("The same recordings after each round", header, rows))


if __name__ == "__main__":
    main()
