"""Where the demo's files are: inside the package when installed, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
MODELS = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parents[1] / "models"
DEMO_BUNDLE = MODELS / "bundle"
DEMO_CLIPS = MODELS / "clips"
