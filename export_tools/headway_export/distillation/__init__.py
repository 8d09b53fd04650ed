"""The large network teaches a student, which ships unless it loses too much."""
