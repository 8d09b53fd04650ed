"""Where the shipped files are: inside the package when installed, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE if (_PACKAGE / "models").is_dir() else _PACKAGE.parents[1]
MODELS = _ROOT / "models"
DEMO_BUNDLE = MODELS / "bundle"
DEMO_CLIPS = MODELS / "clips"
LAUNCH = _ROOT / "launch"
DDS_PROFILE, DDS_SUBSCRIBER_PROFILE = LAUNCH / "fastdds.xml", LAUNCH / "fastdds_subscriber.xml"
MESSAGES = _PACKAGE / "msg" if _ROOT == _PACKAGE else _ROOT / "ros2_ws/src/headway_msgs/msg"
