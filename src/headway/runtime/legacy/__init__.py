"""What only bundles of formats 1 to 4 need, to say what they said when they were released."""
