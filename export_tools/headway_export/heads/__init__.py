"""The third stage: a head for each fold, and the memory bank."""
