"""Recovery rules: what they say, and when they fire. `headway.ros` carries them out."""
