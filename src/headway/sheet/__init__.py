"""episodes.csv, in which people label recordings: reading it, and changing it safely."""
