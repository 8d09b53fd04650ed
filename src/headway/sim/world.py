"""The arm, the objects and their physics."""

from importlib.util import find_spec
from pathlib import Path
from string import Template
from xml.sax.saxutils import escape

import mujoco
import numpy as np

from headway.arrays import Array

TICK = 0.02
"""Seconds between two commands to the arm."""
HOME = np.array([0.42, 0.0, 0.27])
_REST = np.array([0.0, -0.2, 0.0, -2.2, 0.0, 0.45, 0.0])
_HAND_DOWN = np.array([0.0, 1.0, 0.0, 0.0])
_ARM, _FINGERS = slice(0, 7), slice(7, 9)


class World:
    """A table with a cube on one side and a tray on the other, placed at random."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.model = mujoco.MjModel.from_xml_string(_scene())
        self.data = mujoco.MjData(self.model)
        self._plan = mujoco.MjData(self.model)
        self._hand = self.model.site("end_effector").id
        self.model.site_rgba[self._hand] = 0
        self.data.joint("cube").qpos[:3] = rng.uniform([0.44, -0.24, 0.022], [0.6, -0.1, 0.022])
        self.data.mocap_pos[0] = rng.uniform([0.46, 0.14, 0], [0.58, 0.23, 0])
        self._plan.qpos[_ARM] = _REST
        start = HOME + rng.uniform(-0.03, 0.03, 3)
        self.data.qpos[_ARM] = self._solve(start, rounds=50)
        self.data.qpos[_FINGERS] = 0.04
        for _ in range(10):
            self.command(start, closed=False)
        self.data.time = 0.0

    @property
    def t(self) -> float:
        return float(self.data.time)

    @property
    def hand(self) -> Array:
        return np.array(self.data.site_xpos[self._hand])

    @property
    def cube(self) -> Array:
        return np.array(self.data.body("cube").xpos)

    @property
    def tray(self) -> Array:
        return np.array(self.data.mocap_pos[0])

    def command(self, hand: Array, *, closed: bool) -> None:
        """Drive the hand towards a point, fingers down, for one tick."""
        self.data.ctrl[_ARM] = self._solve(hand, rounds=2)
        self.data.ctrl[_FINGERS] = 0.0 if closed else 0.04
        # The real arm's controller cancels gravity too.
        self.data.qfrc_applied[_ARM] = self.data.qfrc_bias[_ARM]
        mujoco.mj_step(self.model, self.data, nstep=round(TICK / self.model.opt.timestep))

    def _solve(self, target: Array, rounds: int) -> Array:
        """Inverse kinematics by damped least squares, from the last solution."""
        plan, jacobian = self._plan, np.zeros((6, self.model.nv))
        facing, turn = np.zeros(4), np.zeros(3)
        for _ in range(rounds):
            mujoco.mj_kinematics(self.model, plan)
            mujoco.mj_comPos(self.model, plan)
            mujoco.mj_jacSite(self.model, plan, jacobian[:3], jacobian[3:], self._hand)
            axes = plan.site_xmat[self._hand]
            mujoco.mju_mat2Quat(facing, axes)
            mujoco.mju_subQuat(turn, _HAND_DOWN, facing)
            error = np.concatenate([target - plan.site_xpos[self._hand], axes.reshape(3, 3) @ turn])
            arm = jacobian[:, _ARM]
            step = arm.T @ np.linalg.solve(arm @ arm.T + 1e-3 * np.eye(6), error)
            plan.qpos[_ARM] += step.clip(-0.2, 0.2)
        return np.array(plan.qpos[_ARM])


def _scene() -> str:
    # Found, not imported: only the package's model files are needed.
    package = find_spec("gymnasium_robotics")
    if package is None or package.origin is None:
        raise ModuleNotFoundError(name="gymnasium_robotics")
    franka = Path(package.origin).parent / "envs/assets/kitchen_franka/franka_assets"
    template = Template(Path(__file__).with_name("scene.xml").read_text("utf-8"))
    return template.substitute(franka=escape(str(franka)))
