"""The stepper: an analysis board for one game."""
