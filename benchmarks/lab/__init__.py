"""A task like an ordinary lab's: a mug goes on a plate, among things that lie anywhere."""

import headway.sim  # noqa: F401 (it picks the renderer, before MuJoCo is imported)
