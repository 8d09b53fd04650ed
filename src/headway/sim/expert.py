"""A scripted expert that varies like an operator. After a slip or a miss, it goes on unaware."""

from collections.abc import Collection, Iterable, Iterator
from itertools import islice

import numpy as np

from headway.sim.arm import TICK, Arm
from headway.sim.config import SIM
from headway.sim.scripts import Move, Script
from headway.sim.skills import Press, Skill
from headway.sim.take import Take, faults_of
from headway.sim.tasks import TASKS, Task
from headway.sim.world import HOME, World


def perform(
    world: World, rng: np.random.Generator, take: Take, done: Collection[str] = ()
) -> Iterator[None]:
    """Do the take's task, but for the steps that are named as `done`. Yield after each tick."""
    yield from execute(world, rng, _moves(world, rng, take, done), take.pace)


def execute(
    arm: Arm, rng: np.random.Generator, moves: Iterable[Move], usual_pace: float
) -> Iterator[None]:
    """Make the moves with an operator's uneven pace and pauses. Yield after each tick."""
    pace, start = usual_pace * rng.uniform(*SIM.pace_range), arm.hand
    for move in moves:
        ticks = max(round(move.seconds * rng.uniform(0.9, 1.1) / pace / TICK), 1)
        shares = np.linspace(0, 1, ticks + 1)[1:]
        if rng.random() < SIM.pause_chance:
            pause = rng.uniform(*SIM.pause_range) / usual_pace
            shares = np.append(shares, np.ones(round(pause / TICK)))
        for share in shares:
            eased = share**2 * (3 - 2 * share)
            arm.command(start + eased * (move.to - start), closed=move.closed)
            yield
        start = move.to


def _moves(
    world: World, rng: np.random.Generator, take: Take, done: Collection[str]
) -> Iterator[Move]:
    task = TASKS[take.task]
    steps = [task.steps[n] for n in _order(task, take, rng) if task.step_names[n] not in done]
    if not steps:
        return
    able = [n for n, step in enumerate(steps) if take.fault in faults_of(step)]
    chosen = rng.choice(able or len(steps))
    yield Move(world.state.hand, 0.3, False)
    for number, step in enumerate(steps):
        here = number == chosen
        script = Script(world, rng, take.fault if here else None, take.gap, take.retry and here)
        if here and take.fault in ("freeze", "dither"):
            yield from _get_stuck(script, step)
            return
        yield from script.moves(step)
        last = number == len(steps) - 1 or script.fault == "goes_home"
        if task.rests or last:
            home = HOME + rng.uniform(-0.03, 0.03, 3)
            yield Move(home, 0.8, False)
            yield Move(home, 0.5 if last else 0.1, False)
        if last:
            return


def _order(task: Task, take: Take, rng: np.random.Generator) -> list[int]:
    steps = list(range(len(task.steps)))
    if not task.ordered:
        return [steps[index] for index in rng.permutation(len(steps))]
    if take.fault == "wrong_order":
        first = rng.integers(len(steps) - 1)
        steps[first], steps[first + 1] = steps[first + 1], steps[first]
    return steps


def _get_stuck(script: Script, skill: Skill) -> Iterator[Move]:
    rng, closed = script.rng, False
    most = 1 if isinstance(skill, Press) else 3 if skill.thing == "handle" else 5
    for move in islice(script.moves(skill), int(rng.integers(1, most + 1))):
        closed = move.closed
        yield move
    centre = script.world.state.hand
    for _ in range(round(SIM.stuck_for / 0.4)):
        wobble = rng.uniform([-0.015, -0.015, 0], [0.015, 0.015, 0.02])
        yield Move(centre + wobble * (script.fault == "dither"), 0.4, closed)
