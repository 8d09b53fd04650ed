"""The teacher that judges finished runs, by setting each beside all the others."""
