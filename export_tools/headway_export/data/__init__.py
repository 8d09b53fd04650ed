"""The first stage: from recordings to cropped frames with their progress."""
