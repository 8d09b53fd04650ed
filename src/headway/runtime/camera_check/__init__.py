"""The check in front of the model. It undoes what a camera has done to its view, or names it."""
