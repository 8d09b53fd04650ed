"""The teacher that finds the task's objects in the demonstrations, and outlines them."""
