"""The fourth stage: replay of held-out episodes, and the thresholds that they give."""
