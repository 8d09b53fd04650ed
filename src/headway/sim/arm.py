"""The Panda in a scene, driven by where its hand should be."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from string import Template
from xml.sax.saxutils import escape

import mujoco
import numpy as np

from headway.core.arrays import Array

TICK = 0.02
"""Seconds between two commands to the arm."""
_REST = np.array([0.0, -0.2, 0.0, -2.2, 0.0, 0.45, 0.0])
_HAND_DOWN = np.array([0.0, 1.0, 0.0, 0.0])
_ARM, _FINGERS = slice(0, 7), slice(7, 9)


class Arm:
    """The physics of the arm and of the scene that an MJCF file puts around it."""

    def __init__(self, scene: Path) -> None:
        self.model = _model(scene)
        self.data = mujoco.MjData(self.model)
        self._plan = mujoco.MjData(self.model)
        self._hand = self.model.site("end_effector").id

    @property
    def hand(self) -> Array:
        return np.array(self.data.site_xpos[self._hand])

    def command(self, hand: Array, *, closed: bool) -> None:
        """Drive the hand towards a point, fingers down, for one tick."""
        self.data.ctrl[_ARM] = self._solve(hand, rounds=1)
        self.data.ctrl[_FINGERS] = 0.0 if closed else 0.04
        # The real arm's controller cancels gravity too.
        self.data.qfrc_applied[_ARM] = self.data.qfrc_bias[_ARM]
        mujoco.mj_step(self.model, self.data, nstep=round(TICK / self.model.opt.timestep))

    def _begin_at(self, start: Array) -> None:
        """Put the open hand at a point, let the scene settle, and start the clock."""
        self._plan.qpos[_ARM] = _REST
        self.data.qpos[_ARM] = self._solve(start, rounds=50)
        self.data.qpos[_FINGERS] = 0.04
        for _ in range(10):
            self.command(start, closed=False)
        self.data.time = 0.0

    def _put(self, body: str, position: Array) -> None:
        self.data.mocap_pos[self.model.body(body).mocapid[0]] = position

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


@cache
def _model(scene: Path) -> mujoco.MjModel:
    """Compiling takes longer than an episode, so worlds share it: use one world at a time."""
    # Found, not imported: only the package's model files are needed.
    package = find_spec("gymnasium_robotics")
    if package is None or package.origin is None:
        raise ModuleNotFoundError(name="gymnasium_robotics")
    franka = Path(package.origin).parent / "envs/assets/kitchen_franka/franka_assets"
    template = Template(Path(__file__).with_name("arm.xml").read_text("utf-8"))
    xml = template.substitute(franka=escape(str(franka)), scene=escape(str(scene)))
    spec = mujoco.MjSpec.from_string(xml)
    # Without a GPU, the detailed meshes would take most of the time to draw.
    for mesh in spec.meshes:
        mesh.file = mesh.file.replace("visual/", "collision/")
    model = spec.compile()
    model.site_rgba[:] = 0
    # The model's fingers take half a second to close, which is too slow for a quick operator.
    model.dof_armature[_FINGERS], model.dof_damping[_FINGERS] = 1.0, 60.0
    return model
