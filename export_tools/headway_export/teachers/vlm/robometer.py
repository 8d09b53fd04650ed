"""Progress and success from a Robometer server, in the protocol of its evaluation server."""

import io
import json

import numpy as np
import urllib3

from headway_export.config import TEACHERS
from headway_export.teachers import Clip, Goal, NoAnswerError, Opinion, Teacher
from headway_export.teachers.contract import instruction
from headway_export.teachers.vlm.server import Server

_FILE = "sample_0_trajectory_frames"


class Robometer(Teacher):
    """The teacher that sends a clip to a Robometer server."""

    def __init__(self, url: str, timeout: float = TEACHERS.timeout) -> None:
        self._server = Server(url, "/evaluate_batch_npy", timeout)

    def judge(self, clip: Clip, goal: Goal) -> Opinion:
        if len({image.shape for image in clip.images}) > 1:
            return Opinion(abstention="the frames differ in size")
        frames, file = np.array(clip.images), io.BytesIO()
        np.save(file, frames)
        trajectory = {
            "frames": {"__numpy_file__": _FILE},
            "frames_shape": frames.shape,
            "task": instruction(goal),
            "id": clip.episode,
            "metadata": {"subsequence_length": len(frames)},
        }
        form = urllib3.encode_multipart_formdata(
            {
                "sample_0": json.dumps({"sample_type": "progress", "trajectory": trajectory}),
                "use_frame_steps": "true",
                _FILE: (f"{_FILE}.npy", file.getvalue(), "application/octet-stream"),
            }
        )
        reply = self._server.post(*form)
        try:
            progress = reply["outputs_progress"]["progress_pred"][0]
            if len(frames) == 1:
                # The server repeats each prefix's frames up to four, and keeps the last answer.
                # For a clip of one frame it returns all four.
                progress = progress[-1:]
            progress = np.reshape(progress, len(frames))
            # A checkpoint may have no head for success.
            success = (reply.get("outputs_success") or {}).get("success_probs") or [[]]
            return Opinion(progress.tolist(), success[0][-1] if success[0] else None)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise NoAnswerError("the server's reply has no progress for each frame") from error
