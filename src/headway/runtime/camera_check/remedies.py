"""What a user can do about each fault of a camera."""

REMEDY = "Move it back, or give three runs from there to `headway refine`."
REMEDIES = {
    "dark": "The image is dark. Check the lens cap, the exposure and the lights.",
    "frozen": (
        "The image is frozen. If that lasts, restart the camera. For a simulator, or a slow camera "
        "whose frames are repeated, raise frozen_after (`--frozen-after`), or set it to 0."
    ),
    "overexposed": "The image is burnt out. Lower the camera's exposure, or shade it from glare.",
    "wrong_colours": (
        "The image is grey, or its colours are swapped or tinted. Check the camera's encoding, "
        "white balance and night mode. Some compressed topics are grey: use the raw one."
    ),
    "blurred": "The image is blurred. Check the camera's focus, and clean its lens.",
    "moved": f"The camera has moved or is cropped, and misses a part of the task. {REMEDY}",
    "unrecognised": (
        "The view is covered or damaged, or the scene is unlike the training data. Check the "
        "camera. For a new table or viewpoint, give three runs to `headway refine`."
    ),
}
