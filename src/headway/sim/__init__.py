"""A simulated Franka Panda in MuJoCo (the `sim` extra), with a scripted expert and faults."""

import os
import sys

# MuJoCo picks its renderer on import, and its default needs a display.
if sys.platform == "linux":
    os.environ.setdefault("MUJOCO_GL", "osmesa")
